/* Captures two uploads that run side by side, their sum and a download, and replays that. */
#include "acl/acl.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((call), #call)

enum {
    COUNT = 1024,
    BYTES = COUNT * sizeof(int32_t),
    RUNS = 3
};

struct vectors {
    int32_t left[COUNT], right[COUNT], sum[COUNT];
};

static void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    exit(EXIT_FAILURE);
}

/* What `later` is given from now on waits for what `earlier` has been given. */
static void order(aclrtStream earlier, aclrtStream later, aclrtEvent event)
{
    CHECK(aclrtRecordEvent(event, earlier));
    CHECK(aclrtStreamWaitEvent(later, event));
}

static aclmdlRI capture_sum(aclrtStream stream, struct vectors *host, struct vectors *device)
{
    /* Only an event of this kind can draw a second stream into a capture. */
    aclrtStream side;
    aclrtEvent event;
    CHECK(aclrtCreateStream(&side));
    CHECK(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));

    CHECK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    order(stream, side, event);
    CHECK(
        aclrtMemcpyAsync(device->sum, BYTES, host->left, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    CHECK(aclrtMemcpyAsync(device->right, BYTES, host->right, BYTES, ACL_MEMCPY_HOST_TO_DEVICE,
                           side));
    order(side, stream, event);
    CHECK(aclrtReduceAsync(device->sum, device->right, BYTES, ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM,
                           ACL_INT32, stream, NULL));
    CHECK(
        aclrtMemcpyAsync(host->sum, BYTES, device->sum, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    aclmdlRI graph;
    CHECK(aclmdlRICaptureEnd(stream, &graph));

    /* The graph keeps addresses, but needs neither of these. */
    CHECK(aclrtDestroyEvent(event));
    CHECK(aclrtDestroyStream(side));
    return graph;
}

int main(void)
{
    aclrtStream stream;
    struct vectors *host, *device;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMallocHost((void **)&host, sizeof(*host)));
    CHECK(aclrtMalloc((void **)&device, sizeof(*device), ACL_MEM_MALLOC_HUGE_FIRST));
    aclmdlRI graph = capture_sum(stream, host, device);

    int wrong = 0;
    for (int run = 1; run <= RUNS; run++) {
        for (int i = 0; i < COUNT; i++) {
            host->left[i] = i;
            host->right[i] = 1000 * run;
        }
        CHECK(aclmdlRIExecuteAsync(graph, stream));
        CHECK(aclrtSynchronizeStream(stream));
        for (int i = 0; i < COUNT; i++)
            wrong += host->sum[i] != i + 1000 * run;
        printf("Replay %d: %d + %d = %d\n", run, host->left[7], host->right[7], host->sum[7]);
    }

    CHECK(aclmdlRIDestroy(graph));
    CHECK(aclrtFree(device));
    CHECK(aclrtFreeHost(host));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
