/* Checked copies and fills: at once on the calling thread (memory/copy.c), or as tasks.
 * Sizes are never 0. */
#pragma once

#include "core/memory/region.h"
#include "core/memory/transfer.h"
#include "core/process/hooks.h"
#include "core/stream/stream.h"

/* Where an address lives, as the rules for copies see it. */
enum memory_place {
    PLACE_PAGEABLE,
    PLACE_PINNED,
    PLACE_DEVICE,
    PLACE_MANAGED,
    PLACE_COUNT
};

/* A stale pointer keeps its place, so that its copy fails as it does on hardware. */
static inline enum memory_place region_place(const struct region *region)
{
    if (!region)
        return PLACE_PAGEABLE;
    switch ((enum region_kind)region->kind) {
    case REGION_PINNED: return PLACE_PINNED;
    case REGION_REGISTERED: return region->live ? PLACE_PINNED : PLACE_PAGEABLE;
    case REGION_MANAGED: return PLACE_MANAGED;
    default: return PLACE_DEVICE;
    }
}

static inline enum memory_place memory_place(const void *address)
{
    return region_place(region_find(address));
}

static inline bool place_is_host(enum memory_place place)
{
    return place == PLACE_PAGEABLE || place == PLACE_PINNED;
}

/* From the first byte of the first row to the last of the last; SIZE_MAX if that overflows. */
static inline size_t rows_extent(const struct copy_rows *rows, size_t pitch)
{
    size_t extent;
    bool overflows = __builtin_mul_overflow(rows->height - 1, pitch, &extent) ||
                     __builtin_add_overflow(extent, rows->width, &extent);
    return overflows ? SIZE_MAX : extent;
}

/* Reports the read and the write to the observers. */
void observe_rows(const struct copy_rows *rows);

/* These take any kind of memory. They first let earlier runnable work on the blocks finish. */
aclError copy_now(void *to, const void *from, size_t size);
aclError copy_rows_now(const struct copy_rows *rows);
aclError fill_now(void *to, size_t size, uint32_t pattern);

/* The addresses are checked each time the task runs; a bad one fails it with 507013. These mark
 * the regions with the stream, except copy_queue, whose caller has already found them. */
aclError copy_queue(struct stream *stream, void *to, const void *from, size_t size);
aclError fill_queue(struct stream *stream, void *to, size_t size, uint32_t pattern);

/* `takes_pageable` is for the one case in which the device reaches pageable memory: when the other
 * side is managed. */
aclError copy_rows_queue(struct stream *stream, const struct copy_rows *rows, bool takes_pageable);

/* Reads the source, which is host memory, before it returns. */
aclError copy_staged_queue(struct stream *stream, void *to, const void *from, size_t size);

/* Copies whose addresses are read from device memory when they run. */

struct copy_descriptor {
    uint64_t tag; /* COPY_DESCRIPTOR_TAG */
    void *to;
    const void *from;
    uint64_t size;
};

#define COPY_DESCRIPTOR_TAG UINT64_C(0x31797063796c6562) /* "belycpy1" */

aclError copy_described_queue(struct stream *stream, const void *descriptor);

struct indirect_address {
    const void *holder; /* of the base address */
    size_t offset;
};

aclError copy_indirect_queue(struct stream *stream, struct indirect_address to,
                             struct indirect_address from, size_t size);

/* A task that does nothing, for hints that have nothing to act on. */
aclError hint_queue(struct stream *stream);
