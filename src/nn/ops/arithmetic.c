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
#include "base/vmath.h"
#include "nn/map_half.h"

#define RING_FORMULA(name, expression, input_types)                                                \
    FLOAT_KERNELS(name, expression)                                                                \
    WRAPPING_KERNEL(name, expression)                                                              \
    WRAPPING_32_KERNEL(name, expression)                                                           \
    F16_KERNEL(name, expression)                                                                   \
    C128_KERNEL(name, expression)                                                                  \
    static const struct formula name = {.f32 = name##_f32,                                         \
                                        .f64 = name##_f64,                                         \
                                        .f16 = name##_f16,                                         \
                                        .i32 = name##_i32,                                         \
                                        .i64 = name##_i64,                                         \
                                        .c128 = name##_c128,                                       \
                                        .inputs = (input_types),                                   \
                                        .outputs = NUMBERS};

RING_FORMULA(sum, x + a * y, NUMBERS)
RING_FORMULA(difference, x - a * y, NUMBERS)
RING_FORMULA(product, (x * y), NUMBERS)
RING_FORMULA(negation, -x, ALL_FLOATS | DTYPE(ACL_INT8) | INDICES | COMPLEXES)

FLOAT_KERNELS(quotient, x / y)
F16_KERNEL(quotient, x / y)
C128_KERNEL(quotient, x / y)
static const struct formula quotient = {.f32 = quotient_f32,
                                        .f64 = quotient_f64,
                                        .f16 = quotient_f16,
                                        .c128 = quotient_c128,
                                        .inputs = NUMBERS,
                                        .outputs = NUMBERS};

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
    return MAP(sum, .x = MAP_TENSOR(selfRef), .y = MAP_SCALAR(other), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(alpha)});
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
    return MAP(difference, .x = MAP_TENSOR(selfRef), .y = MAP_SCALAR(other),
               .out = MAP_TENSOR(selfRef), .constants = {MAP_SCALAR(alpha)});
}

OPERATOR(aclnnMul, const aclTensor *self, const aclTensor *other, aclTensor *out)
{
    return MAP(product, .x = MAP_TENSOR(self), .y = MAP_TENSOR(other), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnMuls, const aclTensor *self, const aclScalar *other, aclTensor *out)
{
    return MAP(product, .x = MAP_TENSOR(self), .y = MAP_SCALAR(other), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnInplaceMul, aclTensor *selfRef, const aclTensor *other)
{
    return MAP(product, .x = MAP_TENSOR(selfRef), .y = MAP_TENSOR(other),
               .out = MAP_TENSOR(selfRef));
}

OPERATOR(aclnnInplaceMuls, aclTensor *selfRef, const aclScalar *other)
{
    return MAP(product, .x = MAP_TENSOR(selfRef), .y = MAP_SCALAR(other),
               .out = MAP_TENSOR(selfRef));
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
    return MAP(quotient, .x = MAP_TENSOR(selfRef), .y = MAP_SCALAR(other),
               .out = MAP_TENSOR(selfRef));
}

UNARY_OPERATOR(aclnnNeg, negation, self, aclTensor, out)

F32_KERNEL(magnitude, fabsf(x))
F64_KERNEL(magnitude, fabs(x))
WRAPPING_KERNEL(magnitude, (int64_t)x < 0 ? -x : x)
static const struct formula magnitude = {
    .f32 = magnitude_f32, .f64 = magnitude_f64, .i64 = magnitude_i64, .inputs = REALS | BOOLEAN};

UNARY_OPERATOR(aclnnAbs, magnitude, self, aclTensor, out)

REAL_KERNELS(sign, (x > 0) - (x < 0))
static const struct formula sign = {
    .f32 = sign_f32, .f64 = sign_f64, .i64 = sign_i64, .inputs = ALL_FLOATS | INDICES | BOOLEAN};

UNARY_OPERATOR(aclnnSign, sign, self, aclTensor, result)

/* Powers. */

static void power_f32 MAP_PARAMETERS
{
    (void)constants;
    vmath_pow(out, xs, ys, count);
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

F64_KERNEL(power, pow(x, y))
WRAPPING_KERNEL(power, integer_power(x, y))
C128_KERNEL(power, y == 0 ? 1 : cpow(x, y))
static const struct formula power = {.f32 = power_f32,
                                     .f64 = power_f64,
                                     .i64 = power_i64,
                                     .c128 = power_c128,
                                     .inputs = REALS | COMPLEXES,
                                     .outputs = REALS | COMPLEXES};

OPERATOR(aclnnPowScalarTensor, const aclScalar *self, const aclTensor *exponent,
         const aclTensor *out)
{
    return MAP(power, .x = MAP_SCALAR(self), .y = MAP_TENSOR(exponent), .out = MAP_TENSOR(out));
}

OPERATOR(aclnnInplacePowTensorTensor, const aclTensor *self, const aclTensor *exponent)
{
    return MAP(power, .x = MAP_TENSOR(self), .y = MAP_TENSOR(exponent), .out = MAP_TENSOR(self));
}

/* Comparisons and bounds. A NaN passes through every bound. */

#define ORDER_FORMULA(name, expression, types)                                                     \
    REAL_KERNELS(name, expression)                                                                 \
    static const struct formula name = {.f32 = name##_f32,                                         \
                                        .f64 = name##_f64,                                         \
                                        .i64 = name##_i64,                                         \
                                        .inputs = (types),                                         \
                                        .outputs = (types),                                        \
                                        .compares = true};

ORDER_FORMULA(equality, x == y, REALS | BOOLEAN)
ORDER_FORMULA(excess, x > a, REALS | BOOLEAN)
ORDER_FORMULA(at_least, x < a ? a : x, REALS)
ORDER_FORMULA(at_most, x > a ? a : x, REALS)
ORDER_FORMULA(between, (x < a ? a : x) > b ? b : (x < a ? a : x), REALS)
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
