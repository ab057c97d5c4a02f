#include "core/memory/lifetime.h"

#include <unistd.h>

#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/epoch.h"

/* Small blocks cost more in records than in bytes. */
enum {
    MOST_QUARANTINED = 1 << 14
};

struct region_queue {
    struct region *oldest, *newest;
    size_t bytes, count;
};

atomic_bool memory_locked;
static uint64_t last_serial;
static _Atomic size_t quarantine_bytes;
static atomic_bool device_views;

/* Blocks stay mapped when they are recycled, so if need be that can be done early. */
static struct region_queue waiting_blocks, waiting_others;
static struct region_queue held;
static atomic_bool any_waiting;
static _Atomic uint64_t horizon; /* what was freed in an earlier epoch may have been recycled */

/* A range may span mappings, so a hold on one of them holds them all. */
static atomic_uint mapping_holds;

void memory_lock_contended(void)
{
    for (unsigned spins = 0;
         load_relaxed(&memory_locked) || atomic_exchange(&memory_locked, true);) {
        if (spins++ < 200)
            cpu_relax();
        else
            usleep(50); /* its holder is in a system call, or has lost its processor */
    }
}

void region_enable_device_views(void)
{
    device_views = true;
}

bool region_device_views_enabled(void)
{
    return device_views;
}

void region_set_quarantine(size_t bytes)
{
    quarantine_bytes = bytes;
}

void region_begin_locked(struct region *region, const struct region_spec *spec, char *base,
                         ptrdiff_t view)
{
    const struct context *context = likely(this_thread) ? context_peek() : NULL;
    store_relaxed(&region->context, likely(context) ? context->object.serial : 0);
    store_relaxed(&region->site, call_site());
    store_relaxed(&region->base, base);
    store_relaxed(&region->size, spec->size);
    store_relaxed(&region->requested, spec->requested);
    store_relaxed(&region->view, view);
    store_relaxed(&region->kind, (uint8_t)spec->kind);
    store_relaxed(&region->flags, (uint16_t)spec->flags);
    store_relaxed(&region->device, (int16_t)spec->device);
    store_relaxed(&region->module, spec->module);
    /* Work may reach a mapping's bytes through another mapping. */
    store_relaxed(&region->streams, spec->flags & REGION_MAPPING ? UINT64_MAX : 0);
    store_relaxed(&region->serial, ++last_serial);
    store_relaxed(&region->freed_site, NULL);
    store_release(&region->freed_epoch, UINT64_MAX);
    store_release(&region->live, true);
}

static void enqueue(struct region_queue *queue, struct region *region)
{
    region->next = NULL;
    if (queue->oldest)
        queue->newest->next = region;
    else
        queue->oldest = region;
    queue->newest = region;
    queue->bytes += region->size;
    queue->count++;
}

static struct region *dequeue(struct region_queue *queue)
{
    struct region *region = queue->oldest;
    queue->oldest = region->next;
    queue->bytes -= region->size;
    queue->count--;
    return region;
}

static bool is_mapped_or_reserved(const struct region *region)
{
    return region->flags & REGION_MAPPING || region->kind == REGION_RESERVED;
}

/* A holder counts itself and then tests `live`; this runs after `live` was cleared. All four
 * accesses are sequentially consistent, so at least one side sees the other. */
static void recycle_unless_held(struct region *region)
{
    if (region->holds || (is_mapped_or_reserved(region) && mapping_holds))
        enqueue(&held, region);
    else
        region->span->family->recycle_locked(region);
}

/* A stream that is parked for good must not let freed blocks pile up without end. */
static size_t most_waiting_bytes(void)
{
    return MAX(runtime.device_memory / 4, (size_t)256 << 20) + quarantine_bytes;
}

/* No task of an earlier epoch can still use a dead region. A task gets its epoch just before it
 * shows on its stream, so the first look may miss one; it then shows in the second look, or else
 * finds the horizon raised. Looking at streams may dispose of one, so the lock must not be held. */
