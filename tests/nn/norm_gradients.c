/* The gradients of softmax and of the norms, batch norm, and rotary embedding. */
#include "aclnnop/aclnn_add_layer_norm.h"
#include "aclnnop/aclnn_apply_rotary_pos_emb_v2.h"
#include "aclnnop/aclnn_batch_norm.h"
#include "aclnnop/aclnn_batch_norm_backward.h"
#include "aclnnop/aclnn_batch_norm_gather_stats_with_counts.h"
#include "aclnnop/aclnn_batch_norm_stats.h"
#include "aclnnop/aclnn_group_norm_backward.h"
#include "aclnnop/aclnn_layer_norm_backward.h"
#include "aclnnop/aclnn_logsoftmax.h"
#include "aclnnop/aclnn_logsoftmax_backward.h"
#include "aclnnop/aclnn_rms_norm_grad.h"
#include "aclnnop/aclnn_rotary_position_embedding_grad.h"
#include "aclnnop/aclnn_scaled_masked_softmax.h"
#include "aclnnop/aclnn_softmax.h"
#include "aclnnop/aclnn_softmax_backward.h"
#include "aclnnop/aclnn_sync_batch_norm_gather_stats.h"
#include "nn/tensors.h"

#define FLOATS(...) tensor(ACL_FLOAT, SHAPE(__VA_ARGS__))
#define POSITIVE(...) tensor_in(ACL_FLOAT, SHAPE(__VA_ARGS__), 0.5, 2)

static void with_mask(bool first, bool second, bool third, void (*body)(const aclBoolArray *mask))
{
    const aclBoolArray *mask = aclCreateBoolArray((bool[]){first, second, third}, 3);
    body(mask);
    assert_ok(aclDestroyBoolArray(mask));
}

OPERATOR_TEST(log_softmax_and_the_softmax_gradients)
{
    for (aclDataType dtype = ACL_FLOAT; dtype <= ACL_DOUBLE; dtype += ACL_DOUBLE - ACL_FLOAT) {
        const struct shape shape = SHAPE(batch, 37, 2);
        const struct tensor *y = tensor_in(dtype, shape, -4, 0), *dy = tensor(dtype, shape);
        const struct tensor *out = tensor(dtype, shape);
        RUN(aclnnLogSoftmax, INPUT(y), 1, OUTPUT(out));
        EXPECT(out, y->values[flat] - log(SUM(k, 37, exp(AT(y, i[0], k, i[2])))));
        RUN(aclnnLogSoftmaxBackward, INPUT(dy), INPUT(y), -2, OUTPUT(out));
        EXPECT(out, dy->values[flat] - exp(y->values[flat]) * SUM(k, 37, AT(dy, i[0], k, i[2])));
        RUN(aclnnSoftmaxBackward, INPUT(dy), INPUT(y), 2, OUTPUT(out));
        EXPECT(out, y->values[flat] * (dy->values[flat] -
                                       SUM(k, 2, AT(dy, i[0], i[1], k) * AT(y, i[0], i[1], k))));
    }
}

/* The short axis is taken in slabs, and the long one as rows that lie side by side. */
OPERATOR_TEST(softmax_across_a_wide_last_axis)
{
    for (int64_t n = 5; n <= 130; n += 125) {
        const struct tensor *y = tensor_in(ACL_FLOAT, SHAPE(batch, n, 19), -4, 0);
        const struct tensor *dy = tensor_in(ACL_FLOAT16, y->shape, -0.25, 0.25),
                            *out = FLOATS(batch, n, 19);
#define DOWN(term) SUM(k, n, term)
#define OF(tensor) tensor->values[(i[0] * n + k) * 19 + i[2]]
        RUN(aclnnSoftmax, INPUT(y), 1, OUTPUT(out));
        EXPECT(out, exp(y->values[flat]) / DOWN(exp(OF(y))));
        RUN(aclnnLogSoftmax, INPUT(y), 1, OUTPUT(out));
        EXPECT(out, y->values[flat] - log(DOWN(exp(OF(y)))));
        RUN(aclnnSoftmaxBackward, INPUT(dy), INPUT(y), 1, OUTPUT(out));
        EXPECT(out, y->values[flat] * (dy->values[flat] - DOWN(OF(dy) * OF(y))));
        RUN(aclnnLogSoftmaxBackward, INPUT(dy), INPUT(y), 1, OUTPUT(out));
        EXPECT(out, dy->values[flat] - exp(y->values[flat]) * DOWN(OF(dy)));
    }
}

