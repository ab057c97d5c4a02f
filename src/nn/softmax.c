#include "nn/softmax.h"

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"

SIMD_FUNCTION(find_max, (float *result, const float *values, int64_t count),
              (result, values, count))
{
    float largest = -INFINITY;
    SIMD_REDUCE(max, largest)
    for (int64_t i = 0; i < count; i++)
        largest = values[i] > largest ? values[i] : largest;
    *result = largest;
}

SIMD_FUNCTION(find_sum, (double *result, const float *values, int64_t count),
              (result, values, count))
{
    double sum = 0;
    SIMD_REDUCE(+, sum)
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    *result = sum;
}

SIMD_FUNCTION(shift_and_scale,
              (float *out, const float *in, float shift, float factor, int64_t count),
              (out, in, shift, factor, count))
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        out[i] = (in[i] - shift) * factor;
}

float floats_max(const float *values, int64_t count)
{
    float largest;
    find_max(&largest, values, count);
    return largest;
}

double floats_exp_shifted(float *out, const float *in, float shift, int64_t count)
{
    double sum;
    shift_and_scale(out, in, shift, 1, count);
    vmath_apply(VMATH_EXP, out, out, count);
    find_sum(&sum, out, count);
    return sum;
}

void floats_scale(float *values, float factor, int64_t count)
{
    shift_and_scale(values, values, 0, factor, count);
}
