// Adds two vectors with a kernel that ascendc_library builds, through its generated header.
#include "acl/acl.h"
#include "aclrtlaunch_vector_add.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check((call), #call)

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
    constexpr uint32_t length = 1000003, blocks = 8;
    constexpr size_t size = length * sizeof(float);
    std::vector<float> x(length), y(length), z(length);
    for (uint32_t i = 0; i < length; i++) {
        x[i] = 0.5F * i;
        y[i] = i % 97;
    }

    aclrtStream stream;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    void *xDevice, *yDevice, *zDevice;
    for (void **buffer : {&xDevice, &yDevice, &zDevice})
        CHECK(aclrtMalloc(buffer, size, ACL_MEM_MALLOC_HUGE_FIRST));

    CHECK(aclrtMemcpy(xDevice, size, x.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(aclrtMemcpy(yDevice, size, y.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(ACLRT_LAUNCH_KERNEL(vector_add)(blocks, stream, xDevice, yDevice, zDevice, length));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(z.data(), size, zDevice, size, ACL_MEMCPY_DEVICE_TO_HOST));

    for (void *buffer : {xDevice, yDevice, zDevice})
        CHECK(aclrtFree(buffer));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());

    uint32_t right = 0;
    for (uint32_t i = 0; i < length; i++)
        right += z[i] == x[i] + y[i];
    std::printf("%u of %u sums are right\n", right, length);
    return right == length ? EXIT_SUCCESS : EXIT_FAILURE;
}
