/* Blocks of device, pinned and managed memory. A block of up to half a granule is a slot in a
 * granule of equal slots; a larger one has granules to itself. */
#pragma once

#include "acl/acl_rt.h"
#include "core/memory/budget.h"

/* Device blocks are aligned to 512 bytes. From 4 KiB up, and on the host, they are page aligned. */
aclError heap_allocate(const struct region_spec *spec, struct region **out);

/* Refunds and retires a block that region_kill has killed. */
void heap_retire(struct region *block);

struct budget heap_budget(int device);

/* Gives up the device's empty granules, and the pages of all that is free. */
void heap_trim(int device);
