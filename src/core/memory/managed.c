#include "core/memory/managed.h"

#include <stdlib.h>

#include "core/memory/lifetime.h"
#include "core/process/error.h"

struct page_range {
    struct managed_advice *first, *end;
};

static bool is_managed(const void *address, size_t size)
{
    const struct region *block = region_find_live(address);
    return block && block->kind == REGION_MANAGED && region_contains(block, address, size);
}

/* A block's span owns its advice, one entry to a page, from the first time that any is wanted. */
static aclError find_pages_locked(const void *address, size_t size, struct page_range *out)
{
    struct region_text text;
    const struct region *block = region_find(address);
    if (!block || !is_managed(address, size))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the %zu bytes at %s do not lie in one block of aclrtMemAllocManaged", size,
                    region_describe(address, &text));
    struct span *span = block->span;
    if (!span->owner)
        span->owner = calloc(block->size / GRANULE, sizeof(struct managed_advice));
    struct managed_advice *pages = span->owner;
    if (!pages)
        return fail_no_memory();
    size_t offset = (size_t)((const char *)address - block->base);
    *out = (struct page_range){pages + offset / GRANULE, pages + (offset + size - 1) / GRANULE + 1};
    return ACL_SUCCESS;
}

static void set_accessed_by(struct managed_advice *page, aclrtMemManagedLocation place, bool on)
{
    if (place.type != ACL_MEM_LOCATIONTYPE_DEVICE)
        page->accessed_by_host = on;
    else if (on)
        page->accessed_by_devices |= UINT64_C(1) << place.id;
    else
        page->accessed_by_devices &= ~(UINT64_C(1) << place.id);
}

static void apply(struct managed_advice *page, aclrtMemManagedAdviseType advice,
                  aclrtMemManagedLocation place)
{
    switch (advice) {
    case ACL_MEM_ADVISE_SET_READ_MOSTLY: page->read_mostly = true; break;
    case ACL_MEM_ADVISE_UNSET_READ_MOSTLY: page->read_mostly = false; break;
    case ACL_MEM_ADVISE_SET_PREFERRED_LOCATION: page->preferred = place; break;
    case ACL_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
        page->preferred = (aclrtMemManagedLocation){0};
        break;
    default: set_accessed_by(page, place, advice == ACL_MEM_ADVISE_SET_ACCESSED_BY);
    }
}

aclError managed_advise(const void *address, size_t size, aclrtMemManagedAdviseType advice,
                        aclrtMemManagedLocation place)
{
    struct page_range pages = {0};
    memory_lock();
    aclError err = find_pages_locked(address, size, &pages);
    for (struct managed_advice *page = pages.first; page != pages.end; page++)
        apply(page, advice, place);
    memory_unlock();
    return err;
}

static void keep_if_same(aclrtMemManagedLocation *common, aclrtMemManagedLocation place)
{
    if (common->type != place.type || common->id != place.id)
        *common = (aclrtMemManagedLocation){0};
}

aclError managed_common_advice(const void *address, size_t size, struct managed_advice *out)
{
    struct page_range pages = {0};
    memory_lock();
    aclError err = find_pages_locked(address, size, &pages);
    if (!err)
        *out = *pages.first;
    for (const struct managed_advice *page = pages.first; page != pages.end; page++) {
        out->read_mostly &= page->read_mostly;
        out->accessed_by_host &= page->accessed_by_host;
        out->accessed_by_devices &= page->accessed_by_devices;
        keep_if_same(&out->preferred, page->preferred);
        keep_if_same(&out->last_prefetch, page->last_prefetch);
    }
    memory_unlock();
    return err;
}

void managed_note_prefetch(const void *address, size_t size, aclrtMemManagedLocation place)
{
    struct page_range pages = {0};
    memory_lock();
    if (is_managed(address, size))
        find_pages_locked(address, size, &pages);
    for (struct managed_advice *page = pages.first; page != pages.end; page++)
        page->last_prefetch = place;
    memory_unlock();
}

void managed_forget_block(struct region *block)
{
    memory_lock();
    free(block->span->owner);
    block->span->owner = NULL;
    memory_unlock();
}
