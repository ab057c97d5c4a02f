/* The observer that turns what the core does into a timeline and a summary. */
#pragma once

#include "core/stream/stream.h"
#include "trace/timeline.h"

/* Acts on --trace and --summary, while the runtime starts. On failure `why` names the cause. */
bool trace_start(char *why, size_t why_size);

/* Starts observing, if it has not yet; there is no way back. */
void trace_observe(void);

/* Has `listener` called after each kernel or operator, on the thread that ran it. */
typedef void trace_listener(const struct stream *stream, const struct task *task,
                            const struct slice *slice);
void trace_set_listener(trace_listener *listener);

/* Now, on the track of the stream whose task this thread runs, or else on the thread's own. */
struct moment trace_now(void);
