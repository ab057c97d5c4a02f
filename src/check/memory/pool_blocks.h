/* Blocks that a framework's pool carves out of one allocation, and declares with belay/belay.h. */
#pragma once

#include "check/memory/allocation.h"

/* These take the checker's lock. */
void carving_declare(const void *address, size_t size);
void carving_release(const void *address);

/* The block is free from this point of the stream on. */
aclError carving_release_on(const void *address, struct stream *stream);

/* The rest is under the lock. */
void carvings_check(const struct allocation *allocation, struct extent extent,
                    const struct touch *touch);
void carvings_clear(struct allocation *allocation);
