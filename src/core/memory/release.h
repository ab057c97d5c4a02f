/* Freeing a block together with all that hangs on it. */
#pragma once

#include "core/memory/region.h"
#include "core/stream/extension.h"

/* Whether `region` came from heap_allocate, as opposed to being mapped, imported or registered. */
bool region_is_block(const struct region *region);

/* Also revokes its keys and ends its registrations. False if it had been freed already. */
bool block_free(struct region *block);

extern const struct extension memory_extension;
