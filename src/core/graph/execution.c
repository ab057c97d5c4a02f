/* Running a model: the task on the launch stream, the end marker, and starting stored streams. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/graph/external_event.h"
#include "core/graph/model.h"
#include "core/graph/node.h"
#include "core/memory/aperture.h"
#include "core/memory/sharing/ipc_memory.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/stream/holdback.h"
#include "core/stream/wait.h"

/* How long an activation waits for a target that makes no progress. Hardware's is far shorter. */
#define ACTIVATION_GRACE (100 * MILLISECOND)

/* An execution, and the end marker. */
struct model_task {
    struct task task;
    struct model *model; /* retained */
    struct bindings *bindings;
};

/* It is slow, not stuck, even if it is part of a long loop; or it is being stopped. */
static bool is_merely_late(struct stream *target)
{
    return target->state == STREAM_IDLE || target->discard_until ||
           (stream_is_moving(target) && target->task_stall < ACTIVATION_GRACE);
}

/* Parks `stream` until `target` is idle. TASK_EXPIRED means that the grace period has passed. */
static aclError await_idle(struct stream *stream, struct stream *target)
{
    /* The list must outlast the parking, even if the target is unbound and destroyed meanwhile. */
    stream_park_with(stream, &target->object);
    aclError result = stream_park(stream, &target->idle_waiters, ACTIVATION_GRACE, 0);
    if (result != TASK_EXPIRED || !is_merely_late(target))
        return result;
    stream_end_parking(stream);
    return TASK_RETRY;
}

aclError model_activate(struct stream *stream, struct stream *target,
                        struct step *_Atomic const *from)
{
    if (target == stream)
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                         "a stream cannot start itself; loop with a label, or through a second "
                         "stream");
    if (stream_start(target, from)) {
        stream->model->activations++;
        return ACL_SUCCESS;
    }
    aclError result = await_idle(stream, target);
    if (result != TASK_EXPIRED)
        return result;
    return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                     "stream %d is still running, and a stream can be started only when it is idle",
                     target->id);
}

/* The first of the model's streams, or of its heads, that is not idle; retained. */
static struct stream *hold_busy_stream(struct model *model, bool heads_only)
{
    struct stream *busy = NULL;
    spin_lock(&model->lock);
    list_for_each (struct stream, stream, &model->streams, model_link)
        if (!busy && (stream->is_head || !heads_only) && stream->state != STREAM_IDLE)
            busy = stream;
    if (busy)
        object_retain(&busy->object);
    spin_unlock(&model->lock);
    return busy;
}

/* The list may change between the steps of a walk, so that goes by serial number. */
static struct stream *hold_stream_after(struct model *model, bool heads_only, uint64_t serial)
{
    struct stream *next = NULL;
    spin_lock(&model->lock);
    list_for_each (struct stream, stream, &model->streams, model_link)
        if ((stream->is_head || !heads_only) && stream->object.serial > serial &&
            (!next || stream->object.serial < next->object.serial))
            next = stream;
    if (next)
        object_retain(&next->object);
    spin_unlock(&model->lock);
    return next;
}

struct stream *model_next_stream(struct model *model, const struct stream *previous)
{
    struct stream *next = hold_stream_after(model, false, previous ? previous->object.serial : 0);
    if (next) {
        object_pin(&next->object);
        object_release(&next->object);
    }
    return next;
}

/* Each stream, or each head, is retained while `act` is called on it with no lock held. */
static void for_each_stream(struct model *model, bool heads_only, void (*act)(struct stream *))
{
    uint64_t done = 0;
    for (struct stream *next; (next = hold_stream_after(model, heads_only, done));) {
        act(next);
        done = next->object.serial;
        object_release(&next->object);
    }
}

/* The first outcome of an execution stands. */
static bool conclude(struct model *model, aclError code, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    spin_lock(&model->lock);
    bool concludes = model->launcher && !model->finished;
    if (concludes) {
        char *older = model->result_text;
        model->result = code;
        model->result_text = copy;
        model->finished = true;
        copy = older;
    }
    spin_unlock(&model->lock);
    free(copy);
    waitlist_wake(&model->waiters);
    return concludes;
}

void model_fail(struct model *model, aclError code, const char *text)
{
    model->stoppers++;
    if (conclude(model, code, text) || code == ACL_ERROR_RT_MODEL_ABORT_NORMAL)
        for_each_stream(model, false, stream_discard);
    model->stoppers--;
}

static void start_head(struct stream *head)
{
    stream_start(head, &head->first_step);
}

