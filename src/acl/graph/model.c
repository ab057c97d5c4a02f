/* Building, running and destroying models. */
#include "core/graph/model.h"

#include <stdlib.h>
#include <string.h>

#include "acl/acl_mdl.h"
#include "core/graph/graph.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

static aclError lookup_built(aclmdlRI handle, struct model **out)
{
    aclError err = model_lookup(handle, out);
    if (!err && (*out)->is_captured)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "this call is for models from aclmdlRIBuildBegin, and this one was captured");
    return err;
}

aclError aclmdlRIBuildBegin(aclmdlRI *modelRI, uint32_t flag)
{
    if (!modelRI)
        return fail_null(modelRI);
    if (flag)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "flag is reserved and must be 0, not %#x", flag);
    struct context *context;
    struct model *model;
    aclError err = context_current(&context);
    if (!err)
        err = model_create(context, sizeof(*model), &model);
    if (!err)
        *modelRI = model->object.handle;
    return err;
}

static aclError check_bindable(const struct stream *stream)
{
    if (stream->flags & ACL_STREAM_DEVICE_USE_ONLY)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "a DEVICE_USE_ONLY stream cannot be bound");
    aclError err = stream_check_not_capturing(stream);
    if (err)
        return err;
    if (!(stream->flags & ACL_STREAM_PERSISTENT))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "stream %d was not created with ACL_STREAM_PERSISTENT", stream->id);
    if (!stream->model && (stream->stops_on_failure || stream->flags & ACL_STREAM_FAST_LAUNCH))
        return fail(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "a stream that stops on failure, or has ACL_STREAM_FAST_LAUNCH, cannot be bound");
    return ACL_SUCCESS;
}

aclError aclmdlRIBindStream(aclmdlRI modelRI, aclrtStream handle, uint32_t flag)
{
    struct model *model;
    struct stream *stream;
    aclError err = lookup_built(modelRI, &model);
    if (!err && flag != ACL_MODEL_STREAM_FLAG_HEAD && flag != ACL_MODEL_STREAM_FLAG_DEFAULT)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "flag %#x is neither ACL_MODEL_STREAM_FLAG_HEAD nor _DEFAULT", flag);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (!err)
        err = check_bindable(stream);
    return err ? err : model_bind(model, stream, flag == ACL_MODEL_STREAM_FLAG_HEAD);
}

static aclError lookup_member(aclmdlRI model_handle, aclrtStream stream_handle,
                              struct model **model, struct stream **stream)
{
    aclError err = lookup_built(model_handle, model);
    if (!err)
        err = stream_lookup(stream_handle, stream);
    return err ? err : stream_check_not_capturing(*stream);
}

aclError aclmdlRIUnbindStream(aclmdlRI modelRI, aclrtStream handle)
{
    struct model *model;
    struct stream *stream;
    aclError err = lookup_member(modelRI, handle, &model, &stream);
    return err ? err : model_unbind(model, stream);
}

aclError aclmdlRIEndTask(aclmdlRI modelRI, aclrtStream handle)
{
    struct model *model;
    struct stream *stream;
    aclError err = lookup_member(modelRI, handle, &model, &stream);
    if (!err)
        err = stream_check_current(stream);
    if (err || chip_is(CHIP_310P))
        return err;
    if (stream->model != model)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "stream %d is not bound to this model",
                    stream->id);
    if (model->end_markers && !model->is_built)
        report_finding(FINDING_MISUSE, "the model already has an end marker; the supported form is "
                                       "one marker, on a stream that every path activates");
    return model_store_end(model, stream);
}

static aclError check_end_marker(const struct model *model)
{
    if (model->end_markers || chip_is(CHIP_310P))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_MODEL_EXECUTE, "the model has no end marker; call aclmdlRIEndTask");
}

aclError aclmdlRIBuildEnd(aclmdlRI modelRI, void *reserve)
{
    if (reserve)
        return fail(ACL_ERROR_INVALID_PARAM, "reserve must be a null pointer");
    struct model *model;
    aclError err = lookup_built(modelRI, &model);
    if (err)
        return err;
    pthread_mutex_lock(&model->context->mutex);
    if (list_is_empty(&model->streams))
        err = fail(ACL_ERROR_RT_STREAM_MODEL, "no stream is bound to the model");
    else
        err = check_end_marker(model);
    if (!err)
        model->is_built = true;
    pthread_mutex_unlock(&model->context->mutex);
    return err;
}

