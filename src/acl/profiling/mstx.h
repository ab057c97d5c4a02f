/* What libms_tools_ext.so calls. */
#pragma once

#include "base/compiler.h"
#include "mstx/ms_tools_ext.h"

struct mstx_new_region {
    uint32_t device;
    const void *address;
    uint64_t size;
};

struct mstx_old_region {
    int type;
    const void *address;
};

/* torch_npu fills in only the count and the array of these. */
struct mstx_new_regions {
    void *heap;
    int type;
    size_t count;
    const struct mstx_new_region *regions;
};

struct mstx_old_regions {
    size_t count;
    const struct mstx_old_region *regions;
};

BELAY_EXPORT extern const struct belay_mstx_v1 belay_mstx_table_v1;

/* The checker hears of those in the domains of torch_npu's allocators. */
BELAY_EXPORT void belay_mstx_register_regions(mstxDomainHandle_t domain,
                                              const struct mstx_new_regions *batch);
BELAY_EXPORT void belay_mstx_unregister_regions(mstxDomainHandle_t domain,
                                                const struct mstx_old_regions *batch);
