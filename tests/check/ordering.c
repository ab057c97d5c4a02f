/* What counts as synchronisation, and what does not. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/scenario.h"

static aclrtStream first, second;
static char *data;

static void set_up(void)
{
    open_device();
    first = new_stream();
    second = new_stream();
    data = new_device_block(SIZE);
}

/* Ways to put what `second` and the host do next after what `first` was given. */

static void by_event(void)
{
    order(first, second);
}

static void by_chain_of_streams(void)
{
    aclrtStream from = first;
    for (int i = 0; i < 300; i++) {
        aclrtStream to = new_stream();
        order(from, to);
        from = to;
    }
    order(from, second);
}

static void by_snapshot(void)
{
    assert_ok(aclrtSnapShotProcessLock(getpid(), NULL));
    assert_ok(aclrtSnapShotProcessBackup(getpid(), NULL));
    assert_ok(aclrtSnapShotProcessUnlock(getpid(), NULL));
}

static void by_latch(void)
{
    aclrtEvent latch = new_latch();
    assert_ok(aclrtStreamWaitEvent(second, latch));
    assert_ok(aclrtRecordEvent(latch, first));
}

static void by_notify(void)
{
    aclrtNotify notify;
    assert_ok(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    assert_ok(aclrtWaitAndResetNotify(notify, second, 0));
    assert_ok(aclrtRecordNotify(notify, first));
}

static void by_value_write(void)
{
    char *word = new_device_block(8);
    assert_ok(aclrtValueWait(word, 7, ACL_STREAM_WAIT_VALUE_EQ, second));
    assert_ok(aclrtValueWrite(word, 7, 0, first));
}

static void by_value_that_a_fill_stores(void)
{
    char *word = new_device_block(8);
    fill(word, 1, first);
    assert_ok(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_GEQ, second));
}

static void by_value_that_the_host_stores(void)
{
    char *word = new_device_block(8);
    assert_ok(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_GEQ, second));
    fill(data, SIZE, second);
    finish(first);
    assert_ok(aclrtMemset(word, 8, 1, 1));
}

static void by_stream_query(void)
{
    for (aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
         status != ACL_STREAM_STATUS_COMPLETE;)
        assert_ok(aclrtStreamQuery(first, &status));
}

static void by_event_query(void)
{
    aclrtEvent event = new_event();
    assert_ok(aclrtRecordEvent(event, first));
    for (aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
         status != ACL_EVENT_RECORDED_STATUS_COMPLETE;)
        assert_ok(aclrtQueryEventStatus(event, &status));
}

static void by_event_synchronize(void)
{
    aclrtEvent event = new_event();
    assert_ok(aclrtRecordEvent(event, first));
    assert_ok(aclrtSynchronizeEvent(event));
}

static void by_device_synchronize(void)
{
    assert_ok(aclrtSynchronizeDevice());
}

static void by_destroying_the_stream(void)
{
    assert_ok(aclrtDestroyStream(first));
    second = new_stream();
}

static void by_pageable_copy(void)
{
    char host[8];
    copy(host, new_device_block(8), 8, first);
}

static void *finish_first(void *unused)
{
    open_device();
    finish(first);
    return unused;
}

static void by_wait_of_other_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, finish_first, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void meet(void *barrier)
{
    pthread_barrier_wait(barrier);
}

static void by_host_function(void)
{
    static pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    assert_ok(aclrtLaunchHostFunc(first, meet, &barrier));
    meet(&barrier);
}

static void (*const ways[])(void) = {
    by_event,
    by_chain_of_streams,
    by_latch,
    by_notify,
    by_value_write,
    by_value_that_a_fill_stores,
    by_value_that_the_host_stores,
    by_stream_query,
    by_event_query,
    by_event_synchronize,
    by_device_synchronize,
    by_destroying_the_stream,
    by_pageable_copy,
    by_wait_of_other_thread,
    by_host_function,
    by_snapshot,
};

static void (*way)(void);

/* The mistake is to write on a stream that the synchronisation does not cover. */
static void write_twice(bool mistaken)
{
    set_up();
    aclrtStream third = new_stream();
    fill(data, SIZE, mistaken ? third : first);
    way();
    fill(data, SIZE, second);
    finish(second);
}

TEST_ROWS(synchronisation_orders_work, ways)
{
    way = *row;
    static const char *const schedules[] = {"eager", "lazy", "random"};
    for (size_t i = 0; i < 3; i++) {
        setenv("BELAY_SCHEDULE", schedules[i], 1);
        assert_clean(run_checked(write_twice, false));
    }
    if (way != by_device_synchronize && way != by_snapshot) {
        struct run run = run_checked(write_twice, true);
        assert_int_equal(run.status, STATUS_ERRORS);
        assert_contains(run.output, "] race: aclrtMemsetAsync on stream");
    }
}

/* Waits that pass too early on hardware, though they need not have in this run. */

