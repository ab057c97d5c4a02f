/* IPC events and shared notifies. */
#include "memory/fixture.h"
#include "sharing/peer.h"

enum {
    ANYONE = 2,
    WITH_PEER_ACCESS = 2,
    IPC_ERROR = 507022
};

static int32_t init_pid = 1;
static aclrtIpcEventHandle handle;

static aclrtEvent event_with(uint32_t flag)
{
    assert_ok(aclrtCreateEventExWithFlag(&f.out, flag));
    return f.out;
}

static aclrtEvent ipc_event(void)
{
    return event_with(ACL_EVENT_IPC);
}

static aclrtIpcEventHandle stale_handle(void)
{
    assert_ok(aclrtIpcGetEventHandle(ipc_event(), &handle));
    assert_ok(aclrtDestroyEvent(f.out));
    return handle;
}

static aclrtNotify new_notify(void)
{
    aclrtNotify notify;
    assert_ok(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    return notify;
}

static aclrtNotify exported(uint64_t flags)
{
    aclrtNotify notify = new_notify();
    assert_ok(aclrtNotifyGetExportKey(notify, f.key, sizeof f.key, flags));
    return notify;
}

static aclrtNotify imported(void)
{
    exported(ANYONE);
    assert_ok(aclrtNotifyImportByKey(&f.out, f.key, 0));
    return f.out;
}

static char *memory_key(void)
{
    assert_ok(aclrtIpcMemGetExportKey(f.device, SIZE, f.key, sizeof f.key, 1));
    return f.key;
}

// clang-format off
ROW(event_310p,           ON_310P,    207000, "shared",        aclrtCreateEventExWithFlag(&f.out, ACL_EVENT_IPC))
ROW(event_950,            ON_950,     0,      "",              aclrtCreateEventExWithFlag(&f.out, ACL_EVENT_IPC))
ROW(event_mixed_flags,    PLAIN,      107000, "alone",         aclrtCreateEventExWithFlag(&f.out, ACL_EVENT_IPC | ACL_EVENT_SYNC))
ROW(event_not_ipc,        PLAIN,      107000, "ACL_EVENT_IPC", aclrtIpcGetEventHandle(event_with(ACL_EVENT_SYNC), &handle))
ROW(event_no_output,      PLAIN,      100000, "NULL",          aclrtIpcGetEventHandle(ipc_event(), NULL))
ROW(event_open_alone,     NO_CONTEXT, 107002, "context",       aclrtIpcOpenEventHandle(handle, &f.out))
ROW(event_open_garbage,   PLAIN,      107000, "did not come",  aclrtIpcOpenEventHandle(handle, &f.out))
ROW(event_open_stale,     PLAIN,      507899, "does not know", aclrtIpcOpenEventHandle(stale_handle(), &f.out))
ROW(event_never_recorded, PLAIN,      0,      "",              then_synchronize(aclrtStreamWaitEvent(f.stream, ipc_event())))
ROW(event_sync_at_once,   PLAIN,      0,      "",              aclrtSynchronizeEvent(ipc_event()))
ROW(event_reset,          PLAIN,      207000, "reset",         aclrtResetEvent(ipc_event(), f.stream))
ROW(event_old_query,      PLAIN,      207000, "only",          aclrtQueryEvent(ipc_event(), &(aclrtEventStatus){0}))
ROW(event_wait_status,    PLAIN,      207000, "only",          aclrtQueryEventWaitStatus(ipc_event(), &(aclrtEventWaitStatus){0}))
ROW(event_id,             PLAIN,      207000, "no id",         aclrtGetEventId(ipc_event(), &f.word))
ROW(event_timestamp,      PLAIN,      207000, "no time",       aclrtEventGetTimestamp(ipc_event(), &(uint64_t){0}))
ROW(event_in_capture,     PLAIN,      207000, "IPC",           (aclmdlRICaptureBegin(f.stream, 0), aclrtRecordEvent(ipc_event(), f.stream)))
ROW(event_in_model,       PLAIN,      207000, "IPC",           aclrtRecordEvent(ipc_event(), bound_stream(NULL)))

ROW(notify_flags,         PLAIN,      107000, "flags",         aclrtNotifyGetExportKey(new_notify(), f.key, 65, 1))
ROW(notify_short_key,     PLAIN,      107000, "len is 64",     aclrtNotifyGetExportKey(new_notify(), f.key, 64, 0))
ROW(notify_950,           ON_950,     0,      "",              aclrtNotifyGetExportKey(new_notify(), f.key, 65, 0))
ROW(notify_twice,         PLAIN,      507000, "already",       aclrtNotifyGetExportKey(exported(0), f.key, 65, 0))
ROW(notify_imported,      PLAIN,      507000, "imported",      aclrtNotifyGetExportKey(imported(), f.key, 65, 0))
ROW(notify_list_null,     PLAIN,      100000, "NULL",          aclrtNotifySetImportPid(exported(0), NULL, 1))
ROW(notify_list_nobody,   PLAIN,      107000, "num is 0",      aclrtNotifySetImportPid(exported(0), &init_pid, 0))
ROW(notify_list_early,    PLAIN,      507899, "not exported",  aclrtNotifySetImportPid(new_notify(), &init_pid, 1))
ROW(notify_list_open,     PLAIN,      207006, "no whitelist",  aclrtNotifySetImportPid(exported(ANYONE), &init_pid, 1))
ROW(notify_import_flags,  PLAIN,      107000, "flags",         aclrtNotifyImportByKey(&f.out, "key", 4))
ROW(notify_import_alone,  NO_CONTEXT, 107002, "context",       aclrtNotifyImportByKey(&f.out, "key", 0))
ROW(notify_import_memory, PLAIN,      507899, "another kind",  aclrtNotifyImportByKey(&f.out, memory_key(), 0))
ROW(notify_servers_none,  PLAIN,      107000, "num is 0",      aclrtNotifySetImportPidInterServer(exported(0), &(aclrtServerPid){0}, 0))
ROW(notify_servers_pids,  PLAIN,      107000, "one pid",       aclrtNotifySetImportPidInterServer(exported(0), &(aclrtServerPid){0, &init_pid, 2}, 1))
ROW(notify_servers_a2,    PLAIN,      207000, "servers",       aclrtNotifySetImportPidInterServer(exported(0), &(aclrtServerPid){0, &init_pid, 1}, 1))
// clang-format on

static bool is_complete(aclrtEvent event)
{
    aclrtEventRecordedStatus status;
    assert_ok(aclrtQueryEventStatus(event, &status));
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

static char *share_block(struct peer *peer)
{
    char key[65];
    char *block = new_device(SHARED_SIZE);
    assert_ok(aclrtIpcMemGetExportKey(block, SHARED_SIZE, key, sizeof key, 1));
    assert_ok(ask_with_key(peer, IMPORT_BLOCK, 1, key));
    return block;
}

static aclrtEvent share_event(struct peer *peer)
{
    aclrtEvent event = ipc_event();
    assert_ok(aclrtIpcGetEventHandle(event, &handle));
    assert_ok(ask_with_key(peer, OPEN_EVENT, 0, handle.reserved));
    return event;
}

static void queue_read(const char *block)
{
    assert_ok(aclrtMemcpyAsync(f.pinned, 1, block + SHARED_SIZE - 1, 1, D2H, f.stream));
}

static const char *const schedules[] = {"eager", "lazy"};

TEST_ROWS(event_orders_work_in_both_directions, schedules)
{
    setenv("BELAY_SCHEDULE", *row, true);
    fixture_open();
    struct peer *peer = peer_start(1);
    char *block = share_block(peer);
    aclrtEvent event = share_event(peer);
    assert_true(is_complete(event));

    assert_ok(ask(peer, HOLD, 0));
    assert_ok(ask(peer, QUEUE_FILL, 5));
    assert_ok(ask(peer, RECORD_EVENT, 0));
    assert_false(is_complete(event));
    assert_code(aclrtSynchronizeEventWithTimeout(event, 10), 507047);
    assert_ok(aclrtStreamWaitEvent(f.stream, event));
    queue_read(block);
    assert_ok(ask(peer, RELEASE, 0));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_int_equal(f.pinned[0], 5);

    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemsetAsync(block, SHARED_SIZE, 6, SHARED_SIZE, f.stream));
    assert_ok(aclrtRecordEvent(event, f.stream));
    assert_ok(ask(peer, WAIT_EVENT, 0));
    release_stream(hold);
    assert_int_equal(ask(peer, READ_LAST_BYTE, 0), 6);
    assert_ok(aclrtSynchronizeEvent(event));
}

TEST(a_wait_is_tied_to_the_record_that_was_latest)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    aclrtEvent event = share_event(peer);
    assert_ok(ask(peer, HOLD, 0));
    assert_ok(ask(peer, RECORD_EVENT, 0));
    assert_ok(aclrtStreamWaitEvent(f.stream, event));
    for (int round = 0; round < 5000; round++)
        assert_ok(aclrtRecordEvent(event, NULL));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_code(aclrtSynchronizeStreamWithTimeout(f.stream, 20), 507046);
    assert_ok(ask(peer, RELEASE, 0));
    assert_ok(aclrtSynchronizeStream(f.stream));
}

