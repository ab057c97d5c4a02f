/* Element-wise operators. */
#include <complex.h>

#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_div.h"
#include "aclnnop/aclnn_elu.h"
#include "aclnnop/aclnn_eq_tensor.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_gelu.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_gt_scalar.h"
#include "aclnnop/aclnn_hardsigmoid.h"
#include "aclnnop/aclnn_hardswish.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_pow.h"
#include "aclnnop/aclnn_pow_tensor_tensor.h"
#include "aclnnop/aclnn_relu.h"
#include "aclnnop/aclnn_sigmoid.h"
#include "aclnnop/aclnn_sign.h"
#include "aclnnop/aclnn_silu.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_softplus.h"
#include "aclnnop/aclnn_sqrt.h"
#include "aclnnop/aclnn_sub.h"
#include "aclnnop/aclnn_swi_glu.h"
#include "aclnnop/aclnn_tanh.h"
#include "aclnnop/aclnn_threshold.h"
#include "nn/tensors.h"

static const aclDataType floats[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};
static const aclDataType reals[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE};
static const aclDataType numbers[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16,  ACL_DOUBLE,
                                      ACL_INT8,  ACL_INT16,   ACL_INT32, ACL_INT64};
static const aclDataType common[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT32, ACL_INT64};

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double hard_sigmoid(double x)
{
    return fmin(1, fmax(0, x / 6 + 0.5));
}

static double gelu(double x, bool approximate)
{
    const double gate =
        approximate ? tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3))) : erf(x / sqrt(2));
    return x * (1 + gate) / 2;
}

/*
 * Tests one operator for each of `dtypes`. The arguments name the tensors `a`, `b` (which
 * broadcasts) and `out`, which is `a` in a second round. `result` is the one that is written, with
 * `reference` of x and y.
 */
#define ELEMENTWISE(name, dtypes, least, result, reference, ...)                                   \
    OPERATOR_TEST(name)                                                                            \
    {                                                                                              \
        for (size_t variant = 0; variant < 2 * COUNT(dtypes); variant++) {                         \
            const aclDataType dtype = (dtypes)[variant / 2];                                       \
            const struct tensor *a = tensor_in(dtype, SHAPE(batch, 2, 37), least, 4);              \
            const struct tensor *b = tensor_in(dtype, SHAPE(2, 1), 1, 3);                          \
            const struct tensor *out = variant % 2 ? a : tensor(dtype, a->shape);                  \
            double x, y;                                                                           \
            RUN(name, __VA_ARGS__);                                                                \
            EXPECT(result, (x = a->values[flat], y = element(b, i, 3), (void)x, (void)y,           \
                            (void)out, reference));                                                \
        }                                                                                          \
    }

#define UNARY(name, dtypes, least, reference)                                                      \
    ELEMENTWISE(name, dtypes, least, out, reference, INPUT(a), OUTPUT(out))

UNARY(aclnnAbs, numbers, -4, fabs(x))
UNARY(aclnnNeg, common, -4, -x)
UNARY(aclnnSign, common, -4, x > 0 ? 1 : x < 0 ? -1 : 0)
UNARY(aclnnRelu, common, -4, fmax(x, 0))
UNARY(aclnnExp, reals, -4, exp(x))
UNARY(aclnnLog, reals, -1, log(x))
UNARY(aclnnSqrt, reals, -1, sqrt(x))
UNARY(aclnnSin, reals, -4, sin(x))
UNARY(aclnnCos, reals, -4, cos(x))
UNARY(aclnnTanh, floats, -4, tanh(x))
UNARY(aclnnSigmoid, floats, -4, sigmoid(x))
UNARY(aclnnSilu, floats, -4, (x * sigmoid(x)))
UNARY(aclnnHardsigmoid, floats, -4, hard_sigmoid(x))
UNARY(aclnnHardswish, floats, -4, (x * hard_sigmoid(x)))
UNARY(aclnnGelu, floats, -4, gelu(x, true))

