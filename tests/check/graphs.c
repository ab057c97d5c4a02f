/* Mistakes that only graphs can have. */
#include "belay/kernel_abi.h"
#include "check/scenario.h"

static aclrtStream stream;

static void begin(void)
{
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
}

static aclmdlRI end(void)
{
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    return graph;
}

static void open_stream(void)
{
    open_device();
    stream = new_stream();
}

static void finish_and_destroy(aclmdlRI graph)
{
    finish(stream);
    assert_ok(aclmdlRIDestroy(graph));
}

static void abort_graph(bool mistaken)
{
    open_stream();
    begin();
    aclmdlRI graph = end();
    CITED(assert_ok(mistaken ? aclmdlRIAbort(graph) : aclrtStreamAbort(stream)));
    finish_and_destroy(graph);
}

static void launch_on_null_stream(bool mistaken)
{
    open_stream();
    begin();
    aclmdlRI graph = end();
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, mistaken ? NULL : stream)));
    finish_and_destroy(graph);
}

static void destroy_event_of_graph(bool mistaken)
{
    open_stream();
    aclrtEvent flag;
    assert_ok(aclrtCreateEventWithFlag(&flag, ACL_EVENT_EXTERNAL));
    begin();
    CITED(assert_ok(aclrtRecordEvent(flag, stream)));
    aclmdlRI graph = end();
    if (mistaken)
        assert_ok(aclrtDestroyEvent(flag));
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    finish_and_destroy(graph);
    if (!mistaken)
        assert_ok(aclrtDestroyEvent(flag));
}

static void do_nothing(const void *args)
{
    (void)args;
}

static const struct belay_kernel idle = {BELAY_KERNEL_ABI_VERSION, .name = "idle",
                                         .entry = do_nothing, .vector_share = 1};

static void update_beside_execution(bool mistaken)
{
    open_stream();
    aclrtStream updater = new_stream();
    aclrtTaskGrp group;
    begin();
    assert_ok(aclmdlRICaptureTaskGrpBegin(stream));
    assert_ok(belay_launch(&idle, 1, stream, NULL));
    assert_ok(aclmdlRICaptureTaskGrpEnd(stream, &group));
    aclmdlRI graph = end();

    assert_ok(aclmdlRICaptureTaskUpdateBegin(updater, group));
    CITED(assert_ok(belay_launch(&idle, 1, updater, NULL)));
    assert_ok(aclmdlRICaptureTaskUpdateEnd(updater));
    if (!mistaken)
        order(updater, stream);
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, stream)));
    finish(updater);
    finish_and_destroy(graph);
}

static void read_before_external_record(bool mistaken)
{
    open_stream();
    char *early = new_device_block(SIZE), *late = new_device_block(SIZE);
    aclrtEvent event = new_event();
    begin();
    fill(early, SIZE, stream);
    assert_ok(aclrtRecordEventWithFlag(event, stream, ACL_EVENT_RECORD_EXTERNAL));
    CITED(fill(late, SIZE, stream));
    aclmdlRI graph = end();
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    assert_ok(aclrtSynchronizeEvent(event));
    CITED(fetch(mistaken ? late : early, SIZE));
    finish_and_destroy(graph);
}

/* Adds an IF that is taken by default to the capture. Returns a stream that captures its branch. */
static aclrtStream open_branch(uint64_t **variable)
{
    aclmdlRI graph, branch;
    aclmdlRICondTaskParams params = {NULL, ACL_MODEL_RI_COND_TYPE_IF, 1, &branch};
    aclrtStream inner = new_stream();
    assert_ok(aclmdlRICaptureGetInfo(stream, NULL, &graph));
    assert_ok(aclmdlRICondHandleCreate(graph, 1, ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT,
                                       &params.handle));
    if (variable)
        assert_ok(aclmdlRICondHandleGetCondPtr(params.handle, variable));
    assert_ok(aclmdlRIAddCondTask(params, stream, 0));
    assert_ok(aclmdlRICaptureToModelRIBegin(inner, branch, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    return inner;
}

static void read_what_a_branch_copies(bool mistaken)
{
    open_stream();
    char *device = new_device_block(SIZE);
    volatile char *pinned = new_pinned_block(SIZE);
    begin();
    fill(device, SIZE, stream);
    aclrtStream inner = open_branch(NULL);
    CITED(copy((char *)pinned, device, SIZE, inner));
    assert_ok(aclmdlRICaptureEnd(inner, NULL));
    fill(device, SIZE, stream);
    aclmdlRI graph = end();
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    if (!mistaken)
        finish(stream);
    CITED((void)*pinned);
    finish_and_destroy(graph);
}

static void assign_default_under_execution(bool mistaken)
{
    open_stream();
    begin();
    uint64_t *variable;
    aclrtStream inner = open_branch(&variable);
    CITED(assert_ok(aclrtMemsetAsync(variable, 8, 0, 8, inner)));
    assert_ok(aclmdlRICaptureEnd(inner, NULL));
    aclmdlRI graph = end();
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    if (!mistaken)
        finish(stream);
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, stream)));
    finish_and_destroy(graph);
}

static const struct scenario mistakes[] = {
    {abort_graph, "misuse", .says = {"aborting a captured model"}},
    {launch_on_null_stream, "misuse", .says = {"NULL stream"}},
    {destroy_event_of_graph, "use-after-free", .says = {"must outlive"}},
    {update_beside_execution, "race", .says = {"in a graph"}},
    {read_before_external_record, "race", .says = {"in a graph"}},
    {read_what_a_branch_copies, "host-race", .says = {"in a graph"}},
    {assign_default_under_execution, "race", .says = {"aclmdlRIExecuteAsync"}},
};

TEST_ROWS(graph_mistake, mistakes)
{
    check_scenario(row, 6);
}

static void assign_unchanged_default_under_execution(bool unused)
{
    (void)unused;
    open_stream();
    begin();
    assert_ok(aclmdlRICaptureEnd(open_branch(NULL), NULL));
    aclmdlRI graph = end();
    for (int i = 0; i < 3; i++)
        assert_ok(aclmdlRIExecuteAsync(graph, stream));
    finish_and_destroy(graph);
}

TEST(launches_may_overlap_if_no_task_writes_the_condition)
{
    assert_clean(run_checked(assign_unchanged_default_under_execution, false));
}

static void synchronize_during_capture(bool mistaken)
{
    open_stream();
    begin();
    if (mistaken)
        assert_code(aclrtSynchronizeDevice(), ACL_ERROR_RT_STREAM_CAPTURED);
    finish_and_destroy(end());
}

TEST(a_capture_that_refused_a_wait_is_reported_as_failed)
{
    assert_clean(run_checked(synchronize_during_capture, false));
    assert_contains(run_checked(synchronize_during_capture, true).output,
                    "aclrtSynchronizeDevice was refused during this capture");
}
