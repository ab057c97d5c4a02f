/* The forms of operators that PyTorch's samples do not reach. */
#include "aclnnop/aclnn_add_relu.h"
#include "aclnnop/aclnn_add_v3.h"
#include "aclnnop/aclnn_aminmax_all.h"
#include "aclnnop/aclnn_apply_rotary_pos_emb.h"
#include "aclnnop/aclnn_batch_norm_reduce.h"
#include "aclnnop/aclnn_bitwise_and_scalar.h"
#include "aclnnop/aclnn_bitwise_xor_scalar.h"
#include "aclnnop/aclnn_bucketize.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_dropout_v3.h"
#include "aclnnop/aclnn_fake_quant_per_tensor_affine_cachemask.h"
#include "aclnnop/aclnn_fast_gelu.h"
#include "aclnnop/aclnn_fast_gelu_backward.h"
#include "aclnnop/aclnn_flash_attention_score.h"
#include "aclnnop/aclnn_flash_attention_score_grad.h"
#include "aclnnop/aclnn_floor_divide.h"
#include "aclnnop/aclnn_fmod_scalar.h"
#include "aclnnop/aclnn_foreach_add_list.h"
#include "aclnnop/aclnn_foreach_add_scalar.h"
#include "aclnnop/aclnn_foreach_addcdiv_scalar.h"
#include "aclnnop/aclnn_foreach_addcdiv_scalar_list.h"
#include "aclnnop/aclnn_foreach_addcmul_scalar.h"
#include "aclnnop/aclnn_foreach_div_scalar.h"
#include "aclnnop/aclnn_foreach_maximum_scalar.h"
#include "aclnnop/aclnn_foreach_minimum_scalar.h"
#include "aclnnop/aclnn_foreach_mul_scalar.h"
#include "aclnnop/aclnn_foreach_pow_scalar.h"
#include "aclnnop/aclnn_foreach_sub_list.h"
#include "aclnnop/aclnn_foreach_sub_scalar.h"
#include "aclnnop/aclnn_hardswish.h"
#include "aclnnop/aclnn_hardswish_backward.h"
#include "aclnnop/aclnn_hardtanh.h"
#include "aclnnop/aclnn_index_fill_tensor.h"
#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_logsigmoid.h"
#include "aclnnop/aclnn_masked_scale.h"
#include "aclnnop/aclnn_multinomial.h"
#include "aclnnop/aclnn_normal_out.h"
#include "aclnnop/aclnn_random.h"
#include "aclnnop/aclnn_remainder.h"
#include "aclnnop/aclnn_repeat_interleave.h"
#include "aclnnop/aclnn_replication_pad3d.h"
#include "aclnnop/aclnn_replication_pad3d_backward.h"
#include "aclnnop/aclnn_scaled_masked_softmax_backward.h"
#include "aclnnop/aclnn_searchsorted.h"
#include "aclnnop/aclnn_stateless_exponential.h"
#include "aclnnop/aclnn_x_log_y_scalar_other.h"
#include "aclnnop/aclnn_x_log_y_scalar_self.h"
#include "nn/tensors.h"

/* RUN, without the spoilt attempts: the other forms of each body have those. */
#define CALL(name, ...)                                                                            \
    do {                                                                                           \
        aclOpExecutor *planned;                                                                    \
        assert_ok(PLAN(name, &planned, __VA_ARGS__));                                              \
        assert_ok(name(NULL, 0, planned, stream));                                                 \
        assert_ok(aclrtSynchronizeStream(stream));                                                 \
    } while (0)

#define H(tensor) ((tensor)->handle)
#define X (x->values[flat])
#define Y (y->values[flat])
#define Z (z->values[flat])

static struct tensor *x, *y, *z, *out;

/* `y` is positive. */
static void set_up(aclDataType dtype)
{
    open_device();
    x = tensor_in(dtype, SHAPE(3, 8), -4, 4);
    y = tensor_in(dtype, x->shape, 1, 4);
    z = tensor_in(dtype, x->shape, -4, 4);
    out = tensor(dtype, x->shape);
}

