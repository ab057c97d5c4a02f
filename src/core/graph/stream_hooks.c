#include "core/graph/stream_hooks.h"

#include "core/graph/capture.h"
#include "core/graph/model.h"

/* Hardware lets a stream be bound to a model of another context. */
static void detach_from_model(struct stream *stream)
{
    pthread_mutex_lock(&stream->context->mutex);
    struct model *model = stream->model;
    if (model)
        object_pin(&model->object);
    pthread_mutex_unlock(&stream->context->mutex);
    if (model)
        model_detach(model, stream);
}

static bool destroy_models(struct context *context)
{
    for (struct model *model;
         (model = context_pin_newest(context, &context->models, offsetof(struct model, link)));)
        if (model_destroy(model))
            return false;
    return true;
}

static void fail_model(struct stream *stream, const char *text)
{
    model_fail(stream->model, ACL_ERROR_RT_MODEL_EXECUTE, text);
}

const struct extension graph_extension = {
    .check_context_wait = capture_check_context_wait,
    .empty_context = destroy_models,
};

const struct stream_sink model_sink = {model_take_task, stream_clear_steps, detach_from_model,
                                       fail_model};
