/* Operators on lists of tensors, optimiser steps and loss scaling. */
#include "aclnnop/aclnn_amp_update_scale.h"
#include "aclnnop/aclnn_apply_adam_w.h"
#include "aclnnop/aclnn_apply_adam_w_v2.h"
#include "aclnnop/aclnn_foreach_addcmul_scalar_list.h"
#include "aclnnop/aclnn_foreach_copy.h"
#include "aclnnop/aclnn_foreach_non_finite_check_and_unscale.h"
#include "aclnnop/aclnn_foreach_norm.h"
#include "aclnnop/aclnn_foreach_round_off_number.h"
#include "aclnnop/aclnn_foreach_round_off_number_v2.h"
#include "aclnnop/aclnn_foreach_zero_inplace.h"
#include "aclnnop/aclnn_fused_adam.h"
#include "aclnnop/aclnn_fused_sgd.h"
#include "nn/tensors.h"

static struct tensor *one(aclDataType dtype, double value)
{
    return tensor_of(dtype, SHAPE(1), &value);
}

OPERATOR_TEST(a_tensor_may_hold_a_scalar_for_each_member)
{
    struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2)), *y = tensor(ACL_FLOAT, SHAPE(37));
    const struct tensor *factors = tensor(ACL_FLOAT, SHAPE(2));
    RUN(aclnnForeachAddcmulScalarList, LIST(x, y), LIST(x, y), LIST(x, y), INPUT(factors),
        LIST(x, y));
    EXPECT(x, x->values[flat] * (1 + factors->values[0] * x->values[flat]));
    EXPECT(y, y->values[flat] * (1 + factors->values[1] * y->values[flat]));
    REFUSED("one for each member", aclnnForeachAddcmulScalarList, LIST(y), LIST(y), LIST(y),
            INPUT(y), LIST(y));
}

OPERATOR_TEST(lists_are_copied_measured_and_zeroed)
{
    struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 37)), *half = tensor(ACL_FLOAT16, x->shape);
    struct tensor *norm = tensor(ACL_FLOAT, NO_DIMS);
    RUN(aclnnForeachCopy, LIST(x), LIST(half));
    EXPECT(half, x->values[flat]);
    RUN(aclnnForeachNorm, LIST(x), whole(2), LIST(norm));
    EXPECT(norm, sqrt(SUM(k, x->count, x->values[k] * x->values[k])));
    RUN(aclnnForeachZeroInplace, LIST(x, norm));
    EXPECT(x, 0);
    EXPECT(norm, 0);
    REFUSED("out has 2 members, but x has 1", aclnnForeachCopy, LIST(x), LIST(half, norm));
    REFUSED("scalar is 3", aclnnForeachNorm, LIST(x), whole(3), LIST(norm));
}

OPERATOR_TEST(aclnnForeachRoundOffNumber)
{
    struct tensor *x = tensor(ACL_BF16, SHAPE(batch, 37)), *out = tensor(x->dtype, x->shape);
    double (*const modes[])(double) = {NULL, rint, floor, ceil, round, trunc};
    for (int mode = 1; mode < (int)COUNT(modes); mode++) {
        RUN(aclnnForeachRoundOffNumber, LIST(x), INPUT(one(ACL_INT8, mode)), LIST(out));
        EXPECT(out, modes[mode](x->values[flat]));
    }
    RUN(aclnnForeachRoundOffNumberV2, LIST(x), whole(7), LIST(out));
    EXPECT(out, fmod(x->values[flat], 1));
    REFUSED("roundMode is 6", aclnnForeachRoundOffNumberV2, LIST(x), whole(6), LIST(out));
}