ELEMENTWISE(aclnnGeluV2, floats, -4, out, gelu(x, true), INPUT(a), 1, OUTPUT(out))
ELEMENTWISE(aclnnLeakyRelu, floats, -4, out, x > 0 ? x : x / 10, INPUT(a), real(0.1), OUTPUT(out))
ELEMENTWISE(aclnnElu, floats, -4, out, x > 0 ? 3 * x : 3 * 2 * (exp(x / 2) - 1), INPUT(a), real(2),
            real(3), real(0.5), OUTPUT(out))
ELEMENTWISE(aclnnSoftplus, floats, -4, out, 2 * x > 3 ? x : log(1 + exp(2 * x)) / 2, INPUT(a),
            real(2), real(3), OUTPUT(out))

ELEMENTWISE(aclnnAdd, numbers, -4, out, x + 3 * y, INPUT(a), INPUT(b), whole(3), OUTPUT(out))
ELEMENTWISE(aclnnSub, numbers, -4, out, y - 3 * x, INPUT(b), INPUT(a), whole(3), OUTPUT(out))
ELEMENTWISE(aclnnMul, numbers, -4, out, (x * y), INPUT(a), INPUT(b), OUTPUT(out))
ELEMENTWISE(aclnnMuls, numbers, -4, out, x * -5, INPUT(a), whole(-5), OUTPUT(out))
ELEMENTWISE(aclnnDiv, reals, -4, out, x / y, INPUT(a), INPUT(b), OUTPUT(out))
ELEMENTWISE(aclnnPowScalarTensor, numbers, 0, out, pow(3, x), whole(3), INPUT(a), OUTPUT(out))
ELEMENTWISE(aclnnEqTensor, numbers, 0, out, x == y, INPUT(a), INPUT(b), OUTPUT(out))
ELEMENTWISE(aclnnGtScalar, numbers, -4, out, x > 1, INPUT(a), whole(1), OUTPUT(out))
ELEMENTWISE(aclnnClampMin, numbers, -4, out, fmax(x, 1), INPUT(a), whole(1), OUTPUT(out))

ELEMENTWISE(aclnnInplaceExp, reals, -4, a, exp(x), INPUT(a))
ELEMENTWISE(aclnnInplaceCos, reals, -4, a, cos(x), INPUT(a))
ELEMENTWISE(aclnnInplaceSin, floats, -4, a, sin(x), INPUT(a))
ELEMENTWISE(aclnnInplaceAdd, numbers, -4, a, x + 2 * y, INPUT(a), OUTPUT(b), whole(2))
ELEMENTWISE(aclnnInplaceAdds, numbers, -4, a, x + 6, INPUT(a), whole(3), whole(2))
ELEMENTWISE(aclnnInplaceSub, numbers, -4, a, x - 2 * y, INPUT(a), OUTPUT(b), whole(2))
ELEMENTWISE(aclnnInplaceSubs, numbers, -4, a, x - 6, INPUT(a), whole(3), whole(2))
ELEMENTWISE(aclnnInplaceMul, numbers, -4, a, (x * y), INPUT(a), OUTPUT(b))
ELEMENTWISE(aclnnInplaceMuls, reals, -4, a, x * 0.3, INPUT(a), real(0.3))
ELEMENTWISE(aclnnInplaceDiv, reals, -4, a, x / y, INPUT(a), OUTPUT(b))
ELEMENTWISE(aclnnInplaceDivs, reals, -4, a, x / 3, INPUT(a), whole(3))
ELEMENTWISE(aclnnInplacePowTensorTensor, numbers, 0, a, pow(x, y), INPUT(a), OUTPUT(b))
ELEMENTWISE(aclnnInplaceClampMax, numbers, -4, a, fmin(x, 1), INPUT(a), whole(1))
ELEMENTWISE(aclnnInplaceThreshold, common, -4, a, x > 1 ? x : 7, INPUT(a), whole(1), whole(7))

OPERATOR_TEST(aclnnGeluV2_exact)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 50)), *y = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnGeluV2, INPUT(x), 0, OUTPUT(y));
    EXPECT(y, gelu(x->values[flat], false));
    REFUSED("approximate is 2", aclnnGeluV2, INPUT(x), 2, OUTPUT(y));
}