#define GIVES(expected, name, ...)                                                                 \
    do {                                                                                           \
        CALL(name, __VA_ARGS__, H(out));                                                           \
        EXPECT(out, expected);                                                                     \
    } while (0)

#define LEAVES(expected, name, ...)                                                                \
    do {                                                                                           \
        CALL(name, __VA_ARGS__);                                                                   \
        EXPECT(x, expected);                                                                       \
        upload(x);                                                                                 \
    } while (0)

static double sigmoid(double value)
{
    return 1 / (1 + exp(-value));
}

TEST(rare_arithmetic_forms)
{
    set_up(ACL_FLOAT);
    GIVES(fmax(X + 2 * Z, 0), aclnnAddRelu, H(x), H(z), real(2));
    LEAVES(fmax(X + 2 * Z, 0), aclnnInplaceAddRelu, H(x), H(z), real(2));
    GIVES(5 + 2 * X, aclnnAddV3, real(5), H(x), real(2));
    GIVES(fmin(X, 1), aclnnClampMax, H(x), real(1));
    GIVES(floor(X / 1.5), aclnnFloorDivides, H(x), real(1.5));
    GIVES(fmod(X, 1.5), aclnnFmodScalar, H(x), real(1.5));
    GIVES(-7 - Y * floor(-7 / Y), aclnnRemainderScalarTensor, real(-7), H(y));
    GIVES(X * log(3), aclnnXLogYScalarOther, H(x), real(3));
    LEAVES(X * log(3), aclnnInplaceXLogYScalarOther, H(x), real(3));
    GIVES(3 * log(Y), aclnnXLogYScalarSelf, real(3), H(y));
    GIVES(X * Y * 0.5, aclnnMaskedScale, H(x), H(y), 0.5F);
}

TEST(rare_activation_forms)
{
    set_up(ACL_FLOAT);
    GIVES(log(sigmoid(X)), aclnnLogSigmoid, H(x));
    GIVES(X * sigmoid(1.702 * X), aclnnFastGelu, H(x));
    GIVES(X * sigmoid(1.702 * Y) * (1 + 1.702 * Y * (1 - sigmoid(1.702 * Y))),
          aclnnFastGeluBackward, H(x), H(y));
    GIVES(Z * (X < -3 ? 0 : X > 3 ? 1 : X / 3 + 0.5), aclnnHardswishBackward, H(z), H(x));
    LEAVES(X * fmin(fmax(X + 3, 0), 6) / 6, aclnnInplaceHardswish, H(x));
    LEAVES(fmin(fmax(X, -1), 2), aclnnInplaceHardtanh, H(x), real(-1), real(2));
}

TEST(rare_bitwise_forms)
{
    set_up(ACL_INT32);
    GIVES((int)X & 6, aclnnBitwiseAndScalar, H(x), whole(6));
    GIVES((int)X ^ 6, aclnnBitwiseXorScalar, H(x), whole(6));
}

#define EACH_GIVES(expected, name, ...)                                                            \
    do {                                                                                           \
        CALL(name, __VA_ARGS__, LIST(out));                                                        \
        EXPECT(out, expected);                                                                     \
    } while (0)

TEST(list_forms_whose_scalar_is_on_the_device)
{
    set_up(ACL_FLOAT);
    aclTensor *two = H(tensor_of(ACL_FLOAT, SHAPE(1), VALUES(2)));
    EACH_GIVES(X + 2 * Y, aclnnForeachAddList, LIST(x), LIST(y), two);
    EACH_GIVES(X - 2 * Y, aclnnForeachSubList, LIST(x), LIST(y), two);
    EACH_GIVES(X + 2, aclnnForeachAddScalar, LIST(x), two);
    EACH_GIVES(X - 2, aclnnForeachSubScalar, LIST(x), two);
    EACH_GIVES(X * 2, aclnnForeachMulScalar, LIST(x), two);
    EACH_GIVES(X / 2, aclnnForeachDivScalar, LIST(x), two);
    EACH_GIVES(X * X, aclnnForeachPowScalar, LIST(x), two);
    EACH_GIVES(fmax(X, 2), aclnnForeachMaximumScalar, LIST(x), two);
    EACH_GIVES(fmin(X, 2), aclnnForeachMinimumScalar, LIST(x), two);
    EACH_GIVES(X + 2 * Z * Y, aclnnForeachAddcmulScalar, LIST(x), LIST(z), LIST(y), two);
    EACH_GIVES(X + 2 * Z / Y, aclnnForeachAddcdivScalar, LIST(x), LIST(z), LIST(y), two);
    EACH_GIVES(X + 2 * Z / Y, aclnnForeachAddcdivScalarList, LIST(x), LIST(z), LIST(y), two);
}

