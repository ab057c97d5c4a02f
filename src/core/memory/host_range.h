/* Host ranges that the program has registered. */
#pragma once

#include "acl/acl_rt.h"
#include "core/memory/region.h"

enum host_range_option {
    HOST_RANGE_MAPPED = 1 << 0, /* kernels may use it, through its alias */
    HOST_RANGE_READ_ONLY = 1 << 1,
};

aclError host_range_register(void *address, size_t size, int device, unsigned options);

/* The live range that contains `address`, or NULL. */
struct region *host_range_find(const void *address);

/* What kernels use for `address`, or NULL unless it lies in a mapped range. */
void *host_range_alias(const void *address);

/* False if it had ended already. */
bool host_range_end(struct region *range);
void host_ranges_end_within(const struct region *block);
