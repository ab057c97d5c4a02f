/* Task groups and their updates. */
#include "aclnnop/aclnn_add.h"
#include "graphs/fixture.h"

#define GROUP_END(on) aclmdlRICaptureTaskGrpEnd(on, &out.handle)

static aclmdlRI model;

static aclrtStream grouping(aclrtStream on)
{
    assert_ok(aclmdlRICaptureTaskGrpBegin(on));
    return on;
}

/* Of `model`, a new graph that holds nothing else. */
static aclrtTaskGrp new_group(int members)
{
    aclrtStream on = capturing(new_stream(0));
    aclrtTaskGrp group = add_group(on, members);
    model = end_capture(on);
    return group;
}

static aclrtTaskGrp dead_group(void)
{
    aclrtTaskGrp group = new_group(1);
    assert_ok(aclmdlRIDestroy(model));
    return group;
}

static aclrtStream updating(aclrtStream on, aclrtTaskGrp group)
{
    assert_ok(aclmdlRICaptureTaskUpdateBegin(on, group));
    return on;
}

static aclrtTaskGrp busy_group(void)
{
    aclrtTaskGrp group = new_group(1);
    updating(stream, group);
    return group;
}

ROW(100000, aclmdlRICaptureTaskGrpBegin(NULL))
ROW(107029, aclmdlRICaptureTaskGrpBegin(stream))
ROW(107033, aclmdlRICaptureTaskGrpBegin(grouping(capturing(stream))))
ROW(100000, aclmdlRICaptureTaskGrpEnd(grouping(capturing(stream)), NULL))
ROW(107029, GROUP_END(stream))
ROW(107033, GROUP_END(capturing(stream)))
ROW(107033, aclmdlRICaptureEnd(grouping(capturing(stream)), &out.handle))

ROW(100000, aclmdlRICaptureTaskUpdateBegin(NULL, new_group(1)))
ROW(100000, aclmdlRICaptureTaskUpdateBegin(stream, NULL))
ROW(107017, aclmdlRICaptureTaskUpdateBegin(stream, dead_group()))
ROW(107017, aclmdlRICaptureTaskUpdateBegin(stream, words))
ROW(107027, aclmdlRICaptureTaskUpdateBegin(capturing(stream), new_group(1)))
ROW(107005, aclmdlRICaptureTaskUpdateBegin(bound_stream(), new_group(1)))
ROW(107033, busy_group(), aclmdlRICaptureTaskUpdateBegin(stream, new_group(1)))
ROW(107033, aclmdlRICaptureTaskUpdateBegin(new_stream(0), busy_group()))
ROW(107033, busy_group(), aclmdlRICaptureBegin(stream, GLOBAL))
ROW(507009, busy_group(), aclrtMemsetAsync(words, 4, 0, 4, stream))
ROW(507009, busy_group(), aclrtRecordEvent(sync_event(), stream))
ROW(507000, busy_group(), launch(stream, CUBE, 1))
ROW(507000, busy_group(), launch(stream, MIXED, 1))
ROW(507000, busy_group(), launch_add(stream, words, 1), launch(stream, ADD, 1))
ROW(107017, busy_group(), aclmdlRIDestroy(model), launch(stream, ADD, 1))
ROW(100000, aclmdlRICaptureTaskUpdateEnd(NULL))
ROW(107027, aclmdlRICaptureTaskUpdateEnd(capturing(stream)))
ROW(107005, aclmdlRICaptureTaskUpdateEnd(bound_stream()))
ROW(107033, aclmdlRICaptureTaskUpdateEnd(stream))
ROW(507000, busy_group(), aclmdlRICaptureTaskUpdateEnd(stream))

static const aclError violations[] = {507009, 107034};

TEST_ROWS(a_violation_invalidates_the_capture, violations)
{
    set_up(NULL);
    aclrtStream side = follow(new_stream(0), capturing(stream));
    grouping(stream);
    assert_code(*row == 507009 ? aclrtMemsetAsync(words, 4, 0, 4, stream) : launch(side, ADD, 1),
                *row);
    assert_int_equal(status_of(stream), ACTIVE);
    assert_code(GROUP_END(stream), *row);
    assert_code(GROUP_END(grouping(stream)), 507903);
    assert_code(aclmdlRICaptureEnd(follow(stream, side), &out.handle), 507903);
}

