/*
 * A graph is a captured model. It owns one stored stream for each stream that took part in its
 * capture, and an execution starts them all. The context's mutex guards whatever is not atomic.
 *
 *     capture.c         begins and ends a capture, and routes its tasks
 *     link.c            events that fork and join streams
 *     external_event.c  events that are tied to the outside anew by each execution
 *     condition.c       if, while and switch
 *     node.c            handles of stored tasks, and replacing one; used by group.c and edit.c
 */
#pragma once

#include "core/graph/model.h"
#include "core/sync/event.h"

enum graph_state {
    GRAPH_EMPTY, /* its capture has not begun */
    GRAPH_CAPTURING,
    GRAPH_READY,
    GRAPH_EDITED, /* edits await aclmdlRIUpdate */
    GRAPH_BROKEN, /* it can only be destroyed */
};

/* One stream's part in an open capture. */
struct captured_stream {
    struct list link;
    struct graph *graph;
    struct stream *source;     /* the program's, which cannot be destroyed meanwhile */
    struct stream *stored;     /* the graph's; NULL if none could be had */
    struct link *final_record; /* its last task, if that is a record */
    bool is_exhausted;         /* it ran out of resources */
};

struct graph {
    struct model model;
    _Atomic enum graph_state state;
    const char *broken_by; /* the call that left it GRAPH_BROKEN */
    bool is_branch;
    _Atomic uint64_t run; /* counts executions */

    /* While it is being captured. */
    struct list captured_streams; /* the origin's is first */
    aclmdlRICaptureMode mode;
    uint32_t thread_id;
    uint32_t task_count;
    struct task_group *open_group;
    const char *_Atomic invalidated_by, *_Atomic refused_call; /* names of calls */

    /* What it owns. */
    struct link *links;
    struct external_event *external_events;
    size_t external_event_count;
    struct bindings *spare_bindings; /* under the model's lock */
    struct condition *conditions;
    struct task_group *groups;

    struct node *editing; /* takes the next task submitted to one of its streams; see edit.c */
};

/* NULL for a built model, or for none. */
static inline struct graph *graph_of(struct model *model)
{
    return model && model->is_captured ? (struct graph *)model : NULL;
}

/* The new graph is pinned. */
aclError graph_create(struct context *context, bool is_branch, struct graph **out);

/* 207000 for a branch, which lives and runs only through its parent. */
aclError model_check_not_branch(struct model *model);

void graph_break(struct graph *graph);

aclError graph_execute(struct graph *graph, struct stream *launch_stream);

/* Fails if it is being captured, or does not stop running in time. */
aclError graph_check_destroyable(struct graph *graph);

/* For core/graph/model.c: after its streams are gone, and when its last reference goes. */
void graph_dismantle(struct graph *graph);
void graph_finish(struct graph *graph);