static aclError claim(struct model *model, struct stream *stream)
{
    struct stream *launcher = model->launcher;
    struct stream *busy = launcher ? NULL : hold_busy_stream(model, true);
    if (busy) {
        aclError result = await_idle(stream, busy);
        if (result == TASK_EXPIRED)
            result =
                task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                          "head stream %d is still running from an earlier execution", busy->id);
        object_release(&busy->object);
        return result;
    }
    stream_end_parking(stream);

    spin_lock(&model->lock);
    bool begins = !model->launcher, has_streams = !list_is_empty(&model->streams);
    bool is_stopping = model->stoppers;
    if (begins && has_streams && !is_stopping) {
        model->launcher = stream;
        model->finished = false;
    }
    spin_unlock(&model->lock);
    if (!has_streams)
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE, "the model has no streams any more");
    if (!begins) {
        report_finding(FINDING_MISUSE, "two executions of one model overlap; launch them on one "
                                       "stream, or order them with an event");
        return task_fail(stream, ACL_ERROR_RT_MODEL_EXECUTE,
                         "the model is already running, launched from another stream");
    }
    return is_stopping ? TASK_RETRY : ACL_SUCCESS;
}

static aclError begin_execution(struct model *model, struct stream *stream,
                                struct bindings *bindings)
{
    aclError result = claim(model, stream);
    if (result)
        return result;
    stream->scratch = model;
    struct graph *graph = graph_of(model);
    if (graph)
        store_relaxed(&graph->run, load_relaxed(&graph->run) + 1);
    if (bindings)
        bindings_adopt(bindings);
    for_each_stream(model, true, start_head);
    return ACL_SUCCESS;
}

/* A 310P stores no end marker, so there an execution ends when every stream is idle. */
static bool ends_when_idle(const struct model *model)
{
    return !model->is_captured && chip_is(CHIP_310P);
}

static void acquire_stream_end(struct stream *stream)
{
    observe(acquired, &stream->end_note);
}

static aclError await_all_idle(struct model *model, struct stream *stream)
{
    /* A stream that was seen idle may be started by one that is idle when its turn comes. */
    unsigned activations = model->activations;
    struct stream *busy = hold_busy_stream(model, false);
    if (!busy && model->activations != activations)
        return TASK_RETRY;
    if (!busy) {
        if (observed())
            for_each_stream(model, false, acquire_stream_end);
        return ACL_SUCCESS;
    }
    /* One that was starting as the execution failed has missed being stopped. */
    if (model->finished)
        stream_discard(busy);
    stream_park_with(stream, &busy->object);
    aclError result = stream_park(stream, &busy->idle_waiters, FOREVER, 0);
    object_release(&busy->object);
    return result;
}

static void end_execution(struct model *model, struct stream *stream)
{
    aperture_close_if_idle();
    observe(acquired, &model->end_note);
    model->launcher = NULL;
    stream->scratch = NULL;
}

aclError model_run(struct model *model, struct stream *stream, struct bindings *bindings)
{
    aclError result =
        model_launched_by(stream) ? ACL_SUCCESS : begin_execution(model, stream, bindings);
    if (result)
        return result;
    if (!model->finished && !ends_when_idle(model))
        return stream_park(stream, &model->waiters, FOREVER, 0);
    if (!model->finished || model->result) {
        result = await_all_idle(model, stream);
        if (result)
            return result;
    }

    if (model->finished && model->result)
        result = task_fail(stream, model->result, "%s",
                           model->result_text ? model->result_text : "a task of it failed");
    end_execution(model, stream);
    return result;
}

static aclError run_execution(struct task *header, struct stream *stream)
{
    const struct model_task *task = (struct model_task *)header;
    return model_run(task->model, stream, task->bindings);
}

aclError model_wind_down(struct task *task, struct stream *stream)
{
    (void)task;
    struct model *model = model_launched_by(stream);
    if (!model)
        return ACL_SUCCESS;
    if (!model->finished)
        model_fail(model, ACL_ERROR_RT_MODEL_ABORT_NORMAL, "it was aborted");
    aclError result = await_all_idle(model, stream);
    if (!result)
        end_execution(model, stream);
    return result;
}

static void release_model(struct task *task)
{
    object_release(&((struct model_task *)task)->model->object);
}

static void release_execution(struct task *header)
{
    const struct model_task *task = (struct model_task *)header;
    if (task->bindings)
        bindings_release(task->bindings);
    task->model->executions--;
    release_model(header);
}

static void describe_execution(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "an execution of model %d", ((const struct model_task *)task)->model->id);
}

