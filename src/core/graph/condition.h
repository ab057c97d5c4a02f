/* Conditional tasks: a word of device memory chooses among, or repeats, graphs called branches. */
#pragma once

#include "core/graph/graph.h"

/* It serves one task, and holds that task's branches. */
struct condition {
    struct object object;
    struct condition *next; /* in its graph */
    aclmdlRI owner;
    uint64_t *variable;
    bool assigns_default;
    uint32_t default_value;

    aclmdlRICondTaskType type;
    _Atomic uint32_t branch_count; /* 0 until a task uses it */
    struct graph **branches;       /* retained */
};

extern const struct object_type condition_type;

aclError condition_create(struct graph *graph, bool assigns_default, uint32_t default_value,
                          struct condition **out);

/* Captures the task, and writes the handles of `count` new branches. */
aclError condition_add_task(struct condition *condition, struct stream *stream,
                            aclmdlRICondTaskType type, uint32_t count, aclmdlRI *branches);

/* Under the context's mutex. */
aclError conditions_check_captured(const struct graph *graph);
void conditions_assign_defaults(const struct graph *graph);

/* Destroys the branches too. No task of the graph may be left. */
void conditions_destroy(struct graph *graph);
