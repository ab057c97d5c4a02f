/* aclrtTaskUpdateAsync: a task that rewrites a stored one. Its two kinds want opposite streams. */
#include "core/graph/retarget.h"
#include "core/memory/operand.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

static bool is_in_model(const struct stream *stream)
{
    return stream->model || stream->mode == STREAM_CAPTURES;
}

/* `if_unbound` is the code for a stream that is in no model. */
static aclError lookup_bound(aclrtStream handle, const char *name, aclError if_unbound,
                             struct stream **out)
{
    if (!handle)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s is NULL; it must be bound to a model", name);
    aclError err = stream_lookup(handle, out);
    if (!err && !is_in_model(*out))
        err = fail(if_unbound, "%s, stream %d, must be bound to a model", name, (*out)->id);
    return err ? err : stream_check_current(*out);
}

static aclError update_kernel(aclrtStream taskStream, uint32_t taskId,
                              const aclrtAicAivTaskUpdateAttr *update, aclrtStream execStream)
{
    if (!update->binHandle || !update->funcEntryAddr || !update->blockDimAddr)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "binHandle, funcEntryAddr or blockDimAddr is NULL");
    struct stream *holder, *stream;
    struct binary *binary;
    aclError err = lookup_bound(taskStream, "taskStream", ACL_ERROR_RT_STREAM_MODEL, &holder);
    if (!err)
        err = lookup_bound(execStream, "execStream", ACL_ERROR_RT_STREAM_MODEL, &stream);
    if (!err)
        err = object_lookup(&binary_type, update->binHandle, &binary);
    if (!err)
        err = operand_check(stream, "funcEntryAddr", update->funcEntryAddr, sizeof(uint64_t));
    if (!err)
        err = operand_check(stream, "blockDimAddr", update->blockDimAddr, sizeof(uint64_t));
    return err ? err
               : retarget_kernel(stream, holder, taskId, binary, update->funcEntryAddr,
                                 update->blockDimAddr);
}

static aclError update_random(aclrtStream taskStream, uint32_t taskId,
                              const aclrtRandomTaskUpdateAttr *update, aclrtStream execStream)
{
    struct stream *holder, *stream;
    aclError err = runtime_require(FEATURE_RANDOM_TASKS);
    if (!err && (!update->srcAddr || update->size != sizeof(aclrtRandomNumTaskInfo)))
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "srcAddr must be a device copy of an aclrtRandomNumTaskInfo, and size %zu",
                   sizeof(aclrtRandomNumTaskInfo));
    if (!err)
        err = lookup_bound(taskStream, "taskStream", ACL_ERROR_RT_PARAM_INVALID, &holder);
    if (!err)
        err = stream_lookup(execStream, &stream);
    if (!err)
        err = stream_check_not_capturing(stream);
    if (!err && stream->model)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "execStream, stream %d, is bound to a model; a random task is updated from an "
                   "ordinary stream",
                   stream->id);
    if (!err)
        err = operand_check(stream, "srcAddr", update->srcAddr, update->size);
    return err ? err : retarget_random(stream, holder, taskId, update->srcAddr);
}

aclError aclrtTaskUpdateAsync(aclrtStream taskStream, uint32_t taskId, aclrtTaskUpdateInfo *info,
                              aclrtStream execStream)
{
    if (!info)
        return fail_null(info);
    if (info->id == ACL_RT_UPDATE_AIC_AIV_TASK)
        return update_kernel(taskStream, taskId, &info->val.aicAivTaskAttr, execStream);
    if (info->id == ACL_RT_UPDATE_RANDOM_TASK)
        return update_random(taskStream, taskId, &info->val.randomTaskAttr, execStream);
    return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtUpdateTaskAttrId", info->id);
}
