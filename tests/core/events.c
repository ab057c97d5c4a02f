#include <stdlib.h>
#include <unistd.h>

#include "core/fixture.h"

#define SYNC ACL_EVENT_SYNC
#define TIME_LINE ACL_EVENT_TIME_LINE
#define EXTERNAL ACL_EVENT_EXTERNAL

static aclrtStream bound_stream(void)
{
    return bind_new(new_model(), ACL_MODEL_STREAM_FLAG_HEAD);
}

static aclrtEvent done(aclrtEvent event)
{
    assert_ok(aclrtSynchronizeEvent(recorded(event, stream)));
    return event;
}

static aclrtEvent pending(aclrtEvent event)
{
    return recorded(event, stuck_stream());
}

static aclrtEvent dead_event(void)
{
    aclrtEvent event = plain_event();
    assert_ok(aclrtDestroyEvent(event));
    return event;
}

ROW(100000, aclrtCreateEvent(NULL))
ROW(107002, unbind(), aclrtCreateEvent(&out.handle))
ROW(107000, aclrtCreateEventWithFlag(&out.handle, 0))
ROW(0, aclrtCreateEventWithFlag(&out.handle, 0xf))
ROW(107000, aclrtCreateEventWithFlag(&out.handle, EXTERNAL | SYNC))
ROW(107000, aclrtCreateEventWithFlag(&out.handle, ACL_EVENT_DEVICE_USE_ONLY | SYNC))
ROW(107000, aclrtCreateEventWithFlag(&out.handle, ACL_EVENT_IPC))
ROW(107000, aclrtCreateEventExWithFlag(&out.handle, 0))
ROW(107000, aclrtCreateEventExWithFlag(&out.handle, EXTERNAL))
ROW(107000, aclrtCreateEventExWithFlag(&out.handle, ACL_EVENT_DEVICE_USE_ONLY))
ROW(107000, aclrtCreateEventExWithFlag(&out.handle, ACL_EVENT_IPC | SYNC))
ROW_ON(CHIP_310P, 207000, aclrtCreateEventExWithFlag(&out.handle, ACL_EVENT_IPC))
ROW(107002, unbind(), aclrtGetEventAvailNum(&out.u32))
ROW(100000, aclrtDestroyEvent(NULL))
ROW(107017, aclrtDestroyEvent(dead_event()))
ROW(107017, aclrtDestroyEvent(stream))
ROW(0, out.handle = plain_event(), aclrtResetDevice(0), aclrtDestroyEvent(out.handle))

ROW(100000, aclrtRecordEvent(NULL, stream))
ROW(107017, aclrtRecordEvent(dead_event(), stream))
ROW(107003, aclrtRecordEvent(plain_event(), foreign_stream()))
ROW(0, out.handle = plain_event(), aclrtSetDevice(1), aclrtRecordEvent(out.handle, NULL))
ROW(207000, aclrtRecordEvent(plain_event(), bound_stream()))
ROW(207000, aclrtRecordEvent(ex_event(SYNC), bound_stream()))
ROW(107000, aclrtRecordEvent(flag_event(ACL_EVENT_DEVICE_USE_ONLY), stream))
ROW(100000, aclrtRecordEventWithFlag(ex_event(SYNC), stream, 2))
ROW(207000, aclrtRecordEventWithFlag(plain_event(), stream, 1))
ROW(207000, aclrtRecordEventWithFlag(ex_event(SYNC | TIME_LINE), stream, 1))
ROW(107000, aclrtRecordEventWithFlag(done(ex_event(SYNC)), stream, 1))
ROW(107029, aclrtRecordEventWithFlag(ex_event(SYNC), stream, 1))
ROW(107000, aclrtRecordEventWithFlag(out.handle = ex_event(SYNC), stream, 1),
    aclrtRecordEvent(out.handle, stream))

ROW(100000, aclrtStreamWaitEvent(stream, NULL))
ROW(107000, aclrtStreamWaitEvent(stream, plain_event()))
ROW(0, aclrtStreamWaitEvent(stream, ex_event(SYNC)), aclrtSynchronizeStream(stream))
ROW(507046, aclrtStreamWaitEvent(stream, flag_event(SYNC)),
    aclrtSynchronizeStreamWithTimeout(stream, 5))
