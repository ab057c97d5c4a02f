/* The bodies of the copy calls, for other entry points that are defined in terms of them. */
#pragma once

#include "core/stream/stream.h"

aclError memcpy_blocking(void *dst, size_t destMax, const void *src, size_t count,
                         aclrtMemcpyKind kind);
aclError memcpy_async(void *dst, size_t destMax, const void *src, size_t count,
                      aclrtMemcpyKind kind, aclrtStream handle);

/* What a call that touches memory at once needs: a context, no abort, and no capture that bars it.
 */
aclError check_blocking_call(void);

/* For calls that refuse a destroyed stream before they check their sizes, and miss a context only
 * afterwards. The first leaves `*stream` NULL for the default stream; the second completes it. */
static inline aclError stream_lookup_early(aclrtStream handle, struct stream **stream)
{
    *stream = NULL;
    return handle ? stream_lookup(handle, stream) : ACL_SUCCESS;
}

static inline aclError stream_lookup_late(struct stream **stream)
{
    return *stream ? context_require() : stream_lookup(NULL, stream);
}

static inline bool stream_is_model_bound(const struct stream *stream)
{
    return stream->model && stream->mode == STREAM_STORES;
}