TEST(rare_searching_and_moving_forms)
{
    set_up(ACL_FLOAT);
    const struct tensor *edges = tensor_of(ACL_FLOAT, SHAPE(3), VALUES(-1, 0, 2));
    const struct tensor *places = tensor(ACL_INT64, x->shape), *place = tensor(ACL_INT64, NO_DIMS);
    CALL(aclnnBucketize, H(x), H(edges), false, true, H(places));
    EXPECT(places, (X >= -1) + (X >= 0) + (X >= 2));
    CALL(aclnnSearchSorteds, H(edges), real(0), false, false, NULL, H(place));
    EXPECT(place, 1);
    const struct tensor *least = tensor(ACL_FLOAT, NO_DIMS), *most = tensor(ACL_FLOAT, NO_DIMS);
    CALL(aclnnAminmaxAll, H(edges), H(least), H(most));
    EXPECT(least, -1);
    EXPECT(most, 2);
    GIVES(i[1] == 2 || i[1] == 7 ? 9 : X, aclnnIndexFillTensor, H(x), 1, INTS(2, 7), real(9));

    const struct tensor *repeats = tensor_of(ACL_INT64, SHAPE(3), VALUES(1, 0, 3));
    const struct tensor *repeated = tensor(ACL_FLOAT, SHAPE(4)),
                        *sources = tensor(ACL_INT64, SHAPE(4));
    CALL(aclnnRepeatInterleave, H(edges), H(repeats), 4, H(repeated));
    EXPECT(repeated, flat ? 2 : -1);
    CALL(aclnnRepeatInterleaveTensor, H(repeats), 4, H(sources));
    EXPECT(sources, flat ? 2 : 0);

    const struct tensor *cube = tensor(ACL_FLOAT, SHAPE(1, 2, 1, 2)),
                        *padded = tensor(ACL_FLOAT, SHAPE(1, 3, 1, 3));
    CALL(aclnnReplicationPad3d, H(cube), INTS(1, 0, 0, 0, 0, 1), H(padded));
    EXPECT(padded, AT(cube, i[1] > 0, 0, i[3] > 1));
    upload(padded);
    const struct tensor *slopes = tensor(ACL_FLOAT, cube->shape);
    CALL(aclnnReplicationPad3dBackward, H(padded), H(cube), INTS(1, 0, 0, 0, 0, 1), H(slopes));
    EXPECT(slopes,
           SUM(d, 3, SUM(w, 3, (d > 0) == i[1] && (w > 1) == i[3] ? AT(padded, d, 0, w) : 0)));
}

