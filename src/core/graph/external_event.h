/*
 * External records and waits, which cross a graph's boundary. Each aclmdlRIExecuteAsync takes one
 * mark for each: a new one for a record, the event's latest for a wait. The marks travel in the
 * execution's task, and are handed to the graph when that begins.
 */
#pragma once

#include "core/graph/graph.h"

aclError external_event_record(struct event *event, struct stream *stream);
aclError external_event_wait(struct event *event, struct stream *stream);

/* One execution's marks, under the context's mutex. NULL if the graph has no external events. */
aclError external_events_bind(struct graph *graph, struct stream *launch_stream,
                              struct bindings **out);

/* For core/graph/execution.c: as an execution begins, and as its task is destroyed. */
void bindings_adopt(const struct bindings *bindings);
void bindings_release(struct bindings *bindings);

void external_events_destroy(struct graph *graph);
