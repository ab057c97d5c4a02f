/* The float32 functions beside libm's doubles, over all exponents and the special values. */
#include <float.h>
#include <string.h>

#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_elu.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_softplus.h"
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

/* The error may be `units` in the last place of the true result, or else of `scale` times x. */
static void expect_close(const struct tensor *x, const struct tensor *y,
                         double (*reference)(double), double units, double scale)
{
    const double *got = download(y);
    for (int64_t i = 0; i < x->count; i++) {
        const double exact = reference(x->values[i]), rounded = (float)exact;
        const double size = fmax(FLT_MIN, scale ? fabs(scale * x->values[i]) : fabs(exact));
        const bool is_close =
            !isfinite(rounded) ? (isnan(exact) ? isnan(got[i]) : got[i] == rounded)
                               : fabs(got[i] - exact) <= ldexp(units * FLT_EPSILON, ilogb(size)) &&
                                     !signbit(got[i]) == !signbit(exact);
        if (!is_close)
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

ACCURACY(aclnnExp, exp, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnLog, log, 1.5, 0, OUTPUT(y))
ACCURACY(aclnnSin, sin, 2.5, 0, OUTPUT(y))
ACCURACY(aclnnCos, cos, 2.5, 0, OUTPUT(y))
ACCURACY(aclnnTanh, tanh, 3.5, 0, OUTPUT(y))
ACCURACY(aclnnElu, elu, 1.5, 0, real(1), real(1), real(1), OUTPUT(y))
ACCURACY(aclnnSoftplus, softplus, 3.5, 0, real(1), real(20), OUTPUT(y))
ACCURACY(aclnnGeluV2, gelu, 2, 1, 0, OUTPUT(y))
