/*
 * libms_tools_ext.so, in which torch_npu looks the mstx functions up. The public header has inline
 * functions of the same names, so these get theirs from the assembler.
 */
#include "acl/profiling/mstx.h"

#define FORWARD(result, name, parameters, body)                                                    \
    result exported_##name parameters __asm__(#name);                                              \
    result exported_##name parameters                                                              \
    {                                                                                              \
        body;                                                                                      \
    }

typedef mstxDomainHandle_t handle;

FORWARD(handle, mstxDomainCreateA, (const char *name),
        return belay_mstx_table_v1.create_domain(name))
FORWARD(void, mstxDomainDestroy, (handle domain), belay_mstx_table_v1.destroy_domain(domain))
FORWARD(void, mstxMarkA, (const char *text, aclrtStream stream),
        belay_mstx_table_v1.mark(NULL, text, stream))
FORWARD(void, mstxDomainMarkA, (handle domain, const char *text, aclrtStream stream),
        belay_mstx_table_v1.mark(domain, text, stream))
FORWARD(mstxRangeId, mstxRangeStartA, (const char *text, aclrtStream stream),
        return belay_mstx_table_v1.start_range(NULL, text, stream))
FORWARD(mstxRangeId, mstxDomainRangeStartA, (handle domain, const char *text, aclrtStream stream),
        return belay_mstx_table_v1.start_range(domain, text, stream))
FORWARD(void, mstxRangeEnd, (mstxRangeId id), belay_mstx_table_v1.end_range(id))
FORWARD(void, mstxDomainRangeEnd, (handle domain, mstxRangeId id), (void)domain;
        belay_mstx_table_v1.end_range(id))
FORWARD(void, mstxMemRegionsRegister, (handle domain, const struct mstx_new_regions *batch),
        belay_mstx_register_regions(domain, batch))
FORWARD(void, mstxMemRegionsUnregister, (handle domain, const struct mstx_old_regions *batch),
        belay_mstx_unregister_regions(domain, batch))

/* The checker knows the heaps already, as allocations. The domain serves as the handle of each. */
FORWARD(void *, mstxMemHeapRegister, (handle domain, const void *heap), (void)heap; return domain)
FORWARD(void, mstxMemHeapUnregister, (handle domain, void *heap), (void)domain; (void)heap)
