/* Notifies, counting notifies, and waits on a word of memory. */
#include "core/sync/notify.h"

#include "core/memory/operand.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"
#include "core/sync/shared_signal.h"
#include "core/sync/value.h"

static aclError create(const struct object_type *type, void **handle)
{
    struct context *context;
    struct notify *notify;
    aclError err = context_current(&context);
    if (!err && type == &count_notify_type)
        err = runtime_require(FEATURE_COUNT_NOTIFY);
    if (!err)
        err = notify_create(type, context->device, &notify);
    if (!err)
        *handle = notify->object.handle;
    return err;
}

static aclError lookup(const struct object_type *type, void *handle, struct notify **out)
{
    if (!handle && type == &count_notify_type)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the counting notify is NULL");
    return object_lookup(type, handle, out);
}

static aclError destroy(const struct object_type *type, void *handle)
{
    struct notify *notify;
    aclError err = lookup(type, handle, &notify);
    if (!err)
        err = context_require();
    return err ? err : object_retire(&notify->object);
}

static aclError get_id(const struct object_type *type, void *handle, uint32_t *id)
{
    struct notify *notify;
    aclError err = lookup(type, handle, &notify);
    if (!err)
        *id = (uint32_t)notify->id;
    return err;
}

static aclError lookup_pair(const struct object_type *type, void *notify_handle,
                            aclrtStream stream_handle, struct notify **notify,
                            struct stream **stream)
{
    aclError err = lookup(type, notify_handle, notify);
    return err ? err : stream_lookup(stream_handle, stream);
}

static aclError assign(const struct object_type *type, void *notify_handle,
                       aclrtStream stream_handle, uint32_t value)
{
    struct notify *notify;
    struct stream *stream;
    aclError err = lookup_pair(type, notify_handle, stream_handle, &notify, &stream);
    return err ? err
               : notify_record(notify, stream, ACL_RT_CNT_NOTIFY_RECORD_SET_VALUE_MODE, value);
}

aclError aclrtCreateNotify(aclrtNotify *notify, uint64_t flag)
{
    if (!notify)
        return fail_null(notify);
    if (flag != ACL_NOTIFY_DEFAULT && flag != ACL_NOTIFY_DEVICE_USE_ONLY)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "flag %#llx is neither ACL_NOTIFY_DEFAULT nor ACL_NOTIFY_DEVICE_USE_ONLY",
                    (unsigned long long)flag);
    return create(&notify_type, notify);
}

aclError aclrtDestroyNotify(aclrtNotify notify)
{
    return destroy(&notify_type, notify);
}

aclError aclrtGetNotifyId(aclrtNotify notify, uint32_t *notifyId)
{
    return notifyId ? get_id(&notify_type, notify, notifyId) : fail_null(notifyId);
}

aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream)
{
    return assign(&notify_type, notify, stream, 1);
}

aclError aclrtWaitAndResetNotify(aclrtNotify notify_handle, aclrtStream stream_handle,
                                 uint32_t timeout)
{
    struct notify *notify;
    struct stream *stream;
    aclError err = lookup_pair(&notify_type, notify_handle, stream_handle, &notify, &stream);
    if (err)
        return err;
    if (notify->shared && !signal_belongs_to(notify->shared, stream->device))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "a shared notify can be awaited only on the device that created it; importers "
                    "on other devices record it");
    return notify_wait(notify, stream, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 1, true,
                       timeout_from_seconds(timeout));
}

aclError aclrtNotifyBatchReset(aclrtNotify *notifies, size_t num)
{
    if (!notifies)
        return fail_null(notifies);
    if (num == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "num is 0");
    aclError err = runtime_require(FEATURE_NOTIFY_BATCH_RESET);
    for (size_t i = 0; !err && i < num; i++) {
        struct notify *notify;
        err = notifies[i] ? lookup(&notify_type, notifies[i], &notify)
                          : fail(ACL_ERROR_RT_PARAM_INVALID, "notifies[%zu] is NULL", i);
        if (!err)
            err = context_require();
        if (!err)
            notify_clear(notify);
    }
    return err;
}

/* Counting notifies. */

aclError aclrtCntNotifyCreate(aclrtCntNotify *cntNotify, uint64_t flag)
{
    if (!cntNotify)
        return fail_null_rt(cntNotify);
    if (flag)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "flag is reserved and must be 0");
    return create(&count_notify_type, cntNotify);
}

aclError aclrtCntNotifyDestroy(aclrtCntNotify cntNotify)
{
    return destroy(&count_notify_type, cntNotify);
}

aclError aclrtCntNotifyGetId(aclrtCntNotify cntNotify, uint32_t *notifyId)
{
    return notifyId ? get_id(&count_notify_type, cntNotify, notifyId) : fail_null_rt(notifyId);
}

aclError aclrtCntNotifyReset(aclrtCntNotify cntNotify, aclrtStream stream)
{
    return assign(&count_notify_type, cntNotify, stream, 0);
}

aclError aclrtCntNotifyRecord(aclrtCntNotify cntNotify, aclrtStream stream_handle,
                              aclrtCntNotifyRecordInfo *info)
{
    if (!info)
        return fail_null(info);
    struct notify *notify;
    struct stream *stream;
    aclError err = lookup_pair(&count_notify_type, cntNotify, stream_handle, &notify, &stream);
    if (!err && info->mode > ACL_RT_CNT_NOTIFY_RECORD_BIT_OR_MODE &&
        info->mode != ACL_RT_CNT_NOTIFY_RECORD_BIT_AND_MODE)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtCntNotifyRecordMode", info->mode);
    return err ? err : notify_record(notify, stream, info->mode, info->value);
}

aclError aclrtCntNotifyWaitWithTimeout(aclrtCntNotify cntNotify, aclrtStream stream_handle,
                                       aclrtCntNotifyWaitInfo *info)
{
    if (!info)
        return fail_null(info);
    struct notify *notify;
    struct stream *stream;
    aclError err = lookup_pair(&count_notify_type, cntNotify, stream_handle, &notify, &stream);
    if (!err && info->mode > ACL_RT_CNT_NOTIFY_WAIT_EQUAL_WITH_BITMASK_MODE)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtCntNotifyWaitMode", info->mode);
    if (err)
        return err;
    return notify_wait(notify, stream, info->mode, info->value, info->isClear == 1,
                       timeout_from_seconds(info->timeout));
}

/* Words of memory. */

static aclError submit_value_task(const struct task_type *type, void *devAddr, uint64_t value,
                                  uint32_t flag, aclrtStream handle)
{
    if (!devAddr)
        return fail_null(devAddr);
    struct stream *stream;
    uint32_t highest_flag = type == &value_wait_task ? ACL_STREAM_WAIT_VALUE_NOR : 0;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        err = runtime_require(FEATURE_VALUE_TASKS);
    if (!err && flag > highest_flag)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "flag is at most %u, not %u", highest_flag, flag);
    if (!err)
        err = stream_check_current(stream);
    if (!err)
        err = operand_check(stream, "devAddr", devAddr, sizeof(value));
    struct value_task task = {{type, .quick = true}, devAddr, value, flag};
    if (!err)
        err = stream_submit(stream, &task.task, NULL, 0);
    /* Hardware is watching the word before the host can queue the store. */
    if (!err && type == &value_wait_task && stream->mode == STREAM_QUEUES)
        stream_run_quick_tasks(stream);
    return err;
}

aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream)
{
    return submit_value_task(&value_write_task, devAddr, value, flag, stream);
}

aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream)
{
    return submit_value_task(&value_wait_task, devAddr, value, flag, stream);
}
