/* Element-wise arithmetic. */
#include "nn/ops/formulas.h"
#include "tensor/map_kernel.h"

FORMULA(plus, FLOAT, (x, y), x + y)
BOOLEAN_KERNEL(sum, (x, y, alpha), (x != 0) | ((alpha != 0) & (y != 0)))
FORMULA(sum, RING, (x, y, alpha), x + alpha * y, .boolean = sum_boolean, .must_fit = 1 | 2)
FORMULA(difference, RING, (x, y, alpha), x - alpha * y, .must_fit = 1 | 2)
BOOLEAN_KERNEL(product, (x, y), (x != 0) & (y != 0))
FORMULA(product, RING, (x, y), (x * y), .boolean = product_boolean, .must_fit = 1 | 2)
FORMULA(quotient, FIELD, (x, y), x / y, .must_fit = 1 | 2)
FORMULA(negation, RING, (x), -x)
FORMULA(sum_with_product, RING, (x, y, z, factor), x + factor * y * z)
FORMULA(sum_with_quotient, FIELD, (x, y, z, factor), x + factor * y / z)
FORMULA(identity, REAL, (x), x)
FORMULA(masked_product, FLOAT, (x, mask, scale), (x * mask * scale), .conditions = 2)

REAL_KERNELS(sign, (x), WHEN(x > 0, 1, WHEN(x < 0, -1, 0)))
C128_KERNEL(sign, (x), x == 0 ? 0 : x / __builtin_cabs(x))
FORMULA_OF(sign, (x), REAL_FORMS(sign), .c128 = sign_c128)

/* It starts from the nearer end, so that a weight of 1 gives exactly `to`. */
FORMULA(lerp, ALL_FLOAT, (from, to, weight),
        WHEN(ABS(weight) < 0.5F, from + weight * (to - from), to - (to - from) * (1 - weight)))

ALL_FLOAT_KERNELS(magnitude, (x), ABS(x))
WRAPPING_KERNELS(magnitude, (x), x >> (8 * sizeof(x) - 1) ? -x : x)
FORMULA_OF(magnitude, (x), REAL_FORMS(magnitude))

FLOAT_KERNELS(rectified_sum, (x, y, alpha), AT_LEAST(x + alpha * y, 0))
KERNEL(rectified_sum_i64, uint64_t, (x, y, alpha), (x + alpha * y) >> 63 ? 0 : x + alpha * y)
FORMULA_OF(rectified_sum, (x, y, alpha), FLOAT_FORMS(rectified_sum), .i64 = rectified_sum_i64)
