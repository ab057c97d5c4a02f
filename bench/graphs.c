/* What capturing and replaying cost. Each figure is the best of many short samples. */
#include <acl/acl.h>
#include <stdio.h>

#include "support/measure.h"

enum {
    NODES = 1000,
    SAMPLES = 300
};

static aclrtStream stream, side;
static aclrtEvent event;
static uint64_t *words;

static void copy(aclrtStream on, uint64_t *to, const uint64_t *from)
{
    MUST(aclrtMemcpyAsync(to, sizeof(*to), from, sizeof(*to), ACL_MEMCPY_DEVICE_TO_DEVICE, on));
}

static void order(aclrtStream earlier, aclrtStream later)
{
    MUST(aclrtRecordEvent(event, earlier));
    MUST(aclrtStreamWaitEvent(later, event));
}

static void one_copy(void)
{
    copy(stream, words, words + 1);
}

static void fork_and_join(void)
{
    order(stream, side);
    one_copy();
    copy(side, words + 2, words + 1);
    order(side, stream);
}

/* The variable starts at NODES, and each pass adds -1 to it. */
static void loop(void)
{
    aclmdlRI graph, body;
    uint64_t *variable;
    aclmdlRICondTaskParams params = {NULL, ACL_MODEL_RI_COND_TYPE_WHILE, 1, &body};
    MUST(aclmdlRICaptureGetInfo(stream, NULL, &graph));
    MUST(aclmdlRICondHandleCreate(graph, NODES, ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT,
                                  &params.handle));
    MUST(aclmdlRICondHandleGetCondPtr(params.handle, &variable));
    MUST(aclmdlRIAddCondTask(params, stream, 0));
    MUST(aclmdlRICaptureToModelRIBegin(side, body, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    MUST(aclrtReduceAsync(variable, words + 1, sizeof(int32_t), ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM,
                          ACL_INT32, side, NULL));
    MUST(aclmdlRICaptureEnd(side, NULL));
}

static aclmdlRI capture(void (*piece)(void), int pieces)
{
    aclmdlRI graph;
    MUST(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < pieces; i++)
        piece();
    MUST(aclmdlRICaptureEnd(stream, &graph));
    return graph;
}

static void replay(void *graph)
{
    MUST(aclmdlRIExecuteAsync(graph, stream));
    MUST(aclrtSynchronizeStream(stream));
}

static void capture_and_destroy(void *unused)
{
    (void)unused;
    MUST(aclmdlRIDestroy(capture(one_copy, NODES)));
}

static void report(const char *what, void (*step)(void *), void *context, int units)
{
    double best = 1;
    for (int i = 0; i < SAMPLES; i++) {
        double seconds = bench_repeat(step, context, 0.0003);
        best = seconds < best ? seconds : best;
    }
    printf("| %s | %.0f ns |\n", what, best / units * 1e9);
}

int main(void)
{
    MUST(aclrtSetDevice(0));
    MUST(aclrtCreateStream(&stream));
    MUST(aclrtCreateStream(&side));
    MUST(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
    MUST(aclrtMalloc((void **)&words, 64, ACL_MEM_MALLOC_NORMAL_ONLY));
    MUST(aclrtMemset(words, 64, 0xff, 64));

    puts("| Graphs | Time |\n|---|---|");
    report("Replay, per 8-byte copy of 1,000", replay, capture(one_copy, NODES), NODES);
    report("Launch a graph of one copy, and wait", replay, capture(one_copy, 1), 1);
    report("A fork, two copies and a join", replay, capture(fork_and_join, NODES), NODES);
    report("A WHILE pass with one small task", replay, capture(loop, 1), NODES);
    report("Capture and destroy, per copy", capture_and_destroy, NULL, NODES);
    MUST(aclrtResetDevice(0));
    return 0;
}