TEST(rare_layer_forms)
{
    set_up(ACL_FLOAT);
#define MEAN (SUM(j, 8, AT(x, i[0], j)) / 8)
    CALL(aclnnFastLayerNorm, H(x), INTS(8), NULL, NULL, 0.5, H(out), NULL, NULL);
    EXPECT(out, (X - MEAN) / sqrt(SUM(k, 8, pow(AT(x, i[0], k) - MEAN, 2)) / 8 + 0.5));

    const struct tensor *scale = tensor_of(ACL_FLOAT, SHAPE(1), VALUES(0.5)),
                        *zero = tensor_of(ACL_INT32, SHAPE(1), VALUES(1));
    const struct tensor *kept = tensor(ACL_BOOL, x->shape);
    CALL(aclnnFakeQuantPerTensorAffineCachemask, H(x), H(scale), H(zero), 1, -2, 5, H(out),
         H(kept));
    EXPECT(out, fmin(fmax(nearbyint(2 * X), -3), 4) / 2);
    EXPECT(kept, nearbyint(2 * X) >= -3 && nearbyint(2 * X) <= 4);

    const struct shape heads = SHAPE(2, 3, 1, 4);
    const struct tensor *sums = tensor(ACL_FLOAT, SHAPE(3)), *squares = tensor(ACL_FLOAT, SHAPE(3));
    x = tensor(ACL_FLOAT, heads), y = tensor(ACL_FLOAT, heads), z = tensor(ACL_FLOAT, heads),
    out = tensor(ACL_FLOAT, heads);
    CALL(aclnnBatchNormReduce, H(x), H(sums), H(squares));
    EXPECT(sums, SUM(n, 2, SUM(w, 4, AT(x, n, flat, 0, w))));
    EXPECT(squares, SUM(n, 2, SUM(w, 4, pow(AT(x, n, flat, 0, w), 2))));

    const struct tensor *hidden = tensor_in(ACL_BOOL, heads, 0, 0);
    GIVES(2 * Y * (X - SUM(j, 4, x->values[flat / 4 * 4 + j] * y->values[flat / 4 * 4 + j])),
          aclnnScaledMaskedSoftmaxBackward, H(x), H(y), H(hidden), 2, false);

    CALL(aclnnApplyRotaryPosEmb, H(x), H(out), H(y), H(z), 1);
    EXPECT(x, X * Y + (i[3] < 2 ? -1 : 1) * x->values[flat ^ 2] * Z);
}

static double mean_of(const struct tensor *drawn)
{
    const double *values = download(drawn);
    return SUM(e, drawn->count, values[e]) / (double)drawn->count;
}

/* The forms for graphs take their seed and offset from the device, and give the same numbers. */
TEST(rare_random_forms)
{
    open_device();
    aclTensor *seed = H(tensor_of(ACL_INT64, SHAPE(1), VALUES(7))),
              *offset = H(tensor_of(ACL_INT64, SHAPE(1), VALUES(8)));
    x = tensor_in(ACL_FLOAT, SHAPE(4096), 2, 2), y = tensor(ACL_FLOAT, x->shape),
    z = tensor(ACL_FLOAT, x->shape);
    const struct tensor *mask = tensor(ACL_UINT8, SHAPE(4096 / 8)),
                        *small = tensor(ACL_UINT8, x->shape);
    CALL(aclnnDropoutV3, H(x), NULL, 0.5, 7, 12, H(y), H(mask));
    CALL(aclnnDropoutV3Tensor, H(x), NULL, 0.5, seed, offset, 4, H(z), H(mask));
    const double *dropped = download(y), *bits = download(mask);
    EXPECT(z, dropped[flat]);
    EXPECT(y, 4 * ((int)bits[flat / 8] >> flat % 8 & 1));
    assert_float_equal(mean_of(y), 2, 0.15);

    CALL(aclnnInplaceRandomWithoutFromTo, H(small), 7, 12);
    const double *drawn = download(small);
    assert_float_equal(mean_of(small), 127.5, 5);
    upload(small);
    CALL(aclnnInplaceRandomWithoutFromToTensor, H(small), seed, offset, 4);
    EXPECT(small, drawn[flat]);

    CALL(aclnnStatelessExponentialTensor, H(y), seed, offset, 4, 4);
    assert_float_equal(mean_of(y), 0.25, 0.02);
    CALL(aclnnNormalFloatTensor, 5, H(x), 7, 12, H(y));
    drawn = download(y);
    assert_float_equal(mean_of(y), 5, 0.15);
    assert_float_equal(SUM(e, 4096, pow(drawn[e] - 5, 2)) / 4096, 4, 0.4);
    const struct tensor *chosen = tensor(ACL_INT64, x->shape);
    CALL(aclnnMultinomialTensor, H(tensor_of(ACL_FLOAT, SHAPE(2), VALUES(1, 3))), 4096, true, seed,
         offset, 4, H(chosen));
    assert_float_equal(mean_of(chosen), 0.75, 0.03);
}

/* The later versions of attention add parameters, and without those must give what the first gives.
 */
struct attention {
    struct tensor *results[4]; /* the output, and the three gradients */
    aclTensor *q, *k, *v, *dy, *largest, *sums;
    double *expected[4];
};

