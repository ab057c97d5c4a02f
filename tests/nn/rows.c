/* Reductions, and operators on whole rows. */
#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_argmax.h"
#include "aclnnop/aclnn_argsort.h"
#include "aclnnop/aclnn_cumsum.h"
#include "aclnnop/aclnn_group_norm.h"
#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_mean.h"
#include "aclnnop/aclnn_norm.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "aclnnop/aclnn_softmax.h"
#include "aclnnop/aclnn_softmax_cross_entropy_with_logits.h"
#include "nn/tensors.h"

static const aclDataType floats[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

OPERATOR_TEST(aclnnReduceSum)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(batch, 4, 5));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(1, 4, 1));
    RUN(aclnnReduceSum, INPUT(x), INTS(-1, 0), true, ACL_FLOAT, OUTPUT(y));
    EXPECT(y, SUM(b, batch, SUM(c, 5, AT(x, b, i[1], c))));

    const struct tensor *total = tensor(ACL_INT64, SHAPE(1));
    RUN(aclnnReduceSum, INPUT(x), int_array(NO_DIMS), false, ACL_INT64, OUTPUT(total));
    EXPECT(total, SUM(e, x->count, trunc(x->values[e])));
    REFUSED("twice", aclnnReduceSum, INPUT(x), INTS(2, -1), true, ACL_FLOAT, OUTPUT(y));
    REFUSED("dtype is int4", aclnnReduceSum, INPUT(x), INTS(0, 2), true, ACL_INT4, OUTPUT(y));
}

OPERATOR_TEST(aclnnMean)
{
    const struct tensor *x = tensor(ACL_DOUBLE, SHAPE(2, batch, 7));
    const struct tensor *y = tensor(ACL_DOUBLE, SHAPE(2, 7));
    RUN(aclnnMean, INPUT(x), INTS(1), false, ACL_DOUBLE, OUTPUT(y));
    EXPECT(y, SUM(b, batch, AT(x, i[0], b, i[1])) / (double)batch);
}

OPERATOR_TEST(aclnnNorm)
{
    const struct tensor *x =
        tensor_of(ACL_FLOAT, SHAPE(batch, 3), VALUES(1, -2, 3, 0, -4, 1, 2, 2, -1));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch));
    for (int halves = 1; halves <= 6; halves++) {
        const double p = halves / 2.0;
        RUN(aclnnNorm, INPUT(x), real(p), INTS(1), false, OUTPUT(y));
        EXPECT(y, pow(SUM(c, 3, pow(fabs(AT(x, i[0], c)), p)), 1 / p));
    }
    RUN(aclnnNorm, INPUT(x), real(INFINITY), INTS(1), false, OUTPUT(y));
    EXPECT(y, VALUES(3, 4, 2)[flat]);
    RUN(aclnnNorm, INPUT(x), real(-INFINITY), INTS(1), false, OUTPUT(y));
    EXPECT(y, VALUES(1, 0, 1)[flat]);
    RUN(aclnnNorm, INPUT(x), real(0), INTS(1), false, OUTPUT(y));
    EXPECT(y, VALUES(3, 2, 3)[flat]);
}

OPERATOR_TEST(aclnnArgMax)
{
    const struct tensor *x = tensor_of(
        ACL_FLOAT, SHAPE(batch, 3), VALUES(1, 5, 5, -INFINITY, -INFINITY, -INFINITY, 9, NAN, NAN));
    const struct tensor *y = tensor(ACL_INT32, SHAPE(batch, 1));
    RUN(aclnnArgMax, INPUT(x), 1, true, OUTPUT(y));
    EXPECT(y, VALUES(1, 0, 1)[flat]);

    const struct tensor *integers = tensor_of(ACL_INT8, SHAPE(2, 2), VALUES(-1, -4, -2, -3));
    const struct tensor *z = tensor(ACL_INT64, SHAPE(2));
    RUN(aclnnArgMax, INPUT(integers), 0, false, OUTPUT(z));
    EXPECT(z, flat);
    REFUSED("is empty", aclnnArgMax, INPUT(tensor(ACL_FLOAT, SHAPE(0, 2))), 0, false, OUTPUT(z));
}

