/* Powers and roots. */
#include "operators/power.h"

#include <complex.h>

#include "nn/base/elementwise.h"
#include "tensor/map_kernel.h"

#define ROOT(name, real, of_complex)                                                               \
    ALL_FLOAT_KERNELS(name, (x), real)                                                             \
    C128_KERNEL(name, (x), of_complex)                                                             \
    FORMULA_OF(name, (x), FIELD_FORMS(name))

ROOT(root, SQRT(x), csqrt(x))
ROOT(inverse_root, 1 / SQRT(x), 1 / csqrt(x))

FORMULA(square, ALL_FLOAT, (x), (x * x))
FORMULA(cube, ALL_FLOAT, (x), (x * x * x))
FORMULA(inverse, ALL_FLOAT, (x), 1 / x)
FORMULA(inverse_square, ALL_FLOAT, (x), 1 / (x * x))

static const struct formula *common_power(double exponent)
{
    static const struct {
        double exponent;
        const struct formula *formula;
    } common[] = {{2, &formula_square},   {3, &formula_cube},
                  {-1, &formula_inverse}, {-2, &formula_inverse_square},
                  {0.5, &formula_root},   {-0.5, &formula_inverse_root}};
    for (size_t i = 0; i < countof(common); i++) {
        if (common[i].exponent == exponent)
            return common[i].formula;
    }
    return NULL;
}

static uint64_t integer_power(uint64_t base, uint64_t exponent)
{
    if ((int64_t)exponent < 0 && base != 1 && base != UINT64_MAX)
        return 0; /* the fraction, truncated */
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}

/* vmath_pow_mixed makes the usual NaN, so this can have the 16-bit forms. */
BINARY_FUSED_KERNELS(power, (x, y), (LET(p, POW, x, y), p))
F64_MATHS_KERNEL(power, (x, y), (LET(p, POW, x, y), p))
C128_KERNEL(power, (x, y), y == 0 ? 1 : cpow(x, y))
KERNEL(power_i64, uint64_t, (x, y), integer_power(x, y))
FORMULA_OF(power, (x, y), FIELD_FORMS(power), .i64 = power_i64, .shortcut = common_power,
           .is_costly = true, .must_fit = 1 | 2)

/* The same for a base that repeats, whose logarithm the compiler then takes only once. */
WIDE_F32_KERNEL(SIMD_WIDE, scalar_power, WIDE_STEPS, (x, y), LET(p, POW, x_first, y), p)
FORMULA_OF(scalar_power, (x, y), .f32 = power_f32, WIDE_FORM(scalar_power, f32), .f64 = power_f64,
           .c128 = power_c128, .i64 = power_i64)

static void describe_fixed_power(const void *arguments, struct map_call *call)
{
    const struct fixed_power_arguments *a = arguments;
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
