/* Task groups: captured kernel launches that later launches replace, in stream order. */
#pragma once

#include "core/graph/graph.h"

/* Under its context's mutex. */
struct task_group {
    struct object object;
    struct context *context; /* retained */
    struct task_group *next; /* in its graph */
    struct node **members;   /* retained */
    size_t count;

    const struct captured_stream *captured; /* while it is open */
    aclError violation;
    aclrtStream updater; /* if that stream still lives, an update is in progress */
};

extern const struct object_type task_group_type;

aclError group_begin(struct stream *stream);
aclError group_end(struct stream *stream, aclrtTaskGrp *out);
aclError group_begin_update(struct stream *stream, struct task_group *group);
aclError group_end_update(struct stream *stream);

/* 107033 between those last two. */
aclError group_check_not_updating(const struct stream *stream);

/* For a task captured while the group is open: before it is stored, and after. */
aclError group_check_member_locked(struct task_group *group, const struct captured_stream *captured,
                                   const struct task *task);
aclError group_add_member_locked(struct task_group *group, struct stream *stored);

/* For a task submitted to an updating stream: the member that it replaces, pinned. */
aclError group_next_member_locked(struct stream *stream, const struct task *task,
                                  struct node **out);

void groups_destroy(struct graph *graph);
