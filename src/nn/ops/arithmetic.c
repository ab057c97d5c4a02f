/* Element-wise arithmetic and comparison. */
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
FORMULA(sign, REAL, (x), WHEN(x > 0, 1, WHEN(x < 0, -1, 0)))

/* It starts from the nearer end, so that a weight of 1 gives exactly `to`. */
FORMULA(lerp, FLOAT, (from, to, weight),
        WHEN(ABS(weight) < 0.5F, from + weight * (to - from), to - (to - from) * (1 - weight)))

FLOAT_KERNELS(magnitude, (x), ABS(x))
F64_KERNEL(magnitude, (x), ABS(x))
WRAPPING_KERNELS(magnitude, (x), x >> (8 * sizeof(x) - 1) ? -x : x)
FORMULA_OF(magnitude, (x), REAL_FORMS(magnitude))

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

/* Comparisons and bounds. A NaN passes through every bound. */

FORMULA(equal, REAL, (x, y), WHEN(x == y, 1, 0), .compares = true)
FORMULA(greater, REAL, (x, y), WHEN(x > y, 1, 0), .compares = true)
FORMULA(where, ANY, (condition, yes, no), WHEN(condition != 0, yes, no), .conditions = 1)
FORMULA(at_least, REAL, (x, least), AT_LEAST(x, least), .compares = true)
FORMULA(at_most, REAL, (x, most), AT_MOST(x, most), .compares = true)
FORMULA(between, REAL, (x, least, most), AT_MOST(AT_LEAST(x, least), most), .compares = true)
FORMULA(identity, REAL, (x), x)

static void describe_clamp(const void *arguments, struct map_call *call)
{
    const struct clamp_arguments *a = arguments;
    const struct map_operand out = MAP_OPERAND(a->out), x = MAP_OPERAND(a->self);
    const struct map_operand least = MAP_OPERAND(a->clipValueMin),
                             most = MAP_OPERAND(a->clipValueMax);
    if (scalar_present(&least.value) && scalar_present(&most.value))
        MAP_CALL(call, &formula_between, out, x, least, most);
    else if (scalar_present(&least.value))
        MAP_CALL(call, &formula_at_least, out, x, least);
    else if (scalar_present(&most.value))
        MAP_CALL(call, &formula_at_most, out, x, most);
    else
        MAP_CALL(call, &formula_identity, out, x);
}

job_function *plan_clamp(struct plan *plan, struct clamp_arguments *a)
{
    return plan_map(plan, describe_clamp, a);
}
