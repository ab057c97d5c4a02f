#include "core/graph/retarget.h"

#include <stdlib.h>

#include "core/graph/graph.h"
#include "core/kernel/kernel.h"
#include "core/memory/operand.h"
#include "core/memory/random_task.h"
#include "core/memory/region.h"
#include "core/process/error.h"

/* `*out` is retained, or NULL if the stream has no such task of that type. */
static aclError find(struct stream *holder, uint32_t task_id, const struct task_type *type,
                     struct node **out)
{
    pthread_mutex_lock(&holder->context->mutex);
    struct stream *stored = holder->captured ? holder->captured->stored : holder;
    struct step *step = stored ? step_with_id(stored, task_id) : NULL;
    bool is_found = step && step_hold_task(step)->type == type;
    if (step)
        step_release_task(step);
    *out = is_found ? node_of(stored, step) : NULL;
    if (*out)
        object_retain(&(*out)->object);
    pthread_mutex_unlock(&holder->context->mutex);
    return is_found && !*out ? fail_no_memory() : ACL_SUCCESS;
}

struct retarget_task {
    struct task task;
    struct node *node;     /* retained; NULL if there was no such launch */
    struct binary *binary; /* retained; a kernel's only */
    const void *source, *blocks;
};

static void release_retarget(struct task *header)
{
    struct retarget_task *task = (struct retarget_task *)header;
    if (task->node)
        object_release(&task->node->object);
    if (task->binary)
        object_release(&task->binary->object);
}

/* Kernels. */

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

static aclError run_for_kernel(struct task *header, struct stream *stream)
{
    const struct retarget_task *task = (struct retarget_task *)header;
    if (!task->node)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID, "its taskId names no kernel launch");
    uint64_t entry, blocks;
    aclError err = operand_load(stream, task->source, sizeof(entry), &entry);
    if (!err)
        err = operand_load(stream, task->blocks, sizeof(blocks), &blocks);
    if (err)
        return err;
    if (blocks == 0 || blocks > KERNEL_MAX_BLOCKS)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID,
                         "blockDimAddr holds %llu, but a kernel takes 1 to %d blocks",
                         (unsigned long long)blocks, KERNEL_MAX_BLOCKS);
    const struct symbol *symbol = binary_find_entry(task->binary, entry);
    struct function *function = symbol ? object_hold(&function_type, symbol->function) : NULL;
    if (!function)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID,
                         "funcEntryAddr holds %llu, but the binary has no kernel with that key, or "
                         "has been unloaded",
                         (unsigned long long)entry);

    pthread_mutex_lock(&task->node->mutex);
    err = replace_locked(task->node, stream, function, (uint32_t)blocks);
    pthread_mutex_unlock(&task->node->mutex);
    object_release(&function->object);
    return err;
}

aclError retarget_kernel(struct stream *stream, struct stream *holder, uint32_t task_id,
                         struct binary *binary, const void *entry, const void *blocks)
{
    static const struct task_type type = {.name = "TASK_UPDATE",
                                          .is_gate = true,
                                          .size = sizeof(struct retarget_task),
                                          .run = run_for_kernel,
                                          .release = release_retarget};
    /* The task can only look functions up, so each gets its handle now. */
    struct function *function;
    for (struct symbol *each = NULL; (each = symbol_next_kernel(binary_as_owner(binary), each));) {
        aclError err = function_of_symbol(each, &function);
        if (err)
            return err;
    }
    struct retarget_task task = {{&type, .quick = true}, NULL, binary, entry, blocks};
    aclError err = find(holder, task_id, &kernel_task_type, &task.node);
    if (err)
        return err;
    /* Hardware's runtime does not look. */
    if (!task.node)
        report_finding(FINDING_MISUSE,
                       "stream %d stores no kernel launch with the id %u; take taskId from "
                       "aclrtGetThreadLastTaskId straight after the launch",
                       holder->id, task_id);
    object_retain(&binary->object);
    return stream_submit(stream, &task.task, NULL, 0);
}

/* Random numbers. */

static bool is_word(const aclrtRandomParaInfo *parameter)
{
    return parameter->isAddr <= 1 && parameter->size > 0 && parameter->size <= sizeof(uint64_t);
}

static aclError reseed_locked(struct node *node, struct stream *stream,
                              const aclrtRandomNumTaskInfo *info)
{
    if (!node->step || node->step->task->type != &random_task_type)
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID, "the task to update is gone");
    struct random_task *record = malloc(sizeof(*record));
    if (!record)
        return task_fail(stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory");
    *record = *(struct random_task *)node->step->task;
    record->task.check_note = NULL;
    record->result = info->randomResultAddr;
    record->counter = info->randomCounterAddr;
    record->parameters[RANDOM_SEED] = info->randomSeed;
    record->parameters[RANDOM_COUNT] = info->randomNum;
    region_mark_stream(record->result, node->stream);
    region_mark_stream(record->counter, node->stream);
    node_replace_locked(node, &record->task);
    return ACL_SUCCESS;
}

static aclError run_for_random(struct task *header, struct stream *stream)
{
    const struct retarget_task *task = (struct retarget_task *)header;
    aclrtRandomNumTaskInfo info;
    aclError err = operand_load(stream, task->source, sizeof(info), &info);
    if (err)
        return err;
    if (!is_word(&info.randomSeed) || !is_word(&info.randomNum))
        return task_fail(stream, ACL_ERROR_RT_PARAM_INVALID,
                         "randomSeed and randomNum need an isAddr of 0 or 1, and a size of 1 to 8");
    pthread_mutex_lock(&task->node->mutex);
    err = reseed_locked(task->node, stream, &info);
    pthread_mutex_unlock(&task->node->mutex);
    return err;
}

aclError retarget_random(struct stream *stream, struct stream *holder, uint32_t task_id,
                         const void *info)
{
    static const struct task_type type = {.name = "TASK_UPDATE",
                                          .is_gate = true,
                                          .size = sizeof(struct retarget_task),
                                          .run = run_for_random,
                                          .release = release_retarget};
    struct retarget_task task = {{&type, .quick = true}, .source = info};
    aclError err = find(holder, task_id, &random_task_type, &task.node);
    if (!err && !task.node)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "stream %d stores no random task with the id %u",
                   holder->id, task_id);
    return err ? err : stream_submit(stream, &task.task, NULL, 0);
}
