/* Inspecting and editing tasks. */
#include <string.h>

#include "graphs/fixture.h"

/* The tasks that `sample` stores, in order. */
enum {
    KERNEL,
    FILL,
    WRITE,
    WAIT,
    RECORD,
    AWAIT,
    RESET,
    MARKER,
};

static aclmdlRI model;
static aclrtEvent flag;
static aclmdlRITaskParams params;
static aclrtLaunchKernelAttrValue value;

static void store_sample(aclrtStream on)
{
    flag = flag_event(ACL_EVENT_EXTERNAL);
    launch_add(on, words, 3);
    assert_ok(aclrtMemsetAsync(words + 1, 4, 0, 4, on));
    assert_ok(aclrtValueWrite(words + 2, 5, 0, on));
    assert_ok(aclrtValueWait(words + 2, 4, ACL_STREAM_WAIT_VALUE_AND, on));
    assert_ok(aclrtStreamWaitEvent(on, recorded(flag, on)));
    assert_ok(aclrtResetEvent(flag, on));
}

/* A task of `model`, which is made on first use. */
static aclmdlRITask sample(uint32_t index)
{
    if (!model) {
        store_sample(capturing(stream));
        model = end_capture(stream);
    }
    return task_of(model, index);
}

static aclmdlRITask built(uint32_t index)
{
    model = new_model();
    store_sample(bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD));
    return task_of(model, index);
}

static aclmdlRITask unfinished(void)
{
    store_sample(capturing(stream));
    return task_of(model_of(stream), KERNEL);
}

static aclmdlRITask running(void)
{
    aclmdlRITask task = sample(KERNEL);
    assert_ok(aclmdlRIExecuteAsync(model, stuck_stream()));
    return task;
}

static aclmdlRITask dead_task(void)
{
    aclmdlRITask task = sample(KERNEL);
    assert_ok(aclmdlRIDestroy(model));
    return task;
}

static aclmdlRITaskParams *write_of(uint64_t word)
{
    params = (aclmdlRITaskParams){ACL_MODEL_RI_TASK_VALUE_WRITE,
                                  .valueWriteTaskParams = {words + 4, word}};
    return &params;
}

