/* Copies back what a queued fill writes. With no argument it forgets to wait for the fill. */
#include <acl/acl.h>

int main(int argc, char **argv)
{
    (void)argv;
    aclrtStream stream;
    void *block;
    char byte;
    return aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
           aclrtMalloc(&block, 1, ACL_MEM_MALLOC_HUGE_FIRST) ||
           aclrtMemsetAsync(block, 1, 7, 1, stream) ||
           (argc > 1 && aclrtSynchronizeStream(stream)) ||
           aclrtMemcpy(&byte, 1, block, 1, ACL_MEMCPY_DEVICE_TO_HOST) ||
           aclrtSynchronizeStream(stream) || aclrtFree(block) || aclrtDestroyStream(stream) ||
           aclrtResetDevice(0) || aclFinalize();
}
