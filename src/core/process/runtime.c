#include "core/process/runtime.h"

#include <sched.h>

#include "base/clock.h"
#include "core/process/error.h"

struct runtime runtime = {.default_device = -1, .wait_timeout = FOREVER};

bool runtime_start(char *why, size_t why_size)
{
    if (!options_read(&runtime.options, why, why_size))
        return false;
    runtime.chip = chip_select(&runtime.options, why, why_size);
    if (!runtime.chip)
        return false;
    cpu_set_t cpus;
    runtime.cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
    runtime.device_memory = chip_memory(runtime.chip, &runtime.options);
    runtime.saturates = !chip_has(runtime.chip, FEATURE_INFNAN_MODE);
    runtime.execute_timeout = execute_timeout_round(0);
    return true;
}

aclError runtime_require(enum chip_feature feature)
{
    if (chip_has(runtime.chip, feature))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s does not support %s", runtime.chip->name,
                chip_feature_name(feature));
}

uint64_t execute_timeout_interval(void)
{
    return UINT64_C(1) << (chip_is(CHIP_310P) ? 31 : 32);
}

uint64_t execute_timeout_round(uint64_t requested)
{
    uint64_t interval = execute_timeout_interval();
    uint64_t longest = interval * (chip_is(CHIP_310P) ? 255 : 254);
    return requested && requested < longest ? align_up(requested, interval) : longest;
}
