/*
 * Who runs ready streams. Workers run any task. A host thread that is waiting anyway runs quick
 * ones, so a short copy and its wait involve no second thread. Quick work that nobody waits for is
 * noticed by a spinning worker or by the monitor's next tick, which spares queuing a system call.
 */
#pragma once

#include "core/stream.h"

/* Puts a stream that became READY on the ready list. The caller holds its lock. */
void scheduler_add_locked(struct stream *stream);

/* Makes sure that ready streams get run: at once if `urgent`, or else within a tick. */
void scheduler_notify(bool urgent);

/* Whether the ready list has entries. Some may be stale. */
bool scheduler_has_ready(void);

/* Runs one ready stream on the calling thread. Returns whether any task ran. */
bool scheduler_help(void);

/* Fails unless at least one worker and the monitor exist or can be started. */
aclError scheduler_require_threads(void);

/* Whether waiting is better spent spinning for a moment than asleep. */
bool scheduler_may_spin(void);

/* For the monitor. Wakes or adds workers as needed; returns whether any work is in progress. */
bool scheduler_tick(uint64_t now);

/* For core/parallel.c. Wakes or starts up to `count` workers. */
void scheduler_recruit(unsigned count);
bool parallel_has_work(void);
bool parallel_help(void);
