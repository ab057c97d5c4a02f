/* Device memory that a built-in task names: checked when it is queued, and again as it runs. */
#pragma once

#include "core/process/hooks.h"
#include "core/stream/stream.h"

/* At the call: 107000 unless the range is device memory that the stream may use. */
aclError operand_check(struct stream *stream, const char *name, const void *address, size_t size);

/*
 * From `run`: reports the access and gives the address to use, or fails the task. `flags` is a set
 * of enum access_flag.
 */
aclError operand_reach(struct stream *stream, const void *address, size_t size, unsigned flags,
                       void **out);

/* The same with no report, for a task that has a hook of its own. */
aclError operand_view(struct stream *stream, const void *address, size_t size, unsigned flags,
                      void **out);

/* operand_reach, and a copy of the bytes to `out`. */
aclError operand_load(struct stream *stream, const void *address, size_t size, void *out);
