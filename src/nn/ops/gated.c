/* Gated units: out = activation(x) * y, where x and y are the halves of one tensor. */
#include "operators/gated.h"

#include "nn/base/layer_rules.h"
#include "nn/ops/formulas.h"
#include "nn/ops/gates.h"
#include "tensor/map_kernel.h"

FORMULA(gated_sigmoid, ALL_FUSED, (x, y), (LET(e, EXP, -x), y / (1 + e)))
FORMULA(gated_silu, BINARY_FUSED, (x, y), (LET(e, EXP, -x), x / (1 + e) * y))
FORMULA(gated_gelu_erf, BINARY_FUSED, (x, y), (LET(share, NORMAL_CDF, x), (x * share * y)))
FORMULA(gated_gelu_tanh, BINARY_FUSED, (x, y), (LET(e, EXP, GELU_EXPONENT), x / (1 + e) * y))
FORMULA(sigmoid_slope, ALL_FUSED, (dy, x), (LET(e, EXP, -ABS(x)), (dy * e) / ((1 + e) * (1 + e))))

extern const struct formula formula_gelu_erf, formula_gelu_tanh, formula_silu_gradient,
    formula_gelu_erf_gradient, formula_gelu_tanh_gradient;

struct gate {
    const struct formula *gated;    /* of x and y */
    const struct formula *gradient; /* of the activation, from its own gradient and x */
    const struct formula *alone;    /* the activation, where an operator gives that too */
};

const struct gate sigmoid_gate = {&formula_gated_sigmoid, &formula_sigmoid_slope, NULL};
const struct gate silu_gate = {&formula_gated_silu, &formula_silu_gradient, NULL};
static const struct gate gelu_gates[] = {
    {&formula_gated_gelu_erf, &formula_gelu_erf_gradient, &formula_gelu_erf},
    {&formula_gated_gelu_tanh, &formula_gelu_tanh_gradient, &formula_gelu_tanh}};

static struct view half_of(const struct view *whole, int64_t axis, bool first)
{
    const int64_t size = view_dim(whole, (int)axis) / 2;
    return view_narrow(*whole, (int)axis, first ? 0 : size, size);
}

static void run_gated(struct job *job)
{
    const struct gated_arguments *a = job->arguments;
    const struct gate *gate = a->gate ? a->gate : &gelu_gates[a->approximate];
    const struct view x = half_of(a->self, a->dim, a->activateLeft);
    const struct view y = half_of(a->self, a->dim, !a->activateLeft);
    if (!view_present(a->gradOut)) {
        if (view_present(a->outGelu))
            MAP_FLOATS(job, gate->alone, a->outGelu, &x);
        MAP_FLOATS(job, gate->gated, a->out, &x, &y);
        return;
    }
    const struct view dx = half_of(a->out, a->dim, a->activateLeft);
    const struct view dy = half_of(a->out, a->dim, !a->activateLeft);
    MAP_FLOATS(job, gate->gradient, &dx, a->gradOut, &x);
    MAP_FLOATS(job, &formula_product, &dx, &dx, &y);
    if (view_present(a->gelu))
        MAP_FLOATS(job, &formula_product, &dy, a->gradOut, a->gelu);
    else
        MAP_FLOATS(job, gate->gated, &dy, &x, a->gradOut);
}

job_function *plan_gated(struct plan *plan, struct gated_arguments *a)
{
    const int axis = require_axis(plan, a->self, a->dim);
    require_approximation(plan, a->approximate);
    if (!REQUIRE(plan, view_dim(a->self, axis) % 2 == 0,
                 "%s is %s, which cannot be halved along %d", a->self->name,
                 view_shape_text(a->self).text, axis))
        return NULL;
    const struct view half = half_of(a->self, axis, true);
    require_shape(plan, a->out, view_present(a->gradOut) ? a->self : &half);
    REQUIRE_SHAPES(plan, &half, a->gradOut, a->gelu, a->outGelu);
    a->dim = axis;
    return run_gated;
}
