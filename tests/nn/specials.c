/* Element-wise operators on special values and ragged lengths, where no error is allowed. */
#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_div.h"
#include "aclnnop/aclnn_eq_tensor.h"
#include "aclnnop/aclnn_gt_scalar.h"
#include "aclnnop/aclnn_hardswish.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_relu.h"
#include "aclnnop/aclnn_sign.h"
#include "aclnnop/aclnn_sqrt.h"
#include "aclnnop/aclnn_sub.h"
#include "aclnnop/aclnn_swi_glu.h"
#include "nn/tensors.h"

static const struct format {
    aclDataType dtype;
    int fraction_bits;
    double least, most; /* of the positive numbers */
} formats[] = {{ACL_FLOAT, 23, 0x1p-149, 0x1.fffffep127},
               {ACL_FLOAT16, 10, 0x1p-24, 65504},
               {ACL_BF16, 7, 0x1p-133, 0x1.fep127}};

static double round_to(const struct format *format, double value)
{
    if (!isfinite(value) || value == 0)
        return value;
    const double unit = fmax(format->least, ldexp(1, ilogb(value) - format->fraction_bits));
    const double rounded = rint(value / unit) * unit;
    return fabs(rounded) > format->most ? copysign(INFINITY, value) : rounded;
}

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* `reference` is in x and y, the elements of `a` and `b`. */
#define EXACT(name, reference, ...)                                                                \
    do {                                                                                           \
        RUN(name, __VA_ARGS__, OUTPUT(out));                                                       \
        const double *got = download(out);                                                         \
        for (int64_t i = 0; i < out->count; i++) {                                                 \
            const double x = a->values[i], y = b->values[i];                                       \
            if (!is_same(got[i], round_to(row, (float)(reference))))                               \
                fail_msg(#name " of %a and %a gives %a", x, y, got[i]);                            \
        }                                                                                          \
    } while (0)

TEST_ROWS(arithmetic_on_special_values_is_ieee, formats)
{
    const double sizes[] = {0, row->least, 3 * row->least, 0.5, 1, 3, row->most, INFINITY, NAN};
    enum {
        KINDS = 2 * COUNT(sizes)
    };
    double xs[KINDS * KINDS], ys[KINDS * KINDS];
    for (int i = 0; i < KINDS * KINDS; i++) {
        xs[i] = copysign(sizes[i / KINDS / 2], i / KINDS % 2 ? -1 : 1);
        ys[i] = copysign(sizes[i % KINDS / 2], i % 2 ? -1 : 1);
    }
    open_device();
    const struct tensor *a = tensor_of(row->dtype, SHAPE(COUNT(xs)), xs);
    const struct tensor *b = tensor_of(row->dtype, a->shape, ys), *out = tensor(a->dtype, a->shape);
    EXACT(aclnnAdd, x + y, INPUT(a), INPUT(b), real(1));
    EXACT(aclnnSub, x - y, INPUT(a), INPUT(b), real(1));
    EXACT(aclnnMul, (x * y), INPUT(a), INPUT(b));
    EXACT(aclnnDiv, x / y, INPUT(a), INPUT(b));
    EXACT(aclnnEqTensor, x == y, INPUT(a), INPUT(b));
    EXACT(aclnnMuls, x * -0.0, INPUT(a), real(-0.0));
    EXACT(aclnnMuls, NAN, INPUT(a), aclCreateScalar(&(uint32_t){UINT32_MAX}, ACL_FLOAT));
    EXACT(aclnnNeg, -x, INPUT(a));
    EXACT(aclnnAbs, fabs(x), INPUT(a));
    EXACT(aclnnSqrt, sqrt(x), INPUT(a));
    EXACT(aclnnSign, (x > 0) - (x < 0), INPUT(a));
    EXACT(aclnnRelu, x < 0 ? 0 : x, INPUT(a));
    EXACT(aclnnLeakyRelu, x > 0 ? x : x / 2, INPUT(a), real(0.5));
    EXACT(aclnnGtScalar, x > 0, INPUT(a), real(0));
    const aclScalar *low = real(-1), *high = real(2);
    EXACT(aclnnClamp, x < -1 ? -1 : x > 2 ? 2 : x, INPUT(a), low, high);
}

/* `download` also fails on a write past the end. */
TEST_ROWS(every_length_of_a_tail_is_computed, formats)
{
    open_device();
    for (int64_t length = 1; length <= 66; length++) {
        const struct tensor *a = tensor(row->dtype, SHAPE(length)), *b = tensor(a->dtype, a->shape);
        const struct tensor *out = tensor(a->dtype, a->shape);
        EXACT(aclnnMul, (x * y), INPUT(a), INPUT(b));
    }
}

static const struct tensor *cast_to(const struct tensor *x, aclDataType dtype)
{
    const struct tensor *y = tensor(dtype, x->shape);
    RUN(aclnnCast, INPUT(x), dtype, OUTPUT(y));
    return y;
}

static void expect_rounded(const struct format *format, const struct tensor *got,
                           const struct tensor *exact)
{
    const double *results = download(got), *exact_results = download(exact);
    for (int64_t i = 0; i < got->count; i++) {
        if (!is_same(results[i], round_to(format, exact_results[i])))
            fail_msg("element %d is %a, not %a rounded", (int)i, results[i], exact_results[i]);
    }
}

TEST(every_16_bit_float_is_computed_as_its_float32_is)
{
    static uint16_t bits[2 << 16];
    for (size_t i = 0; i < COUNT(bits); i++)
        bits[i] = (uint16_t)(i >> 16 ? i * 40503 : i);
    open_device();
    for (const struct format *format = formats + 1; format < formats + COUNT(formats); format++) {
        const struct tensor *x = tensor_of(format->dtype, SHAPE(COUNT(bits)), NULL);
        upload(x);
        assert_ok(
            aclrtMemcpy(x->device, sizeof(bits), bits, sizeof(bits), ACL_MEMCPY_HOST_TO_DEVICE));
        const struct tensor *gated = tensor(x->dtype, SHAPE(x->count / 2));
        const struct tensor *singles = cast_to(x, ACL_FLOAT),
                            *gated_singles = tensor(ACL_FLOAT, gated->shape);
        RUN(aclnnSwiGlu, INPUT(x), 0, OUTPUT(gated));
        RUN(aclnnSwiGlu, INPUT(singles), 0, OUTPUT(gated_singles));
        expect_rounded(format, gated, gated_singles);
        RUN(aclnnHardswish, INPUT(x), OUTPUT(x));
        RUN(aclnnHardswish, INPUT(singles), OUTPUT(singles));
        expect_rounded(format, x, singles);
    }
}