OPERATOR_TEST(aclnnScaledMaskedSoftmax)
{
    const struct tensor *x = FLOATS(batch, 2, 3, 9), *y = FLOATS(batch, 2, 3, 9);
    const struct tensor *mask = tensor(ACL_BOOL, SHAPE(1, 1, 3, 9));
    RUN(aclnnScaledMaskedSoftmax, INPUT(x), INPUT(mask), 0.5, false, OUTPUT(y));
#define SHARE(k) (AT(mask, i[2], k) ? 1e-100 : exp(AT(x, i[0], i[1], i[2], k) / 2))
    EXPECT(y, SHARE(i[3]) / SUM(k, 9, SHARE(k)));
}

/* The gradient of x in a row of `count`, where G(k) is the gradient times the gain at k. */
#define NORM_GRADIENT(at, count, centres, rstd)                                                    \
    ((rstd) * (G(at) - SUM(k, count, (centres) * G(k) + UNIT(at) * G(k) * UNIT(k)) / (count)))

static void check_layer_norm_gradient(const aclBoolArray *mask)
{
    const int64_t rows = 12 * batch; /* more than one band */
    const struct tensor *x = FLOATS(rows, 5), *dy = FLOATS(rows, 5), *dx = FLOATS(rows, 5);
    const struct tensor *mean = FLOATS(rows, 1),
                        *rstd = tensor_in(ACL_FLOAT, mean->shape, 0.25, 0.25);
    const struct tensor *gain = FLOATS(5), *dgain = FLOATS(5), *unwanted = FLOATS(5);
    RUN(aclnnLayerNormBackward, INPUT(dy), INPUT(x), INTS(5), INPUT(mean), INPUT(rstd),
        OPTIONAL(gain), NULL, mask, OUTPUT(dx), OUTPUT(dgain), unwanted->handle);
#define G(k) (AT(dy, i[0], k) * AT(gain, k))
#define UNIT(k) ((AT(x, i[0], k) - centres * AT(mean, i[0], 0)) / 4)
    int centres = 1;
    EXPECT(dx, NORM_GRADIENT(i[1], 5, centres, 0.25));
    EXPECT(dgain, SUM(r, rows, AT(dy, r, flat) * (AT(x, r, flat) - AT(mean, r, 0)) / 4));
    EXPECT(unwanted, unwanted->values[flat]);

    RUN(aclnnRmsNormGrad, INPUT(dy), INPUT(x), INPUT(rstd), INPUT(gain), OUTPUT(dx), OUTPUT(dgain));
    centres = 0;
    EXPECT(dx, NORM_GRADIENT(i[1], 5, centres, 0.25));
    EXPECT(dgain, SUM(r, rows, AT(dy, r, flat) * AT(x, r, flat) / 4));
#undef G
#undef UNIT
}

OPERATOR_TEST(layer_and_rms_norm_gradients)
{
    with_mask(true, true, false, check_layer_norm_gradient);
}

static void check_group_norm_gradient(const aclBoolArray *mask)
{
    const struct tensor *x = FLOATS(batch, 4, 3), *dy = FLOATS(batch, 4, 3),
                        *dx = FLOATS(batch, 4, 3);
    const struct tensor *mean = FLOATS(batch, 2),
                        *rstd = tensor_in(ACL_FLOAT, mean->shape, 0.25, 0.25);
    const struct tensor *gain = FLOATS(4), *dgain = FLOATS(4), *dbias = FLOATS(4);
    RUN(aclnnGroupNormBackward, INPUT(dy), INPUT(x), INPUT(mean), INPUT(rstd), OPTIONAL(gain),
        batch, 4, 3, 2, mask, OUTPUT(dx), OUTPUT(dgain), OUTPUT(dbias));
#define G(k) (dy->values[flat / 6 * 6 + (k)] * AT(gain, i[1] / 2 * 2 + (k) / 3))
#define UNIT(k) ((x->values[flat / 6 * 6 + (k)] - mean->values[flat / 6]) / 4)
    EXPECT(dx, NORM_GRADIENT(flat % 6, 6, 1, 0.25));
    EXPECT(dbias, SUM(n, batch, SUM(k, 3, AT(dy, n, flat, k))));
    EXPECT(dgain,
           SUM(n, batch,
               SUM(k, 3, AT(dy, n, flat, k) * (AT(x, n, flat, k) - AT(mean, n, flat / 2)) / 4)));
#undef G
#undef UNIT
}

OPERATOR_TEST(aclnnGroupNormBackward)
{
    with_mask(true, true, true, check_group_norm_gradient);
}

