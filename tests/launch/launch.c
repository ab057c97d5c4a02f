/* The forms of launch, and their attributes. */
#include <stdlib.h>

#include "fixture.h"

#define ATTRIBUTE(name, ...)                                                                       \
    {                                                                                              \
        ACL_RT_LAUNCH_KERNEL_ATTR_##name,                                                          \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define CFG(...)                                                                                   \
    (&(aclrtLaunchKernelCfg){(aclrtLaunchKernelAttr[]){__VA_ARGS__},                               \
                             sizeof((aclrtLaunchKernelAttr[]){__VA_ARGS__}) /                      \
                                 sizeof(aclrtLaunchKernelAttr)})

TEST(a_device_block_is_read_when_the_kernel_runs)
{
    set_up();
    struct add_args *args = to_device(&(struct add_args){out, in, 1}, sizeof *args);
    struct add_args *later = to_device(&(struct add_args){out + 1, in, 2}, sizeof *args);
    assert_ok(aclrtLaunchKernel(add, 1, args, sizeof *args, stream));
    assert_ok(aclrtMemcpyAsync(args, sizeof *args, later, sizeof *args, ACL_MEMCPY_DEVICE_TO_DEVICE,
                               stream));
    assert_ok(aclrtLaunchKernelV2(add, 2, args, sizeof *args,
                                  CFG(ATTRIBUTE(DATA_DUMP, .isDataDump = 1)), stream));
    assert_int_equal(result(0), BIAS + INPUT + 1);
    assert_int_equal(result(2), BIAS + INPUT + 2);
    assert_int_equal(result(3), 0);
}

TEST(a_host_block_is_copied_with_its_placeholders)
{
    setenv("BELAY_SCHEDULE", "lazy", 1);
    set_up();
    struct block {
        struct add_args args;
        int64_t input;
    } block = {{out, NULL, 5}, 70};
    aclrtPlaceHolderInfo slot = {offsetof(struct block, args.in), offsetof(struct block, input)};
    assert_ok(aclrtLaunchKernelWithHostArgs(add, 1, NULL, NULL, &block, sizeof block, &slot, 1));
    assert_null(block.args.in);
    block = (struct block){0};
    assert_int_equal(result(0), BIAS + 75);
}

TEST(an_array_of_arguments_follows_the_parameter_table)
{
    set_up();
    void *args[] = {&(uint8_t){1}, &(uint16_t){300}, &(double){20.0}, &out};
    assert_ok(aclrtLaunchKernelWithArgsArray(kernel("narrow"), 1, stream, NULL, args));
    assert_ok(aclrtLaunchKernelWithArgsArray(kernel("empty"), 1, stream, NULL, NULL));
    assert_int_equal(result(0), 321);
}

TEST(only_the_low_bits_of_the_block_count_matter)
{
    set_up();
    assert_ok(launch_add(65536 + 2, 0, NULL));
    assert_int_equal(result(1), BIAS + INPUT);
    assert_int_equal(result(2), 0);
}

TEST(a_timeout_ends_the_kernel)
{
    set_up();
    aclrtLaunchKernelCfg *cfg = CFG(ATTRIBUTE(TIMEOUT_US, .timeoutUs = {0, 0}),
                                    ATTRIBUTE(TIMEOUT_US, .timeoutUs = {20000, 0}));
    assert_ok(aclrtLaunchKernelWithArgsArray(kernel("waits"), 1, stream, cfg, (void *[]){&out}));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_TIMEOUT);
}

TEST(the_last_of_a_repeated_attribute_counts)
{
    set_up();
    assert_ok(launch_add(
        1, 0,
        CFG(ATTRIBUTE(SCHEM_MODE, .schemMode = 2), ATTRIBUTE(SCHEM_MODE, .schemMode = 1),
            ATTRIBUTE(TIMEOUT, .timeout = 0), ATTRIBUTE(DYN_UBUF_SIZE, .dynUBufSize = 64),
            ATTRIBUTE(BLOCKDIM_OFFSET, .blockDimOffset = 3))));
    assert_int_equal(result(0), BIAS + INPUT);
}

TEST(a_310p_offsets_the_blocks)
{
    set_up_chip("Ascend310P3", BINARIES "kernels_310p.o");
    aclrtLaunchKernelCfg *offset = CFG(ATTRIBUTE(BLOCKDIM_OFFSET, .blockDimOffset = 3));
    assert_ok(launch_add(1, 0, offset));
    assert_int_equal(result(0), 0);
    assert_int_equal(result(3), BIAS + INPUT);
    assert_refused(aclrtLaunchKernelWithArgsArray(kernel("mixed"), 1, stream, offset, NULL), 107000,
                   "ENGINE_TYPE");
}

TEST(a_950_gives_a_dynamic_buffer_only_to_simt_kernels)
{
    set_up_chip("Ascend950PR_9579", BINARIES "kernels_950.o");
    assert_refused(launch_add(1, 0, CFG(ATTRIBUTE(DYN_UBUF_SIZE, .dynUBufSize = 1))), 107000,
                   "SIMT");
    assert_ok(launch_add(1, 0, CFG(ATTRIBUTE(DYN_UBUF_SIZE, .dynUBufSize = 0))));
    assert_int_equal(result(0), BIAS + INPUT);
}

