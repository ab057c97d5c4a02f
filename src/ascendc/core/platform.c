/* What platform_ascendc tells host code about a chip. */
#include <stdio.h>

#include "ascendc/core/core.h"
#include "core/process/runtime.h"

enum {
    MAX_CHIPS = 64
};

static struct belay_platform describe(const struct chip *chip)
{
    const struct chip_family *family = chip->family;
    return (struct belay_platform){
        .npu_arch = family->npu_arch,
        .cube_cores = chip->ai_cores,
        .vector_cores = chip->vector_cores,
        .system_workspace_size = system_workspace_size(family->npu_arch),
        .memory_size = {family->l0a_bytes, family->l0b_bytes, family->l0c_bytes, family->l1_bytes,
                        chip->l2_bytes, usable_ub_size(family->npu_arch), chip->memory_bytes},
    };
}

static struct belay_platform platforms[MAX_CHIPS];

static void describe_all(void)
{
    for (size_t i = 0; i < MIN(chip_count, MAX_CHIPS); i++)
        platforms[i] = describe(&chips[i]);
}

/* It does not start the runtime: programs work out their tiling first, sometimes before a fork. */
struct belay_platform *belay_find_platform(const char *soc)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_all);
    struct options options;
    char why[ERROR_SENTENCE_MAX];
    options_read(&options, why, sizeof why);
    if (soc)
        options.chip = soc;
    const struct chip *chip = chip_select(&options, why, sizeof why);
    if (chip && chip - chips < MAX_CHIPS)
        return &platforms[chip - chips];
    /* The caller gets only a null pointer, which it will probably follow. */
    fprintf(stderr, "belay: PlatformAscendCManager::GetInstance: %s\n", why);
    return NULL;
}
