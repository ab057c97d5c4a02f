/* Streams: their life, attributes, order and failure modes. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/fixture.h"

#define PERSISTENT ACL_STREAM_PERSISTENT
#define DEVICE_ONLY ACL_STREAM_DEVICE_USE_ONLY
#define VALUE(...) (&(aclrtStreamAttrValue){__VA_ARGS__})

static aclrtStream bound_stream(void)
{
    return bind_new(new_model(), ACL_MODEL_STREAM_FLAG_HEAD);
}

static aclrtStream stopping_stream(void)
{
    assert_ok(aclrtSetStreamFailureMode(stream, ACL_STOP_ON_FAILURE));
    return stream;
}

static aclrtStream failed_stream(void)
{
    queue_failure(stopping_stream());
    assert_code(aclrtSynchronizeStream(stream), FAILURE);
    return stream;
}

static aclrtStream stopped(aclrtStream which)
{
    assert_ok(aclrtStreamStop(which));
    return which;
}

ROW(100000, aclrtCreateStream(NULL))
ROW(107002, unbind(), aclrtCreateStream(&out.handle))
ROW(107000, aclrtCreateStreamWithConfig(&out.handle, 0, DEVICE_ONLY | ACL_STREAM_FAST_SYNC))
ROW(0, aclrtCreateStreamWithConfig(&out.handle, 0, DEVICE_ONLY | 0x1000))
ROW_ON(CHIP_310P, 207000, aclrtCreateStreamWithConfig(&out.handle, 0, ACL_STREAM_HUGE))
ROW(100000, aclrtCreateStreamV2(&out.handle, NULL))
ROW(100000, aclrtDestroyStreamConfigHandle(NULL))
ROW(107017, aclrtDestroyStreamConfigHandle(&(aclrtStreamConfigHandle){0}))
ROW(100000, aclrtSetStreamConfigOpt(NULL, ACL_RT_STREAM_FLAG, &out, 4))
ROW(100000, aclrtSetStreamConfigOpt(&(aclrtStreamConfigHandle){0}, 9, &out, 4))

ROW(107017, aclrtSynchronizeStream(dead_stream()))
ROW(107017, aclrtSynchronizeStream(plain_event()))
ROW(107017, aclrtSynchronizeStream(&out))
ROW(107002, unbind(), aclrtSynchronizeStream(stream))
ROW(107002, unbind(), aclrtSynchronizeStream(NULL))
ROW(0, aclrtSynchronizeStream(foreign_stream()))
ROW(0, stream = new_stream(PERSISTENT), unbind(), aclrtSynchronizeStream(stream))
ROW(0, aclrtSynchronizeStream(new_stream(ACL_STREAM_CPU_SCHEDULE)))
ROW(107000, aclrtSynchronizeStreamWithTimeout(stream, 0))
ROW(107000, aclrtSynchronizeStreamWithTimeout(stream, -2))
ROW(507046, aclrtSynchronizeStreamWithTimeout(stuck_stream(), 5))
ROW(100000, aclrtStreamQuery(stream, NULL))
ROW(107002, unbind(), aclrtStreamQuery(stream, &out.stream_status))
ROW(0, aclrtStreamQuery(foreign_stream(), &out.stream_status))
ROW(107003, aclrtRecordNotify(new_notify(), foreign_stream()))
ROW(107003, aclrtSetDevice(1), aclrtRecordNotify(new_notify(), stream))
ROW(107002, out.handle = new_notify(), unbind(), aclrtRecordNotify(out.handle, stream))

ROW(100000, aclrtDestroyStream(NULL))
ROW(100000, aclrtDestroyStreamForce(NULL))
ROW(107017, aclrtDestroyStream(dead_stream()))
ROW(107002, unbind(), aclrtDestroyStream(stream))
ROW(107003, aclrtDestroyStream(foreign_stream()))
ROW(107003, aclrtDestroyStreamForce(foreign_stream()))
ROW(107005, aclrtDestroyStream(bound_stream()))
ROW(107005, aclrtDestroyStreamForce(bound_stream()))
ROW(107000, aclrtCtxGetCurrentDefaultStream(&out.handle), aclrtDestroyStream(out.handle))
ROW(0, aclrtDestroyStreamForce(stuck_stream()))
ROW(0, queue_failure(stream), aclrtDestroyStream(stream))

ROW(100000, aclrtStreamGetId(stream, NULL))
ROW(0, unbind(), aclrtStreamGetId(stream, &out.i32))
ROW(107002, unbind(), aclrtStreamGetId(NULL, &out.i32))
ROW(107002, unbind(), aclrtStreamGetPriority(stream, &out.u32))
ROW(107002, unbind(), aclrtStreamGetFlags(stream, &out.u32))
ROW(107002, unbind(), aclrtGetStreamAvailableNum(&out.u32))
ROW(100000, aclrtRegStreamStateCallback(NULL, NULL, NULL))

ROW(0, aclrtStreamAbort(NULL))
ROW(107003, aclrtStreamAbort(foreign_stream()))
ROW(507000, aclrtStreamAbort(bound_stream()))
ROW_ON(CHIP_950, 507000, aclrtStreamAbort(new_stream(PERSISTENT)))
ROW_ON(CHIP_310P, 0, aclrtStreamAbort(stream))
ROW(107000, aclrtStreamStop(NULL))
ROW(107003, aclrtStreamStop(foreign_stream()))
ROW(507000, aclrtStreamStop(bound_stream()))
ROW_ON(CHIP_310P, 207000, aclrtStreamStop(stream))
ROW(507000, aclrtSynchronizeStream(stopped(stuck_stream())))
ROW(507000, aclrtSynchronizeStream(stopped(new_stream(DEVICE_ONLY))))
ROW(0, aclrtDestroyStreamForce(stopped(stuck_stream())))

ROW(100000, aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_PRIORITY, NULL))
ROW(100000, aclrtGetStreamAttribute(stream, ACL_STREAM_ATTR_PRIORITY, NULL))
ROW(107000, aclrtSetStreamAttribute(stream, 0, &out.attribute))
ROW(107000, aclrtGetStreamAttribute(stream, 6, &out.attribute))
ROW(107000, aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK, VALUE(2)))
ROW(107000, aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_CACHE_OP_INFO, VALUE(2)))
ROW(107003, aclrtSetStreamAttribute(foreign_stream(), ACL_STREAM_ATTR_USER_CUSTOM_TAG, VALUE(2)))
ROW(107003, aclrtGetStreamAttribute(foreign_stream(), ACL_STREAM_ATTR_USER_CUSTOM_TAG, VALUE(0)))
ROW(107000, aclrtSetStreamAttribute(NULL, ACL_STREAM_ATTR_PRIORITY, VALUE(1)))
ROW_ON(CHIP_310P, 207000, aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_PRIORITY, VALUE(1)))

ROW(0, aclrtSetStreamFailureMode(NULL, 1))
ROW(107000, unbind(), aclrtSetStreamFailureMode(NULL, 1))
ROW_ON(CHIP_310P, 107000, aclrtSetStreamFailureMode(NULL, 1))
ROW(0, aclrtSetStreamFailureMode(stopping_stream(), 0xff))
ROW(207000, aclrtSetStreamFailureMode(stopping_stream(), 0xfe))
ROW(207000, aclrtSetStreamFailureMode(failed_stream(), 1))
ROW(0, stopping_stream(), aclrtSetStreamFailureMode(new_stream(0), 0))
ROW(207000, aclrtSetStreamFailureMode(bound_stream(), 1))
ROW(207000, aclrtSetStreamFailureMode(new_stream(DEVICE_ONLY), 1))
ROW(107003, aclrtSetStreamFailureMode(foreign_stream(), 1))
ROW(0, aclrtSetStreamFailureMode(foreign_stream(), 0))

/* A context that has failed in stop mode. */
ROW(FAILURE, aclrtSynchronizeStream(failed_stream()))
ROW(FAILURE, failed_stream(), aclrtSynchronizeStream(new_stream(0)))
ROW(FAILURE, failed_stream(), aclrtSynchronizeDevice())
ROW(FAILURE, aclrtStreamQuery(failed_stream(), &out.stream_status))
ROW(FAILURE, failed_stream(), aclrtSynchronizeEvent(plain_event()))
ROW(FAILURE, failed_stream(), aclrtQueryEventStatus(plain_event(), &out.recorded_status))
ROW(FAILURE, failed_stream(), aclrtRecordEvent(plain_event(), new_stream(0)))
ROW(FAILURE, assert_ok(aclrtStreamAbort(failed_stream())), aclrtSynchronizeStream(stream))
ROW(0, aclrtMemset(words, 4, 1, (failed_stream(), 4)))
ROW(0, out.handle = stuck_stream(), failed_stream(), aclrtDestroyStream(out.handle))
ROW(0, stuck_stream(), failed_stream(), aclrtResetDevice(0))
ROW(0, failed_stream(), aclrtResetDevice(0), aclrtSetDevice(0), aclrtSynchronizeDevice())
ROW(0, failed_stream(), aclrtSetCurrentContext(new_context()), aclrtSynchronizeDevice())

