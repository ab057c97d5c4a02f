/*
 * The engine for gathering and scattering. A selection names slices of a tensor by their offsets,
 * and so has the elements [outer axes, count, inner axes]. A packed view has as many, in that
 * order.
 *
 * The offsets must lie in the tensor: offsets.h makes and checks them. Both functions tell the
 * observer which part of the tensor they touch, and do nothing once the job has failed.
 */
#pragma once

#include "tensor/combine.h"
#include "tensor/offsets.h"

struct selection {
    struct view slice; /* the tensor without its indexed axes */
    int outer_rank;    /* how many of the axes that are left come first */
    const int64_t *offsets;
    int64_t count;
    bool varies; /* each position of the outer axes has `count` offsets of its own */
};

/* The offsets stand in for the axes [first, end). */
struct selection selection_along(struct view tensor, int first, int end, const int64_t *offsets,
                                 int64_t count);

/* The slices along one axis that an index names. */
struct selection selection_by_index(struct job *job, const struct view *tensor, int axis,
                                    const struct view *index, bool wraps);

void selection_gather(struct job *job, const struct selection *from, struct view packed);

/* Where an offset repeats, its slices are combined in order. 16-bit floats are rounded once. */
void selection_scatter(struct job *job, const struct selection *to, struct view packed,
                       enum combination how);

/* Before scattering: gives `out` the values of `self`, unless it is the very same elements. */
void scatter_start(struct job *job, const struct view *out, const struct view *self);

/*
 * The gradient of a gather, for an output that is written as a whole. The first gives zeros in
 * which to add up: `out` itself, unless its type is too coarse. The second adds the terms at places
 * that were selected from those, and leaves the result in `out`.
 */
struct view scatter_sums_start(struct job *job, const struct view *out);
void scatter_sums_finish(struct job *job, const struct view *out, const struct selection *places,
                         struct view sums, struct view terms);
