/* Stream-ordered pools. Their blocks come from the heap; a pool is a limit and a set of counters.
 */
#pragma once

#include "acl/acl_rt_memory_soma.h"
#include "core/memory/region.h"
#include "core/stream/stream.h"

struct pool;

extern const struct object_type pool_type;

aclError pool_create(int device, size_t limit, aclrtMemPool *out);

/* Its blocks stay valid until they are freed. */
aclError pool_destroy(struct pool *pool);

aclError pool_allocate(struct pool *pool, size_t size, void **out);

/* Frees any device block when the stream gets there. */
aclError pool_queue_free(struct region *block, struct stream *stream);

aclError pool_trim(struct pool *pool, size_t bytes_to_keep);

/* The attribute must be an enumerator, and to be set must not be a CURRENT counter. */
uint64_t pool_get(struct pool *pool, aclrtMemPoolAttr attribute);
void pool_set(struct pool *pool, aclrtMemPoolAttr attribute, uint64_t value);

/* For block_free and region_release_device. */
void pool_forget_block(struct region *block);
void pools_release_device(int device);
