/* The steps of a softmax, which attention takes a block at a time. */
#pragma once

#include <stdint.h>

/* -INFINITY if there are none. NaNs are passed over. */
float floats_max(const float *values, int64_t count);

/* out = exp(in - shift); `out` may be `in`. Returns the sum of the results. */
double floats_exp_shifted(float *out, const float *in, float shift, int64_t count);

void floats_scale(float *values, float factor, int64_t count);
