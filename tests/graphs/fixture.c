#include "graphs/fixture.h"

aclrtStream capturing(aclrtStream on)
{
    assert_ok(aclmdlRICaptureBegin(on, RELAXED));
    return on;
}

aclmdlRI end_capture(aclrtStream on)
{
    aclmdlRI model;
    assert_ok(aclmdlRICaptureEnd(on, &model));
    return model;
}

aclmdlRI model_of(aclrtStream on)
{
    aclmdlRI model;
    assert_ok(aclmdlRICaptureGetInfo(on, NULL, &model));
    return model;
}

aclmdlRICaptureStatus status_of(aclrtStream on)
{
    aclmdlRICaptureStatus status;
    assert_ok(aclmdlRICaptureGetInfo(on, &status, NULL));
    return status;
}

aclmdlRI empty_graph(void)
{
    return end_capture(capturing(new_stream(0)));
}

aclmdlRI dead_graph(void)
{
    aclmdlRI model = empty_graph();
    assert_ok(aclmdlRIDestroy(model));
    return model;
}

aclmdlRI foreign_graph(void)
{
    aclrtContext before;
    assert_ok(aclrtGetCurrentContext(&before));
    assert_ok(aclrtSetCurrentContext(new_context()));
    aclmdlRI model = empty_graph();
    assert_ok(aclrtSetCurrentContext(before));
    return model;
}

aclrtStream default_stream(void)
{
    aclrtStream found;
    assert_ok(aclrtCtxGetCurrentDefaultStream(&found));
    return found;
}

aclrtStream bound_stream(void)
{
    return bind_new(new_model(), ACL_MODEL_STREAM_FLAG_HEAD);
}

aclrtEvent sync_event(void)
{
    return ex_event(ACL_EVENT_SYNC);
}

aclrtStream follow(aclrtStream waiter, aclrtStream recorder)
{
    aclrtEvent event = recorded(sync_event(), recorder);
    assert_ok(aclrtStreamWaitEvent(waiter, event));
    assert_ok(aclrtDestroyEvent(event));
    return waiter;
}

void replay(aclmdlRI model)
{
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeStream(stream));
}

aclmdlRI adding_graph(int32_t *word, int amount)
{
    aclrtStream on = capturing(new_stream(0));
    queue_add(on, word, amount);
    return end_capture(on);
}

struct choice new_choice(aclrtStream on, int64_t default_value)
{
    struct choice choice = {0};
    aclmdlRICondHandleFlag flag = default_value < 0 ? 0 : ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT;
    assert_ok(
        aclmdlRICondHandleCreate(model_of(on), (uint32_t)default_value, flag, &choice.handle));
    assert_ok(aclmdlRICondHandleGetCondPtr(choice.handle, &choice.variable));
    return choice;
}

void add_choice(struct choice *choice, aclrtStream on, aclmdlRICondTaskType type, uint32_t size)
{
    aclmdlRICondTaskParams params = {choice->handle, type, size, choice->branches};
    assert_ok(aclmdlRIAddCondTask(params, on, 0));
}

aclmdlRI new_branch(void)
{
    struct choice choice = new_choice(capturing(stream), -1);
    add_choice(&choice, stream, IF, 1);
    return choice.branches[0];
}

aclrtStream capturing_branch(aclmdlRI branch)
{
    aclrtStream on = new_stream(0);
    assert_ok(aclmdlRICaptureToModelRIBegin(on, branch, RELAXED));
    return on;
}

aclrtFuncHandle function_of(enum kernel kernel)
{
    aclrtFuncHandle function;
    assert_ok(aclrtGetFuncBySymbol(symbol_of(kernel), &function));
    return function;
}

aclError launch(aclrtStream on, enum kernel kernel, int64_t amount)
{
    struct operands operands = {words, amount};
    return aclrtLaunchKernelWithHostArgs(function_of(kernel), 1, on, NULL, &operands,
                                         sizeof(operands), NULL, 0);
}

aclrtTaskGrp add_group(aclrtStream on, int members)
{
    aclrtTaskGrp group;
    assert_ok(aclmdlRICaptureTaskGrpBegin(on));
    for (int i = 0; i < members; i++)
        launch_add(on, words, 1);
    assert_ok(aclmdlRICaptureTaskGrpEnd(on, &group));
    return group;
}

aclrtStream first_stream_of(aclmdlRI model)
{
    aclrtStream streams[8];
    uint32_t count = 8;
    assert_ok(aclmdlRIGetStreams(model, streams, &count));
    return streams[count - 1];
}

aclmdlRITask task_of(aclmdlRI model, uint32_t index)
{
    aclmdlRITask tasks[16];
    assert_ok(aclmdlRIGetTasksByStream(first_stream_of(model), tasks, &(uint32_t){16}));
    assert_non_null(tasks[index]);
    return tasks[index];
}
