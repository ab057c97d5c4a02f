/* Built models and their control flow. */
#include <malloc.h>
#include <string.h>

#include "core/fixture.h"

#define HEAD ACL_MODEL_STREAM_FLAG_HEAD
#define OTHER ACL_MODEL_STREAM_FLAG_DEFAULT
#define PERSISTENT ACL_STREAM_PERSISTENT
#define INT32 ACL_RT_SWITCH_INT32

static aclmdlRI model;
static aclrtStream head;
static aclrtLabel labels[3];

static aclmdlRI begun(void)
{
    model = new_model();
    head = bind_new(model, HEAD);
    return model;
}

static aclmdlRI finish(aclrtStream last)
{
    assert_ok(aclmdlRIEndTask(model, last));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    return model;
}

static aclmdlRI built(void)
{
    begun();
    return finish(head);
}

static aclmdlRI elsewhere(aclmdlRI which)
{
    assert_ok(aclrtSetCurrentContext(new_context()));
    return which;
}

static aclrtLabelList new_list(size_t count)
{
    aclrtLabelList list;
    for (size_t i = 0; i < count; i++)
        assert_ok(aclrtCreateLabel(&labels[i]));
    assert_ok(aclrtCreateLabelList(labels, count, &list));
    return list;
}

static int switch_to(aclrtStream target, aclrtStream from)
{
    return aclrtSwitchStream(words, ACL_RT_EQUAL, words + 1, INT32, target, NULL, from);
}

static int fill(void)
{
    int err = 0;
    for (int i = 0; !err && i <= 2048; i++)
        err = aclrtMemsetAsync(words, 4, 0, 4, head);
    return err;
}

static void ignore(void *unused)
{
    (void)unused;
}

ROW(100000, aclmdlRIBuildBegin(NULL, 0))
ROW(107000, aclmdlRIBuildBegin(&out.handle, 1))
ROW(107002, unbind(), aclmdlRIBuildBegin(&out.handle, 0))
ROW(100000, aclmdlRIBindStream(NULL, stream, HEAD))
ROW(107017, aclmdlRIBindStream(stream, stream, HEAD))
ROW(107004, aclmdlRIBindStream(elsewhere(new_model()), stream, HEAD))
ROW(107000, aclmdlRIBindStream(new_model(), new_stream(PERSISTENT), 1))
ROW(107000, aclmdlRIBindStream(new_model(), stream, HEAD))
ROW(107000, aclmdlRIBindStream(new_model(), NULL, HEAD))
ROW(107005, begun(), aclmdlRIBindStream(model, head, HEAD))
ROW(107005, begun(), aclmdlRIBindStream(new_model(), head, HEAD))
ROW(507000, aclmdlRIBindStream(new_model(), new_stream(ACL_STREAM_DEVICE_USE_ONLY), HEAD))
ROW(207000, aclmdlRIBindStream(new_model(), new_stream(PERSISTENT | ACL_STREAM_FAST_LAUNCH), HEAD))
ROW(207000, aclrtSetStreamFailureMode(head = new_stream(PERSISTENT), 1),
    aclmdlRIBindStream(new_model(), head, HEAD))
ROW(0, head = new_stream(PERSISTENT), elsewhere(NULL),
    assert_ok(aclmdlRIBindStream(new_model(), head, HEAD)), aclrtResetDevice(0))
