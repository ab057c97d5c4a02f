#include "core/graph/retarget.h"

#include "core/graph/graph.h"
#include "core/kernel/kernel.h"
#include "core/memory/operand.h"
#include "core/process/error.h"

static aclError find_locked(struct stream *stream, uint32_t task_id, struct node **out)
{
    struct stream *stored = stream->captured ? stream->captured->stored : stream;
    if (!stored || !stored->model)
        return fail(ACL_ERROR_RT_STREAM_MODEL,
                    "stream %d is not part of a model, and only a stored task can be updated",
                    stream->id);
    if (task_id >= stored->step_count)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "stream %d has no task %u: it stores %u",
                    stream->id, task_id, stored->step_count);
    struct step *step = stored->first_step;
    for (uint32_t i = 0; i < task_id; i++)
        step = step->next;

    const struct task_type *type = step_hold_task(step)->type;
    step_release_task(step);
    if (type != &kernel_task_type)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "task %u of stream %d is not the launch of a kernel function", task_id,
                    stream->id);
    *out = node_of(stored, step);
    if (!*out)
        return fail_no_memory();
    object_pin(&(*out)->object);
    return ACL_SUCCESS;
}

aclError retarget_find(struct stream *stream, uint32_t task_id, struct node **out)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = find_locked(stream, task_id, out);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

struct retarget_task {
    struct task task;
    struct node *node;     /* retained */
    struct binary *binary; /* retained */
    const void *entry, *blocks;
};

static aclError replace_locked(struct node *node, struct stream *stream, struct function *function,
                               uint32_t blocks)
{
    if (!node->step || node->step->task->type != &kernel_task_type)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID, "the launch to update is gone");
    struct task *record =
        kernel_task_clone(node->step->task, function->kernel, &function->object, blocks);
    if (!record)
        return task_fail(stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory");
    node_replace_locked(node, record);
    return ACL_SUCCESS;
}

static aclError run_retarget(struct task *header, struct stream *stream)
{
    const struct retarget_task *task = (struct retarget_task *)header;
    uint64_t entry;
    uint32_t blocks;
    aclError err = operand_load(stream, task->entry, sizeof(entry), &entry);
    if (!err)
        err = operand_load(stream, task->blocks, sizeof(blocks), &blocks);
    if (err)
        return err;
    if (blocks == 0 || blocks > KERNEL_MAX_BLOCKS)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID,
                         "blockDimAddr holds %u, but a kernel takes 1 to %d blocks", blocks,
                         KERNEL_MAX_BLOCKS);
    const struct symbol *symbol = binary_find_entry(task->binary, entry);
    struct function *function = symbol ? object_hold(&function_type, symbol->function) : NULL;
    if (!function)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID,
                         "funcEntryAddr holds %llu, but the binary has no kernel with that key, or "
                         "has been unloaded",
                         (unsigned long long)entry);

    pthread_mutex_lock(&task->node->mutex);
    err = replace_locked(task->node, stream, function, blocks);
    pthread_mutex_unlock(&task->node->mutex);
    object_release(&function->object);
    return err;
}

static void release_retarget(struct task *header)
{
    struct retarget_task *task = (struct retarget_task *)header;
    object_release(&task->node->object);
    object_release(&task->binary->object);
}

static const struct task_type retarget_task = {
    .name = "TASK_UPDATE",
    .is_gate = true,
    .size = sizeof(struct retarget_task),
    .run = run_retarget,
    .release = release_retarget,
};

aclError retarget_submit(struct stream *stream, struct node *node, struct binary *binary,
                         const void *entry, const void *blocks)
{
    /* The task can only look functions up, so each gets its handle now. */
    struct function *function;
    for (struct symbol *each = NULL; (each = symbol_next_kernel(binary_as_owner(binary), each));) {
        aclError err = function_of_symbol(each, &function);
        if (err)
            return err;
    }
    struct retarget_task task = {{&retarget_task, .quick = true}, node, binary, entry, blocks};
    object_retain(&node->object);
    object_retain(&binary->object);
    return stream_submit(stream, &task.task, NULL, 0);
}
