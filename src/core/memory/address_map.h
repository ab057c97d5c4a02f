/* The map from addresses to region records, which region_find reads without a lock.
 *
 * The runtime's own addresses come in aligned granules, and a two-level table leads from a granule
 * to the span of equal slots that covers it. Ranges that the program chose, which have no such
 * alignment, are kept in a sorted list. Every function here needs the memory lock. */
#pragma once

#include "core/memory/region.h"

enum {
    GRANULE_SHIFT = 21
};
#define GRANULE ((size_t)1 << GRANULE_SHIFT) /* the device's huge page */

/* Spans of one shape. A span stays in its family for ever, so a reader that holds a stale one still
 * finds well-formed records in it. */
struct span_family {
    size_t slot_size;                              /* 0: each span is one slot, of any size */
    void (*recycle_locked)(struct region *region); /* nothing uses the freed bytes any more */
    struct span *oldest_spare, *newest_spare;
};

struct span {
    char *_Atomic base;
    _Atomic size_t size;
    uint64_t slot_reciprocal;
    uint32_t slot_count;
    struct span_family *family;
    struct span *older; /* every span ever made, for region_for_each */

    /* core/memory/aperture.c's. */
    _Atomic bool is_open;
    struct span *next_open;

    /* For the family's allocator. */
    struct span *next, **link;
    struct chunk *chunk;
    void *owner;
    struct span *reservation;         /* of a mapping */
    _Atomic uint64_t granted_devices; /* of a mapping: a bit for each that may use it */
    _Atomic bool granted_host;
    struct region *free_slots;
    uint32_t slots_in_use;
    _Atomic uint32_t slots_started; /* the records beyond these are untouched */

    struct region records[];
};

/* A span with no address yet, or NULL when host memory is exhausted. */
struct span *span_take_locked(struct span_family *family);

/* The map goes on naming a spare span, so that its dead records can explain stale pointers. */
void span_spare_locked(struct span *span);

/* Places `span` at the granule-aligned `base`. False when host memory is exhausted. */
bool span_place_locked(struct span *span, char *base, size_t size);

/* Leads the granules of a range that was placed before to `span`; NULL makes them host memory. */
void address_map_assign_locked(const char *base, size_t size, struct span *span);

/* The span of the granule at `address`, or NULL. Needs no lock. */
struct span *address_map_span(const void *address);

/* Lists a range, in place of any dead ones under it. False when host memory is exhausted. */
bool range_list_add_locked(struct region *range);

/* Does nothing if `range` is no longer listed. */
void range_list_remove_locked(const struct region *range);

/* The first live listed range that overlaps [address, address + size), or NULL. */
struct region *range_list_overlap_locked(const void *address, size_t size);

/* The listed range, dead or alive, that contains `address`, or NULL. Needs no lock. */
struct region *range_list_find(const void *address);
