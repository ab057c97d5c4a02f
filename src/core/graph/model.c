/* A model's life, its streams, and the steps stored in them. */
#include "core/graph/model.h"

#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/graph/group.h"
#include "core/graph/node.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

enum {
    MAX_BOUND_STEPS = 2048, /* in a stream of the program's; a 950 has no such limit */
};

/* Kept in the order in which hardware's runtime calls them: by function address. */
struct destroy_callback {
    struct destroy_callback *next;
    aclrtCallback function;
    void *argument;
};

static void finish_model(struct object *object)
{
    struct model *model = (struct model *)object;
    if (model->is_captured)
        graph_finish(graph_of(model));
    observe(forgotten, &model->end_note);
    free(model->name);
    free(model->result_text);
    object_release(&model->context->object);
}

const struct object_type model_type = {.name = "model", .finish = finish_model};

aclError model_lookup(aclmdlRI handle, struct model **out)
{
    struct context *context;
    aclError err = object_lookup(&model_type, handle, out);
    if (!err)
        err = context_current(&context);
    if (err || (*out)->context == context)
        return err;
    return fail(ACL_ERROR_RT_MODEL_CONTEXT,
                "the model belongs to another context than the current one; switch to it with "
                "aclrtSetCurrentContext first");
}

static aclError create_locked(struct context *context, size_t size, struct model **out)
{
    struct device *device = context->device;
    if (!context->live || context->closing)
        return fail(ACL_ERROR_RT_CONTEXT_NULL, "another thread is destroying the current context");
    int id = id_pool_take(&device->model_ids, MAX_MODELS);
    if (id < 0)
        return fail(ACL_ERROR_RT_NO_MODEL_RESOURCE, "device %d already has %d models", device->id,
                    MAX_MODELS);
    struct model *model = object_create(&model_type, size);
    if (!model) {
        id_pool_give(&device->model_ids, id);
        return fail_no_memory();
    }
    object_retain(&context->object);
    model->context = context;
    model->id = id;
    list_init(&model->streams);
    list_append(&context->models, &model->link);
    object_pin(&model->object);
    *out = model;
    return ACL_SUCCESS;
}

aclError model_create(struct context *context, size_t size, struct model **out)
{
    pthread_mutex_lock(&context->mutex);
    aclError err = create_locked(context, size, out);
    pthread_mutex_unlock(&context->mutex);
    return err;
}

/* Steps. */

static void set_startable(struct stream *stream, bool startable)
{
    spin_lock(&stream->lock);
    stream->startable = startable;
    spin_unlock(&stream->lock);
}

aclError stream_store(struct stream *stream, struct task *task, const void *extra,
                      size_t extra_size)
{
    struct task *record = task_record(task, extra, extra_size);
    struct step *step = record ? calloc(1, sizeof(*step)) : NULL;
    if (!step) {
        task_free(record);
        return fail_no_memory();
    }
    record->id = this_thread->last_task_id = stream->step_count++;
    this_thread->last_stream = stream->object.handle;
    step->task = record;
    if (stream->last_step)
        stream->last_step->next = step;
    else
        stream->first_step = step;
    stream->last_step = step;
    return ACL_SUCCESS;
}

void stream_clear_steps(struct stream *stream)
{
    if (stream->mode != STREAM_STORES)
        return;
    set_startable(stream, false);
    stream_discard(stream);
    stream_wait_discarded(stream, FOREVER);

    for (struct step *step = atomic_exchange(&stream->first_step, NULL), *next; step; step = next) {
        next = step->next;
        if (step->node)
            node_destroy(step->node);
        task_free(step->task);
        free(step);
    }
    stream->last_step = NULL;
    stream->step_count = 0;
    set_startable(stream, stream->model != NULL);
}

static aclError check_room(const struct stream *stream)
{
    if (stream->is_being_destroyed)
        return fail(ACL_ERROR_RT_INVALID_HANDLE, "another thread has destroyed stream %d",
                    stream->id);
    if (stream->is_internal)
        return fail(ACL_ERROR_RT_STREAM_MODEL,
                    "stream %d is a captured model's own, and takes no tasks from the program",
                    stream->id);
    if (stream->step_count >= MAX_BOUND_STEPS && !chip_is(CHIP_950))
        return fail(ACL_ERROR_RT_STREAM_TASK_FULL,
                    "stream %d already stores %d tasks; spread the model over more streams",
                    stream->id, MAX_BOUND_STEPS);
    return ACL_SUCCESS;
}

