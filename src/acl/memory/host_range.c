/* Registering host memory, and mapping it for kernels. */
#include "core/memory/host_range.h"

#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

static aclError check_range(const void *ptr, uint64_t size)
{
    if (!ptr)
        return fail_null(ptr);
    return size ? ACL_SUCCESS : fail(ACL_ERROR_INVALID_PARAM, "size is 0");
}

static aclError register_range(void *address, size_t size, unsigned options)
{
    struct context *context;
    aclError err = runtime_require(FEATURE_HOST_REGISTER);
    if (!err)
        err = context_current(&context);
    return err ? err : host_range_register(address, size, context->device->id, options);
}

aclError aclrtHostRegister(void *ptr, uint64_t size, aclrtHostRegisterType type, void **devPtr)
{
    aclError err = check_range(ptr, size);
    if (err)
        return err;
    if (!devPtr)
        return fail_null(devPtr);
    if (type & ~(unsigned)(ACL_HOST_REGISTER_IOMEMORY | ACL_HOST_REGISTER_READONLY))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "type %#x has bits other than IOMEMORY and READONLY", type);
    unsigned read_only = type & ACL_HOST_REGISTER_READONLY ? HOST_RANGE_READ_ONLY : 0;
    err = register_range(ptr, size, HOST_RANGE_MAPPED | read_only);
    if (!err)
        *devPtr = host_range_alias(ptr);
    return err;
}

aclError aclrtHostRegisterV2(void *ptr, uint64_t size, uint32_t flag)
{
    const uint32_t known =
        ACL_HOST_REG_MAPPED | ACL_HOST_REG_PINNED | ACL_HOST_REG_IOMEMORY | ACL_HOST_REG_READONLY;
    aclError err = check_range(ptr, size);
    if (err)
        return err;
    if (flag == 0 || flag & ~known)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "flag is %#x; use ACL_HOST_REG_MAPPED, ACL_HOST_REG_PINNED or both", flag);

    bool mapped = flag & ACL_HOST_REG_MAPPED;
    const struct region *block = region_find_live(ptr);
    if (flag & ACL_HOST_REG_PINNED && block && block->kind == REGION_PINNED) {
        static const char advice[] = "memory from aclrtMallocHost is pinned already; register it "
                                     "with ACL_HOST_REG_MAPPED alone, or not at all";
        if (!mapped)
            return fail(ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "%s", advice);
        report_finding(FINDING_MISUSE, "%s", advice);
    }
    return register_range(ptr, size, mapped ? HOST_RANGE_MAPPED : 0);
}

aclError aclrtHostGetDevicePointer(void *pHost, void **pDevice, uint32_t flag)
{
    if (!pHost)
        return fail_null(pHost);
    if (!pDevice)
        return fail_null(pDevice);
    if (flag)
        return fail(ACL_ERROR_INVALID_PARAM, "flag must be 0");
    aclError err = runtime_require(FEATURE_HOST_REGISTER);
    if (err)
        return err;
    void *alias = host_range_alias(pHost);
    if (!alias)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "%p is not in a range that was registered as MAPPED", pHost);
    *pDevice = alias;
    return ACL_SUCCESS;
}

aclError aclrtHostUnregister(void *ptr)
{
    if (!ptr)
        return fail_null(ptr);
    aclError err = runtime_require(FEATURE_HOST_REGISTER);
    if (err)
        return err;
    struct region *range = host_range_find(ptr);
    if (range && range->base == ptr && host_range_end(range))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not the start of a registered range",
                ptr);
}

aclError aclrtHostMemMapCapabilities(uint32_t deviceId, aclrtHacType hacType,
                                     aclrtHostMemMapCapability *capabilities)
{
    if (!capabilities)
        return fail_null(capabilities);
    struct device *device;
    aclError err = device_lookup(deviceId, &device);
    if (err)
        return err;
    if ((unsigned)hacType > ACL_RT_HAC_TYPE_CCU)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "hacType %d is no aclrtHacType", hacType);
    /* Only kernels use an alias, and only these cores run kernels here. */
    bool runs_kernels = hacType == ACL_RT_HAC_TYPE_AIC || hacType == ACL_RT_HAC_TYPE_AIV;
    *capabilities = runs_kernels && chip_has(runtime.chip, FEATURE_HOST_REGISTER)
                        ? ACL_RT_HOST_MEM_MAP_SUPPORTED
                        : ACL_RT_HOST_MEM_MAP_NOT_SUPPORTED;
    return ACL_SUCCESS;
}
