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
#include "base/vmath.h"
#include "nn/map.h"

F32_KERNEL(relu, x < 0 ? 0 : x)
I64_KERNEL(relu, x < 0 ? 0 : x)
static const struct formula relu = {
    .f32 = relu_f32, .i64 = relu_i64, .inputs = FLOATS | DTYPE(ACL_INT8) | INDICES};
UNARY_OPERATOR(aclnnRelu, relu, self, const aclTensor, out)

VMATH_KERNEL(sigmoid, VMATH_EXP, -x, 1 / (1 + ts[i]))
static const struct formula sigmoid = {.f32 = sigmoid_f32, .inputs = FLOATS, .outputs = FLOATS};
UNARY_OPERATOR(aclnnSigmoid, sigmoid, self, aclTensor, out)

VMATH_KERNEL(silu, VMATH_EXP, -x, x / (1 + ts[i]))
static const struct formula silu = {.f32 = silu_f32, .inputs = FLOATS, .outputs = FLOATS};
UNARY_OPERATOR(aclnnSilu, silu, self, aclTensor, out)

static inline float hard_gate(float x)
{
    const float line = x / 6 + 0.5F, above_zero = line < 0 ? 0 : line;
    return above_zero > 1 ? 1 : above_zero;
}

F32_KERNEL(hard_sigmoid, hard_gate(x))
static const struct formula hard_sigmoid = {.f32 = hard_sigmoid_f32,
                                            .inputs = FLOATS | DTYPE(ACL_INT32)};
UNARY_OPERATOR(aclnnHardsigmoid, hard_sigmoid, self, aclTensor, out)

F32_KERNEL(hard_swish, (x * hard_gate(x)))
static const struct formula hard_swish = {.f32 = hard_swish_f32, .inputs = FLOATS};
UNARY_OPERATOR(aclnnHardswish, hard_swish, self, const aclTensor, out)

F32_KERNEL(leaky_relu, x > 0 ? x : a * x)
static const struct formula leaky_relu = {
    .f32 = leaky_relu_f32, .inputs = FLOATS, .outputs = FLOATS};

OPERATOR(aclnnLeakyRelu, const aclTensor *self, const aclScalar *negativeSlope, aclTensor *out)
{
    return MAP(leaky_relu, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(negativeSlope)});
}

VMATH_KERNEL(elu, VMATH_EXPM1, (c * x), (x > 0 ? x : a * ts[i]) * b)
static const struct formula elu = {.f32 = elu_f32, .inputs = FLOATS, .outputs = FLOATS};

OPERATOR(aclnnElu, const aclTensor *self, const aclScalar *alpha, const aclScalar *scale,
         const aclScalar *inputScale, aclTensor *out)
{
    return MAP(elu, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(alpha), MAP_SCALAR(scale), MAP_SCALAR(inputScale)});
}

/* log(1 + exp(z)) is max(z, 0) + log1p(exp(-|z|)), in which nothing overflows. */
VMATH_KERNEL(decay, VMATH_EXP, -fabsf((a * x)), ts[i])
VMATH_KERNEL(softplus_from_decay, VMATH_LOG1P, y,
             (a * x) > b ? x : ((a * x > 0 ? a * x : 0) + ts[i]) / a)

static void softplus_f32 MAP_PARAMETERS
{
    float decays[MAP_BLOCK];
    decay_f32(decays, xs, ys, constants, count);
    softplus_from_decay_f32(out, xs, decays, constants, count);
}

static const struct formula softplus = {.f32 = softplus_f32, .inputs = FLOATS, .outputs = FLOATS};

OPERATOR(aclnnSoftplus, const aclTensor *self, const aclScalar *beta, const aclScalar *threshold,
         aclTensor *out)
{
    return MAP(softplus, .x = MAP_TENSOR(self), .out = MAP_TENSOR(out),
               .constants = {MAP_SCALAR(beta), MAP_SCALAR(threshold)});
}

F32_KERNEL(cutoff, x <= a ? b : x)
I64_KERNEL(cutoff, x <= a ? b : x)
static const struct formula cutoff = {
    .f32 = cutoff_f32, .i64 = cutoff_i64, .inputs = FLOATS | INTEGERS, .compares = true};

OPERATOR(aclnnInplaceThreshold, aclTensor *selfRef, const aclScalar *threshold,
         const aclScalar *value)
{
    return MAP(cutoff, .x = MAP_TENSOR(selfRef), .out = MAP_TENSOR(selfRef),
               .constants = {MAP_SCALAR(threshold), MAP_SCALAR(value)});
}

/* GELU. The tanh form uses (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)). */

static inline float gelu_exponent(float x)
{
    return (float)(-M_2_SQRTPI * M_SQRT2) * (x + 0.044715F * x * x * x);
}

VMATH_KERNEL(gelu_erf, VMATH_ERF, x / (float)M_SQRT2, 0.5F * x * (1 + ts[i]))
VMATH_KERNEL(gelu_tanh, VMATH_EXP, gelu_exponent(x), x / (1 + ts[i]))

/* By the value of `approximate`. */
static const struct formula gelu[] = {{.f32 = gelu_erf_f32, .inputs = FLOATS},
                                      {.f32 = gelu_tanh_f32, .inputs = FLOATS}};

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

VMATH_KERNEL(gated_silu, VMATH_EXP, -x, x / (1 + ts[i]) * y)
VMATH_KERNEL(gated_gelu_erf, VMATH_ERF, x / (float)M_SQRT2, 0.5F * x * (1 + ts[i]) * y)
VMATH_KERNEL(gated_gelu_tanh, VMATH_EXP, gelu_exponent(x), x / (1 + ts[i]) * y)

struct gated_unit {
    map_kernel *gated;
    map_kernel *activation; /* for a second output, if there is one */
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
        map_floats(job, unit->activation, job->operands[2], x, x);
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
    const struct gated_unit unit = {.gated = gated_silu_f32,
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
    const struct gated_unit unit = {.gated = approximate ? gated_gelu_tanh_f32 : gated_gelu_erf_f32,
                                    .activation = formula->f32,
                                    .axis = plan_halves(&plan, &whole, dim, &result),
                                    .activates_first_half = activateLeft};
    plan_alike(&plan, &activated, &result);
    return plan_finish(&plan, run_gated_unit, &unit, sizeof(unit));
}
