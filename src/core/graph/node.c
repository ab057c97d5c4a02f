#include "core/graph/node.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

struct retiree {
    struct retiree *next;
    struct task *record;
};

static void finish_node(struct object *object)
{
    struct node *node = (struct node *)object;
    pthread_mutex_destroy(&node->mutex);
    object_release(&node->stream->object);
}

const struct object_type node_type = {.name = "task", .finish = finish_node};

struct step *step_with_id(const struct stream *stream, uint32_t task_id)
{
    if (task_id >= stream->step_count)
        return NULL;
    if (task_id == stream->step_count - 1)
        return stream->last_step;
    struct step *step = stream->first_step;
    while (task_id-- > 0)
        step = step->next;
    return step;
}

struct node *node_of(struct stream *stream, struct step *step)
{
    if (step->node)
        return step->node;
    struct node *node = object_create(&node_type, sizeof(*node));
    if (!node)
        return NULL;
    object_retain(&stream->object);
    node->stream = stream;
    node->step = step;
    pthread_mutex_init(&node->mutex, NULL);
    return step->node = node;
}

aclError node_lock(struct node *node)
{
    pthread_mutex_lock(&node->stream->context->mutex);
    pthread_mutex_lock(&node->mutex);
    if (node->step && node->stream->model)
        return ACL_SUCCESS;
    node_unlock(node);
    return fail(ACL_ERROR_RT_INVALID_HANDLE, "another thread has destroyed the task's model");
}

void node_unlock(struct node *node)
{
    pthread_mutex_unlock(&node->mutex);
    pthread_mutex_unlock(&node->stream->context->mutex);
}

/* Replacing. */

/* Between turns a stream holds no record but the one that it is parked in. */
static bool may_be_in_use(struct stream *stream, const struct task *record)
{
    spin_lock(&stream->lock);
    bool in_use = stream->state == STREAM_RUNNING || stream->begun == record;
    spin_unlock(&stream->lock);
    return in_use;
}

static void bury_retirees(struct node *node, bool stream_has_stopped)
{
    for (struct retiree **link = &node->retired, *retiree; (retiree = *link);) {
        if (!stream_has_stopped && may_be_in_use(node->stream, retiree->record)) {
            link = &retiree->next;
            continue;
        }
        *link = retiree->next;
        task_free(retiree->record);
        free(retiree);
    }
}

void node_replace_locked(struct node *node, struct task *record)
{
    struct task *old = node->step->task;
    record->id = old->id;
    observe(task_replaced, old, record);
    node->step->task = record;

    /* Without memory to remember it the old record is never freed, which is safe. */
    struct retiree *retiree = malloc(sizeof(*retiree));
    if (retiree) {
        *retiree = (struct retiree){node->retired, old};
        node->retired = retiree;
    }
    bury_retirees(node, false);
}

/* It is only ever queued, so it runs once and may give its record away. */
struct replacement_task {
    struct task task;
    struct node *node; /* retained */
    struct task *record;
};

static aclError run_replacement(struct task *header, struct stream *stream)
{
    (void)stream;
    struct replacement_task *task = (struct replacement_task *)header;
    pthread_mutex_lock(&task->node->mutex);
    if (task->node->step) {
        node_replace_locked(task->node, task->record);
        task->record = NULL;
    }
    pthread_mutex_unlock(&task->node->mutex);
    return ACL_SUCCESS;
}

static void release_replacement(struct task *header)
{
    struct replacement_task *task = (struct replacement_task *)header;
    task_free(task->record);
    object_release(&task->node->object);
}

static void describe_replacement(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "an update of a task of stream %d",
             ((const struct replacement_task *)task)->node->stream->id);
}

static const struct task_type replacement_task = {
    .name = "TASK_UPDATE",
    .is_gate = true,
    .size = sizeof(struct replacement_task),
    .run = run_replacement,
    .release = release_replacement,
    .describe = describe_replacement,
};

aclError node_queue_replacement(struct node *node, struct stream *stream, struct task *record)
{
    struct replacement_task task = {{&replacement_task, .quick = true}, node, record};
    object_retain(&node->object);
    task_introduce(stream, &task.task, 0);
    return stream_enqueue(stream, &task.task, NULL, 0);
}

/* Annotating. */

static aclError refuse_unstored(void)
{
    return fail(ACL_ERROR_RT_INTERNAL_ERROR, "this thread's last task is not part of a model");
}

static aclError annotate_locked(struct stream *stream, const void *bytes, size_t size,
                                bool is_extend_info)
{
    struct step *step = stream->model ? step_with_id(stream, this_thread->last_task_id) : NULL;
    if (!step)
        return refuse_unstored();
    if (!is_extend_info && !(stream->is_internal && stream->caches_op_info))
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "only a task captured from a stream with ACL_STREAM_ATTR_CACHE_OP_INFO set "
                    "keeps an operator's information");
    struct node *node = node_of(stream, step);
    void *copy = node ? malloc(size) : NULL;
    if (!copy)
        return fail_no_memory();
    struct blob *blob = is_extend_info ? &node->extend_info : &node->op_info;
    free(blob->bytes);
    *blob = (struct blob){memcpy(copy, bytes, size), size};
    return ACL_SUCCESS;
}

aclError node_annotate_last(const void *bytes, size_t size, bool is_extend_info)
{
    struct stream *stream = object_find(&stream_type, this_thread->last_stream);
    aclError err = stream ? stream_check_current(stream) : refuse_unstored();
    if (err)
        return err;
    pthread_mutex_lock(&stream->context->mutex);
    err = annotate_locked(stream, bytes, size, is_extend_info);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

void node_destroy(struct node *node)
{
    pthread_mutex_lock(&node->mutex);
    node->step = NULL;
    bury_retirees(node, true);
    pthread_mutex_unlock(&node->mutex);
    task_free(node->staged);
    region_free_internal(node->arguments.bytes);
    free(node->op_info.bytes);
    free(node->extend_info.bytes);
    object_retire(&node->object);
}