OPERATOR_TEST(aclnnClamp)
{
    const aclScalar *const lows[] = {NULL, real(-1)}, *const highs[] = {NULL, real(2)};
    for (int bounds = 0; bounds < 4; bounds++) {
        const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 9)),
                            *y = tensor(ACL_FLOAT, x->shape);
        RUN(aclnnClamp, INPUT(x), lows[bounds / 2], highs[bounds % 2], OUTPUT(y));
        EXPECT(y, fmin(fmax(x->values[flat], bounds / 2 ? -1 : -9), bounds % 2 ? 2 : 9));
    }
}

OPERATOR_TEST(aclnnSwiGlu)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, 5));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 2, 5));
    RUN(aclnnSwiGlu, INPUT(x), -2, OUTPUT(y));
    EXPECT(y, element(x, i, 3) * sigmoid(element(x, i, 3)) * AT(x, i[0], i[1] + 2, i[2]));
    REFUSED("cannot be halved", aclnnSwiGlu, INPUT(x), 2, OUTPUT(y));
}

OPERATOR_TEST(aclnnGeGluV3)
{
    for (int variant = 0; variant < 4; variant++) {
        const int approximate = variant % 2, gate = variant / 2 * 6;
        const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 12));
        const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 6)),
                            *g = tensor(ACL_FLOAT, y->shape);
        RUN(aclnnGeGluV3, INPUT(x), 1, approximate, !gate, OUTPUT(y), OUTPUT(g));
        EXPECT(g, gelu(AT(x, i[0], i[1] + gate), approximate));
        EXPECT(y, gelu(AT(x, i[0], i[1] + gate), approximate) * AT(x, i[0], i[1] + 6 - gate));
    }
}

/* The product is rounded to the promoted type, whatever the output could hold. */
static const struct {
    aclDataType first, second;
    double x, y, product;
} promotions[] = {
    {ACL_INT8, ACL_INT8, 100, 2, -56},
    {ACL_INT8, ACL_UINT8, -100, 200, -20000},
    {ACL_INT16, ACL_INT32, 30000, 30000, 9e8},
    {ACL_INT64, ACL_INT64, 0x1p62, 4, 0},
    {ACL_BOOL, ACL_INT8, 1, -7, -7},
    {ACL_BOOL, ACL_BOOL, 1, 1, 1},
    {ACL_INT64, ACL_FLOAT16, 2049, 1, 2048},
    {ACL_INT8, ACL_FLOAT16, 127, 17, 2160},
    {ACL_FLOAT16, ACL_BF16, 1025, 129, 132225},
    {ACL_FLOAT16, ACL_FLOAT16, 1024, 1024, INFINITY},
    {ACL_INT32, ACL_FLOAT, 16777217, 1, 16777216},
    {ACL_FLOAT, ACL_DOUBLE, 3, 16777217, 50331651},
};

TEST_ROWS(promotion, promotions)
{
    open_device();
    const struct tensor *x = tensor_of(row->first, SHAPE(1), &row->x);
    const struct tensor *y = tensor_of(row->second, NO_DIMS, &row->y);
    const struct tensor *out = tensor(ACL_DOUBLE, SHAPE(1, 1));
    RUN(aclnnMul, INPUT(x), INPUT(y), OUTPUT(out));
    EXPECT(out, row->product);
}

OPERATOR_TEST(integers_give_floats)
{
    const struct tensor *x = tensor_in(ACL_INT32, SHAPE(batch, 8), 1, 9);
    const struct tensor *y = tensor_in(ACL_UINT8, SHAPE(8), 1, 9),
                        *out = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnDiv, INPUT(x), INPUT(y), OUTPUT(out));
    EXPECT(out, x->values[flat] / y->values[i[1]]);
    RUN(aclnnMuls, INPUT(x), real(0.5), OUTPUT(out));
    EXPECT(out, x->values[flat] / 2);
    RUN(aclnnSqrt, INPUT(x), OUTPUT(out));
    EXPECT(out, sqrt(x->values[flat]));
}