static void reuse_latch_without_reset(bool mistaken)
{
    set_up();
    aclrtEvent latch = new_latch();
    assert_ok(aclrtRecordEvent(latch, first));
    assert_ok(aclrtStreamWaitEvent(second, latch));
    if (!mistaken)
        assert_ok(aclrtResetEvent(latch, second));
    finish(second);

    CITED(fill(data, SIZE, first));
    assert_ok(aclrtRecordEvent(latch, first));
    assert_ok(aclrtStreamWaitEvent(second, latch));
    CITED(fill(data, SIZE, second));
}

static void reset_latch_on_recording_stream(bool mistaken)
{
    set_up();
    aclrtEvent latch = new_latch();
    assert_ok(aclrtRecordEvent(latch, first));
    finish(first);
    assert_ok(aclrtResetEvent(latch, first));
    if (!mistaken)
        finish(first);
    CITED(fill(data, SIZE, first));
    assert_ok(aclrtRecordEvent(latch, first));
    assert_ok(aclrtStreamWaitEvent(second, latch));
    CITED(fill(data, SIZE, second));
}

static void record_notify_too_early(bool mistaken)
{
    set_up();
    aclrtNotify notify;
    assert_ok(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    assert_ok(aclrtRecordNotify(notify, first));
    finish(first);
    if (!mistaken)
        assert_ok(aclrtNotifyBatchReset(&notify, 1));
    CITED(fill(data, SIZE, first));
    assert_ok(aclrtRecordNotify(notify, first));
    assert_ok(aclrtWaitAndResetNotify(notify, second, 0));
    CITED(fill(data, SIZE, second));
}

static void wait_for_too_low_a_value(bool mistaken)
{
    set_up();
    char *word = new_device_block(8);
    assert_ok(aclrtValueWrite(word, 1, 0, first));
    CITED(fill(data, SIZE, first));
    assert_ok(aclrtValueWrite(word, 2, 0, first));
    assert_ok(aclrtValueWait(word, mistaken ? 1 : 2, ACL_STREAM_WAIT_VALUE_GEQ, second));
    CITED(fill(data, SIZE, second));
}

static void wait_for_too_low_a_count(bool mistaken)
{
    set_up();
    aclrtCntNotify counter;
    assert_ok(aclrtCntNotifyCreate(&counter, 0));
    aclrtCntNotifyRecordInfo add = {ACL_RT_CNT_NOTIFY_RECORD_ADD_MODE, 1};
    aclrtStream helper = new_stream();
    assert_ok(aclrtCntNotifyRecord(counter, helper, &add));
    finish(helper);
    CITED(fill(data, SIZE, first));
    assert_ok(aclrtCntNotifyRecord(counter, first, &add));
    assert_ok(aclrtCntNotifyRecord(counter, helper, &add));
    aclrtCntNotifyWaitInfo wait = {ACL_RT_CNT_NOTIFY_WAIT_BIGGER_OR_EQUAL_MODE,
                                   .value = mistaken ? 1 : 3};
    assert_ok(aclrtCntNotifyWaitWithTimeout(counter, second, &wait));
    CITED(fill(data, SIZE, second));
}

static void wait_before_the_record(bool mistaken)
{
    set_up();
    aclrtEvent event = new_event();
    CITED(fill(data, SIZE, first));
    if (mistaken)
        assert_ok(aclrtStreamWaitEvent(second, event));
    assert_ok(aclrtRecordEvent(event, first));
    if (!mistaken)
        assert_ok(aclrtStreamWaitEvent(second, event));
    CITED(fill(data, SIZE, second));
}

static void record_one_latch_on_two_streams(bool mistaken)
{
    set_up();
    aclrtEvent latch = new_latch();
    fill(data, SIZE / 2, first);
    assert_ok(aclrtRecordEvent(latch, first));
    assert_ok(aclrtStreamWaitEvent(second, latch));
    fill(data, SIZE / 2, second);
    fetch(data + SIZE / 2, 1); /* lets the wait pass first, on most runs */
    assert_ok(aclrtRecordEvent(mistaken ? latch : new_latch(), new_stream()));
}

TEST(a_rival_record_is_reported_whether_it_runs_before_the_wait_or_after)
{
    assert_clean(run_checked(record_one_latch_on_two_streams, false));
    const char *output = run_checked(record_one_latch_on_two_streams, true).output;
    if (!strstr(output, "] race: "))
        assert_contains(output, "could each release the same wait");
}

/* Ranges. */

static void write_halves(bool mistaken)
{
    set_up();
    CITED(fill(data, SIZE / 2 + mistaken, first));
    CITED(fill(data + SIZE / 2, SIZE / 2, second));
    assert_ok(aclrtMemsetAsync(data, SIZE, 0, 0, second));
}

static void copy_columns(char *to, const char *from, size_t width, aclrtStream stream)
{
    assert_ok(aclrtMemcpy2dAsync(to, 64, from, 64, width, SIZE / 64, ACL_MEMCPY_DEVICE_TO_DEVICE,
                                 stream));
}

static void write_interleaved_columns(bool mistaken)
{
    set_up();
    char *source = new_device_block(SIZE);
    CITED(copy_columns(data, source, 32 + mistaken, first));
    CITED(copy_columns(data + 32, source, 32, second));
}

static void overwrite_what_many_streams_read(bool mistaken)
{
    enum {
        READERS = 1900
    };
    set_up();
    char *results = new_device_block(READERS);
    for (int i = 0; i < READERS; i++) {
        aclrtStream reader = new_stream();
        copy(results + i, data, 1, reader);
        if (i > 0 || !mistaken)
            order(reader, second);
    }
    CITED(fill(data, SIZE, second));
}

static void write_from_two_devices(bool mistaken)
{
    set_up();
    assert_ok(aclrtDeviceEnablePeerAccess(1, 0));
    CITED(fill(data, SIZE, first));
    aclrtEvent written = new_event();
    assert_ok(aclrtRecordEvent(written, first));
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtDeviceEnablePeerAccess(0, 0));
    aclrtStream remote = new_stream();
    if (!mistaken)
        assert_ok(aclrtStreamWaitEvent(remote, written));
    char *copied = new_device_block(SIZE);
    CITED(copy(copied, data, SIZE, remote));
    finish(remote);
}

