/* Activation functions, and the gated units made from them. */
#include <inttypes.h>
#include <math.h>

#include "aclnnop/aclnn_elu.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_gelu.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_hardsigmoid.h"
#include "aclnnop/aclnn_hardswish.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_relu.h"
#include "aclnnop/aclnn_sigmoid.h"
#include "aclnnop/aclnn_silu.h"
#include "aclnnop/aclnn_softplus.h"
#include "aclnnop/aclnn_swi_glu.h"
#include "aclnnop/aclnn_threshold.h"
#include "tensor/map_kernel.h"

FLOAT_KERNELS(relu, AT_LEAST(x, 0))
I32_KERNEL(relu, AT_LEAST(x, 0))
I64_KERNEL(relu, AT_LEAST(x, 0))
static const struct formula relu = {FLOAT_FORMS(relu), .i32 = relu_i32, .i64 = relu_i64,
                                    .inputs = FLOATS | DTYPE(ACL_INT8) | INDICES};
UNARY_OPERATOR(aclnnRelu, relu, self, const aclTensor, out)

VMATH_KERNELS(sigmoid, -x, 1 / (1 + t), VMATH_EXP)
static const struct formula sigmoid = {VMATH_FORMS(sigmoid), .inputs = FLOATS, .outputs = FLOATS};
UNARY_OPERATOR(aclnnSigmoid, sigmoid, self, aclTensor, out)

VMATH_KERNELS(silu, -x, x / (1 + t), VMATH_EXP)
static const struct formula silu = {VMATH_FORMS(silu), .inputs = FLOATS, .outputs = FLOATS};
UNARY_OPERATOR(aclnnSilu, silu, self, aclTensor, out)

#define HARD_GATE AT_MOST(AT_LEAST(x * (1.0F / 6) + 0.5F, 0), 1)

FLOAT_KERNELS(hard_sigmoid, HARD_GATE)
static const struct formula hard_sigmoid = {FLOAT_FORMS(hard_sigmoid),
                                            .inputs = FLOATS | DTYPE(ACL_INT32)};
UNARY_OPERATOR(aclnnHardsigmoid, hard_sigmoid, self, aclTensor, out)

FLOAT_KERNELS(hard_swish, (x * HARD_GATE))
static const struct formula hard_swish = {FLOAT_FORMS(hard_swish), .inputs = FLOATS};
UNARY_OPERATOR(aclnnHardswish, hard_swish, self, const aclTensor, out)

FLOAT_KERNELS(leaky_relu, WHEN(x > 0, x, (a * x)))
static const struct formula leaky_relu = {FLOAT_FORMS(leaky_relu), .inputs = FLOATS,
                                          .outputs = FLOATS};

OPERATOR(aclnnLeakyRelu, const aclTensor *self, const aclScalar *negativeSlope, aclTensor *out)
{
    return MAP(leaky_relu, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(negativeSlope)});
}

VMATH_KERNELS(elu, (c * x), WHEN(x > 0, x, (a * t)) * b, VMATH_EXPM1)
static const struct formula elu = {VMATH_FORMS(elu), .inputs = FLOATS, .outputs = FLOATS};

OPERATOR(aclnnElu, const aclTensor *self, const aclScalar *alpha, const aclScalar *scale,
         const aclScalar *inputScale, aclTensor *out)
{
    return MAP(elu, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(alpha), MAP_SCALAR(scale), MAP_SCALAR(inputScale)});
}

/* log(1 + exp(z)) is max(z, 0) + log1p(exp(-|z|)), in which nothing overflows. */
VMATH_KERNELS(softplus, -ABS((a * x)), WHEN((a * x) > b, x, (AT_LEAST((a * x), 0) + t) / a),
              VMATH_EXP, VMATH_LOG1P)
static const struct formula softplus = {VMATH_FORMS(softplus), .inputs = FLOATS, .outputs = FLOATS};

OPERATOR(aclnnSoftplus, const aclTensor *self, const aclScalar *beta, const aclScalar *threshold,
         aclTensor *out)
{
    return MAP(softplus, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(beta), MAP_SCALAR(threshold)});
}

FLOAT_KERNELS(cutoff, WHEN(x <= a, b, x))
I64_KERNEL(cutoff, WHEN(x <= a, b, x))
static const struct formula cutoff = {FLOAT_FORMS(cutoff), .i64 = cutoff_i64,
                                      .inputs = FLOATS | INTEGERS, .compares = true};

OPERATOR(aclnnInplaceThreshold, aclTensor *selfRef, const aclScalar *threshold,
         const aclScalar *value)
{
    return MAP(cutoff, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(threshold), MAP_SCALAR(value)});
}

/* GELU. The tanh form uses (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)). */

