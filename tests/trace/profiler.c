#include <acl/acl.h>
#include <acl/acl_prof.h>
#include <pthread.h>
#include <string.h>

#include "reader.h"
#include "support/harness.h"

#define TIMELINE "out/PROF_000001_*/timeline.json"
#define WITH_MARKS (ACL_PROF_TASK_TIME | ACL_PROF_MSPROFTX)

static aclrtStream stream;

static aclprofConfig *config_for(uint32_t device, uint64_t types)
{
    return aclprofCreateConfig(&device, 1, ACL_AICORE_PIPE_UTILIZATION, NULL, types);
}

static void start(uint64_t types)
{
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclprofInit("out", 3));
    assert_ok(aclprofStart(config_for(0, types)));
}

static json_t *finish(void)
{
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclprofFinalize());
    return read_timeline(TIMELINE);
}

static void *stamp_saying(const char *text)
{
    void *stamp = aclprofCreateStamp();
    assert_ok(aclprofSetStampTraceMessage(stamp, text, (uint32_t)strlen(text)));
    return stamp;
}

TEST(each_collection_writes_what_happened_during_it)
{
    void *before, *during;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtMalloc(&before, 100, ACL_MEM_MALLOC_HUGE_FIRST));
    start(ACL_PROF_TASK_TIME);
    assert_ok(aclrtMalloc(&during, 20, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclprofStop(config_for(0, ACL_PROF_TASK_TIME)));
    assert_ok(aclrtFree(before));
    assert_ok(aclprofStart(NULL));
    assert_ok(aclrtFree(during));
    assert_ok(aclprofStop(NULL));

    json_t *first = finish(), *second = read_timeline("out/PROF_000002_*/timeline.json");
    assert_true(count_events(first, "X", "aclrtMalloc") == 1 &&
                !find_event(first, "X", "aclrtFree", 0));
    assert_int_equal(count_events(second, "X", "aclrtFree"), 1);
    const json_t *last = find_event(first, "C", "memory", count_events(first, "C", "memory") - 1);
    assert_true(number_of(last, "bytes") == 120);
}

static const struct {
    const char *path;
    size_t length;
    aclError code;
} paths[] = {
    {"a/b/c", 5, 0},
    {NULL, 1, 100000},
    {"", 0, 100000},
    {"out", 2, 100000},
    {"out", 4, 100000},
    {"o\nt", 3, 100003},
    {"/dev/null/x", 11, 100003},
};

TEST_ROWS(profile_paths, paths)
{
    assert_code(aclprofInit(row->path, row->length), row->code);
    assert_code(aclprofInit("out", 3), row->code ? 0 : 100002);
    assert_ok(aclprofFinalize());
    assert_ok(aclprofFinalize());
    assert_ok(aclprofInit("out", 3));
}

TEST(profiling_configs)
{
    uint32_t twice[] = {1, 1};
    assert_null(config_for(8, ACL_PROF_TASK_TIME));
    assert_null(aclprofCreateConfig(twice, 2, ACL_AICORE_NONE, NULL, ACL_PROF_TASK_TIME));
    assert_null(aclprofCreateConfig(twice, 1, ACL_AICORE_NONE, (void *)twice, ACL_PROF_TASK_TIME));
    assert_null(aclprofCreateConfig(NULL, 0, ACL_AICORE_NONE, NULL, ACL_PROF_TASK_TIME));
    aclprofConfig *config = aclprofCreateConfig(NULL, 0, ACL_AICORE_NONE, NULL, ACL_PROF_MSPROFTX);
    assert_ok(aclprofDestroyConfig(config));
    assert_code(aclprofStart(config), 107017);
    assert_code(aclprofDestroyConfig(NULL), 100000);
}

TEST(starting_and_stopping)
{
    assert_ok(aclprofStop(config_for(0, ACL_PROF_TASK_TIME)));
    assert_code(aclprofStart(config_for(0, 0x400)), 200007);
    assert_ok(aclprofSetConfig(ACL_PROF_PATH, "out", 3));
    assert_ok(aclprofStart(config_for(0, ACL_PROF_TASK_TIME)));
    assert_ok(aclprofStart(config_for(0, ACL_PROF_TASK_TIME)));
    assert_ok(aclprofStart(config_for(1, ACL_PROF_ACL_API)));
    assert_code(aclprofStart(config_for(0, ACL_PROF_ACL_API)), 100010);
    assert_code(aclprofStop(config_for(0, ACL_PROF_ACL_API)), 100010);
    assert_code(aclprofInit("other", 5), 100002);
    assert_int_equal(count_files("out/PROF_*"), 1);
}