static aclError store_in_persistent(struct stream *stream, struct task *task, const void *extra,
                                    size_t extra_size)
{
    aclError err = check_room(stream);
    if (err) {
        task_destroy(task);
        return err;
    }
    if (!stream->model)
        report_finding(FINDING_MISUSE,
                       "a task was queued on persistent stream %d, which is bound to no model, so "
                       "it does not run; call aclmdlRIBindStream first",
                       stream->id);
    else if (stream->model->is_built && !stream->was_cleaned)
        report_finding(FINDING_MISUSE,
                       "a task was added to stream %d after aclmdlRIBuildEnd; what later "
                       "executions do is undefined",
                       stream->id);
    return stream_store(stream, task, extra, extra_size);
}

static aclError stage(struct node *node, struct task *task, const void *extra, size_t extra_size)
{
    struct task *record = task_record(task, extra, extra_size);
    if (!record)
        return fail_no_memory();
    task_free(node->staged);
    node->staged = record;
    return ACL_SUCCESS;
}

/* `*member` is what the task is to replace, if the stream is updating a group. */
static aclError take_task_locked(struct stream *stream, struct task *task, const void *extra,
                                 size_t extra_size, struct node **member)
{
    if (stream->mode == STREAM_CAPTURES)
        return capture_take_task_locked(stream, task, extra, extra_size);
    if (stream->mode == STREAM_UPDATES) {
        aclError err = group_next_member_locked(stream, task, member);
        if (err)
            task_destroy(task);
        return err;
    }
    const struct graph *graph = graph_of(stream->model);
    if (graph && graph->editing)
        return stage(graph->editing, task, extra, extra_size);
    return store_in_persistent(stream, task, extra, extra_size);
}

aclError model_take_task(struct stream *stream, struct task *task, const void *extra,
                         size_t extra_size)
{
    struct node *member = NULL;
    pthread_mutex_lock(&stream->context->mutex);
    /* Another thread may just have ended the capture or the update. */
    bool queues = stream->mode == STREAM_QUEUES;
    aclError err =
        queues ? ACL_SUCCESS : take_task_locked(stream, task, extra, extra_size, &member);
    pthread_mutex_unlock(&stream->context->mutex);

    /* Queuing can block, so it is done without the mutex. */
    if (!member)
        return queues ? stream_enqueue(stream, task, extra, extra_size) : err;
    struct task *record = task_record(task, extra, extra_size);
    return record ? node_queue_replacement(member, stream, record) : fail_no_memory();
}

/* Streams. */

static aclError bind_locked(struct model *model, struct stream *stream, bool is_head)
{
    if (model->is_being_destroyed || stream->is_being_destroyed)
        return fail(ACL_ERROR_RT_INVALID_HANDLE,
                    "another thread is destroying the model or stream");
    if (stream->captured)
        return stream_check_not_capturing(stream);
    if (stream->model)
        return fail(ACL_ERROR_RT_STREAM_MODEL, "stream %d is already bound to %s model", stream->id,
                    stream->model == model ? "this" : "another");
    object_retain(&model->object);
    stream->model = model;
    stream->is_head = is_head;
    stream->was_cleaned = false;
    set_startable(stream, true);
    spin_lock(&model->lock);
    list_prepend(&model->streams, &stream->model_link);
    spin_unlock(&model->lock);
    return ACL_SUCCESS;
}

/* Hardware does not mind a stream of another context, whose own mutex guards its fields. */
static void lock_contexts(struct context *one, struct context *other)
{
    bool in_order = one->object.serial < other->object.serial;
    pthread_mutex_lock(&(in_order ? one : other)->mutex);
    pthread_mutex_lock(&(in_order ? other : one)->mutex);
}

static void unlock_contexts(struct context *one, struct context *other)
{
    pthread_mutex_unlock(&one->mutex);
    pthread_mutex_unlock(&other->mutex);
}

aclError model_bind(struct model *model, struct stream *stream, bool is_head)
{
    lock_contexts(model->context, stream->context);
    aclError err = bind_locked(model, stream, is_head);
    unlock_contexts(model->context, stream->context);
    return err;
}

