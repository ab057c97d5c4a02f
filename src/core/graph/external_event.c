#include "core/graph/external_event.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/process/error.h"

struct crossing {
    struct event *event; /* retained */
    bool is_record;
    struct mark *_Atomic mark; /* of the latest execution to begin; NULL for nothing to wait for */
};

struct crossing_task {
    struct task task;
    const struct graph *graph;
    size_t index;
};

static struct crossing *crossing_of(const struct task *header)
{
    const struct crossing_task *task = (const struct crossing_task *)header;
    return &task->graph->crossings[task->index];
}

static aclError run_crossing(struct task *task, struct stream *stream)
{
    const struct crossing *crossing = crossing_of(task);
    struct mark *mark = crossing->mark;
    event_check_outlives_model(crossing->event, stream);
    if (!mark)
        return ACL_SUCCESS;
    if (!crossing->is_record)
        return mark_await(mark, stream, FOREVER);
    mark_complete(crossing->event, mark);
    return ACL_SUCCESS;
}

static void describe_crossing(const struct task *task, char *text, size_t size)
{
    const struct crossing *crossing = crossing_of(task);
    snprintf(text, size, "an external %s event #%llu",
             crossing->is_record ? "record of" : "wait for",
             (unsigned long long)crossing->event->object.serial);
}

static void describe_missing_record(const struct task *task, char *text, size_t size)
{
    const struct crossing *crossing = crossing_of(task);
    mark_describe_obstacle(crossing->event, crossing->mark, text, size);
}

/* Hardware makes these of value tasks, and inspection gives them no type. */
static const struct task_type record_task = {
    .name = "MEM_WRITE_VALUE",
    .size = sizeof(struct crossing_task),
    .run = run_crossing,
    .describe = describe_crossing,
};

static const struct task_type wait_task = {
    .name = "MEM_WAIT_VALUE",
    .size = sizeof(struct crossing_task),
    .run = run_crossing,
    .describe = describe_crossing,
    .describe_obstacle = describe_missing_record,
};

static aclError check_can_cross(const struct graph *graph, struct event *event)
{
    if (graph->is_branch)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "a branch of a conditional task cannot hold an external record or wait");
    for (size_t i = 0; i < graph->crossing_count; i++)
        if (graph->crossings[i].event == event)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "the model already has an external %s this event, and may have only one "
                        "external record or wait for each",
                        graph->crossings[i].is_record ? "record of" : "wait for");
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
    struct graph *graph = stream->lane->graph;
    err = check_can_cross(graph, event);
    if (err)
        return err;
    size_t index = graph->crossing_count;
    struct crossing *crossings = reallocarray(graph->crossings, index + 1, sizeof(*crossings));
    if (!crossings)
        return fail_no_memory();
    graph->crossings = crossings;
    crossings[index] = (struct crossing){event, type == &record_task, NULL};

    struct crossing_task task = {{type, .quick = true}, graph, index};
    err = stream_submit(stream, &task.task, NULL, 0);
    if (err)
        return err;
    object_retain(&event->object);
    event->has_crossed = true;
    graph->crossing_count++;
    return ACL_SUCCESS;
}

static aclError add(struct event *event, struct stream *stream, const struct task_type *type)
{
    pthread_mutex_lock(&stream->context->mutex);
    aclError err = add_locked(event, stream, type);
    pthread_mutex_unlock(&stream->context->mutex);
    return err;
}

aclError crossing_record(struct event *event, struct stream *stream)
{
    return add(event, stream, &record_task);
}

aclError crossing_wait(struct event *event, struct stream *stream)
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
        bindings = malloc(sizeof(*bindings) + graph->crossing_count * sizeof(struct mark *));
    if (bindings)
        *bindings = (struct bindings){.graph = graph};
    return bindings;
}

aclError crossings_bind(struct graph *graph, struct stream *launch_stream, struct bindings **out)
{
    *out = NULL;
    if (likely(!graph->crossing_count))
        return ACL_SUCCESS;
    struct bindings *bindings = take_bindings(graph);
    if (!bindings)
        return fail_no_memory();
    for (; bindings->count < graph->crossing_count; bindings->count++) {
        const struct crossing *crossing = &graph->crossings[bindings->count];
        struct mark **mark = &bindings->marks[bindings->count];
        aclError err = ACL_SUCCESS;
        if (crossing->is_record)
            err = event_add_mark(crossing->event, launch_stream, mark);
        else
            *mark = event_hold_latest(crossing->event);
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
        struct crossing *crossing = &bindings->graph->crossings[i];
        mark_hold(crossing->event, bindings->marks[i]);
        mark_release(crossing->event, atomic_exchange(&crossing->mark, bindings->marks[i]));
    }
}

void bindings_release(struct bindings *bindings)
{
    struct graph *graph = bindings->graph;
    for (size_t i = 0; i < bindings->count; i++) {
        const struct crossing *crossing = &graph->crossings[i];
        if (crossing->is_record)
            mark_end_record(crossing->event, bindings->marks[i]);
        mark_release(crossing->event, bindings->marks[i]);
    }
    spin_lock(&graph->model.lock);
    bindings->next_spare = graph->spare_bindings;
    graph->spare_bindings = bindings;
    spin_unlock(&graph->model.lock);
}

void crossings_destroy(struct graph *graph)
{
    for (size_t i = 0; i < graph->crossing_count; i++) {
        mark_release(graph->crossings[i].event, graph->crossings[i].mark);
        object_release(&graph->crossings[i].event->object);
    }
    free(graph->crossings);
    for (struct bindings *spare = graph->spare_bindings, *next; spare; spare = next) {
        next = spare->next_spare;
        free(spare);
    }
}
