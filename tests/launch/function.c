/* Questions about kernels, and device variables. */
#include "fixture.h"
#include "program.h"

static const struct {
    const char *name;
    int64_t type, ratio, schedule;
    bool has_cube, has_vector;
} kinds[] = {
    {"add", ACL_KERNEL_TYPE_VECTOR, 0, 0, false, true},
    {"cube_7", ACL_KERNEL_TYPE_CUBE, 0, 0, true, false},
    {"mixed", ACL_KERNEL_TYPE_MIX, 0x10002, 1, true, true},
};

static int64_t attribute(aclrtFuncHandle function, aclrtFuncAttribute which)
{
    int64_t value = INT64_C(5) << 32;
    assert_ok(aclrtGetFunctionAttribute(function, which, &value));
    return value;
}

TEST_ROWS(a_function_describes_itself, kinds)
{
    set_up();
    aclrtFuncHandle function = kernel(row->name);
    assert_ptr_equal(function, kernel(row->name));
    assert_int_equal(attribute(function, ACL_FUNC_ATTR_KERNEL_TYPE), row->type);
    assert_int_equal(attribute(function, ACL_FUNC_ATTR_KERNEL_SCHED_MODE), row->schedule);
    assert_int_equal(attribute(function, ACL_FUNC_ATTR_KERNEL_RATIO),
                     INT64_C(5) << 32 | row->ratio);

    char name[7];
    aclrtBinHandle owner;
    assert_ok(aclrtGetFunctionName(function, sizeof name, name));
    assert_string_equal(name, row->name);
    assert_ok(aclrtFunctionGetBinary(function, &owner));
    assert_ptr_equal(owner, binary);

    void *cube, *vector;
    size_t cube_size, vector_size, dynamic = 1;
    assert_ok(aclrtGetFunctionAddr(function, &cube, &vector));
    assert_ok(aclrtGetFunctionSize(function, &cube_size, &vector_size));
    assert_int_equal(cube != NULL, row->has_cube);
    assert_int_equal(vector != NULL, row->has_vector);
    assert_int_equal(cube_size > 0, row->has_cube);
    assert_int_equal(vector_size > 0, row->has_vector);
    assert_in_range(cube_size + vector_size, 1, 20000);
    assert_ok(aclrtFunctionGetAvailDynUbufPerBlock(function, 0, &dynamic));
    assert_int_equal(dynamic, 0);
}

TEST(parameters_are_aligned_to_at_least_four_bytes)
{
    static const size_t offsets[] = {0, 4, 8, 16}, sizes[] = {1, 2, 8, 8};
    set_up();
    size_t count, offset, size;
    assert_ok(aclrtFunctionGetParamCount(kernel("narrow"), &count));
    assert_int_equal(count, 4);
    for (size_t i = 0; i < count; i++) {
        assert_ok(aclrtFunctionGetParamInfo(kernel("narrow"), i, &offset, NULL));
        assert_ok(aclrtFunctionGetParamInfo(kernel("narrow"), i, NULL, &size));
        assert_int_equal(offset, offsets[i]);
        assert_int_equal(size, sizes[i]);
    }
}

TEST(a_kernel_of_the_program_is_named_by_its_address)
{
    set_up();
    aclrtFuncHandle function, again;
    aclrtBinHandle program;
    assert_ok(aclrtGetFuncBySymbol(total, &function));
    assert_ok(aclrtGetFuncBySymbol(total, &again));
    assert_ptr_equal(function, again);
    assert_ok(aclrtLaunchKernelWithHostArgs(function, 1, stream, NULL, &out, sizeof out, NULL, 0));
    assert_int_equal(result(0), 10);
    assert_ok(aclrtLaunchKernelWithArgsArray(total, 1, stream, NULL, (void *[]){&out}));
    assert_int_equal(result(0), 19);

    assert_ok(aclrtFunctionGetBinary(function, &program));
    assert_refused(aclrtBinaryUnLoad(program), ACL_ERROR_RT_PARAM_INVALID, "part of the program");
}

TEST(each_device_has_one_synchronization_address)
{
    set_up();
    void *first, *again, *second;
    aclrtPtrAttributes where;
    assert_ok(aclrtGetHardwareSyncAddr(&first));
    assert_ok(aclrtGetHardwareSyncAddr(&again));
    assert_ptr_equal(first, again);
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtGetHardwareSyncAddr(&second));
    assert_ok(aclrtPointerGetAttributes(second, &where));
    assert_int_equal(where.location.id, 1);
}

