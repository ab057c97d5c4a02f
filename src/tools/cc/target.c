#include "tools/cc/target.h"

#include "tools/cc/text.h"

#include <fnmatch.h>

static const struct target {
    unsigned arch;
    const char *aicore;
    const char *socs[6]; /* shell patterns */
} targets[] = {
    {1001, "dav-c100", {"Ascend910[AB]", "Ascend910Pro[AB]", "Ascend910PremiumA"}},
    {2002, "dav-m200", {"Ascend310P[1357]"}},
    {2201,
     "dav-c220",
     {"Ascend910B[1-4]", "Ascend910B2C", "Ascend910B4-1", "Ascend910_93[0-9][0-9]"}},
    {3002, "dav-m300", {"Ascend310B[1-4]"}},
    {3510, "dav-c310", {"Ascend950PR", "Ascend950PR_*", "Ascend950DT", "Ascend950DT_*"}},
};

unsigned target_from_arch(const char *name)
{
    struct text known = {0};
    for (const struct target *target = targets; target < targets + countof(targets); target++) {
        if (equal(name, format("dav-%u", target->arch)))
            return target->arch;
        text_printf(&known, " dav-%u", target->arch);
    }
    die("unknown --npu-arch '%s'; the architectures are%s", name, text_string(&known));
}

unsigned target_from_soc(const char *name)
{
    struct text known = {0};
    for (const struct target *target = targets; target < targets + countof(targets); target++) {
        for (const char *const *soc = target->socs; *soc; soc++) {
            if (fnmatch(*soc, name, FNM_CASEFOLD) == 0)
                return target->arch;
            text_printf(&known, " %s", *soc);
        }
    }
    die("unknown chip '%s'; the chips are%s", name, text_string(&known));
}

unsigned target_from_aicore(const char *name)
{
    struct text known = {0};
    for (const struct target *target = targets; target < targets + countof(targets); target++) {
        if (equal(name, target->aicore) || equal(name, format("%s-vec", target->aicore)) ||
            equal(name, format("%s-cube", target->aicore)))
            return target->arch;
        text_printf(&known, " %s", target->aicore);
    }
    die("unknown --cce-aicore-arch '%s'; the architectures, which may end in -vec or -cube, are%s",
        name, text_string(&known));
}
