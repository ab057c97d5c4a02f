/* The debug dumps. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "graphs/fixture.h"

ROW(100000, aclmdlRIDebugPrint(NULL))
ROW(107017, aclmdlRIDebugPrint(dead_graph()))
ROW(107004, aclmdlRIDebugPrint(foreign_graph()))
ROW(100000, aclmdlRIDebugJsonPrint(NULL, "graph.json", 0))
ROW(100000, aclmdlRIDebugJsonPrint(empty_graph(), NULL, 0))
ROW(107000, aclmdlRIDebugJsonPrint(empty_graph(), "missing/graph.json", 0))
ROW(107000, aclmdlRIDebugJsonPrint(empty_graph(), ".", 0))
ROW(107000, mkfifo("pipe", 0600), aclmdlRIDebugJsonPrint(empty_graph(), "pipe", 0))
ROW(0, aclmdlRIDebugJsonPrint(empty_graph(), "graph.json", 0xf0))

static const char extend_info[] = "a \"quoted\"\nline";

static aclmdlRI sample(void)
{
    launch_add(capturing(stream), words, 3);
    assert_ok(aclrtCacheLastTaskExtendInfo(extend_info, strlen(extend_info)));
    aclrtStream side = follow(new_stream(0), stream);
    assert_ok(aclrtLaunchKernelWithArgsArray(function_of(MIXED), 4, side, NULL, NULL));
    assert_ok(aclrtRecordNotify(new_notify(), side));
    assert_ok(aclrtMemcpyAsync(words, 4, words + 1, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    return end_capture(follow(stream, side));
}

static json_t *dump(aclmdlRI model, uint32_t flags)
{
    write_text_file("graph.json", "to be overwritten");
    assert_ok(aclmdlRIDebugJsonPrint(model, "graph.json", flags));
    json_t *tasks = json_load_file("graph.json", JSON_REJECT_DUPLICATES, NULL);
    assert_true(json_is_array(tasks));
    return tasks;
}

static json_t *argument(const json_t *tasks, size_t index, const char *key)
{
    return json_object_get(json_object_get(json_array_get(tasks, index), "args"), key);
}

TEST(the_json_dump_lists_tasks_stream_after_stream)
{
    static const struct {
        const char *name, *type;
        int id;
    } expected[] = {
        {"add_1", "KERNEL_AIVEC", 0},          {"EVENT_RECORD_0", "EVENT_RECORD", 1},
        {"MEMCPY_ASYNC", "MEMCPY_ASYNC", 2},   {"EVENT_WAIT_1", "EVENT_WAIT", 3},
        {"MODEL_END", "MODEL_END", 4},         {"EVENT_WAIT_0", "EVENT_WAIT", 0},
        {"mixed", "KERNEL_MIX_AIC", 1},        {"NOTIFY_RECORD_0", "NOTIFY_RECORD", 2},
        {"EVENT_RECORD_1", "EVENT_RECORD", 3},
    };
    set_up(NULL);
    empty_graph();
    aclmdlRI model = sample();
    assert_ok(aclmdlRIGetId(model, &out.u32));
    json_t *tasks = dump(model, ACL_MDLRI_DEBUG_JSON_PRINT_SUMMARY);
    assert_int_equal(json_array_size(tasks), sizeof(expected) / sizeof(*expected));
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const char *name, *pid, *tid, *phase, *type;
        int start, model_id, stream_id, id;
        char text[32];
        assert_int_equal(json_unpack(json_array_get(tasks, i), "{ss ss ss ss si s{si si si ss}}",
                                     "name", &name, "pid", &pid, "tid", &tid, "ph", &phase, "ts",
                                     &start, "args", "Model Id", &model_id, "Stream Id", &stream_id,
                                     "Task Id", &id, "Task Type", &type),
                         0);
        assert_string_equal(name, expected[i].name);
        assert_string_equal(type, expected[i].type);
        assert_string_equal(phase, "X");
        assert_true(id == expected[i].id && start == 10 * id && model_id == (int)out.u32);
        snprintf(text, sizeof(text), "%d aclGraph", getpid());
        assert_string_equal(pid, text);
        snprintf(text, sizeof(text), "stream%d", stream_id);
        assert_string_equal(tid, text);
    }
    assert_string_equal(json_string_value(argument(tasks, 0, "ExtendInfo")), extend_info);
    assert_null(argument(tasks, 0, "Kernel Args"));
    assert_int_equal(json_integer_value(argument(tasks, 6, "Numblocks")), 4);
    assert_int_equal(json_integer_value(argument(tasks, 6, "Task Ration")), 2);
    assert_int_equal(json_integer_value(argument(tasks, 6, "Schem Mode")), 1);
    json_decref(tasks);
}

TEST(a_verbose_dump_has_the_arguments)
{
    set_up(NULL);
    json_t *tasks = dump(sample(), ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE);
    char text[64];
    snprintf(text, sizeof(text), "0x%016lx 0x0000000000000003", (unsigned long)words);
    assert_string_equal(json_string_value(argument(tasks, 0, "Kernel Args")), text);
    assert_int_equal(json_integer_value(argument(tasks, 0, "Kernel Args Size")), 16);
    json_decref(tasks);
}

TEST(a_built_models_dump_says_what_an_activation_starts)
{
    set_up(NULL);
    aclmdlRI model = new_model();
    aclrtStream head = bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD);
    aclrtStream body = bind_new(model, ACL_MODEL_STREAM_FLAG_DEFAULT);
    assert_ok(aclrtActiveStream(body, head));
    assert_ok(aclrtStreamGetId(body, &out.i32));
    json_t *tasks = dump(model, 0);
    assert_int_equal(json_integer_value(argument(tasks, 0, "Active Stream Id")), out.i32);
    json_decref(tasks);
}

static void print_sample(const void *to_stdout)
{
    setenv("ASCEND_PROCESS_LOG_PATH", ".", 1);
    setenv("ASCEND_SLOG_PRINT_TO_STDOUT", to_stdout, 1);
    set_up(NULL);
    assert_ok(aclmdlRIDebugPrint(sample()));
}

TEST(the_plain_dump_goes_to_the_log)
{
    assert_string_equal(own_output(run_in_child(print_sample, "0").output), "");
    struct outcome logged = run_in_child(print_sample, "1");
    assert_int_equal(logged.status, 0);
    assert_contains(logged.output, "model dump begins: device_id=0, model_id=0");
    assert_contains(logged.output, "task_id=0, task_type=KERNEL_AIVEC");
    assert_contains(logged.output, "task_type=EVENT_WAIT, event_id=1");
    assert_contains(logged.output, "task_type=NOTIFY_RECORD, notify_id=0");
    assert_contains(logged.output, "model dump ends");
}
