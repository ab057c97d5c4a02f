/* Stream capture: while it lasts, a stream's tasks go to a stream of the graph. */
#pragma once

#include "core/graph/graph.h"

/* Captures into `branch`, or into a new graph if that is NULL. */
aclError capture_begin(struct stream *stream, aclmdlRICaptureMode mode, struct graph *branch);

/* `out` may be NULL for a branch. */
aclError capture_end(struct stream *stream, aclmdlRI *out);

aclmdlRICaptureStatus capture_status(struct stream *stream, aclmdlRI *model);

/* Fails if an open capture bars this thread from blocking copies, or from pageable `async` ones. */
aclError capture_check_unsafe_call(bool async);

/* For the host's waits and queries: each fails if what it names is part of an open capture. */
aclError capture_check_stream_wait(struct stream *stream);
aclError capture_check_context_wait(struct context *context);
aclError capture_check_event_wait(struct event *event);

/* From now on the capture can only fail. It needs no lock. */
void capture_invalidate(struct graph *graph);

/* The rest is called under the context's mutex. */

/* 107029 unless the stream is capturing, after which `stream->captured` may be used. */
aclError capture_require_locked(const struct stream *stream);

/* Draws a stream that is not capturing into the capture. */
aclError capture_join_locked(struct graph *graph, struct stream *stream);

/* stream_submit's path for a capturing stream. */
aclError capture_take_task_locked(struct stream *stream, struct task *task, const void *extra,
                                  size_t extra_size);

/* Returns the streams and events of an open capture to normal, and leaves the graph broken. */
void capture_abandon_locked(struct graph *graph);