static const struct {
    uint32_t given, kept;
} priorities[] = {{0, 0}, {5, 5}, {8, 7}, {INT32_MAX, 7}, {UINT32_MAX, 0}};

TEST_ROWS(priority_is_clamped, priorities)
{
    set_up(NULL);
    assert_ok(aclrtCreateStreamWithConfig(&stream, row->given, ACL_STREAM_FAST_SYNC | 0x4000));
    assert_ok(aclrtStreamGetPriority(stream, &out.u32));
    assert_int_equal(out.u32, row->kept);
    assert_ok(aclrtStreamGetFlags(stream, &out.u32));
    assert_int_equal(out.u32, ACL_STREAM_FAST_SYNC);
}

static const struct {
    aclrtStreamAttr attribute;
    uint32_t set, read;
} attributes[] = {
    {ACL_STREAM_ATTR_FAILURE_MODE, 1, 1},      {ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK, 1, 1},
    {ACL_STREAM_ATTR_USER_CUSTOM_TAG, 77, 77}, {ACL_STREAM_ATTR_CACHE_OP_INFO, 1, 0},
    {ACL_STREAM_ATTR_PRIORITY, 20, 7},
};

TEST_ROWS(attribute_is_kept_by_its_stream, attributes)
{
    set_up(NULL);
    assert_ok(aclrtSetStreamAttribute(stream, row->attribute, VALUE(row->set)));
    assert_ok(aclrtGetStreamAttribute(stream, row->attribute, &out.attribute));
    assert_int_equal(out.u32, row->read);
    assert_ok(aclrtGetStreamAttribute(new_stream(0), row->attribute, &out.attribute));
    assert_int_equal(out.u32, 0);
    assert_ok(aclrtStreamGetPriority(stream, &out.u32));
    assert_int_equal(out.u32, 0);
}

