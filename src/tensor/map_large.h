/*
 * Element-wise work on long runs of elements too many for the caches, where memory sets the pace.
 * It goes in short steps, asks for the inputs well ahead, and writes the output around the caches.
 */
#pragma once

#include "tensor/job.h"

/*
 * Computes on arrays of one working type. `out` may be `xs` or `ys`; with one input, `ys` is `xs`.
 * With `streams`, `out` starts a cache line, and the kernel may write it around the caches.
 */
typedef void map_kernel(void *out, const void *xs, const void *ys, const union number *constants,
                        int64_t count, bool streams);

enum {
    LARGE_MAP_INPUTS = 2,
    FETCH_AHEAD = 2048, /* bytes */
};

struct large_map {
    const struct view *out, *in[LARGE_MAP_INPUTS]; /* compacted; the second input may be NULL */
    aclDataType working;
    map_kernel *kernel; /* NULL to copy the first input */
    const union number *constants;
    bool kernel_is_wide; /* it takes any count, fetches ahead and heeds `streams` */
};

/* Returns false, having done nothing, unless the views are of that kind. */
bool map_large(struct job *job, const struct large_map *large);

static inline void fetch_ahead(const void *values, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)values + FETCH_AHEAD + at));
}