OPERATOR_TEST(aclnnAddLayerNorm)
{
    const struct tensor *x1 = FLOATS(batch, 6), *x2 = tensor(ACL_FLOAT16, SHAPE(batch, 6));
    const struct tensor *y = FLOATS(batch, 6), *sum = FLOATS(batch, 6);
    const struct tensor *gain = FLOATS(6), *beta = FLOATS(6), *bias = FLOATS(6);
    const struct tensor *mean = FLOATS(batch, 1), *rstd = FLOATS(batch, 1);
    RUN(aclnnAddLayerNorm, INPUT(x1), INPUT(x2), INPUT(gain), INPUT(beta), OPTIONAL(bias), 0.5,
        true, OUTPUT(y), OUTPUT(mean), OUTPUT(rstd), OUTPUT(sum));
#define X(k) (AT(x1, i[0], k) + AT(x2, i[0], k) + AT(bias, k))
#define MEAN (SUM(m, 6, X(m)) / 6)
    EXPECT(sum, X(i[1]));
    EXPECT(y, (X(i[1]) - MEAN) / sqrt(SUM(k, 6, pow(X(k) - MEAN, 2)) / 6 + 0.5) * AT(gain, i[1]) +
                  AT(beta, i[1]));
#undef X
#undef MEAN
}

/* Batch norm, on [3, batch, 4]. */

#define OF_CHANNEL(tensor, c, k) AT(tensor, (k) / 4, c, (k) % 4)

static double mean_of(const struct tensor *x, int64_t channel)
{
    return SUM(k, 12, OF_CHANNEL(x, channel, k)) / 12;
}

static double variance_of(const struct tensor *x, int64_t channel)
{
    return SUM(k, 12, pow(OF_CHANNEL(x, channel, k) - mean_of(x, channel), 2)) / 12;
}

static void check_batch_norm(const aclBoolArray *mask)
{
    const struct tensor *x = FLOATS(3, batch, 4), *y = FLOATS(3, batch, 4),
                        *dy = FLOATS(3, batch, 4);
    const struct tensor *gain = FLOATS(batch), *bias = FLOATS(batch), *dbias = FLOATS(batch);
    const struct tensor *mean = FLOATS(batch), *variance = POSITIVE(batch);
    const struct tensor *saved_mean = FLOATS(batch), *saved = FLOATS(batch);
    RUN(aclnnBatchNorm, INPUT(x), OPTIONAL(gain), OPTIONAL(bias), OPTIONAL(mean),
        OPTIONAL(variance), false, 0.25, 0.5, OUTPUT(y), NULL, NULL);
    EXPECT(y, (x->values[flat] - AT(mean, i[1])) / sqrt(AT(variance, i[1]) + 0.5) * AT(gain, i[1]) +
                  AT(bias, i[1]));

    RUN(aclnnBatchNorm, INPUT(x), OPTIONAL(gain), OPTIONAL(bias), OPTIONAL(mean),
        OPTIONAL(variance), true, 0.25, 0.5, OUTPUT(y), OPTIONAL(saved_mean), OPTIONAL(saved));
#define RSTD (1 / sqrt(variance_of(x, i[1]) + 0.5))
#define UNIT(k) ((OF_CHANNEL(x, i[1], k) - mean_of(x, i[1])) * RSTD)
#define G(k) (OF_CHANNEL(dy, i[1], k) * AT(gain, i[1]))
    EXPECT(y, UNIT(i[0] * 4 + i[2]) * AT(gain, i[1]) + AT(bias, i[1]));
    EXPECT(saved, variance_of(x, flat));
    EXPECT(mean, 0.75 * mean->values[flat] + mean_of(x, flat) / 4);
    EXPECT(variance, 0.75 * variance->values[flat] + variance_of(x, flat) * 12 / 11 / 4);

    RUN(aclnnBatchNormBackward, INPUT(dy), INPUT(x), OPTIONAL(gain), NULL, NULL, saved_mean->handle,
        saved->handle, true, 0.5, mask, OUTPUT(y), NULL, OUTPUT(dbias));
    EXPECT(y, NORM_GRADIENT(i[0] * 4 + i[2], 12, 1, RSTD));
    EXPECT(dbias, 12 * mean_of(dy, flat));

    RUN(aclnnBatchNormStats, INPUT(x), 0.5, OUTPUT(saved_mean), OUTPUT(saved));
    EXPECT(saved, 1 / sqrt(variance_of(x, flat) + 0.5));
}

OPERATOR_TEST(batch_norm_and_its_gradient)
{
    with_mask(true, false, true, check_batch_norm);
}

