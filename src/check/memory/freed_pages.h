/*
 * Protects the pages of the pinned and managed blocks that were freed last, so that the host's own
 * use of one faults. Under the checker's lock.
 */
#pragma once

#include "check/memory/allocation.h"

/* Whether the region's pages hold nothing else, and stay the runtime's once it has been freed. */
bool freed_pages_can_close(const struct region *region);

/* For such a block, as it is made and once it has been released. */
void freed_pages_prepare(struct allocation *allocation);
void freed_pages_close(struct allocation *allocation);

/* Returns whether the block was closed. */
bool freed_pages_open(struct allocation *allocation);
