#include <acl/acl.h>
#include <acl/acl_prof.h>
#include <aclnnop/aclnn_zero.h>
#include <profiling/aprof_pub.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/harness.h"

static int ends[2];

static aclprofSubscribeConfig *config_for_pipe(void)
{
    assert_int_equal(pipe(ends), 0);
    return aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
}

TEST(subscribing_and_unsubscribing)
{
    char byte;
    assert_null(aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, NULL));
    assert_null(aclprofCreateSubscribeConfig(2, ACL_AICORE_NONE, ends));
    aclprofSubscribeConfig *config = config_for_pipe();
    assert_code(aclprofModelSubscribe(0, config), 100011);
    assert_code(aclprofModelUnSubscribe(0), 100011);
    assert_ok(MsprofSetDeviceIdByGeModelIdx(0, 0));
    assert_ok(MsprofSetDeviceIdByGeModelIdx(1, 0));
    assert_ok(aclprofInit("out", 3));
    assert_code(aclprofModelSubscribe(0, config), 148047);
    assert_ok(aclprofFinalize());

    assert_ok(aclprofModelSubscribe(0, config));
    assert_code(aclprofModelSubscribe(0, config), 148046);
    assert_ok(aclprofModelSubscribe(1, config));
    assert_code(aclprofInit("out", 3), 148047);
    assert_code(aclprofStart(NULL), 148047);
    assert_code(aclprofFinalize(), 148047);
    assert_ok(aclprofModelUnSubscribe(0));
    assert_int_not_equal(ends[1], -1);
    assert_ok(aclprofModelUnSubscribe(1));
    assert_int_equal(ends[1], -1);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    assert_ok(aclprofDestroySubscribeConfig(config));
    assert_ok(aclprofInit("out", 3));
}

static aclmdlRI build_model_of_one_operator(void)
{
    const int64_t shape[] = {16};
    aclmdlRI model;
    aclrtStream stream;
    aclOpExecutor *executor;
    uint64_t workspace;
    void *block;
    assert_ok(aclrtMalloc(&block, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    aclTensor *tensor =
        aclCreateTensor(shape, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 1, block);
    assert_ok(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_PERSISTENT));
    assert_ok(aclmdlRIBuildBegin(&model, 0));
    assert_ok(aclmdlRIBindStream(model, stream, ACL_MODEL_STREAM_FLAG_HEAD));
    assert_ok(aclnnInplaceZeroGetWorkspaceSize(tensor, &workspace, &executor));
    assert_ok(aclnnInplaceZero(NULL, 0, executor, stream));
    assert_ok(aclmdlRIEndTask(model, stream));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    return model;
}

enum {
    RUNS = 400
}; /* more records than a pipe holds */

static char records[RUNS * 1024];
static size_t size;

static void *read_to_end(void *unused)
{
    for (ssize_t got; (got = read(ends[0], records + size, sizeof(records) - size)) > 0;)
        size += (size_t)got;
    return unused;
}

TEST(each_operator_of_a_model_writes_a_record)
{
    uint32_t id, count;
    pthread_t reader;
    assert_ok(aclrtSetDevice(0));
    aclmdlRI model = build_model_of_one_operator();
    assert_ok(aclmdlRIGetId(model, &id));
    assert_ok(MsprofSetDeviceIdByGeModelIdx(id, 0));
    assert_ok(aclprofModelSubscribe(id, config_for_pipe()));
    for (int i = 0; i < RUNS; i++)
        assert_ok(aclmdlRIExecute(model, -1));
    pthread_create(&reader, NULL, read_to_end, NULL);
    assert_ok(aclprofModelUnSubscribe(id));
    pthread_join(reader, NULL);

    char text[ACL_PROF_MAX_OP_NAME_LEN];
    size_t length;
    assert_ok(aclprofGetOpDescSize(&length));
    assert_ok(aclprofGetOpNum(records, size, &count));
    assert_true(count == RUNS && size == RUNS * length);
    assert_ok(aclprofGetOpNameLen(records, size, 1, &length));
    assert_code(aclprofGetOpName(records, size, 1, text, length - 1), 100000);
    assert_ok(aclprofGetOpName(records, size, 1, text, length));
    assert_string_equal(text, "aclnnInplaceZero");
    assert_ok(aclprofGetOpTypeLen(records, size, 1, &length));
    assert_ok(aclprofGetOpType(records, size, 1, text, length));
    assert_string_equal(text, "operator");
    assert_true(aclprofGetOpStart(records, size, 1) >= aclprofGetOpEnd(records, size, 0));
    assert_int_equal(aclprofGetOpStart(records, size, 1) + aclprofGetOpDuration(records, size, 1),
                     aclprofGetOpEnd(records, size, 1));
    assert_int_equal(aclprofGetModelId(records, size, 1), id);
    assert_int_equal(aclprofGetOpFlag(records, size, 1), ACL_SUBSCRIBE_OP);
    const char *thread = aclprofGetOpAttriValue(records, size, 1, ACL_SUBSCRIBE_ATTRI_THREADID);
    assert_int_equal(strtol(thread, NULL, 10), getpid());

    assert_code(aclprofGetOpNum(records, size - 1, &count), 100000);
    assert_code(aclprofGetOpNameLen(records, size, RUNS, &length), 100000);
    assert_int_equal(aclprofGetOpFlag(records + 1, size, 0), ACL_SUBSCRIBE_NONE);
}
