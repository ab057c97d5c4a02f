#include "core/graph/external_event.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/process/error.h"

struct external_event {
    struct event *event; /* retained */
    bool is_record;
    struct mark *_Atomic mark; /* of the latest execution to begin; NULL for nothing to wait for */
};

struct external_event_task {
    struct task task;
    const struct graph *graph;
    size_t index;
};

static struct external_event *external_event_of(const struct task *header)
{
    const struct external_event_task *task = (const struct external_event_task *)header;
    return &task->graph->external_events[task->index];
}

static aclError run_external_event(struct task *task, struct stream *stream)
{
    const struct external_event *external_event = external_event_of(task);
    struct mark *mark = external_event->mark;
    event_check_outlives_model(external_event->event, stream);
    if (!mark)
        return ACL_SUCCESS;
    if (!external_event->is_record)
        return mark_await(mark, stream, FOREVER);
    mark_complete(external_event->event, mark);
    return ACL_SUCCESS;
}

static void describe_external_event(const struct task *task, char *text, size_t size)
{
    const struct external_event *external_event = external_event_of(task);
    snprintf(text, size, "an external %s event #%llu",
             external_event->is_record ? "record of" : "wait for",
             (unsigned long long)external_event->event->object.serial);
}

static void describe_missing_record(const struct task *task, char *text, size_t size)
{
    const struct external_event *external_event = external_event_of(task);
    mark_describe_obstacle(external_event->event, external_event->mark, text, size);
}

/* Hardware makes these of value tasks, and inspection gives them no type. */
static const struct task_type record_task = {
    .name = "MEM_WRITE_VALUE",
    .size = sizeof(struct external_event_task),
    .run = run_external_event,
    .describe = describe_external_event,
};

static const struct task_type wait_task = {
    .name = "MEM_WAIT_VALUE",
    .is_gate = true,
    .size = sizeof(struct external_event_task),
    .run = run_external_event,
    .describe = describe_external_event,
    .describe_obstacle = describe_missing_record,
};

static aclError check_can_cross(const struct graph *graph, struct event *event)
{
    if (graph->is_branch)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "a branch of a conditional task cannot hold an external record or wait");
    for (size_t i = 0; i < graph->external_event_count; i++)
        if (graph->external_events[i].event == event)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "the model already has an external %s this event, and may have only one "
                        "external record or wait for each",
                        graph->external_events[i].is_record ? "record of" : "wait for");
    if (!event->has_crossed && event_peek(event).recorded)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the event was recorded before its first external use; capture with a new "
                    "event, and record it afterwards");
    return ACL_SUCCESS;
}

static aclError add_locked(struct event *event, struct stream *stream, const struct task_type *type)
{
    aclError err = capture_require_locked(stream);
    if (err)
        return err;
    struct graph *graph = stream->captured->graph;
    err = check_can_cross(graph, event);
    if (err)
        return err;
    size_t index = graph->external_event_count;
    struct external_event *external_events =
        reallocarray(graph->external_events, index + 1, sizeof(*external_events));
    if (!external_events)
        return fail_no_memory();
    graph->external_events = external_events;
    external_events[index] = (struct external_event){event, type == &record_task, NULL};

    struct external_event_task task = {{type, .quick = true}, graph, index};
    err = stream_submit(stream, &task.task, NULL, 0);
    if (err)
        return err;
    object_retain(&event->object);
    event->has_crossed = true;
    graph->external_event_count++;
    return ACL_SUCCESS;
}

static aclError add(struct event *event, struct stream *stream, const struct task_type *type)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = add_locked(event, stream, type);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

aclError external_event_record(struct event *event, struct stream *stream)
{
    return add(event, stream, &record_task);
}

aclError external_event_wait(struct event *event, struct stream *stream)
{
    return add(event, stream, &wait_task);
}

/* Bindings. They are recycled, so that launching allocates nothing in steady state. */

struct bindings {
    struct bindings *next_spare;
    struct graph *graph;
    size_t count;
    struct mark *marks[];
};

static struct bindings *take_bindings(struct graph *graph)
{
    spin_lock(&graph->model.lock);
    struct bindings *bindings = graph->spare_bindings;
    if (bindings)
        graph->spare_bindings = bindings->next_spare;
    spin_unlock(&graph->model.lock);
    if (!bindings)
        bindings = malloc(sizeof(*bindings) + graph->external_event_count * sizeof(struct mark *));
    if (bindings)
        *bindings = (struct bindings){.graph = graph};
    return bindings;
}

aclError external_events_bind(struct graph *graph, struct stream *launch_stream,
                              struct bindings **out)
{
    *out = NULL;
    if (likely(!graph->external_event_count))
        return ACL_SUCCESS;
    struct bindings *bindings = take_bindings(graph);
    if (!bindings)
        return fail_no_memory();
    for (; bindings->count < graph->external_event_count; bindings->count++) {
        const struct external_event *external_event = &graph->external_events[bindings->count];
        struct mark **mark = &bindings->marks[bindings->count];
        aclError err = ACL_SUCCESS;
        if (external_event->is_record)
            err = event_add_mark(external_event->event, launch_stream, mark);
        else
            *mark = event_hold_latest(external_event->event);
        if (err) {
            bindings_release(bindings);
            return err;
        }
    }
    *out = bindings;
    return ACL_SUCCESS;
}

/* If a join was disabled, a stream can outlast the execution's task; hence a second hold. */
void bindings_adopt(const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        struct external_event *external_event = &bindings->graph->external_events[i];
        mark_hold(external_event->event, bindings->marks[i]);
        mark_release(external_event->event,
                     atomic_exchange(&external_event->mark, bindings->marks[i]));
    }
}

void bindings_release(struct bindings *bindings)
{
    struct graph *graph = bindings->graph;
    for (size_t i = 0; i < bindings->count; i++) {
        const struct external_event *external_event = &graph->external_events[i];
        if (external_event->is_record)
            mark_end_record(external_event->event, bindings->marks[i]);
        mark_release(external_event->event, bindings->marks[i]);
    }
    spin_lock(&graph->model.lock);
    bindings->next_spare = graph->spare_bindings;
    graph->spare_bindings = bindings;
    spin_unlock(&graph->model.lock);
}

void external_events_destroy(struct graph *graph)
{
    for (size_t i = 0; i < graph->external_event_count; i++) {
        mark_release(graph->external_events[i].event, graph->external_events[i].mark);
        object_release(&graph->external_events[i].event->object);
    }
    free(graph->external_events);
    for (struct bindings *spare = graph->spare_bindings, *next; spare; spare = next) {
        next = spare->next_spare;
        free(spare);
    }
}
