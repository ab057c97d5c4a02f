/*
 * Sliding windows, as convolution and Im2col see them.
 *
 * A plane is one channel of one image. A tap is one cell of the kernel, and a position one place of
 * the window, and so one cell of an output plane; both count in row-major order.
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
    struct window_axis axes[WINDOW_MAX_RANK]; /* the last `rank` are real, the others of size 1 */
    int64_t input_count, output_count, taps;  /* the products over the axes */
};

/* The shape `leading`, followed by that of an output plane. */
struct view window_output_shape(const struct window *window, struct view leading);

/* Whether each position sees just the cell of the same index. */
bool window_is_pointwise(const struct window *window);

/* What one tap sees. */
struct tap {
    const struct window *window;
    int64_t low[WINDOW_MAX_RANK], high[WINDOW_MAX_RANK]; /* the positions at which it is inside */
    int64_t first_cell;                                  /* what it sees from `low` */
};

/* An array of all the taps. NULL if the job has failed. */
const struct tap *window_taps(struct job *job, const struct window *window);

/* Fetches what a tap sees at positions [first, first + count); outside the plane, 0. */
void tap_gather(const struct tap *tap, const float *plane, int64_t first, int64_t count,
                float *out);

/* The reverse: adds values to the cells that the tap sees. It may change them. */
void tap_scatter(const struct tap *tap, float *plane, int64_t first, int64_t count, float *values);

/* Reports the elements of `input` that some tap sees. */
void window_touch(struct job *job, const struct window *window, const struct view *input);

/* Reports a read of the elements whose position on each of the last `rank` axes is marked. */
void window_touch_marked(struct job *job, const struct view *input, int rank, bool *const marks[]);
