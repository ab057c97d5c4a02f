/* If, while and switch. */
#include <malloc.h>
#include <sched.h>

#include "graphs/fixture.h"

static aclmdlRI branches[4];

static aclError create(aclmdlRI model, int flag)
{
    return aclmdlRICondHandleCreate(model, 0, (aclmdlRICondHandleFlag)flag, &out.handle);
}

static aclmdlRICondHandle open_handle(void)
{
    return new_choice(capturing(stream), -1).handle;
}

static aclmdlRICondHandle dead_handle(void)
{
    aclmdlRICondHandle handle = open_handle();
    assert_ok(aclmdlRIDestroy(end_capture(stream)));
    return handle;
}

static aclError add(aclmdlRICondHandle handle, int type, uint32_t size, aclrtStream on)
{
    aclmdlRICondTaskParams params = {handle, (aclmdlRICondTaskType)type, size, branches};
    return aclmdlRIAddCondTask(params, on, 0);
}

static aclmdlRICondHandle used_handle(void)
{
    aclmdlRICondHandle handle = open_handle();
    assert_ok(add(handle, IF, 1, stream));
    return handle;
}

/* A branch of a finished model. */
static aclmdlRI finished_branch(void)
{
    aclmdlRI branch = end_capture(capturing_branch(new_branch()));
    end_capture(stream);
    return branch;
}

ROW(100000, create(NULL, 0))
ROW(100000, aclmdlRICondHandleCreate(model_of(capturing(stream)), 0, 0, NULL))
ROW(107017, create(dead_graph(), 0))
ROW(107004, create(foreign_graph(), 0))
ROW(107000, create(model_of(capturing(stream)), 2))
ROW(207000, create(new_model(), 0))
ROW(107000, create(empty_graph(), 0))
ROW(107000, create(new_branch(), 0))
ROW_ON(CHIP_310P, 207000, create(model_of(capturing(stream)), 0))

ROW(100000, aclmdlRICondHandleGetCondPtr(NULL, (uint64_t **)&out.handle))
ROW(100000, aclmdlRICondHandleGetCondPtr(open_handle(), NULL))
ROW(107017, aclmdlRICondHandleGetCondPtr(dead_handle(), (uint64_t **)&out.handle))

ROW(100000, add(open_handle(), IF, 1, NULL))
ROW(107000, add(NULL, IF, 1, capturing(stream)))
ROW(107000, aclmdlRIAddCondTask((aclmdlRICondTaskParams){open_handle(), IF, 1, NULL}, stream, 0))
ROW(107000,
    aclmdlRIAddCondTask((aclmdlRICondTaskParams){open_handle(), IF, 1, branches}, stream, 1))
ROW(107017, add(dead_handle(), IF, 1, stream))
ROW(107000, add(open_handle(), 3, 1, stream))
ROW(107000, add(used_handle(), IF, 1, stream))
ROW(107029, add(open_handle(), IF, 1, new_stream(0)))
ROW(107000, add(open_handle(), IF, 1, capturing(new_stream(0))))
ROW(107000, add(open_handle(), IF, 0, stream))
ROW(107000, add(open_handle(), IF, 3, stream))
ROW(107000, add(open_handle(), WHILE, 2, stream))
ROW(107000, add(open_handle(), SWITCH, 0, stream))
ROW(207010, add(open_handle(), SWITCH, UINT32_MAX, stream))

ROW(100000, aclmdlRICaptureToModelRIBegin(NULL, new_branch(), GLOBAL))
ROW(100000, aclmdlRICaptureToModelRIBegin(stream, NULL, GLOBAL))
ROW(107000, aclmdlRICaptureToModelRIBegin(stream, empty_graph(), GLOBAL))
ROW(107000, aclmdlRICaptureToModelRIBegin(stream, new_model(), GLOBAL))
ROW(107000, aclmdlRICaptureToModelRIBegin(new_stream(0), new_branch(), 3))
ROW(107026, aclmdlRICaptureToModelRIBegin(stream, finished_branch(), GLOBAL))
ROW(107026,
    aclmdlRICaptureToModelRIBegin(new_stream(0), model_of(capturing_branch(new_branch())), GLOBAL))
