#include "core/memory/release.h"

#include <string.h>

#include "core/memory/budget.h"
#include "core/memory/heap.h"
#include "core/memory/host_range.h"
#include "core/memory/managed.h"
#include "core/memory/pool.h"
#include "core/memory/sharing/ipc_memory.h"
#include "core/memory/sharing/share.h"
#include "core/memory/vmm.h"

bool region_is_block(const struct region *region)
{
    enum region_kind kind = region->kind;
    return (likely(kind == REGION_DEVICE) || kind == REGION_PINNED || kind == REGION_MANAGED) &&
           likely(!(region->flags & (REGION_MAPPING | REGION_IMPORTED)));
}

static NOINLINE void cut_ties(struct region *block)
{
    unsigned flags = block->flags;
    if (flags & REGION_EXPORTED)
        share_revoke_region(block);
    if (flags & REGION_POOLED && !(flags & REGION_FREE_QUEUED))
        pool_forget_block(block);
    if (flags & REGION_HAS_RANGES)
        host_ranges_end_within(block);
    if (block->kind == REGION_MANAGED)
        managed_forget_block(block);
}

bool block_free(struct region *block)
{
    if (!region_kill(block))
        return false;
    if (unlikely(block->flags & ~REGION_HUGE_PAGES) || unlikely(block->kind == REGION_MANAGED))
        cut_ties(block);
    heap_retire(block);
    return true;
}

void *region_allocate_internal(int device, size_t size)
{
    struct region_spec spec = {.kind = REGION_DEVICE,
                               .device = device,
                               .flags = REGION_INTERNAL,
                               .module = MODULE_RUNTIME,
                               .requested = size,
                               .size = size > SIZE_MAX / 2 ? size : align_up(size + !size, 32)};
    struct region *block;
    if (heap_allocate(&spec, &block))
        return NULL;
    memset(region_device_view(block, block->base), 0, spec.size);
    return block->base;
}

void region_free_internal(void *address)
{
    struct region *block = region_find_live(address);
    if (block && block->flags & REGION_INTERNAL && region_is_block(block))
        block_free(block);
}

static void release_if_owned(struct region *region, void *device)
{
    if (region->device != *(int *)device)
        return;
    if (region->kind == REGION_REGISTERED)
        host_range_end(region);
    else if (region_is_block(region) && region->kind != REGION_PINNED)
        block_free(region);
}

/* Blocks, pools, handles, mappings, imports, exports and host registrations. */
static void release_device(struct device *closed)
{
    int device = closed->id;
    ipc_memory_release_device(device);
    vmm_release_device(device);
    pools_release_device(device);
    region_for_each(release_if_owned, &device);
    heap_trim(device);
}

static void release_context(struct context *context)
{
    pthread_mutex_lock(&context->mutex);
    region_free_internal(context->overflow_flags);
    context->overflow_flags = NULL;
    pthread_mutex_unlock(&context->mutex);
}

const struct extension memory_extension = {.close_context = release_context,
                                           .close_device = release_device};
