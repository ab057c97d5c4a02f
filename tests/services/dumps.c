#include <acl/acl.h>
#include <acl/acl_dump.h>
#include <aclnnop/aclnn_add.h>
#include <belay/kernel_abi.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/harness.h"

#define OPERATORS "\"dump_path\": \"out\", \"dump_op_switch\": \"on\", \"dump_list\": []"
#define EXCEPTIONS "\"dump_scene\": \"aic_err_brief_dump\""

enum {
    NPY_HEADER = 256
};

static void write_config(const char *members)
{
    char text[512];
    snprintf(text, sizeof(text), "{\"dump\": {%s}}", members);
    write_text_file("dump.json", text);
}

static void start(const char *members)
{
    unsetenv("NPU_COLLECT_PATH");
    unsetenv("ASCEND_WORK_PATH");
    write_config(members);
    assert_ok(aclInit("dump.json"));
    assert_ok(aclrtSetDevice(0));
}

/* How many files match; `first` is the contents of the first. */
static size_t find_files(const char *pattern, const char **first)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
    if (count && first)
        *first = read_text_file(found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static void *upload(const void *data, size_t size)
{
    void *block;
    assert_ok(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtMemcpy(block, size, data, size, ACL_MEMCPY_HOST_TO_DEVICE));
    return block;
}

/* Adds a 2 x 2 matrix to its transpose. */
static aclError add_transpose(void *matrix, aclDataType type)
{
    const int64_t shape[] = {2, 2}, transposed[] = {1, 2}, count[] = {4};
    float one = 1;
    aclOpExecutor *executor;
    uint64_t workspace;
    aclTensor *a = aclCreateTensor(shape, 2, type, NULL, 0, ACL_FORMAT_ND, count, 1, matrix);
    aclTensor *b = aclCreateTensor(shape, 2, type, transposed, 0, ACL_FORMAT_ND, count, 1, matrix);
    aclTensor *sum = aclCreateTensor(shape, 2, type, NULL, 0, ACL_FORMAT_ND, count, 1,
                                     upload((float[4]){0}, 16));
    assert_ok(aclnnAddGetWorkspaceSize(a, b, aclCreateScalar(&one, ACL_FLOAT), sum, &workspace,
                                       &executor));
    assert_ok(aclnnAdd(NULL, 0, executor, NULL));
    return aclrtSynchronizeStream(NULL);
}

static void add_floats(float last)
{
    assert_ok(add_transpose(upload((float[]){1, 2, 3, last}, 16), ACL_FLOAT));
}

static void assert_npy(const char *pattern, const float expected[4])
{
    const char *file = NULL;
    assert_int_equal(find_files(pattern, &file), 1);
    assert_memory_equal(file, "\x93NUMPY\1\0\xf6\0", 10);
    assert_contains(file + 10, "{'descr': '<f4', 'fortran_order': False, 'shape': (2,2,)}");
    assert_memory_equal(file + NPY_HEADER, expected, 16);
}

TEST(operators_are_dumped_as_npy)
{
    start(OPERATORS);
    add_floats(4);
    assert_npy("out/*/0/aclnnAdd.*.input.1.npy", (float[]){1, 3, 2, 4});
    assert_npy("out/*/0/aclnnAdd.*.output.0.npy", (float[]){2, 5, 5, 8});
    assert_ok(aclFinalize());
    add_floats(4);
    assert_int_equal(find_files("out/*/0/*", NULL), 3);
}

TEST(bfloat16_is_dumped_as_float)
{
    start(OPERATORS);
    assert_ok(add_transpose(upload((uint16_t[]){0x3f80, 0x4000, 0x4040, 0x4080}, 8), ACL_BF16));
    assert_npy("out/*/0/*.output.0.npy", (float[]){2, 5, 5, 8});
}

static const struct {
    const char *members;
    float last;
    size_t inputs, outputs;
} selections[] = {
    {OPERATORS ", \"dump_mode\": \"input\"", 4, 2, 0},
    {OPERATORS ", \"dump_mode\": \"output\"", 4, 0, 1},
    {"\"dump_path\": \"out\", \"dump_list\": [{}]", 4, 2, 1},
    {"\"dump_path\": \"out\", \"dump_list\": [{\"model_name\": \"resnet\"}]", 4, 0, 0},
    {"\"dump_path\": \"out\", \"dump_debug\": \"on\"", 4, 0, 0},
    {"\"dump_path\": \"out\", \"dump_debug\": \"on\"", 3e38F, 2, 1},
};

TEST_ROWS(what_a_config_selects, selections)
{
    start(row->members);
    add_floats(row->last);
    assert_int_equal(find_files("out/*/0/*.input.*", NULL), row->inputs);
    assert_int_equal(find_files("out/*/0/*.output.*", NULL), row->outputs);
}

TEST(statistics_in_place_of_elements)
{
    const char *lines = NULL;
    start(OPERATORS ", \"dump_data\": \"stats\"");
    add_floats(4);
    assert_int_equal(find_files("out/*/0/*", &lines), 1);
    assert_contains(lines,
                    "output.0\",\"count\":4,\"not_finite\":0,\"min\":2,\"max\":8,\"mean\":5}\n");
}

static const char *const bad_configs[] = {
    "\"dump_op_switch\": \"on\"",
    "\"dump_debug\": \"on\"",
    "\"dump_scene\": \"watcher\"",
    "\"dump_kernel_data\": \"all\"",
    "\"dump_scene\": \"other\"",
    "\"dump_path\": 1",
    "\"dump_path\": \"out\", \"dump_list\": []",
    "\"dump_path\": \"out\", \"dump_list\": {}",
    "\"dump_path\": \"out\", \"dump_list\": [1]",
    "\"dump_path\": \"dump.json/out\", \"dump_op_switch\": \"on\"",
    OPERATORS ", \"dump_debug\": \"on\"",
    OPERATORS ", \"dump_mode\": \"both\"",
};

TEST_ROWS(bad_dump_configs, bad_configs)
{
    write_config(*row);
    assert_code(aclInit("dump.json"), 100009);
    assert_ok(aclInit(NULL));
    assert_ok(aclmdlInitDump());
    assert_code(aclmdlSetDump("dump.json"), 100009);
}

TEST(a_dump_session)
{
    assert_code(aclmdlInitDump(), 100001);
    assert_code(aclmdlSetDump(NULL), 100001);
    assert_code(aclmdlFinalizeDump(), 100001);
    start("");
    for (int cycle = 0; cycle < 2; cycle++) {
        assert_code(aclmdlSetDump(NULL), 100045);
        assert_code(aclmdlFinalizeDump(), 100045);
        assert_null(acldumpGetPath(DATA_DUMP));
        assert_ok(aclmdlInitDump());
        assert_code(aclmdlInitDump(), 100002);
        assert_code(aclmdlSetDump(NULL), 100000);
        assert_code(aclmdlSetDump("missing.json"), 100003);
        write_text_file("dump.json", "{");
        assert_code(aclmdlSetDump("dump.json"), 100009);
        write_text_file("dump.json", "");
        assert_ok(aclmdlSetDump("dump.json"));
        write_config(OPERATORS);
        assert_ok(aclmdlSetDump("dump.json"));
        assert_contains(acldumpGetPath(DATA_DUMP), "/out");
        add_floats(4);
        assert_ok(aclmdlFinalizeDump());
        add_floats(4);
    }
    assert_int_equal(find_files("out/*/0/*.output.*", NULL), 2);
}

static float delivered[4];

static int32_t take_chunk(const acldumpChunk *chunk, int32_t size)
{
    if (size == sizeof(*chunk) + NPY_HEADER + 16 && chunk->bufLen == NPY_HEADER + 16 &&
        chunk->offset == -1 && chunk->isLastChunk && strstr(chunk->fileName, ".output.0.npy"))
        memcpy(delivered, chunk->dataBuf + NPY_HEADER, 16);
    return 0;
}

TEST(a_callback_takes_the_place_of_files)
{
    assert_code(acldumpRegCallback(NULL, 0), 500001);
    assert_code(acldumpRegCallback(take_chunk, 1), 500001);
    assert_ok(acldumpRegCallback(take_chunk, 0));
    start(OPERATORS);
    add_floats(4);
    assert_memory_equal(delivered, ((float[]){2, 5, 5, 8}), 16);
    assert_int_equal(find_files("out/*", NULL), 0);
    acldumpUnregCallback();
    add_floats(4);
    assert_int_equal(find_files("out/*/0/*", NULL), 3);
}

TEST(dumping_arguments)
{
    const char *text = NULL;
    start("");
    assert_ok(aclopStopDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS));
    assert_code(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, NULL), 500001);
    assert_code(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, ""), 500001);
    assert_code(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, "dump.json"), 500001);
    assert_code(aclopStartDumpArgs(2, "args"), 500001);
    assert_ok(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, "args"));
    assert_code(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, "args"), 500001);
    add_floats(4);
    assert_ok(aclopStopDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS));
    add_floats(4);
    assert_int_equal(find_files("args/aclnnAdd.*.json", &text), 1);
    assert_contains(text, "\"shape\":[2,2],\"strides\":[1,2]");
}