TEST(a_binary_runs_only_on_its_own_family)
{
    errs_on_purpose("kernel");
    set_up_chip("Ascend950PR_9579", KERNELS);
    assert_refused(launch_add(1, 0, NULL), 107000, "dav-2201");
}

TEST(a_launch_checks_the_context_then_the_stream_then_the_binary)
{
    set_up();
    assert_ok(aclrtSetDevice(1));
    assert_code(launch_add(1, 0, NULL), ACL_ERROR_RT_STREAM_CONTEXT);
    stream = NULL;
    assert_refused(launch_add(1, 0, NULL), ACL_ERROR_RT_INVALID_HANDLE, "device 1");

    kernel("add");
    out = to_device(&(int64_t){0}, sizeof *out);
    in = out;
    assert_ok(launch_add(1, 0, NULL));
    assert_int_equal(result(0), BIAS);

    assert_ok(aclrtResetDeviceForce(1));
    assert_code(launch_add(1, 0, NULL), ACL_ERROR_RT_CONTEXT_NULL);
}

#define WITH_HOST_ARGS(...) aclrtLaunchKernelWithHostArgs(add, 1, stream, NULL, __VA_ARGS__)

#define REFUSALS(X)                                                                                \
    X(100000, "NULL", aclrtLaunchKernel(NULL, 1, in, 8, stream))                                   \
    X(100000, "argsData", aclrtLaunchKernel(binary, 1, NULL, 8, stream))                           \
    X(107017, "another kind", aclrtLaunchKernel(binary, 0, in, 0, stream))                         \
    X(107017, "another kind", aclrtLaunchKernel(add, 0, in, 0, binary))                            \
    X(107000, "argsSize", aclrtLaunchKernel(add, 0, in, 0, stream))                                \
    X(107000, "numBlocks", aclrtLaunchKernelV2(add, 0, in, 8, &(aclrtLaunchKernelCfg){0}, stream)) \
    X(107000, "numBlocks", launch_add(0, 0, NULL))                                                 \
    X(100000, "hostArgs", WITH_HOST_ARGS(NULL, 8, NULL, 0))                                        \
    X(107000, "argsSize", WITH_HOST_ARGS(args, 0, NULL, 0))                                        \
    X(107000, "device memory", WITH_HOST_ARGS(out, 24, NULL, 0))                                   \
    X(107000, "placeHolderArray", WITH_HOST_ARGS(args, 24, NULL, 1))                               \
    X(107000, "offsets", WITH_HOST_ARGS(args, 24, (&(aclrtPlaceHolderInfo){24, 0}), 1))            \
    X(107000, "offsets", WITH_HOST_ARGS(args, 24, (&(aclrtPlaceHolderInfo){0, 24}), 1))            \
    X(100000, "NULL", aclrtLaunchKernelWithArgsArray(NULL, 1, stream, NULL, args))                 \
    X(107000, "parameter 0", aclrtLaunchKernelWithArgsArray(add, 1, stream, NULL, NULL))           \
    X(107000, "parameter 2", aclrtLaunchKernelWithArgsArray(add, 1, stream, NULL, args))           \
    X(100000, "numBlocks", aclrtLaunchKernelWithArgsArray(kernel("empty"), 0, stream, NULL, NULL)) \
    X(207000, "SIMT", aclrtLaunchSIMTKernelWithArgsArray(add, one, one, 0, stream, NULL, args))    \
    X(207000, "SIMT",                                                                              \
      aclrtLaunchSIMTKernelWithHostArgs(add, one, one, 0, stream, NULL, args, 24, NULL, 0))        \
    X(107000, "attrs is NULL", launch_add(1, 0, &(aclrtLaunchKernelCfg){0}))                       \
    X(107000, "no launch attribute", launch_add(1, 0, CFG({.id = (aclrtLaunchKernelAttrId)10})))   \
    X(107000, "no launch attribute", launch_add(1, 0, CFG({.id = (aclrtLaunchKernelAttrId)0})))    \
    X(107000, "SCHEM_MODE", launch_add(1, 0, CFG(ATTRIBUTE(SCHEM_MODE, .schemMode = 2))))          \
    X(107000, "PREFETCH",                                                                          \
      launch_add(1, 0, CFG(ATTRIBUTE(BLOCK_TASK_PREFETCH, .isBlockTaskPrefetch = 2))))             \
    X(107000, "DATA_DUMP", launch_add(1, 0, CFG(ATTRIBUTE(DATA_DUMP, .isDataDump = 2))))           \
    X(107000, "PROFILING",                                                                         \
      launch_add(1, 0, CFG(ATTRIBUTE(ENABLE_PROFILING, .enableProfiling = 2))))                    \
    X(107000, "not both", launch_add(1, 0, CFG(ATTRIBUTE(TIMEOUT, 0), ATTRIBUTE(TIMEOUT_US, 0))))

TEST(a_refused_launch_runs_nothing)
{
    set_up();
    void *args[] = {&out, &in, NULL};
    dim3 one = {1, 1, 1};
    REFUSALS(CHECK_REFUSAL)
    assert_int_equal(result(0), 0);
}