TEST(a_bound_may_lie_beyond_the_tensors_type)
{
    open_device();
    const aclDataType dtypes[] = {ACL_UINT8, ACL_INT8, ACL_INT16, ACL_INT32};
    const aclScalar *low = whole(0), *high = whole(INT64_MAX);
    for (size_t type = 0; type < COUNT(dtypes); type++) {
        const struct tensor *x = tensor(dtypes[type], SHAPE(40)), *y = tensor(x->dtype, x->shape);
        RUN(aclnnClamp, INPUT(x), low, high, OUTPUT(y));
        EXPECT(y, fmax(x->values[flat], 0));
        RUN(aclnnGtScalar, INPUT(x), whole(INT64_MIN), OUTPUT(y));
        EXPECT(y, 1);
    }
}

TEST(bytes_compare_by_their_own_sign)
{
    open_device();
    const struct tensor *plain = tensor_of(ACL_UINT8, SHAPE(4), VALUES(0, 127, 128, 255));
    const struct tensor *with_sign = tensor_of(ACL_INT8, SHAPE(4), VALUES(0, 127, -128, -1));
    const struct tensor *flags = tensor(ACL_BOOL, SHAPE(4));
    RUN(aclnnGtScalar, INPUT(plain), whole(127), OUTPUT(flags));
    EXPECT(flags, flat >= 2);
    RUN(aclnnGtScalar, INPUT(with_sign), whole(-1), OUTPUT(flags));
    EXPECT(flags, flat < 2);
    RUN(aclnnGtScalar, INPUT(plain), whole(256), OUTPUT(flags));
    EXPECT(flags, 0);
    RUN(aclnnEqTensor, INPUT(plain), INPUT(with_sign), OUTPUT(flags));
    EXPECT(flags, flat < 2);
}

TEST(extreme_values)
{
    open_device();
    const struct tensor *x =
        tensor_of(ACL_FLOAT, SHAPE(5), VALUES(-INFINITY, -200, 200, INFINITY, NAN));
    const struct tensor *y = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnSigmoid, INPUT(x), OUTPUT(y));
    EXPECT(y, VALUES(0, 0, 1, 1, NAN)[flat]);
    RUN(aclnnSoftplus, INPUT(x), real(1), real(1000), OUTPUT(y));
    EXPECT(y, VALUES(0, 0, 200, INFINITY, NAN)[flat]);
    RUN(aclnnRelu, INPUT(x), OUTPUT(y));
    EXPECT(y, VALUES(0, 0, 200, INFINITY, NAN)[flat]);
    RUN(aclnnClampMin, INPUT(x), real(1), OUTPUT(y));
    EXPECT(y, VALUES(1, 1, 200, INFINITY, NAN)[flat]);
}

static double part(double complex value, int64_t which)
{
    return which ? cimag(value) : creal(value);
}

TEST(complex_numbers)
{
    open_device();
    for (int wide = 0; wide < 2; wide++) {
        const aclDataType real_type = wide ? ACL_DOUBLE : ACL_FLOAT;
        const aclDataType dtype = wide ? ACL_COMPLEX128 : ACL_COMPLEX64;
        const struct tensor *x = tensor_in(real_type, SHAPE(6, 2), 1, 3);
        const struct tensor *y = tensor(real_type, x->shape), *r = tensor(ACL_FLOAT16, SHAPE(6));
        aclTensor *in = describe(x, dtype, ACL_FORMAT_ND, SHAPE(6), NULL, 0);
        aclTensor *out = describe(y, dtype, ACL_FORMAT_ND, SHAPE(6), NULL, 0);
#define Z (AT(x, i[0], 0) + I * AT(x, i[0], 1))
        RUN(aclnnMul, in, in, out);
        EXPECT(y, part(Z * Z, i[1]));
        RUN(aclnnDiv, INPUT(r), in, out);
        EXPECT(y, part(AT(r, i[0]) / Z, i[1]));
        RUN(aclnnLog, in, out);
        EXPECT(y, part(clog(Z), i[1]));
#undef Z
    }
}