TEST(config_handle_carries_priority_and_flags)
{
    set_up(NULL);
    uint32_t priority = 3;
    size_t flags = ACL_STREAM_FAST_LAUNCH;
    aclrtStreamConfigHandle *config = aclrtCreateStreamConfigHandle();
    assert_ok(aclrtSetStreamConfigOpt(config, ACL_RT_STREAM_PRIORITY, &priority, sizeof(priority)));
    assert_ok(aclrtSetStreamConfigOpt(config, ACL_RT_STREAM_FLAG, &flags, sizeof(flags)));
    assert_ok(aclrtCreateStreamV2(&stream, config));
    assert_ok(aclrtDestroyStreamConfigHandle(config));
    assert_code(aclrtDestroyStreamConfigHandle(config), 107017);
    assert_ok(aclrtStreamGetPriority(stream, &out.u32));
    assert_int_equal(out.u32, priority);
    assert_ok(aclrtStreamGetFlags(stream, &out.u32));
    assert_int_equal(out.u32, flags);
}

TEST(streams_run_out_and_ids_are_reused)
{
    set_up(NULL);
    uint32_t available;
    assert_ok(aclrtGetStreamAvailableNum(&available));
    assert_int_equal(available, 1984 - 2);
    while (available--)
        queue_add(new_stream(0), words, 1);
    assert_code(aclrtCreateStream(&out.handle), 207008);
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 1984 - 2);

    assert_ok(aclrtDestroyStream(stream));
    assert_ok(aclrtStreamGetId(new_stream(0), &out.i32));
    assert_int_equal(out.i32, 1);
}

TEST(streams_progress_with_no_wait_and_no_regard_for_others)
{
    atomic_bool ran = false;
    set_up(NULL);
    aclrtStream stuck = stuck_stream();
    queue_add(NULL, words, 1);
    assert_ok(aclrtLaunchHostFunc(NULL, set_flag, &ran));
    await_flag(&ran);
    assert_true(is_complete(stream));
    assert_false(is_complete(stuck));
    unstick();
    while (!is_complete(stuck))
        continue;
}

static atomic_int queued;

static void *queue_many(void *context)
{
    assert_ok(aclrtSetCurrentContext(context));
    for (int i = 0; i < 5000; i++, queued++)
        queue_add(stream, words, 1);
    return NULL;
}

TEST(full_stream_blocks_the_threads_that_queue)
{
    pthread_t threads[3];
    aclrtContext context;
    set_up(NULL);
    stream = stuck_stream();
    assert_ok(aclrtGetCurrentContext(&context));
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, queue_many, context);
    while (queued < 2012)
        usleep(1000);
    usleep(20000);
    assert_int_equal(queued, 2012);

    unstick();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 15000);
}

TEST(task_ids_rise)
{
    uint32_t first;
    assert_ok(aclrtGetThreadLastTaskId(&first));
    assert_int_equal(first, UINT32_MAX);
    set_up(NULL);
    queue_add(stream, words, 1);
    assert_ok(aclrtGetThreadLastTaskId(&first));
    queue_add(stream, words, 1);
    assert_ok(aclrtGetThreadLastTaskId(&out.u32));
    assert_int_equal(out.u32, first + 1);
}

