#include "tensor/softmax.h"

#include <math.h>

#include "tensor/map_kernel.h"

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

FORMULA(shifted_exp, FUSED, (x, shift), (LET(e, EXP, x - shift), e))

SIMD_FUNCTION(scale, (float *values, float factor, int64_t count), (values, factor, count))
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        values[i] *= factor;
}

float floats_max(const float *values, int64_t count)
{
    float largest;
    find_max(&largest, values, count);
    return largest;
}

double floats_exp_shifted(float *out, const float *in, float shift, int64_t count)
{
    float shifts[MAP_BLOCK];
    for (int64_t i = simd_wide ? MAP_WIDE_REPEATS : min64(count, MAP_BLOCK); i--;)
        shifts[i] = shift;
    map_kernel *kernel = map_kernel_for(&formula_shifted_exp, ACL_FLOAT);
    double sum = 0, part;
    for (int64_t at = 0; at < count; at += MAP_BLOCK) {
        const int64_t length = min64(MAP_BLOCK, count - at);
        kernel(out + at, (struct map_input[]){{in + at, false}, {shifts, true}}, length, false);
        find_sum(&part, out + at, length);
        sum += part;
    }
    return sum;
}

void floats_scale(float *values, float factor, int64_t count)
{
    scale(values, factor, count);
}
