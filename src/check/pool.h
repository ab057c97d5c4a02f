/* Blocks that a framework's pool carves out of one allocation, and declares with belay/belay.h. */
#pragma once

#include "check/allocation.h"

/* These take the checker's lock. */
void pool_declare(const void *address, size_t size);
void pool_release(const void *address);

/* The block is free from this point of the stream on. */
aclError pool_release_on(const void *address, struct stream *stream);

/* The rest is under the lock. */
void pool_check(const struct allocation *allocation, struct extent extent,
                const struct touch *touch);
void pool_clear(struct allocation *allocation);
