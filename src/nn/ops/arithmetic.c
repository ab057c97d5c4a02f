/* Element-wise arithmetic and comparison. */
#include <complex.h>
#include <math.h>

#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_div.h"
#include "aclnnop/aclnn_eq_tensor.h"
#include "aclnnop/aclnn_gt_scalar.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_pow.h"
#include "aclnnop/aclnn_pow_tensor_tensor.h"
#include "aclnnop/aclnn_sign.h"
#include "aclnnop/aclnn_sub.h"
#include "base/vmath_wide_pow.h"
#include "tensor/map_kernel.h"

#define FIELD_KERNELS(name, expression)                                                            \
    FLOAT_KERNELS(name, expression)                                                                \
    F64_KERNEL(name, expression)                                                                   \
    C128_KERNEL(name, expression)
#define FIELD_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64, .c128 = name##_c128

#define RING_FORMULA(name, expression, input_types)                                                \
    FIELD_KERNELS(name, expression)                                                                \
    WRAPPING_KERNEL(name, expression)                                                              \
    WRAPPING_32_KERNEL(name, expression)                                                           \
    static const struct formula name = {FIELD_FORMS(name), .i32 = name##_i32, .i64 = name##_i64,   \
                                        .inputs = (input_types), .outputs = NUMBERS};

#define DIVISION_FORMULA(name, expression)                                                         \
    FIELD_KERNELS(name, expression)                                                                \
    static const struct formula name = {FIELD_FORMS(name), .inputs = NUMBERS, .outputs = NUMBERS};

RING_FORMULA(sum, x + a * y, NUMBERS)
RING_FORMULA(scalar_sum, x + a * b, NUMBERS)
RING_FORMULA(difference, x - a * y, NUMBERS)
RING_FORMULA(scalar_difference, x - a * b, NUMBERS)
RING_FORMULA(product, (x * y), NUMBERS)
RING_FORMULA(scalar_product, (x * a), NUMBERS)
RING_FORMULA(negation, -x, ALL_FLOATS | DTYPE(ACL_INT8) | INDICES | COMPLEXES)
DIVISION_FORMULA(quotient, x / y)
DIVISION_FORMULA(scalar_quotient, x / a)

OPERATOR(aclnnAdd, const aclTensor *self, const aclTensor *other, const aclScalar *alpha,
         aclTensor *out)
{
    return MAP(sum, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(alpha)});
}

OPERATOR(aclnnInplaceAdd, const aclTensor *selfRef, const aclTensor *other, const aclScalar *alpha)
{
    return MAP(sum, .x = MAP_TENSOR(selfRef), .y = MAP_TENSOR(other), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(alpha)});
}

OPERATOR(aclnnInplaceAdds, const aclTensor *selfRef, const aclScalar *other, const aclScalar *alpha)
{
    return MAP(scalar_sum, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(other), MAP_SCALAR(alpha)});
}

OPERATOR(aclnnSub, const aclTensor *self, const aclTensor *other, const aclScalar *alpha,
         aclTensor *out)
{
    return MAP(difference, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(alpha)});
}

OPERATOR(aclnnInplaceSub, aclTensor *selfRef, const aclTensor *other, const aclScalar *alpha)
{
    return MAP(difference, .x = MAP_TENSOR(selfRef), .y = MAP_TENSOR(other),
               .out = MAP_TENSOR(selfRef), .constants = {MAP_SCALAR(alpha)});
}

OPERATOR(aclnnInplaceSubs, aclTensor *selfRef, const aclScalar *other, const aclScalar *alpha)
{
    return MAP(scalar_difference, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(other), MAP_SCALAR(alpha)});
}

OPERATOR(aclnnMul, const aclTensor *self, const aclTensor *other, aclTensor *out)
{
    return MAP(product, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnMuls, const aclTensor *self, const aclScalar *other, aclTensor *out)
{
    return MAP(scalar_product, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(other)});
}

OPERATOR(aclnnInplaceMul, aclTensor *selfRef, const aclTensor *other)
{
    return MAP(product, .x = MAP_TENSOR(selfRef), .y = MAP_TENSOR(other),
               .out = MAP_TENSOR(selfRef));
}

OPERATOR(aclnnInplaceMuls, aclTensor *selfRef, const aclScalar *other)
{
    return MAP(scalar_product, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(other)});
}

OPERATOR(aclnnDiv, const aclTensor *self, const aclTensor *other, aclTensor *out)
{
    return MAP(quotient, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnInplaceDiv, aclTensor *selfRef, const aclTensor *other)
{
    return MAP(quotient, .x = MAP_TENSOR(selfRef), .y = MAP_TENSOR(other),
               .out = MAP_TENSOR(selfRef));
}

OPERATOR(aclnnInplaceDivs, aclTensor *selfRef, const aclScalar *other)
{
    return MAP(scalar_quotient, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(other)});
}

UNARY_OPERATOR(aclnnNeg, negation, self, aclTensor, out)

