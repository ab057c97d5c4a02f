#include <acl/acl.h>
#include <stdlib.h>

#include "support/harness.h"

#define CUBE ACL_RT_DEV_RES_CUBE_CORE
#define VECTOR ACL_RT_DEV_RES_VECTOR_CORE

#define assert_cores(expected, getter, ...)                                                        \
    do {                                                                                           \
        uint32_t cores;                                                                            \
        assert_ok(getter(__VA_ARGS__, &cores));                                                    \
        assert_int_equal(cores, expected);                                                         \
    } while (0)

TEST(core_limits_of_a_device)
{
    uint32_t value;
    assert_code(aclrtGetDeviceResLimit(0, CUBE, &value), 507033);
    assert_code(aclrtResetDeviceResLimit(8), 107001);
    assert_ok(aclrtSetDevice(0));
    assert_code(aclrtSetDeviceResLimit(0, CUBE, 21), 107000);
    assert_code(aclrtSetDeviceResLimit(0, (aclrtDevResLimitType)2, 1), 107000);
    assert_code(aclrtGetDeviceResLimit(0, CUBE, NULL), 100000);
    assert_ok(aclrtSetDeviceResLimit(0, CUBE, 4));
    assert_ok(aclrtSetDeviceResLimit(0, VECTOR, 21));
    assert_ok(aclrtSetDevice(0));
    assert_cores(4, aclrtGetDeviceResLimit, 0, CUBE);
    assert_ok(aclrtResetDeviceResLimit(0));
    assert_cores(20, aclrtGetDeviceResLimit, 0, CUBE);
    assert_cores(40, aclrtGetDeviceResLimit, 0, VECTOR);
}

TEST(core_limits_of_streams_and_threads)
{
    aclrtStream stream;
    uint32_t value;
    assert_code(aclrtSetStreamResLimit(NULL, CUBE, 1), 107002);
    assert_code(aclrtGetResInCurrentThread(CUBE, &value), 107002);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtSetDeviceResLimit(0, CUBE, 4));
    assert_cores(4, aclrtGetStreamResLimit, stream, CUBE);
    assert_code(aclrtSetStreamResLimit(stream, CUBE, 21), 107000);
    assert_ok(aclrtSetStreamResLimit(stream, CUBE, 8));
    assert_cores(8, aclrtGetStreamResLimit, stream, CUBE);
    assert_cores(4, aclrtGetResInCurrentThread, CUBE);

    assert_ok(aclrtUseStreamResInCurrentThread(stream));
    assert_ok(aclrtUnuseStreamResInCurrentThread(NULL));
    assert_cores(8, aclrtGetResInCurrentThread, CUBE);
    assert_cores(40, aclrtGetResInCurrentThread, VECTOR);
    assert_ok(aclrtUnuseStreamResInCurrentThread(stream));
    assert_cores(4, aclrtGetResInCurrentThread, CUBE);
    assert_ok(aclrtResetStreamResLimit(stream));
    assert_cores(4, aclrtGetStreamResLimit, stream, CUBE);

    assert_ok(aclrtSetStreamResLimit(stream, CUBE, 0));
    assert_ok(aclrtUseStreamResInCurrentThread(stream));
    assert_cores(0, aclrtGetResInCurrentThread, CUBE);
    assert_ok(aclrtDestroyStream(stream));
    assert_cores(4, aclrtGetResInCurrentThread, CUBE);
}

static const struct {
    const char *chip;
    aclrtDeviceLimit limit;
    aclError code;
    size_t given, read;
} limits[] = {
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 0, 100, 32768},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 0, 32769, 49152},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 0, 1 << 20, 1 << 20},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 100000, 1ULL << 32, 32768},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE, 0, 1025, 1032},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE, 107000, 1023, 32768},
    {"910B3", ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE, 107000, (64 << 20) + 1, 32768},
    {"910B3", ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE, 207000, 128, 0},
    {"910B3", (aclrtDeviceLimit)5, 100000, 128, 0},
    {"310P3", ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 207000, 128, 0},
    {"950PR_9579", ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE, 0, 129, 32 * 256},
    {"950PR_9579", ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE, 0, 1, 128},
    {"950PR_9579", ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE, 107000, 1024, 2 << 20},
};

TEST_ROWS(device_limits, limits)
{
    size_t value = 0;
    setenv("BELAY_CHIP", row->chip, 1);
    assert_code(aclrtDeviceSetLimit(row->limit, row->given), row->code);
    assert_int_equal(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), row->code == 107000 ? 107000 : 0);
    assert_code(aclrtDeviceGetLimit(row->limit, &value), row->read ? 0 : row->code);
    assert_int_equal(value, row->read);
}

TEST(one_simt_stack_must_remain)
{
    setenv("BELAY_CHIP", "950PR_9579", 1);
    assert_ok(aclrtDeviceSetLimit(ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE, 0));
    assert_code(aclrtDeviceSetLimit(ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE, 0), 107000);
}

static const struct {
    aclSysParamOpt option;
    int value;
    aclError process_code, context_code;
} parameters[] = {
    {ACL_OPT_DETERMINISTIC, 3, 0, 0},
    {ACL_OPT_DETERMINISTIC, 4, 107000, 107000},
    {ACL_OPT_ENABLE_DEBUG_KERNEL, 1, 0, 0},
    {ACL_OPT_STRONG_CONSISTENCY, 2, 107000, 107000},
    {ACL_OPT_STRONG_CONSISTENCY, -1, 107000, 107000},
    {ACL_OPT_ENABLE_KERNEL_EARLY_START, 1, 0, 100000},
    {(aclSysParamOpt)4, 0, 100000, 100000},
};

TEST_ROWS(system_parameter_values, parameters)
{
    int64_t value = 0;
    assert_code(aclrtSetSysParamOpt(row->option, row->value), row->process_code);
    aclrtGetSysParamOpt(row->option, &value);
    assert_int_equal(value, row->process_code ? 0 : row->value);
    assert_ok(aclrtSetDevice(0));
    assert_code(aclrtCtxSetSysParamOpt(row->option, row->value), row->context_code);
}

TEST(a_context_parameter_reaches_the_process_but_not_back)
{
    int64_t value;
    assert_code(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1), 107002);
    aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1));
    assert_code(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value), 107021);
    assert_ok(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
    assert_ok(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 2));
    assert_ok(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value));
    assert_int_equal(value, 2);
    assert_ok(aclrtSetDevice(1));
    assert_code(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value), 107021);
    assert_ok(aclrtGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value));
    assert_int_equal(value, 2);
}
