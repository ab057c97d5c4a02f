/* Diagnosis and repair of hardware faults. A virtual device never has one. */
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/device.h"

static aclError check_device(int32_t id)
{
    struct device *device;
    aclError err = runtime_require(FEATURE_RECOVERY);
    return err ? err : device_lookup(id, &device);
}

aclError aclrtGetErrorVerbose(int32_t deviceId, aclrtErrorInfo *errorInfo)
{
    if (!errorInfo)
        return fail_null(errorInfo);
    aclError err = check_device(deviceId);
    if (!err)
        *errorInfo = (aclrtErrorInfo){.errorType = ACL_RT_NO_ERROR};
    return err;
}

aclError aclrtRepairError(int32_t deviceId, const aclrtErrorInfo *errorInfo)
{
    return errorInfo ? check_device(deviceId) : fail_null(errorInfo);
}

aclError aclrtGetMemUceInfo(int32_t deviceId, aclrtMemUceInfo *memUceInfoArray, size_t arraySize,
                            size_t *retSize)
{
    (void)arraySize;
    if (!memUceInfoArray)
        return fail_null(memUceInfoArray);
    if (!retSize)
        return fail_null(retSize);
    aclError err = check_device(deviceId);
    if (!err)
        *retSize = 0;
    return err;
}

aclError aclrtMemUceRepair(int32_t deviceId, aclrtMemUceInfo *memUceInfoArray, size_t arraySize)
{
    (void)arraySize;
    return memUceInfoArray ? check_device(deviceId) : fail_null(memUceInfoArray);
}
