/*
 * Element-wise work on contiguous arrays too large for the caches, where memory sets the pace. It
 * goes in short steps, asks for the inputs well ahead, and writes the output around the caches.
 */
#pragma once

#include "nn/job.h"

/* Computes on arrays of one working type. `out` may be `xs` or `ys`. */
typedef void map_kernel(void *out, const void *xs, const void *ys, const union number *constants,
                        int64_t count);

enum {
    SWEEP_INPUTS = 2
};

struct sweep {
    const struct view *out, *in[SWEEP_INPUTS]; /* compacted; the second input may be NULL */
    aclDataType working;
    map_kernel *kernel; /* NULL to copy the first input */
    const union number *constants;
};

/* Returns false, having done nothing, unless the views are of that kind. */
bool sweep_run(struct job *job, const struct sweep *sweep);
