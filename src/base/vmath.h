/*
 * Maths on arrays of floats and doubles, and conversion of arrays of 16-bit floats.
 *
 * Every function may be called from any thread. Arrays need only their element's alignment. The
 * output of a maths function may be an input; otherwise arrays must not overlap.
 * SLEEF is loaded by the first call that needs it; without it, libm does the work more slowly.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The name, libm's function, SLEEF's error bound in tenths of a unit in the last place, and whether
 * SLEEF overflows for some arguments that have a finite result.
 */
#define VMATH_OF_ONE(X)                                                                            \
    X(EXP, exp, "u10", false)                                                                      \
    X(EXP2, exp2, "u10", false)                                                                    \
    X(EXPM1, expm1, "u10", false)                                                                  \
    X(LOG, log, "u10", false)                                                                      \
    X(LOG1P, log1p, "u10", true)                                                                   \
    X(LOG2, log2, "u10", false)                                                                    \
    X(LOG10, log10, "u10", false)                                                                  \
    X(SIN, sin, "u10", false)                                                                      \
    X(COS, cos, "u10", false)                                                                      \
    X(TAN, tan, "u10", false)                                                                      \
    X(ASIN, asin, "u10", false)                                                                    \
    X(ACOS, acos, "u10", false)                                                                    \
    X(ATAN, atan, "u10", false)                                                                    \
    X(SINH, sinh, "u10", true)                                                                     \
    X(COSH, cosh, "u10", true)                                                                     \
    X(TANH, tanh, "u35", false)                                                                    \
    X(ASINH, asinh, "u10", true)                                                                   \
    X(ACOSH, acosh, "u10", true)                                                                   \
    X(ATANH, atanh, "u10", false)                                                                  \
    X(ERF, erf, "u10", false)                                                                      \
    X(ERFC, erfc, "u15", false)

#define VMATH_OF_TWO(X)                                                                            \
    X(POW, pow, "u10", false)                                                                      \
    X(ATAN2, atan2, "u10", false)                                                                  \
    X(HYPOT, hypot, "u05", true)                                                                   \
    X(FMOD, fmod, "", true)

enum vmath_function {
#define X(name, ...) VMATH_##name,
    VMATH_OF_ONE(X) VMATH_NORMAL_CDF, /* (1 + erf(x / sqrt(2))) / 2 */
    VMATH_OF_TWO(X)
#undef X
};

#define VMATH_TAKES_TWO(function) ((function) > VMATH_NORMAL_CDF)

/* `y` is NULL for a function of one argument. */
void vmath_floats(enum vmath_function function, float *out, const float *x, const float *y,
                  size_t count);
void vmath_doubles(enum vmath_function function, double *out, const double *x, const double *y,
                   size_t count);

static inline void vmath_apply(enum vmath_function function, float *out, const float *in,
                               size_t count)
{
    vmath_floats(function, out, in, NULL, count);
}

static inline void vmath_pow(float *out, const float *base, const float *exponent, size_t count)
{
    vmath_floats(VMATH_POW, out, base, exponent, count);
}

/* Narrowing rounds to nearest even. */
void vmath_f16_to_float(float *out, const uint16_t *in, size_t count);
void vmath_f16_from_float(uint16_t *out, const float *in, size_t count);
void vmath_bf16_to_float(float *out, const uint16_t *in, size_t count);
void vmath_bf16_from_float(uint16_t *out, const float *in, size_t count);
