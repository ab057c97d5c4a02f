#include "acl/acl.h"
#include "aclrtlaunch_first.h"
#include "aclrtlaunch_generic.h"
#include "aclrtlaunch_skipped.h"
#include "include/types.h"

#include <cstdio>

template <int Blocks>
uint32_t launch_second(void *stream, void *out);

static void *out;

static void show(const char *name, uint32_t launched)
{
    long long value = -1;
    if (launched || aclrtSynchronizeDevice() ||
        aclrtMemcpy(&value, sizeof value, out, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST))
        std::puts(aclGetRecentErrMsg());
    std::printf("%s=%lld\n", name, value);
}

int main(int argc, char **argv)
{
    if (argc != 2 || aclInit(nullptr) || aclrtSetDevice(0) ||
        aclrtMalloc(&out, 32, ACL_MEM_MALLOC_HUGE_FIRST))
        return 1;
    Tiling tiling = {2, 4};
    show("first", ACLRT_LAUNCH_KERNEL(first)(1, nullptr, out, &tiling, 0.5f, 0));
    show("second", launch_second<1>(nullptr, out));
    show("generic", aclrtlaunch_generic<int16_t, 10>(1, nullptr, out, tiling, 5));
    show("skipped", aclrtlaunch_skipped(1, nullptr, out, out, out));

    aclrtBinHandle binary;
    aclrtFuncHandle function;
    void *args[] = {&out};
    show("binary", aclrtBinaryLoadFromFile(argv[1], nullptr, &binary) ||
                       aclrtBinaryGetFunction(binary, "first", &function) ||
                       aclrtLaunchKernelWithArgsArray(function, 1, nullptr, nullptr, args));
    return aclrtResetDeviceForce(0) || aclFinalize();
}
