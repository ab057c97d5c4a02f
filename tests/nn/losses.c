/* Losses and their gradients. tests/torch compares every one with PyTorch's. */
#include "aclnnop/aclnn_binary_cross_entropy_with_logits.h"
#include "aclnnop/aclnn_cross_entropy_loss.h"
#include "aclnnop/aclnn_cross_entropy_loss_grad.h"
#include "aclnnop/aclnn_ctc_loss.h"
#include "aclnnop/aclnn_ctc_loss_backward.h"
#include "aclnnop/aclnn_kl_div_target_backward.h"
#include "aclnnop/aclnn_mse_loss.h"
#include "aclnnop/aclnn_multilabel_margin_loss.h"
#include "aclnnop/aclnn_nll_loss.h"
#include "aclnnop/aclnn_nll_loss2d_backward.h"
#include "nn/tensors.h"

#define FLOATS(...) tensor(ACL_FLOAT, SHAPE(__VA_ARGS__))

enum {
    NONE,
    MEAN,
    TOTAL
};

OPERATOR_TEST(losses_of_each_element)
{
    const struct tensor *x = FLOATS(batch, 300), *y = tensor_in(ACL_FLOAT, SHAPE(300), 0.0625, 1);
    const struct tensor *one = tensor(ACL_FLOAT, NO_DIMS), *each = FLOATS(batch, 300);
    RUN(aclnnMseLoss, INPUT(x), INPUT(y), MEAN, OUTPUT(one));
    EXPECT(one, SUM(k, x->count, pow(x->values[k] - y->values[k % 300], 2)) / (double)x->count);
    REFUSED("reduction is 3", aclnnMseLoss, INPUT(x), INPUT(y), 3, OUTPUT(one));

    RUN(aclnnBinaryCrossEntropyWithLogits, INPUT(x), INPUT(y), y->handle, NULL, NONE, OUTPUT(each));
    EXPECT(each, AT(y, i[1]) * (log1p(exp(x->values[flat])) - AT(y, i[1]) * x->values[flat]));

    const struct tensor *dy = FLOATS(300);
    upload(each);
    RUN(aclnnKlDivTargetBackward, INPUT(each), INPUT(x), INPUT(y), NONE, false, OUTPUT(dy));
    EXPECT(dy, SUM(n, batch, AT(each, n, flat) * (log(AT(y, flat)) + 1 - AT(x, n, flat))));
}

OPERATOR_TEST(negative_log_likelihood)
{
    const struct tensor *x = FLOATS(batch, 4), *weight = tensor_in(ACL_FLOAT, SHAPE(4), 1, 2);
    const struct tensor *target = tensor_of(ACL_INT64, SHAPE(batch), VALUES(3, -100, 1));
    const struct tensor *loss = tensor(ACL_FLOAT, NO_DIMS), *total = tensor(ACL_FLOAT, NO_DIMS);
    RUN(aclnnNLLLoss, INPUT(x), INPUT(target), INPUT(weight), TOTAL, -100, OUTPUT(loss),
        OUTPUT(total));
    EXPECT(loss, batch ? -AT(x, 0, 3) * AT(weight, 3) - AT(x, 2, 1) * AT(weight, 1) : 0);
    EXPECT(total, batch ? AT(weight, 3) + AT(weight, 1) : 0);

    const struct tensor *image = FLOATS(batch, 4, 2, 3), *dx = FLOATS(batch, 4, 2, 3);
    const struct tensor *pixels = tensor_in(ACL_INT32, SHAPE(batch, 2, 3), 0, 3);
    const struct tensor *five = tensor_of(ACL_FLOAT, NO_DIMS, VALUES(5));
    RUN(aclnnNLLLoss2dBackward, INPUT(five), INPUT(image), INPUT(pixels), INPUT(weight), MEAN, 2,
        INPUT(five), OUTPUT(dx));
    EXPECT(dx, AT(pixels, i[0], i[2], i[3]) == i[1] && i[1] != 2 ? -AT(weight, i[1]) : 0);
}

