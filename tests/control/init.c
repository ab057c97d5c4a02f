#include <acl/acl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/harness.h"

static aclError init_with(const char *text)
{
    write_text_file("acl.json", text);
    return aclInit("acl.json");
}

TEST(a_repeated_init_fails_and_still_counts)
{
    uint64_t count = 9;
    assert_ok(aclInit(NULL));
    assert_code(aclInit("no such file"), 100002);
    assert_code(aclInit(NULL), 100002);
    for (uint64_t expected = 3; expected-- > 0;) {
        assert_ok(aclFinalizeReference(&count));
        assert_int_equal(count, expected);
    }
    count = 9;
    assert_code(aclFinalizeReference(&count), 100037);
    assert_int_equal(count, 0);
}

TEST(finalize_ends_every_init_at_once)
{
    assert_code(aclFinalizeReference(NULL), 100037);
    assert_ok(aclFinalize());
    assert_code(aclFinalize(), 100037);
    assert_ok(aclInit(""));
    assert_code(aclInit(""), 100002);
    assert_ok(aclFinalize());
    assert_code(aclFinalize(), 100037);
}

TEST(finalize_closes_no_device)
{
    int32_t device = -1;
    assert_ok(aclInit(NULL));
    assert_code(aclrtGetDevice(&device), 107002);
    assert_ok(aclrtSetDevice(3));
    assert_ok(aclFinalize());
    assert_ok(aclrtGetDevice(&device));
    assert_int_equal(device, 3);
}

TEST(a_later_init_needs_the_first_config)
{
    assert_code(init_with("{"), 100006);
    assert_ok(aclInit(NULL));
    assert_ok(aclFinalize());
    assert_code(init_with("{}"), 100000);
    assert_ok(init_with(""));
    assert_ok(aclFinalize());
    assert_ok(aclInit(""));
}

static void *init_on_thread(void *result)
{
    *(aclError *)result = aclInit(NULL);
    return NULL;
}

TEST(one_of_many_racing_inits_wins)
{
    enum {
        THREADS = 8
    };
    pthread_t threads[THREADS];
    aclError results[THREADS];
    int winners = 0;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, init_on_thread, &results[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        winners += results[i] == 0;
    }
    uint64_t count;
    assert_ok(aclFinalizeReference(&count));
    assert_int_equal(winners, 1);
    assert_int_equal(count, THREADS - 1);
}

static const struct {
    const char *text;
    aclError code;
    const char *words;
} configs[] = {
    {"{}", 0, NULL},
    {"{\"unknown\": [1, {\"a\": null}]}", 0, NULL},
    {"\xef\xbb\xbf", 0, NULL},
    {"\xef\xbb\xbf\r\n{\r\n\t\"err_msg_mode\" :\t\"1\"\r\n\r\n}\r\n\r\n", 0, NULL},
    {"\xff\xfe{", 100006, "UTF-16"},
    {"{\n\"a\": 1,\n}", 100006, "line 3"},
    {"{\"a\": \"\xd6\xd0\"}", 100006, "UTF-8"},
    {"[[[[[[[[[[]]]]]]]]]]", 0, NULL},
    {"[[[[[[[[[[[]]]]]]]]]]]", 100006, "10 levels"},
    {"{\"a\": \"{{{{{{{{{{\"}", 100006, "10 levels"},
    {"{\"err_msg_mode\": 1}", 100000, "err_msg_mode"},
    {"{\"err_msg_mode\": \"2\", \"dump\": 1}", 100000, "0|1"},
    {"{\"dump\": 1, \"StackSize\": {\"aicore_stack_size\": \"\"}}", 100009, "object"},
    {"{\"StackSize\": {\"aicore_stack_size\": \"1\"}}", 500001, "a number"},
    {"{\"StackSize\": {\"simt_stack_size\": \"ignored\"}}", 0, NULL},
    {"{\"defaultDevice\": {\"default_device\": 0}}", 500001, "in quotes"},
    {"{\"defaultDevice\": {\"default_device\": \"01\"}}", 500001, "default_device"},
    {"{\"defaultDevice\": {\"default_device\": \"-1\"}}", 500001, "default_device"},
    {"{\"defaultDevice\": {\"default_device\": \"\"}}", 500001, "default_device"},
    {"{\"defaultDevice\": {\"default_device\": \"8\"}}", 107001, "no device 8"},
    {"{\"simd_printf_fifo_size_per_core\": 0}", 500001, "positive integer"},
    {"{\"simd_printf_fifo_size_per_core\": 2048.5}", 500001, "positive integer"},
    {"{\"simd_printf_fifo_size_per_core\": 1023}", 107000, "1024"},
    {"{\"simd_printf_fifo_size_per_core\": 99999999999}", 107000, "4 GiB"},
    {"{\"simt_printf_fifo_size\": 1}", 0, NULL},
    {"{\"acl_graph\": {\"event_mode\": \"1\"}}", 0, NULL},
    {"{\"acl_graph\": {\"event_mode\": \"2\"}}", 100000, "event_mode"},
    {"{\"profiler\": \"on\"}", 100000, "object"},
    {"{\"profiler\": {\"switch\": \"yes\"}}", 100000, "off|on"},
    {"{\"profiler\": {\"switch\": \"on\", \"output\": \"acl.json/x\"}}", 100000, "acl.json/x"},
};

