/* In a batch, attribute k covers the entries from starts[k] up to the next start. */
#pragma once

#include "core/process/error.h"

static inline aclError check_batch_starts(const size_t *starts, size_t start_count,
                                          size_t entry_count)
{
    if (start_count == 0 || start_count > entry_count)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%zu entries need 1 to %zu attributes, not %zu",
                    entry_count, entry_count, start_count);
    for (size_t k = 0; k < start_count; k++)
        if (starts[k] >= entry_count || (k ? starts[k] <= starts[k - 1] : starts[k] != 0))
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "index %zu is %zu; indexes start at 0, rise strictly and stay below %zu", k,
                        starts[k], entry_count);
    return ACL_SUCCESS;
}

/* The attribute of `entry`, given that of the entry before it. */
static inline size_t batch_attribute_of(const size_t *starts, size_t start_count, size_t entry,
                                        size_t previous)
{
    return previous + (previous + 1 < start_count && starts[previous + 1] == entry);
}
