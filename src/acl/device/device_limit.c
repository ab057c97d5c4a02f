#include "acl/device/device_limit.h"

#include <pthread.h>

#include "core/process/error.h"
#include "core/process/runtime.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    WARP_SIZE = 32,
    SMALLEST_SIMD_STACK = 32 * KIB,
};

static const struct rule {
    enum chip_feature feature;
    uint32_t lowest, highest, unit;
} rules[LIMIT_KINDS] = {
    [ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE] = {FEATURE_SIMT, 0, UINT32_MAX, 128},
    [ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE] = {FEATURE_SIMT, 0, UINT32_MAX, 128},
    [ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE] = {FEATURE_DEVICE_LIMITS, 0, UINT32_MAX, 16 * KIB},
    [ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE] = {FEATURE_DEVICE_LIMITS, KIB, 64 * MIB, 8},
    [ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE] = {FEATURE_SIMT, MIB, 64 * MIB, 8},
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct limits current = {{
    [ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE] = 1152,
    [ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE] = KIB,
    [ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE] = SMALLEST_SIMD_STACK,
    [ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE] = 32 * KIB,
    [ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE] = 2 * MIB,
}};

bool limit_exists(aclrtDeviceLimit limit)
{
    return chip_has(runtime.chip, rules[limit].feature);
}

aclError limits_set(struct limits *limits, aclrtDeviceLimit limit, uint32_t bytes)
{
    const struct rule *rule = &rules[limit];
    if (bytes < rule->lowest || bytes > rule->highest)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "that print buffer takes %u to %u bytes, not %u",
                    rule->lowest, rule->highest, bytes);
    if (limit == ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE && bytes <= SMALLEST_SIMD_STACK)
        return ACL_SUCCESS;

    struct limits changed = *limits;
    changed.bytes[limit] = align_up(bytes, rule->unit);
    if (!changed.bytes[ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE] &&
        !changed.bytes[ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE])
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the two SIMT stacks cannot both have size 0");
    *limits = changed;
    return ACL_SUCCESS;
}

struct limits limits_current(void)
{
    pthread_mutex_lock(&mutex);
    struct limits limits = current;
    pthread_mutex_unlock(&mutex);
    return limits;
}

void limits_install(const struct limits *limits)
{
    pthread_mutex_lock(&mutex);
    current = *limits;
    pthread_mutex_unlock(&mutex);
}

static aclError check_limit(aclrtDeviceLimit limit)
{
    if ((unsigned)limit >= LIMIT_KINDS)
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclrtDeviceLimit", limit);
    aclError err = runtime_require(rules[limit].feature);
    return err ? unrecorded(err) : ACL_SUCCESS;
}

aclError aclrtDeviceSetLimit(aclrtDeviceLimit limit, size_t value)
{
    if (value > UINT32_MAX)
        return fail(ACL_ERROR_INVALID_PARAM, "the value %zu does not fit in 32 bits", value);
    aclError err = check_limit(limit);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    err = limits_set(&current, limit, (uint32_t)value);
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclrtDeviceGetLimit(aclrtDeviceLimit limit, size_t *value)
{
    if (!value)
        return fail_null(value);
    aclError err = check_limit(limit);
    if (err)
        return err;
    /* Hardware takes this one for each thread, and reports it for each warp. */
    size_t scale = limit == ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE ? WARP_SIZE : 1;
    *value = limits_current().bytes[limit] * scale;
    return ACL_SUCCESS;
}
