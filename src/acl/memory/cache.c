/* Cache operations, which have no cache to act on here. */
#include "acl/memory/memcpy.h"
#include "core/memory/copy.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

static aclError check_range(const void *address, size_t size, aclError code)
{
    if (!address)
        return fail(code, "the address is NULL");
    return size ? ACL_SUCCESS : fail(code, "size is 0");
}

static aclError maintain_host_cache(const void *address, size_t size)
{
    aclError err = check_range(address, size, ACL_ERROR_INVALID_PARAM);
    return err ? err : context_require();
}

aclError aclrtMemFlush(void *devPtr, size_t size)
{
    return maintain_host_cache(devPtr, size);
}

aclError aclrtMemInvalidate(void *devPtr, size_t size)
{
    return maintain_host_cache(devPtr, size);
}

aclError aclrtDeviceL2CacheFlush(void *rsv)
{
    if (rsv)
        return fail(ACL_ERROR_INVALID_PARAM, "rsv is reserved, and must be NULL");
    aclError err = runtime_require(FEATURE_CACHE_MAINTENANCE);
    return err ? err : context_require();
}

static aclError check_operation(aclrtCmoType type, aclError code)
{
    if ((unsigned)type > ACL_RT_CMO_TYPE_FLUSH)
        return fail(code, "cmoType %d is no aclrtCmoType", type);
    return runtime_require(FEATURE_CACHE_MAINTENANCE);
}

aclError aclrtCmoAsync(void *src, size_t size, aclrtCmoType cmoType, aclrtStream stream)
{
    struct stream *target;
    aclError err = check_range(src, size, ACL_ERROR_INVALID_PARAM);
    if (err || (err = check_operation(cmoType, ACL_ERROR_RT_FEATURE_NOT_SUPPORT)) ||
        (err = stream_lookup(stream, &target)))
        return err;
    if (stream_is_model_bound(target))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "this cache operation cannot be stored in a model; use aclrtCmoAsyncWithDesc");
    return hint_queue(target);
}

static aclError refuse_barrier(void)
{
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s does not support cache barriers",
                runtime.chip->name);
}

aclError aclrtCmoAsyncWithBarrier(void *src, size_t size, aclrtCmoType cmoType, uint32_t barrierId,
                                  aclrtStream stream)
{
    (void)size, (void)cmoType, (void)barrierId, (void)stream;
    return src ? refuse_barrier() : fail_null(src);
}

aclError aclrtCmoWaitBarrier(aclrtBarrierTaskInfo *taskInfo, aclrtStream stream, uint32_t flag)
{
    (void)stream, (void)flag;
    return taskInfo ? refuse_barrier() : fail_null(taskInfo);
}

aclError aclrtCmoGetDescSize(size_t *size)
{
    if (!size)
        return fail_null_rt(size);
    aclError err = runtime_require(FEATURE_CACHE_MAINTENANCE);
    if (!err)
        *size = chip_is(CHIP_950) ? 64 : 32;
    return err;
}

aclError aclrtCmoSetDesc(void *cmoDesc, void *src, size_t size)
{
    if (!cmoDesc)
        return fail_null_rt(cmoDesc);
    aclError err = check_range(src, size, ACL_ERROR_RT_PARAM_INVALID);
    if (err || (err = runtime_require(FEATURE_CACHE_MAINTENANCE)))
        return err;
    const uint64_t descriptor[4] = {(uintptr_t)src, size};
    return memcpy_blocking(cmoDesc, sizeof descriptor, descriptor, sizeof descriptor,
                           ACL_MEMCPY_DEFAULT);
}

aclError aclrtCmoAsyncWithDesc(void *cmoDesc, aclrtCmoType cmoType, aclrtStream stream,
                               const void *reserve)
{
    if (!cmoDesc)
        return fail_null_rt(cmoDesc);
    if (reserve)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "reserve must be NULL");
    struct stream *target;
    aclError err = check_operation(cmoType, ACL_ERROR_RT_PARAM_INVALID);
    if (!err)
        err = stream_lookup(stream, &target);
    return err ? err : hint_queue(target);
}
