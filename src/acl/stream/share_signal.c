/* Sharing events and notifies between processes. */
#include <string.h>

#include "acl/memory/share.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/sync/event.h"
#include "core/sync/notify.h"
#include "core/sync/shared_signal.h"

static const aclError REFUSED = ACL_ERROR_RT_DRV_INTERNAL_ERROR;

aclError ipc_event_create(const struct share_key *key, aclrtEvent *handle)
{
    struct context *context;
    struct shared_signal *signal;
    aclError err = runtime_require(FEATURE_IPC_EVENTS);
    if (err || (err = context_current(&context)))
        return err;
    err = key ? signal_open(SHARE_EVENT, key, context->device, true, &signal)
              : signal_create(SHARE_EVENT, context->device, &signal);
    if (err)
        return err;
    struct event *event;
    if ((err = event_create(context, EVENT_EX, ACL_EVENT_IPC, &event))) {
        signal_close(signal);
        return err;
    }
    event->shared = signal;
    *handle = event->object.handle;
    return ACL_SUCCESS;
}

aclError aclrtIpcGetEventHandle(aclrtEvent event, aclrtIpcEventHandle *handle)
{
    if (!handle)
        return fail_null(handle);
    struct event *found;
    aclError err = object_lookup(&event_type, event, &found);
    if (err)
        return err;
    if (!found->shared)
        return fail(
            ACL_ERROR_RT_PARAM_INVALID,
            "only an event from aclrtCreateEventExWithFlag with ACL_EVENT_IPC can be shared");
    struct share_key key;
    if (!(err = signal_export(found->shared, true, &key)))
        share_key_to_text(&key, memset(handle, 0, sizeof *handle));
    return err;
}

aclError aclrtIpcOpenEventHandle(aclrtIpcEventHandle handle, aclrtEvent *event)
{
    if (!event)
        return fail_null(event);
    aclError err = context_require();
    if (err)
        return err;
    struct share_key key;
    if (!share_key_from_text(handle.reserved, sizeof handle.reserved, &key))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the handle did not come from aclrtIpcGetEventHandle");
    return ipc_event_create(&key, event);
}

static aclError export_notify(struct notify *notify, bool to_anyone, struct share_key *key)
{
    struct shared_signal *signal;
    aclError err = signal_create(SHARE_NOTIFY, notify->device, &signal);
    if (err)
        return err;
    err = signal_export(signal, to_anyone, key);
    if (!err && !notify_share(notify, signal))
        err = fail(ACL_ERROR_RT_INTERNAL_ERROR,
                   "the notify has been exported already, or was itself imported");
    if (err)
        signal_close(signal);
    return err;
}

aclError aclrtNotifyGetExportKey(aclrtNotify notify, char *key, size_t len, uint64_t flags)
{
    if (!key)
        return fail_null(key);
    struct notify *found;
    aclError err = object_lookup(&notify_type, notify, &found);
    if (err)
        return err;
    if (flags && flags != ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "flags must be 0, or 2 to let any process import");
    if (len < KEY_BUFFER_SIZE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "len is %zu; a key needs %d", len, KEY_BUFFER_SIZE);
    struct share_key drawn;
    if ((err = export_notify(found, flags, &drawn)))
        return err;
    share_key_to_text(&drawn, key);
    return ACL_SUCCESS;
}

aclError aclrtNotifySetImportPid(aclrtNotify notify, int32_t *pid, size_t num)
{
    if (!pid)
        return fail_null(pid);
    struct notify *found;
    aclError err = object_lookup(&notify_type, notify, &found);
    if (err)
        return err;
    if (num == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "num is 0");
    if ((err = context_require()))
        return err;
    const struct share_key *key = signal_exported_key(found->shared);
    if (!key)
        return fail(REFUSED, "this process has not exported the notify; call "
                             "aclrtNotifyGetExportKey first");
    return whitelist_add(SHARE_NOTIFY, key, pid, num, REFUSED);
}

aclError aclrtNotifySetImportPidInterServer(aclrtNotify notify, aclrtServerPid *serverPids,
                                            size_t num)
{
    if (!notify)
        return fail_null_rt(notify);
    struct notify *found;
    aclError err = object_lookup(&notify_type, notify, &found);
    return err ? err : whitelist_add_servers(serverPids, num);
}

aclError aclrtNotifyImportByKey(aclrtNotify *notify, const char *key, uint64_t flags)
{
    if (!notify || !key)
        return fail(ACL_ERROR_INVALID_PARAM, "notify or key is NULL");
    if ((uint32_t)flags > 3)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "flags must be 0, or 2 to enable peer access");
    bool enables_peer = flags & ACL_RT_NOTIFY_IMPORT_FLAG_ENABLE_PEER_ACCESS;
    struct context *context;
    struct share_key parsed;
    struct shared_signal *signal;
    aclError err = context_current(&context);
    if (err || (err = key_parse(key, REFUSED, &parsed)) ||
        (err = signal_open(SHARE_NOTIFY, &parsed, context->device, enables_peer, &signal)))
        return err;
    struct notify *created;
    if ((err = notify_create(&notify_type, context->device, &created))) {
        signal_close(signal);
        return err;
    }
    notify_share(created, signal);
    *notify = created->object.handle;
    return ACL_SUCCESS;
}