ROW(507000, aclmdlRIEndTask(begun(), NULL))
ROW(507000, aclmdlRIEndTask(begun(), stream))
ROW(507000, begun(), aclmdlRIEndTask(new_model(), head))
ROW(0, built(), aclmdlRIEndTask(model, head))
ROW(100000, aclmdlRIBuildEnd(begun(), &out))
ROW(107005, aclmdlRIBuildEnd(new_model(), NULL))
ROW(507011, aclmdlRIBuildEnd(begun(), NULL))
ROW_ON(CHIP_310P, 0, aclmdlRIBuildEnd(begun(), NULL))
ROW(107005, aclmdlRIUnbindStream(begun(), stream))
ROW(107005, begun(), aclmdlRIUnbindStream(new_model(), head))
ROW(0, built(), aclmdlRIUnbindStream(model, head), aclrtDestroyStream(head))
ROW(0, aclmdlRIDestroy(begun()), aclrtDestroyStream(head))
ROW(107017, aclmdlRIDestroy(begun()), aclmdlRIDestroy(model))
ROW(107004, aclmdlRIDestroy(elsewhere(begun())))
ROW(100000, aclmdlRISetName(begun(), NULL))
ROW(107000, aclmdlRIGetName(begun(), 0, out.text))
ROW(507000, aclmdlRISetName(begun(), "four"), aclmdlRIGetName(model, 4, out.text))
ROW(0, aclmdlRIGetId(elsewhere(begun()), &out.u32))
ROW(107000, aclmdlRIDestroyRegisterCallback(NULL, ignore, NULL))
ROW(107000, aclmdlRIDestroyRegisterCallback(begun(), NULL, NULL))
ROW(107000, aclmdlRIDestroyRegisterCallback(begun(), ignore, NULL),
    aclmdlRIDestroyRegisterCallback(model, ignore, &out))
ROW(107000, aclmdlRIDestroyUnregisterCallback(begun(), ignore))
ROW(507002, begun(), fill())
ROW_ON(CHIP_950, 0, begun(), fill())
ROW(107000, aclrtPersistentTaskClean(NULL))
ROW(507000, aclrtPersistentTaskClean(stream))
ROW(507000, begun(), aclrtPersistentTaskClean(head))
ROW_ON(CHIP_310P, 207000, built(), aclrtPersistentTaskClean(head))

ROW(107000, built(), aclmdlRIExecuteAsync(model, head))
ROW(107003, aclmdlRIExecuteAsync(built(), foreign_stream()))
ROW_ON(CHIP_950, 107000, aclmdlRIExecuteAsync(built(), new_stream(PERSISTENT)))
ROW(507011, aclmdlRIExecuteAsync(begun(), stream))
ROW(507011, begun(), aclmdlRIEndTask(model, head), aclmdlRIExecuteAsync(model, stream))
ROW(0, begun(), aclmdlRIEndTask(model, head), aclmdlRIExecute(model, -1))
ROW(107000, aclmdlRIExecute(built(), 0))
ROW(107000, aclmdlRIExecute(built(), -2))
ROW(507011, aclmdlRIExecute(begun(), -1))
ROW(507046, aclmdlRIExecute(finish(bind_new(begun(), OTHER)), 10))
ROW(507011, begun(), queue_failure(head), aclmdlRIExecute(finish(head), -1))
ROW(107000, aclmdlRIAbort(NULL))
ROW(0, aclmdlRIAbort(built()))

ROW(107005, begun(), aclrtActiveStream(stream, head))
ROW(107005, begun(), aclrtActiveStream(head, stream))
ROW(100000, begun(), aclrtActiveStream(NULL, head))
ROW_ON(A3, 207000, begun(), aclrtActiveStream(bind_new(model, OTHER), head))
ROW_ON(A3, 207000, begun(), switch_to(bind_new(model, OTHER), head))
ROW(507011, begun(), aclrtActiveStream(head, head), aclmdlRIExecute(finish(head), -1))
ROW(100000, begun(), aclrtSwitchStream(NULL, 0, words, INT32, head, NULL, head))
ROW(100000, begun(), aclrtSwitchStream(words, 0, NULL, INT32, head, NULL, head))
ROW(100000, begun(), switch_to(NULL, head))
ROW(100000, begun(), switch_to(head, NULL))
ROW(100000, begun(), aclrtSwitchStream(words, 0, words, INT32, head, head, head))
ROW(107000, begun(), aclrtSwitchStream(words, 6, words, INT32, head, NULL, head))
ROW(107000, begun(), aclrtSwitchStream(words, 0, words, 2, head, NULL, head))
ROW(107005, begun(), switch_to(stream, head))
ROW(107005, begun(), switch_to(head, stream))
ROW(107000, begun(), aclrtSwitchStream(&out, 0, words, INT32, head, NULL, head))
ROW_ON(CHIP_950, 507011, begun(),
       assert_ok(aclrtSwitchStream(&out, 0, words, INT32, head, NULL, head)),
       aclmdlRIExecute(finish(head), -1))