TEST(long_rows_are_reduced_in_segments)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, 140000));
    const struct tensor *sums = tensor(ACL_FLOAT, SHAPE(2)), *places = tensor(ACL_INT64, SHAPE(2));
    x->values[70001] = x->values[139999] = x->values[279999] = 9;
    upload(x);
    RUN(aclnnReduceSum, INPUT(x), INTS(1), false, ACL_FLOAT, OUTPUT(sums));
    EXPECT(sums, SUM(c, 140000, x->values[flat * 140000 + c]));
    RUN(aclnnArgMax, INPUT(x), 1, false, OUTPUT(places));
    EXPECT(places, flat ? 139999 : 70001);
}

OPERATOR_TEST(aclnnCumsum)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 9, 2));
    const struct tensor *y = tensor(ACL_INT32, x->shape);
    RUN(aclnnCumsum, INPUT(x), 1, ACL_INT32, OUTPUT(y));
    EXPECT(y, SUM(r, i[1] + 1, trunc(AT(x, i[0], r, i[2]))));
    RUN(aclnnCumsum, INPUT(x), -2, ACL_FLOAT, OUTPUT(x));
    EXPECT(x, SUM(r, i[1] + 1, AT(x, i[0], r, i[2])));
    REFUSED("must have float32", aclnnCumsum, INPUT(x), 1, ACL_FLOAT, OUTPUT(y));
}

/* The element of a column that has exactly `place` others before it, ties in their own order. */
static int64_t sorted_at(const struct tensor *x, int64_t place, int64_t column, double sign)
{
    const int64_t length = x->shape.dims[0];
    int64_t e = 0;
    while (place != SUM(r, length,
                        sign * AT(x, r, column) < sign * AT(x, e, column) ||
                            (AT(x, r, column) == AT(x, e, column) && r < e)))
        e++;
    return e;
}

OPERATOR_TEST(aclnnArgsort)
{
    for (int variant = 0; variant < 4; variant++) {
        const struct tensor *x = tensor(variant / 2 ? ACL_FLOAT16 : ACL_INT32, SHAPE(20, batch));
        const struct tensor *y = tensor(ACL_INT64, x->shape);
        RUN(aclnnArgsort, INPUT(x), 0, variant % 2, OUTPUT(y));
        EXPECT(y, sorted_at(x, i[0], i[1], variant % 2 ? -1 : 1));
    }
}

OPERATOR_TEST(aclnnSoftmax)
{
    static const aclDataType dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE};
    for (size_t type = 0; type < COUNT(dtypes); type++) {
        const struct tensor *x = tensor(dtypes[type], SHAPE(batch, 19, 3));
        const struct tensor *y = tensor(x->dtype, x->shape);
        RUN(aclnnSoftmax, INPUT(x), 1, OUTPUT(y));
        EXPECT(y, exp(x->values[flat]) / SUM(r, 19, exp(AT(x, i[0], r, i[2]))));
    }
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(3), VALUES(1000, -INFINITY, 1000));
    RUN(aclnnSoftmax, INPUT(x), -1, OUTPUT(x));
    EXPECT(x, flat == 1 ? 0 : 0.5);
}

OPERATOR_TEST(aclnnSoftmaxCrossEntropyWithLogits)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 11));
    const struct tensor *labels = tensor_in(ACL_FLOAT, x->shape, 0, 1);
    const struct tensor *loss = tensor(ACL_FLOAT, SHAPE(batch)),
                        *back = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnSoftmaxCrossEntropyWithLogits, INPUT(x), OUTPUT(labels), OUTPUT(loss), OUTPUT(back));
#define SOFTMAX(column) (exp(AT(x, i[0], column)) / SUM(e, 11, exp(AT(x, i[0], e))))
    EXPECT(loss, -SUM(c, 11, AT(labels, i[0], c) * log(SOFTMAX(c))));
    EXPECT(back, SOFTMAX(i[1]) - labels->values[flat]);
#undef SOFTMAX
}

TEST(cross_entropy_ignores_a_common_offset)
{
    open_device();
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(1, 2), VALUES(-0x1p100, -0x1p100));
    const struct tensor *labels = tensor_of(ACL_FLOAT, x->shape, VALUES(1, 0));
    const struct tensor *loss = tensor(ACL_FLOAT, SHAPE(1)), *back = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnSoftmaxCrossEntropyWithLogits, INPUT(x), INPUT(labels), OUTPUT(loss), OUTPUT(back));
    EXPECT(loss, M_LN2);
}

