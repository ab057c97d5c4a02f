/* Misuses of models that hardware accepts in silence. */
#include "check/scenario.h"

static aclmdlRI model;
static aclrtStream head, launcher;
static char *data;

static void begin_model(void)
{
    open_device();
    launcher = new_stream();
    data = new_device_block(SIZE);
    assert_ok(aclmdlRIBuildBegin(&model, 0));
    head = bind_stream(model, ACL_MODEL_STREAM_FLAG_HEAD);
}

static void end_model(void)
{
    assert_ok(aclmdlRIEndTask(model, head));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
}

static void execute(void)
{
    assert_ok(aclmdlRIExecuteAsync(model, launcher));
    aclrtSynchronizeStream(launcher);
}

static void store_two_end_markers(bool mistaken)
{
    begin_model();
    assert_ok(aclmdlRIEndTask(model, head));
    if (mistaken)
        CITED(assert_ok(aclmdlRIEndTask(model, head)));
}

static void destroy_running_model(bool mistaken)
{
    begin_model();
    aclrtEvent gate = new_latch();
    assert_ok(aclrtStreamWaitEvent(head, gate));
    end_model();
    assert_ok(aclmdlRIExecuteAsync(model, launcher));
    if (!mistaken) {
        assert_ok(aclrtRecordEvent(gate, NULL));
        finish(launcher);
    }
    CITED(assert_ok(aclmdlRIDestroy(model)));
}

static void add_task_after_build_end(bool mistaken)
{
    begin_model();
    if (mistaken)
        end_model();
    CITED(fill(data, SIZE, head));
}

static void queue_on_unbound_stream(bool mistaken)
{
    begin_model();
    if (mistaken)
        assert_ok(aclmdlRIUnbindStream(model, head));
    CITED(fill(data, SIZE, head));
}

static void execute_before_build_end(bool mistaken)
{
    begin_model();
    assert_ok(aclmdlRIEndTask(model, head));
    if (!mistaken)
        assert_ok(aclmdlRIBuildEnd(model, NULL));
    CITED(assert_ok(aclmdlRIExecute(model, -1)));
}

static void leave_work_behind_the_marker(bool mistaken)
{
    begin_model();
    aclrtStream side = bind_stream(model, ACL_MODEL_STREAM_FLAG_HEAD);
    aclrtNotify done;
    assert_ok(aclrtCreateNotify(&done, ACL_NOTIFY_DEFAULT));
    CITED(fill(data, SIZE, side));
    assert_ok(aclrtRecordNotify(done, side));
    if (!mistaken)
        assert_ok(aclrtWaitAndResetNotify(done, head, 0));
    end_model();
    execute();
    CITED(fetch(data, SIZE));
    if (mistaken)
        assert_ok(aclrtWaitAndResetNotify(done, launcher, 0));
}

static void take_path_without_marker(bool mistaken)
{
    begin_model();
    aclrtStream ending = bind_stream(model, ACL_MODEL_STREAM_FLAG_DEFAULT);
    fill(data, SIZE, head);
    if (!mistaken)
        assert_ok(aclrtActiveStream(ending, head));
    assert_ok(aclmdlRIEndTask(model, ending));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    CITED(execute());
    finish(NULL);
}

static void launch_on_two_streams(bool mistaken)
{
    begin_model();
    aclrtStream other = new_stream();
    fill(data, SIZE, head);
    end_model();
    assert_ok(aclmdlRIExecuteAsync(model, launcher));
    if (!mistaken)
        order(launcher, other);

    assert_ok(aclmdlRIExecuteAsync(model, other));
    aclrtSynchronizeDevice();
}

static void destroy_event_of_model(bool mistaken)
{
    begin_model();
    aclrtEvent event = new_latch();
    CITED(assert_ok(aclrtRecordEvent(event, head)));
    end_model();
    if (mistaken)
        assert_ok(aclrtDestroyEvent(event));
    execute();
}

static void activate_stream_of_other_model(bool mistaken)
{
    begin_model();
    aclmdlRI other;
    assert_ok(aclmdlRIBuildBegin(&other, 0));
    aclrtStream target = bind_stream(mistaken ? other : model, ACL_MODEL_STREAM_FLAG_DEFAULT);
    CITED(assert_ok(aclrtActiveStream(target, head)));
}

static aclrtLabel jump_to_a_label(uint32_t limit)
{
    aclrtLabel label;
    aclrtLabelList list;
    assert_ok(aclrtCreateLabel(&label));
    assert_ok(aclrtCreateLabelList(&label, 1, &list));
    CITED(assert_ok(aclrtSwitchLabelByIndex(data, limit, list, head)));
    assert_ok(aclrtSetLabel(label, head));
    return label;
}

static void jump_beyond_the_list(bool mistaken)
{
    begin_model();
    jump_to_a_label(mistaken ? 2 : 1);
}

static void destroy_label_of_model(bool mistaken)
{
    begin_model();
    aclrtLabel label = jump_to_a_label(1);
    end_model();
    if (mistaken)
        assert_ok(aclrtDestroyLabel(label));
    execute();
}

static void synchronize_during_capture(bool mistaken)
{
    begin_model();
    assert_ok(aclmdlRICaptureBegin(launcher, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    if (mistaken)
        assert_code(aclrtSynchronizeStream(launcher), ACL_ERROR_RT_STREAM_CAPTURED);
    CITED(assert_ok(aclmdlRICaptureEnd(launcher, &model)));
}

static void abort_captured_model(bool mistaken)
{
    begin_model();
    end_model();
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(launcher, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(aclmdlRICaptureEnd(launcher, &graph));
    CITED(assert_ok(aclmdlRIAbort(mistaken ? graph : model)));
}

static const struct scenario misuses[] = {
    {store_two_end_markers, "misuse", .says = {"already has an end marker"}},
    {destroy_running_model, "misuse", .says = {"execution of it was unfinished"}},
    {add_task_after_build_end, "misuse", .says = {"after aclmdlRIBuildEnd"}},
    {queue_on_unbound_stream, "misuse", .says = {"bound to no model"}},
    {execute_before_build_end, "misuse", .says = {"before aclmdlRIBuildEnd"}},
    {leave_work_behind_the_marker, "race", .says = {"in a graph", "end marker"}},
    {take_path_without_marker, "deadlock", .says = {"no end marker"}},
    {launch_on_two_streams, "misuse", .says = {"one model"}},
    {destroy_event_of_model, "use-after-free", .says = {"has been destroyed"}},
    {activate_stream_of_other_model, "misuse", .says = {"another model"}},
    {jump_beyond_the_list, "misuse", .says = {"maxValue is 2"}},
    {destroy_label_of_model, "use-after-free", .says = {"label"}},
    {synchronize_during_capture, "misuse", .says = {"was refused during this capture"}},
    {abort_captured_model, "misuse", .says = {"aborting a captured model"}},
};

TEST_ROWS(model, misuses)
{
    check_scenario(row, 3);
}