TEST_ROWS(config_files, configs)
{
    assert_code(init_with(row->text), row->code);
    if (row->code) {
        assert_contains(aclGetRecentErrMsg(), row->words);
        assert_ok(aclInit(NULL));
    }
}

TEST(unusable_config_files)
{
    assert_code(aclInit("missing.json"), 100003);
    assert_contains(aclGetRecentErrMsg(), "missing.json: No such file");
    assert_code(aclInit("."), 100003);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_code(aclInit("pipe"), 100003);
    assert_contains(aclGetRecentErrMsg(), "not a regular file");
    write_text_file("large", "{}");
    assert_int_equal(truncate("large", (10 << 20) + 1), 0);
    assert_code(aclInit("large"), 100003);
    assert_contains(aclGetRecentErrMsg(), "10 MiB");
}

TEST(the_config_sets_limits_only_if_all_of_it_is_good)
{
    size_t bytes;
    assert_code(init_with("{\"StackSize\": {\"aicore_stack_size\": 90000}, \"profiler\": 1}"),
                100000);
    assert_ok(aclrtDeviceGetLimit(ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, &bytes));
    assert_int_equal(bytes, 32768);
    assert_ok(init_with("{\"StackSize\": {\"aicore_stack_size\": 40000},"
                        " \"simd_printf_fifo_size_per_core\": 2049}"));
    assert_ok(aclrtDeviceGetLimit(ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, &bytes));
    assert_int_equal(bytes, 49152);
    assert_ok(aclrtDeviceGetLimit(ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE, &bytes));
    assert_int_equal(bytes, 2056);
}

TEST(the_default_device_opens_on_first_need)
{
    int32_t device, active;
    aclrtStream stream;
    assert_ok(init_with("{\"defaultDevice\": {\"default_device\": \"2\"}}"));
    assert_ok(aclrtGetDevice(&device));
    assert_ok(aclrtGetPrimaryCtxState(2, NULL, &active));
    assert_int_equal(device, 2);
    assert_false(active);
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtResetDevice(2));
    assert_code(aclrtResetDevice(2), 507007);
    assert_ok(aclFinalize());
    assert_code(aclrtCreateStream(&stream), 107002);
}

static void *fail_on_thread(void *unused)
{
    aclrtSetDevice(99);
    return unused;
}

static const struct {
    const char *config;
    bool shared;
} message_modes[] = {{"{\"err_msg_mode\": \"0\"}", false}, {"{\"err_msg_mode\": \"1\"}", true}};

TEST_ROWS(error_text_may_be_shared, message_modes)
{
    pthread_t thread;
    assert_ok(init_with(row->config));
    pthread_create(&thread, NULL, fail_on_thread, NULL);
    pthread_join(thread, NULL);
    assert_int_equal(aclGetRecentErrMsg() != NULL, row->shared);
}