ROW(107027, aclmdlRICaptureToModelRIBegin(stream, new_branch(), GLOBAL))
ROW(207000, aclmdlRICaptureToModelRIBegin(default_stream(), new_branch(), GLOBAL))
ROW(0, aclmdlRICaptureEnd(capturing_branch(new_branch()), NULL))
ROW(107045, new_branch(), aclmdlRICaptureEnd(stream, &out.handle))
ROW(107032, aclrtStreamWaitEvent(stream, recorded(sync_event(), capturing_branch(new_branch()))))

ROW(207000, aclmdlRIExecuteAsync(finished_branch(), stream))
ROW(207000, aclmdlRIDestroy(finished_branch()))
ROW(207000, aclmdlRIAbort(finished_branch()))
ROW(207000, aclmdlRIUpdate(finished_branch()))
ROW(207000, aclmdlRIGetStreams(finished_branch(), NULL, &out.u32))
ROW(207000, aclmdlRIDestroyRegisterCallback(finished_branch(), set_flag, NULL))
ROW(207000, aclmdlRIDestroyUnregisterCallback(finished_branch(), set_flag))

TEST(a_parent_that_ends_early_takes_its_open_branch_with_it)
{
    set_up(NULL);
    aclmdlRI branch = new_branch();
    aclrtStream inner = capturing_branch(branch);
    assert_code(aclmdlRICaptureEnd(stream, &out.handle), 107045);
    assert_int_equal(status_of(inner), NOT_CAPTURING);
    assert_code(aclmdlRIGetId(branch, &out.u32), 107017);
    assert_ok(aclrtSynchronizeDevice());
}

TEST(a_branch_that_fails_to_end_fails_its_parent)
{
    set_up(NULL);
    aclrtStream inner = capturing_branch(new_branch());
    follow(new_stream(0), inner);
    assert_code(aclmdlRICaptureEnd(inner, NULL), 107025);
    assert_code(aclmdlRICaptureEnd(stream, &out.handle), 107045);
}

static const struct {
    aclmdlRICondTaskType type;
    uint32_t size;
    uint64_t value;
    int32_t chosen; /* the branch's index plus one */
} choices[] = {
    {IF, 1, 0, 0},     {IF, 1, 1, 1},     {IF, 2, 0, 2},     {IF, 2, 1ULL << 40, 1},
    {SWITCH, 3, 0, 1}, {SWITCH, 3, 2, 3}, {SWITCH, 3, 3, 0}, {SWITCH, 3, 1ULL << 32, 0},
    {WHILE, 1, 0, 0},
};