/* Models. */

static void execute_twice(aclmdlRI model, aclrtStream ending)
{
    assert_ok(aclmdlRIEndTask(model, ending));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    for (int i = 0; i < 2; i++) {
        fill(data, SIZE, first);
        CITED(assert_ok(aclmdlRIExecuteAsync(model, first)));
    }
    finish(first);
    fetch(data, SIZE);
}

static void write_after_activating(bool mistaken)
{
    set_up();
    aclmdlRI model;
    assert_ok(aclmdlRIBuildBegin(&model, 0));
    aclrtStream head = bind_stream(model, ACL_MODEL_STREAM_FLAG_HEAD);
    aclrtStream tail = bind_stream(model, ACL_MODEL_STREAM_FLAG_DEFAULT);
    if (!mistaken)
        fill(data, SIZE, head);
    assert_ok(aclrtActiveStream(tail, head));
    if (mistaken)
        CITED(fill(data, SIZE, head));
    CITED(fill(data, SIZE, tail));
    execute_twice(model, tail);
}

static void change_what_a_switch_reads(bool mistaken)
{
    set_up();
    char *operand = new_device_block(8);
    aclmdlRI model;
    assert_ok(aclmdlRIBuildBegin(&model, 0));
    aclrtStream head = bind_stream(model, ACL_MODEL_STREAM_FLAG_HEAD);
    aclrtStream taken = bind_stream(model, ACL_MODEL_STREAM_FLAG_DEFAULT);
    fill(data, SIZE, head);
    aclrtCompareDataType type = ACL_RT_SWITCH_INT32;
    CITED(aclrtSwitchStream(operand, ACL_RT_GREATER_OR_EQUAL, operand, type, taken, NULL, head));
    fill(data, SIZE, taken);
    char *zeros = new_device_block(8);
    CITED(copy(operand, zeros, 8, second));
    if (!mistaken)
        order(second, first);
    execute_twice(model, taken);
}

static void fork_graph_without_order(bool mistaken)
{
    set_up();
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(first, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    if (mistaken)
        order(first, second);
    CITED(fill(data, SIZE, first));
    if (!mistaken)
        order(first, second);
    CITED(fill(data, SIZE, second));
    order(second, first);
    assert_ok(aclmdlRICaptureEnd(first, &graph));
    for (int i = 0; i < 3; i++)
        CITED(assert_ok(aclmdlRIExecuteAsync(graph, first)));
    finish(first);
    fetch(data, SIZE);
}

static const struct scenario races[] = {
    {reuse_latch_without_reset, "race", .says = {"aclrtStreamWaitEvent on stream 2"}},
    {reset_latch_on_recording_stream, "race", .says = {"on stream 1 writes"}},
    {record_notify_too_early, "race", .says = {"on stream 1 writes"}},
    {wait_for_too_low_a_value, "race", .says = {"on stream 1 writes"}},
    {wait_for_too_low_a_count, "race", .says = {"on stream 1 writes"}, "Ascend950PR_9589"},
    {wait_before_the_record, "race", .says = {"on stream 1 writes"}},
    {write_halves, "race", .says = {"byte 512 of a 1024-byte device block"}},
    {write_interleaved_columns, "race", .says = {"byte 32 of"}},
    {overwrite_what_many_streams_read, "race", .says = {"on stream 3 reads"}},
    {write_from_two_devices, "race", .says = {"on stream 1 of device 1 reads"}},
    {write_after_activating, "race", .says = {"in a graph on stream 1"}},
    {change_what_a_switch_reads, "race", .says = {"in a graph on stream 1 reads"}},
    {fork_graph_without_order, "race", .says = {"inside the graph"}},
};

TEST_ROWS(race, races)
{
    check_scenario(row, 6);
}
