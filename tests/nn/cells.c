/* Dropout, gated units and recurrent cells. tests/torch compares whole networks with PyTorch's. */
#include "aclnnop/aclnn_dropout_do_mask.h"
#include "aclnnop/aclnn_dropout_gen_mask.h"
#include "aclnnop/aclnn_dropout_v3_grad.h"
#include "aclnnop/aclnn_glu_backward.h"
#include "aclnnop/aclnn_gru.h"
#include "aclnnop/aclnn_gru_backward.h"
#include "aclnnop/aclnn_thnn_fused_lstm_cell.h"
#include "aclnnop/aclnn_thnn_fused_lstm_cell_backward.h"
#include "aclnnop/aclnn_transform_bias_rescale_qkv.h"
#include "nn/tensors.h"

#define FLOATS(...) tensor_in(ACL_FLOAT, SHAPE(__VA_ARGS__), -1, 1)

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

OPERATOR_TEST(aclnnDropoutDoMask)
{
    const struct tensor *x = FLOATS(batch, 701), *y = FLOATS(batch, 701);
    const struct tensor *mask = tensor_in(ACL_UINT8, SHAPE(272), 0, 255);
    RUN(aclnnDropoutDoMask, INPUT(x), INPUT(mask), 0.75, OUTPUT(y));
    EXPECT(y, (int)mask->values[flat / 8] >> flat % 8 & 1 ? 4 * x->values[flat] : 0);
    RUN(aclnnDropoutV3Grad, INPUT(x), INPUT(mask), 3, OUTPUT(y));
    EXPECT(y, (int)mask->values[flat / 8] >> flat % 8 & 1 ? 3 * x->values[flat] : 0);
}

TEST(a_dropout_mask_follows_its_probability_and_its_key)
{
    open_device();
    const struct tensor *mask = tensor(ACL_UINT8, SHAPE(5008));
    RUN(aclnnDropoutGenMaskV2, INTS(200, 200), 0.25, 7, 12, ACL_FLOAT, INPUT(mask));
    const double *first = download(mask);
    for (int bit = 0; bit < 8; bit++)
        assert_true(fabs(SUM(k, 5008, (int)first[k] >> bit & 1) / 5008 - 0.75) < 0.03);
    RUN(aclnnDropoutGenMaskV2, INTS(200, 200), 0.25, 7, 24, ACL_FLOAT, INPUT(mask));
    const double *second = download(mask);
    assert_true(SUM(k, 5008, first[k] == second[k]) < 250);

    const struct tensor *seed = tensor_of(ACL_INT64, SHAPE(1), VALUES(7));
    const struct tensor *offset = tensor_of(ACL_INT64, SHAPE(1), VALUES(8));
    RUN(aclnnDropoutGenMaskV2Tensor, INTS(40000), 0.25, INPUT(seed), INPUT(offset), 4, ACL_FLOAT,
        INPUT(mask));
    EXPECT(mask, first[flat]);
    RUN(aclnnDropoutGenMask, INTS(40000), 1, 7, 12, INPUT(mask));
    EXPECT(mask, 0);
    REFUSED("too few bits", aclnnDropoutGenMask, INTS(40065), 0.5, 7, 12, INPUT(mask));
}

OPERATOR_TEST(aclnnGluBackward)
{
    const struct tensor *x = FLOATS(batch, 2, 5), *dx = FLOATS(batch, 2, 5),
                        *dy = FLOATS(batch, 1, 5);
    RUN(aclnnGluBackward, INPUT(dy), INPUT(x), 1, OUTPUT(dx));
#define GATE sigmoid(AT(x, i[0], 1, i[2]))
    EXPECT(dx, AT(dy, i[0], 0, i[2]) * GATE * (i[1] ? AT(x, i[0], 0, i[2]) * (1 - GATE) : 1));
#undef GATE
}

OPERATOR_TEST(aclnnTransformBiasRescaleQkv)
{
    const struct tensor *qkv = FLOATS(batch, 5, 24), *bias = FLOATS(24),
                        *q = FLOATS(batch, 2, 5, 4);
    const struct tensor *k = FLOATS(batch, 2, 5, 4), *v = FLOATS(batch, 2, 5, 4);
    RUN(aclnnTransformBiasRescaleQkv, INPUT(qkv), INPUT(bias), 2, OUTPUT(q), OUTPUT(k), OUTPUT(v));
#define THIRD(n)                                                                                   \
    (AT(qkv, i[0], i[2], 8 * (n) + 4 * i[1] + i[3]) + AT(bias, 8 * (n) + 4 * i[1] + i[3]))
    EXPECT(q, THIRD(0) / 2);
    EXPECT(k, THIRD(1));
    EXPECT(v, THIRD(2));
}