TEST(an_update_replaces_function_arguments_and_blocks_for_good)
{
    set_up(NULL);
    updating(stream, new_group(2));
    struct operands operands = {words, 3};
    assert_ok(aclrtLaunchKernelWithHostArgs(function_of(ADD), 2, stream, NULL, &operands,
                                            sizeof(operands), NULL, 0));
    launch_multiply(stream, words, 10);
    assert_ok(aclmdlRICaptureTaskUpdateEnd(stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 0);
    replay(model);
    replay(model);
    assert_int_equal(read_word(words), 330);
    assert_int_equal(read_word(words + 1), 6);
}

TEST(a_short_update_stands_and_leaves_update_mode)
{
    set_up(NULL);
    aclrtTaskGrp group = new_group(2);
    launch_add(updating(stream, group), words, 100);
    assert_code(aclmdlRICaptureTaskUpdateEnd(stream), 507000);
    replay(model);
    assert_int_equal(read_word(words), 101);

    /* Nor does a stream that dies in the middle keep the group to itself. */
    assert_ok(aclrtDestroyStream(updating(new_stream(0), group)));
    updating(stream, group);
}

TEST(an_update_takes_effect_in_its_streams_order)
{
    set_up(NULL);
    aclrtStream updater = updating(stuck_stream(), new_group(1));
    launch_add(updater, words, 100);
    assert_ok(aclmdlRICaptureTaskUpdateEnd(updater));
    replay(model);
    assert_int_equal(read_word(words), 1);
    unstick();
    replay((follow(stream, updater), model));
    assert_int_equal(read_word(words), 101);
}

TEST(an_update_that_outlives_its_graph_does_nothing)
{
    set_up(NULL);
    aclrtStream updater = updating(stuck_stream(), new_group(1));
    launch_add(updater, words, 100);
    assert_ok(aclmdlRICaptureTaskUpdateEnd(updater));
    assert_ok(aclmdlRIDestroy(model));
    unstick();
    assert_ok(aclrtSynchronizeStream(updater));
    assert_int_equal(read_word(words), 0);
}

static void add_operator(aclrtStream on, int32_t factor)
{
    const int64_t one = 1;
    aclTensor *sum = aclCreateTensor(&one, 1, ACL_INT32, &one, 0, ACL_FORMAT_ND, &one, 1, words);
    aclTensor *unit =
        aclCreateTensor(&one, 1, ACL_INT32, &one, 0, ACL_FORMAT_ND, &one, 1, words + 1);
    aclScalar *alpha = aclCreateScalar(&factor, ACL_INT32);
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnInplaceAddGetWorkspaceSize(sum, unit, alpha, &size, &executor));
    assert_ok(aclnnInplaceAdd(words + 512, size, executor, on));
    assert_ok(aclDestroyTensor(sum));
    assert_ok(aclDestroyTensor(unit));
    assert_ok(aclDestroyScalar(alpha));
}

TEST(an_operator_is_updated_while_the_execution_waits_before_it)
{
    set_up(NULL);
    write_word(words + 1, 1);
    aclrtEvent flag = flag_event(ACL_EVENT_EXTERNAL);
    aclrtTaskGrp group;
    assert_ok(aclrtStreamWaitEvent(capturing(stream), flag));
    assert_ok(aclrtResetEvent(flag, stream));
    add_operator(grouping(stream), 1000);
    assert_ok(aclmdlRICaptureTaskGrpEnd(stream, &group));
    model = end_capture(stream);

    aclrtStream updater = new_stream(0);
    for (int step = 1; step <= 100; step++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        add_operator(updating(updater, group), step);
        assert_ok(aclmdlRICaptureTaskUpdateEnd(updater));
        recorded(flag, updater);
        assert_ok(aclrtSynchronizeStream(stream));
    }
    assert_int_equal(read_word(words), 5050);
}

TEST(an_update_that_races_with_executions_gives_the_old_task_or_the_new)
{
    errs_on_purpose("race");
    set_up(NULL);
    aclrtTaskGrp group = new_group(1);
    aclrtStream updater = new_stream(0);
    for (int i = 0; i < 1000; i++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        launch_add(updating(updater, group), words + i % 2, 1);
        assert_ok(aclmdlRICaptureTaskUpdateEnd(updater));
        assert_ok(aclrtStreamQuery(updater, &out.stream_status));
    }
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words) + read_word(words + 1), 1000);
}
