/* What the program can ask about failures: the last code, its text, and exception callbacks. */
#include "core/process/error.h"

#include <stdio.h>

#include "core/kernel/kernel.h"
#include "core/memory/region.h"
#include "core/process/listeners.h"
#include "core/process/thread.h"
#include "core/stream/context.h"

static aclError read_last_error(aclrtLastErrLevel level, bool clears)
{
    if (level != ACL_RT_THREAD_LEVEL)
        return fail(ACL_ERROR_INVALID_PARAM, "level %d is not ACL_RT_THREAD_LEVEL", level);
    aclError last = this_thread->last_error;
    if (clears)
        this_thread->last_error = ACL_SUCCESS;
    return unrecorded(last);
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel level)
{
    return read_last_error(level, false);
}

aclError aclrtGetLastError(aclrtLastErrLevel level)
{
    return read_last_error(level, true);
}

const char *aclGetRecentErrMsg(void)
{
    /* Hardware's runtime repeats its last answer to a thread that has no context. */
    return error_take_text(!context_peek());
}

aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback)
{
    return listeners_set(&exception_listeners, "the slot", (any_function *)callback, NULL);
}

/* These callbacks are a set, so each is listed under its own address. */
static aclError set_membership(aclrtExceptionInfoCallback callback, bool is_member)
{
    if (!callback)
        return fail_null_rt(callback);
    char name[32];
    snprintf(name, sizeof(name), "%p", (void *)callback);
    return listeners_set(&exception_listeners, name, is_member ? (any_function *)callback : NULL,
                         NULL);
}

aclError aclrtExceptionInfoCallbackRegister(aclrtExceptionInfoCallback callback)
{
    return set_membership(callback, true);
}

aclError aclrtExceptionInfoCallbackUnregister(aclrtExceptionInfoCallback callback)
{
    return set_membership(callback, false);
}

uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->task_id : UINT32_MAX;
}

uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->stream_id : UINT32_MAX;
}

uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->thread_id : UINT32_MAX;
}

uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->device_id : UINT32_MAX;
}

uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->code : UINT32_MAX;
}

/* The program is promised a device address, so arguments that the task holds are copied to one. */
static aclError expose_arguments(aclrtExceptionInfo *info, void **out)
{
    *out = info->args;
    if (!info->args_size)
        return ACL_SUCCESS;
    struct kernel_launch launch = kernel_task_launch(info->task);
    if (launch.args_on_device)
        return ACL_SUCCESS;
    if (!info->args_on_device)
        info->args_on_device = region_allocate_internal((int)info->device_id, launch.args_size);
    *out = info->args_on_device;
    if (!*out)
        return -1;
    kernel_expose_args(&launch, *out);
    return ACL_SUCCESS;
}

/* The two calls below answer every misuse with -1. */

aclError aclrtGetArgsFromExceptionInfo(const aclrtExceptionInfo *info, void **devArgsPtr,
                                       uint32_t *devArgsLen)
{
    if (!info || !devArgsPtr || !devArgsLen)
        return fail(-1, "an argument is NULL");
    if (info->task->type->model_type != ACL_MODEL_RI_TASK_KERNEL)
        return fail(-1, "the task that failed is not a kernel");
    *devArgsLen = info->args_size;
    return expose_arguments((aclrtExceptionInfo *)info, devArgsPtr);
}

aclError aclrtGetFuncHandleFromExceptionInfo(const aclrtExceptionInfo *info, aclrtFuncHandle *func)
{
    if (!info || !func)
        return fail(-1, "an argument is NULL");
    if (!info->function)
        return fail(-1, "the task that failed has no function handle");
    *func = info->function;
    return ACL_SUCCESS;
}