ROW(207000, aclrtStreamWaitEvent(stream, done(flag_event(TIME_LINE))))
ROW(207000, aclrtStreamWaitEvent(stream, ex_event(TIME_LINE)))
ROW(207000, aclrtStreamWaitEvent(bound_stream(), done(plain_event())))
ROW(107003, aclrtStreamWaitEvent(foreign_stream(), done(plain_event())))
ROW(107000, aclrtStreamWaitEvent(stream, flag_event(ACL_EVENT_DEVICE_USE_ONLY)))
ROW(107000, aclrtStreamWaitEventWithTimeout(stream, NULL, 1))
ROW(107000, aclrtStreamWaitEventWithTimeout(stream, ex_event(SYNC), -1))
ROW(107020, aclrtStreamWaitEventWithTimeout(stream, flag_event(SYNC), 1),
    aclrtSynchronizeStream(stream))
ROW(107020, aclrtSetOpWaitTimeout(1), aclrtStreamWaitEvent(stream, flag_event(SYNC)),
    aclrtSynchronizeStream(stream))
ROW_ON(CHIP_310P, 0, aclrtSetOpWaitTimeout(1))
ROW_ON(CHIP_310P, 107002, unbind(), aclrtSetOpWaitTimeout(1))
ROW(100000, aclrtStreamWaitEventWithFlag(stream, ex_event(SYNC), 0, 2))
ROW(100000, aclrtStreamWaitEventWithFlag(stream, ex_event(SYNC), 1, 1))
ROW(207000, aclrtStreamWaitEventWithFlag(stream, flag_event(SYNC), 0, 1))
ROW(107029, aclrtStreamWaitEventWithFlag(stream, ex_event(SYNC), 0, 1))
ROW(107000, aclrtStreamWaitEvent(stream, out.handle = ex_event(SYNC)),
    aclrtStreamWaitEventWithFlag(stream, out.handle, 0, 1))
ROW_ON(CHIP_310P, 0, out.handle = pending(plain_event()), aclrtSetDevice(1),
       aclrtStreamWaitEvent(NULL, out.handle), aclrtSynchronizeStream(NULL))

ROW(0, aclrtResetEvent(plain_event(), stream))
ROW(207000, aclrtResetEvent(ex_event(SYNC), stream))
ROW(207000, aclrtResetEvent(flag_event(TIME_LINE), stream))
ROW(107000, aclrtResetEvent(flag_event(ACL_EVENT_DEVICE_USE_ONLY), stream))
ROW(207000, aclrtResetEvent(plain_event(), bound_stream()))
ROW(107000, aclrtResetEvent(out.handle = done(plain_event()), stream),
    aclrtStreamWaitEvent(stream, out.handle))

ROW(100000, aclrtSynchronizeEvent(NULL))
ROW(0, out.handle = plain_event(), unbind(), aclrtSynchronizeEvent(out.handle))
ROW(207000, aclrtSynchronizeEvent(flag_event(EXTERNAL)))
ROW(107000, aclrtSynchronizeEvent(recorded(flag_event(SYNC), bound_stream())))
ROW(107000, aclrtSynchronizeEventWithTimeout(plain_event(), 0))
ROW(107000, aclrtSynchronizeEventWithTimeout(plain_event(), -2))
ROW(507047, aclrtSynchronizeEventWithTimeout(pending(plain_event()), 5))
ROW(100000, aclrtQueryEventStatus(plain_event(), NULL))
ROW(207000, aclrtQueryEventStatus(flag_event(EXTERNAL), &out.recorded_status))
ROW(207000, aclrtQueryEvent(ex_event(SYNC), &out.event_status))
ROW(207000, aclrtQueryEvent(flag_event(EXTERNAL), &out.event_status))
ROW(207000, aclrtQueryEventWaitStatus(ex_event(TIME_LINE), &out.wait_status))
ROW(0, aclrtQueryEventWaitStatus(flag_event(TIME_LINE), &out.wait_status))

