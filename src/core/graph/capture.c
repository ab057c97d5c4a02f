#include "core/graph/capture.h"

#include <stdlib.h>

#include "core/graph/condition.h"
#include "core/graph/group.h"
#include "core/graph/link.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"

static struct captured_stream *origin_of(struct graph *graph)
{
    return list_first(struct captured_stream, &graph->captured_streams, link);
}

aclError capture_require_locked(const struct stream *stream)
{
    if (stream->captured)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_STREAM_NOT_CAPTURED,
                "stream %d is not being captured: aclmdlRICaptureBegin was not called on it, or "
                "its capture has already ended",
                stream->id);
}

void capture_invalidate(struct graph *graph)
{
    atomic_compare_exchange_strong(&graph->invalidated_by, &(const char *){NULL}, call_name());
}

static aclError refuse_invalidated(const struct graph *graph)
{
    return fail(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
                "the capture was invalidated when %s failed; end it, and begin another",
                graph->invalidated_by);
}

/* Captured streams. */

static aclError check_capturable(const struct stream *stream)
{
    if (stream->flags & ACL_STREAM_DEVICE_USE_ONLY ||
        (stream->flags & ACL_STREAM_PERSISTENT && chip_is(CHIP_950)))
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "stream %d is %s, so it cannot be captured",
                    stream->id,
                    stream->flags & ACL_STREAM_PERSISTENT ? "persistent" : "DEVICE_USE_ONLY");
    if (stream->model)
        return fail(ACL_ERROR_RT_STREAM_MODEL,
                    "stream %d is bound to a model, so it cannot be captured", stream->id);
    if (stream->is_default)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "a context's default stream cannot be captured; use one from "
                    "aclrtCreateStream");
    return ACL_SUCCESS;
}

static aclError check_can_enter(const struct stream *stream)
{
    aclError err = check_capturable(stream);
    if (!err)
        err = stream_check_not_capturing(stream);
    if (!err)
        err = group_check_not_updating(stream);
    if (!err && stream->is_being_destroyed)
        err =
            fail(ACL_ERROR_RT_INVALID_HANDLE, "another thread is destroying stream %d", stream->id);
    return err;
}

static void exhaust(struct captured_stream *captured)
{
    captured->is_exhausted = true;
    capture_invalidate(captured->graph);
}

/* A stream that gets no stream of the graph's is in the capture all the same. */
static aclError add_captured(struct graph *graph, struct stream *stream)
{
    struct captured_stream *captured = calloc(1, sizeof(*captured));
    if (!captured) {
        capture_invalidate(graph);
        return fail_no_memory();
    }
    captured->graph = graph;
    captured->source = stream;
    list_append(&graph->captured_streams, &captured->link);
    stream->captured = captured;
    stream->mode = STREAM_CAPTURES;

    aclError err = stream_create_internal(stream->context, &captured->stored);
    if (!err)
        err = model_bind(&graph->model, captured->stored, true);
    if (err)
        exhaust(captured);
    return err;
}

aclError capture_join_locked(struct graph *graph, struct stream *stream)
{
    if (stream->is_default)
        return fail(ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
                    "the event was recorded in an open capture, and waiting for it would draw "
                    "the default stream in; wait on a stream from aclrtCreateStream");
    aclError err = check_can_enter(stream);
    if (err)
        return err;
    observe(drawn_in, stream);
    return add_captured(graph, stream);
}

static void close_locked(struct graph *graph)
{
    list_for_each (struct captured_stream, captured, &graph->captured_streams, link) {
        struct stream *stream = captured->source;
        stream->mode = stream->flags & ACL_STREAM_PERSISTENT ? STREAM_STORES : STREAM_QUEUES;
        stream->captured = NULL;
        free(captured);
    }
    list_init(&graph->captured_streams);
    links_release_events(graph);
    graph->open_group = NULL;
    graph->model.context->open_captures--;
}

void capture_abandon_locked(struct graph *graph)
{
    if (graph->state == GRAPH_CAPTURING)
        close_locked(graph);
    graph_break(graph);
}

/* Beginning. */

static aclError check_branch_is_empty(const struct graph *branch)
{
    if (branch->state == GRAPH_EMPTY)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_MODEL_CAPTURED,
                "branch %d has been captured before, and a branch is captured only once",
                branch->model.id);
}