static char calls[256];
static aclError verdict;

static aclError on_finalize(void *name)
{
    snprintf(calls + strlen(calls), sizeof(calls) - strlen(calls), "%s ", (char *)name);
    return verdict;
}

static aclError on_init(const char *text, size_t size, void *name)
{
    snprintf(calls + strlen(calls), sizeof(calls) - strlen(calls), "%zu%s", size, text);
    return on_finalize(name);
}

static void register_all(void)
{
    static const struct {
        aclRegisterCallbackType type;
        char *name;
    } all[] = {
        {ACL_REG_TYPE_OTHER, "first"},         {ACL_REG_TYPE_OTHER, "second"},
        {ACL_REG_TYPE_ACL_DVPP, "dvpp"},       {ACL_REG_TYPE_ACL_OP_EXECUTOR, "executor"},
        {ACL_REG_TYPE_ACL_MODEL, "model"},     {ACL_REG_TYPE_ACL_OP_COMPILER, "compiler"},
        {ACL_REG_TYPE_ACL_TDT_QUEUE, "queue"},
    };
    for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++) {
        assert_ok(aclInitCallbackRegister(all[i].type, on_init, all[i].name));
        assert_ok(aclFinalizeCallbackRegister(all[i].type, on_finalize, all[i].name));
    }
}

TEST(callbacks_run_in_order_in_every_cycle)
{
    register_all();
    for (int cycle = 0; cycle < 2; cycle++) {
        *calls = '\0';
        assert_ok(aclInit(NULL));
        assert_ok(aclFinalize());
        assert_string_equal(calls, "0model 0dvpp 0first 0second compiler model dvpp first second ");
    }
}

TEST(init_callbacks_get_the_config)
{
    register_all();
    assert_ok(init_with("{}"));
    assert_string_equal(calls, "2{}model 2{}executor 2{}dvpp 2{}first 2{}second ");
    *calls = '\0';
    verdict = 7;
    assert_ok(aclInitCallbackRegister(ACL_REG_TYPE_ACL_RETR, on_init, "late"));
    assert_string_equal(calls, "2{}late ");
}

TEST(a_failing_callback_leaves_the_count_alone)
{
    register_all();
    verdict = 7;
    assert_code(aclInit(NULL), 7);
    assert_string_equal(calls, "0model ");
    verdict = 0;
    assert_ok(aclInit(NULL));
    verdict = 8;
    uint64_t count;
    assert_code(aclFinalize(), 8);
    assert_code(aclFinalizeReference(&count), 8);
    assert_int_equal(count, 1);
}

TEST(registering_callbacks)
{
    assert_code(aclInitCallbackRegister(ACL_REG_TYPE_OTHER, NULL, NULL), 100000);
    assert_code(aclFinalizeCallbackUnRegister(ACL_REG_TYPE_OTHER, NULL), 100000);
    assert_code(aclInitCallbackUnRegister(ACL_REG_TYPE_OTHER, on_init), 500000);
    register_all();
    assert_code(aclInitCallbackRegister(ACL_REG_TYPE_ACL_MODEL, on_init, NULL), 500000);
    assert_code(aclFinalizeCallbackRegister(ACL_REG_TYPE_ACL_DVPP, on_finalize, NULL), 500000);
    assert_ok(aclInitCallbackUnRegister(ACL_REG_TYPE_OTHER, on_init));
    assert_ok(aclFinalizeCallbackUnRegister(ACL_REG_TYPE_ACL_MODEL, on_finalize));
    assert_ok(aclInit(NULL));
    assert_ok(aclFinalize());
    assert_string_equal(calls, "0model 0dvpp 0second compiler dvpp first second ");
}

static aclError finalize_again(void *unused)
{
    (void)unused;
    return aclFinalize();
}

TEST(a_callback_cannot_recurse_for_ever)
{
    assert_ok(aclInit(NULL));
    assert_ok(aclFinalizeCallbackRegister(ACL_REG_TYPE_OTHER, finalize_again, NULL));
    assert_code(aclFinalize(), 500000);
}