TEST_ROWS(the_variable_chooses_a_branch_and_later_tasks_wait_for_it, choices)
{
    set_up(NULL);
    struct choice choice = new_choice(capturing(stream), -1);
    assert_ok(aclrtValueWrite(choice.variable, row->value, 0, stream));
    add_choice(&choice, stream, row->type, row->size);
    assert_ok(aclrtMemcpyAsync(words + 1, 4, words, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    aclrtStream inner = new_stream(0);
    for (uint32_t i = 0; i < row->size; i++) {
        assert_ok(aclmdlRICaptureToModelRIBegin(inner, choice.branches[i], RELAXED));
        launch_add(inner, words, i + 1);
        assert_ptr_equal(end_capture(inner), choice.branches[i]);
    }
    aclmdlRI model = end_capture(stream);
    replay(model);
    replay(model);
    assert_int_equal(read_word(words + 1), 2 * row->chosen);

    assert_ok(aclmdlRIDestroy(model));
    assert_code(aclmdlRIGetId(choice.branches[0], &out.u32), 107017);
    assert_int_not_equal(WRONG("use-after-free", aclrtMemset(choice.variable, 8, 0, 8)), 0);
}

/* Captures "IF the variable, add 1 to words[0]" inside an IF that is always taken. */
static aclmdlRI nested_if(int64_t default_value, uint64_t **variable)
{
    struct choice outer = new_choice(capturing(stream), 1);
    add_choice(&outer, stream, IF, 1);
    aclrtStream middle = capturing_branch(outer.branches[0]);
    struct choice inner = new_choice(middle, default_value);
    add_choice(&inner, middle, IF, 1);
    aclrtStream body = capturing_branch(inner.branches[0]);
    queue_add(body, words, 1);
    end_capture(body);
    end_capture(middle);
    *variable = inner.variable;
    return end_capture(stream);
}

TEST(a_variable_with_no_default_starts_at_zero_and_is_the_programs)
{
    set_up(NULL);
    uint64_t *variable;
    aclmdlRI model = nested_if(-1, &variable);
    replay(model);
    assert_int_equal(read_word(words), 0);
    write_word((int32_t *)variable, 5);
    replay(model);
    replay(model);
    assert_int_equal(read_word(words), 2);
}

TEST(a_default_is_assigned_by_the_launching_call)
{
    set_up(NULL);
    uint64_t *variable;
    aclmdlRI model = nested_if(7, &variable);
    write_word((int32_t *)variable, 0);
    aclrtStream held = stuck_stream();
    assert_ok(aclmdlRIExecuteAsync(model, held));
    assert_int_equal(read_word((int32_t *)variable), 7);

    write_word((int32_t *)variable, 0);
    unstick();
    assert_ok(aclrtSynchronizeStream(held));
    assert_int_equal(read_word(words), 0);
    replay(model);
    assert_int_equal(read_word(words), 1);
}

TEST(loops_nest_and_their_bodies_fork)
{
    set_up(NULL);
    struct choice rows = new_choice(capturing(stream), 1);
    assert_ok(aclrtMemsetAsync(words + 1, 4, 0, 4, stream));
    add_choice(&rows, stream, WHILE, 1);

    aclrtStream row = capturing_branch(rows.branches[0]);
    struct choice columns = new_choice(row, -1);
    assert_ok(aclrtMemsetAsync(words + 2, 4, 0, 4, row));
    assert_ok(aclrtValueWrite(columns.variable, 1, 0, row));
    add_choice(&columns, row, WHILE, 1);
    launch_count_up(row, words + 1, 5, rows.variable);

    aclrtStream cell = capturing_branch(columns.branches[0]), side = follow(new_stream(0), cell);
    queue_add(side, words, 1);
    launch_count_up(cell, words + 2, 7, columns.variable);
    end_capture(follow(cell, side));
    end_capture(row);

    aclmdlRI model = end_capture(stream);
    replay(model);
    replay(model);
    assert_int_equal(read_word(words), 2 * 5 * 7);
}

/* A loop that counts in words[0] up to `limit`. Its body is left open on `*body`. */
static void begin_loop(int32_t limit, aclrtStream *body)
{
    struct choice loop = new_choice(capturing(stream), 1);
    add_choice(&loop, stream, WHILE, 1);
    *body = capturing_branch(loop.branches[0]);
    launch_count_up(*body, words, limit, loop.variable);
}

TEST(a_loop_runs_in_constant_memory)
{
    set_up(NULL);
    aclrtStream body;
    begin_loop(20000, &body);
    end_capture(body);
    aclmdlRI model = end_capture(stream);
    write_word(words, 19900);
    replay(model);

    write_word(words, 0);
    size_t before = mallinfo2().uordblks;
    replay(model);
    assert_int_equal(read_word(words), 20000);
    /* That leaves room for a few more workers, and none for a block per pass. */
    assert_true(mallinfo2().uordblks < before + 20000 * 8);
}

TEST(a_failure_in_a_branch_ends_the_whole_execution)
{
    set_up(NULL);
    aclrtStream body;
    begin_loop(100, &body);
    queue_failure(body);
    end_capture(body);
    queue_add(stream, words + 1, 1);
    aclmdlRI model = end_capture(stream);
    for (int run = 1; run <= 3; run++) {
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        assert_code(aclrtSynchronizeStream(stream), 507011);
        assert_contains(aclGetRecentErrMsg(), "a conditional WHILE task");
        assert_int_equal(read_word(words), run);
    }
    assert_int_equal(read_word(words + 1), 0);
}

static void note_pass(void *passes)
{
    ++*(atomic_int *)passes;
}

TEST(an_endless_loop_can_be_aborted_and_run_again)
{
    set_up(NULL);
    aclrtStream body;
    atomic_int passes = 0;
    begin_loop(INT32_MAX, &body);
    assert_ok(aclrtLaunchHostFunc(body, note_pass, &passes));
    end_capture(body);
    aclmdlRI model = end_capture(stream);
    for (int run = 0; run < 5; run++) {
        int goal = passes + 3;
        assert_ok(aclmdlRIExecuteAsync(model, stream));
        while (passes < goal)
            sched_yield();
        assert_code(aclrtSynchronizeStreamWithTimeout(stream, 1), 507046);
        assert_ok(aclrtStreamAbort(stream));
        /* Nothing of the branch still runs, to change this. */
        write_word(words, -1);
        assert_int_equal(read_word(words), -1);
    }
    assert_ok(aclmdlRIDestroy(model));
}
