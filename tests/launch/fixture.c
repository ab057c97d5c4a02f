#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

aclrtStream stream;
aclrtBinHandle binary;
aclrtFuncHandle add;
int64_t *out, *in;

void set_up_chip(const char *chip, const char *path)
{
    setenv("BELAY_CHIP", chip, 1);
    assert_ok(aclInit(NULL));
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtBinaryLoadFromFile(path, NULL, &binary));
    add = kernel("add");
    out = to_device((int64_t[OUT_COUNT]){0}, sizeof(int64_t[OUT_COUNT]));
    in = to_device(&(int64_t){INPUT}, sizeof *in);
}

void set_up(void)
{
    set_up_chip("Ascend910B3", KERNELS);
}

aclrtFuncHandle kernel(const char *name)
{
    aclrtFuncHandle function;
    assert_ok(aclrtBinaryGetFunction(binary, name, &function));
    return function;
}

void *to_device(const void *bytes, size_t size)
{
    void *device;
    assert_ok(aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtMemcpy(device, size, bytes, size, ACL_MEMCPY_HOST_TO_DEVICE));
    return device;
}

int64_t result(size_t index)
{
    int64_t value;
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(
        aclrtMemcpy(&value, sizeof value, out + index, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

aclError launch_add(uint32_t blocks, int32_t value, aclrtLaunchKernelCfg *cfg)
{
    struct add_args args = {out, in, value};
    return aclrtLaunchKernelWithHostArgs(add, blocks, stream, cfg, &args, sizeof args, NULL, 0);
}

struct bytes read_bytes(const char *path)
{
    static char data[4 << 20];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(data, 1, sizeof data, file);
    assert_true(feof(file));
    fclose(file);
    return (struct bytes){data, size};
}
