/*
 * The program's own marks and ranges. Each appears on the host's track and, given a stream, also on
 * the device when the stream gets there. `domain` is a string that lasts for good.
 */
#pragma once

#include "core/stream/stream.h"

/* The families of calls that open ranges. A range is closed only by its own family. */
enum range_family {
    RANGE_STARTED,
    RANGE_PUSHED,
    RANGE_TENSOR,
    RANGE_STEP,
    RANGE_MSTX,
};

/* The stream, or NULL if a marker there would fail or would change a model. Ranges use this. */
struct stream *annotation_stream(aclrtStream handle);

/* `stream` may be NULL. Fails only if the stream refuses the marker. */
aclError annotation_mark(const char *domain, const char *text, struct stream *stream);

/* The range's id, or 0 when memory is exhausted. */
uint32_t annotation_start(enum range_family family, const char *domain, const char *text,
                          struct stream *stream);

/* Whether there was such a range. */
bool annotation_stop(enum range_family family, uint64_t id);

/* Stops the newest range that this thread opened. */
bool annotation_pop(enum range_family family);

/* Equal strings give equal ids, in every process; UINT64_MAX when memory is exhausted. */
uint64_t annotation_intern(const char *text);

/* The lasting copy of an interned string, or NULL. */
const char *annotation_text(uint64_t id);
