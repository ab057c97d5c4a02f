/*
 * Arrays of offsets, from which a selection is made. Each lasts as long as the job, and is NULL if
 * the job has failed. They are copies, so a racing stream cannot change one after its check.
 */
#pragma once

#include "tensor/job.h"

/* Of each element of a view from the first, in row-major order. */
int64_t *offsets_of_view(struct job *job, const struct view *view);

/* What the values of an index count along. */
struct indexed_axis {
    const char *name; /* of the tensor */
    int axis;         /* -1 for all its elements in a row */
    int64_t size, stride;
    bool wraps; /* a negative value counts from the end */
};

static inline struct indexed_axis indexed_axis(const struct view *view, int axis, bool wraps)
{
    return (struct indexed_axis){view->name, axis, view_dim(view, axis),
                                 view->rank ? view->strides[axis] : 0, wraps};
}

/*
 * The offset that each value of an index names, added to `sums` unless that is NULL. The first
 * value that is out of range fails the job.
 */
int64_t *offsets_of_index(struct job *job, const struct view *index, struct indexed_axis along,
                          int64_t *sums);

/* The row-major positions of the elements that are not zero. */
int64_t *positions_of_nonzeros(struct job *job, const struct view *view, int64_t *count);

/* Turns row-major positions in a view into offsets, in place. */
int64_t *offsets_of_positions(struct job *job, const struct view *view, int64_t *positions,
                              int64_t count);