TEST(a_class_out_of_range_fails_the_loss)
{
    stay_unchecked();
    open_device();
    const struct tensor *x = FLOATS(2, 4), *weight = FLOATS(4), *loss = FLOATS(1),
                        *total = FLOATS(1);
    const struct tensor *target = tensor_of(ACL_INT64, SHAPE(2), VALUES(0, 4));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnNLLLoss, &executor, x->handle, target->handle, weight->handle, MEAN, -100,
                   loss->handle, total->handle));
    assert_ok(aclnnNLLLoss(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "target[1] is 4, but there are 4 classes");
}

OPERATOR_TEST(smoothed_cross_entropy)
{
    const struct tensor *x = tensor_in(ACL_FLOAT, SHAPE(batch, 4), -3, 0), *out = FLOATS(batch, 4);
    const struct tensor *target = tensor_in(ACL_INT64, SHAPE(batch), 0, 3);
    const struct tensor *loss = FLOATS(batch), *dloss = FLOATS(batch);
#define SHARE(k) (0.125 + (AT(target, i[0]) == (k)) / 2.0)
    RUN(aclnnCrossEntropyLoss, INPUT(x), INPUT(target), NULL, "none", -100, 0.5, 0, false,
        OUTPUT(loss), OUTPUT(out), NULL, NULL);
    EXPECT(loss, log(SUM(k, 4, exp(AT(x, flat, k)))) - SUM(k, 4, SHARE(k) * AT(x, flat, k)));
    RUN(aclnnCrossEntropyLossGrad, INPUT(dloss), INPUT(x), INPUT(target), NULL, NULL, NULL, "none",
        -100, 0.5, 0, OUTPUT(out));
    EXPECT(out, AT(dloss, i[0]) * (exp(x->values[flat]) - SHARE(i[1])));
}

OPERATOR_TEST(aclnnMultilabelMarginLoss)
{
    const struct tensor *x = FLOATS(3), *is_target = FLOATS(3), *loss = tensor(ACL_FLOAT, NO_DIMS);
    const struct tensor *target = tensor_of(ACL_INT64, SHAPE(3), VALUES(2, -1, 0));
    RUN(aclnnMultilabelMarginLoss, INPUT(x), INPUT(target), MEAN, OUTPUT(loss), OUTPUT(is_target));
    EXPECT(loss, SUM(k, 2, fmax(0, 1 - AT(x, 2) + AT(x, k))) / 3);
    EXPECT(is_target, flat == 2);
}

/* In two steps, the label 1 is spelt 01, 10 or 11. */
OPERATOR_TEST(ctc_and_its_gradient)
{
    const struct tensor *x = tensor_in(ACL_FLOAT, SHAPE(2, 1, 2), -2, 0), *dx = FLOATS(2, 1, 2);
    const struct tensor *target = tensor_of(ACL_INT32, SHAPE(1), VALUES(1));
    const struct tensor *loss = FLOATS(1), *alpha = FLOATS(1, 2, 8), *dloss = FLOATS(1);
    RUN(aclnnCtcLoss, INPUT(x), INPUT(target), INTS(2), INTS(1), 0, false, OUTPUT(loss),
        OUTPUT(alpha));
    const double *v = x->values, paths[] = {exp(v[0] + v[3]), exp(v[1] + v[2]), exp(v[1] + v[3])};
    const double all = paths[0] + paths[1] + paths[2];
    EXPECT(loss, -log(all));
    RUN(aclnnCtcLossBackward, INPUT(dloss), INPUT(x), INPUT(target), INTS(2), INTS(1), INPUT(loss),
        INPUT(alpha), 0, false, OUTPUT(dx));
    EXPECT(dx, dloss->values[0] * (exp(v[flat]) - (i[2] ? all - paths[i[0]] : paths[i[0]]) / all));
}
