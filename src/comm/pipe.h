/*
 * A pipe carries bytes from one rank to another, through a ring with one writer and one reader.
 * Everything is padded to PIPE_UNIT, so no header or element straddles the ring's end.
 */
#pragma once

#include "base/sync.h"

enum {
    PIPE_UNIT = 64
};

/* Collectives and sends are ordered apart, as on hardware. */
enum lane {
    LANE_COLLECTIVE,
    LANE_PAIR,
    LANE_COUNT
};

/* Bytes so far. The other end may be any process, so no use of these leads outside the ring. */
struct pipe_counts {
    _Alignas(CACHE_LINE) _Atomic uint64_t written;
    _Alignas(CACHE_LINE) _Atomic uint64_t taken;
};

struct pipe {
    struct pipe_counts *counts;
    char *ring;
    size_t capacity; /* a power of two */
};

struct pipe_span {
    char *bytes;
    size_t size;
};

/* At most `size` bytes from `position`, as far as they are contiguous. */
static inline struct pipe_span pipe_span(struct pipe pipe, uint64_t position, uint64_t size)
{
    const size_t offset = position & (pipe.capacity - 1);
    return (struct pipe_span){pipe.ring + offset, MIN(size, pipe.capacity - offset)};
}

static inline struct pipe_span pipe_room(struct pipe pipe)
{
    const uint64_t written = load_relaxed(&pipe.counts->written);
    return pipe_span(pipe, written, pipe.capacity - (written - load_acquire(&pipe.counts->taken)));
}

static inline struct pipe_span pipe_content(struct pipe pipe)
{
    const uint64_t taken = load_relaxed(&pipe.counts->taken);
    return pipe_span(pipe, taken, load_acquire(&pipe.counts->written) - taken);
}

static inline void pipe_commit(struct pipe pipe, size_t size)
{
    store_release(&pipe.counts->written,
                  load_relaxed(&pipe.counts->written) + align_up(size, PIPE_UNIT));
}

static inline void pipe_consume(struct pipe pipe, size_t size)
{
    store_release(&pipe.counts->taken,
                  load_relaxed(&pipe.counts->taken) + align_up(size, PIPE_UNIT));
}

static inline bool pipe_is_empty(struct pipe pipe)
{
    return load_acquire(&pipe.counts->taken) == load_acquire(&pipe.counts->written);
}

/* The capacity of each pipe of a communicator. Together, those that a rank fills fit in a cache. */
static inline size_t pipe_capacity(uint32_t ranks)
{
    size_t capacity = 1 << 20;
    while (capacity > (16 << 10) && capacity * ranks > (4 << 20))
        capacity /= 2;
    return capacity;
}
