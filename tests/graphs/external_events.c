/* Events that cross a graph's boundary. */
#include "graphs/fixture.h"

static aclError record_external(aclrtEvent event, aclrtStream on)
{
    return aclrtRecordEventWithFlag(event, on, ACL_EVENT_RECORD_EXTERNAL);
}

static aclError wait_external(aclrtEvent event, aclrtStream on)
{
    return aclrtStreamWaitEventWithFlag(on, event, 0, ACL_EVENT_WAIT_EXTERNAL);
}

/* A new event, after `stream` has begun a capture with `use` of it. */
static aclrtEvent crossed(aclError (*use)(aclrtEvent, aclrtStream))
{
    aclrtEvent event = sync_event();
    assert_ok(use(event, capturing(stream)));
    return event;
}

static aclrtEvent failed_once(void)
{
    aclrtEvent event = sync_event();
    assert_code(record_external(event, stream), 107029);
    return event;
}

ROW(100000,
    aclrtStreamWaitEventWithFlag(capturing(stream), sync_event(), 1, ACL_EVENT_WAIT_EXTERNAL))
ROW(207000, record_external(flag_event(ACL_EVENT_EXTERNAL), capturing(stream)))
ROW(207000, wait_external(ex_event(ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE), capturing(stream)))
ROW_ON(CHIP_310P, 207000, record_external(sync_event(), capturing(stream)))
ROW(107000, aclrtRecordEvent(crossed(record_external), new_stream(0)))
ROW(107000, aclrtStreamWaitEvent(new_stream(0), crossed(wait_external)))
ROW(0, aclrtRecordEvent(crossed(wait_external), new_stream(0)))
ROW(107000, aclrtRecordEvent(failed_once(), stream))
ROW(207000, record_external(sync_event(), capturing_branch(new_branch())))
ROW(207000, wait_external(sync_event(), capturing_branch(new_branch())))
ROW(107029, wait_external(sync_event(), stream))
ROW(107000, record_external(crossed(record_external), stream))
ROW(107000, wait_external(crossed(record_external), stream))
ROW(107000, wait_external(crossed(wait_external), stream))
ROW(0, wait_external(crossed(record_external), capturing(new_stream(0))))
ROW(107000, wait_external(recorded(sync_event(), new_stream(0)), capturing(stream)))
ROW(207000, aclrtSynchronizeEvent(recorded(flag_event(ACL_EVENT_EXTERNAL), capturing(stream))))

static void assert_held(aclrtStream held)
{
    assert_code(aclrtSynchronizeStreamWithTimeout(held, 5), 507046);
}

TEST(a_flag_event_holds_each_execution_until_the_host_records_it)
{
    set_up(NULL);
    aclrtEvent flag = flag_event(ACL_EVENT_EXTERNAL);
    aclrtStream feeder = new_stream(0);
    assert_ok(aclrtStreamWaitEvent(capturing(stream), flag));
    assert_ok(aclrtResetEvent(flag, stream));
    assert_ok(aclrtMemcpyAsync(words + 1, 4, words, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    aclmdlRI model = end_capture(stream);

    for (int run = 1; run <= 3; run++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        assert_held(stream);
        queue_add(feeder, words, 1);
        recorded(flag, feeder);
        assert_ok(aclrtSynchronizeStream(stream));
        assert_int_equal(read_word(words + 1), run);
    }
}

TEST(a_flag_event_recorded_by_a_graph_releases_a_stream_outside_it)
{
    set_up(NULL);
    aclrtEvent flag = recorded(flag_event(ACL_EVENT_EXTERNAL), capturing(stream));
    aclrtStream outside = new_stream(0);
    assert_ok(aclrtStreamWaitEvent(outside, flag));
    assert_int_equal(status_of(outside), NOT_CAPTURING);
    aclmdlRI model = end_capture(stream);
    assert_held(outside);
    replay(model);
    assert_ok(aclrtSynchronizeStream(outside));
}

TEST(an_external_record_completes_where_the_execution_reaches_it)
{
    set_up(NULL);
    aclrtEvent event = sync_event();
    aclrtNotify before = new_notify(), after = new_notify();
    aclrtStream outside = new_stream(0);
    assert_ok(aclrtWaitAndResetNotify(before, capturing(stream), 0));
    queue_add(stream, words, 1);
    assert_ok(record_external(event, stream));
    assert_ok(aclrtWaitAndResetNotify(after, stream, 0));
    aclmdlRI model = end_capture(stream);

    for (int run = 1; run <= 3; run++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        assert_ok(aclrtStreamWaitEvent(outside, event));
        assert_held(outside);
        assert_ok(aclrtRecordNotify(before, NULL));
        assert_ok(aclrtSynchronizeStream(outside));
        assert_ok(aclrtSynchronizeEvent(event));
        assert_int_equal(read_word(words), run);
        assert_false(is_complete(stream));
        assert_ok(aclrtRecordNotify(after, NULL));
    }
    assert_ok(aclrtSynchronizeStream(stream));
}

TEST(an_external_wait_is_tied_to_the_latest_record_at_the_launch)
{
    set_up(NULL);
    aclrtEvent event = crossed(wait_external);
    aclmdlRI model = end_capture(stream);
    replay(model);

    recorded(event, stuck_stream());
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeEvent(recorded(event, NULL)));
    assert_held(stream);
    unstick();
    assert_ok(aclrtSynchronizeStream(stream));

    /* Nor does a later record hold back an execution that has yet to begin. */
    aclrtNotify gate = new_notify();
    assert_ok(aclrtWaitAndResetNotify(gate, stream, 0));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    recorded(event, stuck_stream());
    assert_ok(aclrtRecordNotify(gate, NULL));
    assert_ok(aclrtSynchronizeStream(stream));
}

TEST(two_graphs_take_turns_through_external_events)
{
    set_up(NULL);
    aclrtEvent produced = sync_event(), consumed = crossed(wait_external);
    queue_add(stream, words, 1);
    assert_ok(record_external(produced, stream));
    aclmdlRI producer = end_capture(stream);

    aclrtStream second = capturing(new_stream(0));
    assert_ok(wait_external(produced, second));
    assert_ok(aclrtReduceAsync(words + 1, words, 4, ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM, ACL_INT32,
                               second, NULL));
    assert_ok(record_external(consumed, second));
    aclmdlRI consumer = end_capture(second);

    assert_ok(aclrtGetEventAvailNum(&out.u32));
    uint32_t free_events = out.u32;
    for (int i = 0; i < 100; i++) {
        assert_ok(aclmdlRIExecuteAsync(producer, stream));
        assert_ok(aclmdlRIExecuteAsync(consumer, second));
    }
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words + 1), 5050);
    assert_ok(aclrtGetEventAvailNum(&out.u32));
    assert_int_equal(out.u32, free_events);
    assert_ok(aclmdlRIDestroy(producer));
    assert_ok(aclmdlRIDestroy(consumer));
}
