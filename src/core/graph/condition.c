#include "core/graph/condition.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"
#include "core/process/error.h"

const struct object_type condition_type = {.name = "condition handle"};

static const char *const type_names[] = {"IF", "WHILE", "SWITCH"};

static aclError create_locked(struct graph *graph, struct condition **out)
{
    if (graph->state != GRAPH_CAPTURING)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "model %d is not being captured, and only then can it be given a condition",
                    graph->model.id);
    uint64_t *variable =
        region_allocate_internal(graph->model.context->device->id, sizeof(*variable));
    if (!variable)
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    struct condition *condition = object_create(&condition_type, sizeof(*condition));
    if (!condition) {
        region_free_internal(variable);
        return fail_no_memory();
    }
    region_mark_stream(variable,
                       list_first(struct captured_stream, &graph->captured_streams, link)->source);
    condition->owner = graph->model.object.handle;
    condition->variable = variable;
    condition->next = graph->conditions;
    graph->conditions = condition;
    object_pin(&condition->object);
    *out = condition;
    return ACL_SUCCESS;
}

aclError condition_create(struct graph *graph, bool assigns_default, uint32_t default_value,
                          struct condition **out)
{
    pthread_mutex_lock(&graph->model.context->mutex);
    aclError err = create_locked(graph, out);
    if (!err) {
        (*out)->assigns_default = assigns_default;
        (*out)->default_value = default_value;
    }
    pthread_mutex_unlock(&graph->model.context->mutex);
    return err;
}

/* The task. */

struct condition_task {
    struct task task;
    const struct condition *condition;
};

static const struct condition *condition_of(const struct task *task)
{
    return ((const struct condition_task *)task)->condition;
}

/* `*out` is NULL if nothing is to run. */
static aclError choose(const struct condition *condition, struct stream *stream, struct model **out)
{
    void *word;
    aclError err = operand_reach(stream, condition->variable, sizeof(uint64_t), ACCESS_READ, &word);
    if (err)
        return err;
    uint64_t value = load_relaxed((_Atomic uint64_t *)word);
    uint64_t index = condition->type == ACL_MODEL_RI_COND_TYPE_SWITCH ? value : value == 0;
    *out = index < condition->branch_count ? &condition->branches[index]->model : NULL;
    return ACL_SUCCESS;
}

static aclError run_condition(struct task *task, struct stream *stream)
{
    const struct condition *condition = condition_of(task);
    struct model *branch = model_launched_by(stream);
    aclError result = branch ? ACL_SUCCESS : choose(condition, stream, &branch);
    if (result || !branch)
        return result;
    result = model_run(branch, stream, NULL);
    return !result && condition->type == ACL_MODEL_RI_COND_TYPE_WHILE ? TASK_RETRY : result;
}

static void foresee_branches(const struct task *task, const void *extra, struct stream *stream)
{
    (void)extra;
    const struct condition *condition = condition_of(task);
    for (uint32_t i = 0; i < condition->branch_count; i++)
        model_foresee(&condition->branches[i]->model, stream);
}

static void describe_condition(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "a conditional %s task", type_names[condition_of(task)->type]);
}

static const struct task_type condition_task = {
    .name = "CONDITION",
    .is_gate = true,
    .size = sizeof(struct condition_task),
    .run = run_condition,
    .foresee = foresee_branches,
    .wind_down = model_wind_down,
    .describe = describe_condition,
};

/* Branches. */

static void destroy_branches(struct graph **branches, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!branches[i]->model.is_being_destroyed)
            model_destroy(&branches[i]->model);
        object_release(&branches[i]->model.object);
    }
    free(branches);
}

static aclError check_task(const struct condition *condition, const struct stream *stream,
                           aclmdlRICondTaskType type, uint32_t count)
{
    static const uint32_t most_branches[] = {2, 1, UINT32_MAX};
    static const char *const allowed[] = {"1 or 2 branches", "1 branch", "at least 1 branch"};
    if (condition->branch_count)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "another task already uses this condition handle; create one for each task");
    aclError err = capture_require_locked(stream);
    if (!err && condition->owner != stream->captured->graph->model.object.handle)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "the condition handle was created for another model than the one that stream "
                   "%d is capturing",
                   stream->id);
    if (!err && (count == 0 || count > most_branches[type]))
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "size is %u, but %s takes %s", count,
                   type_names[type], allowed[type]);
    if (!err && count >= MAX_MODELS)
        err = fail(ACL_ERROR_RT_NO_MODEL_RESOURCE,
                   "size is %u, but each branch is a model, and a device holds %d", count,
                   MAX_MODELS);
    return err;
}

static aclError add_task_locked(struct condition *condition, struct stream *stream, uint32_t count)
{
    struct graph **branches = calloc(count, sizeof(struct graph *));
    aclError err = branches ? ACL_SUCCESS : fail_no_memory();
    uint32_t made = 0;
    while (!err && made < count) {
        err = graph_create(stream->context, true, &branches[made]);
        if (!err)
            object_retain(&branches[made++]->model.object);
    }
    struct condition_task task = {{&condition_task, .quick = true}, condition};
    if (!err)
        err = stream_submit(stream, &task.task, NULL, 0);
    if (err) {
        destroy_branches(branches, made);
        return err;
    }
    condition->branches = branches;
    condition->branch_count = count;
    return ACL_SUCCESS;
}

aclError condition_add_task(struct condition *condition, struct stream *stream,
                            aclmdlRICondTaskType type, uint32_t count, aclmdlRI *branches)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = check_task(condition, stream, type, count);
    if (!err) {
        condition->type = type;
        err = add_task_locked(condition, stream, count);
    }
    for (uint32_t i = 0; !err && i < count; i++)
        branches[i] = condition->branches[i]->model.object.handle;
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

aclError conditions_check_captured(const struct graph *graph)
{
    for (const struct condition *each = graph->conditions; each; each = each->next)
        for (uint32_t i = 0; i < each->branch_count; i++)
            if (each->branches[i]->state != GRAPH_READY)
                return fail(ACL_ERROR_RT_SUB_ACLGRAPH_IS_CAPTURING,
                            "branch %u of a conditional %s task was not captured to its end. Every "
                            "branch, even an empty one, needs aclmdlRICaptureToModelRIBegin and "
                            "aclmdlRICaptureEnd before its parent ends",
                            i, type_names[each->type]);
    return ACL_SUCCESS;
}

/*
 * Hardware's runtime writes it from the host, whatever may still be running. A store that changes
 * nothing can race only with a writer, so observers hear of it as a read.
 */
static void assign_default(const struct condition *condition)
{
    uint64_t old = atomic_exchange((_Atomic uint64_t *)device_view_of(condition->variable),
                                   condition->default_value);
    observe_access(condition->variable, sizeof(uint64_t),
                   old == condition->default_value ? ACCESS_READ : ACCESS_WRITE);
}

void conditions_assign_defaults(const struct graph *graph)
{
    for (const struct condition *each = graph->conditions; each; each = each->next) {
        if (each->assigns_default)
            assign_default(each);
        for (uint32_t i = 0; i < each->branch_count; i++)
            conditions_assign_defaults(each->branches[i]);
    }
}

void conditions_destroy(struct graph *graph)
{
    pthread_mutex_lock(&graph->model.context->mutex);
    struct condition *condition = graph->conditions;
    graph->conditions = NULL;
    pthread_mutex_unlock(&graph->model.context->mutex);

    for (struct condition *next; condition; condition = next) {
        next = condition->next;
        destroy_branches(condition->branches, condition->branch_count);
        region_free_internal(condition->variable);
        object_retire(&condition->object);
    }
}
