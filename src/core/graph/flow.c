#include "core/graph/flow.h"

#include <stdio.h>

#include "core/graph/model.h"
#include "core/memory/operand.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

enum {
    MAX_LABELS = 65535 /* in the process */
};

static atomic_uint label_count;

static void finish_label(struct object *object)
{
    label_count--;
    object_release(&((struct label *)object)->context->object);
}

static void finish_label_list(struct object *object)
{
    struct label_list *list = (struct label_list *)object;
    for (size_t i = 0; i < list->count; i++)
        object_release(&list->labels[i]->object);
    object_release(&list->context->object);
}

const struct object_type label_type = {.name = "label", .finish = finish_label};
const struct object_type label_list_type = {.name = "label list", .finish = finish_label_list};

aclError label_create(struct context *context, struct label **out)
{
    bool has_room = label_count++ < MAX_LABELS;
    struct label *label = has_room ? object_create(&label_type, sizeof(*label)) : NULL;
    if (!label) {
        label_count--;
        return has_room ? fail_no_memory()
                        : fail(ACL_ERROR_RT_INTERNAL_ERROR, "the process already has %d labels",
                               MAX_LABELS);
    }
    object_retain(&context->object);
    label->context = context;
    *out = label;
    return ACL_SUCCESS;
}

aclError label_check_context(const struct context *owner)
{
    struct context *context;
    aclError err = context_current(&context);
    if (err || context == owner)
        return err;
    return fail(ACL_ERROR_RT_LABEL_CONTEXT,
                "the label belongs to another context than the current one");
}

static aclError add_to_list_locked(struct label_list *list, aclrtLabel handle)
{
    struct label *label;
    aclError err = object_lookup(&label_type, handle, &label);
    if (!err)
        err = label_check_context(label->context);
    if (err)
        return err;
    if (label->is_listed)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "labels[%zu] is in a list already, and a label can be listed only once",
                    list->count);
    label->is_listed = true;
    object_retain(&label->object);
    list->labels[list->count++] = label;
    return ACL_SUCCESS;
}

aclError label_list_create(struct context *context, const aclrtLabel *handles, size_t count,
                           struct label_list **out)
{
    if (count == 0 || count > MAX_LABELS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a list holds 1 to %d labels, not %zu", MAX_LABELS,
                    count);
    struct label_list *list =
        object_create(&label_list_type, sizeof(*list) + count * sizeof(struct label *));
    if (!list)
        return fail_no_memory();
    object_retain(&context->object);
    list->context = context;

    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&context->mutex);
    while (!err && list->count < count)
        err = add_to_list_locked(list, handles[list->count]);
    for (size_t i = 0; err && i < list->count; i++)
        list->labels[i]->is_listed = false;
    pthread_mutex_unlock(&context->mutex);
    if (err)
        object_retire(&list->object);
    else
        *out = list;
    return err;
}

/* Activation and switch. */

struct start_task {
    struct task task;
    struct stream *target; /* retained */
    struct comparison comparison;
};

static aclError run_activate(struct task *task, struct stream *stream)
{
    struct stream *target = ((struct start_task *)task)->target;
    return model_activate(stream, target, &target->first_step);
}

static aclError load_signed(struct stream *stream, const void *address, size_t width, int64_t *out)
{
    if (width == sizeof(*out))
        return operand_load(stream, address, width, out);
    int32_t narrow = 0;
    aclError err = operand_load(stream, address, sizeof(narrow), &narrow);
    *out = narrow;
    return err;
}

static bool holds(aclrtCondition condition, int64_t left, int64_t right)
{
    switch (condition) {
    case ACL_RT_EQUAL: return left == right;
    case ACL_RT_NOT_EQUAL: return left != right;
    case ACL_RT_GREATER: return left > right;
    case ACL_RT_GREATER_OR_EQUAL: return left >= right;
    case ACL_RT_LESS: return left < right;
    default: return left <= right;
    }
}

/* The outcome is kept in `scratch`, since the operands may change while the target is awaited. */
static aclError run_switch(struct task *task, struct stream *stream)
{
    const struct comparison *test = &((struct start_task *)task)->comparison;
    if (!stream->scratch) {
        int64_t left, right;
        aclError err = load_signed(stream, test->left, test->width, &left);
        if (!err)
            err = load_signed(stream, test->right, test->width, &right);
        if (err || !holds(test->condition, left, right))
            return err;
        stream->scratch = task;
        stream->next_step = NULL;
    }
    return run_activate(task, stream);
}

static void release_target(struct task *task)
{
    object_release(&((struct start_task *)task)->target->object);
}

static void describe_start(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "%s stream %d",
             task->type->run == run_switch ? "a switch to" : "an activation of",
             flow_target(task)->id);
}

