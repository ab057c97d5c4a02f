/* Beginning and ending a capture, fork and join, and what a capture bars. */
#include <stdlib.h>

#include "graphs/fixture.h"

#define END(on) aclmdlRICaptureEnd(on, &out.handle)

ROW(100000, aclmdlRICaptureBegin(NULL, GLOBAL))
ROW(107017, aclmdlRICaptureBegin(dead_stream(), GLOBAL))
ROW(107017, aclmdlRICaptureBegin(sync_event(), GLOBAL))
ROW(107002, unbind(), aclmdlRICaptureBegin(stream, GLOBAL))
ROW(107003, aclmdlRICaptureBegin(foreign_stream(), GLOBAL))
ROW(107000, aclmdlRICaptureBegin(stream, 3))
ROW(507000, aclmdlRICaptureBegin(new_stream(ACL_STREAM_DEVICE_USE_ONLY), GLOBAL))
ROW(0, aclmdlRICaptureBegin(new_stream(ACL_STREAM_PERSISTENT), GLOBAL))
ROW_ON(CHIP_950, 507000, aclmdlRICaptureBegin(new_stream(ACL_STREAM_PERSISTENT), GLOBAL))
ROW(107005, aclmdlRICaptureBegin(bound_stream(), GLOBAL))
ROW_ON(CHIP_950, 507000, aclmdlRICaptureBegin(bound_stream(), GLOBAL))
ROW(207000, aclmdlRICaptureBegin(default_stream(), GLOBAL))
ROW(107027, aclmdlRICaptureBegin(capturing(stream), GLOBAL))
ROW(107027, aclmdlRICaptureBegin(follow(new_stream(0), capturing(stream)), GLOBAL))
ROW_ON(CHIP_310P, 0, aclmdlRIExecuteAsync(empty_graph(), stream), aclrtSynchronizeStream(stream))

ROW(100000, aclmdlRICaptureGetInfo(NULL, NULL, &out.handle))
ROW(100000, aclmdlRICaptureGetInfo(stream, NULL, NULL))
ROW(107017, aclmdlRICaptureGetInfo(dead_stream(), NULL, &out.handle))

ROW(100000, END(NULL))
ROW(107000, aclmdlRICaptureEnd(capturing(stream), NULL))
ROW(0, aclmdlRICaptureEnd(capturing(stream), NULL), END(stream))
ROW(207000, END(default_stream()))
ROW(107005, END(bound_stream()))
ROW_ON(CHIP_950, 507000, END(bound_stream()))
ROW(107029, END(stream))
ROW(107029, end_capture(capturing(stream)), END(stream))
ROW(107036, END(follow(new_stream(0), capturing(stream))))

ROW(100000, aclmdlRICaptureThreadExchangeMode(NULL))
ROW(107000, aclmdlRICaptureThreadExchangeMode(&(aclmdlRICaptureMode){3}))

/* Other calls on a stream that is capturing, or on its events. */

static aclrtEvent captured_event(void)
{
    return recorded(ex_event(ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE), capturing(stream));
}

static aclError copy_from_pageable(aclrtStream on)
{
    return aclrtMemcpyAsync(words, 4, &(int32_t){1}, 4, ACL_MEMCPY_HOST_TO_DEVICE, on);
}

/* The refusal must leave the capture of `stream` intact. */
static aclError survivably(aclError refusal)
{
    assert_int_equal(status_of(stream), ACTIVE);
    queue_add(stream, words + 1, 1);
    replay(end_capture(stream));
    assert_int_equal(read_word(words + 1), 1);
    return refusal;
}

#define REFUSED(code, ...) ROW(code, survivably((__VA_ARGS__)))

