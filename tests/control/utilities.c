#include <acl/acl.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/harness.h"

TEST(float16_rounds_to_even_and_saturates)
{
    static const struct {
        float value;
        aclFloat16 half;
    } cases[] = {
        {-0.0F, 0x8000},    {1 + 0x1p-11F, 0x3c00}, {1 + 0x3p-11F, 0x3c02}, {0x1p-24F, 0x0001},
        {0x1p-25F, 0x0000}, {65520.0F, 0x7bff},     {-INFINITY, 0xfbff},    {NAN, 0x7bff},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
        assert_int_equal(aclFloatToFloat16(cases[i].value), cases[i].half);
    for (unsigned half = 0; half <= 0xffff; half++)
        if ((half & 0x7c00) != 0x7c00)
            assert_int_equal(aclFloatToFloat16(aclFloat16ToFloat((aclFloat16)half)), half);
    assert_true(aclFloat16ToFloat(0x7c00) == 65536.0F && aclFloat16ToFloat(0xfe00) == -98304.0F);
}

TEST(data_type_sizes)
{
    static const int sizes[][2] = {
        {ACL_STRING, 0},      {ACL_DT_UNDEFINED, 0},
        {ACL_INT4, 1},        {ACL_FLOAT8_E8M0, 1},
        {ACL_BF16, 2},        {ACL_COMPLEX32, 4},
        {ACL_DOUBLE, 8},      {ACL_COMPLEX128, 16},
        {ACL_FLOAT4_E2M1, 8}, {5, 8},
    };
    for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++)
        assert_int_equal(aclDataTypeSize((aclDataType)sizes[i][0]), sizes[i][1]);
}

TEST(data_buffers)
{
    char byte;
    aclDataBuffer *buffer = aclCreateDataBuffer(NULL, 0);
    assert_ok(aclUpdateDataBuffer(buffer, &byte, 0x100000007));
    assert_ptr_equal(aclGetDataBufferAddr(buffer), &byte);
    assert_int_equal(aclGetDataBufferSize(buffer), 7);
    assert_int_equal(aclGetDataBufferSizeV2(buffer), 0x100000007);
    assert_ok(aclDestroyDataBuffer(buffer));
    assert_code(aclDestroyDataBuffer(buffer), 107017);
    assert_code(aclDestroyDataBuffer(NULL), 100000);
    assert_code(aclUpdateDataBuffer(NULL, &byte, 1), 100000);
    assert_true(!aclGetDataBufferAddr(NULL) && !aclGetDataBufferSize(NULL));
}

/* `words` are NAME=value, separated by spaces. */
static void use_log_variables(const char *words)
{
    static char copy[256];
    clearenv();
    setenv("HOME", "home", 1);
    strncat(copy, words, sizeof(copy) - 1);
    for (char *word = strtok(copy, " "); word; word = strtok(NULL, " "))
        putenv(word);
}

static void log_at_every_level(const void *variables)
{
    use_log_variables(variables);
    for (int level = ACL_DEBUG; level <= ACL_ERROR; level++)
        aclAppLog((aclLogLevel)level, "f", "a.c", 7, "level %d", level);
    aclAppLog(ACL_ERROR, NULL, "a.c", 7, "dropped");
    aclrtSetDevice(99);
}

#define STDOUT "ASCEND_LOG_PRINT_TO_STDOUT=1 "

static const struct {
    const char *variables, *files; /* no files: stdout */
    int app_lines, runtime_lines;
} logs[] = {
    {"", "home/ascend/log", 1, 0},
    {"ASCEND_GLOBAL_LOG_LEVEL=3", "home/ascend/log", 1, 1},
    {"ASCEND_WORK_PATH=work", "work/log", 1, 0},
    {"ASCEND_WORK_PATH=work ASCEND_PROCESS_LOG_PATH=a/b", "a/b", 1, 1},
    {"ASCEND_LOG_PRINT_TO_STDOUT=0 ASCEND_SLOG_PRINT_TO_STDOUT=1", "home/ascend/log", 1, 1},
    {"ASCEND_SLOG_PRINT_TO_STDOUT=1", NULL, 1, 1},
    {STDOUT "ASCEND_GLOBAL_LOG_LEVEL=0", NULL, 4, 1},
    {STDOUT "ASCEND_GLOBAL_LOG_LEVEL=4", NULL, 0, 0},
    {STDOUT "ASCEND_GLOBAL_LOG_LEVEL=9", NULL, 1, 1},
    {STDOUT "ASCEND_MODULE_LOG_LEVEL=RUNTIME=4:APP=1", NULL, 3, 0},
    {STDOUT "ASCEND_MODULE_LOG_LEVEL=APP=1:RUNTIME=44", NULL, 1, 1},
    {"ASCEND_PROCESS_LOG_PATH=/dev/null/unwritable", NULL, 0, 0},
};

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST_ROWS(log_variables, logs)
{
    struct outcome outcome = run_in_child(log_at_every_level, row->variables);
    const char *text = outcome.output;
    assert_int_equal(outcome.status, 0);
    if (row->files) {
        glob_t found;
        assert_string_equal(text, "");
        assert_int_equal(chdir(row->files), 0);
        assert_int_equal(glob("debug/plog/plog-*_*.log", 0, NULL, &found), 0);
        text = read_text_file(found.gl_pathv[0]);
        globfree(&found);
    }
    assert_int_equal(count_of(text, "] APP("), row->app_lines);
    assert_int_equal(count_of(text, "[ERROR] RUNTIME("), row->runtime_lines);
    assert_int_equal(count_of(text, " f:a.c:7: \"level 3\"\n"), row->app_lines > 0);
}

TEST(a_refusal_alone_leaves_no_log_file)
{
    use_log_variables("");
    assert_code(aclrtSetDevice(99), 107001);
    assert_int_not_equal(access("home", F_OK), 0);
}

static void log_a_long_line(const void *variables)
{
    use_log_variables(variables);
    ACL_APP_LOG(ACL_ERROR, "%2000d", 1);
}

TEST(a_long_log_line_is_cut)
{
    const char *line = run_in_child(log_a_long_line, STDOUT).output;
    assert_contains(line, " ...[truncated]\n");
    assert_int_equal(strlen(strchr(strstr(line, "):"), ' ') + 1), 1023 + 1);
}
