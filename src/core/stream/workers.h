/*
 * Who runs ready streams. Workers run any task. A host thread that is waiting anyway runs quick
 * ones, so a short copy and its wait involve no second thread. Quick work that nobody waits for is
 * handed to a worker at the monitor's next tick, which spares queuing a system call.
 */
#pragma once

#include "core/stream/stream.h"

/* Puts a stream that became READY on the ready list. The caller holds its lock. */
void scheduler_add_locked(struct stream *stream);

/*
 * Makes sure that ready streams get run: at once if `urgent`. Or else a calling worker runs them
 * next, and any other caller leaves them for a tick or two.
 */
void scheduler_notify(bool urgent);

/* Whether the ready list has entries. Some may be stale. */
bool scheduler_has_ready(void);

/*
 * Has a waiting host thread run quick tasks: those of `preferred`, or if that is parked or NULL,
 * any stream's. Returns whether any ran.
 */
bool scheduler_help(struct stream *preferred);

/*
 * Before a wait: runs the quick work of all streams, oldest first. Hardware would have finished it
 * by now, and a program that waits for the wrong stream relies on that. `awaited` may be NULL.
 */
void scheduler_catch_up(const struct stream *awaited);

/* A worker brackets anything slow with these, so that other work is handed to another. */
void scheduler_worker_occupied(void);
void scheduler_worker_available(void);

/* Fails unless a worker exists or can be started. */
aclError scheduler_require_worker(void);

/* One turn of a busy-wait, which starts as all zeros. False once it would be better to sleep. */
struct spin {
    unsigned turns;
    uint64_t since;
};
bool scheduler_spin(struct spin *spin);

/* For the monitor: wakes or adds workers as needed, and says whether anything is going on. */
void scheduler_tick(uint64_t now);
bool scheduler_is_active(void);

/* For core/stream/parallel.c. Has `count` workers look for work, as far as the usual number allows.
 */
void scheduler_recruit(unsigned count);
bool parallel_has_work(void);
bool parallel_help(void);