REFUSED(107027, aclrtSynchronizeStream(capturing(stream)))
REFUSED(107027, aclrtSynchronizeStreamWithTimeout(capturing(stream), 1))
REFUSED(107027, aclrtStreamQuery(capturing(stream), &out.stream_status))
REFUSED(107027, aclrtDestroyStream(capturing(stream)))
REFUSED(107027, aclrtDestroyStreamForce(capturing(stream)))
REFUSED(107027, aclrtSetStreamOverflowSwitch(capturing(stream), 1))
REFUSED(107027, aclrtGetOverflowStatus(words, 64, capturing(stream)))
REFUSED(107027, aclrtResetOverflowStatus(capturing(stream)))
REFUSED(107027, capturing(stream), aclrtSynchronizeDevice())
REFUSED(107028, aclrtSynchronizeEvent(captured_event()))
REFUSED(107028, aclrtQueryEventStatus(captured_event(), &out.recorded_status))
REFUSED(107028, aclrtEventGetTimestamp(captured_event(), &out.u64))
REFUSED(107028, aclrtEventElapsedTime(&out.f32, captured_event(), plain_event()))
REFUSED(107000, copy_from_pageable(capturing(stream)))
REFUSED(207000, aclrtRecordEvent(plain_event(), capturing(stream)))
REFUSED(207000, aclrtRecordEvent(flag_event(ACL_EVENT_SYNC), capturing(stream)))
REFUSED(207000, aclrtStreamWaitEvent(capturing(stream), flag_event(ACL_EVENT_SYNC)))
REFUSED(207000, aclrtResetEvent(flag_event(ACL_EVENT_SYNC), capturing(stream)))
REFUSED(207000, aclrtRecordEvent(ex_event(ACL_EVENT_IPC), capturing(stream)))
REFUSED(207000, aclrtStreamWaitEvent(capturing(stream), ex_event(ACL_EVENT_IPC)))
REFUSED(107024, aclrtStreamWaitEvent(capturing(stream), recorded(sync_event(), new_stream(0))))
REFUSED(0, aclrtStreamWaitEvent(capturing(stream), sync_event()))
REFUSED(0, aclrtSynchronizeEvent(recorded(ex_event(ACL_EVENT_TIME_LINE), capturing(stream))))
REFUSED(107031, aclrtStreamWaitEvent(NULL, captured_event()))
REFUSED(507000, aclrtStreamWaitEvent(new_stream(ACL_STREAM_DEVICE_USE_ONLY), captured_event()))
REFUSED(107005, aclrtActiveStream(bound_stream(), capturing(stream)))
REFUSED(0, capturing(stream), aclrtSynchronizeStream(new_stream(0)))

/* Calls on a captured model. */
REFUSED(107026, aclmdlRIDestroy(model_of(capturing(stream))))
REFUSED(107026, aclmdlRIExecuteAsync(model_of(capturing(stream)), new_stream(0)))
REFUSED(107027, aclmdlRIExecuteAsync(empty_graph(), capturing(stream)))
REFUSED(107027, aclmdlRIBindStream(new_model(), capturing(stream), ACL_MODEL_STREAM_FLAG_HEAD))
REFUSED(107027, aclmdlRIEndTask(new_model(), capturing(stream)))
REFUSED(107027, aclmdlRIUnbindStream(new_model(), capturing(stream)))
ROW(107000, aclmdlRIBindStream(empty_graph(), new_stream(ACL_STREAM_PERSISTENT), 0))
ROW(107000, aclmdlRIEndTask(empty_graph(), stream))
ROW(107000, aclmdlRIBuildEnd(empty_graph(), NULL))
ROW(107000, aclmdlRIUnbindStream(empty_graph(), stream))
ROW(107000, aclmdlRIExecute(empty_graph(), -1))
ROW(107000, aclmdlRIExecuteAsync(empty_graph(), bound_stream()))
ROW(107017, aclmdlRIExecuteAsync(dead_graph(), stream))
ROW(107004, aclmdlRIExecuteAsync(foreign_graph(), stream))
ROW(107017, aclmdlRIDestroy(dead_graph()))
ROW(0, aclmdlRIAbort(empty_graph()))

TEST(a_capture_stores_later_tasks_and_lets_earlier_ones_run)
{
    set_up(NULL);
    aclrtStream source = stuck_stream();
    queue_add(source, words, 1);
    assert_int_equal(status_of(source), NOT_CAPTURING);
    assert_null(model_of(source));

    aclmdlRI promised = model_of(capturing(source));
    queue_add(source, words, 10);
    aclmdlRI model = end_capture(source);
    assert_ptr_equal(model, promised);
    assert_int_equal(status_of(source), NOT_CAPTURING);

    unstick();
    assert_ok(aclrtDestroyStream(source));
    assert_int_equal(read_word(words), 1);
    for (int i = 0; i < 3; i++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 31);
}