OPERATOR_TEST(an_lstm_cell_and_its_gradient)
{
    const struct tensor *a = FLOATS(batch, 8), *b = FLOATS(batch, 8), *bias = FLOATS(8);
    const struct tensor *cx = FLOATS(batch, 2), *hy = FLOATS(batch, 2), *cy = FLOATS(batch, 2);
    const struct tensor *gates = FLOATS(batch, 8), *dh = FLOATS(batch, 2), *dcx = FLOATS(batch, 2);
    RUN(aclnnThnnFusedLstmCell, INPUT(a), INPUT(b), INPUT(cx), OPTIONAL(bias), NULL, OUTPUT(hy),
        OUTPUT(cy), OUTPUT(gates));
#define GATE(n)                                                                                    \
    (AT(a, i[0], 2 * (n) + i[1]) + AT(b, i[0], 2 * (n) + i[1]) + AT(bias, 2 * (n) + i[1]))
#define CELL (sigmoid(GATE(1)) * cx->values[flat] + sigmoid(GATE(0)) * tanh(GATE(2)))
    EXPECT(hy, sigmoid(GATE(3)) * tanh(CELL));
    const struct tensor *d_gates = FLOATS(batch, 8);
    RUN(aclnnThnnFusedLstmCellBackward, OPTIONAL(dh), NULL, INPUT(cx), INPUT(cy), INPUT(gates),
        false, OUTPUT(d_gates), OUTPUT(dcx), NULL);
    EXPECT(dcx, dh->values[flat] * sigmoid(GATE(3)) * (1 - pow(tanh(CELL), 2)) * sigmoid(GATE(1)));
}

/* The state of a GRU of size 1 after the steps from `first` to `last`, with input `at` nudged. */
static double run_gru(const struct tensor *x, struct tensor *const *weights, int64_t sample,
                      int64_t first, int64_t last, int64_t at, double nudge)
{
    const double *w = weights[0]->values, *u = weights[1]->values;
    double h = 0;
    for (int64_t t = first;; t += first < last ? 1 : -1) {
        const double in = AT(x, t, sample, 0) + (t == at) * nudge;
        const double update = sigmoid(w[1] * in + u[1] * h);
        h = update * h + (1 - update) * tanh(w[2] * in + sigmoid(w[0] * in + u[0] * h) * u[2] * h);
        if (t == last)
            return h;
    }
}

TEST(a_gru_in_both_directions_and_its_gradient)
{
    open_device();
    for (layout = DENSE; layout <= TRANSPOSED; layout++) {
        struct tensor *w[4], *dw[4], *s[10];
        for (int k = 0; k < 4; k++) {
            w[k] = FLOATS(3, 1);
            dw[k] = FLOATS(3, 1);
        }
        for (int k = 0; k < 10; k++)
            s[k] = FLOATS(3, 2, 1);
        const struct tensor *x = FLOATS(3, 2, 1), *y = FLOATS(3, 2, 2), *hy = FLOATS(2, 2, 1);
#define SAVED                                                                                      \
    LIST(s[0], s[1]), LIST(s[2], s[3]), LIST(s[4], s[5]), LIST(s[6], s[7]), LIST(s[8], s[9])
        RUN(aclnnGRU, INPUT(x), tensor_list(w, 4), NULL, NULL, false, 1, 0, true, true, false,
            OUTPUT(y), OUTPUT(hy), SAVED);
        EXPECT(y, run_gru(x, w + 2 * i[2], i[1], 2 * i[2], i[0], 0, 0));

        const struct tensor *dh = FLOATS(2, 2, 1), *dx = FLOATS(3, 2, 1);
        RUN(aclnnGRUBackward, INPUT(x), tensor_list(w, 4), NULL, NULL, OPTIONAL(dh), SAVED, NULL,
            false, 1, true, false, OUTPUT(dx), OUTPUT(hy), tensor_list(dw, 4));
#define FINAL(nudge) run_gru(x, w + 2 * way, i[1], 2 * way, 2 - 2 * way, i[0], nudge)
        EXPECT(dx, SUM(way, 2, AT(dh, way, i[1], 0) * (FINAL(1e-5) - FINAL(-1e-5)) / 2e-5));
    }
}
