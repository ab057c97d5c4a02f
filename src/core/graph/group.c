#include "core/graph/group.h"

#include <stdlib.h>
#include <string.h>

#include "core/graph/capture.h"
#include "core/graph/node.h"
#include "core/kernel/kernel.h"
#include "core/process/error.h"

static void finish_group(struct object *object)
{
    struct task_group *group = (struct task_group *)object;
    for (size_t i = 0; i < group->count; i++)
        object_release(&group->members[i]->object);
    free(group->members);
    object_release(&group->context->object);
}

const struct object_type task_group_type = {.name = "task group", .finish = finish_group};

static aclError check_is_kernel(const struct task *task)
{
    if (task->type->model_type == ACL_MODEL_RI_TASK_KERNEL)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT,
                "a task group holds only kernel launches and operators, and this is a %s task",
                task->type->name);
}

/* Capturing. */

static aclError begin_locked(struct stream *stream)
{
    aclError err = capture_require_locked(stream);
    if (err)
        return err;
    struct graph *graph = stream->captured->graph;
    if (graph->open_group)
        return fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS,
                    "a task group is already open on stream %d; call aclmdlRICaptureTaskGrpEnd "
                    "first",
                    graph->open_group->captured->source->id);
    struct task_group *group = object_create(&task_group_type, sizeof(*group));
    if (!group)
        return fail_no_memory();
    object_retain(&stream->context->object);
    group->context = stream->context;
    group->captured = stream->captured;
    group->next = graph->groups;
    graph->groups = graph->open_group = group;
    return ACL_SUCCESS;
}

aclError group_begin(struct stream *stream)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = begin_locked(stream);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

aclError group_check_member_locked(struct task_group *group, const struct captured_stream *captured,
                                   const struct task *task)
{
    aclError err = captured == group->captured
                       ? check_is_kernel(task)
                       : fail(ACL_ERROR_STREAM_TASK_GROUP_INTR,
                              "stream %d takes no task while stream %d of the same capture has a "
                              "task group open",
                              captured->source->id, group->captured->source->id);
    if (err && !group->violation) {
        group->violation = err;
        capture_invalidate(captured->graph);
    }
    return err;
}

aclError group_add_member_locked(struct task_group *group, struct stream *stored)
{
    struct node **members = reallocarray(group->members, group->count + 1, sizeof(struct node *));
    if (!members)
        return fail_no_memory();
    group->members = members;
    struct node *node = node_of(stored, stored->last_step);
    if (!node)
        return fail_no_memory();
    object_retain(&node->object);
    node->group = group->object.handle;
    members[group->count++] = node;
    return ACL_SUCCESS;
}

static aclError end_locked(struct stream *stream, aclrtTaskGrp *out)
{
    aclError err = capture_require_locked(stream);
    if (err)
        return err;
    struct graph *graph = stream->captured->graph;
    struct task_group *group = graph->open_group;
    if (!group || group->captured != stream->captured)
        return fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS,
                    "stream %d has no task group open; call aclmdlRICaptureTaskGrpBegin first",
                    stream->id);
    graph->open_group = NULL;
    group->captured = NULL;
    if (graph->invalidated_by)
        return fail(group->violation ? group->violation : ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
                    "the capture was invalidated when %s failed, so the group is lost",
                    graph->invalidated_by);
    *out = group->object.handle;
    return ACL_SUCCESS;
}

aclError group_end(struct stream *stream, aclrtTaskGrp *out)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = end_locked(stream, out);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

/* Updating. The stream and the group know each other by handle, so either may be destroyed. */

aclError group_check_not_updating(const struct stream *stream)
{
    if (stream->mode != STREAM_UPDATES)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS,
                "stream %d is updating a task group; call aclmdlRICaptureTaskUpdateEnd first",
                stream->id);
}