static const struct {
    const char *value;
    aclprofConfigType type;
    aclError code;
} settings[] = {
    {"15", ACL_PROF_SYS_HARDWARE_MEM_FREQ, 0}, {"0", ACL_PROF_SYS_HARDWARE_MEM_FREQ, 100010},
    {"15Hz", ACL_PROF_SYS_IO_FREQ, 100010},    {"200MB", ACL_PROF_STORAGE_LIMIT, 0},
    {"cpu,mem", ACL_PROF_HOST_SYS, 0},         {"cpu,gpu", ACL_PROF_HOST_SYS, 100010},
    {"1", (aclprofConfigType)2, 100010},       {"1", ACL_PROF_ARGS_MIN, 100000},
    {"1", ACL_PROF_ARGS_MAX, 100000},
};

TEST_ROWS(profiler_settings, settings)
{
    assert_code(aclprofSetConfig(row->type, row->value, strlen(row->value)), row->code);
    assert_code(aclprofSetConfig(row->type, row->value, strlen(row->value) + 1), 100000);
}

TEST(the_config_file_may_start_profiling)
{
    write_text_file("acl.json", "{\"profiler\": {\"switch\": \"on\", \"output\": \"out\"}}");
    assert_ok(aclInit("acl.json"));
    assert_ok(aclrtSetDevice(0));
    assert_code(aclprofInit("other", 5), 100042);
    assert_code(aclprofStart(NULL), 100042);
    assert_code(aclprofFinalize(), 100042);
    assert_ok(aclFinalize());
    assert_ok(aclprofInit("other", 5));
    assert_int_equal(count_events(read_timeline(TIMELINE), "X", "aclrtSetDevice"), 1);
}

TEST(stamps_need_the_marking_data_type)
{
    start(ACL_PROF_TASK_TIME);
    assert_null(aclprofCreateStamp());
    assert_code(aclprofMarkEx("m", 1, stream), -1);
    assert_code(aclprofPop(), -1);
    assert_contains(aclGetRecentErrMsg(), "ACL_PROF_MSPROFTX");
}

TEST(bad_stamps_and_marks)
{
    char text[157] = "";
    uint32_t id;
    memset(text, 'm', 156);
    start(WITH_MARKS);
    void *stamp = NULL;
    for (int i = 0; i < 100; i++)
        assert_non_null(stamp = aclprofCreateStamp());
    assert_null(aclprofCreateStamp());
    aclprofDestroyStamp(NULL);
    aclprofDestroyStamp(stamp);
    assert_non_null(stamp = aclprofCreateStamp());

    assert_code(aclprofSetStampTraceMessage(stamp, text, 128), -1);
    assert_code(aclprofSetStampTraceMessage(NULL, text, 1), -1);
    assert_code(aclprofMark(NULL), -1);
    assert_code(aclprofMarkEx(NULL, 1, stream), -1);
    assert_code(aclprofMarkEx("m", 1, NULL), -1);
    assert_code(aclprofMarkEx("", 0, stream), -1);
    assert_code(aclprofMarkEx("mm", 1, stream), -1);
    assert_code(aclprofMarkEx(text, 156, stream), -1);
    assert_ok(aclprofMarkEx(text + 1, 155, stream));
    assert_code(aclprofPush(NULL), 100000);
    assert_code(aclprofPop(), -1);
    assert_code(aclprofRangeStart(NULL, &id), 100000);
    assert_code(aclprofRangeStop(7), -1);
    assert_code(aclprofRangePushEx(NULL), 100000);
    assert_code(aclprofRangePushEx(&(aclprofEventAttributes){.messageType = 1}), -1);
    assert_code(aclprofRangePop(), 100000);
    assert_int_equal(aclprofStr2Id(NULL), UINT64_MAX);
}

static void *stop_range(void *id)
{
    assert_code(aclprofPop(), -1);
    assert_ok(aclprofRangeStop(*(uint32_t *)id));
    return NULL;
}