TEST(killed_recorder_fails_the_waits_for_its_record)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    aclrtEvent event;
    assert_ok(ask(peer, EXPORT_EVENT, 0));
    memcpy(&handle, peer->last.key, sizeof handle);
    assert_ok(aclrtIpcOpenEventHandle(handle, &event));
    assert_ok(ask(peer, HOLD, 0));
    assert_ok(ask(peer, RECORD_EVENT, 0));
    assert_ok(aclrtStreamWaitEvent(f.stream, event));
    peer_kill(peer);

    assert_refused(aclrtSynchronizeStream(f.stream), IPC_ERROR, "died");
    assert_refused(aclrtSynchronizeEvent(event), IPC_ERROR, "died");
    assert_ok(aclrtRecordEvent(event, f.stream));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_ok(aclrtDestroyEvent(event));
}

TEST(an_event_can_be_opened_again_and_again)
{
    fixture_open();
    aclrtEvent original = ipc_event();
    assert_ok(aclrtIpcGetEventHandle(original, &handle));
    hold_stream(f.stream);
    assert_ok(aclrtRecordEvent(original, f.stream));
    for (int round = 0; round < 300; round++) {
        aclrtEvent event;
        assert_ok(aclrtIpcOpenEventHandle(handle, &event));
        assert_false(is_complete(event));
        assert_ok(aclrtDestroyEvent(event));
    }
}

