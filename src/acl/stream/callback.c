#include "core/sync/callback.h"

#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

static aclError lookup_for_launch(aclrtStream handle, const void *fn, struct stream **out)
{
    if (!handle && !fn)
        return fail_null_rt(fn);
    aclError err = stream_lookup(handle, out);
    if (!err && !fn)
        err = fail_null_rt(fn);
    return err ? err : stream_check_current(*out);
}

aclError aclrtLaunchHostFunc(aclrtStream handle, aclrtHostFunc fn, void *args)
{
    struct stream *stream;
    aclError err = lookup_for_launch(handle, (void *)fn, &stream);
    return err ? err : host_function_launch(stream, fn, args);
}

aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType blockType,
                             aclrtStream handle)
{
    if (blockType != ACL_CALLBACK_BLOCK && blockType != ACL_CALLBACK_NO_BLOCK)
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclrtCallbackBlockType", blockType);
    struct stream *stream;
    aclError err = lookup_for_launch(handle, (void *)fn, &stream);
    return err ? err : callback_launch(stream, fn, userData, blockType == ACL_CALLBACK_BLOCK);
}

static aclError subscribe(uint64_t thread, aclrtStream handle, enum subscription kind)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err && !chip_is(CHIP_310P))
        err = context_require();
    return err ? err : callbacks_subscribe(stream, thread, kind);
}

static aclError unsubscribe(uint64_t thread, aclrtStream handle, enum subscription kind)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : callbacks_unsubscribe(stream, thread, kind);
}

static aclError process(int32_t timeout)
{
    uint64_t limit;
    aclError err = wait_parse_timeout(timeout, ACL_ERROR_INVALID_PARAM, &limit);
    return err ? err : callbacks_process(limit);
}

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream)
{
    return subscribe(threadId, stream, SUBSCRIBE_REPORTS);
}

aclError aclrtSubscribeHostFunc(uint64_t hostFuncThreadId, aclrtStream exeStream)
{
    return subscribe(hostFuncThreadId, exeStream, SUBSCRIBE_HOST_FUNCTIONS);
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream)
{
    return unsubscribe(threadId, stream, SUBSCRIBE_REPORTS);
}

aclError aclrtUnSubscribeHostFunc(uint64_t hostFuncThreadId, aclrtStream exeStream)
{
    return unsubscribe(hostFuncThreadId, exeStream, SUBSCRIBE_HOST_FUNCTIONS);
}

aclError aclrtProcessReport(int32_t timeout)
{
    return process(timeout);
}

aclError aclrtProcessHostFunc(int32_t timeout)
{
    return process(timeout);
}
