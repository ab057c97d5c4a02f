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

VMATH_KERNELS(shifted_exp, x - a, t, VMATH_EXP)
static const struct formula shifted_exp = {VMATH_FORMS(shifted_exp)};

F32_KERNEL(scaled, (x * a))

float floats_max(const float *values, int64_t count)
{
    float largest;
    find_max(&largest, values, count);
    return largest;
}

double floats_exp_shifted(float *out, const float *in, float shift, int64_t count)
{
    const union number constants[MAP_CONSTANTS] = {{.f32 = shift}};
    map_kernel *kernel = map_kernel_for(&shifted_exp, ACL_FLOAT);
    double sum = 0, part;
    for (int64_t at = 0; at < count; at += MAP_BLOCK) {
        const int64_t length = min64(MAP_BLOCK, count - at);
        kernel(out + at, in + at, in + at, constants, length, false);
        find_sum(&part, out + at, length);
        sum += part;
    }
    return sum;
}

void floats_scale(float *values, float factor, int64_t count)
{
    scaled_f32(values, values, values, (union number[MAP_CONSTANTS]){{.f32 = factor}}, count,
               false);
}