TEST_ROWS(importer_records_and_creator_waits, schedules)
{
    setenv("BELAY_SCHEDULE", *row, true);
    fixture_open();
    struct peer *peer = peer_start(1);
    aclrtNotify notify = new_notify();
    assert_ok(aclrtWaitAndResetNotify(notify, f.stream, 0));
    assert_ok(aclrtNotifyGetExportKey(notify, f.key, sizeof f.key, 0));
    assert_code(ask_with_key(peer, IMPORT_NOTIFY, WITH_PEER_ACCESS, f.key), 507899);
    assert_ok(aclrtNotifySetImportPid(notify, &peer->pid, 1));
    assert_code(ask(peer, IMPORT_NOTIFY, 0), 507899);
    assert_contains(peer->last.error, "EnablePeerAccess");
    assert_ok(ask(peer, IMPORT_NOTIFY, WITH_PEER_ACCESS));
    assert_code(ask(peer, WAIT_NOTIFY, 0), 107000);

    queue_read(share_block(peer));
    assert_ok(ask(peer, QUEUE_FILL, 5));
    assert_ok(ask(peer, RECORD_NOTIFY, 0));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_int_equal(f.pinned[0], 5);

    /* Two records count as one, which stays in force after the importer has gone. */
    assert_ok(ask(peer, RECORD_NOTIFY, 0));
    assert_ok(ask(peer, RECORD_NOTIFY, 0));
    assert_ok(ask(peer, SYNCHRONIZE, 0));
    peer_dismiss(peer);
    assert_ok(then_synchronize(aclrtWaitAndResetNotify(notify, f.stream, 0)));
    assert_ok(aclrtWaitAndResetNotify(notify, f.stream, 0));
    assert_code(aclrtSynchronizeStreamWithTimeout(f.stream, 20), 507046);
}

TEST(batch_reset_clears_a_shared_notify)
{
    fixture_open();
    aclrtNotify notify = exported(ANYONE);
    assert_ok(then_synchronize(aclrtRecordNotify(notify, f.stream)));
    assert_ok(aclrtNotifyBatchReset(&notify, 1));
    assert_ok(aclrtWaitAndResetNotify(notify, f.stream, 0));
    assert_code(aclrtSynchronizeStreamWithTimeout(f.stream, 20), 507046);
}

TEST(dead_importers_fail_the_waits_for_a_notify)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    aclrtNotify never_imported = exported(0);
    assert_ok(aclrtNotifySetImportPid(never_imported, &peer->pid, 1));
    aclrtNotify open_to_all = exported(ANYONE);
    assert_ok(ask_with_key(peer, IMPORT_NOTIFY, 0, f.key));
    assert_ok(aclrtWaitAndResetNotify(never_imported, f.stream, 0));
    assert_ok(aclrtWaitAndResetNotify(open_to_all, NULL, 0));
    peer_kill(peer);
    assert_refused(aclrtSynchronizeStream(f.stream), IPC_ERROR, "has ended");
    assert_refused(aclrtSynchronizeStream(NULL), IPC_ERROR, "has ended");
}