static double time_of(const json_t *events, const char *phase, const char *name)
{
    return number_of(find_event(events, phase, name, 0), "ts");
}

TEST(pushes_nest_and_ranges_cross_threads)
{
    uint32_t id;
    pthread_t thread;
    start(WITH_MARKS);
    assert_ok(aclprofPush(stamp_saying("outer")));
    assert_ok(aclprofRangeStart(stamp_saying("crossing"), &id));
    assert_ok(aclprofPush(stamp_saying("inner")));
    pthread_create(&thread, NULL, stop_range, &id);
    pthread_join(thread, NULL);
    assert_ok(aclprofMark(stamp_saying("mark")));
    assert_ok(aclprofMarkEx("queued mark", 11, stream));
    assert_ok(aclprofPop());
    assert_ok(aclprofPop());

    json_t *events = finish();
    assert_true(time_of(events, "e", "crossing") < time_of(events, "i", "mark"));
    assert_true(time_of(events, "e", "inner") < time_of(events, "e", "outer"));
    assert_contains(track_name(events, find_event(events, "i", "queued mark", 1)), "stream");
}

TEST(steps_and_operator_ranges)
{
    start(WITH_MARKS);
    aclprofStepInfo *step = aclprofCreateStepInfo();
    aclprofTensorInfo info = {.opNameId = aclprofStr2Id("MyAdd")};
    assert_true(info.opNameId == aclprofStr2Id("MyAdd") && info.opNameId != aclprofStr2Id("MySub"));
    assert_ok(aclprofGetStepTimestamp(step, ACL_STEP_START, stream));
    assert_code(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), 100000);
    assert_ok(aclprofRangePushEx(&(aclprofEventAttributes){.message.tensorInfo = &info}));
    assert_ok(aclprofRangePop());
    assert_ok(aclprofGetStepTimestamp(step, ACL_STEP_END, stream));
    aclprofDestroyStepInfo(step);
    assert_code(aclprofGetStepTimestamp(step, ACL_STEP_END, stream), 107017);

    json_t *events = finish();
    assert_int_equal(count_events(events, "e", "step 1"), 2);
    assert_int_equal(count_events(events, "e", "MyAdd"), 1);
}

TEST(notes_on_tasks)
{
    char bytes[] = {1, 0x2f};
    assert_code(aclrtCacheLastTaskOpInfo(bytes, 2), 107002);
    start(ACL_PROF_TASK_TIME);
    assert_code(aclrtProfTrace(NULL, 2, stream), 100000);
    assert_code(aclrtProfTrace(bytes, 0, stream), 107000);
    assert_code(aclrtCacheLastTaskOpInfo(NULL, 2), 100000);
    assert_code(aclrtCacheLastTaskExtendInfo("note", 0), 107000);
    assert_code(aclrtProfTrace(bytes, 19, stream), 107000);
    assert_code(aclrtCacheLastTaskOpInfo(bytes, 65537), 107000);
    assert_ok(aclrtProfTrace(bytes, 2, stream));
    assert_code(aclrtCacheLastTaskOpInfo(bytes, 2), 507000);
    assert_code(aclrtCacheLastTaskExtendInfo("note", 4), 507000);
    assert_ok(aclrtSynchronizeStream(stream));

    aclmdlRI model;
    aclrtEvent event;
    assert_ok(aclrtCreateEventWithFlag(&event, ACL_EVENT_EXTERNAL));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    assert_ok(aclrtRecordEvent(event, stream));
    assert_code(aclrtCacheLastTaskOpInfo(bytes, 2), 507000);
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_CACHE_OP_INFO,
                                      &(aclrtStreamAttrValue){.cacheOpInfoSwitch = 1}));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    assert_ok(aclrtRecordEvent(event, stream));
    assert_ok(aclrtCacheLastTaskOpInfo(bytes, 2));
    assert_ok(aclrtCacheLastTaskExtendInfo("noteworthy", 4));
    assert_ok(aclmdlRICaptureEnd(stream, &model));

    json_t *events = finish();
    assert_int_equal(count_events(events, "i", "trace 012f"), 2);
    assert_non_null(find_event(events, "i", "task 0: 012f", 0));
    assert_non_null(find_event(events, "i", "task 0: note", 0));
}