static struct attention new_attention(struct shape shape, struct shape statistics)
{
    open_device();
    struct attention a = {.largest = H(tensor(ACL_FLOAT, statistics)),
                          .sums = H(tensor(ACL_FLOAT, statistics))};
    aclTensor **inputs[] = {&a.q, &a.k, &a.v, &a.dy};
    for (int each = 0; each < 4; each++) {
        *inputs[each] = H(tensor_in(ACL_FLOAT, shape, -1, 1));
        a.results[each] = tensor(ACL_FLOAT, shape);
    }
    return a;
}

static void expect_as_at_first(struct attention *a)
{
    for (int each = 0; each < 4; each++) {
        if (a->expected[each])
            EXPECT(a->results[each], a->expected[each][flat]);
        else
            a->expected[each] = download(a->results[each]);
        upload(a->results[each]);
    }
}

#define NO_MASKS NULL, NULL, NULL, NULL
#define OPTIONS(layout) 0.5, 1, INT32_MAX, INT32_MAX, 2, layout, 0, 0
#define KEPT a.largest, a.sums, NULL, H(a.results[0])
#define SLOPES H(a.results[1]), H(a.results[2]), H(a.results[3]), NULL

TEST(later_forms_of_attention)
{
    struct attention a = new_attention(SHAPE(1, 2, 5, 4), SHAPE(1, 2, 5, 8));
    CALL(aclnnFlashAttentionScore, a.q, a.k, a.v, NO_MASKS, NULL, OPTIONS("BNSD"), KEPT);
    CALL(aclnnFlashAttentionScoreGrad, a.q, a.k, a.v, a.dy, NO_MASKS, KEPT, NULL, OPTIONS("BNSD"),
         SLOPES);
    expect_as_at_first(&a);
    CALL(aclnnFlashAttentionScoreV2, a.q, a.k, a.v, NO_MASKS, NULL, NULL, NULL, OPTIONS("BNSD"), 1,
         KEPT);
    CALL(aclnnFlashAttentionScoreGradV2, a.q, a.k, a.v, a.dy, NO_MASKS, KEPT, NULL, NULL, NULL,
         OPTIONS("BNSD"), 1, SLOPES);
    expect_as_at_first(&a);
}

TEST(later_forms_of_attention_over_packed_sequences)
{
    struct attention a = new_attention(SHAPE(5, 2, 4), SHAPE(5, 2, 8));
    const aclIntArray *ends = INTS(2, 5);
    CALL(aclnnFlashAttentionVarLenScore, a.q, a.k, a.v, NO_MASKS, NULL, ends, ends, OPTIONS("TND"),
         KEPT);
    CALL(aclnnFlashAttentionUnpaddingScoreGrad, a.q, a.k, a.v, a.dy, NO_MASKS, KEPT, NULL, ends,
         ends, OPTIONS("TND"), SLOPES);
    expect_as_at_first(&a);
    CALL(aclnnFlashAttentionVarLenScoreV2, a.q, a.k, a.v, NO_MASKS, NULL, ends, ends, NULL, NULL,
         OPTIONS("TND"), 1, KEPT);
    CALL(aclnnFlashAttentionUnpaddingScoreGradV2, a.q, a.k, a.v, a.dy, NO_MASKS, KEPT, NULL, ends,
         ends, NULL, NULL, OPTIONS("TND"), 1, SLOPES);
    expect_as_at_first(&a);
    CALL(aclnnFlashAttentionVarLenScoreV5, a.q, NULL, a.k, NULL, a.v, NO_MASKS, NULL, NULL, ends,
         ends, NULL, NULL, OPTIONS("TND"), 1, NULL, KEPT);
    CALL(aclnnFlashAttentionUnpaddingScoreGradV5, a.q, NULL, a.k, NULL, a.v, a.dy, NO_MASKS, KEPT,
         NULL, NULL, ends, ends, NULL, NULL, OPTIONS("TND"), 1, NULL, H(a.results[1]), NULL,
         H(a.results[2]), NULL, H(a.results[3]), NULL, NULL);
    expect_as_at_first(&a);
}
