/* Telling the program's exception callbacks of a failed task. */
#pragma once

#include "core/stream/stream.h"

/* Calls them on this thread, in the stream's context. */
void raise_exception(struct stream *stream, const struct task *task, aclError code);
