#include "core/graph/link.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

/* To inspection it is an event's task. The link holds the event, and outlives the task. */
struct link_task {
    struct event_task base;
    struct link *link;
};

static aclError run_record(struct task *task, struct stream *stream)
{
    (void)stream;
    struct link *link = ((struct link_task *)task)->link;
    observe(released, &link->note);
    store_release(&link->run, load_relaxed(&link->graph->run));
    waitlist_wake(&link->waiters);
    return ACL_SUCCESS;
}

static aclError run_wait(struct task *header, struct stream *stream)
{
    const struct link_task *task = (struct link_task *)header;
    struct link *link = task->link;
    if (load_acquire(&link->run) != load_relaxed(&link->graph->run))
        return stream_park(stream, &link->waiters, task->base.timeout, 0);
    observe(acquired, &link->note);
    return ACL_SUCCESS;
}

static void describe_missing_record(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "whose record in model %d has not been reached, or was disabled",
             ((const struct link_task *)task)->link->graph->model.id);
}

static const struct task_type record_task = {
    .name = "EVENT_RECORD",
    .size = sizeof(struct link_task),
    .model_type = ACL_MODEL_RI_TASK_EVENT_RECORD,
    .run = run_record,
    .describe = event_task_describe,
};

static const struct task_type wait_task = {
    .name = "EVENT_WAIT",
    .size = sizeof(struct link_task),
    .model_type = ACL_MODEL_RI_TASK_EVENT_WAIT,
    .run = run_wait,
    .describe = event_task_describe,
    .describe_obstacle = describe_missing_record,
};

static aclError submit(struct stream *stream, const struct task_type *type, struct link *link,
                       uint64_t timeout)
{
    struct link_task task = {{{type, .quick = true}, link->event, .timeout = timeout}, link};
    return stream_submit(stream, &task.base.task, NULL, 0);
}

static aclError record_locked(struct event *event, struct stream *stream)
{
    struct graph *graph = stream->captured->graph;
    struct link *link = calloc(1, sizeof(*link));
    if (!link)
        return fail_no_memory();
    object_retain(&event->object);
    link->graph = graph;
    link->event = event;
    link->next = graph->links;
    graph->links = link;

    aclError err = submit(stream, &record_task, link, FOREVER);
    if (err)
        return err;
    stream->captured->final_record = link;
    spin_lock(&event->lock);
    event->capture = graph->model.object.handle;
    event->link = link;
    spin_unlock(&event->lock);
    return ACL_SUCCESS;
}

aclError link_record(struct event *event, struct stream *stream)
{
    pthread_mutex_lock(&stream->context->mutex);
    bool captures = stream->captured;
    aclError err =
        captures && event->flags & ACL_EVENT_SYNC ? record_locked(event, stream) : ACL_SUCCESS;
    pthread_mutex_unlock(&stream->context->mutex);
    return captures ? err : event_record(event, stream);
}

static aclError wait_outside_locked(struct event *event, const struct stream *stream)
{
    if (!event_peek(event).recorded)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                "stream %d is being captured, and the event was recorded only outside the "
                "capture. Wait for it before the capture begins, or use "
                "aclrtStreamWaitEventWithFlag with ACL_EVENT_WAIT_EXTERNAL",
                stream->id);
}

/* `link` may be followed only if `graph` is of the stream's context, whose mutex is held. */
static aclError wait_inside_locked(struct graph *graph, struct link *link, struct stream *stream,
                                   uint64_t timeout)
{
    if (stream->captured && stream->captured->graph != graph) {
        capture_invalidate(graph);
        capture_invalidate(stream->captured->graph);
        return fail(ACL_ERROR_STREAM_CAPTURE_CONFLICT,
                    "stream %d is in the capture of model %d, and the event was recorded in that "
                    "of model %d; captures cannot merge, and both are now invalid",
                    stream->id, stream->captured->graph->model.id, graph->model.id);
    }
    if (graph->model.context != stream->context)
        return fail(ACL_ERROR_RT_STREAM_CONTEXT,
                    "the event was recorded in a capture of another context, which stream %d "
                    "cannot join",
                    stream->id);
    aclError err = stream->captured ? ACL_SUCCESS : capture_join_locked(graph, stream);
    if (!err)
        err = submit(stream, &wait_task, link, timeout);
    link->is_awaited |= !err;
    return err;
}

aclError link_wait(struct event *event, struct stream *stream, uint64_t timeout)
{
    pthread_mutex_lock(&stream->context->mutex);
    spin_lock(&event->lock);
    struct link *link = event->link;
    aclmdlRI capture = event->capture;
    spin_unlock(&event->lock);

    struct graph *graph = graph_of(object_find(&model_type, capture));
    bool captures = graph || stream->captured;
    aclError err = graph      ? wait_inside_locked(graph, link, stream, timeout)
                   : captures ? wait_outside_locked(event, stream)
                              : ACL_SUCCESS;
    pthread_mutex_unlock(&stream->context->mutex);
    return captures ? err : event_wait(event, stream, timeout);
}

void links_release_events(struct graph *graph)
{
    for (const struct link *link = graph->links; link; link = link->next) {
        struct event *event = link->event;
        spin_lock(&event->lock);
        if (event->link == link) {
            event->link = NULL;
            event->capture = NULL;
        }
        spin_unlock(&event->lock);
    }
}

void links_destroy(struct graph *graph)
{
    for (struct link *link = graph->links, *next; link; link = next) {
        next = link->next;
        observe(forgotten, &link->note);
        object_release(&link->event->object);
        free(link);
    }
    graph->links = NULL;
}
