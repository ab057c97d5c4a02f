/*
 * Maths on arrays of floats, and conversion of arrays of 16-bit floats.
 *
 * Every function may be called from any thread. Arrays need only their element's alignment. In
 * vmath_apply and vmath_pow the output may be an input; otherwise arrays must not overlap.
 * SLEEF is loaded by the first call that needs it; without it, libm does the work more slowly.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The name, libm's function, and SLEEF's error bound in tenths of a unit in the last place. */
#define VMATH_FUNCTIONS(X)                                                                         \
    X(VMATH_EXP, expf, 10)                                                                         \
    X(VMATH_EXPM1, expm1f, 10)                                                                     \
    X(VMATH_LOG, logf, 10)                                                                         \
    X(VMATH_LOG1P, log1pf, 10)                                                                     \
    X(VMATH_LOG2, log2f, 10)                                                                       \
    X(VMATH_LOG10, log10f, 10)                                                                     \
    X(VMATH_SIN, sinf, 10)                                                                         \
    X(VMATH_COS, cosf, 10)                                                                         \
    X(VMATH_TAN, tanf, 10)                                                                         \
    X(VMATH_TANH, tanhf, 35)                                                                       \
    X(VMATH_ERF, erff, 10)

enum vmath_function {
#define X(name, libm, bound) name,
    VMATH_FUNCTIONS(X)
#undef X
    VMATH_NORMAL_CDF, /* (1 + erf(x / sqrt(2))) / 2 */
};

void vmath_apply(enum vmath_function function, float *out, const float *in, size_t count);
void vmath_pow(float *out, const float *base, const float *exponent, size_t count);

/* Narrowing rounds to nearest even. */
void vmath_f16_to_float(float *out, const uint16_t *in, size_t count);
void vmath_f16_from_float(uint16_t *out, const float *in, size_t count);
void vmath_bf16_to_float(float *out, const uint16_t *in, size_t count);
void vmath_bf16_from_float(uint16_t *out, const float *in, size_t count);

/* The sum of a[i] * b[i], accumulated in floats in no fixed order. */
float vmath_dot(const float *a, const float *b, size_t count);
float vmath_dot_f16(const float *a, const uint16_t *b, size_t count);