static const struct {
    uint64_t mode;
    int32_t counter;
    aclError afterwards;
} modes[] = {{ACL_CONTINUE_ON_FAILURE, 2, 0}, {ACL_STOP_ON_FAILURE, 1, FAILURE}};

TEST_ROWS(failure_mode_decides_what_follows, modes)
{
    set_up(NULL);
    assert_ok(aclrtSetStreamFailureMode(stream, row->mode));
    queue_add(stream, words, 1);
    queue_failure(stream);
    usleep(5000); /* whether or not it has failed yet, queuing succeeds until that is reported */
    queue_add(stream, words, 1);
    assert_code(aclrtSynchronizeStream(stream), FAILURE);
    assert_contains(aclGetRecentErrMsg(), "task 1 of stream 1 on device 0 (aclrtRandomNumAsync)");
    assert_int_equal(read_word(words), row->counter);
    assert_code(aclrtSynchronizeStream(stream), row->afterwards);
    assert_code(aclrtSynchronizeStream(NULL), row->afterwards);
}

TEST(continue_mode_error_is_reported_only_by_synchronizes)
{
    set_up(NULL);
    queue_failure(stream);
    assert_ok(aclrtSynchronizeEvent(recorded(plain_event(), stream)));
    while (!is_complete(stream))
        continue;
    assert_int_equal(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), 0);
    assert_code(aclrtSynchronizeDevice(), FAILURE);
    assert_int_equal(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), FAILURE);
    assert_ok(aclrtSynchronizeStream(stopping_stream()));
}

TEST(stop_mode_ends_other_waits_and_skips_callbacks)
{
    atomic_bool ran = false;
    set_up(NULL);
    aclrtEvent never = recorded(plain_event(), stuck_stream());
    queue_failure(stopping_stream());
    assert_ok(aclrtLaunchHostFunc(stream, set_flag, &ran));
    assert_code(aclrtSynchronizeEvent(never), FAILURE);
    assert_ok(aclrtResetDevice(0));
    assert_false(ran);
}

TEST(timed_out_wait_leaves_the_stream_usable)
{
    set_up(NULL);
    stopping_stream();
    aclrtStream stuck = stuck_stream();
    queue_add(stuck, words, 3);
    assert_code(aclrtSynchronizeStreamWithTimeout(stuck, 10), 507046);
    unstick();
    assert_ok(aclrtSynchronizeStreamWithTimeout(stuck, 60000));
    assert_int_equal(read_word(words), 3);
}

static void *synchronize_stream(void *result)
{
    assert_ok(aclrtSetDevice(0));
    aclError code;
    while ((code = aclrtSynchronizeStream(stream)) == 0)
        continue;
    *(atomic_int *)result = code;
    return NULL;
}

TEST(abort_empties_the_stream_and_ends_waits_on_it)
{
    pthread_t waiter;
    atomic_int result = 0;
    set_up(NULL);
    aclrtNotify never = new_notify();
    pthread_create(&waiter, NULL, synchronize_stream, &result);
    do {
        assert_ok(aclrtWaitAndResetNotify(never, stream, 0));
        queue_add(stream, words, 1);
        usleep(5000);
        assert_ok(aclrtStreamAbort(stream));
    } while (!result);
    pthread_join(waiter, NULL);
    assert_int_equal(result, 107023);

    queue_add(stream, words, 4);
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 4);
}

TEST(forced_destroy_runs_what_can_run_and_drops_the_rest)
{
    set_up(NULL);
    queue_add(stream, words, 1);
    assert_ok(aclrtWaitAndResetNotify(new_notify(), stream, 0));
    queue_add(stream, words, 2);
    assert_ok(aclrtDestroyStreamForce(stream));
    assert_int_equal(read_word(words), 1);
}

TEST(forced_destroy_runs_work_that_waits_for_a_running_stream)
{
    enum {
        SIZE = 1 << 20
    };
    set_up(NULL);
    void *block;
    aclrtStream other = new_stream(0);
    assert_ok(aclrtMalloc(&block, SIZE, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtMemsetAsync(block, SIZE, 1, SIZE, other));
    assert_ok(aclrtStreamWaitEvent(stream, recorded(plain_event(), other)));
    queue_add(stream, words, 1);
    assert_ok(aclrtDestroyStreamForce(stream));
    assert_int_equal(read_word(words), 1);
}

TEST(blocking_copy_lets_earlier_work_finish_but_not_parked_work)
{
    setenv("BELAY_SCHEDULE", "eager", 1);
    set_up(NULL);
    queue_add(stream, words, 1);
    queue_add(stuck_stream(), words, 2);
    assert_int_equal(WRONG("race", read_word(words)), 1);
}