aclError capture_begin(struct stream *stream, aclmdlRICaptureMode mode, struct graph *branch)
{
    struct context *context = stream->context;
    struct graph *graph = branch;
    pthread_mutex_lock(&context->mutex);
    aclError err = branch ? check_branch_is_empty(branch) : ACL_SUCCESS;
    if (!err)
        err = check_can_enter(stream);
    if (!err && !branch)
        err = graph_create(context, false, &graph);
    if (!err) {
        graph->state = GRAPH_CAPTURING;
        graph->mode = mode;
        graph->thread_id = this_thread->id;
        context->open_captures++;
        err = add_captured(graph, stream);
        if (err)
            capture_abandon_locked(graph);
    }
    pthread_mutex_unlock(&context->mutex);
    if (err && graph && !branch)
        model_destroy(&graph->model);
    return err;
}

aclmdlRICaptureStatus capture_status(struct stream *stream, aclmdlRI *model)
{
    pthread_mutex_lock(&stream->context->mutex);
    const struct captured_stream *captured = stream->captured;
    *model = captured ? captured->graph->model.object.handle : NULL;
    aclmdlRICaptureStatus status = !captured ? ACL_MODEL_RI_CAPTURE_STATUS_NONE
                                   : captured->is_exhausted
                                       ? ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED
                                       : ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE;
    pthread_mutex_unlock(&stream->context->mutex);
    return status;
}

/* Tasks. */

aclError capture_take_task_locked(struct stream *stream, struct task *task, const void *extra,
                                  size_t extra_size)
{
    struct captured_stream *captured = stream->captured;
    struct graph *graph = captured->graph;
    aclError err = captured->is_exhausted ? refuse_invalidated(graph) : ACL_SUCCESS;
    if (!err && graph->open_group)
        err = group_check_member_locked(graph->open_group, captured, task);
    if (err) {
        task_destroy(task);
        return err;
    }

    err = stream_store(captured->stored, task, extra, extra_size);
    if (!err) {
        captured->stored->last_step->sequence = graph->task_count++;
        captured->final_record = NULL;
        captured->stored->caches_op_info = stream->caches_op_info;
    }
    if (!err && graph->open_group)
        err = group_add_member_locked(graph->open_group, captured->stored);
    if (err)
        exhaust(captured);
    return err;
}

/* Ending. */

/*
 * A wait is a task, so it comes before its own stream's final record. Following the final records
 * from stream to stream therefore always leads to the origin.
 */
static aclError check_joined(struct graph *graph)
{
    const struct captured_stream *origin = origin_of(graph);
    list_for_each (struct captured_stream, captured, &graph->captured_streams, link) {
        if (captured == origin || (captured->final_record && captured->final_record->is_awaited))
            continue;
        observe(suspected, captured->source);
        return fail(ACL_ERROR_RT_STREAM_UNJOINED,
                    "stream %d was drawn into the capture by waiting for an event, and was not "
                    "joined back: %s. Record an event on it after its last task, and have stream "
                    "%d wait for that",
                    captured->source->id,
                    captured->final_record ? "no stream waits for its last record"
                                           : "its last task is not the record of an event",
                    origin->source->id);
    }
    return ACL_SUCCESS;
}

static aclError check_complete(struct graph *graph)
{
    if (graph->invalidated_by)
        return refuse_invalidated(graph);
    aclError err = conditions_check_captured(graph);
    if (!err && graph->open_group)
        err = fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS,
                   "a task group is still open; call aclmdlRICaptureTaskGrpEnd first");
    return err ? err : check_joined(graph);
}