FLOAT_KERNELS(magnitude, ABS(x))
F64_KERNEL(magnitude, fabs(x))
WRAPPING_KERNEL(magnitude, (int64_t)x < 0 ? -x : x)
static const struct formula magnitude = {FLOAT_FORMS(magnitude), .f64 = magnitude_f64,
                                         .i64 = magnitude_i64, .inputs = REALS | BOOLEAN};

UNARY_OPERATOR(aclnnAbs, magnitude, self, aclTensor, out)

#define REAL_KERNELS(name, expression)                                                             \
    FLOAT_KERNELS(name, expression)                                                                \
    F64_KERNEL(name, expression)                                                                   \
    I32_KERNEL(name, expression)                                                                   \
    I64_KERNEL(name, expression)
#define REAL_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64, .i32 = name##_i32, .i64 = name##_i64

REAL_KERNELS(sign, WHEN(x > 0, 1, WHEN(x < 0, -1, 0)))
static const struct formula sign = {REAL_FORMS(sign), .inputs = ALL_FLOATS | INDICES | BOOLEAN};

UNARY_OPERATOR(aclnnSign, sign, self, aclTensor, result)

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
    (void)constants;
    vmath_pow(out, xs, ys, count);
}

static void scalar_power_f32 MAP_PARAMETERS
{
    float bases[MAP_BLOCK];
    MAP_CONSTANTS_AS(float, f32);
    MAP_LOOP(float, bases, xs, a)
    vmath_pow(out, bases, ys, count);
}

#define POWER_STEPS(base)                                                                          \
    WIDE_STEP(first, base)                                                                         \
    wide_pow(results, second)

WIDE_F32_KERNEL(SIMD_WIDE, power, POWER_STEPS, x)
WIDE_HALF_KERNELS(SIMD_WIDE, power, POWER_STEPS, x)
WIDE_F32_KERNEL(SIMD_WIDE, scalar_power, POWER_STEPS, a)

#define POWER_FORMULA(name, FORMS, base)                                                           \
    F64_KERNEL(name, pow(base, y))                                                                 \
    WRAPPING_KERNEL(name, integer_power(base, y))                                                  \
    C128_KERNEL(name, y == 0 ? 1 : cpow(base, y))                                                  \
    static const struct formula name = {                                                           \
        FORMS(name),       .f64 = name##_f64,           .c128 = name##_c128,                       \
        .i64 = name##_i64, .inputs = REALS | COMPLEXES, .outputs = REALS | COMPLEXES};

POWER_FORMULA(power, FLOAT_FORMS, x)
POWER_FORMULA(scalar_power, VMATH_FORMS, a)

OPERATOR(aclnnPowScalarTensor, const aclScalar *self, const aclTensor *exponent,
         const aclTensor *out)
{
    return MAP(scalar_power, .x = MAP_TENSOR(exponent), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(self)});
}

OPERATOR(aclnnInplacePowTensorTensor, const aclTensor *self, const aclTensor *exponent)
{
    return MAP(power, .x = MAP_TENSOR(self), .y = MAP_TENSOR(exponent), .out = MAP_TENSOR(self));
}

/* Comparisons and bounds. A NaN passes through every bound. */

#define ORDER_FORMULA(name, expression, types)                                                     \
    REAL_KERNELS(name, expression)                                                                 \
    static const struct formula name = {REAL_FORMS(name), .inputs = (types), .outputs = (types),   \
                                        .compares = true};

ORDER_FORMULA(equality, WHEN(x == y, 1, 0), REALS | BOOLEAN)
ORDER_FORMULA(excess, WHEN(x > a, 1, 0), REALS | BOOLEAN)
ORDER_FORMULA(at_least, AT_LEAST(x, a), REALS)
ORDER_FORMULA(at_most, AT_MOST(x, a), REALS)
ORDER_FORMULA(between, AT_MOST(AT_LEAST(x, a), b), REALS)
ORDER_FORMULA(unbounded, x, REALS)

OPERATOR(aclnnEqTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
{
    return MAP(equality, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnGtScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
{
    return MAP(excess, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(other)});
}

OPERATOR(aclnnClamp, const aclTensor *self, const aclScalar *clipValueMin,
         const aclScalar *clipValueMax, aclTensor *out)
{
    static const struct formula *const by_bounds[2][2] = {{&unbounded, &at_most},
                                                          {&at_least, &between}};
    struct map_call call = {.x = MAP_TENSOR(self), .out = MAP_TENSOR(out)};
    struct map_argument *bound = call.constants;
    if (clipValueMin)
        *bound++ = (struct map_argument)MAP_SCALAR(clipValueMin);
    if (clipValueMax)
        *bound = (struct map_argument)MAP_SCALAR(clipValueMax);
    return map_plan(plan_begin(workspaceSize, executor),
                    by_bounds[clipValueMin != NULL][clipValueMax != NULL], &call);
}

OPERATOR(aclnnClampMin, const aclTensor *self, const aclScalar *clipValueMin, aclTensor *out)
{
    return MAP(at_least, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(clipValueMin)});
}

OPERATOR(aclnnInplaceClampMax, const aclTensor *selfRef, const aclScalar *clipValueMax)
{
    return MAP(at_most, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(clipValueMax)});
}
