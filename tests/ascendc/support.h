// Lets a test write its kernel as a lambda, beside what it expects.
#pragma once

#include <initializer_list>

#include "acl/acl.h"
#include "kernel_operator.h"

#include "support/harness.h"

using namespace AscendC;

enum {
    EXCEPTION = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
    TIMEOUT = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT,
};

// The stream on device 0, both of which the first use opens.
aclrtStream stream();

// Zeroed device memory, which lasts until the test ends.
void *device_bytes(size_t size);

// The text of the latest failure.
const char *message();

template <class T>
GlobalTensor<T> tensor_at(T *address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

template <class T>
GlobalTensor<T> device_tensor(size_t count)
{
    return tensor_at(static_cast<T *>(device_bytes(count * sizeof(T))));
}

template <class T>
T fetch(const T *address)
{
    T value;
    assert_ok(aclrtMemcpy(&value, sizeof value, address, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

template <class T>
T fetch(const GlobalTensor<T> &tensor, size_t index = 0)
{
    return fetch(tensor.GetPhyAddr(index));
}

template <class T = float>
LocalTensor<T> ub(uint32_t address, uint32_t count = 64)
{
    return LocalTensor<T>(TPosition::VECCALC, address, count);
}

// The closure stays on the host, where kernels can reach it only because they are host code here.
struct Body {
    void (*call)(const void *closure);
    const void *closure;
};

void launch_body(uint32_t blocks, Body body);

template <class Lambda>
void launch(uint32_t blocks, const Lambda &lambda)
{
    launch_body(blocks,
                {[](const void *closure) { (*static_cast<const Lambda *>(closure))(); }, &lambda});
}

// Launches and waits. Inside, a failed `assert` prints its message and gives EXCEPTION.
template <class Lambda>
aclError run(uint32_t blocks, const Lambda &lambda)
{
    launch(blocks, lambda);
    return aclrtSynchronizeStream(stream());
}

// A test whose whole body is one block of a kernel.
#define KERNEL_TEST(name)                                                                          \
    static void kernel_##name();                                                                   \
    TEST(name)                                                                                     \
    {                                                                                              \
        assert_ok(run(1, [] { kernel_##name(); }));                                                \
    }                                                                                              \
    __aicore__ static void kernel_##name()
