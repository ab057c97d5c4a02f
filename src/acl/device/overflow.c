/* What floating-point overflow does, and the status that records it. */
#include "core/memory/operand.h"
#include "core/memory/overflow_task.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

enum {
    CONTEXT_FLAG_BYTES = 512
};

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode)
{
    bool saturates = mode == ACL_RT_OVERFLOW_MODE_SATURATION;
    if (!saturates && mode != ACL_RT_OVERFLOW_MODE_INFNAN)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "mode %d is neither SATURATION nor INFNAN", mode);
    aclError err = runtime_require(saturates ? FEATURE_SATURATION_MODE : FEATURE_INFNAN_MODE);
    if (!err)
        runtime.saturates = saturates;
    return err;
}

aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode *mode)
{
    if (!mode)
        return fail_null(mode);
    *mode = runtime.saturates ? ACL_RT_OVERFLOW_MODE_SATURATION : ACL_RT_OVERFLOW_MODE_INFNAN;
    return ACL_SUCCESS;
}

aclError aclrtCtxGetFloatOverflowAddr(void **overflowAddr)
{
    if (!overflowAddr)
        return fail_null(overflowAddr);
    struct context *context;
    aclError err = context_current(&context);
    if (err)
        return err;
    pthread_mutex_lock(&context->mutex);
    if (!context->overflow_flags && !context->closing)
        context->overflow_flags = region_allocate_internal(context->device->id, CONTEXT_FLAG_BYTES);
    void *flags = context->overflow_flags;
    pthread_mutex_unlock(&context->mutex);
    if (!flags)
        return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no device memory for the flags");
    *overflowAddr = flags;
    return ACL_SUCCESS;
}

static aclError submit(aclrtStream handle, void *output, uint64_t size, bool is_indirect)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err && output && size != OVERFLOW_STATUS_BYTES)
        err =
            fail(ACL_ERROR_RT_PARAM_INVALID, "outputSize is %llu; the status has exactly %d bytes",
                 (unsigned long long)size, OVERFLOW_STATUS_BYTES);
    if (!err)
        err = stream_check_not_capturing(stream);
    if (!err)
        err = stream_check_current(stream);
    if (!err && output)
        err = operand_check(stream, "outputAddr", output, is_indirect ? sizeof(void *) : size);
    return err ? err : overflow_status_queue(stream, output, is_indirect);
}

/* The three generations of these calls all reach the one status that a virtual device has. */

aclError aclrtGetOverflowStatus(void *outputAddr, size_t outputSize, aclrtStream stream)
{
    return outputAddr ? submit(stream, outputAddr, outputSize, false) : fail_null(outputAddr);
}

aclError aclrtGetFloatOverflowStatus(void *outputAddr, uint64_t outputSize, aclrtStream stream)
{
    return outputAddr ? submit(stream, outputAddr, outputSize, false) : fail_null_rt(outputAddr);
}

aclError aclrtNpuGetFloatOverFlowStatus(void *outputAddr, uint64_t outputSize, uint32_t checkMode,
                                        aclrtStream stream)
{
    (void)checkMode;
    aclError err = runtime_require(FEATURE_INDIRECT_OVERFLOW_STATUS);
    if (err)
        return err;
    return outputAddr ? submit(stream, outputAddr, outputSize, true) : fail_null_rt(outputAddr);
}

aclError aclrtResetOverflowStatus(aclrtStream stream)
{
    return submit(stream, NULL, 0, false);
}

aclError aclrtResetFloatOverflowStatus(aclrtStream stream)
{
    return submit(stream, NULL, 0, false);
}

aclError aclrtNpuClearFloatOverFlowStatus(uint32_t checkMode, aclrtStream stream)
{
    (void)checkMode;
    aclError err = runtime_require(FEATURE_INDIRECT_OVERFLOW_STATUS);
    return err ? err : submit(stream, NULL, 0, false);
}
