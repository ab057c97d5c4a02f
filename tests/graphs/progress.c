/* Timeouts and grace periods outlast work that is slow, however long it takes. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "graphs/fixture.h"

/* Together they take longer than any grace period. */
enum {
    SLOW_TASKS = 30
};

static void queue_slow_work(aclrtStream on)
{
    for (int i = 0; i < SLOW_TASKS; i++)
        launch_slow_add(on, words);
}

static aclmdlRI launch_slow_model(aclrtStream *head)
{
    aclmdlRI model = new_model();
    queue_slow_work(*head = bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD));
    assert_ok(aclmdlRIEndTask(model, *head));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    return model;
}

static void stream_timeout(void)
{
    queue_slow_work(stream);
    assert_ok(aclrtSynchronizeStreamWithTimeout(stream, 500));
}

static void event_timeout(void)
{
    queue_slow_work(stream);
    assert_ok(aclrtSynchronizeEventWithTimeout(recorded(plain_event(), stream), 500));
}

static void queued_timeouts(void)
{
    aclrtStream waiters[] = {new_stream(0), new_stream(0)};
    queue_slow_work(stream);
    aclrtEvent event = recorded(plain_event(), stream);
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtStreamWaitEventWithTimeout(waiters[i], event, 1));
    assert_ok(aclrtSynchronizeDeviceWithTimeout(500));
}

static void blocking_copy_behind_an_event(void)
{
    errs_on_purpose("race");
    aclrtStream earlier = new_stream(0);
    for (int i = 0; i < SLOW_TASKS; i++)
        launch_slow_add(earlier, words + 512);
    assert_ok(aclrtMalloc(&out.handle, 4, ACL_MEM_MALLOC_NORMAL_ONLY));
    int32_t *result = out.handle;
    assert_ok(aclrtMemcpyAsync(result, 4, words + 512, 4, ACL_MEMCPY_DEVICE_TO_DEVICE,
                               follow(stream, earlier)));
    words = result;
}

static void forced_destroy(void)
{
    queue_slow_work(stream);
    assert_ok(aclrtDestroyStreamForce(stream));
}

static void unbinding(void)
{
    aclrtStream head;
    aclmdlRI model = launch_slow_model(&head);
    assert_ok(aclmdlRIUnbindStream(model, head));
    assert_ok(aclrtSynchronizeStream(stream));
}

static void (*const impatient_programs[])(void) = {
    stream_timeout, event_timeout, queued_timeouts, blocking_copy_behind_an_event,
    forced_destroy, unbinding,
};

TEST_ROWS(slow_work_is_waited_for, impatient_programs)
{
    setenv("BELAY_SCHEDULE", "eager", 1);
    set_up(NULL);
    (*row)();
    assert_int_equal(read_word(words), SLOW_TASKS);
}

static void *keep_busy(void *stop)
{
    assert_ok(aclrtSetDevice(0));
    aclrtStream own = new_stream(0);
    while (!*(atomic_bool *)stop) {
        launch_slow_add(own, words);
        assert_ok(aclrtSynchronizeStream(own));
    }
    return NULL;
}

TEST(a_stuck_stream_times_out_while_another_thread_keeps_the_device_busy)
{
    pthread_t thread;
    atomic_bool stop = false;
    set_up(NULL);
    aclrtStream stuck = stuck_stream();
    pthread_create(&thread, NULL, keep_busy, &stop);
    assert_code(aclrtSynchronizeStreamWithTimeout(stuck, 100), 507046);
    stop = true;
    pthread_join(thread, NULL);
}

static void store_by_task(void)
{
    assert_ok(aclrtValueWrite(words, 1, 0, stream));
}

static void store_by_kernel(void)
{
    launch_add(stream, words, 1);
}

static void store_by_host(void)
{
    write_word(words, 1);
}

static void (*const stores[])(void) = {store_by_task, store_by_kernel, store_by_host};

TEST_ROWS(a_value_wait_sees_what_the_next_task_overwrites, stores)
{
    setenv("BELAY_SCHEDULE", "eager", 1);
    set_up(NULL);
    aclrtStream waiter = new_stream(0);
    for (int round = 0; round < 20; round++) {
        assert_ok(aclrtValueWait(words, 1, ACL_STREAM_WAIT_VALUE_EQ, waiter));
        (*row)();
        assert_ok(aclrtValueWrite(words, 0, 0, stream));
        assert_ok(aclrtSynchronizeDevice());
    }
}
