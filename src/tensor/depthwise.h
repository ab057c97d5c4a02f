/* A direct loop for convolutions that have one filter for each channel, and a stride of 1. */
#pragma once

#include "tensor/convolve.h"

/* Computes the response or, if `transposed`, the image. Returns false if the loop does not apply.
 */
bool convolve_depthwise(struct job *job, const struct convolution *convolution,
                        const struct view *bias, bool transposed);