bool model_detach(struct model *model, struct stream *stream)
{
    lock_contexts(model->context, stream->context);
    bool is_bound = stream->model == model;
    if (is_bound) {
        spin_lock(&model->lock);
        list_remove(&stream->model_link);
        spin_unlock(&model->lock);
        stream_clear_steps(stream);
        set_startable(stream, false);
        stream->model = NULL;
    }
    unlock_contexts(model->context, stream->context);
    if (is_bound)
        object_release(&model->object);
    return is_bound;
}

static bool has_done_what_it_can(void *model)
{
    return model_is_settled(model) || !work_is_moving();
}

/* Hardware has no guard for a running built model, and a program that never waited gets away. */
static void give_grace(struct model *model)
{
    if (model->executions && !model->is_captured && !model->context->closing)
        report_finding(FINDING_MISUSE,
                       "the model was taken apart while an execution of it was unfinished; "
                       "synchronize the launch stream first");
    if (!model_settle(model, 0))
        wait_grace(has_done_what_it_can, model, GRACE_PERIOD);
    if (!model_is_settled(model))
        model_abort(model);
}

aclError model_unbind(struct model *model, struct stream *stream)
{
    if (stream->model == model)
        give_grace(model);
    if (model_detach(model, stream))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_STREAM_MODEL, "stream %d is not bound to this model", stream->id);
}

static struct stream *pin_first_stream(struct model *model)
{
    pthread_mutex_lock(&model->context->mutex);
    struct stream *stream = list_first(struct stream, &model->streams, model_link);
    if (stream)
        object_pin(&stream->object);
    pthread_mutex_unlock(&model->context->mutex);
    return stream;
}

aclError model_destroy(struct model *model)
{
    struct context *context = model->context;
    pthread_mutex_lock(&context->mutex);
    bool is_first = !model->is_being_destroyed;
    model->is_being_destroyed = true;
    struct destroy_callback *callback = model->destroy_callbacks;
    model->destroy_callbacks = NULL;
    if (is_first && model->is_captured)
        capture_abandon_locked(graph_of(model));
    pthread_mutex_unlock(&context->mutex);
    if (!is_first)
        return fail(ACL_ERROR_RT_INVALID_HANDLE, "another thread is destroying the model");

    give_grace(model);
    for (struct stream *stream; (stream = pin_first_stream(model));)
        if (model_detach(model, stream) && stream->is_internal)
            stream_destroy(stream, STREAM_DROP_WORK);
    /* An execution that another thread queued meanwhile may have begun with only some streams. */
    model_fail(model, ACL_ERROR_RT_MODEL_ABORT_NORMAL, "it was destroyed");
    if (model->is_captured)
        graph_dismantle(graph_of(model));
    pthread_mutex_lock(&context->mutex);
    list_remove(&model->link);
    pthread_mutex_unlock(&context->mutex);
    id_pool_give(&context->device->model_ids, model->id);
    object_retire(&model->object);

    for (struct destroy_callback *next; callback; callback = next) {
        next = callback->next;
        callback->function(callback->argument);
        free(callback);
    }
    return ACL_SUCCESS;
}

static struct destroy_callback **find_callback_locked(struct model *model, aclrtCallback function)
{
    struct destroy_callback **link = &model->destroy_callbacks;
    while (*link && (uintptr_t)(*link)->function < (uintptr_t)function)
        link = &(*link)->next;
    return link;
}

aclError model_add_destroy_callback(struct model *model, aclrtCallback function, void *argument)
{
    struct destroy_callback *callback = malloc(sizeof(*callback));
    if (!callback)
        return fail_no_memory();
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&model->context->mutex);
    struct destroy_callback **link = find_callback_locked(model, function);
    if (model->is_being_destroyed)
        err = fail(ACL_ERROR_RT_INVALID_HANDLE, "another thread is destroying the model");
    else if (*link && (*link)->function == function)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "that function is already registered on the model");
    *callback = (struct destroy_callback){*link, function, argument};
    if (err)
        free(callback);
    else
        *link = callback;
    pthread_mutex_unlock(&model->context->mutex);
    return err;
}

aclError model_remove_destroy_callback(struct model *model, aclrtCallback function)
{
    pthread_mutex_lock(&model->context->mutex);
    struct destroy_callback **link = find_callback_locked(model, function), *callback = *link;
    bool found = callback && callback->function == function;
    if (found) {
        *link = callback->next;
        free(callback);
    }
    pthread_mutex_unlock(&model->context->mutex);
    if (found)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "that function is not registered on the model");
}
