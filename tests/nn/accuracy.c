/* The float32 functions beside libm's doubles, over all exponents and the special values. */
#include <float.h>
#include <string.h>

#include "aclnnop/aclnn_acos.h"
#include "aclnnop/aclnn_acosh.h"
#include "aclnnop/aclnn_asin.h"
#include "aclnnop/aclnn_asinh.h"
#include "aclnnop/aclnn_atan.h"
#include "aclnnop/aclnn_atanh.h"
#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_cosh.h"
#include "aclnnop/aclnn_elu.h"
#include "aclnnop/aclnn_erf.h"
#include "aclnnop/aclnn_erfc.h"
#include "aclnnop/aclnn_erfinv.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_exp2.h"
#include "aclnnop/aclnn_expm1.h"
#include "aclnnop/aclnn_fmod_tensor.h"
#include "aclnnop/aclnn_gelu.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_log10.h"
#include "aclnnop/aclnn_log1p.h"
#include "aclnnop/aclnn_log2.h"
#include "aclnnop/aclnn_pow.h"
#include "aclnnop/aclnn_pow_tensor_tensor.h"
#include "aclnnop/aclnn_silu.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_sinh.h"
#include "aclnnop/aclnn_softplus.h"
#include "aclnnop/aclnn_tan.h"
#include "aclnnop/aclnn_tanh.h"
#include "nn/tensors.h"

enum {
    SAMPLES = 1 << 17,
    ZEROS_OF_SINES = 1 << 15
};

/* Neighbours differ widely, so that common and rare arguments meet in one vector. */
static const struct tensor *arguments(void)
{
    static double values[SAMPLES] = {0,       -0.0,     INFINITY, -INFINITY,    NAN,
                                     FLT_MAX, -FLT_MAX, FLT_MIN,  FLT_TRUE_MIN, 1,
                                     88.72F,  88.73F,   -103.9F,  -104};
    for (uint32_t i = 16; i < SAMPLES; i++) {
        const uint32_t bits = i * 2654435761U;
        float any;
        memcpy(&any, &bits, sizeof(any));
        if (i < ZEROS_OF_SINES)
            values[i] = (float)(i * M_PI_2);
        else
            values[i] = i < SAMPLES / 2 ? (float)(int32_t)bits * 0x1p-28F : any;
    }
    open_device();
    return tensor_of(ACL_FLOAT, SHAPE(SAMPLES), values);
}

/* The error may be `units` in the last place of `size`. */
static bool is_close(double got, double exact, double units, double size)
{
    const double rounded = (float)exact;
    if (!isfinite(rounded))
        return isnan(exact) ? isnan(got) : got == rounded;
    return fabs(got - exact) <= ldexp(units * FLT_EPSILON, ilogb(fmax(FLT_MIN, fabs(size)))) &&
           !signbit(got) == !signbit(exact);
}

/* The last place is that of the true result, or else of `scale` times x. */
static void expect_close(const struct tensor *x, const struct tensor *y,
                         double (*reference)(double), double units, double scale)
{
    const double *got = download(y);
    for (int64_t i = 0; i < x->count; i++) {
        const double exact = reference(x->values[i]);
        if (!is_close(got[i], exact, units, scale ? scale * x->values[i] : exact))
            fail_msg("%a gives %a, not %a", x->values[i], got[i], exact);
    }
}

#define ACCURACY(name, reference, units, scale, ...)                                               \
    TEST(name##_is_accurate)                                                                       \
    {                                                                                              \
        const struct tensor *x = arguments(), *y = tensor(ACL_FLOAT, x->shape);                    \
        RUN(name, INPUT(x), __VA_ARGS__);                                                          \
        expect_close(x, y, reference, units, scale);                                               \
    }

static double elu(double x)
{
    return x > 0 ? x : expm1(x);
}

static double softplus(double x)
{
    return x > 20 ? x : log1p(exp(x));
}

static double gelu(double x)
{
    return x * (erfc(-x * M_SQRT1_2) / 2);
}

static double approximate_gelu(double x)
{
    return x * ((1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))) / 2);
}

static double silu(double x)
{
    return x / (1 + exp(-x));
}

/* Newton's method from 0 never overshoots, since erf bends toward the axis. */
static double inverse_erf(double x)
{
    if (!(fabs(x) < 1) || x == 0)
        return x == 0 ? x : fabs(x) == 1 ? x * INFINITY : NAN;
    double y = 0;
    for (double step = 1; fabs(step) > 1e-9 * fabs(y); y += step)
        step = (x - erf(y)) * exp(y * y) / M_2_SQRTPI;
    return y;
}