static const struct {
    const char *members, *variable, *root;
} roots[] = {
    {EXCEPTIONS, NULL, ""},
    {EXCEPTIONS ", \"dump_path\": \"out\"", NULL, "/out"},
    {EXCEPTIONS ", \"dump_path\": \"out\"", "ASCEND_WORK_PATH", "/set"},
    {"\"dump_scene\": \"lite_exception\"", "NPU_COLLECT_PATH", "/set"},
};

TEST_ROWS(where_exceptions_are_dumped, roots)
{
    char directory[256], expected[512], path[512];
    start(row->members);
    if (row->variable)
        setenv(row->variable, "set", 1);
    int length = snprintf(expected, sizeof(expected), "%s%s/extra-info/data-dump",
                          getcwd(directory, sizeof(directory)), row->root);
    assert_string_equal(acldumpGetPath(AIC_ERR_DETAIL_DUMP), expected);
    assert_null(acldumpGetPath((acldumpType)6));
    assert_code(acldumpGetExceptionInfoPath(path, (size_t)length + 2), 100000);
    assert_ok(acldumpGetExceptionInfoPath(path, (size_t)length + 3));
    assert_memory_equal(path, expected, length);
    assert_string_equal(path + length, "/0");
    assert_int_equal(access(path, W_OK), 0);
}

