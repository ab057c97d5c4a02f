/* Behind mstx/ms_tools_ext.h and libms_tools_ext.so, which have no way to report a failure. */
#include "acl/profiling/mstx.h"

#include <string.h>

#include "acl/gate.h"
#include "acl/handle.h"
#include "check/frameworks/tensors.h"
#include "check/own_heap.h"
#include "core/process/runtime.h"
#include "trace/annotation.h"
#include "trace/timeline.h"

struct domain {
    struct object object;
    const char *name; /* interned */
};

static const struct object_type domain_type = {.name = "mstx domain"};

/* torch_npu creates its allocators' domains for every block, and never destroys them. */
static char allocator_domain;
#define ALLOCATOR_DOMAIN ((mstxDomainHandle_t) & allocator_domain)

static bool begin(struct call *call, const struct call_info *info, const void *site)
{
    return call_begin(call, info, site) == ACL_SUCCESS;
}

static const char *name_of(mstxDomainHandle_t handle)
{
    const struct domain *domain = object_find(&domain_type, handle);
    return domain ? domain->name : "mstx";
}

static mstxDomainHandle_t create_domain(const char *name)
{
    static const struct call_info info = {.name = "mstxDomainCreateA"};
    if (name && (strcmp(name, "ptaCaching") == 0 || strcmp(name, "ptaWorkspace") == 0))
        return ALLOCATOR_DOMAIN;
    struct call call;
    mstxDomainHandle_t handle = NULL;
    if (begin(&call, &info, __builtin_return_address(0)) && name) {
        const char *interned = annotation_text(annotation_intern(name));
        struct domain *domain = interned ? object_create(&domain_type, sizeof(*domain)) : NULL;
        if (domain)
            domain->name = interned;
        handle = handle_or_null(domain);
    }
    call_end(&call, ACL_SUCCESS);
    return handle;
}

static void destroy_domain(mstxDomainHandle_t domain)
{
    static const struct call_info info = {.name = "mstxDomainDestroy"};
    struct call call;
    if (begin(&call, &info, __builtin_return_address(0)) && domain && domain != ALLOCATOR_DOMAIN)
        handle_destroy(&domain_type, domain);
    call_end(&call, ACL_SUCCESS);
}

static void mark(mstxDomainHandle_t domain, const char *message, aclrtStream handle)
{
    static const struct call_info info = {.name = "mstxMarkA"};
    struct call call;
    if (begin(&call, &info, __builtin_return_address(0)) && message && timeline_is_open())
        annotation_mark(name_of(domain), message, annotation_stream(handle));
    call_end(&call, ACL_SUCCESS);
}

static mstxRangeId start_range(mstxDomainHandle_t domain, const char *message, aclrtStream handle)
{
    static const struct call_info info = {.name = "mstxRangeStartA"};
    struct call call;
    mstxRangeId id = MSTX_INVALID_ID;
    if (begin(&call, &info, __builtin_return_address(0)) && message && timeline_is_open())
        id = annotation_start(RANGE_MSTX, name_of(domain), message, annotation_stream(handle));
    call_end(&call, ACL_SUCCESS);
    return id;
}

static void end_range(mstxRangeId id)
{
    static const struct call_info info = {.name = "mstxRangeEnd"};
    struct call call;
    if (begin(&call, &info, __builtin_return_address(0)))
        annotation_stop(RANGE_MSTX, id);
    call_end(&call, ACL_SUCCESS);
}

static bool is_for_checker(mstxDomainHandle_t domain)
{
    return domain == ALLOCATOR_DOMAIN && runtime.options.check && observed() &&
           !own_heap_is_exhausted();
}

void belay_mstx_register_regions(mstxDomainHandle_t domain, const struct mstx_new_regions *batch)
{
    static const struct call_info info = {.name = "mstxMemRegionsRegister", .flags = CALL_PURE};
    struct call call;
    if (begin(&call, &info, __builtin_return_address(0)) && is_for_checker(domain) && batch)
        for (size_t i = 0; i < batch->count; i++)
            tensors_note_made(batch->regions[i].address, batch->regions[i].size);
    call_end(&call, ACL_SUCCESS);
}

void belay_mstx_unregister_regions(mstxDomainHandle_t domain, const struct mstx_old_regions *batch)
{
    static const struct call_info info = {.name = "mstxMemRegionsUnregister", .flags = CALL_PURE};
    struct call call;
    if (begin(&call, &info, __builtin_return_address(0)) && is_for_checker(domain) && batch)
        for (size_t i = 0; i < batch->count; i++)
            tensors_note_freed(batch->regions[i].address);
    call_end(&call, ACL_SUCCESS);
}

const struct belay_mstx_v1 belay_mstx_table_v1 = {
    create_domain, destroy_domain, mark, start_range, end_range,
};
