#include "core/memory/address_map.h"

#include <stdlib.h>

#include "base/compiler.h"
#include "core/memory/aperture.h"

enum {
    ADDRESS_BITS = 48, /* mmap stays below this unless it is asked not to */
    LEAF_BITS = 14,
    LEAF_COUNT = 1 << (ADDRESS_BITS - GRANULE_SHIFT - LEAF_BITS),
    /* offset * ceil(2^42 / slot) >> 42 is offset / slot for all that fits in a granule. */
    RECIPROCAL_SHIFT = 2 * GRANULE_SHIFT,
};

struct leaf {
    struct span *_Atomic spans[1 << LEAF_BITS];
};

/* Sorted by base, without overlaps. A list that was outgrown is kept, since it may have readers. */
struct range_list {
    struct range_list *outgrown;
    size_t capacity;
    _Atomic size_t count;
    struct region *_Atomic ranges[];
};

static struct leaf *_Atomic leaves[LEAF_COUNT];
static struct span *_Atomic newest_span;
static struct region vacant = {.kind = REGION_VACANT, .device = REGION_NO_DEVICE};

/* A sequence lock: the version is odd while the list changes, and a reader tries again unless it
 * saw the same even version before and after. */
static struct range_list *_Atomic range_list;
static _Atomic unsigned range_list_version;

static struct span *_Atomic *leaf_entry(struct leaf *leaf, uintptr_t granule)
{
    return &leaf->spans[granule & ((1U << LEAF_BITS) - 1)];
}

struct span *address_map_span(const void *address)
{
    uintptr_t granule = (uintptr_t)address >> GRANULE_SHIFT;
    uintptr_t index = granule >> LEAF_BITS;
    struct leaf *leaf = likely(index < LEAF_COUNT) ? leaves[index] : NULL;
    return likely(leaf) ? *leaf_entry(leaf, granule) : NULL;
}

struct region *region_find(const void *address)
{
    struct span *span = address_map_span(address);
    if (unlikely(!span))
        return range_list_find(address);

    size_t offset = (uintptr_t)address - (uintptr_t)span->base;
    if (unlikely(offset >= span->size))
        return &vacant;
    struct region *region = &span->records[offset * span->slot_reciprocal >> RECIPROCAL_SHIFT];
    /* A record that is unused, or was last used when its span lay elsewhere, says nothing. */
    size_t into_block = (uintptr_t)address - (uintptr_t)region->base;
    return likely(into_block <= offset) ? region : &vacant;
}

void region_for_each(void (*visit)(struct region *region, void *argument), void *argument)
{
    for (struct span *span = newest_span; span; span = span->older)
        for (uint32_t slot = 0; slot < span->slots_started; slot++)
            if (span->records[slot].live)
                visit(&span->records[slot], argument);
}

struct span *span_take_locked(struct span_family *family)
{
    struct span *span = family->oldest_spare;
    if (span) {
        family->oldest_spare = span->next;
        return span;
    }

    size_t slot_size = family->slot_size;
    size_t slot_count = slot_size ? GRANULE / slot_size : 1;
    span = calloc(1, sizeof *span + slot_count * sizeof span->records[0]);
    if (!span)
        return NULL;
    span->family = family;
    span->slot_count = (uint32_t)slot_count;
    if (slot_size) {
        span->slot_reciprocal = ((UINT64_C(1) << RECIPROCAL_SHIFT) + slot_size - 1) / slot_size;
    } else {
        span->records[0].span = span;
        span->slots_started = 1;
    }
    span->older = newest_span;
    newest_span = span;
    return span;
}

void span_spare_locked(struct span *span)
{
    struct span_family *family = span->family;
    span->next = NULL;
    if (family->oldest_spare)
        family->newest_spare->next = span;
    else
        family->oldest_spare = span;
    family->newest_spare = span;
}

