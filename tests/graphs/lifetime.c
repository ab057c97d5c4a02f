/* Failures inside a graph, and taking graphs apart at awkward moments. */
#include <pthread.h>
#include <sched.h>

#include "graphs/fixture.h"

TEST(a_failure_in_a_joined_stream_ends_the_execution)
{
    set_up(NULL);
    aclrtStream side = follow(new_stream(0), capturing(stream));
    queue_add(side, words + 1, 1);
    queue_failure(side);
    queue_add(follow(stream, side), words + 2, 1);
    aclmdlRI model = end_capture(stream);

    for (int run = 1; run <= 20; run++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        assert_code(aclrtSynchronizeStream(stream), 507011);
        assert_contains(aclGetRecentErrMsg(), "aclrtRandomNumAsync");
        assert_int_equal(read_word(words + 1), run);
    }
    assert_int_equal(read_word(words + 2), 0);
    assert_ok(aclmdlRIDestroy(model));
}

TEST(replaying_with_a_freed_buffer_names_the_block)
{
    errs_on_purpose("use-after-free");
    set_up(NULL);
    void *buffer;
    assert_ok(aclrtMalloc(&buffer, 64, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(
        aclrtMemcpyAsync(words, 4, buffer, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, capturing(stream)));
    aclmdlRI model = end_capture(stream);
    assert_ok(aclrtFree(buffer));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_code(aclrtSynchronizeStream(stream), 507011);
    assert_contains(aclGetRecentErrMsg(), "freed");
}

/* It counts its starts in words[0], waits for the notify, and counts its ends in words[1]. */
static aclmdlRI gated_graph(aclrtNotify gate)
{
    aclrtStream side = follow(new_stream(0), capturing(stream));
    queue_add(side, words, 1);
    assert_ok(aclrtWaitAndResetNotify(gate, side, 0));
    queue_add(follow(stream, side), words + 1, 1);
    return end_capture(stream);
}

static void start(aclmdlRI model)
{
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_code(aclrtSynchronizeStreamWithTimeout(stream, 1), 507046);
    while (WRONG("race", read_word(words)) == 0)
        sched_yield();
}

TEST(destroy_waits_for_queued_executions)
{
    set_up(NULL);
    aclmdlRI model = adding_graph(words, 1);
    for (int i = 0; i < 1000; i++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 1000);
}

TEST(destroy_gives_up_on_a_graph_that_goes_on_running)
{
    set_up(NULL);
    aclrtNotify gate = new_notify();
    aclmdlRI model = gated_graph(gate);
    start(model);
    assert_code(aclmdlRIDestroy(model), 107037);
    assert_ok(aclrtRecordNotify(gate, NULL));
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words + 1), 1);
}

static const bool ways_to_abort[] = {false, true};

TEST_ROWS(an_aborted_graph_runs_again_from_its_start, ways_to_abort)
{
    set_up(NULL);
    aclrtNotify gate = new_notify();
    aclmdlRI model = gated_graph(gate);
    start(model);
    assert_ok(*row ? aclmdlRIAbort(model) : aclrtStreamAbort(stream));
    assert_code(aclrtSynchronizeStream(stream), *row ? 507023 : 0);

    assert_ok(aclrtRecordNotify(gate, stream));
    replay(model);
    assert_int_equal(read_word(words), 2);
    assert_int_equal(read_word(words + 1), 1);
}

TEST(executions_that_overlap_fail)
{
    set_up(NULL);
    aclrtNotify gate = new_notify();
    aclmdlRI model = gated_graph(gate);
    start(model);
    aclrtStream second = new_stream(0);
    assert_ok(aclmdlRIExecuteAsync(model, second));
    assert_code(aclrtSynchronizeStream(second), 507011);
    assert_ok(aclrtRecordNotify(gate, second));
    assert_ok(aclrtSynchronizeStream(stream));
}

static void count_stream(aclrtStream made, aclrtStreamState state, void *count)
{
    (void)made, (void)state;
    ++*(int *)count;
}

TEST(a_graphs_streams_are_hidden_from_state_callbacks)
{
    set_up(NULL);
    int count = 0;
    assert_ok(aclrtRegStreamStateCallback("counter", count_stream, &count));
    assert_ok(aclmdlRIDestroy(end_capture(capturing(stream))));
    assert_int_equal(count, 0);
}

TEST(a_reset_ends_open_captures_and_destroys_graphs)
{
    set_up(NULL);
    assert_ok(aclrtGetStreamAvailableNum(&out.u32));
    uint32_t free_before = out.u32;
    atomic_bool destroyed = false;
    aclmdlRI model = adding_graph(words, 1);
    assert_ok(aclmdlRIDestroyRegisterCallback(model, set_flag, &destroyed));
    aclrtEvent event = recorded(sync_event(), capturing_branch(new_branch()));
    assert_ok(aclmdlRICaptureTaskGrpBegin(follow(new_stream(0), stream)));

    assert_ok(aclrtResetDevice(0));
    assert_true(destroyed);
    set_up(NULL);
    assert_code(aclmdlRIDestroy(model), 107017);
    assert_ok(aclrtSynchronizeEvent(event));
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtGetStreamAvailableNum(&out.u32));
    assert_int_equal(out.u32, free_before);
}

/* Races. Any of a few codes is right; what is tested is that every call returns one of them. */

static _Atomic(aclmdlRI) contested;
static atomic_bool is_over;

static void assert_one_of(aclError got, const aclError *codes)
{
    while (*codes && *codes != got)
        codes++;
    assert_code(got, *codes);
}

static void *keep_launching(void *unused)
{
    assert_ok(aclrtSetDevice(0));
    aclrtStream own = new_stream(0);
    while (!is_over) {
        assert_one_of(aclmdlRIExecuteAsync(contested, own), (aclError[]){107017, 507011, 0});
        assert_one_of(aclrtSynchronizeStream(own), (aclError[]){507011, 507023, 0});
        sched_yield();
    }
    return unused;
}

TEST(a_graph_may_be_destroyed_while_another_thread_launches_it)
{
    set_up(NULL);
    aclrtStream side = new_stream(0), inner = new_stream(0);
    pthread_t thread;
    contested = dead_graph();
    assert_int_equal(pthread_create(&thread, NULL, keep_launching, NULL), 0);
    for (int round = 0; round < 100; round++) {
        struct choice choice = new_choice(follow(side, capturing(stream)), 1);
        add_choice(&choice, side, IF, 1);
        assert_ok(aclmdlRICaptureToModelRIBegin(inner, choice.branches[0], RELAXED));
        end_capture(inner);
        contested = end_capture(follow(stream, side));
        sched_yield();
        assert_ok(aclmdlRIDestroy(contested));
    }
    is_over = true;
    pthread_join(thread, NULL);
}

static void *keep_queuing(void *queued)
{
    assert_ok(aclrtSetDevice(0));
    for (; !is_over && *(int *)queued < 100000; ++*(int *)queued)
        queue_add(stream, words, 1);
    return NULL;
}

TEST(a_task_queued_as_a_capture_begins_or_ends_is_not_lost)
{
    set_up(NULL);
    int queued = 0;
    pthread_t thread;
    aclmdlRI models[200];
    assert_int_equal(pthread_create(&thread, NULL, keep_queuing, &queued), 0);
    for (size_t i = 0; i < 200; i++) {
        capturing(stream);
        sched_yield();
        models[i] = end_capture(stream);
    }
    is_over = true;
    pthread_join(thread, NULL);
    for (size_t i = 0; i < 200; i++)
        replay(models[i]);
    assert_int_equal(read_word(words), queued);
}
