// A kernel writes to device memory, and the host copies the result back.
#include "acl/acl.h"

#include <cstdio>
#include <cstdlib>

#define CHECK(call) check((call), #call)

void launch_write_value(void *stream, int32_t *destination, int32_t value);

static void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    std::fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    std::exit(EXIT_FAILURE);
}

int main()
{
    constexpr int32_t device = 0;
    constexpr size_t size = 1 << 20;
    constexpr int32_t expected = 123;

    aclrtStream stream;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(device));
    CHECK(aclrtCreateStream(&stream));

    void *on_host, *on_device;
    CHECK(aclrtMallocHost(&on_host, size));
    CHECK(aclrtMalloc(&on_device, size, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemset(on_device, size, 0, size));

    // The launch only queues the kernel, and aclrtMemcpy waits for no stream.
    launch_write_value(stream, static_cast<int32_t *>(on_device), expected);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(on_host, size, on_device, size, ACL_MEMCPY_DEVICE_TO_HOST));
    const int32_t received = *static_cast<int32_t *>(on_host);
    std::printf("Destination data: %d\n", received);

    CHECK(aclrtDestroyStreamForce(stream));
    CHECK(aclrtFreeHost(on_host));
    CHECK(aclrtFree(on_device));
    CHECK(aclrtResetDeviceForce(device));
    CHECK(aclFinalize());
    return received == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
