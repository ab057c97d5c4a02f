/* Edits of a graph's tasks. They are staged on the tasks' nodes, and applied together. */
#pragma once

#include "core/graph/graph.h"
#include "core/graph/node.h"

/*
 * Checks that the task may be edited, and calls `build` with its present type. That submits
 * one task to `stream` as any entry point would, and it is staged. If `build` fails with 107000,
 * the graph is broken for good, as on hardware.
 */
typedef aclError edit_builder(struct stream *stream, aclmdlRITaskType type, const void *argument);
aclError edit_stage(struct node *node, edit_builder *build, const void *argument);

aclError edit_stage_removal(struct node *node);
aclError edits_apply(struct model *model);

/* What inspection shows: the staged replacement if there is one. Under node_lock. */
const struct task *node_shown_task(const struct node *node);