/* The second step, with AMSGrad, lr 1/2, both betas 3/4, a decay of 1/4 and an eps of 1/8. */
OPERATOR_TEST(adam_steps)
{
    for (int form = 0; form < 3; form++) {
        struct tensor *w = tensor(ACL_FLOAT, SHAPE(batch, 300)), *g = tensor(w->dtype, w->shape);
        struct tensor *m = tensor(w->dtype, w->shape), *v = tensor_in(w->dtype, w->shape, 0, 2);
        struct tensor *peak = tensor_in(w->dtype, w->shape, 0, 2);
        const aclTensor *beta = one(ACL_FLOAT, 0.75)->handle;
        const double penalty = form == 2 ? 0.25 : 0, decay = 0.25 - penalty;
        if (form == 0)
            RUN(aclnnApplyAdamW, INPUT(w), OUTPUT(m), OUTPUT(v), beta, beta,
                INPUT(one(ACL_FLOAT, 0.5)), INPUT(one(ACL_FLOAT, 0.25)), beta, beta,
                INPUT(one(ACL_FLOAT, 0.125)), INPUT(g), peak->handle, true, false);
        else if (form == 1)
            RUN(aclnnApplyAdamWV2, INPUT(w), OUTPUT(m), OUTPUT(v), peak->handle, INPUT(g),
                INPUT(one(ACL_INT64, 1)), 0.5F, 0.75F, 0.75F, 0.25F, 0.125F, true, false);
        else
            RUN(aclnnFusedAdam, LIST(w), LIST(g), LIST(m), LIST(v), LIST(peak),
                LIST(one(ACL_FLOAT, 1)), NULL, NULL, 0.5, 0.75, 0.75, 0.25, 0.125, true, false);
#define GRADIENT (g->values[flat] + penalty * w->values[flat])
#define MEAN (0.75 * m->values[flat] + 0.25 * GRADIENT)
#define SQUARE (0.75 * v->values[flat] + 0.25 * GRADIENT * GRADIENT)
#define PEAK fmax(peak->values[flat], SQUARE)
        const double bias = 1 - 0.75 * 0.75;
        EXPECT(m, MEAN);
        EXPECT(v, SQUARE);
        EXPECT(peak, PEAK);
        EXPECT(w,
               w->values[flat] * (1 - decay / 2) - MEAN / bias / (sqrt(PEAK / bias) + 0.125) / 2);
    }
}

OPERATOR_TEST(aclnnFusedSgd)
{
    struct tensor *w = tensor(ACL_FLOAT, SHAPE(batch, 300)), *g = tensor(w->dtype, w->shape);
    struct tensor *velocity = tensor(w->dtype, w->shape);
    RUN(aclnnFusedSgd, LIST(w), LIST(g), LIST(velocity), one(ACL_FLOAT, 2)->handle, 0, 0.5F, 0.25F,
        0, false, false, false);
    EXPECT(g, g->values[flat] / 2);
    EXPECT(velocity, (velocity->values[flat] + g->values[flat]) / 2);
    EXPECT(w, w->values[flat] - (velocity->values[flat] + g->values[flat]) / 8);
    REFUSED_WITH(ACLNN_ERR_PARAM_NULLPTR, "momentumBufferListOptionalRef is NULL", aclnnFusedSgd,
                 LIST(w), LIST(g), NULL, NULL, 0, 0.5F, 0.25F, 0, false, false, false);
}

TEST(the_loss_scale_grows_until_a_gradient_overflows)
{
    open_device();
    const struct tensor *scale = one(ACL_FLOAT, 8), *steps = one(ACL_INT32, 0);
    const struct tensor *found = one(ACL_FLOAT, 0), *inverse = one(ACL_FLOAT, 0.125);
    const double gradients[] = {8, 16, INFINITY, 24}, scales[] = {8, 16, 4, 1};
    for (size_t step = 0; step < COUNT(gradients); step++) {
        struct tensor *g = one(ACL_FLOAT16, gradients[step]);
        RUN(aclnnForeachNonFiniteCheckAndUnscale, LIST(g), INPUT(found), INPUT(inverse));
        EXPECT(g, gradients[step] / 8);
        EXPECT(found, step >= 2); /* it is never cleared */
        RUN(aclnnAmpUpdateScale, INPUT(scale), INPUT(steps), INPUT(found), 2, 0.25, 2,
            OUTPUT(scale), OUTPUT(steps));
        EXPECT(scale, scales[step]);
    }
}
