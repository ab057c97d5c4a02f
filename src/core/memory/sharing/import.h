/* Another process's bytes, shown in this one as a region. */
#pragma once

#include "core/memory/lifetime.h"
#include "core/memory/sharing/share.h"

/* Takes over the lease, even on failure, and returns it when the region has been ended with
 * region_end and recycled. `spec` gives the kind, device and flags. The lease's file is closed at
 * once, unless `keeps_file` asks to have it for region_backing. */
aclError import_map(const struct share_lease *lease, struct region_spec spec, bool keeps_file,
                    struct region **out);

/* The device of this process that the lease's memory is on. One that it cannot see stands in for
 * `importer`. With `enables_peer`, `importer` is given access to it. */
int import_owner(const struct share_lease *lease, int importer, bool enables_peer);

struct backing {
    int file; /* lasts as long as the region's bytes */
    size_t offset;
};

/* Where the bytes of a heap block, or of an import that keeps its file, are stored. */
struct backing region_backing(const struct region *region);