#define TYPE_OF(task) aclmdlRITaskGetType(task, (aclmdlRITaskType *)&out.u32)
#define ATTRIBUTE(task, id)                                                                        \
    aclmdlRIKernelTaskGetAttribute(task, ACL_RT_LAUNCH_KERNEL_ATTR_##id, &value)

ROW(107000, aclmdlRIGetStreams(NULL, NULL, &out.u32))
ROW(107000, aclmdlRIGetStreams(empty_graph(), NULL, NULL))
ROW(107017, aclmdlRIGetStreams(dead_graph(), NULL, &out.u32))
ROW(107004, aclmdlRIGetStreams(foreign_graph(), NULL, &out.u32))
ROW(107000, aclmdlRIGetTasksByStream(NULL, NULL, &out.u32))
ROW(107000, aclmdlRIGetTasksByStream(bound_stream(), NULL, NULL))
ROW(107000, aclmdlRIGetTasksByStream(capturing(stream), NULL, &out.u32))
ROW(107000, TYPE_OF(NULL))
ROW(107000, aclmdlRITaskGetType(sample(KERNEL), NULL))
ROW(107017, TYPE_OF(dead_task()))
ROW(107017, TYPE_OF(words))
ROW(0, TYPE_OF(built(KERNEL)))
ROW(107000, aclmdlRITaskGetSeqId(sample(KERNEL), NULL))
ROW(207000, aclmdlRITaskGetSeqId(built(KERNEL), &out.u32))
ROW(107000, aclmdlRITaskGetParams(sample(KERNEL), NULL))
ROW(107000, aclmdlRITaskGetParams(sample(FILL), &params))
ROW(107000, aclmdlRITaskGetParams(sample(MARKER), &params))
ROW(207000, aclmdlRITaskGetParams(built(KERNEL), &params))
ROW(0, aclmdlRITaskGetParams(built(WRITE), &params))
ROW(107000, aclmdlRIKernelTaskGetAttribute(sample(KERNEL), ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, NULL))
ROW(107000, ATTRIBUTE(sample(KERNEL), ENGINE_TYPE))
ROW(107000, ATTRIBUTE(sample(WRITE), TIMEOUT))

ROW(107000, aclmdlRITaskSetParams(NULL, write_of(1)))
ROW(207000, aclmdlRITaskSetParams(built(WRITE), write_of(1)))
ROW(107040, aclmdlRITaskSetParams(unfinished(), write_of(1)))
ROW(107040, aclmdlRITaskSetParams(running(), write_of(1)))
ROW(107000, aclmdlRITaskDisable(NULL))
ROW(207000, aclmdlRITaskDisable(built(KERNEL)))
ROW(107040, aclmdlRITaskDisable(unfinished()))
ROW(107040, aclmdlRITaskDisable(running()))
ROW(107000, aclmdlRIUpdate(NULL))
ROW(107017, aclmdlRIUpdate(dead_graph()))
ROW(207000, aclmdlRIUpdate(new_model()))
ROW(107040, aclmdlRIUpdate(model_of(capturing(stream))))
ROW(0, aclmdlRIUpdate(foreign_graph()))
ROW(0, aclmdlRITaskSetParams(sample(WRITE), NULL), aclmdlRIExecuteAsync(model, stream))

ROW_ON(CHIP_310P, 207000, aclmdlRIGetStreams(empty_graph(), NULL, &out.u32))
ROW_ON(CHIP_310P, 207000, aclmdlRIGetTasksByStream(bound_stream(), NULL, &out.u32))
ROW_ON(CHIP_310P, 207000, aclmdlRITaskGetParams(stream, &params))
ROW_ON(CHIP_310P, 207000, aclmdlRITaskDisable(stream))
ROW_ON(CHIP_310P, 207000, aclmdlRIUpdate(empty_graph()))

/* A graph's own streams are only to be looked at. */
ROW(107005, aclrtMemsetAsync(words, 4, 0, 4, first_stream_of(empty_graph())))
ROW(107005, aclrtDestroyStream(first_stream_of(empty_graph())))
ROW(107005, aclrtActiveStream(first_stream_of(empty_graph()), bound_stream()))
ROW(507000, aclrtPersistentTaskClean(first_stream_of(empty_graph())))
ROW(107000, aclmdlRIExecuteAsync(empty_graph(), first_stream_of(empty_graph())))

static aclError broken_by(aclError refusal)
{
    assert_code(aclmdlRIExecuteAsync(model, stream), 507011);
    assert_code(aclmdlRITaskDisable(sample(KERNEL)), 107040);
    assert_code(aclmdlRIUpdate(model), 107040);
    assert_ok(aclmdlRIDestroy(model));
    return refusal;
}

/* Hands a task the parameters of the task `from`, after a change. */
#define BAD_EDIT(task, from, change)                                                               \
    ROW(107000, assert_ok(aclmdlRITaskGetParams(sample(from), &params)), change,                   \
        broken_by(aclmdlRITaskSetParams(sample(task), &params)))

BAD_EDIT(RECORD, RECORD, (void)0)
BAD_EDIT(WRITE, WRITE, params.type = ACL_MODEL_RI_TASK_DEFAULT)
BAD_EDIT(WRITE, KERNEL, (void)0)
BAD_EDIT(MARKER, WRITE, (void)0)
BAD_EDIT(KERNEL, KERNEL, params.taskGrp = &params)
BAD_EDIT(KERNEL, KERNEL, params.kernelTaskParams.funcHandle = NULL)
BAD_EDIT(KERNEL, KERNEL, params.kernelTaskParams.args = NULL)
BAD_EDIT(KERNEL, KERNEL, params.kernelTaskParams.argsSize = 0)
BAD_EDIT(KERNEL, KERNEL, params.kernelTaskParams.numBlocks = 0)
BAD_EDIT(KERNEL, KERNEL, params.kernelTaskParams.isHostArgs = 1)
BAD_EDIT(WRITE, WRITE, params.valueWriteTaskParams.devAddr = &params)
BAD_EDIT(WAIT, WAIT, params.valueWaitTaskParams.flag = 4)
ROW(107000, broken_by(aclmdlRITaskDisable(sample(FILL))))

TEST(streams_are_listed_newest_first_and_tasks_are_numbered_across_them)
{
    set_up(NULL);
    aclrtStream side = follow(new_stream(0), capturing(stream));
    launch_add(side, words, 1);
    model = end_capture(follow(stream, side));

    aclrtStream streams[3] = {0};
    uint32_t count = 1;
    assert_code(aclmdlRIGetStreams(model, streams, &count), 107039);
    assert_true(count == 1 && !streams[0]);
    assert_ok(aclmdlRIGetStreams(model, NULL, &count));
    assert_int_equal(count, 2);
    assert_ok(aclmdlRIGetStreams(model, streams, &(uint32_t){3}));
    assert_true(streams[0] != side && streams[1] != stream && !streams[2]);

    aclmdlRITask tasks[4], first = NULL;
    memset(tasks, 0xff, sizeof(tasks));
    assert_code(aclmdlRIGetTasksByStream(streams[0], &first, &(uint32_t){1}), 107039);
    assert_ok(aclmdlRIGetTasksByStream(streams[0], NULL, &count));
    assert_int_equal(count, 3);
    assert_ok(aclmdlRIGetTasksByStream(streams[0], tasks, &(uint32_t){4}));
    assert_true(tasks[0] == first && !tasks[3]);
    for (uint32_t i = 0; i < count; i++) {
        assert_ok(aclmdlRITaskGetSeqId(tasks[i], &out.u32));
        assert_int_equal(out.u32, i + 1);
    }
    assert_ok(aclmdlRITaskGetSeqId(task_of(model, 1), &out.u32));
    assert_int_equal(out.u32, 4);
}

TEST(tasks_give_their_types_and_parameters)
{
    static const aclmdlRITaskType types[] = {
        ACL_MODEL_RI_TASK_KERNEL,       ACL_MODEL_RI_TASK_DEFAULT,
        ACL_MODEL_RI_TASK_VALUE_WRITE,  ACL_MODEL_RI_TASK_VALUE_WAIT,
        ACL_MODEL_RI_TASK_EVENT_RECORD, ACL_MODEL_RI_TASK_EVENT_WAIT,
        ACL_MODEL_RI_TASK_EVENT_RESET,  ACL_MODEL_RI_TASK_DEFAULT};
    set_up(NULL);
    for (uint32_t i = 0; i <= MARKER; i++) {
        assert_ok(TYPE_OF(sample(i)));
        assert_int_equal(out.u32, types[i]);
    }

    memset(&params, 0xff, sizeof(params));
    assert_ok(aclmdlRITaskGetParams(sample(KERNEL), &params));
    const aclmdlRIKernelTaskParams *kernel = &params.kernelTaskParams;
    assert_ptr_equal(kernel->funcHandle, function_of(ADD));
    assert_true(kernel->numBlocks == 1 && !kernel->isHostArgs && !kernel->cfg && !params.taskGrp);
    struct operands operands;
    aclrtPtrAttributes place;
    assert_int_equal(kernel->argsSize, sizeof(operands));
    assert_ok(aclrtPointerGetAttributes(kernel->args, &place));
    assert_int_equal(place.location.type, ACL_MEM_LOCATION_TYPE_DEVICE);
    assert_ok(aclrtMemcpy(&operands, sizeof(operands), kernel->args, kernel->argsSize,
                          ACL_MEMCPY_DEVICE_TO_HOST));
    assert_true(operands.words == words && operands.amount == 3);

    assert_ok(aclmdlRITaskGetParams(sample(WAIT), &params));
    assert_ptr_equal(params.valueWaitTaskParams.devAddr, words + 2);
    assert_int_equal(params.valueWaitTaskParams.value, 4);
    assert_int_equal(params.valueWaitTaskParams.flag, ACL_STREAM_WAIT_VALUE_AND);
    assert_ok(aclmdlRITaskGetParams(sample(RESET), &params));
    assert_ptr_equal(params.eventResetTaskParams.event, flag);
    assert_int_equal(params.eventResetTaskParams.eventFlag, ACL_EVENT_EXTERNAL);
}

TEST(a_kernel_task_gives_its_group_attributes_and_cached_information)
{
    set_up(NULL);
    aclrtLaunchKernelAttr attributes[] = {{ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, {.timeout = 9}},
                                          {ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP, {.isDataDump = 1}}};
    aclrtLaunchKernelCfg cfg = {attributes, 2};
    assert_ok(aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_CACHE_OP_INFO,
                                      &(aclrtStreamAttrValue){.cacheOpInfoSwitch = 1}));
    aclrtTaskGrp group = add_group(capturing(stream), 1);
    assert_ok(aclrtCacheLastTaskOpInfo("shape", 6));
    assert_ok(aclrtLaunchKernelWithArgsArray(function_of(MIXED), 1, stream, &cfg, NULL));
    model = end_capture(stream);

    assert_ok(aclmdlRITaskGetParams(task_of(model, 0), &params));
    assert_ptr_equal(params.taskGrp, group);
    assert_string_equal(params.opInfoPtr, "shape");
    for (uint32_t mixed = 0; mixed < 2; mixed++) {
        assert_ok(ATTRIBUTE(task_of(model, mixed), SCHEM_MODE));
        assert_int_equal(value.schemMode, mixed);
        assert_ok(ATTRIBUTE(task_of(model, mixed), DATA_DUMP));
        assert_int_equal(value.isDataDump, mixed);
        assert_ok(ATTRIBUTE(task_of(model, mixed), TIMEOUT));
        assert_int_equal(value.timeout, 9 * mixed);
        assert_ok(ATTRIBUTE(task_of(model, mixed), TIMEOUT_US));
        assert_int_equal(value.timeoutUs.timeoutLow, 9000000 * mixed);
    }
}