static aclError check_ordinary(const struct stream *stream)
{
    if (stream->mode == STREAM_STORES)
        return fail(ACL_ERROR_RT_STREAM_MODEL,
                    "stream %d stores its tasks for a model, so it cannot update a task group",
                    stream->id);
    return stream_check_not_capturing(stream);
}

static aclError check_updatable(const struct task_group *group, const struct stream *stream)
{
    if (group->context != stream->context)
        return fail(ACL_ERROR_RT_MODEL_CONTEXT,
                    "the task group's model belongs to another context than the current one");
    const struct stream *updater = object_find(&stream_type, group->updater);
    if (!updater)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "stream %d is already updating this task group",
                updater->id);
}

aclError group_begin_update(struct stream *stream, struct task_group *group)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = check_ordinary(stream);
    if (!err)
        err = group_check_not_updating(stream);
    if (!err)
        err = check_updatable(group, stream);
    if (!err) {
        group->updater = stream->object.handle;
        stream->update = (struct group_update){group->object.handle, 0};
        stream->mode = STREAM_UPDATES;
    }
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

/* NULL for an operator: which kernel hardware would pick for it is not known. */
static const char *kernel_kind(const struct task *task)
{
    if (task->type != &kernel_task_type)
        return NULL;
    switch (kernel_type(kernel_task_launch(task).kernel)) {
    case ACL_KERNEL_TYPE_MIX: return "mixed";
    case ACL_KERNEL_TYPE_VECTOR: return "vector";
    default: return "cube";
    }
}

static aclError check_same_kind(struct node *member, const struct task *task, size_t index)
{
    aclError err = node_lock(member);
    if (err)
        return err;
    const struct task *old = member->step->task;
    const char *was = kernel_kind(old);
    bool is_kernel = old->type->model_type == ACL_MODEL_RI_TASK_KERNEL;
    node_unlock(member);

    const char *becomes = kernel_kind(task);
    if (!is_kernel)
        return fail(
            ACL_ERROR_RT_INTERNAL_ERROR,
            "member %zu of the task group was disabled, or edited into another kind of task",
            index);
    if (was && becomes && strcmp(was, becomes) != 0)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "member %zu of the task group is a %s kernel, and cannot become a %s one",
                    index, was, becomes);
    return ACL_SUCCESS;
}

aclError group_next_member_locked(struct stream *stream, const struct task *task, struct node **out)
{
    struct task_group *group;
    size_t index = stream->update.launches;
    aclError err = check_is_kernel(task);
    if (!err)
        err = object_lookup(&task_group_type, stream->update.group, &group);
    if (!err && index == group->count)
        err = fail(ACL_ERROR_RT_INTERNAL_ERROR,
                   "all %zu members of the task group have been replaced; call "
                   "aclmdlRICaptureTaskUpdateEnd before launching more",
                   group->count);
    if (!err)
        err = check_same_kind(group->members[index], task, index);
    if (err)
        return err;
    *out = group->members[stream->update.launches++];
    object_pin(&(*out)->object);
    return ACL_SUCCESS;
}

static aclError end_update_locked(struct stream *stream)
{
    if (stream->mode != STREAM_UPDATES)
        return fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS,
                    "stream %d is not updating a task group; call "
                    "aclmdlRICaptureTaskUpdateBegin first",
                    stream->id);
    stream->mode = STREAM_QUEUES;
    struct task_group *group;
    aclError err = object_lookup(&task_group_type, stream->update.group, &group);
    if (err)
        return err;
    group->updater = NULL;
    if (stream->update.launches == group->count)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                "only %zu of the task group's %zu members were replaced; the others stay as they "
                "were",
                stream->update.launches, group->count);
}

aclError group_end_update(struct stream *stream)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = check_ordinary(stream);
    if (!err)
        err = end_update_locked(stream);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

void groups_destroy(struct graph *graph)
{
    for (struct task_group *group = graph->groups, *next; group; group = next) {
        next = group->next;
        object_retire(&group->object);
    }
    graph->groups = NULL;
}