ROW(100000, aclrtCreateLabel(NULL))
ROW(107002, unbind(), aclrtCreateLabel(&out.handle))
ROW(107000, aclrtCreateLabelList(labels, 0, &out.handle))
ROW(107000, aclrtCreateLabelList(labels, 65536, &out.handle))
ROW(507000, aclrtCreateLabel(labels), labels[1] = labels[0],
    aclrtCreateLabelList(labels, 2, &out.handle))
ROW(507000, aclrtDestroyLabelList(new_list(1)), aclrtCreateLabelList(labels, 1, &out.handle))
ROW(507031, aclrtCreateLabel(labels), elsewhere(NULL), aclrtCreateLabelList(labels, 1, &out.handle))
ROW(107005, new_list(1), aclrtSetLabel(labels[0], stream))
ROW(507000, begun(), aclrtCreateLabel(labels), aclrtSetLabel(labels[0], head))
ROW(507000, begun(), new_list(1), aclrtSetLabel(labels[0], head), aclrtSetLabel(labels[0], head))
ROW(107017, new_list(1), aclrtDestroyLabel(labels[0]), aclrtDestroyLabel(labels[0]))
ROW(107005, aclrtSwitchLabelByIndex(words, 1, new_list(1), stream))
ROW(507011, begun(), aclrtSwitchLabelByIndex(words, 1, new_list(1), head),
    aclmdlRIExecute(finish(head), -1))

TEST(labels_run_out)
{
    set_up(NULL);
    for (int i = 0; i < 65535; i++)
        assert_ok(aclrtCreateLabel(&out.handle));
    assert_code(aclrtCreateLabel(&out.handle), 507000);
}

static const char *const every_chip[] = {NULL, A3, CHIP_950, CHIP_310P};

TEST_ROWS(stored_tasks_run_at_each_execution, every_chip)
{
    set_up(*row);
    begun();
    queue_add(head, words, 1);
    finish(head);
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 0);
    for (int i = 0; i < 3000; i++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 3000);
}

TEST(heads_run_together_and_meet_through_a_latch)
{
    set_up(NULL);
    aclrtStream other = bind_new(begun(), HEAD);
    aclrtEvent latch = flag_event(ACL_EVENT_SYNC);
    assert_ok(aclrtStreamWaitEvent(head, latch));
    assert_ok(aclrtResetEvent(latch, head));
    assert_ok(aclrtMemcpyAsync(words + 1, 4, words, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, head));
    queue_add(other, words, 1);
    recorded(latch, other);
    finish(head);
    for (int round = 1; round <= 200; round++) {
        assert_ok(aclmdlRIExecute(model, -1));
        assert_int_equal(read_word(words + 1), round);
    }
}

static const struct {
    int64_t left, right;
    aclrtCondition condition;
    aclrtCompareDataType type;
    bool taken;
} comparisons[] = {
    {1, 1, ACL_RT_EQUAL, INT32, true},
    {1LL << 32, 0, ACL_RT_EQUAL, INT32, true},
    {1LL << 32, 0, ACL_RT_EQUAL, ACL_RT_SWITCH_INT64, false},
    {1, 1, ACL_RT_NOT_EQUAL, INT32, false},
    {-1, 1, ACL_RT_GREATER, INT32, false},
    {1, 1, ACL_RT_GREATER, INT32, false},
    {1, 1, ACL_RT_GREATER_OR_EQUAL, INT32, true},
    {-1, 1, ACL_RT_LESS, ACL_RT_SWITCH_INT64, true},
    {1, 1, ACL_RT_LESS, INT32, false},
    {1, 1, ACL_RT_LESS_OR_EQUAL, INT32, true},
};

