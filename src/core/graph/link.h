/*
 * Fork and join. The record of an event in a capture makes a link, and a wait for the event is tied
 * to its latest link. The event itself is left alone, then and when the graph runs.
 */
#pragma once

#include "core/graph/graph.h"

struct link {
    struct link *next;
    struct graph *graph;
    struct event *event; /* retained */
    bool is_awaited;
    /* The last of the graph's runs to reach the record, so nothing is reset between runs. */
    _Atomic uint64_t run;
    struct waitlist waiters;
    void *note;
};

/* event_record and event_wait, for an Ex event where the stream or the event is in a capture. */
aclError link_record(struct event *event, struct stream *stream);
aclError link_wait(struct event *event, struct stream *stream, uint64_t timeout);

/* As the capture ends: its events are ordinary again. */
void links_release_events(struct graph *graph);
void links_destroy(struct graph *graph);
