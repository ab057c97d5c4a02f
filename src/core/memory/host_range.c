#include "core/memory/host_range.h"

#include "core/memory/arena.h"
#include "core/memory/lifetime.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/stream/epoch.h"

/* A range's span is owned by its alias, if it has one; an alias's span by the host address. */
static void recycle(struct region *region)
{
    range_list_remove_locked(region);
    span_spare_locked(region->span);
}

static struct span_family family = {.recycle_locked = recycle};

void *region_alias_target(const struct region *alias, const void *address)
{
    return alias->span->base + ((const char *)address - alias->base);
}

static struct region *add_locked(const struct region_spec *spec, char *base, char *host_address)
{
    struct span *span = span_take_locked(&family);
    if (!span)
        return NULL;
    struct region *region = &span->records[0];
    span->base = host_address;
    span->owner = NULL;
    region_begin_locked(region, spec, base, 0);
    if (range_list_add_locked(region))
        return region;
    region->live = false;
    span_spare_locked(span);
    return NULL;
}

/* `*block` is the pinned region that the range lies in, or NULL if it is the program's own. */
static aclError check_memory(void *address, size_t size, unsigned options, struct region **block)
{
    const aclError code = ACL_ERROR_RT_DRV_INTERNAL_ERROR;
    struct region_text text;
    *block = region_find(address);
    if (*block && (*block)->kind == REGION_REGISTERED)
        *block = NULL;
    if (options & HOST_RANGE_MAPPED && (uintptr_t)address % 4096)
        return fail(code, "a range to be mapped must start on a 4 KiB boundary, and %p does not",
                    address);
    if (*block && (*block)->kind != REGION_PINNED)
        return fail(code, "%s is not host memory", region_describe(address, &text));
    if (*block && region_check(REGION_NO_DEVICE, address, size, REGION_READ, &text))
        return fail(code, "%s", text.text);
    if (!*block && !pages_accessible(address, size, false))
        return fail(code, "the %zu bytes at %p are not memory of this process", size, address);
    return ACL_SUCCESS;
}

/* Where a second view gives kernels another address, a kernel that is handed the host's address is
 * caught. The program's own memory has no such view. */
static char *second_view_of(const struct region *block, const char *address)
{
    const struct chunk *chunk = block ? block->span->chunk : NULL;
    if (!chunk || block->flags & REGION_SELF_ALIAS)
        return NULL;
    return chunk->second_view + (address - chunk->base);
}

static aclError list_locked(struct region_spec spec, char *address, struct region *block,
                            bool mapped, struct region *made[2])
{
    struct region_text text;
    const struct region *other = range_list_overlap_locked(address, spec.size);
    if (other)
        return fail(ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
                    "the range overlaps one that is already registered at %s",
                    region_describe(other->base, &text));

    char *view = second_view_of(block, address);
    if (mapped && !view)
        spec.flags |= REGION_SELF_ALIAS;
    made[0] = add_locked(&spec, address, address);
    if (!made[0])
        return fail_no_memory();
    if (block)
        block->flags |= REGION_HAS_RANGES;
    if (!mapped || !view)
        return ACL_SUCCESS;

    spec.kind = REGION_ALIAS;
    made[0]->span->owner = made[1] = add_locked(&spec, view, address);
    return made[1] ? ACL_SUCCESS : fail_no_memory();
}

aclError host_range_register(void *address, size_t size, int device, unsigned options)
{
    struct region *block;
    aclError err = check_memory(address, size, options, &block);
    if (err)
        return err;
    struct region_spec spec = {.kind = REGION_REGISTERED,
                               .device = device,
                               .flags = options & HOST_RANGE_READ_ONLY ? REGION_READ_ONLY : 0,
                               .requested = size,
                               .size = size};
    struct region *made[2] = {NULL, NULL};
    memory_lock_and_reclaim();
    err = list_locked(spec, address, block, options & HOST_RANGE_MAPPED, made);
    memory_unlock();

    for (size_t i = 0; i < countof(made) && made[i]; i++)
        observe(region_created, made[i]);
    if (err && made[0])
        host_range_end(made[0]);
    return err;
}

struct region *host_range_find(const void *address)
{
    struct region *range = range_list_find(address);
    return range && range->live && range->kind == REGION_REGISTERED ? range : NULL;
}

void *host_range_alias(const void *address)
{
    memory_lock();
    const struct region *range = host_range_find(address);
    const struct region *alias = range ? range->span->owner : NULL;
    void *result = alias ? alias->base + ((const char *)address - range->base) : NULL;
    if (range && range->flags & REGION_SELF_ALIAS)
        result = (void *)address;
    memory_unlock();
    return result;
}

bool host_range_end(struct region *range)
{
    /* The program may free its own memory next, and the runtime cannot keep that in place. */
    epoch_settle(range->streams);
    if (!region_kill(range))
        return false;

    memory_lock();
    struct region *alias = range->span->owner;
    memory_unlock();
    if (alias)
        region_end(alias);
    region_retire(range);
    return true;
}

void host_ranges_end_within(const struct region *block)
{
    for (;;) {
        memory_lock();
        struct region *range = range_list_overlap_locked(block->base, block->size);
        memory_unlock();
        if (!range)
            return;
        report_finding(FINDING_MISUSE,
                       "pinned memory is released while %p is still registered; call "
                       "aclrtHostUnregister first",
                       (void *)range->base);
        host_range_end(range);
    }
}