ROW(507000, aclrtGetEventId(plain_event(), &out.u32))
ROW(0, aclrtGetEventId(done(plain_event()), &out.u32))
ROW(507000, aclrtGetEventId(ex_event(SYNC), &out.u32))
ROW(507000, aclrtGetEventId(done(flag_event(TIME_LINE)), &out.u32))
ROW(100000, aclrtEventElapsedTime(NULL, plain_event(), plain_event()))
ROW(507000, aclrtEventElapsedTime(&out.f32, done(plain_event()), plain_event()))
ROW(107006, aclrtEventElapsedTime(&out.f32, done(plain_event()), pending(plain_event())))
ROW_ON(CHIP_950, 0, aclrtEventElapsedTime(&out.f32, done(plain_event()), pending(plain_event())))
ROW(207000, aclrtEventElapsedTime(&out.f32, flag_event(EXTERNAL), plain_event()))
ROW(507000, aclrtEventGetTimestamp(plain_event(), &out.u64))
ROW(107006, aclrtEventGetTimestamp(pending(plain_event()), &out.u64))
ROW(107006, aclrtEventGetTimestamp(done(ex_event(SYNC)), &out.u64))
ROW(207000, aclrtEventGetTimestamp(flag_event(EXTERNAL), &out.u64))

static bool has_completed(aclrtEvent event)
{
    assert_ok(aclrtQueryEventStatus(event, &out.recorded_status));
    return out.recorded_status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

static aclrtEvent any_plain_event(uint32_t flags)
{
    (void)flags;
    return plain_event();
}

static const struct {
    aclrtEvent (*make)(uint32_t flags);
    uint32_t flags;
    bool starts_complete;
} kinds[] = {
    {any_plain_event, SYNC, false}, {flag_event, SYNC, false},   {ex_event, SYNC, true},
    {flag_event, TIME_LINE, false}, {ex_event, TIME_LINE, true},
};

TEST_ROWS(event_follows_its_latest_record, kinds)
{
    set_up(NULL);
    aclrtEvent event = row->make(row->flags);
    assert_int_equal(has_completed(event), row->starts_complete);
    assert_false(has_completed(pending(event)));
    assert_true(has_completed(done(event)));
}

TEST_ROWS(wait_orders_two_devices_and_survives_the_handle, kinds)
{
    set_up(NULL);
    aclrtEvent event = pending(row->make(SYNC));
    assert_ok(aclrtSetDevice(1));
    stream = new_stream(0);
    assert_ok(aclrtStreamWaitEvent(stream, event));
    assert_ok(aclrtDestroyEvent(event));
    assert_code(aclrtSynchronizeStreamWithTimeout(stream, 5), 507046);
    assert_ok(aclrtSetDevice(0));
    unstick();
    assert_ok(aclrtSynchronizeStream(stream));
}

TEST(later_record_does_not_release_an_earlier_wait)
{
    set_up(NULL);
    aclrtStream waiter = new_stream(0);
    aclrtEvent event = pending(ex_event(SYNC));
    assert_ok(aclrtStreamWaitEventWithFlag(waiter, event, UINT32_MAX, ACL_EVENT_WAIT_DEFAULT));
    assert_ok(aclrtRecordEventWithFlag(event, stream, ACL_EVENT_RECORD_DEFAULT));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_code(aclrtSynchronizeStreamWithTimeout(waiter, 5), 507046);
}

TEST(flag_event_is_a_latch)
{
    set_up(NULL);
    aclrtStream waiter = new_stream(0);
    aclrtEvent latch = flag_event(SYNC);
    assert_ok(aclrtStreamWaitEvent(waiter, latch));
    assert_ok(aclrtQueryEventWaitStatus(latch, &out.wait_status));
    assert_int_equal(out.wait_status, ACL_EVENT_WAIT_STATUS_NOT_READY);
    recorded(latch, stream);
    assert_ok(aclrtSynchronizeStream(waiter));
    assert_ok(aclrtQueryEventWaitStatus(latch, &out.wait_status));
    assert_int_equal(out.wait_status, ACL_EVENT_WAIT_STATUS_COMPLETE);

    /* With no reset, a wait passes before the second record has run. */
    assert_ok(aclrtStreamWaitEvent(waiter, pending(latch)));
    assert_ok(aclrtSynchronizeStream(waiter));

    assert_ok(aclrtResetEvent(done(latch), waiter));
    assert_ok(aclrtStreamWaitEvent(waiter, latch));
    assert_code(aclrtSynchronizeStreamWithTimeout(waiter, 5), 507046);
    assert_true(has_completed(latch));
}

TEST(plain_event_can_be_reset_and_reused)
{
    set_up(NULL);
    aclrtStream other = new_stream(0);
    aclrtEvent event = plain_event();
    assert_ok(aclrtQueryEvent(event, &out.event_status));
    assert_int_equal(out.event_status, ACL_EVENT_STATUS_COMPLETE);
    for (int round = 1; round <= 3; round++) {
        queue_add(stream, words, 1);
        assert_ok(aclrtStreamWaitEvent(other, recorded(event, stream)));
        assert_ok(aclrtResetEvent(event, other));
        assert_ok(aclrtSynchronizeEvent(recorded(event, other)));
        assert_int_equal(read_word(words), round);
    }
    assert_ok(aclrtQueryEvent(pending(event), &out.event_status));
    assert_int_equal(out.event_status, ACL_EVENT_STATUS_NOT_READY);
}

TEST(two_streams_take_turns)
{
    set_up(NULL);
    aclrtStream streams[] = {stream, new_stream(0)};
    aclrtEvent baton = ex_event(SYNC);
    for (int hop = 0; hop < 10000; hop++) {
        assert_ok(aclrtStreamWaitEvent(streams[hop % 2], baton));
        assert_ok(aclrtMemcpyAsync(&words[(hop + 1) % 2], 4, &words[hop % 2], 4,
                                   ACL_MEMCPY_DEVICE_TO_DEVICE, streams[hop % 2]));
        queue_add(streams[hop % 2], &words[(hop + 1) % 2], 1);
        recorded(baton, streams[hop % 2]);
    }
    assert_ok(aclrtSynchronizeEvent(baton));
    assert_int_equal(read_word(words), 10000);
}

static void nap(void *unused)
{
    (void)unused;
    usleep(10000);
}

TEST(times_span_the_work_between_records)
{
    uint64_t from, to;
    float forward, backward;
    set_up(NULL);
    aclrtEvent start = recorded(plain_event(), stream);
    assert_ok(aclrtLaunchHostFunc(stream, nap, NULL));
    aclrtEvent end = done(ex_event(TIME_LINE));
    assert_ok(aclrtEventElapsedTime(&forward, start, end));
    assert_ok(aclrtEventElapsedTime(&backward, end, start));
    assert_ok(aclrtEventGetTimestamp(start, &from));
    assert_ok(aclrtEventGetTimestamp(end, &to));
    assert_true(forward >= 10);
    assert_true(backward == -forward);
    assert_float_equal((float)(to - from) / 1000, forward, 0.01);
}

TEST(event_slots_run_out)
{
    uint32_t ids[2];
    set_up(CHIP_310P);
    aclrtEvent first = flag_event(SYNC), second = flag_event(SYNC);
    assert_ok(aclrtGetEventId(first, &ids[0]));
    assert_ok(aclrtGetEventId(second, &ids[1]));
    assert_int_not_equal(ids[0], ids[1]);
    assert_ok(aclrtGetEventAvailNum(&out.u32));
    assert_int_equal(out.u32, 1023 - 2);
    for (int i = 2; i < 1023; i++)
        flag_event(SYNC);
    assert_code(aclrtCreateEventWithFlag(&out.handle, SYNC), 207007);
    assert_code(aclrtRecordEvent(plain_event(), stream), 207007);
    assert_ok(aclrtDestroyEvent(first));
    done(plain_event());
    done(plain_event());
}
