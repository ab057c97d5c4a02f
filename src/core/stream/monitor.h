/*
 * The thread that keeps time: it ends timed waits, polls what cannot wake anyone, interrupts
 * runaway tasks and tends the worker pool. It ticks while there is work, and otherwise sleeps.
 */
#pragma once

#include "core/stream/stream.h"

/* Stands guard over a task that runs the program's code. */
struct watchdog {
    uint64_t timeout;
    /*
     * Called on the monitor at every tick from when the task should end until it is disarmed; never
     * after. `why` is ACL_ERROR_RT_TASK_TIMEOUT or what stream_interruption gives. Must not block.
     */
    void (*interrupt)(struct watchdog *watchdog, aclError why);

    struct stream *stream;
    uint64_t deadline; /* set when the monitor first sees it, which spares the task a clock read */
};

/* From `run` of a task that is not quick. The caller sets the first two fields. */
void watchdog_arm(struct watchdog *watchdog, struct stream *stream);
void watchdog_disarm(struct watchdog *watchdog);

/* Each worker has a slot for its watchdog. */
struct watchdog_slot {
    struct spinlock lock;
    struct watchdog *watchdog;
    struct list link;
};

void monitor_add_slot(struct watchdog_slot *slot);
void monitor_remove_slot(struct watchdog_slot *slot);

/* Starts the thread if need be. Returns an errno value. */
int monitor_start(void);

/* Makes sure that a tick is coming. */
void monitor_rouse(void);

/* Resumes the stream at `when`, unless cleared first. For its runner. */
void monitor_set_alarm(struct stream *stream, uint64_t when);
void monitor_clear_alarm(struct stream *stream);