static const struct task_type activate_task = {
    .name = "STREAM_ACTIVE",
    .is_gate = true,
    .size = sizeof(struct start_task),
    .run = run_activate,
    .release = release_target,
    .describe = describe_start,
};

static const struct task_type switch_task = {
    .name = "STREAM_SWITCH",
    .is_gate = true,
    .size = sizeof(struct start_task),
    .run = run_switch,
    .release = release_target,
    .describe = describe_start,
};

const struct stream *flow_target(const struct task *task)
{
    bool starts = task->type == &activate_task || task->type == &switch_task;
    return starts ? ((const struct start_task *)task)->target : NULL;
}

static aclError submit_start(struct stream *stream, struct start_task *task)
{
    if (task->target->model != stream->model)
        report_finding(FINDING_MISUSE, "stream %d starts stream %d, which belongs to another model",
                       stream->id, task->target->id);
    object_retain(&task->target->object);
    return stream_submit(stream, &task->task, NULL, 0);
}

aclError flow_activate(struct stream *stream, struct stream *target)
{
    return submit_start(stream,
                        &(struct start_task){{&activate_task, .quick = true}, .target = target});
}

aclError flow_switch(struct stream *stream, struct stream *target, struct comparison comparison)
{
    return submit_start(stream,
                        &(struct start_task){{&switch_task, .quick = true}, target, comparison});
}

/* Labels. */

struct label_task {
    struct task task;
    struct label *label; /* retained */
};

static void release_label(struct task *task)
{
    struct label *label = ((struct label_task *)task)->label;
    label->step = NULL;
    object_release(&label->object);
}

static const struct task_type label_task = {
    .name = "LABEL_SET",
    .size = sizeof(struct label_task),
    .run = task_run_nothing,
    .release = release_label,
};

static aclError set_label_locked(struct stream *stream, struct label *label)
{
    if (label->is_set)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "the label has been set already");
    if (!label->is_listed)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "the label is in no list yet; call aclrtCreateLabelList before aclrtSetLabel");
    struct label_task task = {{&label_task, .quick = true}, label};
    object_retain(&label->object);
    aclError err = stream_submit(stream, &task.task, NULL, 0);
    if (err)
        return err;
    label->is_set = true;
    label->stream = stream->object.handle;
    label->step = stream->last_step;
    if (stream->model)
        stream->model->labels++;
    return ACL_SUCCESS;
}

aclError flow_set_label(struct stream *stream, struct label *label)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = set_label_locked(stream, label);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

struct jump_task {
    struct task task;
    struct label_list *list; /* retained */
    const void *index;
    uint32_t limit;
};

static aclError choose_label(const struct jump_task *task, struct stream *stream)
{
    uint32_t index;
    aclError err = operand_load(stream, task->index, sizeof(index), &index);
    if (err)
        return err;
    index = MIN(index, MAX(task->limit, 1) - 1);
    if (index >= task->list->count || index >= stream->model->labels)
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                         "index %u is out of range: the list has %zu labels, and the model sets %u",
                         index, task->list->count, stream->model->labels);

    struct label *label = task->list->labels[index];
    if (!label->step)
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                         "label %u of the list was never set with aclrtSetLabel", index);
    if (observed() && !(object_is_live(&label->object) && object_is_live(&task->list->object)))
        report_finding(FINDING_USE_AFTER_FREE,
                       "the model jumps through a label or a label list that has been destroyed");
    stream->scratch = label;
    return ACL_SUCCESS;
}

static aclError run_jump(struct task *task, struct stream *stream)
{
    aclError result =
        stream->scratch ? ACL_SUCCESS : choose_label((struct jump_task *)task, stream);
    if (result)
        return result;
    struct label *label = stream->scratch;
    if (label->stream == stream->object.handle) {
        stream->next_step = label->step;
        return ACL_SUCCESS;
    }

    struct stream *target = object_hold(&stream_type, label->stream);
    if (!target)
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                         "the label's stream has been destroyed");
    stream->next_step = NULL;
    result = model_activate(stream, target, &label->step);
    object_release(&target->object);
    return result;
}

static void release_list(struct task *task)
{
    object_release(&((struct jump_task *)task)->list->object);
}

static const struct task_type jump_task = {
    .name = "STREAM_LABEL_SWITCH_BY_INDEX",
    .is_gate = true,
    .size = sizeof(struct jump_task),
    .run = run_jump,
    .release = release_list,
};

aclError flow_jump(struct stream *stream, struct label_list *list, const void *index,
                   uint32_t limit)
{
    if (limit > list->count)
        report_finding(FINDING_MISUSE, "maxValue is %u, but the list has only %zu labels", limit,
                       list->count);
    struct jump_task task = {{&jump_task, .quick = true}, list, index, limit};
    object_retain(&list->object);
    return stream_submit(stream, &task.task, NULL, 0);
}
