/* What a device is, how it is linked to others, and how it is doing. */
#include <string.h>

#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/stream.h"

/* Some queries have a code of their own for a bad id. */
static aclError find_device(int64_t id, aclError code, struct device **out)
{
    return device_lookup(id, out) ? code : ACL_SUCCESS;
}

static aclError read_attribute(const struct device *device, aclrtDevAttr attribute, int64_t *out)
{
    enum {
        EVERY_CHIP = ~0
    };
    const struct chip *chip = runtime.chip;
    const int64_t simt = chip_has(chip, FEATURE_SIMT);
    const struct {
        aclrtDevAttr attribute;
        int families;
        int64_t value;
    } attributes[] = {
        {ACL_DEV_ATTR_AICPU_CORE_NUM, EVERY_CHIP, chip->ai_cpus},
        {ACL_DEV_ATTR_AICORE_CORE_NUM, EVERY_CHIP, chip->ai_cores},
        {ACL_DEV_ATTR_CUBE_CORE_NUM, EVERY_CHIP, chip->ai_cores},
        {ACL_DEV_ATTR_VECTOR_CORE_NUM, EVERY_CHIP, chip->vector_cores},
        {ACL_DEV_ATTR_WARP_SIZE, EVERY_CHIP, simt * 32},
        {ACL_DEV_ATTR_MAX_THREAD_PER_VECTOR_CORE, EVERY_CHIP, simt * 2048},
        {ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, EVERY_CHIP, simt * 221184},
        {ACL_DEV_ATTR_MAX_GRID_DIM_X, EVERY_CHIP, simt * 65535},
        {ACL_DEV_ATTR_MAX_GRID_DIM_Y, EVERY_CHIP, simt * 65535},
        {ACL_DEV_ATTR_MAX_GRID_DIM_Z, EVERY_CHIP, simt * 65535},
        {ACL_DEV_ATTR_MAX_BLOCK_PER_GRID, EVERY_CHIP, simt * 65535},
        {ACL_DEV_ATTR_MAX_THREADS_PER_BLOCK, EVERY_CHIP, simt * 2048},
        {ACL_DEV_ATTR_MAX_BLOCK_DIM_X, EVERY_CHIP, simt * 2048},
        {ACL_DEV_ATTR_MAX_BLOCK_DIM_Y, EVERY_CHIP, simt * 2048},
        {ACL_DEV_ATTR_MAX_BLOCK_DIM_Z, EVERY_CHIP, simt * 2048},
        {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, EVERY_CHIP, (int64_t)runtime.device_memory},
        {ACL_DEV_ATTR_L2_CACHE_SIZE, EVERY_CHIP, (int64_t)chip->l2_bytes},
        {ACL_DEV_ATTR_SMP_ID, EVERY_CHIP, 0},
        {ACL_DEV_ATTR_PHY_CHIP_ID, EVERY_CHIP, device->logic_id},
        {ACL_DEV_ATTR_SUPER_POD_DEVICE_ID, EVERY_CHIP, device->logic_id},
        {ACL_DEV_ATTR_SUPER_POD_SERVER_ID, EVERY_CHIP, 0},
        {ACL_DEV_ATTR_SUPER_POD_ID, EVERY_CHIP, 0},
        {ACL_DEV_ATTR_CUST_OP_PRIVILEGE, ~CHIP_950, 0},
        {ACL_DEV_ATTR_MAINBOARD_ID, EVERY_CHIP, 0},
        {ACL_DEV_ATTR_HD_CONNECT_TYPE, CHIP_950, ACL_HOST_DEVICE_CONNECT_TYPE_PCIE},
        {ACL_DEV_ATTR_DEVICE_FORM_FACTOR, CHIP_950, ACL_DEVICE_FORM_FACTOR_PCIE_CARD},
        {ACL_DEV_ATTR_IS_VIRTUAL, EVERY_CHIP, 0},
        {ACL_DEV_ATTR_NPU_ARCH, EVERY_CHIP, chip->family->npu_arch},
    };
    for (size_t i = 0; i < countof(attributes); i++) {
        if (attributes[i].attribute != attribute)
            continue;
        if (!(attributes[i].families & (int)chip->family->id))
            return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s has no attribute %d", chip->name,
                        attribute);
        *out = attributes[i].value;
        return ACL_SUCCESS;
    }
    return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtDevAttr", attribute);
}

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t *value)
{
    if (!value)
        return fail_null(value);
    struct device *device;
    aclError err = find_device(deviceId, ACL_ERROR_RT_PARAM_INVALID, &device);
    return err ? err : read_attribute(device, attr, value);
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t *value)
{
    static const aclrtDevAttr attributes[] = {
        [ACL_DEVICE_INFO_AI_CORE_NUM] = ACL_DEV_ATTR_AICORE_CORE_NUM,
        [ACL_DEVICE_INFO_VECTOR_CORE_NUM] = ACL_DEV_ATTR_VECTOR_CORE_NUM,
        [ACL_DEVICE_INFO_L2_SIZE] = ACL_DEV_ATTR_L2_CACHE_SIZE,
    };
    if (!value)
        return fail_null(value);
    if ((unsigned)deviceInfo >= countof(attributes))
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclDeviceInfo", deviceInfo);
    struct device *device;
    aclError err = find_device(deviceId, ACL_ERROR_INVALID_PARAM, &device);
    return err ? err : read_attribute(device, attributes[deviceInfo], value);
}

