#include "core/graph/edit.h"

#include "core/process/error.h"

static const struct task_type removed_task = {
    .name = "NOP",
    .size = sizeof(struct task),
    .run = task_run_nothing,
};

const struct task *node_shown_task(const struct node *node)
{
    return node->staged && node->staged->type != &removed_task ? node->staged : node->step->task;
}

static aclError check_editable(struct model *model)
{
    const struct graph *graph = graph_of(model);
    if (!graph)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "model %d was built, and only a captured model can be edited", model->id);
    aclError err = model_check_not_branch(model);
    if (!err && graph->state == GRAPH_CAPTURING)
        err = fail(ACL_ERROR_RT_MODEL_UPDATE_FAILED,
                   "model %d is still being captured; call aclmdlRICaptureEnd first", model->id);
    if (!err && graph->state == GRAPH_BROKEN)
        err = fail(ACL_ERROR_RT_MODEL_UPDATE_FAILED,
                   "model %d was left unusable by %s; destroy it and capture another", model->id,
                   graph->broken_by);
    return err;
}

/* An edit needs no context, while submitting a task does; so the graph's own is lent for a moment.
 */
static aclError build_in_context(struct node *node, edit_builder *build, const void *argument)
{
    const struct task *task = node_shown_task(node);
    if (model_is_end_marker(task))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the task is the model's end marker, which the runtime inserted");
    struct context *own = this_thread->context;
    this_thread->context = node->stream->context;
    aclError err = build(node->stream, task->type->model_type, argument);
    this_thread->context = own;
    return err;
}

static aclError stage_locked(struct node *node, edit_builder *build, const void *argument)
{
    struct model *model = node->stream->model;
    aclError err = check_editable(model);
    if (!err && model->executions)
        err =
            fail(ACL_ERROR_RT_MODEL_UPDATE_FAILED,
                 "model %d is running; synchronize its launch stream before editing it", model->id);
    if (err)
        return err;

    struct graph *graph = graph_of(model);
    graph->editing = node;
    err = build_in_context(node, build, argument);
    graph->editing = NULL;
    if (!err)
        graph->state = GRAPH_EDITED;
    else if (err == ACL_ERROR_RT_PARAM_INVALID)
        graph_break(graph);
    return err;
}

aclError edit_stage(struct node *node, edit_builder *build, const void *argument)
{
    aclError err = node_lock(node);
    if (err)
        return err;
    err = stage_locked(node, build, argument);
    node_unlock(node);
    return err;
}

static aclError build_removal(struct stream *stream, aclmdlRITaskType type, const void *unused)
{
    (void)unused;
    if (type == ACL_MODEL_RI_TASK_DEFAULT)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "a task of type ACL_MODEL_RI_TASK_DEFAULT cannot be disabled");
    return stream_submit(stream, &(struct task){&removed_task, .quick = true}, NULL, 0);
}

aclError edit_stage_removal(struct node *node)
{
    return edit_stage(node, build_removal, NULL);
}

static void apply(struct node *node)
{
    pthread_mutex_lock(&node->mutex);
    node_replace_locked(node, node->staged);
    node->staged = NULL;
    pthread_mutex_unlock(&node->mutex);
}

aclError edits_apply(struct model *model)
{
    pthread_mutex_lock(&model->context->mutex);
    aclError err = check_editable(model);
    if (!err) {
        list_for_each (struct stream, stream, &model->streams, model_link)
            for (const struct step *step = stream->first_step; step; step = step->next)
                if (step->node && step->node->staged)
                    apply(step->node);
        graph_of(model)->state = GRAPH_READY;
    }
    pthread_mutex_unlock(&model->context->mutex);
    return err;
}