TEST(a_replay_reads_pinned_memory_afresh)
{
    set_up(NULL);
    int32_t *pinned;
    assert_ok(aclrtMallocHost((void **)&pinned, 8));
    assert_ok(aclrtMemcpyAsync(words, 4, pinned, 4, ACL_MEMCPY_HOST_TO_DEVICE, capturing(stream)));
    queue_add(stream, words, 1);
    assert_ok(aclrtMemcpyAsync(pinned + 1, 4, words, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    aclmdlRI model = end_capture(stream);
    for (pinned[0] = 10; pinned[0] < 13; pinned[0]++) {
        replay(model);
        assert_int_equal(pinned[1], pinned[0] + 1);
    }
}

TEST(a_capture_holds_more_tasks_than_a_stream)
{
    set_up(NULL);
    capturing(stream);
    for (int i = 0; i < 5000; i++)
        queue_add(stream, words, 1);
    replay(end_capture(stream));
    assert_int_equal(read_word(words), 5000);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

TEST(a_host_function_runs_on_every_replay)
{
    set_up(NULL);
    int calls = 0;
    assert_ok(aclrtLaunchHostFunc(capturing(stream), count_call, &calls));
    aclmdlRI model = end_capture(stream);
    replay(model);
    replay(model);
    assert_int_equal(calls, 2);
}

/* Fork and join. */

TEST(joined_streams_run_side_by_side)
{
    set_up(NULL);
    aclrtStream left = follow(new_stream(0), capturing(stream)),
                right = follow(new_stream(0), left);
    assert_ptr_equal(model_of(right), model_of(stream));

    /* Only streams that truly overlap get past this. */
    aclrtNotify there = new_notify(), back = new_notify();
    assert_ok(aclrtWaitAndResetNotify(there, left, 0));
    assert_ok(aclrtRecordNotify(back, left));
    assert_ok(aclrtRecordNotify(there, right));
    assert_ok(aclrtWaitAndResetNotify(back, right, 0));
    queue_add(right, words, 1);
    follow(stream, follow(left, right));
    assert_int_equal(status_of(left), ACTIVE);
    assert_ok(aclrtMemcpyAsync(words + 1, 4, words, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));

    aclmdlRI model = end_capture(stream);
    assert_int_equal(status_of(right), NOT_CAPTURING);
    for (int run = 1; run <= 50; run++) {
        replay(model);
        assert_int_equal(read_word(words + 1), run);
    }
}

TEST(a_captured_event_keeps_its_real_state)
{
    set_up(NULL);
    aclrtEvent event = recorded(sync_event(), stuck_stream());
    aclrtStream side = new_stream(0);
    assert_ok(aclrtStreamWaitEvent(side, recorded(event, capturing(stream))));
    assert_ok(aclrtStreamWaitEvent(stream, recorded(event, side)));
    replay(end_capture(stream));

    assert_ok(aclrtQueryEventStatus(event, &out.recorded_status));
    assert_int_equal(out.recorded_status, ACL_EVENT_RECORDED_STATUS_NOT_READY);
    assert_ok(aclrtStreamWaitEvent(side, event));
    assert_false(is_complete(side));
    unstick();
    assert_ok(aclrtSynchronizeStream(side));
}

static const struct {
    bool records, is_awaited, goes_on;
    const char *message;
} loose_ends[] = {
    {false, false, false, "its last task is not the record of an event"},
    {true, false, false, "no stream waits for its last record"},
    {true, true, true, "its last task is not the record of an event"},
};

TEST_ROWS(an_unjoined_stream_fails_the_capture, loose_ends)
{
    set_up(NULL);
    aclrtStream side = follow(new_stream(0), capturing(stream));
    aclmdlRI model = model_of(stream), result = &result;
    aclrtEvent event = sync_event();
    if (row->records)
        recorded(event, side);
    if (row->is_awaited)
        assert_ok(aclrtStreamWaitEvent(stream, event));
    if (row->goes_on)
        queue_add(side, words, 1);

    assert_code(aclmdlRICaptureEnd(stream, &result), 107025);
    assert_contains(aclGetRecentErrMsg(), row->message);
    assert_null(result);
    assert_code(aclmdlRIDestroy(model), 107017);
    assert_int_equal(status_of(side), NOT_CAPTURING);
    assert_ok(aclrtSynchronizeEvent(event));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 0);
}

TEST(captures_that_meet_are_both_invalidated)
{
    set_up(NULL);
    aclrtStream other = capturing(new_stream(0));
    assert_code(aclrtStreamWaitEvent(other, captured_event()), 107032);
    assert_int_equal(status_of(other), ACTIVE);
    assert_code(END(other), 507903);
    assert_contains(aclGetRecentErrMsg(), "aclrtStreamWaitEvent");
    assert_code(END(stream), 507903);
    assert_ok(aclrtSynchronizeDevice());
}

static uint32_t free_streams(void)
{
    assert_ok(aclrtGetStreamAvailableNum(&out.u32));
    return out.u32;
}

TEST(graphs_use_up_streams)
{
    set_up(NULL);
    aclrtStream side = new_stream(0);
    uint32_t at_first = free_streams();
    aclmdlRI last = NULL;
    for (uint32_t i = 0; i < at_first; i++)
        last = end_capture(capturing(stream));
    assert_code(aclmdlRICaptureBegin(stream, GLOBAL), 207008);
    assert_contains(aclGetRecentErrMsg(), "destroy streams or models");
    assert_int_equal(status_of(stream), NOT_CAPTURING);

    assert_ok(aclmdlRIDestroy(last));
    assert_code(aclrtStreamWaitEvent(side, captured_event()), 207008);
    assert_int_equal(status_of(side), ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
    assert_int_equal(status_of(stream), ACTIVE);
    assert_code(aclrtMemsetAsync(words, 4, 0, 4, side), 507903);
    assert_code(END(stream), 507903);
    assert_int_equal(free_streams(), 1);
}

/* Threads and modes. */

static int end_here(void)
{
    assert_ok(aclrtSetDevice(0));
    return END(stream);
}

static const struct {
    aclmdlRICaptureMode mode;
    aclError code;
} endings[] = {{GLOBAL, 107038}, {THREAD_LOCAL, 107038}, {RELAXED, 0}};

TEST_ROWS(only_a_relaxed_capture_ends_on_another_thread, endings)
{
    set_up(NULL);
    assert_ok(aclmdlRICaptureBegin(stream, row->mode));
    aclmdlRI model = model_of(stream);
    assert_int_equal(on_thread(end_here), row->code);
    assert_ptr_equal(out.handle, row->code ? NULL : model);
    assert_int_equal(status_of(stream), NOT_CAPTURING);
    assert_code(aclmdlRIExecuteAsync(model, stream), row->code ? 507011 : 0);
    assert_ok(aclmdlRIDestroy(model));
}

static const struct bar {
    aclmdlRICaptureMode capture, thread;
    bool bars_own_thread, bars_others;
} bars[] = {
    {GLOBAL, GLOBAL, true, true},
    {GLOBAL, THREAD_LOCAL, true, false},
    {GLOBAL, RELAXED, false, false},
    {THREAD_LOCAL, GLOBAL, true, false},
    {THREAD_LOCAL, THREAD_LOCAL, true, false},
    {THREAD_LOCAL, RELAXED, false, false},
    {RELAXED, GLOBAL, false, false},
    {RELAXED, THREAD_LOCAL, false, false},
    {RELAXED, RELAXED, false, false},
};

static const struct bar *bar;

static int is_barred(void)
{
    aclmdlRICaptureMode mode = bar->thread;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclmdlRICaptureThreadExchangeMode(&mode));
    assert_int_equal(mode, GLOBAL);

    int32_t value = 7;
    aclError code = aclrtMemset(words, 4, 0, 4);
    assert_true(code == 0 || code == 107030);
    assert_code(copy_from_pageable(new_stream(0)), code ? 107041 : 0);
    assert_code(aclrtMemcpy2d(words, 4, &value, 4, 4, 1, ACL_MEMCPY_HOST_TO_DEVICE), code);
    assert_code(aclrtMemcpy(&value, 4, words, 4, ACL_MEMCPY_DEVICE_TO_HOST), code);
    assert_int_equal(value, 7);
    assert_ok(aclrtMalloc(&out.handle, 64, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(aclrtFree(out.handle));

    assert_ok(aclmdlRICaptureThreadExchangeMode(&mode));
    assert_int_equal(mode, bar->thread);
    return code != 0;
}

TEST_ROWS(the_modes_decide_who_may_make_unsafe_calls, bars)
{
    set_up(NULL);
    bar = row;
    assert_ok(aclmdlRICaptureBegin(stream, row->capture));
    assert_int_equal(is_barred(), row->bars_own_thread);
    assert_int_equal(on_thread(is_barred), row->bars_others);
    end_capture(stream);
    assert_false(is_barred());
}

TEST(a_capture_bars_nothing_in_another_context)
{
    set_up(NULL);
    aclrtContext other = new_context();
    assert_ok(aclmdlRICaptureBegin(stream, GLOBAL));
    aclrtEvent event = recorded(sync_event(), stream);
    assert_ok(aclrtSetCurrentContext(other));
    assert_ok(aclrtMemset(words, 4, 0, 4));
    assert_ok(aclrtSynchronizeDevice());
    assert_code(aclrtStreamWaitEvent(new_stream(0), event), 107003);
}