static uint64_t find_oldest_task(void)
{
    uint64_t now = epoch_now;
    uint64_t first = epoch_oldest();
    first = MIN(first, now);
    for (uint64_t old = horizon; old < first;)
        if (atomic_compare_exchange_weak(&horizon, &old, first))
            break;
    uint64_t second = epoch_oldest();
    return MIN(first, second);
}

bool region_lingers_for(const struct region *region, uint64_t task_epoch)
{
    uint64_t freed_epoch = region->freed_epoch;
    return task_epoch <= freed_epoch && freed_epoch >= horizon;
}

static void reclaim_locked(uint64_t oldest_task)
{
    while (waiting_others.oldest && waiting_others.oldest->freed_epoch < oldest_task)
        recycle_unless_held(dequeue(&waiting_others));
    while (waiting_blocks.oldest) {
        size_t freed_since = waiting_blocks.bytes - waiting_blocks.oldest->size;
        bool unused = waiting_blocks.oldest->freed_epoch < oldest_task;
        if (unused ? freed_since < quarantine_bytes && waiting_blocks.count <= MOST_QUARANTINED
                   : freed_since < most_waiting_bytes())
            break;
        recycle_unless_held(dequeue(&waiting_blocks));
    }
    store_relaxed(&any_waiting, waiting_blocks.oldest || waiting_others.oldest);
}

static NOINLINE void lock_and_reclaim(void)
{
    uint64_t oldest_task = find_oldest_task();
    memory_lock();
    reclaim_locked(oldest_task);
}

void memory_lock_and_reclaim(void)
{
    if (unlikely(load_relaxed(&any_waiting)))
        lock_and_reclaim();
    else
        memory_lock();
}

bool memory_empty_quarantine(void)
{
    uint64_t oldest_task = find_oldest_task();
    memory_lock();
    size_t before = waiting_blocks.count;
    while (waiting_blocks.oldest && waiting_blocks.oldest->freed_epoch < oldest_task)
        recycle_unless_held(dequeue(&waiting_blocks));
    bool any = waiting_blocks.count < before;
    memory_unlock();
    return any;
}

bool region_kill(struct region *region)
{
    if (unlikely(!atomic_exchange(&region->live, false)))
        return false;
    if (likely(!region->freed_site))
        store_relaxed(&region->freed_site, call_site());
    observe(region_freed, region);
    return true;
}

static void retire_in_turn(struct region *region, struct region_queue *queue,
                           region_accountant *account_locked)
{
    region->freed_epoch = epoch_now; /* so that no task of the next epoch finds it unset */
    region->freed_epoch = epoch_advance();
    uint64_t oldest_task = find_oldest_task();

    memory_lock();
    if (account_locked)
        account_locked(region);
    enqueue(queue, region);
    reclaim_locked(oldest_task);
    memory_unlock();
}

void region_retire(struct region *region)
{
    retire_in_turn(region, &waiting_others, NULL);
}

NOINLINE void region_retire_block(struct region *block, region_accountant *account_locked)
{
    retire_in_turn(block, &waiting_blocks, account_locked);
}

bool region_retire_if_unused(struct region *block)
{
    if (unlikely(load_relaxed(&any_waiting)) || unlikely(quarantine_bytes) ||
        unlikely(epoch_oldest() != UINT64_MAX) || unlikely(block->holds))
        return false;
    store_relaxed(&block->freed_epoch, 0);
    return true;
}

bool region_end(struct region *region)
{
    if (!region_kill(region))
        return false;
    region_retire(region);
    return true;
}

bool region_hold(struct region *region)
{
    region->holds++;
    if (is_mapped_or_reserved(region))
        mapping_holds++;
    if (region->live)
        return true;
    region_drop(region);
    return false;
}

void region_drop(struct region *region)
{
    /* A record stays in its family, so it is a mapping now if it was one when it was held. */
    bool was_last_on_mappings = is_mapped_or_reserved(region) && --mapping_holds == 0;
    bool was_last = --region->holds == 0 && !region->live;
    if (!was_last && !was_last_on_mappings)
        return;

    memory_lock();
    struct region_queue candidates = held;
    held = (struct region_queue){0};
    while (candidates.oldest)
        recycle_unless_held(dequeue(&candidates));
    memory_unlock();
}
