/* Activation functions, and the gated units made from them. */
#include "operators/activation.h"

#include <complex.h>
#include <inttypes.h>

#include "nn/base/elementwise.h"
#include "nn/ops/gates.h"
#include "tensor/map_kernel.h"

#define HARD_GATE AT_MOST(AT_LEAST((x * (1.0F / 6)) + 0.5F, 0), 1)

FORMULA(relu, REAL, (x), AT_LEAST(x, 0))
FORMULA(leaky_relu, ALL_FLOAT, (x, slope), WHEN(x > 0, x, (slope * x)))
FORMULA(threshold, REAL, (x, limit, value), WHEN(x <= limit, value, x), .compares = true)
FORMULA(hard_sigmoid, FLOAT, (x), HARD_GATE)
FORMULA(hard_swish, FLOAT, (x), (x * HARD_GATE))
FORMULA(soft_shrink, FLOAT, (x, limit), x - AT_MOST(AT_LEAST(x, -limit), limit))

ALL_FUSED_KERNELS(sigmoid, (x), (LET(e, EXP, -x), 1 / (1 + e)))
C128_KERNEL(sigmoid, (x), 1 / (1 + cexp(-x)))
FORMULA_OF(sigmoid, (x), ALL_FUSED_FORMS(sigmoid), .c128 = sigmoid_c128)

FORMULA(silu, FUSED, (x), (LET(e, EXP, -x), x / (1 + e)))
FORMULA(elu, FUSED, (x, alpha, scale, input_scale),
        (LET(e, EXPM1, (input_scale * x)), WHEN(x > 0, x, (alpha * e)) * scale))
FORMULA(celu, FUSED, (x, alpha), (LET(e, EXPM1, x / alpha), WHEN(x > 0, x, (alpha * e))))

/* log(1 + exp(z)) is max(z, 0) + log1p(exp(-|z|)), in which nothing overflows. */
FORMULA(softplus, FUSED, (x, beta, limit),
        (LET(e, EXP, -ABS((beta * x))), LET(l, LOG1P, e),
         WHEN((beta * x) > limit, x, (AT_LEAST((beta * x), 0) + l) / beta)))
FORMULA(log_sigmoid, FUSED, (x), (LET(e, EXP, -ABS(x)), LET(l, LOG1P, e), AT_MOST(x, 0) - l))
FORMULA(mish, FUSED, (x), (LET(e, EXP, MISH_ARGUMENT(x)), (x * MISH_GATE(e))))

FORMULA(gelu_erf, FUSED, (x), (LET(gate, NORMAL_CDF, x), (x * gate)))
FORMULA(gelu_tanh, FUSED, (x), (LET(e, EXP, GELU_EXPONENT), x / (1 + e)))
FORMULA(fast_gelu, FUSED, (x), (LET(e, EXP, (-FAST_GELU_SLOPE * x)), x / (1 + e)))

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