TEST(a_950_has_no_synchronization_address)
{
    set_up_chip("Ascend950PR_9579", BINARIES "kernels_950.o");
    assert_code(aclrtGetHardwareSyncAddr(&(void *){0}), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

static int32_t element(size_t index)
{
    int32_t value;
    assert_ok(aclrtMemcpyFromSymbol(&value, sizeof value, table, sizeof value, index * sizeof value,
                                    ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

TEST(host_and_kernel_share_a_variable)
{
    set_up();
    size_t size;
    void *address;
    int32_t *pinned;
    assert_ok(aclrtGetSymbolSize(table, &size));
    assert_int_equal(size, sizeof table);
    assert_ok(aclrtMallocHost((void **)&pinned, sizeof table));
    pinned[0] = 300;

    assert_ok(aclrtMemcpyToSymbol(table, &(int32_t){20}, 4, 4, ACL_MEMCPY_DEFAULT));
    assert_ok(aclrtMemcpyToSymbolAsync(table, pinned, 4, 8, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
    assert_ok(launch_total(out));
    assert_ok(aclrtMemcpyFromSymbolAsync(pinned + 1, 4, table, 4, 0, ACL_MEMCPY_DEFAULT, NULL));
    assert_int_equal(result(0), 1 + 20 + 300 + 4);
    assert_int_equal(pinned[1], 10);

    assert_ok(aclrtGetSymbolAddress(table, &address));
    assert_ok(aclrtMemset(address, size, 0, size));
    assert_int_equal(element(3), 0);
}

TEST(each_device_has_its_own_instance_until_it_is_reset)
{
    set_up();
    assert_ok(launch_total(out));
    assert_int_equal(result(0), 10);
    assert_ok(aclrtSetDevice(1));
    assert_int_equal(element(0), 1);
    assert_ok(aclrtSetDevice(0));
    assert_int_equal(element(0), 10);
    assert_ok(aclrtResetDeviceForce(0));
    assert_ok(aclrtSetDevice(0));
    assert_int_equal(element(0), 1);
}

#define TO_DEVICE ACL_MEMCPY_HOST_TO_DEVICE
#define TO_HOST ACL_MEMCPY_DEVICE_TO_HOST

#define REFUSALS(X)                                                                                \
    X(100000, "symbol", aclrtGetFuncBySymbol(NULL, &address))                                      \
    X(107044, "__global__", aclrtGetFuncBySymbol(table, &address))                                 \
    X(107044, "__global__", (aclError)launch_host_function())                                      \
    X(107000, "NULL", aclrtFunctionGetBinary(NULL, &address))                                      \
    X(107000, "NULL", aclrtFunctionGetBinary(add, NULL))                                           \
    X(107000, "NULL", aclrtGetFunctionName(NULL, 8, text))                                         \
    X(100000, "NULL", aclrtGetFunctionName(add, 8, NULL))                                          \
    X(107000, "take 4 bytes", aclrtGetFunctionName(add, 3, text))                                  \
    X(107017, "another kind", aclrtGetFunctionName(binary, 8, text))                               \
    X(100000, "NULL", aclrtGetFunctionAddr(add, NULL, &address))                                   \
    X(107000, "NULL", aclrtGetFunctionSize(add, &size, NULL))                                      \
    X(107000, "NULL", aclrtGetFunctionSize(NULL, &size, &size))                                    \
    X(100000, "NULL", aclrtGetFunctionAttribute(add, ACL_FUNC_ATTR_KERNEL_TYPE, NULL))             \
    X(107000, "attribute", aclrtGetFunctionAttribute(add, (aclrtFuncAttribute)0, &(int64_t){0}))   \
    X(100000, "NULL", aclrtFunctionGetParamCount(NULL, &size))                                     \
    X(107017, "not a handle", aclrtFunctionGetParamCount(text, &size))                             \
    X(100000, "both NULL", aclrtFunctionGetParamInfo(add, 0, NULL, NULL))                          \
    X(107000, "has 3 parameters", aclrtFunctionGetParamInfo(add, 3, &size, NULL))                  \
    X(100000, "flags", aclrtFunctionGetAvailDynUbufPerBlock(add, 1, &size))                        \
    X(107000, "NULL", aclrtGetHardwareSyncAddr(NULL))                                              \
    X(100000, "NULL", aclrtGetSymbolAddress(NULL, &address))                                       \
    X(100000, "NULL", aclrtGetSymbolAddress(table, NULL))                                          \
    X(107043, "__gm__", aclrtGetSymbolAddress(table + 1, &address))                                \
    X(107043, "__gm__", aclrtGetSymbolSize(total, &size))                                          \
    X(100000, "NULL", aclrtMemcpyToSymbol(table, NULL, 4, 0, TO_DEVICE))                           \
    X(100000, "kind", aclrtMemcpyToSymbol(text, text, 4, 0, TO_HOST))                              \
    X(107043, "__gm__", aclrtMemcpyToSymbol(text, text, 4, 100, TO_DEVICE))                        \
    X(100000, "do not fit", aclrtMemcpyToSymbol(table, text, 4, 13, TO_DEVICE))                    \
    X(100000, "do not fit", aclrtMemcpyToSymbolAsync(table, text, 4, SIZE_MAX, TO_DEVICE, stream)) \
    X(100000, "NULL", aclrtMemcpyFromSymbol(NULL, 4, table, 4, 0, TO_HOST))                        \
    X(100000, "dstMax", aclrtMemcpyFromSymbol(text, 3, table, 4, 0, TO_HOST))                      \
    X(100000, "kind", aclrtMemcpyFromSymbolAsync(text, 4, table, 4, 0, TO_DEVICE, stream))

TEST(misuse_of_functions_and_variables_is_refused)
{
    set_up();
    char text[8] = "";
    void *address;
    size_t size;
    REFUSALS(CHECK_REFUSAL)
    assert_ok(aclrtMemcpyToSymbol(NULL, NULL, 0, 0, TO_HOST));
    assert_ok(aclrtMemcpyFromSymbolAsync(NULL, 0, NULL, 0, 0, TO_DEVICE, stream));
}
