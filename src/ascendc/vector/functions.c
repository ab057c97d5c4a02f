#include "ascendc/vector/functions.h"

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"

#define EACH(expression)                                                                           \
    SIMD_LOOP                                                                                      \
    for (size_t i = 0; i < count; i++)                                                             \
        out[i] = (expression);

/* The tanh approximation, which is x times the sigmoid of this. */
static inline float gelu_argument(float x)
{
    return 1.595769122F * (x + 0.044715F * x * x * x);
}

static inline float sign(float x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static inline float parabolic_gelu(float x)
{
    float distance = MIN(0.7071F * fabsf(x), 1.769F) - 1.769F;
    return x * (0.5F + sign(x) * (0.5F - 0.1444F * distance * distance));
}

static float log_gamma(float x)
{
    int sign_of_gamma;
    return lgammaf_r(x, &sign_of_gamma);
}

/* Reflects a negative argument, then steps up to where the asymptotic series is exact enough. */
static double digamma(double x)
{
    if (x <= 0 && x == floor(x))
        return x == 0 ? -1 / x : NAN;
    double sum = 0;
    if (x < 0) {
        sum = -M_PI / tan(M_PI * (x - floor(x)));
        x = 1 - x;
    }
    for (int step = 0; step < 10; step++)
        sum -= 1 / x++;
    double r = 1 / (x * x);
    return sum + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r / 252));
}

/* For the functions that have a sigmoid in them: the exponential in its denominator. */
SIMD_FUNCTION(find_decay,
              (enum belay_operation operation, float *out, const float *a, const float *b,
               float beta, size_t count),
              (operation, out, a, b, beta, count))
{
    switch (operation) {
    case BELAY_SIGMOID:
    case BELAY_SILU: EACH(-a[i]) break;
    case BELAY_SWISH: EACH(-a[i] * b[i]) break;
    case BELAY_GELU: EACH(-gelu_argument(a[i])) break;
    case BELAY_FASTER_GELU: EACH(-1.702F * a[i]) break;
    case BELAY_GEGLU: EACH(-gelu_argument(b[i])) break;
    case BELAY_SWIGLU: EACH(-beta * b[i]) break;
    default: return;
    }
    vmath_apply(VMATH_EXP, out, out, count);
}

SIMD_FUNCTION(function_loops,
              (enum belay_operation operation, float *out, const float *a, const float *b,
               const float *decay, size_t count),
              (operation, out, a, b, decay, count))
{
    switch (operation) {
    case BELAY_SIGMOID: EACH(1 / (1 + decay[i])) break;
    case BELAY_SILU:
    case BELAY_SWISH:
    case BELAY_GELU:
    case BELAY_FASTER_GELU: EACH(a[i] / (1 + decay[i])) break;
    case BELAY_GEGLU:
    case BELAY_SWIGLU: EACH(a[i] * (b[i] / (1 + decay[i]))) break;
    case BELAY_REGLU: EACH(a[i] * (b[i] <= 0 ? 0 : b[i])) break;
    case BELAY_PARABOLIC_GELU: EACH(parabolic_gelu(a[i])) break;
    case BELAY_FLOOR: EACH(floorf(a[i])) break;
    case BELAY_CEIL: EACH(ceilf(a[i])) break;
    case BELAY_TRUNC: EACH(truncf(a[i])) break;
    case BELAY_RINT: EACH(rintf(a[i])) break;
    case BELAY_FRAC: EACH(a[i] - truncf(a[i])) break;
    case BELAY_SIGN: EACH(sign(a[i])) break;
    case BELAY_LGAMMA: EACH(log_gamma(a[i])) break;
    case BELAY_DIGAMMA: EACH((float)digamma(a[i])) break;
    case BELAY_POWER: vmath_pow(out, a, b, count); break;
    case BELAY_POWER_OF_SCALAR: vmath_pow(out, b, a, count); break;
    case BELAY_FMOD: vmath_floats(VMATH_FMOD, out, a, b, count); break;
    default: break;
    }
}

void function_apply(enum belay_operation operation, float *out, const float *a, const float *b,
                    float beta, size_t count)
{
#define FROM_VMATH(name) [BELAY_##name] = {true, VMATH_##name}
    static const struct {
        bool exists;
        enum vmath_function function;
    } ready[BELAY_OPERATION_COUNT] = {
        FROM_VMATH(SIN),  FROM_VMATH(COS),   FROM_VMATH(TAN),   FROM_VMATH(ASIN),
        FROM_VMATH(ACOS), FROM_VMATH(ATAN),  FROM_VMATH(SINH),  FROM_VMATH(COSH),
        FROM_VMATH(TANH), FROM_VMATH(ASINH), FROM_VMATH(ACOSH), FROM_VMATH(ATANH),
        FROM_VMATH(ERF),  FROM_VMATH(ERFC),  FROM_VMATH(LOG2),  FROM_VMATH(LOG10),
    };
#undef FROM_VMATH
    if (ready[operation].exists) {
        vmath_apply(ready[operation].function, out, a, count);
        return;
    }
    float decay[CHUNK];
    find_decay(operation, decay, a, b, beta, count);
    function_loops(operation, out, a, b, decay, count);
}