OPERATOR_TEST(aclnnBatchNormGatherStatsWithCounts)
{
    const struct tensor *x = FLOATS(2, batch), *means = FLOATS(2, batch),
                        *rstds = POSITIVE(2, batch);
    const struct tensor *counts = tensor_of(ACL_FLOAT, SHAPE(2), VALUES(1, 3));
    const struct tensor *mean = FLOATS(batch), *rstd = FLOATS(batch);
    RUN(aclnnBatchNormGatherStatsWithCounts, INPUT(x), INPUT(means), INPUT(rstds), NULL, NULL, 0.1,
        0.125, INPUT(counts), OUTPUT(mean), OUTPUT(rstd));
#define MEAN ((AT(means, 0, flat) + 3 * AT(means, 1, flat)) / 4)
    EXPECT(mean, MEAN);
    EXPECT(rstd, 2 / sqrt(SUM(k, 2,
                              AT(counts, k) * (pow(AT(rstds, k, flat), -2) +
                                               pow(AT(means, k, flat) - MEAN, 2)))));
}

OPERATOR_TEST(rotation_in_place_and_its_gradient)
{
    const struct shape shape = SHAPE(batch, 2, 2, 8);
    const struct tensor *x = tensor(ACL_FLOAT, shape), *dy = tensor(ACL_FLOAT, shape);
    const struct tensor *dx = tensor(ACL_FLOAT, shape), *key = FLOATS(batch, 2, 1, 8);
    const struct tensor *c = FLOATS(1, 2, 1, 8), *s = FLOATS(1, 2, 1, 8);
    const struct tensor *dc = FLOATS(1, 2, 1, 8), *ds = FLOATS(1, 2, 1, 8);
    RUN(aclnnRotaryPositionEmbeddingGrad, INPUT(dy), INPUT(c), INPUT(s), OPTIONAL(x), 1, OUTPUT(dx),
        OPTIONAL(dc), OPTIONAL(ds));
#define SIGN(gap) (i[3] & (gap) ? 1 : -1)
    EXPECT(dx, dy->values[flat] * AT(c, i[1], 0, i[3]) -
                   SIGN(1) * dy->values[flat ^ 1] * AT(s, i[1], 0, i[3] ^ 1));
    EXPECT(dc, SUM(b, batch, SUM(n, 2, AT(dy, b, i[1], n, i[3]) * AT(x, b, i[1], n, i[3]))));
    EXPECT(ds, SUM(b, batch,
                   SUM(n, 2, AT(dy, b, i[1], n, i[3]) * AT(x, b, i[1], n, i[3] ^ 1) * SIGN(1))));

    RUN(aclnnApplyRotaryPosEmbV2, INPUT(x), INPUT(key), INPUT(c), INPUT(s), 1, "quarter");
    EXPECT(key, key->values[flat] * AT(c, i[1], 0, i[3]) +
                    SIGN(2) * key->values[flat ^ 2] * AT(s, i[1], 0, i[3]));
}

OPERATOR_TEST(aclnnSyncBatchNormGatherStats)
{
    const struct tensor *sums = tensor_in(ACL_FLOAT, SHAPE(2, batch), -2, 2);
    const struct tensor *squares = tensor_in(ACL_FLOAT, sums->shape, 4, 8);
    const struct tensor *means = tensor(ACL_FLOAT, SHAPE(batch));
    const struct tensor *variances = tensor_in(ACL_FLOAT, SHAPE(batch), 1, 2);
    const struct tensor *mean = tensor(ACL_FLOAT, SHAPE(batch));
    const struct tensor *invstd = tensor(ACL_FLOAT, SHAPE(batch));
    RUN(aclnnSyncBatchNormGatherStats, INPUT(sums), INPUT(squares),
        INPUT(tensor_of(ACL_INT32, SHAPE(2), VALUES(3, 5))), OUTPUT(means), OUTPUT(variances),
        0.25F, 0.5F, OUTPUT(mean), OUTPUT(invstd));
#define AVERAGE(tensor) ((AT(tensor, 0, flat) + AT(tensor, 1, flat)) / 8)
#define SPREAD_OF_ALL (AVERAGE(squares) - AVERAGE(sums) * AVERAGE(sums))
    EXPECT(mean, AVERAGE(sums));
    EXPECT(invstd, 1 / sqrt(SPREAD_OF_ALL + 0.5));
    EXPECT(means, 0.75 * means->values[flat] + 0.25 * AVERAGE(sums));
    EXPECT(variances, 0.75 * variances->values[flat] + 0.25 * SPREAD_OF_ALL * 8 / 7);
}