static void describe_missing_end(const struct task *task, char *text, size_t size)
{
    struct stream *busy = hold_busy_stream(((const struct model_task *)task)->model, false);
    if (busy) {
        snprintf(text, size, "whose stream %d has not finished", busy->id);
        object_release(&busy->object);
    } else {
        snprintf(text, size,
                 "whose streams are all idle: the path taken has no end marker "
                 "(aclmdlRIEndTask)");
    }
}

static void foresee_gate(const struct task *task, struct stream *launch_stream)
{
    if (task_is_gate(task))
        observe(gate_foreseen, launch_stream);
}

static void foresee_memory(const struct task *task, struct stream *launch_stream)
{
    if (task->type->foresee)
        task->type->foresee(task, task_extra(task), launch_stream);
}

static void foresee_each_locked(struct model *model, struct stream *launch_stream,
                                void (*foresee)(const struct task *, struct stream *))
{
    list_for_each (struct stream, stream, &model->streams, model_link) {
        for (const struct step *step = stream->first_step; step; step = step->next) {
            foresee(step_hold_task(step), launch_stream);
            step_release_task(step);
        }
    }
}

void model_foresee(struct model *model, struct stream *launch_stream)
{
    pthread_mutex_lock(&model->context->mutex);
    foresee_each_locked(model, launch_stream, foresee_gate);
    foresee_each_locked(model, launch_stream, foresee_memory);
    pthread_mutex_unlock(&model->context->mutex);
}

static void foresee_execution(const struct task *task, const void *extra, struct stream *stream)
{
    (void)extra;
    model_foresee(((const struct model_task *)task)->model, stream);
}

static const struct task_type execution_task = {
    .name = "MODEL_EXECUTE",
    .size = sizeof(struct model_task),
    .run = run_execution,
    .foresee = foresee_execution,
    .wind_down = model_wind_down,
    .release = release_execution,
    .describe = describe_execution,
    .describe_obstacle = describe_missing_end,
};

aclError model_execute(struct model *model, struct stream *launch_stream, struct bindings *bindings)
{
    struct model_task task = {{&execution_task, .quick = true}, model, bindings};
    object_retain(&model->object);
    model->executions++;
    ipc_memory_refresh();
    return stream_submit(launch_stream, &task.task, NULL, 0);
}

static aclError run_end(struct task *task, struct stream *stream)
{
    (void)stream;
    struct model *model = ((struct model_task *)task)->model;
    observe(released, &model->end_note);
    conclude(model, ACL_SUCCESS, NULL);
    return ACL_SUCCESS;
}

static const struct task_type end_task = {
    .name = "MODEL_END",
    .size = sizeof(struct model_task),
    .run = run_end,
    .release = release_model,
};

bool model_is_end_marker(const struct task *task)
{
    return task->type == &end_task;
}

aclError model_store_end(struct model *model, struct stream *stream)
{
    struct model_task task = {{&end_task, .quick = true}, .model = model};
    object_retain(&model->object);
    aclError err = stream_submit(stream, &task.task, NULL, 0);
    model->end_markers += !err;
    return err;
}

/* A later execution is left alone: that it has begun shows that the aborted one has stopped. */
static bool is_stopped(void *argument)
{
    struct model *model = argument;
    model->stoppers++;
    spin_lock(&model->lock);
    bool has_restarted = model->launcher && !model->finished;
    spin_unlock(&model->lock);
    struct stream *busy = has_restarted ? NULL : hold_busy_stream(model, false);
    if (busy) {
        stream_discard(busy);
        object_release(&busy->object);
    }
    model->stoppers--;
    return !busy;
}

static bool has_concluded(void *argument)
{
    const struct model *model = argument;
    return !model->launcher || !model->finished;
}

static bool has_begun(void *argument)
{
    const struct model *model = argument;
    return model->launcher || !model->executions || !work_is_moving();
}

void model_abort(struct model *model)
{
    /* Hardware would have begun by now an execution that is only waiting for a thread here. */
    holdback_release_all();
    wait_grace(has_begun, model, ACTIVATION_GRACE);
    model_fail(model, ACL_ERROR_RT_MODEL_ABORT_NORMAL, "it was aborted");
    if (model->launcher)
        wait_grace(has_concluded, model, GRACE_PERIOD);
    wait_grace(is_stopped, model, FOREVER);
}

bool model_is_settled(void *argument)
{
    struct model *model = argument;
    bool settled = !model->executions;
    spin_lock(&model->lock);
    list_for_each (struct stream, stream, &model->streams, model_link)
        settled = settled && !stream_is_runnable(stream);
    spin_unlock(&model->lock);
    return settled;
}

bool model_settle(struct model *model, uint64_t timeout)
{
    if (model->executions)
        holdback_release_all();
    return wait_grace(model_is_settled, model, timeout);
}