/* `*doomed` is a graph to destroy once the mutex is free. */
static aclError end_locked(struct stream *stream, aclmdlRI *out, struct graph **doomed)
{
    struct graph *graph = stream->captured->graph;
    if (stream->captured != origin_of(graph))
        return fail(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
                    "stream %d only joined the capture; end it on stream %d, where it began",
                    stream->id, origin_of(graph)->source->id);
    if (graph->thread_id != this_thread->id && graph->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED) {
        capture_abandon_locked(graph);
        return fail(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
                    "thread %u began the capture, and only a RELAXED one may be ended by another "
                    "thread; the capture is over, and gives no model",
                    graph->thread_id);
    }

    aclError err = check_complete(graph);
    if (!err)
        err = model_store_end(&graph->model, stream);
    if (err) {
        capture_abandon_locked(graph);
        object_pin(&graph->model.object);
        *doomed = graph;
        return err;
    }
    if (graph->refused_call)
        report_finding(FINDING_MISUSE,
                       "%s was refused during this capture. The capture ends well, but is "
                       "specified to have failed; move that call outside it",
                       graph->refused_call);
    close_locked(graph);
    graph->model.is_built = true;
    graph->state = GRAPH_READY;
    *out = graph->model.object.handle;
    return ACL_SUCCESS;
}

aclError capture_end(struct stream *stream, aclmdlRI *out)
{
    struct graph *doomed = NULL;
    aclmdlRI handle = NULL;
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = out || (stream->captured && stream->captured->graph->is_branch)
                       ? check_capturable(stream)
                       : fail(ACL_ERROR_RT_PARAM_INVALID,
                              "modelRI is NULL, which only the capture of a branch allows");
    if (!err)
        err = capture_require_locked(stream);
    if (!err) {
        err = end_locked(stream, &handle, &doomed);
        if (out)
            *out = handle;
    }
    pthread_mutex_unlock(&stream->context->mutex);
    if (doomed)
        model_destroy(&doomed->model);
    return err;
}

/* Calls that a capture bars. */

static void note_refusal(struct graph *graph)
{
    atomic_compare_exchange_strong(&graph->refused_call, &(const char *){NULL}, call_name());
}

/* Notes a refusal on each open capture that `bars` the call. Returns the id of one's origin. */
static int find_barring_capture(struct context *context, bool (*bars)(const struct graph *))
{
    int origin = -1;
    pthread_mutex_lock(&context->mutex);
    list_for_each (struct model, model, &context->models, link) {
        struct graph *graph = graph_of(model);
        if (graph && graph->state == GRAPH_CAPTURING && (!bars || bars(graph))) {
            note_refusal(graph);
            origin = origin_of(graph)->source->id;
        }
    }
    pthread_mutex_unlock(&context->mutex);
    return origin;
}

static bool bars_unsafe_calls(const struct graph *graph)
{
    aclmdlRICaptureMode own = this_thread->capture_mode;
    if (own == ACL_MODEL_RI_CAPTURE_MODE_RELAXED ||
        graph->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED)
        return false;
    return graph->thread_id == this_thread->id || (own == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL &&
                                                   graph->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
}

aclError capture_check_unsafe_call(bool async)
{
    struct context *context = context_peek();
    if (likely(!context || !context->open_captures))
        return ACL_SUCCESS;
    int origin = find_barring_capture(context, bars_unsafe_calls);
    if (origin < 0)
        return ACL_SUCCESS;
    return fail(async ? ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC
                      : ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
                "%s acts at once and would be missing from the capture open on stream %d. Move it "
                "outside the capture, or allow it with aclmdlRICaptureThreadExchangeMode(RELAXED)",
                async ? "a copy with pageable host memory" : "this call", origin);
}

aclError capture_check_context_wait(struct context *context)
{
    int origin = context->open_captures ? find_barring_capture(context, NULL) : -1;
    if (likely(origin < 0))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_STREAM_CAPTURED,
                "stream %d of the current context is being captured; call aclmdlRICaptureEnd first",
                origin);
}

aclError capture_check_stream_wait(struct stream *stream)
{
    if (likely(stream->mode != STREAM_CAPTURES))
        return ACL_SUCCESS;
    pthread_mutex_lock(&stream->context->mutex);
    if (stream->captured)
        note_refusal(stream->captured->graph);
    aclError err = stream_check_not_capturing(stream);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

aclError capture_check_event_wait(struct event *event)
{
    aclmdlRI capture = event->capture;
    struct graph *graph = unlikely(capture) ? graph_of(object_find(&model_type, capture)) : NULL;
    if (likely(!graph))
        return ACL_SUCCESS;
    note_refusal(graph);
    return fail(ACL_ERROR_RT_EVENT_CAPTURED,
                "the event was recorded in a capture that is still open, so that record has not "
                "been queued and has no state or time");
}
