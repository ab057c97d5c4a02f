/* Quotients that are rounded to whole numbers, and their remainders. */
#include "operators/division.h"

#include "nn/base/elementwise.h"
#include "nn/ops/formulas.h"
#include "tensor/map_kernel.h"

/*
 * An NPU does not trap where C would: on a divisor of 0, which here gives 0, and on the least
 * integer over -1, which wraps.
 */

static inline int64_t truncated_quotient(int64_t x, int64_t y)
{
    return y == -1 ? (int64_t)(0 - (uint64_t)x) : y ? x / y : 0;
}

static inline int64_t truncated_remainder(int64_t x, int64_t y)
{
    return y == -1 || !y ? 0 : x % y;
}

/* Whether truncating has rounded the quotient up, given the remainder that it left. */
#define ROUNDED_UP(rest) (((rest) != 0) & (((rest) < 0) != (y < 0)))

ALL_FLOAT_KERNELS(truncated_quotient, (x, y), TRUNC(x / y))
KERNEL(truncated_quotient_i64, int64_t, (x, y), truncated_quotient(x, y))
FORMULA_OF(truncated_quotient, (x, y), ALL_FLOAT_FORMS(truncated_quotient),
           .i64 = truncated_quotient_i64, .must_fit = 1 | 2)

MATHS_KERNELS(truncated_remainder, (x, y), (LET(rest, FMOD, x, y), rest))
KERNEL(truncated_remainder_i64, int64_t, (x, y), truncated_remainder(x, y))
FORMULA_OF(truncated_remainder, (x, y), MATHS_FORMS(truncated_remainder),
           .i64 = truncated_remainder_i64, .must_fit = 1 | 2)

/* It goes by way of the remainder, as Python does, because x / y may round up to a whole number. */
MATHS_KERNELS(floored_quotient, (x, y),
              (LET(rest, FMOD, x, y),
               WHEN(y == 0, x / y,
                    COPYSIGN(ROUND((x - rest) / y) - WHEN(ROUNDED_UP(rest), 1, 0), x / y))))
KERNEL(floored_quotient_i64, int64_t, (x, y),
       truncated_quotient(x, y) - ROUNDED_UP(truncated_remainder(x, y)))
FORMULA_OF(floored_quotient, (x, y), MATHS_FORMS(floored_quotient), .i64 = floored_quotient_i64,
           .must_fit = 1 | 2)

MATHS_KERNELS(floored_remainder, (x, y),
              (LET(rest, FMOD, x, y), WHEN(ROUNDED_UP(rest), rest + y, rest)))
KERNEL(floored_remainder_i64, int64_t, (x, y),
       truncated_remainder(x, y) + (ROUNDED_UP(truncated_remainder(x, y)) ? y : 0))
FORMULA_OF(floored_remainder, (x, y), MATHS_FORMS(floored_remainder), .i64 = floored_remainder_i64,
           .must_fit = 1 | 2)

/* Stein's method, which needs no division. */
static uint64_t common_divisor(uint64_t x, uint64_t y)
{
    if (!x || !y)
        return x | y;
    const int twos = __builtin_ctzll(x | y);
    for (x >>= __builtin_ctzll(x); y;) {
        y >>= __builtin_ctzll(y);
        const uint64_t smaller = x < y ? x : y, larger = x < y ? y : x;
        x = smaller;
        y = larger - smaller;
    }
    return x << twos;
}

KERNEL(common_divisor_i64, uint64_t, (x, y), common_divisor(x >> 63 ? -x : x, y >> 63 ? -y : y))
FORMULA_OF(common_divisor, (x, y), .i64 = common_divisor_i64)

static const struct formula *const by_mode[] = {&formula_quotient, &formula_truncated_quotient,
                                                &formula_floored_quotient};

static void describe_divide(const void *arguments, struct map_call *call)
{
    const struct divide_arguments *a = arguments;
    MAP_CALL(call, by_mode[a->mode], MAP_OPERAND(a->out), MAP_OPERAND(a->self),
             MAP_OPERAND(a->other));
}

static void describe_divide_by_scalar(const void *arguments, struct map_call *call)
{
    const struct divide_by_scalar_arguments *a = arguments;
    MAP_CALL(call, by_mode[a->mode], MAP_OPERAND(a->out), MAP_OPERAND(a->self),
             MAP_OPERAND(a->other));
}

static bool require_mode(struct plan *plan, int mode)
{
    return REQUIRE(plan, mode >= 0 && mode < (int)countof(by_mode),
                   "mode is %d, but must be 0 (exact), 1 (truncate) or 2 (floor)", mode);
}

job_function *plan_divide(struct plan *plan, struct divide_arguments *a)
{
    return require_mode(plan, a->mode) ? plan_map(plan, describe_divide, a) : NULL;
}

job_function *plan_divide_by_scalar(struct plan *plan, struct divide_by_scalar_arguments *a)
{
    return require_mode(plan, a->mode) ? plan_map(plan, describe_divide_by_scalar, a) : NULL;
}