ACCURACY(aclnnExp, exp, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnLog, log, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnSin, sin, 2.5, 0, OUTPUT(y))
ACCURACY(aclnnCos, cos, 2.5, 0, OUTPUT(y))
ACCURACY(aclnnTanh, tanh, 3.5, 0, OUTPUT(y))
ACCURACY(aclnnExp2, exp2, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnExpm1, expm1, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnLog1p, log1p, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnLog2, log2, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnLog10, log10, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnTan, tan, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAsin, asin, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAcos, acos, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAtan, atan, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnSinh, sinh, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnCosh, cosh, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAsinh, asinh, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAcosh, acosh, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnAtanh, atanh, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnErf, erf, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnErfc, erfc, 2, 0, OUTPUT(y))
ACCURACY(aclnnErfinv, inverse_erf, 5, 0, OUTPUT(y))
ACCURACY(aclnnElu, elu, 1.5, 0, real(1), real(1), real(1), OUTPUT(y))
ACCURACY(aclnnSoftplus, softplus, 3.5, 0, real(1), real(20), OUTPUT(y))
ACCURACY(aclnnGeluV2, gelu, 2, 1, 0, OUTPUT(y))
ACCURACY(aclnnGelu, approximate_gelu, 2, 1, OUTPUT(y))
ACCURACY(aclnnSilu, silu, 2, 1, OUTPUT(y))

/* Some quotients are too large for a float. */
TEST(aclnnFmodTensor_is_exact)
{
    static double divisors[SAMPLES];
    const struct tensor *x = arguments(), *rest = tensor(ACL_FLOAT, x->shape);
    for (int i = 0; i < SAMPLES; i++)
        divisors[i] = x->values[i * 5 % SAMPLES];
    const struct tensor *y = tensor_of(ACL_FLOAT, x->shape, divisors);
    RUN(aclnnFmodTensor, INPUT(x), INPUT(y), OUTPUT(rest));
    const double *got = download(rest);
    for (int i = 0; i < SAMPLES; i++) {
        const double exact = fmod(x->values[i], divisors[i]);
        if (!is_close(got[i], exact, 0, exact))
            fail_msg("%a over %a leaves %a, not %a", x->values[i], divisors[i], got[i], exact);
    }
}

static double power_of_3(double x)
{
    return pow(3, x);
}

TEST(aclnnPowScalarTensor_is_accurate)
{
    const struct tensor *x = arguments(), *y = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnPowScalarTensor, real(3), INPUT(x), OUTPUT(y));
    expect_close(x, y, power_of_3, 1, 0);
}

static void expect_powers(const double *bases, const double *exponents, int64_t count, double units)
{
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(count), bases);
    const struct tensor *y = tensor_of(ACL_FLOAT, x->shape, exponents);
    RUN(aclnnInplacePowTensorTensor, INPUT(x), OUTPUT(y));
    const double *got = download(x);
    for (int64_t i = 0; i < count; i++) {
        const double exact = pow(bases[i], exponents[i]);
        if (!is_close(got[i], exact, units, exact))
            fail_msg("%a to the %a gives %a, not %a", bases[i], exponents[i], got[i], exact);
    }
}

/* The results span every exponent, and go beyond both ends. */
TEST(aclnnInplacePowTensorTensor_is_accurate)
{
    static double exponents[SAMPLES];
    const double *bases = arguments()->values;
    for (int i = 0; i < SAMPLES; i++)
        exponents[i] = (float)((i % 3001 * 0.1 - 160) / log2(fabs(bases[i])));
    expect_powers(bases, exponents, SAMPLES, 1);
}

TEST(powers_of_special_values_follow_libm)
{
    const double specials[] = {0,    -0.0,  1,       -1,           2,        -2,        3,  -3, 0.5,
                               2000, -2000, FLT_MAX, FLT_TRUE_MIN, INFINITY, -INFINITY, NAN};
    enum {
        KINDS = COUNT(specials)
    };
    double bases[KINDS * KINDS], exponents[KINDS * KINDS];
    for (int i = 0; i < KINDS * KINDS; i++)
        bases[i] = specials[i / KINDS], exponents[i] = specials[i % KINDS];
    open_device();
    expect_powers(bases, exponents, COUNT(bases), 1);
}

/* A program may truncate them to integers. */
TEST(whole_powers_are_exact)
{
    static double bases[SAMPLES], exponents[SAMPLES];
    int64_t count = 0;
    for (int base = 2; base <= 4096; base++) {
        for (int exponent = 0; pow(base, exponent) <= 0x1p24; exponent++, count++)
            bases[count] = base, exponents[count] = exponent;
    }
    open_device();
    expect_powers(bases, exponents, count, 0);
}

TEST(powers_of_halves_keep_their_nans)
{
    open_device();
    const aclDataType halves[] = {ACL_FLOAT16, ACL_BF16};
    for (size_t type = 0; type < COUNT(halves); type++) {
        const struct tensor *x = tensor_of(halves[type], SHAPE(3), VALUES(-4, NAN, 4));
        const struct tensor *y = tensor_of(halves[type], SHAPE(3), VALUES(0.5, 0.5, 0.5));
        RUN(aclnnInplacePowTensorTensor, INPUT(x), OUTPUT(y));
        const double *roots = download(x);
        assert_true(isnan(roots[0]) && isnan(roots[1]) && roots[2] == 2);
    }
}
