/* Element-wise arithmetic. */
#include "operators/arithmetic.h"

#include <complex.h>

#include "base/vmath_wide_pow.h"
#include "nn/base/elementwise.h"
#include "nn/ops/formulas.h"
#include "tensor/map_kernel.h"

FORMULA(plus, FLOAT, (x, y), x + y)
FORMULA(sum, RING, (x, y, alpha), x + alpha * y)
FORMULA(difference, RING, (x, y, alpha), x - alpha * y)
FORMULA(product, RING, (x, y), (x * y))
FORMULA(quotient, FIELD, (x, y), x / y)
FORMULA(negation, RING, (x), -x)
FORMULA(sum_with_product, RING, (x, y, z, factor), x + factor * y * z)
FORMULA(sum_with_quotient, FIELD, (x, y, z, factor), x + factor * y / z)
FORMULA(identity, REAL, (x), x)
FORMULA(sign, REAL, (x), WHEN(x > 0, 1, WHEN(x < 0, -1, 0)))

/* It starts from the nearer end, so that a weight of 1 gives exactly `to`. */
FORMULA(lerp, FLOAT, (from, to, weight),
        WHEN(ABS(weight) < 0.5F, from + weight * (to - from), to - (to - from) * (1 - weight)))

FLOAT_KERNELS(magnitude, (x), ABS(x))
F64_KERNEL(magnitude, (x), ABS(x))
WRAPPING_KERNELS(magnitude, (x), x >> (8 * sizeof(x) - 1) ? -x : x)
FORMULA_OF(magnitude, (x), REAL_FORMS(magnitude))

FLOAT_KERNELS(rectified_sum, (x, y, alpha), AT_LEAST(x + alpha * y, 0))
KERNEL(rectified_sum_i64, uint64_t, (x, y, alpha), (x + alpha * y) >> 63 ? 0 : x + alpha * y)
FORMULA_OF(rectified_sum, (x, y, alpha), FLOAT_FORMS(rectified_sum), .i64 = rectified_sum_i64)

/* Powers. */

static uint64_t integer_power(uint64_t base, uint64_t exponent)
{
    if ((int64_t)exponent < 0 && base != 1 && base != UINT64_MAX)
        return 0; /* the fraction, truncated */
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}

static void power_f32 MAP_PARAMETERS
{
    vmath_pow(out, in[0].array, in[1].array, count);
}

#define POWER_STEPS(inputs, base)                                                                  \
    WIDE_STEP(inputs, base)                                                                        \
    wide_pow(results, y_group)

WIDE_F32_KERNEL(SIMD_WIDE, power, POWER_STEPS, (x, y), x)
WIDE_HALF_KERNELS(SIMD_WIDE, power, POWER_STEPS, (x, y), x)
F64_KERNEL(power, (x, y), pow(x, y))
C128_KERNEL(power, (x, y), y == 0 ? 1 : cpow(x, y))
KERNEL(power_i64, uint64_t, (x, y), integer_power(x, y))
FORMULA_OF(power, (x, y), FIELD_FORMS(power), .i64 = power_i64, .is_costly = true)

/* The same for a base that repeats, whose logarithm the compiler then takes only once. */
WIDE_F32_KERNEL(SIMD_WIDE, scalar_power, POWER_STEPS, (x, y), x_first)
FORMULA_OF(scalar_power, (x, y), .f32 = power_f32, WIDE_FORM(scalar_power, f32), .f64 = power_f64,
           .c128 = power_c128, .i64 = power_i64)

FORMULA(square, FIELD, (x), (x * x))
FORMULA(cube, FIELD, (x), (x * x * x))
FORMULA(inverse_square, FIELD, (x), 1 / (x * x))

/* What serves for a common exponent, much faster than a power. NULL for any other. */
static const struct formula *shortcut_for(struct scalar exponent)
{
    if (dtype_in(exponent.dtype, COMPLEXES))
        return NULL;
    const double value = scalar_double(exponent);
    return value == 2      ? &formula_square
           : value == 3    ? &formula_cube
           : value == -2   ? &formula_inverse_square
           : value == 0.5  ? &formula_sqrt
           : value == -0.5 ? &formula_rsqrt
                           : NULL;
}

static void describe_fixed_power(const void *arguments, struct map_call *call)
{
    const struct fixed_power_arguments *a = arguments;
    const struct formula *shortcut = shortcut_for(a->exponent);
    if (shortcut && dtype_in(a->self->dtype, ALL_FLOATS | COMPLEXES))
        MAP_CALL(call, shortcut, MAP_OPERAND(a->out), MAP_OPERAND(a->self));
    else
        MAP_CALL(call, &formula_power, MAP_OPERAND(a->out), MAP_OPERAND(a->self),
                 MAP_OPERAND(a->exponent));
}

job_function *plan_fixed_power(struct plan *plan, struct fixed_power_arguments *a)
{
    REQUIRE(plan,
            !dtype_in(a->self->dtype, INTEGERS) || !dtype_in(a->exponent.dtype, INTEGERS) ||
                scalar_double(a->exponent) >= 0,
            "exponent is negative, but an integer has no negative integer powers");
    return plan_map(plan, describe_fixed_power, a);
}
