#include "support.h"

aclrtStream stream()
{
    static aclrtStream made;
    if (!made) {
        assert_ok(aclrtSetDevice(0));
        assert_ok(aclrtCreateStream(&made));
    }
    return made;
}

void *device_bytes(size_t size)
{
    void *block;
    stream();
    assert_ok(aclrtMalloc(&block, size, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(aclrtMemset(block, size, 0, size));
    return block;
}

const char *message()
{
    static char latest[4096];
    if (const char *text = aclGetRecentErrMsg())
        snprintf(latest, sizeof latest, "%s", text);
    return latest;
}

__global__ __aicore__ void run_body(Body body)
{
    body.call(body.closure);
}

void launch_body(uint32_t blocks, Body body)
{
    aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    run_body<<<blocks, nullptr, stream()>>>(body);
    assert_ok(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
}
