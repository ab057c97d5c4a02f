/*
 * External records and waits, which cross a graph's boundary. Each aclmdlRIExecuteAsync takes one
 * mark for each: a new one for a record, the event's latest for a wait. The marks travel in the
 * execution's task, and are handed to the graph when that begins.
 */
#pragma once

#include "core/graph/graph.h"

aclError crossing_record(struct event *event, struct stream *stream);
aclError crossing_wait(struct event *event, struct stream *stream);

/* One execution's marks, under the context's mutex. NULL if the graph has no crossings. */
aclError crossings_bind(struct graph *graph, struct stream *launch_stream, struct bindings **out);

/* For core/graph/execution.c: as an execution begins, and as its task is destroyed. */
void bindings_adopt(const struct bindings *bindings);
void bindings_release(struct bindings *bindings);

void crossings_destroy(struct graph *graph);
