#include "core/graph/graph.h"

#include "core/graph/condition.h"
#include "core/graph/external_event.h"
#include "core/graph/group.h"
#include "core/graph/link.h"
#include "core/process/error.h"

/* How long hardware's runtime waits for a running graph before it refuses to destroy it. */
#define DESTROY_PATIENCE (10 * SECOND)

aclError graph_create(struct context *context, bool is_branch, struct graph **out)
{
    struct model *model;
    pthread_mutex_lock(&context->mutex);
    aclError err = model_create(context, sizeof(struct graph), &model);
    if (!err) {
        model->is_captured = true;
        *out = graph_of(model);
        (*out)->is_branch = is_branch;
        list_init(&(*out)->captured_streams);
    }
    pthread_mutex_unlock(&context->mutex);
    return err;
}

aclError model_check_not_branch(struct model *model)
{
    if (!model->is_captured || !graph_of(model)->is_branch)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "model %d is a branch of a conditional task; use the model that holds the task",
                model->id);
}

void graph_break(struct graph *graph)
{
    graph->state = GRAPH_BROKEN;
    graph->broken_by = call_name();
}

static aclError refuse_while_capturing(const struct graph *graph)
{
    return fail(ACL_ERROR_RT_MODEL_CAPTURED,
                "model %d is still being captured; call aclmdlRICaptureEnd first", graph->model.id);
}

static aclError check_runnable_locked(const struct graph *graph)
{
    switch ((enum graph_state)graph->state) {
    case GRAPH_READY: return ACL_SUCCESS;
    case GRAPH_EDITED:
        return fail(ACL_ERROR_RT_MODEL_EXECUTE,
                    "model %d has edits that are not yet applied; call aclmdlRIUpdate first",
                    graph->model.id);
    case GRAPH_BROKEN:
        return fail(ACL_ERROR_RT_MODEL_EXECUTE,
                    "model %d was left unusable by %s; destroy it and capture another",
                    graph->model.id, graph->broken_by);
    default: return refuse_while_capturing(graph);
    }
}

aclError graph_execute(struct graph *graph, struct stream *launch_stream)
{
    aclError err = model_check_not_branch(&graph->model);
    if (err)
        return err;
    struct bindings *bindings;
    pthread_mutex_lock(&graph->model.context->mutex);
    err = check_runnable_locked(graph);
    if (!err)
        err = stream_check_accepts(launch_stream);
    if (!err)
        err = external_events_bind(graph, launch_stream, &bindings);
    if (!err)
        conditions_assign_defaults(graph);
    pthread_mutex_unlock(&graph->model.context->mutex);
    return err ? err : model_execute(&graph->model, launch_stream, bindings);
}

aclError graph_check_destroyable(struct graph *graph)
{
    aclError err = model_check_not_branch(&graph->model);
    if (!err && graph->state == GRAPH_CAPTURING)
        err = refuse_while_capturing(graph);
    if (!err && !model_settle(&graph->model, DESTROY_PATIENCE))
        err = fail(ACL_ERROR_RT_MODEL_RUNNING,
                   "model %d has made no progress for %d s; synchronize its launch stream first",
                   graph->model.id, (int)(DESTROY_PATIENCE / SECOND));
    return err;
}

void graph_dismantle(struct graph *graph)
{
    groups_destroy(graph);
    conditions_destroy(graph);
    links_destroy(graph);
}

void graph_finish(struct graph *graph)
{
    external_events_destroy(graph);
}
