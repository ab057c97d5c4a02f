/* Checking the arguments of a sliding window. */
#pragma once

#include "nn/base/plan.h"
#include "tensor/window.h"

/* A window's description as operators take it: an array has one value, or one for each axis. */
struct window_arguments {
    int rank;
    struct ints kernel, stride, dilation;
    struct ints padding; /* may also hold both sides: all `before` values, then all `after` */
    struct ints output_padding;
    bool round_up, transposed;
};

struct window window_of_one_cell(int rank);

/*
 * Checks the arguments, and works out the window over the last axes of `input`. If it is
 * `transposed`, those give the window's positions, and the result has the window's input size.
 */
struct window require_window(struct plan *plan, const struct view *input,
                             const struct window_arguments *arguments);

/* A window that has only sizes: those of the last axes of `input`, and `sizes`. */
struct window require_resizing(struct plan *plan, const struct view *input, int rank,
                               struct ints sizes, int64_t least);

/* The view has an output plane for each plane of `input`. */
bool require_output_planes(struct plan *plan, const struct view *view, const struct window *window,
                           struct view input);
