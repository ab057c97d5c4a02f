/* Process-wide limits on how long a task may wait or run. They bind tasks queued afterwards. */
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

#define LONGEST_IN_MS 1000000U

aclError aclrtSetOpWaitTimeout(uint32_t timeout)
{
    aclError err = chip_is(CHIP_310P) ? context_require() : ACL_SUCCESS;
    if (!err)
        runtime.wait_timeout = timeout_from_seconds(timeout);
    return err;
}

aclError aclrtSetOpExecuteTimeOut(uint32_t timeout)
{
    runtime.execute_timeout = execute_timeout_round(timeout * SECOND);
    return ACL_SUCCESS;
}

aclError aclrtSetOpExecuteTimeOutWithMs(uint32_t timeout)
{
    runtime.execute_timeout = execute_timeout_round(MIN(timeout, LONGEST_IN_MS) * MILLISECOND);
    return ACL_SUCCESS;
}

aclError aclrtSetOpExecuteTimeOutV2(uint64_t timeout, uint64_t *actualTimeout)
{
    if (!actualTimeout)
        return fail_null(actualTimeout);
    aclError err = context_require();
    if (err)
        return err;
    uint64_t rounded = execute_timeout_round(MIN(timeout, FOREVER / MICROSECOND) * MICROSECOND);
    runtime.execute_timeout = rounded;
    *actualTimeout = rounded / MICROSECOND;
    return ACL_SUCCESS;
}

aclError aclrtGetOpTimeOutInterval(uint64_t *interval)
{
    if (!interval)
        return fail_null(interval);
    aclError err = context_require();
    if (!err)
        *interval = execute_timeout_interval() / MICROSECOND;
    return err;
}

aclError aclrtGetOpExecuteTimeout(uint32_t *const timeoutMs)
{
    if (!timeoutMs)
        return fail_null(timeoutMs);
    *timeoutMs = (uint32_t)((runtime.execute_timeout + MILLISECOND - 1) / MILLISECOND);
    return ACL_SUCCESS;
}

aclError aclrtGetThreadLastTaskId(uint32_t *taskId)
{
    if (!taskId)
        return fail_null(taskId);
    *taskId = this_thread->last_task_id;
    return ACL_SUCCESS;
}