#define GELU_SLOPE ((float)(-M_2_SQRTPI * M_SQRT2))
#define GELU_EXPONENT (x * (GELU_SLOPE + GELU_SLOPE * 0.044715F * (x * x)))

VMATH_KERNELS(gelu_erf, x, (x * t), VMATH_NORMAL_CDF)
VMATH_KERNELS(gelu_tanh, GELU_EXPONENT, x / (1 + t), VMATH_EXP)

/* By the value of `approximate`. */
static const struct formula gelu[] = {{VMATH_FORMS(gelu_erf), .inputs = FLOATS},
                                      {VMATH_FORMS(gelu_tanh), .inputs = FLOATS}};

static const struct formula *choose_gelu(struct plan *plan, int64_t approximate)
{
    REQUIRE(plan, approximate == 0 || approximate == 1,
            "approximate is %" PRId64 ", but must be 0 (erf) or 1 (tanh)", approximate);
    return &gelu[approximate == 1];
}

UNARY_OPERATOR(aclnnGelu, gelu[1], self, aclTensor, out)

OPERATOR(aclnnGeluV2, const aclTensor *x, int64_t approximate, aclTensor *y)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct formula *formula = choose_gelu(&plan, approximate);
    return map_plan(plan, formula, &(struct map_call){.x = MAP_TENSOR(x), .out = MAP_TENSOR(y)});
}

/* Gated units: out = activation(x) * y, where x and y are the halves of one tensor. */

BINARY_VMATH_KERNELS(gated_silu, -x, x / (1 + t) * y, VMATH_EXP)
BINARY_VMATH_KERNELS(gated_gelu_erf, x, (x * t * y), VMATH_NORMAL_CDF)
BINARY_VMATH_KERNELS(gated_gelu_tanh, GELU_EXPONENT, x / (1 + t) * y, VMATH_EXP)

static const struct formula gated_silu = {FLOAT_FORMS(gated_silu)};
static const struct formula gated_gelu[] = {{FLOAT_FORMS(gated_gelu_erf)},
                                            {FLOAT_FORMS(gated_gelu_tanh)}};

struct gated_unit {
    const struct formula *gated;
    const struct formula *activation; /* for a second output, if there is one */
    int axis;
    bool activates_first_half;
};

static struct view half_of(const struct view *whole, int axis, bool first)
{
    const int64_t size = view_dim(whole, axis) / 2;
    return view_narrow(*whole, axis, first ? 0 : size, size);
}

static void run_gated_unit(struct job *job)
{
    const struct gated_unit *unit = job->attributes;
    const struct view x = half_of(&job->operands[0], unit->axis, unit->activates_first_half);
    const struct view y = half_of(&job->operands[0], unit->axis, !unit->activates_first_half);
    if (unit->activation)
        map_floats(job, unit->activation, job->operands[2], x, VIEW_ABSENT);
    map_floats(job, unit->gated, job->operands[1], x, y);
}

static int plan_halves(struct plan *plan, const struct view *whole, int64_t dim,
                       const struct view *out)
{
    const int axis = plan_axis(plan, whole, dim);
    if (REQUIRE(plan, view_dim(whole, axis) % 2 == 0, "%s is %s, which cannot be halved along %d",
                whole->name, view_shape_text(whole).text, axis)) {
        const struct view half = half_of(whole, axis, true);
        plan_alike(plan, out, &half);
    }
    return axis;
}

OPERATOR(aclnnSwiGlu, const aclTensor *x, int64_t dim, const aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view whole = TENSOR(&plan, x, IN, FLOATS);
    const struct view result = TENSOR(&plan, out, OUT, FLOATS);
    const struct gated_unit unit = {.gated = &gated_silu,
                                    .axis = plan_halves(&plan, &whole, dim, &result),
                                    .activates_first_half = true};
    return plan_finish(&plan, run_gated_unit, &unit, sizeof(unit));
}

OPERATOR(aclnnGeGluV3, const aclTensor *self, int64_t dim, int64_t approximate, bool activateLeft,
         aclTensor *out, aclTensor *outGelu)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view whole = TENSOR(&plan, self, IN, FLOATS);
    const struct view result = TENSOR(&plan, out, OUT, FLOATS);
    const struct view activated = TENSOR(&plan, outGelu, OUT, FLOATS);
    const struct formula *formula = choose_gelu(&plan, approximate);
    const struct gated_unit unit = {.gated = &gated_gelu[approximate == 1],
                                    .activation = formula,
                                    .axis = plan_halves(&plan, &whole, dim, &result),
                                    .activates_first_half = activateLeft};
    plan_alike(&plan, &activated, &result);
    return plan_finish(&plan, run_gated_unit, &unit, sizeof(unit));
}
