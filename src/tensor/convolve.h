/*
 * The convolution engine. A convolution is the product of the filters with a matrix that has a row
 * for each tap of each channel, and a column for each position. That matrix is never stored whole.
 */
#pragma once

#include "tensor/window.h"

/* Three tensors, each of which can be computed from the other two. */
struct convolution {
    const struct window *window;
    int64_t groups;
    struct view image;    /* [N, C, the window's input...] */
    struct view filters;  /* [F, C / groups, its kernel...] */
    struct view response; /* [N, F, its output...] */
};

/* Computes the response. The bias, which may be absent, has a value for each of its channels. */
void convolve(struct job *job, const struct convolution *convolution, const struct view *bias);

/* Computes the image: a transposed convolution, or the gradient of a plain one. */
void convolve_to_image(struct job *job, const struct convolution *convolution,
                       const struct view *bias);

/* Computes the gradient of the filters. */
void convolve_to_filters(struct job *job, const struct convolution *convolution);

/* Sums each channel of [N, C, ...], which gives the gradient of a bias. */
void sum_channels(struct job *job, const struct view *sums, const struct view *images);