TEST(a_failed_operator_leaves_an_exception_dump)
{
    const char *text = NULL;
    float on_host[4] = {0};
    setenv("ASCEND_DUMP_SCENE", "aic_err_norm_dump", 1);
    start("");
    assert_code(add_transpose(on_host, ACL_FLOAT), 507035);
    assert_int_equal(find_files("extra-info/data-dump/0/exception_info.*", &text), 1);
    assert_contains(text, "aclnnAdd failed with 507035");
}

static void trap(const void *args)
{
    (void)args;
    belay_trap(__FILE__, __LINE__);
}

TEST(a_failed_kernel_leaves_the_blocks_of_its_arguments)
{
    static const struct belay_kernel kernel = {.abi_version = BELAY_KERNEL_ABI_VERSION,
                                               .name = "trapping",
                                               .entry = trap,
                                               .args_size = 16,
                                               .vector_share = 1};
    const char *text = NULL;
    start(EXCEPTIONS);
    char *args[] = {NULL, (char *)upload("whole block", 11) + 6};
    assert_ok((aclError)belay_launch(&kernel, 1, NULL, args));
    assert_code(aclrtSynchronizeStream(NULL), 507035);
    assert_int_equal(find_files("extra-info/data-dump/0/exception_info.*", &text), 1);
    assert_contains(text, "trapping failed");
    assert_contains(text, "\"argument_offset\":8,\"shape\":[]}]}\nblock");
}

static acldumpTensorInfo tensor_of(const char *text)
{
    return (acldumpTensorInfo){.tensorAddr = upload(text, strlen(text)),
                               .tensorSize = strlen(text),
                               .addrType = ACL_DUMP_ADDR_RAW,
                               .shapeNum = 1,
                               .shape = {strlen(text)}};
}

TEST(saving_needs_exception_dumps_and_a_device)
{
    char path[PATH_MAX];
    start("");
    acldumpTensorInfo tensor = tensor_of("data");
    assert_code(acldumpGetExceptionInfoPath(path, 1), 100000);
    assert_code(acldumpGetExceptionInfoPath(path, sizeof(path)), 500001);
    assert_code(acldumpSaveExceptionInfo("a/../b", NULL, &tensor, 1), 100000);
    assert_code(acldumpSaveExceptionInfo("", NULL, &tensor, 1), 100000);
    assert_code(acldumpSaveExceptionInfo("name", NULL, &tensor, 0), 100000);
    assert_code(acldumpSaveExceptionInfo("name", NULL, &tensor, 1), 500001);
    write_config(EXCEPTIONS);
    assert_ok(aclmdlInitDump());
    assert_ok(aclmdlSetDump("dump.json"));
    assert_ok(aclrtResetDevice(0));
    assert_code(acldumpGetExceptionInfoPath(path, sizeof(path)), 500001);
}

TEST(saving_tensors)
{
    const char *text = NULL;
    start(EXCEPTIONS);
    acldumpTensorInfo good[] = {tensor_of("first"), tensor_of("second")}, bad[7];
    for (size_t i = 0; i < 7; i++)
        bad[i] = good[0];
    bad[0].addrType = ACL_DUMP_ADDR_PTR;
    bad[1].placement = ACL_DUMP_PLACEMENT_HOST;
    bad[2].tensorAddr = NULL;
    bad[3].tensorSize = 0;
    bad[4].type = (acldumpTensorType)3;
    bad[5].shapeNum = 26;
    bad[6].tensorSize = 1 << 30;
    for (size_t i = 0; i < 7; i++)
        assert_code(acldumpSaveExceptionInfo("op", NULL, &bad[i], 1), 100000);

    assert_ok(acldumpSaveExceptionInfo("my..op", "a \"tag\"", good, 2));
    assert_int_equal(find_files("extra-info/data-dump/0/my..op.custom.*", &text), 1);
    assert_contains(text, "\"tag\":\"a \\\"tag\\\"\"");
    assert_contains(text, "\"shape\":[6]}]}\nfirstsecond");
}
