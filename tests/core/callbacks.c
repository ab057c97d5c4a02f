#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/fixture.h"

#define SELF ((uint64_t)pthread_self())
#define BLOCK ACL_CALLBACK_BLOCK

static atomic_bool ran;

static aclrtStream subscribed(void)
{
    assert_ok(aclrtSubscribeReport(SELF, stream));
    return stream;
}

static aclrtStream after_host_function(void)
{
    assert_ok(aclrtLaunchHostFunc(stream, set_flag, &ran));
    return stream;
}

static int subscribe_many(void)
{
    int err = 0;
    for (uint64_t thread = 0; !err && thread <= 1024; thread++)
        err = aclrtSubscribeReport(thread, new_stream(0));
    return err;
}

ROW(107000, aclrtLaunchHostFunc(stream, NULL, NULL))
ROW(107003, aclrtLaunchHostFunc(foreign_stream(), set_flag, &ran))
ROW(107011, aclrtLaunchHostFunc(subscribed(), set_flag, &ran))
ROW(107011, aclrtSubscribeReport(SELF, after_host_function()))
ROW(107011, aclrtLaunchCallback(set_flag, &ran, BLOCK, after_host_function()))
ROW(107011, aclrtUnSubscribeReport(SELF, after_host_function()))
ROW(107011, aclrtSubscribeReport(1, subscribed()))
ROW(107012, subscribed(), aclrtSetDevice(1), aclrtSubscribeReport(SELF, NULL))
ROW(107002, unbind(), aclrtSubscribeReport(SELF, stream))
ROW_ON(CHIP_310P, 0, unbind(), aclrtSubscribeReport(SELF, stream))
ROW(507000, subscribe_many())
ROW(100000, aclrtLaunchCallback(NULL, NULL, 2, stream))
ROW(107000, unbind(), aclrtLaunchCallback(NULL, NULL, BLOCK, stream))
ROW(107002, unbind(), aclrtLaunchCallback(set_flag, &ran, BLOCK, stream))
ROW(107003, aclrtLaunchCallback(set_flag, &ran, BLOCK, foreign_stream()))
ROW(107015, aclrtLaunchCallback(set_flag, &ran, BLOCK, stream))
ROW(107012, aclrtProcessReport(-1))
ROW(107012, aclrtDestroyStream(subscribed()), aclrtProcessReport(-1))
ROW(507012, subscribed(), aclrtProcessReport(5))
ROW(100000, aclrtProcessReport(0))
ROW(100000, aclrtProcessReport(-2))
ROW(107011, aclrtUnSubscribeReport(SELF, stream))
ROW(107012, aclrtUnSubscribeReport(1, subscribed()))

static atomic_int inside, overlaps, calls;

static void count_call(void *unused)
{
    (void)unused;
    overlaps += inside++;
    usleep(100);
    calls++;
    inside--;
}

TEST(host_functions_of_a_context_never_overlap)
{
    set_up(NULL);
    for (int i = 0; i < 40; i++)
        assert_ok(aclrtLaunchHostFunc(i % 2 ? stream : NULL, count_call, NULL));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(calls, 40);
    assert_int_equal(overlaps, 0);
}

TEST(host_function_holds_its_own_stream_only)
{
    set_up(NULL);
    assert_ok(aclrtLaunchHostFunc(stream, await_flag, &ran));
    queue_add(stream, words, 1);
    queue_add(NULL, words + 1, 2);
    assert_ok(aclrtSynchronizeStream(NULL));
    assert_false(is_complete(stream));
    set_flag(&ran);
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 1);
}

TEST(blocking_callback_waits_for_its_thread)
{
    set_up(NULL);
    assert_ok(aclrtLaunchCallback(set_flag, &ran, BLOCK, subscribed()));
    assert_code(aclrtSynchronizeStreamWithTimeout(stream, 10), 507046);
    assert_false(ran);
    assert_ok(aclrtProcessReport(-1));
    assert_true(ran);
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtUnSubscribeReport(SELF, stream));
    assert_code(aclrtProcessReport(5), 107012);
}

TEST(one_process_call_runs_all_that_are_due)
{
    set_up(NULL);
    subscribed();
    for (int i = 0; i < 5; i++)
        assert_ok(aclrtLaunchCallback(count_call, NULL, ACL_CALLBACK_NO_BLOCK, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(calls, 0);
    assert_ok(aclrtProcessReport(60000));
    assert_int_equal(calls, 5);
}

static void *serve_late_until(void *stop)
{
    usleep(20000);
    while (!*(atomic_bool *)stop)
        aclrtProcessReport(10);
    return NULL;
}

TEST(a_thread_that_is_stopped_after_a_synchronize_has_run_what_was_due)
{
    setenv("BELAY_SCHEDULE", "eager", 1);
    set_up(NULL);
    atomic_bool stop = false;
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, serve_late_until, &stop));
    assert_ok(aclrtSubscribeReport((uint64_t)thread, stream));
    for (int i = 0; i < 5; i++)
        assert_ok(aclrtLaunchCallback(count_call, NULL, ACL_CALLBACK_NO_BLOCK, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    stop = true;
    assert_ok(pthread_join(thread, NULL));
    assert_int_equal(calls, 5);
}

TEST(forced_destroy_withdraws_a_callback)
{
    set_up(NULL);
    assert_ok(aclrtSubscribeReport(SELF, NULL));
    assert_ok(aclrtLaunchCallback(set_flag, &ran, BLOCK, subscribed()));
    assert_ok(aclrtDestroyStreamForce(stream));
    assert_code(aclrtProcessReport(5), 507012);
    assert_false(ran);
}

static void *serve(void *ready)
{
    await_flag(ready);
    while (aclrtProcessHostFunc(-1) == 0)
        continue;
    return NULL;
}

static void note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
}

TEST(subscribed_thread_can_serve_both_kinds)
{
    pthread_t server, seen[2];
    set_up(NULL);
    pthread_create(&server, NULL, serve, &ran);
    assert_ok(aclrtSubscribeHostFunc((uint64_t)server, stream));
    set_flag(&ran);
    assert_ok(aclrtLaunchHostFunc(stream, note_thread, &seen[0]));
    assert_ok(aclrtLaunchCallback(note_thread, &seen[1], BLOCK, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtUnSubscribeHostFunc((uint64_t)server, stream));
    pthread_join(server, NULL);
    assert_true(seen[0] == server && seen[1] == server);
}

TEST(each_kind_of_subscription_has_its_own_thread)
{
    pthread_t server, seen[2];
    set_up(NULL);
    pthread_create(&server, NULL, serve, &ran);
    assert_ok(aclrtSubscribeHostFunc((uint64_t)server, subscribed()));
    set_flag(&ran);
    assert_ok(aclrtLaunchHostFunc(stream, note_thread, &seen[0]));
    assert_ok(aclrtLaunchCallback(note_thread, &seen[1], ACL_CALLBACK_NO_BLOCK, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtProcessReport(-1));
    assert_code(aclrtUnSubscribeHostFunc(SELF, stream), 107012);
    assert_ok(aclrtUnSubscribeHostFunc((uint64_t)server, stream));
    pthread_join(server, NULL);
    assert_ok(aclrtUnSubscribeReport(SELF, stream));
    assert_true(seen[0] == server && seen[1] == pthread_self());
}
