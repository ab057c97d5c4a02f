/* Run-time compilation. */
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "acl/acl_rt_compile.h"
#include "support/harness.h"

static const char source[] = "#include \"parts/step.h\"\n"
                             "namespace maths {\n"
                             "template <int times> __global__ __aicore__ void add(__gm__ int *x)\n"
                             "{ *x += times * STEP + EXTRA; }\n"
                             "} // with no newline";

static aclrtcProg create(const char *text)
{
    aclrtcProg program;
    assert_ok(aclrtcCreateProg(&program, text, "my kernel; $x.asc", 1,
                               (const char *[]){"#define STEP 10"},
                               (const char *[]){"parts/step.h"}));
    return program;
}

TEST(instances_of_a_template_are_compiled_named_and_run)
{
    const char *expressions[] = {"maths::add<2>", "&maths::add<30>"};
    aclrtcProg program = create(source);
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtcAddNameExpr(program, expressions[i]));
    assert_ok(aclrtcCompileProg(program, 2, (const char *[]){"--npu-arch=dav-2201", "-DEXTRA=1"}));
    size_t size;
    assert_ok(aclrtcGetBinDataSize(program, &size));
    char *bytes = malloc(size);
    assert_ok(aclrtcGetBinData(program, bytes));

    aclrtBinHandle binary;
    void *device;
    int value = 0;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtBinaryLoadFromData(bytes, size, NULL, &binary));
    assert_ok(aclrtMalloc(&device, sizeof value, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(aclrtMemset(device, sizeof value, 0, sizeof value));
    for (int i = 0; i < 2; i++) {
        const char *name;
        aclrtFuncHandle function;
        assert_ok(aclrtcGetLoweredName(program, expressions[i], &name));
        assert_ok(aclrtBinaryGetFunction(binary, name, &function));
        assert_ok(aclrtLaunchKernelWithArgsArray(function, 1, NULL, NULL, (void *[]){&device}));
    }
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtMemcpy(&value, sizeof value, device, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(value, 21 + 301);
    assert_ok(aclrtFree(device));
    assert_ok(aclrtBinaryUnLoad(binary));
    assert_ok(aclrtcDestroyProg(&program));
    free(bytes);
}

TEST(a_source_with_a_mistake_gives_a_log_and_no_binary)
{
    aclrtcProg program = create("\nint x = missing;");
    size_t size;
    assert_code(aclrtcCompileProg(program, 0, NULL), 176003);
    assert_ok(aclrtcGetCompileLogSize(program, &size));
    char *log = malloc(size);
    assert_ok(aclrtcGetCompileLog(program, log));
    assert_int_equal(strlen(log) + 1, size);
    assert_contains(log, "my kernel; $x.asc:2:9");
    assert_code(aclrtcGetBinDataSize(program, &size), 176000);
    assert_ok(aclrtcDestroyProg(&program));
    free(log);
}

TEST(bad_arguments_to_the_run_time_compiler)
{
    aclrtcProg program = create(source), stale = program;
    const char *name = "../outside.h";
    assert_code(aclrtcCreateProg(&stale, NULL, "a", 0, NULL, NULL), 176001);
    assert_code(aclrtcCreateProg(&stale, "", "a", 1, &name, &name), 176001);
    assert_contains(aclGetRecentErrMsg(), "../outside.h");
    assert_code(aclrtcCompileProg(program, 1, NULL), 176001);
    assert_code(aclrtcCompileProg(program, 1, (const char *[]){"-oelsewhere"}), 176002);
    assert_code(aclrtcGetLoweredName(program, "maths::add<2>", &name), 176007);
    assert_ok(aclrtcDestroyProg(&program));
    assert_code(aclrtcCompileProg(stale, 0, NULL), 176000);
}