TEST(edits_apply_together_at_the_update)
{
    set_up(NULL);
    struct operands operands = {words, 7};
    assert_ok(aclmdlRITaskGetParams(sample(KERNEL), &params));
    replay(model);

    params.kernelTaskParams.funcHandle = function_of(MULTIPLY);
    params.kernelTaskParams.args = &operands;
    params.kernelTaskParams.isHostArgs = 1;
    assert_ok(aclmdlRITaskSetParams(sample(KERNEL), &params));
    operands.amount = 0;
    assert_ok(aclmdlRITaskSetParams(sample(WRITE), write_of(1)));
    assert_ok(aclmdlRITaskSetParams(sample(WRITE), write_of(2)));
    assert_code(aclmdlRIExecuteAsync(model, stream), 507011);
    assert_contains(aclGetRecentErrMsg(), "aclmdlRIUpdate");

    assert_ok(aclmdlRIUpdate(model));
    replay(model);
    assert_int_equal(read_word(words), 21);
    assert_int_equal(read_word(words + 4), 2);
}

TEST(parameters_may_be_handed_back_with_only_the_blocks_changed)
{
    set_up(NULL);
    assert_ok(aclmdlRITaskGetParams(sample(KERNEL), &params));
    params.kernelTaskParams.numBlocks = 6;
    assert_ok(aclmdlRITaskSetParams(sample(KERNEL), &params));
    assert_ok(aclmdlRIUpdate(model));
    replay(model);
    assert_int_equal(read_word(words + 5), 3);
    assert_int_equal(read_word(words + 6), 0);
}