aclError aclrtGetDeviceCapability(int32_t deviceId, aclrtDevFeatureType devFeatureType,
                                  int32_t *value)
{
    if (!value)
        return fail_null(value);
    bool is_task_update = devFeatureType == ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV;
    if (!is_task_update && devFeatureType != ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtDevFeatureType", devFeatureType);
    struct device *device;
    aclError err = device_lookup(deviceId, &device);
    if (!err && is_task_update)
        err = context_require();
    if (!err)
        *value = is_task_update ? ACL_DEV_FEATURE_SUPPORT : ACL_DEV_FEATURE_NOT_SUPPORT;
    return err;
}

aclError aclrtQueryDeviceStatus(int32_t deviceId, aclrtDeviceStatus *deviceStatus)
{
    if (!deviceStatus)
        return fail_null(deviceStatus);
    struct device *device;
    aclError err = device_lookup(deviceId, &device);
    if (!err)
        *deviceStatus = ACL_RT_DEVICE_STATUS_NORMAL;
    return err;
}

static bool is_running_tasks(struct device *device)
{
    bool running = false;
    pthread_mutex_lock(&device->mutex);
    list_for_each (struct context, context, &device->contexts, link) {
        pthread_mutex_lock(&context->mutex);
        list_for_each (struct stream, stream, &context->streams, link)
            running |= stream->state == STREAM_RUNNING;
        pthread_mutex_unlock(&context->mutex);
    }
    pthread_mutex_unlock(&device->mutex);
    return running;
}

aclError aclrtGetDeviceUtilizationRate(int32_t deviceId, aclrtUtilizationInfo *utilizationInfo)
{
    if (!utilizationInfo)
        return fail_null(utilizationInfo);
    if (utilizationInfo->utilizationExtend)
        return fail(ACL_ERROR_INVALID_PARAM, "utilizationExtend is reserved; set it to NULL");
    /* Hardware does not refuse a bad id here. */
    *utilizationInfo = (aclrtUtilizationInfo){-1, -1, -1, -1, NULL};
    if (deviceId >= 0 && deviceId < device_count) {
        int32_t load = is_running_tasks(&devices[deviceId]) ? 100 : 0;
        *utilizationInfo = (aclrtUtilizationInfo){load, load, 0, -1, NULL};
    }
    return ACL_SUCCESS;
}

aclError aclrtDeviceGetStreamPriorityRange(int32_t *leastPriority, int32_t *greatestPriority)
{
    if (leastPriority)
        *leastPriority = 7;
    if (greatestPriority)
        *greatestPriority = 0;
    return ACL_SUCCESS;
}

aclError aclrtCheckArchCompatibility(const char *socVersion, int32_t *canCompatible)
{
    if (!socVersion)
        return fail_null_rt(socVersion);
    if (!canCompatible)
        return fail_null_rt(canCompatible);
    const struct chip *chip = chip_find(socVersion);
    if (!chip || strcmp(chip->name, socVersion) != 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "\"%s\" is not the name of a chip, such as %s",
                    socVersion, runtime.chip->name);
    *canCompatible = chip->family->npu_arch == runtime.chip->family->npu_arch;
    return ACL_SUCCESS;
}

static aclError check_devices(int64_t first, int64_t second)
{
    struct device *device;
    aclError err = device_lookup(first, &device);
    return err ? err : device_lookup(second, &device);
}

aclError aclrtGetDevicesTopo(uint32_t deviceId, uint32_t otherDeviceId, uint64_t *value)
{
    if (!value)
        return fail_null(value);
    aclError err = check_devices(deviceId, otherDeviceId);
    if (!err)
        *value = chip_is(CHIP_310P) ? ACL_RT_DEVS_TOPOLOGY_PHB : ACL_RT_DEVS_TOPOLOGY_HCCS;
    return err;
}

/* Only the copy engine's operations work across a link, and only between devices. */
static aclError list_atomics(uint32_t *capabilities, const aclrtAtomicOperation *operations,
                             uint32_t count, int32_t device, const int32_t *peer)
{
    const uint32_t by_copy_engine =
        ACL_RT_ATOMIC_CAPABILITY_SIGNED | ACL_RT_ATOMIC_CAPABILITY_SCALAR8 |
        ACL_RT_ATOMIC_CAPABILITY_SCALAR16 | ACL_RT_ATOMIC_CAPABILITY_SCALAR32;
    if (!capabilities || !operations || !count)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "an array is NULL, or count is 0");
    if (peer && *peer == device)
        return fail(ACL_ERROR_RT_INVALID_DEVICEID, "both ends are device %d", device);
    aclError err = check_devices(device, peer ? *peer : device);
    for (uint32_t i = 0; i < count && !err; i++) {
        bool is_dma = operations[i] >= ACL_RT_ATOMIC_OPERATION_DMA_ADD &&
                      operations[i] <= ACL_RT_ATOMIC_OPERATION_DMA_MAX;
        capabilities[i] = peer && is_dma && !chip_is(CHIP_310P) ? by_copy_engine : 0;
    }
    return err;
}

aclError aclrtDeviceGetHostAtomicCapabilities(uint32_t *capabilities,
                                              const aclrtAtomicOperation *operations,
                                              const uint32_t count, int32_t deviceId)
{
    return list_atomics(capabilities, operations, count, deviceId, NULL);
}

aclError aclrtDeviceGetP2PAtomicCapabilities(uint32_t *capabilities,
                                             const aclrtAtomicOperation *operations,
                                             const uint32_t count, int32_t srcDeviceId,
                                             int32_t dstDeviceId)
{
    return list_atomics(capabilities, operations, count, srcDeviceId, &dstDeviceId);
}

aclError aclrtSetTsDevice(aclrtTsId tsId)
{
    if (tsId != ACL_TS_ID_AICORE && tsId != ACL_TS_ID_AIVECTOR)
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not the id of a task scheduler", tsId);
    return ACL_SUCCESS;
}
