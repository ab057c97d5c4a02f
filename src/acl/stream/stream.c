/* Creating, waiting for, stopping and destroying streams. */
#include "core/stream/stream.h"

#include "core/graph/capture.h"
#include "core/graph/model.h"
#include "core/process/error.h"
#include "core/process/listeners.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

enum {
    KNOWN_FLAGS = ACL_STREAM_FAST_LAUNCH | ACL_STREAM_FAST_SYNC | ACL_STREAM_PERSISTENT |
                  ACL_STREAM_HUGE | ACL_STREAM_CPU_SCHEDULE | ACL_STREAM_DEVICE_USE_ONLY,
};

static aclError create(aclrtStream *stream, uint32_t priority, uint32_t flags)
{
    if (!stream)
        return fail_null(stream);
    flags &= KNOWN_FLAGS;
    if (flags & ACL_STREAM_DEVICE_USE_ONLY && flags != ACL_STREAM_DEVICE_USE_ONLY)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "ACL_STREAM_DEVICE_USE_ONLY cannot be combined with other flags");
    struct context *context;
    struct stream *created;
    aclError err = flags & ACL_STREAM_HUGE ? runtime_require(FEATURE_HUGE_STREAMS) : ACL_SUCCESS;
    if (!err)
        err = context_current(&context);
    if (!err)
        err = stream_create(context, stream_clamp_priority(priority), flags, &created);
    if (!err)
        *stream = created->object.handle;
    return err;
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    return create(stream, 0, 0);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag)
{
    return create(stream, priority, flag);
}

aclError aclrtCreateStreamV2(aclrtStream *stream, const aclrtStreamConfigHandle *handle)
{
    return handle ? create(stream, handle->priority, (uint32_t)handle->flag) : fail_null(handle);
}

static aclError destroy(aclrtStream handle, enum stream_ending ending)
{
    struct stream *stream;
    aclError err = object_lookup(&stream_type, handle, &stream);
    if (!err)
        err = stream_check_current(stream);
    if (!err && stream->is_default)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "a context's default stream cannot be destroyed; it ends with the context");
    return err ? err : stream_destroy(stream, ending);
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    return destroy(stream, STREAM_FINISH_WORK);
}

aclError aclrtDestroyStreamForce(aclrtStream stream)
{
    return destroy(stream, STREAM_DROP_WORK);
}

static aclError synchronize(struct stream *stream, uint64_t timeout)
{
    if (unlikely(stream_is_unwaitable(stream)) && !stream->stopped &&
        stream->mode != STREAM_CAPTURES)
        return ACL_SUCCESS;
    aclError err = context_require();
    if (!err)
        err = capture_check_stream_wait(stream);
    return err ? err : stream_synchronize(stream, timeout);
}

aclError aclrtSynchronizeStream(aclrtStream handle)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : synchronize(stream, FOREVER);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t timeout)
{
    struct stream *stream;
    uint64_t limit;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        err = wait_parse_timeout(timeout, ACL_ERROR_RT_PARAM_INVALID, &limit);
    return err ? err : synchronize(stream, limit);
}

aclError aclrtStreamQuery(aclrtStream handle, aclrtStreamStatus *status)
{
    if (!status)
        return fail_null(status);
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        err = capture_check_stream_wait(stream);
    if (err)
        return err;
    bool complete = stream_is_unwaitable(stream);
    if (!complete) {
        err = context_require();
        complete = !err && stream_query(stream);
        err = err ? err : context_report_failure(stream->context);
    }
    if (!err)
        *status = complete ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return err;
}

aclError aclrtGetStreamAvailableNum(uint32_t *streamCount)
{
    if (!streamCount)
        return fail_null(streamCount);
    struct context *context;
    aclError err = context_current(&context);
    if (!err)
        *streamCount = runtime.chip->family->max_streams - context->device->stream_ids.count;
    return err;
}

aclError aclrtRegStreamStateCallback(const char *regName, aclrtStreamStateCallback callback,
                                     void *args)
{
    if (!regName)
        return fail_null(regName);
    return listeners_set(&stream_listeners, regName, (any_function *)callback, args);
}

static aclError lookup_to_halt(aclrtStream handle, struct stream **out)
{
    aclError err = stream_lookup(handle, out);
    if (!err)
        err = stream_check_current(*out);
    if (!err && (*out)->model)
        err = fail(ACL_ERROR_RT_INTERNAL_ERROR,
                   "stream %d is bound to a model; use aclmdlRIAbort on the model", (*out)->id);
    return err;
}

aclError aclrtStreamAbort(aclrtStream handle)
{
    struct stream *stream;
    aclError err = lookup_to_halt(handle, &stream);
    if (!err && stream->flags & ACL_STREAM_PERSISTENT && chip_is(CHIP_950))
        err = fail(ACL_ERROR_RT_INTERNAL_ERROR, "a 950 cannot abort a persistent stream");
    if (!err)
        stream_abort(stream);
    return err;
}

aclError aclrtStreamStop(aclrtStream handle)
{
    if (!handle)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the stream is NULL; the default one cannot be stopped");
    struct stream *stream;
    aclError err = runtime_require(FEATURE_STREAM_STOP);
    if (!err)
        err = lookup_to_halt(handle, &stream);
    if (!err)
        stream_stop(stream);
    return err;
}

static aclError clean_locked(struct stream *stream)
{
    if (!stream->model || !stream->model->is_built || stream->model->is_captured)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "stream %d is not bound to a model that is past aclmdlRIBuildEnd", stream->id);
    if (stream->state != STREAM_IDLE)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "stream %d is still running", stream->id);
    stream_clear_steps(stream);
    stream->was_cleaned = true;
    return ACL_SUCCESS;
}

static bool has_stopped_running(void *stream)
{
    return !stream_is_runnable(stream);
}

aclError aclrtPersistentTaskClean(aclrtStream handle)
{
    if (!handle)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the stream is NULL");
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        err = runtime_require(FEATURE_PERSISTENT_TASK_CLEAN);
    if (!err)
        err = stream_check_current(stream);
    if (err)
        return err;
    /* The stream that reached the end marker becomes idle a moment after the execution ends. */
    wait_grace(has_stopped_running, stream, GRACE_PERIOD);
    pthread_mutex_lock(&stream->context->mutex);
    err = clean_locked(stream);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}
