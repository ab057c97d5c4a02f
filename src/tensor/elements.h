/*
 * Reading and writing the elements of a view.
 *
 * A range is `count` elements from the `first`, in the view's row-major order. On the caller's side
 * it is an aligned array of the type `as`. These functions absorb strides, broadcasting, alignment
 * and conversion, so that all arithmetic is done on plain arrays. They are fastest on a compacted
 * view, and every view needs at least one axis.
 */
#pragma once

#include "tensor/view.h"

/* Walks a range as runs: stretches along the last axis. */
struct cursor {
    const struct view *view;
    int64_t left;   /* elements after this run */
    int64_t offset; /* of the run's first element, from the view's base */
    int64_t length;
    int64_t position[VIEW_MAX_RANK];
};

void cursor_start(struct cursor *cursor, const struct view *view, int64_t first, int64_t count);
/* Moves to the next run, or the first. Returns false at the end. */
bool cursor_next(struct cursor *cursor);

/* The range in place, if it already is an array of `as`; otherwise `fallback`. */
void *elements_in_place(const struct view *view, int64_t first, int64_t count, aclDataType as,
                        void *fallback);

/* Copies the range into `buffer`. The view may be of int4. */
void elements_load(const struct view *view, int64_t first, int64_t count, aclDataType as,
                   void *buffer);

/* Returns the range: in place if possible, else loaded into `buffer`. */
const void *elements_read(const struct view *view, int64_t first, int64_t count, aclDataType as,
                          void *buffer);

/* Stores the range. It costs nothing if `values` came from elements_in_place. */
void elements_write(const struct view *view, int64_t first, int64_t count, aclDataType as,
                    const void *values);

/* The same two, for values that take the type `via` on the way, and are rounded to it. */
const void *elements_read_via(const struct view *view, int64_t first, int64_t count,
                              aclDataType via, aclDataType as, void *buffer);
void elements_write_via(const struct view *view, int64_t first, int64_t count, aclDataType via,
                        aclDataType as, const void *values);

/* Copies a range of one view to a range of another, converting it. */
void elements_transfer(const struct view *to, int64_t to_first, const struct view *from,
                       int64_t from_first, int64_t count);