void address_map_assign_locked(const char *base, size_t size, struct span *span)
{
    uintptr_t last = ((uintptr_t)base + size - 1) >> GRANULE_SHIFT;
    for (uintptr_t granule = (uintptr_t)base >> GRANULE_SHIFT; granule <= last; granule++) {
        struct leaf *leaf = leaves[granule >> LEAF_BITS];
        if (leaf && (span || *leaf_entry(leaf, granule)))
            atomic_store_explicit(leaf_entry(leaf, granule), span, memory_order_release);
    }
}

bool span_place_locked(struct span *span, char *base, size_t size)
{
    uintptr_t last = ((uintptr_t)base + size - 1) >> (GRANULE_SHIFT + LEAF_BITS);
    if (last >= LEAF_COUNT)
        return false;
    for (uintptr_t index = (uintptr_t)base >> (GRANULE_SHIFT + LEAF_BITS); index <= last; index++) {
        if (!leaves[index])
            leaves[index] = calloc(1, sizeof(struct leaf));
        if (!leaves[index])
            return false;
    }
    aperture_forget(span);
    span->base = base;
    span->size = size;
    address_map_assign_locked(base, size, span);
    return true;
}

/* The index of the first range that ends after `address`. */
static size_t first_ending_after(const struct range_list *list, uintptr_t address)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct region *range = list->ranges[middle];
        if ((uintptr_t)range->base + range->size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The range at `index`, if there is one and it starts before `end`. */
static struct region *range_before(const struct range_list *list, size_t index, uintptr_t end)
{
    struct region *range = index < list->count ? list->ranges[index] : NULL;
    return range && (uintptr_t)range->base < end ? range : NULL;
}

NOINLINE struct region *range_list_find(const void *address)
{
    for (;;) {
        unsigned version = range_list_version;
        const struct range_list *list = range_list;
        if (!list)
            return NULL;
        uintptr_t start = (uintptr_t)address;
        struct region *range = range_before(list, first_ending_after(list, start), start + 1);
        if (version % 2 == 0 && version == range_list_version)
            return range;
    }
}

struct region *range_list_overlap_locked(const void *address, size_t size)
{
    const struct range_list *list = range_list;
    if (!list)
        return NULL;
    uintptr_t start = (uintptr_t)address;
    for (size_t index = first_ending_after(list, start);; index++) {
        struct region *range = range_before(list, index, start + size);
        if (!range || range->live)
            return range;
    }
}

static void remove_at(struct range_list *list, size_t index)
{
    range_list_version++;
    for (size_t i = index + 1; i < list->count; i++)
        atomic_store_explicit(&list->ranges[i - 1], list->ranges[i], memory_order_release);
    list->count--;
    range_list_version++;
}

static struct range_list *list_with_room(void)
{
    struct range_list *old = range_list;
    if (old && old->count < old->capacity)
        return old;
    size_t capacity = old ? 2 * old->capacity : 16;
    struct range_list *list = calloc(1, sizeof *list + capacity * sizeof(void *));
    if (!list)
        return NULL;
    list->outgrown = old;
    list->capacity = capacity;
    list->count = old ? old->count : 0;
    for (size_t i = 0; old && i < old->count; i++)
        atomic_init(&list->ranges[i], old->ranges[i]);
    range_list = list;
    return list;
}

bool range_list_add_locked(struct region *range)
{
    struct range_list *list = list_with_room();
    if (!list)
        return false;
    uintptr_t start = (uintptr_t)range->base;
    size_t index = first_ending_after(list, start);
    while (range_before(list, index, start + range->size))
        remove_at(list, index);

    range_list_version++;
    for (size_t i = list->count; i > index; i--)
        atomic_store_explicit(&list->ranges[i], list->ranges[i - 1], memory_order_release);
    list->ranges[index] = range;
    list->count++;
    range_list_version++;
    return true;
}

void range_list_remove_locked(const struct region *range)
{
    struct range_list *list = range_list;
    size_t index = list ? first_ending_after(list, (uintptr_t)range->base) : 0;
    if (list && index < list->count && list->ranges[index] == range)
        remove_at(list, index);
}
