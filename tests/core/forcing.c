/* Hangs explained, and the options that force a bug out: --schedule, --fail and --hang-timeout. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/fixture.h"

static int cycle(void)
{
    aclrtEvent first = flag_event(ACL_EVENT_SYNC), second = flag_event(ACL_EVENT_SYNC);
    assert_ok(aclrtStreamWaitEvent(stream, first));
    assert_ok(aclrtStreamWaitEvent(NULL, recorded(second, stream)));
    recorded(first, NULL);
    return aclrtSynchronizeDevice();
}

static int missing_notify(void)
{
    return aclrtSynchronizeStream(stuck_stream());
}

static int missing_record(void)
{
    assert_ok(aclrtStreamWaitEvent(stream, flag_event(ACL_EVENT_SYNC)));
    return aclrtDestroyStream(stream);
}

static int dropped_record(void)
{
    aclrtStream stuck = stuck_stream();
    aclrtEvent event = recorded(plain_event(), stuck);
    assert_ok(aclrtStreamAbort(stuck));
    return aclrtSynchronizeEvent(event);
}

static int missing_store(void)
{
    assert_ok(aclrtValueWait(words, 7, ACL_STREAM_WAIT_VALUE_EQ, stream));
    return aclrtResetDevice(0);
}

static int missing_end_marker(void)
{
    aclmdlRI model = new_model();
    queue_add(bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD), words, 1);
    assert_ok(aclmdlRIEndTask(model, bind_new(model, ACL_MODEL_STREAM_FLAG_DEFAULT)));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    return aclmdlRIExecute(model, -1);
}

static int unserved_callback(void)
{
    assert_ok(aclrtSubscribeReport(1, stream));
    assert_ok(aclrtLaunchCallback(set_flag, &out, ACL_CALLBACK_BLOCK, stream));
    return aclrtSynchronizeStream(stream);
}

static void wait_for_own_stream(void *result)
{
    *(int *)result = aclrtSynchronizeStream(stream);
}

static int host_function_waits_for_itself(void)
{
    assert_ok(aclrtLaunchHostFunc(stream, wait_for_own_stream, &out.i32));
    int own = aclrtSynchronizeStream(stream);
    return own ? own : out.i32;
}

static int outlasts_the_limit(void)
{
    static atomic_bool never;
    assert_ok(aclrtLaunchHostFunc(stream, await_flag, &never));
    return aclrtSynchronizeStream(stream);
}

static const struct hang {
    int (*body)(void);
    const char *explanation, *timeout;
} hangs[] = {
    {cycle, "whose record is queued on the default stream", ""},
    {missing_notify, "a wait for notify 0, which no record has set", ""},
    {missing_record, "of which no record has been queued", ""},
    {dropped_record, "whose record was dropped", ""},
    {missing_store, "to equal 0x7", ""},
    {missing_end_marker, "the path taken has no end marker", ""},
    {unserved_callback, "to run in aclrtProcessReport", ""},
    {host_function_waits_for_itself, "a host function", ""},
    {outlasts_the_limit, "outlasted the hang timeout of 0.1 s", "0.1"},
};

static void hang(const void *row)
{
    const struct hang *hang = row;
    setenv("BELAY_HANG_TIMEOUT", hang->timeout, 1);
    unsetenv("BELAY_CHECK");
    set_up(NULL);
    assert_code(hang->body(), 507046);
}

TEST_ROWS(dead_wait_is_explained_and_fails, hangs)
{
    struct outcome outcome = run_in_child(hang, row);
    assert_contains(outcome.output, "waiting for");
    assert_contains(outcome.output, row->explanation);
    assert_int_equal(outcome.status, 0);
}

static void *unstick_late(void *unused)
{
    (void)unused;
    usleep(400000);
    assert_ok(aclrtSetDevice(0));
    unstick();
    return NULL;
}

TEST(wait_is_not_dead_while_another_thread_runs)
{
    pthread_t thread;
    set_up(NULL);
    stream = stuck_stream();
    pthread_create(&thread, NULL, unstick_late, NULL);
    assert_ok(aclrtSynchronizeStream(stream));
    pthread_join(thread, NULL);
}

static void copy_word(aclrtStream on, int to, int from)
{
    assert_ok(aclrtMemcpyAsync(words + to, 4, words + from, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, on));
}

TEST(lazy_schedule_makes_a_missing_wait_lose)
{
    errs_on_purpose("race");
    setenv("BELAY_SCHEDULE", "lazy", 1);
    set_up(NULL);
    aclrtStream reader = new_stream(0);
    for (int round = 0; round < 100; round++) {
        queue_add(stream, words, 1);
        assert_int_equal(read_word(words), round);
        copy_word(reader, 1, 0);
        assert_ok(aclrtSynchronizeStream(reader));
        assert_int_equal(read_word(words + 1), round);
        assert_ok(aclrtSynchronizeStream(stream));
    }
}

static const char *const schedules[] = {"eager", "lazy", "random:1", "random:2"};

TEST_ROWS(correct_program_has_one_result, schedules)
{
    setenv("BELAY_SCHEDULE", *row, 1);
    set_up(NULL);
    aclrtStream second = new_stream(0), third = new_stream(0);
    aclrtNotify notify = new_notify();
    aclrtEvent event = ex_event(ACL_EVENT_SYNC);
    for (int round = 1; round <= 20; round++) {
        assert_ok(aclrtWaitAndResetNotify(notify, third, 0));
        copy_word(third, 2, 1);
        for (int i = 0; i < (round == 1 ? 2500 : 1); i++)
            queue_add(stream, words, 1);
        assert_ok(aclrtStreamWaitEvent(second, recorded(event, stream)));
        copy_word(second, 1, 0);
        assert_ok(aclrtRecordNotify(notify, second));
        while (round % 2 && !is_complete(third))
            continue;
        assert_ok(aclrtSynchronizeStream(third));
        assert_int_equal(read_word(words + 2), 2499 + round);
    }
}

TEST_ROWS(held_work_runs_in_the_end, schedules)
{
    atomic_bool ran = false;
    setenv("BELAY_SCHEDULE", *row, 1);
    set_up(NULL);
    assert_ok(aclrtLaunchHostFunc(stream, set_flag, &ran));
    await_flag(&ran);
    assert_ok(aclrtSynchronizeStream(stream));
}

static void print_order(const void *schedule)
{
    setenv("BELAY_SCHEDULE", schedule, 1);
    unsetenv("BELAY_CHECK");
    set_up(NULL);
    aclrtStream streams[] = {stream, new_stream(0), new_stream(0)};
    for (int task = 1; task <= 24; task++) {
        queue_add(streams[task % 3], words, 1);
        copy_word(streams[task % 3], task, 0);
    }
    assert_ok(aclrtSynchronizeDevice());
    for (int task = 1; task <= 24; task++)
        printf("%d ", read_word(words + task));
}

TEST(seed_repeats_the_order)
{
    const char *order = run_in_child(print_order, "random:7").output;
    assert_contains(order, "24 ");
    for (int run = 0; run < 5; run++)
        assert_string_equal(run_in_child(print_order, "random:7").output, order);
    assert_string_not_equal(run_in_child(print_order, "random:8").output, order);
    assert_contains(run_in_child(print_order, "random").output, "use --schedule random:");
}

TEST(fail_option_fails_the_chosen_calls)
{
    setenv("BELAY_FAIL", "aclrtCreateStream:2=207008,aclrtSetDevice:1=507033", 1);
    assert_code(aclrtSetDevice(0), 507033);
    assert_contains(aclGetRecentErrMsg(), "--fail");
    assert_ok(aclrtSetDevice(0));
    for (int call = 1; call <= 3; call++)
        assert_code(aclrtCreateStream(&out.handle), call == 2 ? 207008 : 0);
}

static const struct {
    const char *variable, *value, *message;
} bad_options[] = {
    {"BELAY_FAIL", "aclrtMaloc:1=1", "aclrtMaloc"},
    {"BELAY_DEVICES", "65", "BELAY_DEVICES"},
    {"BELAY_CHIP", "Ascend1", "Ascend910B3"},
};

TEST_ROWS(bad_option_refuses_every_call, bad_options)
{
    setenv(row->variable, row->value, 1);
    for (int call = 0; call < 2; call++) {
        assert_code(aclrtSetDevice(0), 100000);
        assert_contains(aclGetRecentErrMsg(), row->message);
    }
    assert_null(aclrtGetSocName());
}
