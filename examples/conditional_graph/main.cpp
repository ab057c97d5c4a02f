// One launch counts a number's Collatz steps: a WHILE task whose body holds an IF task.
#include "acl/acl.h"
#include "collatz.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) check((call), #call)

constexpr aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

static void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    std::fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    std::exit(EXIT_FAILURE);
}

// A condition belongs to the model that `stream` is capturing, and is a word of device memory.
struct Condition {
    aclmdlRICondHandle handle;
    uint64_t *variable;

    explicit Condition(aclrtStream stream)
    {
        aclmdlRI model;
        CHECK(aclmdlRICaptureGetInfo(stream, nullptr, &model));
        CHECK(aclmdlRICondHandleCreate(model, 0, aclmdlRICondHandleFlag{}, &handle));
        CHECK(aclmdlRICondHandleGetCondPtr(handle, &variable));
    }
};

// Each level of nesting is captured on a stream of its own.
static aclmdlRI capture_walk(aclrtStream outer, Walk *walk)
{
    aclrtStream middle, inner;
    CHECK(aclrtCreateStream(&middle));
    CHECK(aclrtCreateStream(&inner));
    aclmdlRI graph, body, sides[2];

    CHECK(aclmdlRICaptureBegin(outer, mode));
    const Condition goes_on(outer);
    launch_is_unfinished(outer, walk, goes_on.variable);
    CHECK(aclmdlRIAddCondTask({goes_on.handle, ACL_MODEL_RI_COND_TYPE_WHILE, 1, &body}, outer, 0));

    CHECK(aclmdlRICaptureToModelRIBegin(middle, body, mode));
    const Condition is_odd(middle);
    launch_is_odd(middle, walk, is_odd.variable);
    CHECK(aclmdlRIAddCondTask({is_odd.handle, ACL_MODEL_RI_COND_TYPE_IF, 2, sides}, middle, 0));
    launch_is_unfinished(middle, walk, goes_on.variable);

    CHECK(aclmdlRICaptureToModelRIBegin(inner, sides[0], mode));
    launch_triple(inner, walk);
    CHECK(aclmdlRICaptureEnd(inner, nullptr));
    CHECK(aclmdlRICaptureToModelRIBegin(inner, sides[1], mode));
    launch_halve(inner, walk);
    CHECK(aclmdlRICaptureEnd(inner, nullptr));

    CHECK(aclmdlRICaptureEnd(middle, nullptr));
    CHECK(aclmdlRICaptureEnd(outer, &graph));
    CHECK(aclrtDestroyStream(inner));
    CHECK(aclrtDestroyStream(middle));
    return graph;
}

int main()
{
    aclrtStream stream;
    void *on_device;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&on_device, sizeof(Walk), ACL_MEM_MALLOC_HUGE_FIRST));
    aclmdlRI graph = capture_walk(stream, static_cast<Walk *>(on_device));

    bool is_right = true;
    constexpr Walk known_walks[] = {{1, 0}, {6, 8}, {27, 111}};
    for (const Walk &known : known_walks) {
        Walk walk = {known.number, 0};
        CHECK(aclrtMemcpy(on_device, sizeof(walk), &walk, sizeof(walk), ACL_MEMCPY_HOST_TO_DEVICE));
        CHECK(aclmdlRIExecuteAsync(graph, stream));
        CHECK(aclrtSynchronizeStream(stream));
        CHECK(aclrtMemcpy(&walk, sizeof(walk), on_device, sizeof(walk), ACL_MEMCPY_DEVICE_TO_HOST));
        std::printf("%" PRIu64 " reaches 1 in %" PRIu64 " steps\n", known.number, walk.steps);
        is_right &= walk.steps == known.steps;
    }

    CHECK(aclmdlRIDestroy(graph));
    CHECK(aclrtFree(on_device));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
