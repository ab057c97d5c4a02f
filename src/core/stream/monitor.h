/*
 * The thread that keeps time: it ends timed waits, polls what cannot wake anyone, interrupts
 * runaway tasks and tends the worker pool. It ticks while there is work, and otherwise sleeps.
 */
#pragma once

#include "core/stream/stream.h"

/* Starts the thread if need be. Returns an errno value. */
int monitor_start(void);

/* Makes sure that a tick is coming. */
void monitor_rouse(void);

/* Resumes the stream at `when`, unless cleared first. For its runner. */
void monitor_set_alarm(struct stream *stream, uint64_t when);
void monitor_clear_alarm(struct stream *stream);