OPERATOR_TEST(broadcasting_at_rank_8)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, 1, batch, 1, 2, 1, 5, 1));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(2, 1, 2, 2, 3, 1, 4));
    const struct tensor *out = tensor(ACL_FLOAT, SHAPE(2, 2, batch, 2, 2, 3, 5, 4));
    RUN(aclnnAdd, INPUT(x), INPUT(y), real(1), OUTPUT(out));
    EXPECT(out, element(x, i, 8) + element(y, i, 8));
    REFUSED("must have", aclnnInplaceMul, INPUT(y), INPUT(x));
}

OPERATOR_TEST(large_tensors_are_shared_out)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 30011));
    const struct tensor *y = tensor(ACL_INT8, SHAPE(30011)), *out = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnMul, INPUT(x), INPUT(y), OUTPUT(out));
    EXPECT(out, x->values[flat] * y->values[i[1]]);
}

TEST(inputs_are_read_before_an_overlapping_output_is_written)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(5000));
    RUN(aclnnNeg, describe(x, ACL_FLOAT, ACL_FORMAT_ND, SHAPE(4999), NULL, 0),
        describe(x, ACL_FLOAT, ACL_FORMAT_ND, SHAPE(4999), NULL, 1));
    EXPECT(x, flat ? -x->values[flat - 1] : x->values[0]);
}

TEST(backward_diagonal_and_misaligned_views)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(40, 40)), *y = tensor(ACL_FLOAT, SHAPE(40));
    const struct tensor *room = tensor(ACL_FLOAT, SHAPE(41));
    aclTensor *odd = describe(room, ACL_FLOAT, ACL_FORMAT_ND, y->shape, NULL, 0);
    assert_ok(aclSetRawTensorAddr(odd, room->device + 1));
    RUN(aclnnNeg, describe(x, ACL_FLOAT, ACL_FORMAT_ND, y->shape, (int64_t[]){-41}, 1599), odd);
    RUN(aclnnNeg, odd, OUTPUT(y));
    EXPECT(y, AT(x, 39 - flat, 39 - flat));
}

TEST(elementwise_refusals)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, 3)), *half = tensor(ACL_FLOAT16, x->shape);
    const struct tensor *wide = tensor(ACL_UINT32, x->shape), *pair = tensor(ACL_FLOAT, SHAPE(2));
    REFUSED("self has shape [2, 3] and other has shape [2], which do not broadcast", aclnnMul,
            INPUT(x), INPUT(pair), OUTPUT(x));
    REFUSED("other has dtype uint32", aclnnMul, INPUT(x), INPUT(wide), OUTPUT(x));
    REFUSED("out has dtype float16, but must have float32", aclnnAbs, INPUT(x), OUTPUT(half));
    REFUSED("out is written, but has a stride of 0", aclnnAbs, INPUT(x),
            describe(x, ACL_FLOAT, ACL_FORMAT_ND, x->shape, (int64_t[]){0, 1}, 0));
    REFUSED("format 3", aclnnAbs, describe(x, ACL_FLOAT, ACL_FORMAT_NC1HWC0, x->shape, NULL, 0),
            OUTPUT(x));
    REFUSED("impossible", aclnnAbs, describe(x, ACL_FLOAT, ACL_FORMAT_ND, SHAPE(-1), NULL, 0),
            OUTPUT(x));
    REFUSED("impossible", aclnnAbs,
            describe(x, ACL_FLOAT, ACL_FORMAT_ND, x->shape, (int64_t[]){INT64_MIN, 1}, 0),
            OUTPUT(x));
    REFUSED("promote to complex64", aclnnClampMin, INPUT(x),
            aclCreateScalar((float[]){1, 1}, ACL_COMPLEX64), OUTPUT(x));
    /* A NULL is reported before a wrong type that comes earlier. */
    REFUSED_WITH(ACLNN_ERR_PARAM_NULLPTR, "out is NULL", aclnnMul, INPUT(wide), INPUT(x), NULL);
}
