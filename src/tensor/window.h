/*
 * The sliding-window engine, shared by pooling, Im2col and convolution.
 *
 * A plane is one channel of one image. A tap is one cell of the kernel, and a position one cell of
 * an output plane; both count in row-major order.
 */
#pragma once

#include "tensor/job.h"

enum {
    WINDOW_MAX_RANK = 3
};

struct window_axis {
    int64_t input, output, kernel, stride, dilation, before, after;
};

struct window {
    int rank;
    bool transposed;
    struct window_axis axes[WINDOW_MAX_RANK];
    int64_t input_count, output_count, taps; /* the products over the axes */
};

/* The shape `leading`, followed by that of an output plane. */
struct view window_output_shape(const struct window *window, struct view leading);

/* Fetches what one tap sees at positions [first, first + count); outside the plane, `padding`. */
void window_gather(const struct window *window, const float *plane, int64_t tap, int64_t first,
                   int64_t count, float padding, float *out);

/* Reports the elements of `input` that some tap sees. */
void window_touch(struct job *job, const struct window *window, const struct view *input);

/* Reports a read of the elements whose position on each of the last `rank` axes is marked. */
void window_touch_marked(struct job *job, const struct view *input, int rank, bool *const marks[]);
