/* The life of a region, the same whichever allocator made it:
 *
 *     begin --> live --kill--> dead --retire--> waiting --> recycled by its span's family
 *
 * A dead region's address is invalid at once. Its bytes wait until every task queued before its
 * death has ended, and until nobody holds it. */
#pragma once

#include "base/sync.h"
#include "core/memory/address_map.h"

struct region_spec {
    enum region_kind kind;
    int device;
    unsigned flags;
    uint16_t module;
    size_t requested;
    size_t size;
};

/* The memory lock guards the address map, the arenas, the heaps and the waiting regions. No hook
 * is called under it. It costs half as much as a mutex because nobody is woken: a waiter naps. */
extern atomic_bool memory_locked;

void memory_lock_contended(void);

static inline void memory_lock(void)
{
    if (unlikely(atomic_exchange(&memory_locked, true)))
        memory_lock_contended();
}

static inline void memory_unlock(void)
{
    store_release(&memory_locked, false);
}

/* Takes the lock, and recycles what has waited long enough. */
void memory_lock_and_reclaim(void);

/* For an allocation that the host has refused. Returns whether any block was let out early. */
bool memory_empty_quarantine(void);

/* Fills in the record and makes it live. Tell the observers after unlocking. */
void region_begin_locked(struct region *region, const struct region_spec *spec, char *base,
                         ptrdiff_t view);

/* Tells the observers. Of several threads only one gets true, and must then retire the region. */
bool region_kill(struct region *region);

/* One for the heap's blocks, which it accounts for under the same lock, and one for all else. */
typedef void region_accountant(const struct region *block);
void region_retire_block(struct region *block, region_accountant *account_locked);
void region_retire(struct region *region);

/* The short way for a block that nothing can still be using. On true the caller recycles it. */
bool region_retire_if_unused(struct region *block);

/* Whether a running task of that epoch may still use the bytes of a dead region. */
bool region_lingers_for(const struct region *region, uint64_t task_epoch);

/* Kills and retires. False if it was dead already. */
bool region_end(struct region *region);

/* Keeps the bytes of a live region, and of the mappings next to it, in place until region_drop.
 * False if it is dead. */
bool region_hold(struct region *region);
void region_drop(struct region *region);

bool region_device_views_enabled(void);
