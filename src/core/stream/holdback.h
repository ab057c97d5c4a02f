/*
 * --schedule lazy and random. Both hold tasks back by leaving a stream's `published` count below
 * its `submitted` one. Lazy releases only what somebody waits for. Random releases one task at a
 * time, of a stream chosen by the seed, and lets it end before choosing the next.
 */
#pragma once

#include "core/process/runtime.h"
#include "core/stream/wait.h"

static inline bool holdback_is_on(void)
{
    return unlikely(runtime.options.schedule != SCHEDULE_EAGER);
}

/* A task has been queued and not published. */
void holdback_after_submit(void);

/* Somebody needs the stream's first `count` tasks to end. */
void holdback_demand(struct stream *stream, uint64_t count);

/* The same from a query, which never blocks and so may be asked in a loop. `stream` may be NULL. */
void holdback_query(struct stream *stream, uint64_t count);

void holdback_before_wait(struct wait *wait);

/* Releases more if nothing else can move. Returns whether the wait should ask again soon. */
bool holdback_while_waiting(const struct wait *wait);

/* For exports: another process may be waiting for anything. */
void holdback_release_all(void);

/* For the monitor: releases what has been held too long. Returns when to come back. */
uint64_t holdback_tick(uint64_t now);
