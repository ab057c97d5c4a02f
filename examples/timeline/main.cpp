// One stream uploads batches while another computes on them. To see the two overlap:
//     belay run --trace trace.json --summary examples/timeline/build/timeline
#include "acl/acl.h"
#include "aclnnop/aclnn_exp.h"
#include "mstx/ms_tools_ext.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check((call), #call)

void launch_halve(void *stream, float *values, int64_t count);

constexpr int64_t count = 1 << 21;
constexpr size_t size = count * sizeof(float);

static void check(aclError result, const char *call)
{
    if (result != ACL_SUCCESS) {
        std::fprintf(stderr, "%s failed with %d: %s\n", call, result, aclGetRecentErrMsg());
        std::exit(EXIT_FAILURE);
    }
}

// Returns the workspace, if there is one, to be freed once the stream has finished.
static void *exponentiate(aclrtStream stream, void *values)
{
    aclTensor *tensor =
        aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, values);
    aclOpExecutor *executor;
    uint64_t workspace_size;
    void *workspace = nullptr;
    CHECK(aclnnInplaceExpGetWorkspaceSize(tensor, &workspace_size, &executor));
    if (workspace_size)
        CHECK(aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclnnInplaceExp(workspace, workspace_size, executor, stream));
    CHECK(aclDestroyTensor(tensor));
    return workspace;
}

int main()
{
    aclrtStream upload, compute;
    aclrtEvent uploaded;
    void *on_host, *batches[3];
    std::vector<void *> workspaces;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&upload));
    CHECK(aclrtCreateStream(&compute));
    CHECK(aclrtCreateEventExWithFlag(&uploaded, ACL_EVENT_SYNC));
    CHECK(aclrtMallocHost(&on_host, size));
    std::fill_n(static_cast<float *>(on_host), count, 0.0F);

    for (void *&batch : batches) {
        CHECK(aclrtMalloc(&batch, size, ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK(aclrtMemcpyAsync(batch, size, on_host, size, ACL_MEMCPY_HOST_TO_DEVICE, upload));
        CHECK(aclrtRecordEvent(uploaded, upload));
        CHECK(aclrtStreamWaitEvent(compute, uploaded));
        const mstxRangeId range = mstxRangeStartA("batch", compute);
        if (void *workspace = exponentiate(compute, batch))
            workspaces.push_back(workspace);
        launch_halve(compute, static_cast<float *>(batch), count);
        mstxRangeEnd(range);
    }
    CHECK(aclrtSynchronizeStream(compute));

    float first;
    CHECK(aclrtMemcpy(&first, sizeof(first), batches[2], sizeof(first), ACL_MEMCPY_DEVICE_TO_HOST));
    std::printf("exp(0) / 2 = %g\n", first);

    for (void *batch : batches)
        CHECK(aclrtFree(batch));
    for (void *workspace : workspaces)
        CHECK(aclrtFree(workspace));
    CHECK(aclrtFreeHost(on_host));
    CHECK(aclrtDestroyEvent(uploaded));
    CHECK(aclrtDestroyStream(compute));
    CHECK(aclrtDestroyStream(upload));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return first == 0.5F ? EXIT_SUCCESS : EXIT_FAILURE;
}
