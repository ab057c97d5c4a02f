/* Loading and unloading kernel binaries. */
#include <dirent.h>
#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

#define OPTION(name, member, given)                                                                \
    (&(aclrtBinaryLoadOptions){                                                                    \
        &(aclrtBinaryLoadOption){ACL_RT_BINARY_LOAD_OPT_##name, {.member = (given)}}, 1})

static void assert_runs(aclrtBinHandle loaded, int32_t value)
{
    binary = loaded;
    add = kernel("add");
    assert_ok(launch_add(1, value, NULL));
    assert_int_equal(result(0), BIAS + INPUT + value);
}

TEST(every_way_of_loading_gives_a_binary_that_runs)
{
    set_up();
    aclrtBinHandle loaded;
    assert_int_equal(symlink(KERNELS, "核 函数.o"), 0);
    assert_ok(aclrtBinaryLoadFromFile("核 函数.o", OPTION(LAZY_LOAD, isLazyLoad, 1), &loaded));
    assert_runs(loaded, 1);

    struct bytes file = read_bytes(KERNELS);
    aclrtBinary descriptor = aclrtCreateBinary(file.data, file.size);
    assert_ok(aclrtBinaryLoad(descriptor, &loaded));
    assert_ok(aclrtDestroyBinary(descriptor));
    assert_code(aclrtDestroyBinary(descriptor), ACL_ERROR_RT_INVALID_HANDLE);
    assert_runs(loaded, 2);

    assert_ok(aclrtBinaryLoadFromData(
        file.data, file.size, OPTION(MAGIC, magic, ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE), &loaded));
    memset(file.data, 0, file.size);
    assert_runs(loaded, 3);
}

TEST(two_binaries_may_define_one_name)
{
    set_up();
    aclrtBinHandle other;
    aclrtFuncHandle negate;
    assert_ok(aclrtBinaryLoadFromFile(BINARIES "other.o", NULL, &other));
    assert_ok(aclrtBinaryGetFunction(other, "add", &negate));
    assert_ok(
        aclrtLaunchKernelWithArgsArray(negate, 1, stream, NULL, (void *[]){&(int64_t){5}, &out}));
    assert_int_equal(result(0), -5);
    assert_runs(binary, 5);
}

TEST(a_function_is_found_by_its_key)
{
    set_up();
    aclrtFuncHandle function;
    assert_ok(aclrtBinaryGetFunctionByEntry(binary, 7, &function));
    assert_ptr_equal(function, kernel("cube_7"));
    assert_ok(aclrtBinaryLoadFromFile(BINARIES "other.o", NULL, &binary));
    assert_ok(aclrtBinaryGetFunctionByEntry(binary, 0, &function));
    assert_ptr_equal(function, kernel("add"));
}

TEST(unloading_kills_the_handles_but_lets_queued_launches_finish)
{
    set_up();
    aclrtNotify gate;
    assert_ok(aclrtCreateNotify(&gate, 0));
    assert_ok(aclrtWaitAndResetNotify(gate, stream, 0));
    assert_ok(launch_add(1, 3, NULL));
    assert_ok(aclrtBinaryUnLoad(binary));
    assert_code(aclrtBinaryUnLoad(binary), ACL_ERROR_RT_INVALID_HANDLE);
    assert_code(launch_add(1, 4, NULL), ACL_ERROR_RT_INVALID_HANDLE);
    assert_ok(aclrtRecordNotify(gate, NULL));
    assert_int_equal(result(0), BIAS + INPUT + 3);
}

static int open_files(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

TEST(loading_again_and_again_leaks_no_file_and_confuses_no_binaries)
{
    set_up();
    int before = open_files();
    for (size_t i = 0; i < 20; i++) {
        size_t count;
        assert_ok(aclrtBinaryLoadFromFile(i % 2 ? KERNELS : BINARIES "other.o", NULL, &binary));
        assert_ok(aclrtFunctionGetParamCount(kernel("add"), &count));
        assert_int_equal(count, 2 + i % 2);
        assert_ok(aclrtBinaryUnLoad(binary));
    }
    assert_int_equal(open_files(), before);
}

TEST(a_global_is_the_kernels_own_variable)
{
    set_up();
    void *address;
    size_t size;
    assert_ok(aclrtBinaryGetGlobal(binary, "bias", &address, NULL));
    assert_ok(aclrtBinaryGetGlobal(binary, "bias", NULL, &size));
    assert_int_equal(size, sizeof(int32_t));
    assert_ok(aclrtMemcpy(address, size, &(int32_t){7}, size, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(launch_add(1, 0, NULL));
    assert_int_equal(result(0), INPUT + 7);
}

TEST(a_lazy_binary_reaches_the_device_on_first_use)
{
    set_up();
    void *address;
    size_t size;
    assert_ok(aclrtBinaryLoadFromFile(KERNELS, OPTION(LAZY_LOAD, isLazyLoad, 1), &binary));
    assert_ok(aclrtBinaryGetDevAddress(binary, &address, NULL));
    assert_null(address);

    kernel("add");
    assert_ok(aclrtBinaryGetDevAddress(binary, &address, &size));
    struct bytes file = read_bytes(KERNELS);
    char start[64];
    assert_int_equal(size, file.size);
    assert_ok(aclrtMemcpy(start, sizeof start, address, sizeof start, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_memory_equal(start, file.data, sizeof start);
}

struct exception {
    _Atomic int calls;
    aclrtFuncHandle function;
    uint32_t args_size;
};

static void note_exception(aclrtExceptionInfo *info, void *argument)
{
    struct exception *seen = argument;
    void *args;
    aclrtGetFuncHandleFromExceptionInfo(info, &seen->function);
    aclrtGetArgsFromExceptionInfo(info, &args, &seen->args_size);
    seen->calls++;
}

TEST(only_the_last_exception_callback_of_the_failing_binary_runs)
{
    set_up();
    static struct exception replaced, last, unrelated;
    aclrtBinHandle other;
    assert_ok(aclrtBinaryLoadFromFile(BINARIES "other.o", NULL, &other));
    assert_ok(aclrtBinarySetExceptionCallback(other, note_exception, &unrelated));
    assert_ok(aclrtBinarySetExceptionCallback(binary, note_exception, &replaced));
    assert_ok(aclrtBinarySetExceptionCallback(binary, note_exception, &last));

    assert_ok(aclrtLaunchKernelWithArgsArray(kernel("traps"), 1, stream, NULL, (void *[]){&out}));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_int_equal(last.calls, 1);
    assert_ptr_equal(last.function, kernel("traps"));
    assert_int_equal(last.args_size, 8);
    assert_int_equal(replaced.calls + unrelated.calls, 0);
}

static struct {
    aclError result;
    int32_t device;
    aclrtPtrAttributes attributes;
    int64_t argument;
} fetched;

static void fetch_arguments(aclrtExceptionInfo *info)
{
    void *args;
    uint32_t size;
    aclError err = aclrtGetArgsFromExceptionInfo(info, &args, &size);
    if (!err)
        err = aclrtPointerGetAttributes(args, &fetched.attributes);
    if (!err)
        err = aclrtMemcpy(&fetched.argument, sizeof fetched.argument, args, size,
                          ACL_MEMCPY_DEVICE_TO_HOST);
    fetched.result = err ? err : aclrtGetDevice(&fetched.device);
}

TEST(an_exception_callback_copies_the_arguments_from_the_device)
{
    set_up();
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtSetExceptionInfoCallback(fetch_arguments));
    assert_ok(
        aclrtLaunchKernelWithArgsArray(kernel("traps"), 1, NULL, NULL, (void *[]){&(int64_t){42}}));
    assert_code(aclrtSynchronizeStream(NULL), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_ok(fetched.result);
    assert_int_equal(fetched.attributes.location.type, ACL_MEM_LOCATION_TYPE_DEVICE);
    assert_int_equal(fetched.argument, 42);
    assert_int_equal(fetched.device, 1);
}

/* Offsets are those of the documented header. */
static const struct {
    size_t offset;
    unsigned char flip;
    size_t kept; /* 0 keeps all */
    const char *words;
} damages[] = {
    {0, 1, 0, "is not a kernel binary, or is damaged"},
    {8, 2, 0, "newer Belay"},
    {12, 2, 0, "checksum"},
    {22, 1, 0, "shorter than its header says"},
    {24, 1, 0, "checksum"},
    {5000, 1, 0, "checksum"},
    {0, 0, 20, "ends inside its header"},
    {0, 0, 5000, "shorter than its header says"},
};

TEST_ROWS(a_damaged_binary_is_refused, damages)
{
    struct bytes file = read_bytes(KERNELS);
    file.data[row->offset] ^= (char)row->flip;
    assert_refused(
        aclrtBinaryLoadFromData(file.data, row->kept ? row->kept : file.size, NULL, &binary),
        ACL_ERROR_RT_PARAM_INVALID, row->words);
}

static const struct {
    uint16_t machine;
    const char *words;
} foreigners[] = {
    {0x1029, "real NPU binary"},
    {EM_X86_64, "for a host CPU"},
    {EM_AARCH64, "for a host CPU"},
};

TEST_ROWS(another_kind_of_object_is_named, foreigners)
{
    Elf64_Ehdr header = {.e_ident = ELFMAG, .e_machine = row->machine};
    assert_refused(aclrtBinaryLoadFromData(&header, sizeof header, NULL, &binary),
                   ACL_ERROR_RT_PARAM_INVALID, row->words);
}

#define REFUSALS(X)                                                                                \
    X(100000, "binPath", aclrtBinaryLoadFromFile(NULL, NULL, &loaded))                             \
    X(100000, "binHandle", aclrtBinaryLoadFromFile(KERNELS, NULL, NULL))                           \
    X(107000, "missing.o", aclrtBinaryLoadFromFile("missing.o", NULL, &loaded))                    \
    X(107000, "cannot read .", aclrtBinaryLoadFromFile(".", NULL, &loaded))                        \
    X(107000, "cannot read pipe", aclrtBinaryLoadFromFile("pipe", NULL, &loaded))                  \
    X(107000, "empty.o is not a kernel", aclrtBinaryLoadFromFile("empty.o", NULL, &loaded))        \
    X(107000, "LAZY_LOAD", from_file(OPTION(LAZY_LOAD, isLazyLoad, 2)))                            \
    X(107000, "only for", from_file(OPTION(MAGIC, magic, ACL_RT_BINARY_MAGIC_ELF_AICORE)))         \
    X(107000, "CPU_KERNEL_MODE", from_file(OPTION(CPU_KERNEL_MODE, cpuKernelMode, 2)))             \
    X(207000, "AI CPU", from_file(OPTION(CPU_KERNEL_MODE, cpuKernelMode, 1)))                      \
    X(107000, "options is NULL", from_file(&(aclrtBinaryLoadOptions){0}))                          \
    X(107000, "type of load option", from_file(&(aclrtBinaryLoadOptions){&unknown, 1}))            \
    X(107000, "MAGIC is", from_data(OPTION(MAGIC, magic, 1)))                                      \
    X(107000, "CPU_KERNEL_MODE", from_data(OPTION(CPU_KERNEL_MODE, cpuKernelMode, 0)))             \
    X(207000, "AI CPU", from_data(OPTION(CPU_KERNEL_MODE, cpuKernelMode, 2)))                      \
    X(100000, "data", aclrtBinaryLoadFromData(NULL, 1, NULL, &loaded))                             \
    X(100000, "binHandle", aclrtBinaryLoadFromData("", 1, NULL, NULL))                             \
    X(107000, "length is 0", aclrtBinaryLoadFromData("", 0, NULL, &loaded))                        \
    X(100000, "NULL", aclrtBinaryLoad(NULL, &loaded))                                              \
    X(100000, "NULL", aclrtDestroyBinary(NULL))                                                    \
    X(100000, "NULL", aclrtBinaryUnLoad(NULL))                                                     \
    X(107017, "another kind", aclrtBinaryUnLoad(add))                                              \
    X(100000, "kernelName", aclrtBinaryGetFunction(binary, NULL, &function))                       \
    X(100000, "funcHandle", aclrtBinaryGetFunction(binary, "add", NULL))                           \
    X(107000, "narrow", aclrtBinaryGetFunction(binary, "ad", &function))                           \
    X(107000, "several", aclrtBinaryGetFunction(binary, "twice", &function))                       \
    X(107000, "_8", aclrtBinaryGetFunctionByEntry(binary, 8, &function))                           \
    X(107000, "AI CPU", aclrtRegisterCpuFunc(binary, "add", "Add", &function))                     \
    X(100000, "both NULL", aclrtBinaryGetGlobal(binary, "bias", NULL, NULL))                       \
    X(107042, "table", aclrtBinaryGetGlobal(binary, "table", &address, NULL))                      \
    X(107000, "binAddr", aclrtBinaryGetDevAddress(binary, NULL, &(size_t){0}))                     \
    X(100000, "callback", aclrtBinarySetExceptionCallback(binary, NULL, NULL))

static aclError from_file(aclrtBinaryLoadOptions *options)
{
    return aclrtBinaryLoadFromFile(KERNELS, options, &(aclrtBinHandle){0});
}

static aclError from_data(const aclrtBinaryLoadOptions *options)
{
    struct bytes file = read_bytes(KERNELS);
    return aclrtBinaryLoadFromData(file.data, file.size, options, &(aclrtBinHandle){0});
}

TEST(misuse_of_binaries_is_refused)
{
    set_up();
    aclrtBinHandle loaded;
    aclrtFuncHandle function;
    void *address;
    aclrtBinaryLoadOption unknown = {.type = (aclrtBinaryLoadOptionType)9};
    write_text_file("empty.o", "");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    REFUSALS(CHECK_REFUSAL)
    assert_null(aclrtCreateBinary(NULL, 1));
}

TEST(a_file_loads_without_a_context_but_its_functions_need_one)
{
    struct bytes file = read_bytes(KERNELS);
    assert_code(aclrtBinaryLoad(aclrtCreateBinary(file.data, file.size), &binary),
                ACL_ERROR_RT_CONTEXT_NULL);
    assert_ok(aclrtBinaryLoadFromFile(KERNELS, NULL, &binary));
    assert_refused(aclrtBinaryGetFunction(binary, "add", &add), ACL_ERROR_RT_PARAM_INVALID,
                   "no context");
}