OPERATOR_TEST(aclnnRotaryPositionEmbedding)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2, 3, 10));
    const struct tensor *c = tensor(ACL_FLOAT, SHAPE(1, 2, 1, 10)),
                        *s = tensor(ACL_FLOAT, c->shape);
    const struct tensor *y = tensor(ACL_FLOAT, x->shape);
    const double *v = x->values;
    RUN(aclnnRotaryPositionEmbedding, INPUT(x), INPUT(c), OUTPUT(s), 0, OUTPUT(y));
    EXPECT(y,
           v[flat] * element(c, i, 4) + (i[3] < 5 ? -v[flat + 5] : v[flat - 5]) * element(s, i, 4));
    RUN(aclnnRotaryPositionEmbedding, INPUT(x), INPUT(c), INPUT(s), 1, OUTPUT(x));
    EXPECT(x,
           v[flat] * element(c, i, 4) + (i[3] % 2 ? v[flat - 1] : -v[flat + 1]) * element(s, i, 4));
    REFUSED_WITH(ACLNN_ERR_INNER_TILING_ERROR, "mode is 2", aclnnRotaryPositionEmbedding, INPUT(x),
                 INPUT(c), INPUT(s), 2, OUTPUT(y));
}

/* Statistics of the run of `length` values that holds position `flat`. */

static double mean_around(const double *values, int64_t flat, int64_t length)
{
    return SUM(e, length, values[flat / length * length + e]) / (double)length;
}

static double rstd_around(const double *values, int64_t flat, int64_t length, bool centred)
{
    const double mean = centred ? mean_around(values, flat, length) : 0;
    const double squares = SUM(e, length, pow(values[flat / length * length + e] - mean, 2));
    return 1 / sqrt(squares / (double)length + 0.25);
}

static double standardized(const double *values, int64_t flat, int64_t length)
{
    return (values[flat] - mean_around(values, flat, length)) *
           rstd_around(values, flat, length, true);
}

OPERATOR_TEST(aclnnLayerNorm)
{
    for (size_t type = 0; type < COUNT(floats); type++) {
        const struct tensor *x = tensor(floats[type], SHAPE(batch, 4, 9));
        const struct tensor *gain = tensor(x->dtype, SHAPE(4, 9)),
                            *bias = tensor(x->dtype, gain->shape);
        const struct tensor *y = tensor(x->dtype, x->shape);
        const struct tensor *mean = tensor(ACL_FLOAT, SHAPE(batch, 1, 1));
        const struct tensor *rstd = tensor(ACL_FLOAT, mean->shape);
        RUN(aclnnLayerNorm, INPUT(x), INTS(4, 9), OPTIONAL(gain), OPTIONAL(bias), 0.25, OUTPUT(y),
            OPTIONAL(mean), OPTIONAL(rstd));
        EXPECT(y, standardized(x->values, flat, 36) * element(gain, i, 3) + element(bias, i, 3));
        EXPECT(mean, mean_around(x->values, flat * 36, 36));
        EXPECT(rstd, rstd_around(x->values, flat * 36, 36, true));
        RUN(aclnnLayerNorm, INPUT(x), INTS(9), NULL, NULL, 0.25, OUTPUT(x), NULL, NULL);
        EXPECT(x, standardized(x->values, flat, 9));
        REFUSED("does not end in [4]", aclnnLayerNorm, INPUT(x), INTS(4), NULL, NULL, 0, OUTPUT(y),
                NULL, NULL);
    }
}

