/* Blocks that a framework's pool carves out of one allocation, and declares with belay/belay.h. */
#pragma once

#include "check/memory/allocation.h"

/* These take the checker's lock. */
void pool_block_declare(const void *address, size_t size);
void pool_block_release(const void *address);

/* The block is free from this point of the stream on. */
aclError pool_block_release_on(const void *address, struct stream *stream);

/* The rest is under the lock. */
void pool_blocks_check(const struct allocation *allocation, struct extent extent,
                       const struct touch *touch);
void pool_blocks_clear(struct allocation *allocation);
