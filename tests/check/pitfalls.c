/* Mistakes reduced from public bug reports. Each must be found on every run. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "belay/belay.h"
#include "check/scenario.h"

static void on_other_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void read_result_at_once(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    char *device = new_device_block(SIZE), *host = new_pinned_block(SIZE);
    CITED(copy(host, device, SIZE, stream));
    if (!mistaken)
        finish(stream);
    CITED((void)*(volatile char *)&host[5]);
}

static void refill_input_at_once(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    char *device = new_device_block(SIZE), *host = new_pinned_block(SIZE);
    for (char step = 0; step < 2; step++) {
        CITED(*(volatile char *)host = step);
        CITED(copy(device, host, SIZE, stream));
        if (!mistaken)
            finish(stream);
    }
}

static void blocking_copy_without_wait(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    char *device = new_device_block(SIZE);
    CITED(fill(device, SIZE, stream));
    if (!mistaken)
        finish(stream);
    CITED(fetch(device, SIZE));
}

struct handover {
    aclrtStream stream;
    char *device;
};

static void *wait_and_read(void *argument)
{
    const struct handover *handover = argument;
    open_device();
    CITED(finish(handover->stream));
    CITED(fetch(handover->device, SIZE));
    return NULL;
}

static void wait_on_own_idle_stream(bool mistaken)
{
    open_device();
    aclrtStream busy = new_stream(), idle = new_stream();
    char *device = new_device_block(SIZE);
    CITED(fill(device, SIZE, busy));
    on_other_thread(wait_and_read, &(struct handover){mistaken ? idle : busy, device});
}

static void free_workspace_early(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    void *workspace;
    CITED(assert_ok(aclrtMalloc(&workspace, SIZE, ACL_MEM_MALLOC_HUGE_FIRST)));
    CITED(fill(workspace, SIZE, stream));
    if (!mistaken)
        finish(stream);
    CITED(assert_ok(aclrtFree(workspace)));
    finish(stream);
}

static void return_workspace_to_pool_early(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    char *workspace = new_device_block(4 * SIZE) + SIZE;
    belay_pool_allocated(workspace, SIZE);
    CITED(fill(workspace, SIZE, stream));
    if (!mistaken)
        finish(stream);
    CITED(belay_pool_freed(workspace));
}

static void free_buffer_of_graph(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    void *buffer;
    aclmdlRI graph;
    CITED(assert_ok(aclrtMalloc(&buffer, SIZE, ACL_MEM_MALLOC_HUGE_FIRST)));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    CITED(fill(buffer, SIZE, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    if (mistaken)
        CITED(assert_ok(aclrtFree(buffer)));
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, stream)));
    assert_code(aclrtSynchronizeStream(stream), mistaken ? ACL_ERROR_RT_MODEL_EXECUTE : 0);
    if (!mistaken)
        assert_ok(aclrtFree(buffer));
}

static void leave_stream_unjoined(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream(), side;
    CITED(side = new_stream());
    char *device = new_device_block(SIZE);
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    CITED(order(stream, side));
    fill(device, SIZE, side);
    if (!mistaken)
        order(side, stream);
    CITED(aclmdlRICaptureEnd(stream, &graph));
    aclmdlRIExecuteAsync(graph, stream);
}

static void *allocate_on_worker(void *sets_device)
{
    void *block = NULL;
    if (sets_device)
        open_device();
    CITED(aclrtMalloc(&block, SIZE, ACL_MEM_MALLOC_HUGE_FIRST));
    aclrtFree(block);
    return NULL;
}

static void worker_without_context(bool mistaken)
{
    CITED(open_device());
    on_other_thread(allocate_on_worker, mistaken ? NULL : "yes");
}

static void destroy_stream_of_other_device(bool mistaken)
{
    open_device();
    aclrtStream stream;
    CITED(stream = new_stream());
    CITED(assert_ok(aclrtSetDevice(1)));
    if (!mistaken)
        open_device();
    CITED(assert_code(aclrtDestroyStream(stream), mistaken ? ACL_ERROR_RT_STREAM_CONTEXT : 0));
}

static aclError capture_empty_graph(aclrtStream stream, aclmdlRI *graph)
{
    aclError err = aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
    return err ? err : aclmdlRICaptureEnd(stream, graph);
}

static void keep_every_graph(bool mistaken)
{
    open_device();
    aclrtStream stream = new_stream();
    aclError err = ACL_SUCCESS;
    aclmdlRI graph;
    for (int i = 0; i < 2100 && !err; i++) {
        err = capture_empty_graph(stream, &graph);
        if (!mistaken)
            assert_ok(aclmdlRIDestroy(graph));
    }
    assert_code(err, mistaken ? ACL_ERROR_RT_NO_STREAM_RESOURCE : 0);
}

static void launch_with_new_workspaces(int count, size_t size, bool frees)
{
    open_device();
    for (int i = 0; i < count; i++) {
        void *workspace;
        CITED(if (aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST)) _exit(0));
        if (frees)
            assert_ok(aclrtFree(workspace));
    }
    assert_ok(aclrtResetDevice(0));
}

static void leak_until_exit(bool mistaken)
{
    launch_with_new_workspaces(10, SIZE, !mistaken);
}

static void leak_until_exhausted(bool mistaken)
{
    setenv("BELAY_MEMORY", "64M", 1);
    launch_with_new_workspaces(10, 15 << 20, !mistaken);
}

static void wait_for_missing_record(bool mistaken)
{
    open_device();
    aclrtStream producer = new_stream(), consumer = new_stream();
    aclrtNotify notify;
    assert_ok(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    CITED(assert_ok(aclrtWaitAndResetNotify(notify, consumer, 0)));
    if (!mistaken)
        assert_ok(aclrtRecordNotify(notify, producer));
    CITED(aclrtSynchronizeStream(consumer));
}

static void use_device_after_fork(bool mistaken)
{
    if (mistaken)
        CITED(assert_ok(aclInit(NULL)));
    pid_t child = fork();
    if (child == 0) {
        CITED(assert_int_equal(aclrtSetDevice(0) != ACL_SUCCESS, mistaken));
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void copy_in_wrong_direction(bool mistaken)
{
    open_device();
    char host[SIZE] = {0}, *device = new_device_block(SIZE);
    aclrtMemcpyKind kind = mistaken ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_HOST_TO_DEVICE;
    CITED(assert_ok(aclrtMemcpy(device, SIZE, host, SIZE, kind)));
}

static void queue_copy_in_wrong_direction(bool mistaken)
{
    open_device();
    char host[SIZE] = {0}, *device = new_device_block(SIZE);
    aclrtMemcpyKind kind = mistaken ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_HOST_TO_DEVICE;
    CITED(aclrtMemcpyAsync(device, SIZE, host, SIZE, kind, NULL));
}

static const struct scenario pitfalls[] = {
    {read_result_at_once, "host-race", .says = {"host reads byte 5", "Stream on stream 1"}},
    {refill_input_at_once, "host-race", .says = {"host writes byte 0", "on stream 1 reads"}},
    {blocking_copy_without_wait, "race", .says = {"blocking copies wait for no stream"}},
    {wait_on_own_idle_stream, "race", .says = {"waited on a different stream, stream 2"}},
    {free_workspace_early, "use-after-free", .says = {"aclrtFree releases without waiting"}},
    {return_workspace_to_pool_early, "use-after-free", .says = {"bytes 1024 to 2047"}},
    {free_buffer_of_graph, "use-after-free", .says = {"in a graph", "aclrtFree has released"}},
    {leave_stream_unjoined, "api-error", .says = {"107025", "drew it into the capture"}},
    {worker_without_context, "api-error", .says = {"107002", "made device 0 current"}},
    {destroy_stream_of_other_device, "api-error",
     .says = {"107003", "of device 0 was created", "made device 1 current"}},
    {keep_every_graph, "api-error", .says = {"207008", "live streams, made by aclmdlRICapture"}},
    {leak_until_exit, "leak", .says = {"10240 bytes in 10 blocks"}},
    {leak_until_exhausted, "leak", .says = {"ran out of memory", "in 4 blocks"}},
    {wait_for_missing_record, "deadlock", .says = {"no record has set"}},
    {use_device_after_fork, "misuse", .says = {"started by aclInit"}},
    {copy_in_wrong_direction, "misuse", .says = {"pageable", "ACL_MEMCPY_HOST_TO_DEVICE"}},
    {queue_copy_in_wrong_direction, "api-error", .says = {"107000", "ACL_MEMCPY_HOST_TO_DEVICE"}},
};

TEST_ROWS(pitfall, pitfalls)
{
    check_scenario(row, 100);
}

TEST(failures_that_follow_from_one_are_folded_under_it)
{
    struct run run = run_checked(leave_stream_unjoined, true);
    assert_int_equal(json_array_size(run.findings), 1);
    assert_contains(run.output, "  echo of [1]: aclmdlRIExecuteAsync returned 100000");
    assert_contains(run.output, "belay: 1 warning; 1 echo\n");

    run = run_checked(free_buffer_of_graph, true);
    assert_int_equal(json_array_size(run.findings), 1);
    assert_contains(run.output, "  echo of [1]: aclrtSynchronizeStream returned 507011");
}