TEST_ROWS(switch_takes_one_path, comparisons)
{
    set_up(NULL);
    aclrtStream branch = bind_new(begun(), OTHER), last = bind_new(model, OTHER);
    assert_ok(aclrtSwitchStream(words, row->condition, words + 2, row->type, branch, NULL, head));
    queue_add(head, words + 4, 1);
    assert_ok(aclrtActiveStream(last, head));
    queue_add(branch, words + 4, 2);
    assert_ok(aclrtActiveStream(last, branch));
    finish(last);

    const int64_t operands[] = {row->left, row->right};
    assert_ok(aclrtMemcpy(words, 16, operands, 16, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(aclmdlRIExecute(model, -1));
    assert_int_equal(read_word(words + 4), row->taken ? 2 : 1);
}

TEST(million_iteration_loop_counts_right_in_constant_memory)
{
    set_up(NULL);
    aclrtStream body = bind_new(begun(), OTHER);
    assert_ok(aclrtSwitchStream(words, ACL_RT_LESS, words + 1, INT32, body, NULL, head));
    queue_add(body, words, 1);
    assert_ok(aclrtActiveStream(head, body));
    finish(head);

    write_word(words + 1, 1000);
    assert_ok(aclmdlRIExecute(model, -1));
    size_t before = mallinfo2().uordblks;
    write_word(words + 1, 1001000);
    assert_ok(aclmdlRIExecute(model, -1));
    assert_int_equal(read_word(words), 1001000);
    assert_true(mallinfo2().uordblks < before + 65536);
}

TEST(activating_a_blocked_stream_fails_the_execution)
{
    set_up(NULL);
    aclrtStream blocked = bind_new(begun(), HEAD);
    assert_ok(aclrtWaitAndResetNotify(new_notify(), blocked, 0));
    assert_ok(aclrtActiveStream(blocked, head));
    assert_ok(aclmdlRIExecuteAsync(finish(head), stream));
    assert_code(aclrtSynchronizeStream(stream), 507011);
    assert_contains(aclGetRecentErrMsg(), "is still running");
    assert_ok(aclrtSynchronizeStream(stream));
}

TEST(overlapping_executions_fail)
{
    atomic_bool begins = false;
    set_up(NULL);
    begun();
    assert_ok(aclrtLaunchHostFunc(head, set_flag, &begins));
    assert_ok(aclrtWaitAndResetNotify(new_notify(), head, 0));
    assert_ok(aclmdlRIExecuteAsync(finish(head), stream));
    await_flag(&begins);
    assert_code(aclmdlRIExecute(model, -1), 507011);
    assert_code(aclrtPersistentTaskClean(head), 507000);
}

TEST(abort_ends_the_execution_and_the_next_starts_afresh)
{
    set_up(NULL);
    aclrtNotify notify = new_notify();
    begun();
    queue_add(head, words, 1);
    assert_ok(aclrtWaitAndResetNotify(notify, head, 0));
    assert_ok(aclmdlRIExecuteAsync(finish(head), stream));
    while (WRONG("race", read_word(words)) == 0)
        assert_false(is_complete(stream));
    assert_ok(aclmdlRIAbort(model));
    assert_code(aclrtSynchronizeStream(stream), 507023);

    assert_ok(aclrtRecordNotify(notify, stream));
    assert_ok(aclmdlRIExecute(model, -1));
    assert_int_equal(read_word(words), 2);
}

static const struct {
    int32_t index;
    uint32_t limit;
    int32_t sum;
} jumps[] = {{0, 3, 1 + 2}, {1, 3, 2}, {2, 3, 4}, {9, 3, 4}, {2, 2, 2}, {2, 0, 1 + 2}};

TEST_ROWS(jump_goes_to_the_indexed_label, jumps)
{
    set_up(NULL);
    aclrtStream far = bind_new(begun(), OTHER), last = bind_new(model, OTHER);
    aclrtLabelList list = new_list(3);
    assert_ok(aclrtSwitchLabelByIndex(words, row->limit, list, head));
    queue_add(head, words + 1, 8);
    queue_add(far, words + 1, 8);
    for (int i = 0; i < 3; i++) {
        aclrtStream owner = i < 2 ? head : far;
        assert_ok(aclrtSetLabel(labels[i], owner));
        queue_add(owner, words + 1, 1 << i);
    }
    assert_ok(aclrtActiveStream(last, head));
    assert_ok(aclrtActiveStream(last, far));

    write_word(words, row->index);
    assert_ok(aclmdlRIExecute(finish(last), -1));
    assert_int_equal(read_word(words + 1), row->sum);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyLabel(labels[0]));
    assert_ok(aclrtDestroyLabelList(list));
}

TEST(one_stream_loops_through_a_label)
{
    set_up(NULL);
    aclrtLabelList list = new_list(2);
    begun();
    assert_ok(aclrtSetLabel(labels[0], head));
    queue_add(head, words + 3, 1);
    for (int i = 0; i < 2; i++)
        assert_ok(
            aclrtMemcpyAsync(words + i, 4, words + i + 1, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, head));
    assert_ok(aclrtSwitchLabelByIndex(words, 2, list, head));
    assert_ok(aclrtSetLabel(labels[1], head));
    write_word(words + 2, 1);
    assert_ok(aclmdlRIExecute(finish(head), -1));
    assert_int_equal(read_word(words + 3), 2);
}

TEST(cleaned_stream_can_be_refilled)
{
    set_up(NULL);
    begun();
    queue_add(head, words, 1);
    assert_ok(aclmdlRIExecute(finish(head), -1));
    assert_ok(aclrtPersistentTaskClean(head));
    queue_add(head, words, 8);
    assert_ok(aclmdlRIExecute(finish(head), -1));
    assert_int_equal(read_word(words), 9);
}

TEST(model_has_a_name_and_an_id)
{
    uint32_t first;
    set_up(NULL);
    assert_ok(aclmdlRIGetId(begun(), &first));
    assert_ok(aclmdlRIGetId(begun(), &out.u32));
    assert_int_not_equal(out.u32, first);
    assert_ok(aclmdlRIGetName(model, 1, out.text));
    assert_string_equal(out.text, "");
    assert_ok(aclmdlRISetName(model, "first"));
    assert_ok(aclmdlRISetName(model, "模型"));
    assert_ok(aclmdlRIGetName(model, sizeof("模型"), out.text));
    assert_string_equal(out.text, "模型");
}

static void note_dead_handle(void *count)
{
    *(int *)count += aclmdlRIGetId(model, &out.u32) == 107017;
}

TEST(destroy_callbacks_run_once_the_handle_is_dead)
{
    int count = 0;
    atomic_bool withdrawn = false;
    set_up(NULL);
    assert_ok(aclmdlRIDestroyRegisterCallback(built(), note_dead_handle, &count));
    assert_ok(aclmdlRIDestroyRegisterCallback(model, set_flag, &withdrawn));
    assert_ok(aclmdlRIDestroyUnregisterCallback(model, set_flag));
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclmdlRIDestroyRegisterCallback(built(), note_dead_handle, &count));
    assert_ok(aclrtResetDevice(0));
    assert_int_equal(count, 2);
    assert_false(withdrawn);
}

TEST(destroying_a_model_lets_its_execution_finish)
{
    set_up(NULL);
    begun();
    queue_add(head, words, 5);
    assert_ok(aclmdlRIExecuteAsync(finish(head), stream));
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 5);
}
