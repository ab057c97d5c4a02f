#include "tools/belay/environment.h"

#include "tools/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum rule {
    SET,
    DEFAULT, /* CANN's own script leaves it to the user, but many projects expect it. */
    PREPEND,
};

/* Values are relative to the toolkit root. set_env.sh names those that are not SET. */
static const struct variable {
    const char *name;
    enum rule rule;
    const char *path;
} variables[] = {
    {"ASCEND_HOME_PATH", SET, ""},
    {"ASCEND_HOME_DIR", SET, ""},
    {"ASCEND_TOOLKIT_HOME", SET, ""},
    {"ASCEND_AICPU_PATH", SET, ""},
    {"ASCEND_OPP_PATH", SET, "/opp"},
    {"TOOLCHAIN_HOME", SET, "/toolkit"},
    {"ASCEND_INSTALL_PATH", DEFAULT, ""},
    {"ASCENDC_CMAKE_DIR", DEFAULT, "/compiler/tikcpp/ascendc_kernel_cmake"},
    {"PATH", PREPEND, "/tools/ccec_compiler/bin"},
    {"PATH", PREPEND, "/bin"},
    {"LD_LIBRARY_PATH", PREPEND, "/lib64"},
    {"CMAKE_PREFIX_PATH", PREPEND, "/tools/tikicpulib/lib/cmake"},
    {"CMAKE_PREFIX_PATH", PREPEND, "/lib64/cmake"},
    {"PYTHONPATH", PREPEND, "/python/site-packages"},
};
static const struct variable *const variables_end = variables + countof(variables);

const char *toolkit_root(void)
{
    static char root[PATH_MAX];
    if (*root)
        return root;
    if (!realpath("/proc/self/exe", root))
        die(EXIT_FAILURE, "cannot find the installation through /proc: %s", strerror(errno));
    /* The program is <root>/<arch>-linux/bin/belay. */
    for (int level = 0; level < 3; level++) {
        char *slash = strrchr(root, '/');
        if (slash && slash != root)
            *slash = '\0';
    }
    return root;
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value;
}

/* An entry that is there already moves to the front, ahead of any toolkit added since. */
static void prepend(const char *name, const char *directory)
{
    char *old = format_text("%s", is_set(name) ? getenv(name) : "");
    char *list = format_text("%s", directory);
    for (char *rest = *old ? old : NULL, *entry; (entry = strsep(&rest, ":"));) {
        if (strcmp(entry, directory) != 0) {
            char *longer = format_text("%s:%s", list, entry);
            free(list);
            list = longer;
        }
    }
    set_variable(name, list);
    free(list);
    free(old);
}

static void set_all(const struct chip *chip, bool keep_choices)
{
    const char *root = toolkit_root();
    if (strchr(root, ':'))
        die(EXIT_FAILURE, "PATH cannot hold %s, which has a colon: move Belay elsewhere", root);

    for (const struct variable *variable = variables; variable < variables_end; variable++) {
        char *path = format_text("%s%s", root, variable->path);
        if (variable->rule == PREPEND)
            prepend(variable->name, path);
        else if (variable->rule == SET || !keep_choices || !is_set(variable->name))
            set_variable(variable->name, path);
        free(path);
    }
    if (!is_set("SOC_VERSION") || (!keep_choices && is_set("BELAY_CHIP")))
        set_variable("SOC_VERSION", chip->name);
}

void environment_enter(const struct chip *chip)
{
    set_all(chip, false);
}

static void print_export(const char *name)
{
    printf("export %s='", name);
    for (const char *c = getenv(name); c && *c; c++) {
        if (*c == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*c);
    }
    puts("'");
}

void environment_print(const struct chip *chip)
{
    set_all(chip, true);
    for (const struct variable *variable = variables; variable < variables_end; variable++) {
        if (variable == variables || strcmp(variable->name, variable[-1].name) != 0)
            print_export(variable->name);
    }
    print_export("SOC_VERSION");
}
