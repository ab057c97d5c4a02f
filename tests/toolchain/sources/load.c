/* Runs the kernel `fill` of the binary that its argument names. */
#include "acl/acl.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    void *device;
    int value = 4;
    void *args[] = {&device, &value};
    if (argc != 2 || aclrtSetDevice(0) || aclrtMalloc(&device, sizeof value, 0) ||
        aclrtBinaryLoadFromFile(argv[1], NULL, &binary) ||
        aclrtBinaryGetFunction(binary, "fill", &function) ||
        aclrtLaunchKernelWithArgsArray(function, 1, NULL, NULL, args) || aclrtSynchronizeDevice() ||
        aclrtMemcpy(&value, sizeof value, device, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST)) {
        puts(aclGetRecentErrMsg());
        return 1;
    }
    printf("loaded %d\n", value);
    return 0;
}
