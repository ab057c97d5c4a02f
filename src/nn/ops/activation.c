/* Activation functions, and the gated units made from them. */
#include "operators/activation.h"

#include <inttypes.h>

#include "nn/base/elementwise.h"
#include "tensor/map_kernel.h"

#define HARD_GATE AT_MOST(AT_LEAST((x * (1.0F / 6)) + 0.5F, 0), 1)

FORMULA(relu, REAL, (x), AT_LEAST(x, 0))
FORMULA(sigmoid, VMATH, (x), (-x, 1 / (1 + t), VMATH_EXP))
FORMULA(silu, VMATH, (x), (-x, x / (1 + t), VMATH_EXP))
FORMULA(hard_sigmoid, FLOAT, (x), HARD_GATE)
FORMULA(hard_swish, FLOAT, (x), (x * HARD_GATE))
FORMULA(leaky_relu, FLOAT, (x, slope), WHEN(x > 0, x, (slope * x)))
FORMULA(threshold, REAL, (x, limit, value), WHEN(x <= limit, value, x), .compares = true)
FORMULA(elu, VMATH, (x, alpha, scale, input_scale),
        ((input_scale * x), WHEN(x > 0, x, (alpha * t)) * scale, VMATH_EXPM1))

/* log(1 + exp(z)) is max(z, 0) + log1p(exp(-|z|)), in which nothing overflows. */
FORMULA(softplus, VMATH, (x, beta, limit),
        (-ABS((beta * x)), WHEN((beta * x) > limit, x, (AT_LEAST((beta * x), 0) + t) / beta),
         VMATH_EXP, VMATH_LOG1P))

/* GELU. The tanh form uses (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)). */

#define GELU_SLOPE ((float)(-M_2_SQRTPI * M_SQRT2))
#define GELU_EXPONENT (x * (GELU_SLOPE + GELU_SLOPE * 0.044715F * (x * x)))

FORMULA(gelu_erf, VMATH, (x), (x, (x * t), VMATH_NORMAL_CDF))
FORMULA(gelu_tanh, VMATH, (x), (GELU_EXPONENT, x / (1 + t), VMATH_EXP))

static void require_approximation(struct plan *plan, int64_t approximate)
{
    REQUIRE(plan, approximate == 0 || approximate == 1,
            "approximate is %" PRId64 ", but must be 0 (erf) or 1 (tanh)", approximate);
}

static const struct formula *gelu(int64_t approximate)
{
    return approximate ? &formula_gelu_tanh : &formula_gelu_erf;
}

static void describe_gelu(const void *arguments, struct map_call *call)
{
    const struct gelu_arguments *a = arguments;
    MAP_CALL(call, gelu(a->approximate), MAP_OPERAND(a->y), MAP_OPERAND(a->x));
}

job_function *plan_gelu(struct plan *plan, struct gelu_arguments *a)
{
    require_approximation(plan, a->approximate);
    return plan_map(plan, describe_gelu, a);
}

/* Gated units: out = activation(x) * y, where x and y are the halves of one tensor. */

FORMULA(gated_silu, BINARY_VMATH, (x, y), (-x, x / (1 + t) * y, VMATH_EXP))
FORMULA(gated_gelu_erf, BINARY_VMATH, (x, y), (x, (x * t * y), VMATH_NORMAL_CDF))
FORMULA(gated_gelu_tanh, BINARY_VMATH, (x, y), (GELU_EXPONENT, x / (1 + t) * y, VMATH_EXP))

static struct view half_of(const struct view *whole, int64_t axis, bool first)
{
    const int64_t size = view_dim(whole, (int)axis) / 2;
    return view_narrow(*whole, (int)axis, first ? 0 : size, size);
}

/* Returns the axis. */
static int require_halves(struct plan *plan, const struct view *whole, int64_t dim,
                          const struct view *out)
{
    const int axis = require_axis(plan, whole, dim);
    if (REQUIRE(plan, view_dim(whole, axis) % 2 == 0, "%s is %s, which cannot be halved along %d",
                whole->name, view_shape_text(whole).text, axis)) {
        const struct view half = half_of(whole, axis, true);
        require_shape(plan, out, &half);
    }
    return axis;
}

static void run_swi_glu(struct job *job)
{
    const struct swi_glu_arguments *a = job->arguments;
    const struct view x = half_of(a->x, a->dim, true), y = half_of(a->x, a->dim, false);
    MAP_FLOATS(job, &formula_gated_silu, a->out, &x, &y);
}

job_function *plan_swi_glu(struct plan *plan, struct swi_glu_arguments *a)
{
    a->dim = require_halves(plan, a->x, a->dim, a->out);
    return run_swi_glu;
}

static void run_ge_glu(struct job *job)
{
    const struct ge_glu_arguments *a = job->arguments;
    const struct view x = half_of(a->self, a->dim, a->activateLeft);
    const struct view y = half_of(a->self, a->dim, !a->activateLeft);
    MAP_FLOATS(job, gelu(a->approximate), a->outGelu, &x);
    MAP_FLOATS(job, a->approximate ? &formula_gated_gelu_tanh : &formula_gated_gelu_erf, a->out, &x,
               &y);
}

job_function *plan_ge_glu(struct plan *plan, struct ge_glu_arguments *a)
{
    require_approximation(plan, a->approximate);
    a->dim = require_halves(plan, a->self, a->dim, a->out);
    require_shape(plan, a->outGelu, a->out);
    return run_ge_glu;
}
