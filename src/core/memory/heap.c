#include "core/memory/heap.h"

#include <errno.h>

#include "base/options.h"
#include "base/sync.h"
#include "core/error.h"
#include "core/hooks.h"
#include "core/memory/arena.h"
#include "core/memory/asan.h"
#include "core/memory/budget.h"

/* Slot sizes rise by 512 bytes up to a page, by pages up to eight, then in four steps to each
 * doubling. Slack costs only addresses, since untouched pages are not backed. */
enum {
    SMALL_STEP = 512,
    PAGE = 4096,
    CLASS_COUNT = 8 + 7 + 5 * 4,
    REDZONE = 64 << 10, /* the most slack that is poisoned behind a large block */
};

/* For each class, the spans that have a free slot. */
struct heap {
    struct span *open_spans[CLASS_COUNT];
};

/* Kept apart so that, as on hardware, a program's first block of each page size is aligned. */
enum heap_id {
    HEAP_SMALL_PAGES,
    HEAP_HUGE_PAGES,
    HEAP_INTERNAL,
    HEAPS_PER_DEVICE
};

static void recycle_slot(struct region *block);
static void recycle_large(struct region *block);

static struct heap device_heaps[OPTIONS_MAX_DEVICES][HEAPS_PER_DEVICE], pinned_heap;
static struct span_family slot_families[CLASS_COUNT];
static struct span_family large_family = {.recycle_locked = recycle_large};

static unsigned class_of(size_t size, size_t *slot_size)
{
    if (size <= PAGE) {
        *slot_size = align_up(size, SMALL_STEP);
        return (unsigned)(*slot_size / SMALL_STEP) - 1;
    }
    unsigned pages = (unsigned)(align_up(size, PAGE) / PAGE);
    unsigned shift = pages <= 8 ? 0 : (unsigned)(31 - __builtin_clz(pages - 1)) - 2;
    unsigned steps = ((pages - 1) >> shift) + 1;
    *slot_size = (size_t)(steps << shift) * PAGE;
    return 6 + 4 * shift + steps;
}

static void open_span(struct span *span)
{
    struct span **head = span->owner;
    span->next = *head;
    span->link = head;
    if (*head)
        (*head)->link = &span->next;
    *head = span;
}

static void close_span(struct span *span)
{
    *span->link = span->next;
    if (span->next)
        span->next->link = span->link;
}

static COLD struct span *add_slots(struct span **head, enum page_use use, unsigned size_class,
                                   size_t slot_size)
{
    struct span_family *family = &slot_families[size_class];
    family->slot_size = slot_size;
    family->recycle_locked = recycle_slot;
    struct span *span = arena_take_locked(use, family, GRANULE - GRANULE % slot_size);
    if (!span)
        return NULL;
    span->owner = head;
    span->free_slots = NULL;
    span->slots_started = 0;
    open_span(span);
    return span;
}

static struct heap *heap_for(const struct region_spec *spec)
{
    if (spec->kind == REGION_PINNED)
        return &pinned_heap;
    if (spec->flags & REGION_INTERNAL)
        return &device_heaps[spec->device][HEAP_INTERNAL];
    bool huge = spec->flags & REGION_HUGE_PAGES;
    return &device_heaps[spec->device][huge ? HEAP_HUGE_PAGES : HEAP_SMALL_PAGES];
}

static struct region *take_slot(const struct region_spec *spec, enum page_use use)
{
    size_t slot_size;
    size_t size = use == PAGES_HOST ? align_up(spec->size, pages_host_size()) : spec->size;
    unsigned size_class = class_of(size, &slot_size);
    struct span **head = &heap_for(spec)->open_spans[size_class];
    struct span *span = *head ? *head : add_slots(head, use, size_class, slot_size);
    if (!span)
        return NULL;

    struct region *block = span->free_slots;
    if (block) {
        span->free_slots = block->next;
    } else {
        uint32_t slot = span->slots_started;
        block = &span->records[slot];
        block->span = span;
        store_relaxed(&block->base, span->base + slot * slot_size);
        store_release(&span->slots_started, slot + 1);
    }
    if (++span->slots_in_use == span->slot_count)
        close_span(span);
    return block;
}

static NOINLINE struct region *take_large(const struct region_spec *spec,
                                                           enum page_use use)
{
    struct span *span = arena_take_locked(use, &large_family, align_up(spec->size, GRANULE));
    if (!span)
        return NULL;
    span->owner = NULL;
    store_relaxed(&span->records[0].base, span->base);
    return &span->records[0];
}

static size_t redzone_of(const struct region *block)
{
    const struct span *span = block->span;
    size_t slot_size = span->family->slot_size;
    return slot_size ? slot_size - block->size : MIN(span->size - block->size, REDZONE);
}

static void begin_block(struct region *block, const struct region_spec *spec)
{
    const struct chunk *chunk = block->span->chunk;
    bool has_view = chunk->second_view && region_device_views_enabled();
    region_begin_locked(block, spec, block->base, has_view ? chunk->second_view - chunk->base : 0);
    if (likely(!asan_present()))
        return;
    /* The arena hands out clean granules, which spares a large block a large shadow. */
    if (block->span->family->slot_size)
        asan_unpoison(block->base, block->size);
    asan_poison(block->base + block->size, redzone_of(block));
}

static void recycle_slot(struct region *block)
{
    if (unlikely(asan_present()))
        asan_poison(block->base, block->size);
    struct span *span = block->span;
    block->next = span->free_slots;
    span->free_slots = block;
    if (span->slots_in_use-- == span->slot_count)
        open_span(span);

    /* The last open span stays, so that allocating and freeing one block is cheap. */
    bool is_only = span->link == span->owner && !span->next;
    if (span->slots_in_use == 0 && !is_only) {
        close_span(span);
        arena_return_locked(span);
    }
}

static void recycle_large(struct region *block)
{
    if (asan_present()) {
        asan_unpoison(block->base + block->size, redzone_of(block));
        asan_poison(block->base, MIN(block->size, GRANULE));
    }
    arena_return_locked(block->span);
}

aclError heap_allocate(const struct region_spec *spec, struct region **out)
{
    memory_lock_and_reclaim();
    if (unlikely(!budget_has_room_locked(spec))) {
        memory_unlock();
        return budget_refuse(spec);
    }
    enum page_use use = spec->kind == REGION_DEVICE ? PAGES_DEVICE : PAGES_HOST;
    struct region *block = spec->size <= GRANULE / 2 ? take_slot(spec, use) : take_large(spec, use);
    if (unlikely(!block)) {
        int error = errno;
        memory_unlock();
        return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot allocate %zu bytes: %s",
                    spec->requested, pages_explain(error));
    }
    begin_block(block, spec);
    budget_charge_locked(block);
    memory_unlock();

    observe(region_created, block);
    *out = block;
    return ACL_SUCCESS;
}

void heap_retire(struct region *block)
{
    region_retire(block, budget_refund_locked);
}

static void return_empty_spans(struct heap *heap)
{
    for (unsigned size_class = 0; size_class < CLASS_COUNT; size_class++) {
        struct span *next;
        for (struct span *span = heap->open_spans[size_class]; span; span = next) {
            next = span->next;
            if (span->slots_in_use == 0) {
                close_span(span);
                arena_return_locked(span);
            }
        }
    }
}

void heap_trim(int device)
{
    memory_lock_and_reclaim();
    for (int id = 0; id < HEAPS_PER_DEVICE; id++)
        return_empty_spans(&device_heaps[device][id]);
    arena_trim_locked();
    memory_unlock();
}