OPERATOR_TEST(aclnnGroupNorm)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 6, 2, 5));
    const struct tensor *gain = tensor(ACL_FLOAT, SHAPE(6)), *bias = tensor(ACL_FLOAT, SHAPE(6));
    const struct tensor *y = tensor(ACL_FLOAT, x->shape),
                        *mean = tensor(ACL_FLOAT, SHAPE(batch, 2));
    const struct tensor *rstd = tensor(ACL_FLOAT, mean->shape);
    RUN(aclnnGroupNorm, INPUT(x), OPTIONAL(gain), OPTIONAL(bias), batch, 6, 10, 2, 0.25, OUTPUT(y),
        OUTPUT(mean), OUTPUT(rstd));
    EXPECT(y, standardized(x->values, flat, 30) * AT(gain, i[1]) + AT(bias, i[1]));
    EXPECT(mean, mean_around(x->values, flat * 30, 30));
    EXPECT(rstd, rstd_around(x->values, flat * 30, 30, true));
    /* The statistics may overlap: nothing is computed through them. */
    RUN(aclnnGroupNorm, INPUT(x), NULL, NULL, batch, 6, 10, 2, 0.25, OUTPUT(x), OUTPUT(mean),
        OUTPUT(mean));
    EXPECT(x, standardized(x->values, flat, 30));
    REFUSED("do not make 4 groups", aclnnGroupNorm, INPUT(x), NULL, NULL, batch, 6, 10, 4, 0.25,
            OUTPUT(y), OUTPUT(mean), OUTPUT(rstd));
    REFUSED("eps is 0", aclnnGroupNorm, INPUT(x), NULL, NULL, batch, 6, 10, 2, 0, OUTPUT(y),
            OUTPUT(mean), OUTPUT(rstd));
}

OPERATOR_TEST(aclnnRmsNorm)
{
    for (size_t type = 0; type < COUNT(floats); type++) {
        const struct tensor *x = tensor(floats[type], SHAPE(batch, 20, 33));
        const struct tensor *gain = tensor(ACL_FLOAT, SHAPE(33)), *y = tensor(x->dtype, x->shape);
        const struct tensor *rstd =
            tensor(ACL_FLOAT, type ? SHAPE(batch, 20, 1) : SHAPE(batch, 20));
        RUN(aclnnRmsNorm, INPUT(x), OUTPUT(gain), 0.25, OUTPUT(y), OUTPUT(rstd));
        EXPECT(y, x->values[flat] * rstd_around(x->values, flat, 33, false) * AT(gain, i[2]));
        EXPECT(rstd, rstd_around(x->values, flat * 33, 33, false));
        REFUSED_WITH(ACLNN_ERR_INNER_TILING_ERROR, "does not end in", aclnnRmsNorm, INPUT(x),
                     INPUT(tensor(ACL_FLOAT, SHAPE(20))), 0, OUTPUT(y), OUTPUT(rstd));
    }
}

OPERATOR_TEST(aclnnAddRmsNorm)
{
    const struct tensor *a = tensor(ACL_FLOAT16, SHAPE(batch, 40)), *b = tensor(a->dtype, a->shape);
    const struct tensor *gain = tensor(a->dtype, SHAPE(40));
    const struct tensor *rstd = tensor(ACL_FLOAT, SHAPE(batch, 1));
    /* Both inputs are overwritten. */
    RUN(aclnnAddRmsNorm, INPUT(a), OUTPUT(b), OUTPUT(gain), 0.25, OUTPUT(b), OUTPUT(rstd),
        OUTPUT(a));
    EXPECT(a, a->values[flat] + b->values[flat]);
    const double *sum = download(a);
    EXPECT(b, sum[flat] * rstd_around(sum, flat, 40, false) * AT(gain, i[1]));
    EXPECT(rstd, rstd_around(sum, flat * 40, 40, false));
}

TEST(the_sum_of_add_rms_norm_may_overwrite_gamma)
{
    open_device();
    const struct tensor *a = tensor(ACL_FLOAT, SHAPE(1, 40)), *b = tensor(a->dtype, a->shape);
    const struct tensor *shared = tensor(a->dtype, a->shape), *y = tensor(a->dtype, a->shape);
    const struct tensor *rstd = tensor(ACL_FLOAT, SHAPE(1, 1));
    aclTensor *gain = describe(shared, a->dtype, ACL_FORMAT_ND, SHAPE(40), (int64_t[]){1}, 0);
    RUN(aclnnAddRmsNorm, INPUT(a), INPUT(b), gain, 0.25, OUTPUT(y), OUTPUT(rstd), OUTPUT(shared));
    const double *sum = download(shared);
    EXPECT(y, sum[flat] * rstd_around(sum, flat, 40, false) * shared->values[flat]);
}
