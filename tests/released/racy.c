/* Fills a tensor with a kernel binary, doubles it, and reads it on another stream with no wait. */
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"

int main(int argc, char **argv)
{
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    aclrtStream other;
    aclOpExecutor *executor;
    uint64_t size;
    void *device, *copy, *workspace = NULL;
    int value = 4, one = 1;
    void *args[] = {&device, &value};
    if (argc != 2 || aclrtSetDevice(0) || aclrtCreateStream(&other) ||
        aclrtMalloc(&device, 32, 0) || aclrtMalloc(&copy, 32, 0))
        return 1;
    aclTensor *tensor =
        aclCreateTensor((int64_t[]){8}, 1, ACL_INT32, NULL, 0, ACL_FORMAT_ND, NULL, 0, device);
    aclScalar *alpha = aclCreateScalar(&one, ACL_INT32);
    if (aclrtBinaryLoadFromFile(argv[1], NULL, &binary) ||
        aclrtBinaryGetFunction(binary, "fill", &function) ||
        aclrtLaunchKernelWithArgsArray(function, 1, NULL, NULL, args) || aclrtSynchronizeDevice() ||
        aclnnAddGetWorkspaceSize(tensor, tensor, alpha, tensor, &size, &executor) ||
        (size && aclrtMalloc(&workspace, size, 0)) || aclnnAdd(workspace, size, executor, NULL) ||
        aclrtMemcpyAsync(copy, 32, device, 32, ACL_MEMCPY_DEVICE_TO_DEVICE, other) ||
        aclrtSynchronizeDevice() ||
        aclrtMemcpy(&value, sizeof(value), device, sizeof(value), ACL_MEMCPY_DEVICE_TO_HOST)) {
        puts(aclGetRecentErrMsg());
        return 1;
    }
    printf("doubled to %d\n", value);
    return aclDestroyTensor(tensor) || aclDestroyScalar(alpha) || aclrtFree(device) ||
           aclrtFree(copy) || (workspace && aclrtFree(workspace));
}
