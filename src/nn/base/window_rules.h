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

/* Checks the arguments, and works out the window over the last axes of `input`. */
struct window require_window(struct plan *plan, const struct view *input,
                             const struct window_arguments *arguments);