TEST(an_event_wait_can_become_a_value_wait)
{
    set_up(NULL);
    params = (aclmdlRITaskParams){ACL_MODEL_RI_TASK_VALUE_WAIT,
                                  .valueWaitTaskParams = {words + 8, 2, ACL_STREAM_WAIT_VALUE_EQ}};
    assert_ok(aclmdlRITaskSetParams(sample(AWAIT), &params));
    assert_ok(aclmdlRIUpdate(model));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_code(aclrtSynchronizeStreamWithTimeout(stream, 5), 507046);
    assert_ok(aclrtValueWrite(words + 8, 2, 0, NULL));
    assert_ok(aclrtSynchronizeStream(stream));
}

static aclmdlRITask to_disable;

static int disable_without_a_context(void)
{
    assert_ok(aclmdlRITaskDisable(to_disable));
    assert_code(aclrtGetCurrentContext(&out.handle), 107002);
    return aclmdlRIUpdate(model);
}

TEST(a_disabled_task_does_not_run)
{
    set_up(NULL);
    to_disable = sample(KERNEL);
    assert_int_equal(on_thread(disable_without_a_context), 0);
    replay(model);
    assert_int_equal(read_word(words), 0);
    assert_int_equal(read_word(words + 2), 5);
}

TEST(disabling_a_fork_is_not_refused_and_the_hang_is_explained)
{
    errs_on_purpose("deadlock");
    set_up(NULL);
    model = end_capture(follow(stream, follow(new_stream(0), capturing(stream))));
    assert_ok(aclmdlRITaskDisable(task_of(model, 0)));
    assert_ok(aclmdlRIUpdate(model));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_code(aclrtSynchronizeStream(stream), 507046);
    assert_contains(aclGetRecentErrMsg(), "or was disabled");
}
