// A model of five streams that chooses its path on the device, from a value in device memory:
//
//   head: sum = x + y, then switch -- 1 --> a: from_a = sum + x ------------> last: end marker
//                                   \- 2 --> b --> c: from_c = sum + 10 * y -/
#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check((call), #call)

namespace
{

using Values = std::array<float, 4>;

void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    std::fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    std::exit(EXIT_FAILURE);
}

// Owns device memory, which must outlive the last execution of a model that refers to it.
class Arena
{
public:
    Arena() = default;
    Arena(const Arena &) = delete;
    Arena &operator=(const Arena &) = delete;

    ~Arena()
    {
        for (void *block : blocks)
            CHECK(aclrtFree(block));
    }

    void *allocate(size_t size)
    {
        void *block;
        CHECK(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
        blocks.push_back(block);
        return block;
    }

private:
    std::vector<void *> blocks;
};

template <typename T>
class OnDevice
{
public:
    OnDevice(Arena &arena, const T &value) : address(arena.allocate(sizeof(T))) { write(value); }

    void write(const T &value) const
    {
        CHECK(aclrtMemcpy(address, sizeof(T), &value, sizeof(T), ACL_MEMCPY_HOST_TO_DEVICE));
    }

    T read() const
    {
        T value;
        CHECK(aclrtMemcpy(&value, sizeof(T), address, sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST));
        return value;
    }

    void *const address;
};

aclTensor *describe(const OnDevice<Values> &values)
{
    const int64_t length = Values().size(), stride = 1;
    return aclCreateTensor(&length, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &length, 1,
                           values.address);
}

// Queues out = left + scale * right.
void queue_add(Arena &arena, aclrtStream stream, const OnDevice<Values> &out,
               const OnDevice<Values> &left, float scale, const OnDevice<Values> &right)
{
    aclTensor *tensors[] = {describe(left), describe(right), describe(out)};
    aclScalar *alpha = aclCreateScalar(&scale, ACL_FLOAT);
    uint64_t workspace_size;
    aclOpExecutor *executor;
    CHECK(aclnnAddGetWorkspaceSize(tensors[0], tensors[1], alpha, tensors[2], &workspace_size,
                                   &executor));
    void *workspace = workspace_size ? arena.allocate(workspace_size) : nullptr;
    CHECK(aclnnAdd(workspace, workspace_size, executor, stream));

    CHECK(aclDestroyScalar(alpha));
    for (aclTensor *tensor : tensors)
        CHECK(aclDestroyTensor(tensor));
}

class SwitchModel
{
public:
    SwitchModel()
    {
        CHECK(aclmdlRIBuildBegin(&model, 0));
        for (int role = 0; role < ROLES; role++) {
            CHECK(aclrtCreateStreamWithConfig(&streams[role], 0, ACL_STREAM_PERSISTENT));
            CHECK(aclmdlRIBindStream(model, streams[role],
                                     role == HEAD ? ACL_MODEL_STREAM_FLAG_HEAD
                                                  : ACL_MODEL_STREAM_FLAG_DEFAULT));
        }
        store_tasks();
        CHECK(aclmdlRIBuildEnd(model, nullptr));
    }

    ~SwitchModel()
    {
        for (aclrtStream stream : streams)
            CHECK(aclmdlRIUnbindStream(model, stream));
        CHECK(aclmdlRIDestroy(model));
        for (aclrtStream stream : streams)
            CHECK(aclrtDestroyStream(stream));
    }

    // A branch that does not run leaves its output at zero.
    bool takes_only_branch(int32_t choice, aclrtStream launch_stream)
    {
        from_a.write({});
        from_c.write({});
        request.write(choice);
        CHECK(aclmdlRIExecuteAsync(model, launch_stream));
        CHECK(aclrtSynchronizeStream(launch_stream));

        const Values a = from_a.read(), c = from_c.read();
        std::printf("Selector %d: stream A wrote %g %g %g %g, stream C wrote %g %g %g %g\n", choice,
                    a[0], a[1], a[2], a[3], c[0], c[1], c[2], c[3]);
        return choice == 1 ? a == Values{12, 24, 36, 48} && c == Values{}
                           : a == Values{} && c == Values{111, 222, 333, 444};
    }

private:
    enum Role {
        HEAD,
        A,
        B,
        C,
        LAST,
        ROLES
    };

    // Tasks queued on a bound stream are stored in the model, not run.
    void store_tasks()
    {
        queue_add(arena, streams[HEAD], sum, x, 1, y);
        CHECK(aclrtMemcpyAsync(selector.address, sizeof(int32_t), request.address, sizeof(int32_t),
                               ACL_MEMCPY_DEVICE_TO_DEVICE, streams[HEAD]));
        CHECK(aclrtSwitchStream(selector.address, ACL_RT_EQUAL, one.address, ACL_RT_SWITCH_INT32,
                                streams[A], nullptr, streams[HEAD]));
        CHECK(aclrtSwitchStream(selector.address, ACL_RT_EQUAL, two.address, ACL_RT_SWITCH_INT32,
                                streams[B], nullptr, streams[HEAD]));

        queue_add(arena, streams[A], from_a, sum, 1, x);
        CHECK(aclrtActiveStream(streams[LAST], streams[A]));

        CHECK(aclrtActiveStream(streams[C], streams[B]));
        queue_add(arena, streams[C], from_c, sum, 10, y);
        CHECK(aclrtActiveStream(streams[LAST], streams[C]));

        CHECK(aclmdlRIEndTask(model, streams[LAST]));
    }

    Arena arena;
    OnDevice<Values> x{arena, {1, 2, 3, 4}}, y{arena, {10, 20, 30, 40}};
    OnDevice<Values> sum{arena, {}}, from_a{arena, {}}, from_c{arena, {}};
    OnDevice<int32_t> request{arena, 0}, selector{arena, 0}, one{arena, 1}, two{arena, 2};
    aclrtStream streams[ROLES]{};
    aclmdlRI model{};
};

bool takes_each_branch(aclrtStream launch_stream)
{
    SwitchModel model;
    return model.takes_only_branch(1, launch_stream) && model.takes_only_branch(2, launch_stream);
}

} // namespace

int main()
{
    constexpr int32_t device = 0;
    aclrtContext context;
    aclrtStream launch_stream;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(device));
    CHECK(aclrtCreateContext(&context, device));
    CHECK(aclrtCreateStream(&launch_stream));

    const bool passed = takes_each_branch(launch_stream);
    std::puts(passed ? "Only the chosen branch ran each time" : "The results are wrong");

    CHECK(aclrtDestroyStream(launch_stream));
    CHECK(aclrtDestroyContext(context));
    CHECK(aclrtResetDevice(device));
    CHECK(aclFinalize());
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