static aclError check_launch_stream(const struct stream *stream)
{
    aclError err = stream_check_current(stream);
    if (!err && stream->model)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "stream %d is bound to a model, so it cannot launch one", stream->id);
    if (!err)
        err = stream_check_not_capturing(stream);
    if (!err && chip_is(CHIP_950) &&
        stream->flags & (ACL_STREAM_PERSISTENT | ACL_STREAM_DEVICE_USE_ONLY))
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "on a 950, a persistent or DEVICE_USE_ONLY stream cannot launch a model");
    return err;
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream handle)
{
    struct model *model;
    struct stream *stream;
    aclError err = model_lookup(modelRI, &model);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (!err)
        err = check_launch_stream(stream);
    if (!err && model->is_captured) {
        if (!handle)
            report_finding(FINDING_MISUSE,
                           "a captured model was launched on the NULL stream, which "
                           "may crash on hardware; name a stream");
        return graph_execute(graph_of(model), stream);
    }
    if (!err)
        err = check_end_marker(model);
    if (!err && !model->is_built)
        err = fail(ACL_ERROR_RT_MODEL_EXECUTE, "the model is unfinished; call aclmdlRIBuildEnd");
    return err ? err : model_execute(model, stream, NULL);
}

aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t timeout)
{
    struct model *model;
    struct stream *stream;
    uint64_t limit;
    aclError err = lookup_built(modelRI, &model);
    if (!err)
        err = wait_parse_timeout(timeout, ACL_ERROR_RT_PARAM_INVALID, &limit);
    if (!err)
        err = check_end_marker(model);
    if (!err)
        err = stream_lookup(NULL, &stream);
    if (err)
        return err;
    if (!model->is_built)
        report_finding(FINDING_MISUSE, "the model was executed before aclmdlRIBuildEnd");
    err = model_execute(model, stream, NULL);
    return err ? err : stream_synchronize(stream, limit);
}

aclError aclmdlRIAbort(aclmdlRI modelRI)
{
    if (!modelRI)
        return fail_null_rt(modelRI);
    struct model *model;
    aclError err = model_lookup(modelRI, &model);
    if (!err)
        err = model_check_not_branch(model);
    if (err)
        return err;
    if (model->is_captured)
        report_finding(FINDING_MISUSE, "aborting a captured model is not supported, although it "
                                       "is not refused; abort its launch stream instead");
    model_abort(model);
    return ACL_SUCCESS;
}

aclError aclmdlRIDestroy(aclmdlRI modelRI)
{
    struct model *model;
    aclError err = model_lookup(modelRI, &model);
    if (!err && model->is_captured)
        err = graph_check_destroyable(graph_of(model));
    return err ? err : model_destroy(model);
}

aclError aclmdlRISetName(aclmdlRI modelRI, const char *name)
{
    if (!name)
        return fail_null(name);
    struct model *model;
    aclError err = model_lookup(modelRI, &model);
    if (err)
        return err;
    char *copy = strdup(name);
    if (!copy)
        return fail_no_memory();
    pthread_mutex_lock(&model->context->mutex);
    free(model->name);
    model->name = copy;
    pthread_mutex_unlock(&model->context->mutex);
    return ACL_SUCCESS;
}

aclError aclmdlRIGetName(aclmdlRI modelRI, uint32_t maxLen, char *name)
{
    if (!name)
        return fail_null(name);
    struct model *model;
    aclError err = model_lookup(modelRI, &model);
    if (err)
        return err;
    pthread_mutex_lock(&model->context->mutex);
    const char *own = model->name ? model->name : "";
    size_t size = strlen(own) + 1;
    if (maxLen < size)
        err = fail(maxLen ? ACL_ERROR_RT_INTERNAL_ERROR : ACL_ERROR_RT_PARAM_INVALID,
                   "the name needs %zu bytes, and maxLen is %u", size, maxLen);
    else
        memcpy(name, own, size);
    pthread_mutex_unlock(&model->context->mutex);
    return err;
}

aclError aclmdlRIGetId(aclmdlRI modelRI, uint32_t *modelRIId)
{
    if (!modelRIId)
        return fail_null(modelRIId);
    struct model *model;
    aclError err = object_lookup(&model_type, modelRI, &model);
    if (!err)
        *modelRIId = (uint32_t)model->id;
    return err;
}

static aclError lookup_for_callback(aclmdlRI modelRI, aclrtCallback func, struct model **out)
{
    if (!modelRI || !func)
        return func ? fail_null_rt(modelRI) : fail_null_rt(func);
    aclError err = object_lookup(&model_type, modelRI, out);
    return err ? err : model_check_not_branch(*out);
}

aclError aclmdlRIDestroyRegisterCallback(aclmdlRI modelRI, aclrtCallback func, void *userData)
{
    struct model *model;
    aclError err = lookup_for_callback(modelRI, func, &model);
    return err ? err : model_add_destroy_callback(model, func, userData);
}

aclError aclmdlRIDestroyUnregisterCallback(aclmdlRI modelRI, aclrtCallback func)
{
    struct model *model;
    aclError err = lookup_for_callback(modelRI, func, &model);
    return err ? err : model_remove_destroy_callback(model, func);
}
