/* aclrtRandomNumAsync: the chip's generator of random numbers and dropout masks. */
#include "core/memory/random_task.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

/* In the order of the numbers that hardware's runtime writes back into the caller's struct. */
static const aclDataType dtypes[] = {ACL_INT32, ACL_INT64,   ACL_UINT32, ACL_UINT64,
                                     ACL_BF16,  ACL_FLOAT16, ACL_FLOAT};

static aclError check_task(const struct random_task *task)
{
    static const char *const names[] = {"randomSeed", "randomNum", "the first parameter",
                                        "the second parameter"};
    if (task->function > ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtRandomNumFuncType",
                    task->function);
    if (!dtype_in(task->dtype, FLOATS) && task->function != ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "only the uniform distribution has integer types");
    if (!task->result || !task->counter)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "randomResultAddr or randomCounterAddr is NULL");
    for (int i = 0; i < random_parameter_count(task); i++) {
        const aclrtRandomParaInfo *parameter = &task->parameters[i];
        size_t widest = parameter->isAddr ? sizeof(void *) : random_parameter_width(task, i);
        if (parameter->isAddr > 1 || parameter->size == 0 || parameter->size > widest)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "%s has isAddr %u and size %u; they must be 0 or 1, and 1 to %zu", names[i],
                        parameter->isAddr, parameter->size, widest);
    }
    return ACL_SUCCESS;
}

aclError aclrtRandomNumAsync(const aclrtRandomNumTaskInfo *taskInfo, aclrtStream handle,
                             void *reserve)
{
    if (!taskInfo)
        return fail_null(taskInfo);
    size_t number = 0;
    while (dtypes[number] != taskInfo->dataType)
        if (++number == countof(dtypes))
            return fail(ACL_ERROR_INVALID_PARAM,
                        "data type %d cannot be generated; note that each call overwrites dataType",
                        taskInfo->dataType);
    /* Hardware's runtime does this in spite of the const, and a second call then goes wrong. */
    ((aclrtRandomNumTaskInfo *)taskInfo)->dataType = (aclDataType)number;

    const aclrtUniformDisInfo *pair = &taskInfo->randomNumFuncParaInfo.paramInfo.uniformDisInfo;
    struct random_task task = {
        {0},
        taskInfo->randomNumFuncParaInfo.funcType,
        dtypes[number],
        taskInfo->randomResultAddr,
        taskInfo->randomCounterAddr,
        {taskInfo->randomSeed, taskInfo->randomNum, pair->min, pair->max},
    };
    struct stream *stream;
    aclError err = runtime_require(FEATURE_RANDOM_TASKS);
    if (!err && reserve)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "reserve must be a null pointer");
    if (!err)
        err = check_task(&task);
    if (!err)
        err = stream_lookup(handle, &stream);
    return err ? err : random_queue(stream, &task);
}
