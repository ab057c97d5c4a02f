/*
 * The commonest functions of vmath.h for AVX2, in line, on a group of vectors that stays in
 * registers.
 *
 * SLEEF takes a call for each vector, which alone costs more time than memory leaves to a loop over
 * a large array. Here a function is a range reduction and a minimax polynomial, and the vectors of
 * a group go through each step together, which hides its latency. Rare arguments, outside a
 * function's domain here, still go to vmath_apply. A result never depends on its neighbours.
 */
#pragma once

#include "base/compiler.h"
#include "base/float16.h"
#include "base/simd.h"
#include "base/vmath.h"

#ifdef __x86_64__

#include <float.h>
#include <immintrin.h>
#include <math.h>

enum {
    WIDE_LANES = 8,
    WIDE_VECTORS = 4,
    WIDE_GROUP = WIDE_LANES * WIDE_VECTORS,
};

typedef uint32_t wide_bits __attribute__((vector_size(32)));

#define WIDE_INLINE SIMD_WIDE static inline __attribute__((always_inline))
#define WIDE_UNROLLED _Pragma("GCC unroll 16")
#define EACH_VECTOR(k) WIDE_UNROLLED for (int k = 0; k < WIDE_VECTORS; k++)

/* Adding this leaves a small number, rounded to a whole one, in the low bits of the sum. */
#define WIDE_ROUNDER 0x1.8p23F
#define WIDE_LN2_HIGH 0x1.62e43p-1F
#define WIDE_LN2_LOW (-0x1.05c61p-29F)
#define WIDE_SIGN 0x80000000U

WIDE_INLINE __m256 wide_all(float value)
{
    return _mm256_set1_ps(value);
}

WIDE_INLINE __m256 wide_mad(__m256 a, float factor, __m256 addend)
{
    return _mm256_fmadd_ps(a, wide_all(factor), addend);
}

WIDE_INLINE __m256 wide_abs(__m256 x)
{
    return (__m256)((wide_bits)x & ~WIDE_SIGN);
}

WIDE_INLINE __m256 wide_with_sign(__m256 magnitude, __m256 sign)
{
    return (__m256)((wide_bits)magnitude | ((wide_bits)sign & WIDE_SIGN));
}

/* A NaN passes through these two, being their instruction's second operand. */

WIDE_INLINE __m256 wide_at_least(__m256 x, float least)
{
    return _mm256_max_ps(wide_all(least), x);
}

WIDE_INLINE __m256 wide_at_most(__m256 x, float most)
{
    return _mm256_min_ps(wide_all(most), x);
}

WIDE_INLINE void wide_horner(__m256 *p, const __m256 *x, const float *terms, int count)
{
    EACH_VECTOR (k)
        p[k] = wide_all(terms[count - 1]);
    WIDE_UNROLLED
    for (int i = count - 2; i >= 0; i--) {
        EACH_VECTOR (k)
            p[k] = _mm256_fmadd_ps(p[k], x[k], wide_all(terms[i]));
    }
}

/* The terms start with the constant one. */
#define WIDE_POLYNOMIAL(p, x, ...)                                                                 \
    wide_horner(p, x, (const float[]){__VA_ARGS__}, countof(((const float[]){__VA_ARGS__})))

/* Exponentials. */

/* (exp(r) - 1 - r) / r^2, for |r| <= ln(2) / 2. */
#define WIDE_EXP_TERMS 0.49999997F, 0.16666545F, 0.0416674763F, 0.00836640131F, 0.00138669263F

/* Splits x into n ln(2) + r. It leaves r in x, and n + bias in the low bits of `exponent`. */
WIDE_INLINE void wide_split_ln2(__m256 *x, wide_bits *exponent, float bias)
{
    EACH_VECTOR (k) {
        const __m256 sum = wide_mad(x[k], (float)M_LOG2E, wide_all(WIDE_ROUNDER + bias));
        const __m256 n = sum - (WIDE_ROUNDER + bias);
        exponent[k] = (wide_bits)sum;
        x[k] = wide_mad(n, -WIDE_LN2_LOW, wide_mad(n, -WIDE_LN2_HIGH, x[k]));
    }
}

/* For any argument. Scaling in two halves underflows and overflows rightly. */
WIDE_INLINE void wide_any_exp(__m256 *x)
{
    wide_bits exponent[WIDE_VECTORS];
    __m256 p[WIDE_VECTORS];
    EACH_VECTOR (k)
        x[k] = wide_at_most(wide_at_least(x[k], -105), 89);
    wide_split_ln2(x, exponent, 254);
    WIDE_POLYNOMIAL(p, x, 1, 1, WIDE_EXP_TERMS);
    EACH_VECTOR (k) {
        const wide_bits half = exponent[k] >> 1 << 23;
        x[k] = p[k] * (__m256)half * (__m256)((exponent[k] << 23) - half);
    }
}

/* The same results sooner, where they are normal numbers. */
WIDE_INLINE void wide_exp(__m256 *x)
{
    wide_bits exponent[WIDE_VECTORS];
    __m256 p[WIDE_VECTORS];
    wide_split_ln2(x, exponent, 0);
    WIDE_POLYNOMIAL(p, x, 1, 1, WIDE_EXP_TERMS);
    EACH_VECTOR (k)
        x[k] = (__m256)((wide_bits)p[k] + (exponent[k] << 23));
}

/* It loses the sign of a zero. */
WIDE_INLINE void wide_rough_expm1(__m256 *x)
{
    wide_bits exponent[WIDE_VECTORS];
    __m256 p[WIDE_VECTORS];
    wide_split_ln2(x, exponent, 127);
    WIDE_POLYNOMIAL(p, x, WIDE_EXP_TERMS);
    EACH_VECTOR (k) {
        const __m256 scale = (__m256)(exponent[k] << 23);
        x[k] = _mm256_fmadd_ps(scale, _mm256_fmadd_ps(x[k] * x[k], p[k], x[k]), scale - 1);
    }
}

WIDE_INLINE void wide_expm1(__m256 *x)
{
    __m256 e[WIDE_VECTORS];
    EACH_VECTOR (k)
        e[k] = x[k];
    wide_rough_expm1(e);
    EACH_VECTOR (k)
        x[k] = wide_with_sign(e[k], x[k]);
}

/* tanh(x) = e / (e + 2), where e = expm1(2x). */
WIDE_INLINE void wide_tanh(__m256 *x)
{
    __m256 e[WIDE_VECTORS];
    EACH_VECTOR (k)
        e[k] = wide_at_most(wide_abs(x[k]) * 2, 20);
    wide_rough_expm1(e);
    EACH_VECTOR (k)
        x[k] = wide_with_sign(e[k] / (e[k] + 2), x[k]);
}

/* The logarithm of the tail beyond |x| is nearly a parabola. The error bound is absolute. */
WIDE_INLINE void wide_normal_cdf(__m256 *x)
{
    wide_bits exponent[WIDE_VECTORS];
    __m256 r[WIDE_VECTORS], p[WIDE_VECTORS];
    EACH_VECTOR (k)
        r[k] = wide_abs(x[k]);
    WIDE_POLYNOMIAL(p, r, -1, -1.15110517F, -0.459208518F, -0.0524952412F, 0.00706210034F,
                    -0.000135942842F, -0.000186587044F, 3.94626732e-05F, -2.84197131e-06F);
    EACH_VECTOR (k) {
        const __m256 log2_tail = wide_at_least(p[k], -127), sum = log2_tail + (WIDE_ROUNDER + 127);
        exponent[k] = (wide_bits)sum;
        r[k] = log2_tail - (sum - (WIDE_ROUNDER + 127));
    }
    WIDE_POLYNOMIAL(p, r, 1, 0.693147004F, 0.240222409F, 0.055507008F, 0.00967159681F,
                    0.00132742384F);
    EACH_VECTOR (k) {
        const __m256 tail = p[k] * (__m256)(exponent[k] << 23);
        x[k] = _mm256_blendv_ps(1 - tail, tail, x[k]);
    }
}

/* Logarithms. */

/* The n that brings x / 2^n into [sqrt(1/2), sqrt(2)), in the exponent's place in a float. */
WIDE_INLINE wide_bits wide_exponent_near_1(__m256 x)
{
    return ((wide_bits)x - float_bits((float)M_SQRT1_2)) & 0xff800000;
}

/* Splits x into 2^n (1 + f). */
WIDE_INLINE void wide_log(__m256 *x)
{
    wide_bits exponent[WIDE_VECTORS];
    __m256 f[WIDE_VECTORS], p[WIDE_VECTORS];
    EACH_VECTOR (k) {
        exponent[k] = wide_exponent_near_1(x[k]);
        f[k] = (__m256)((wide_bits)x[k] - exponent[k]) - 1;
    }
    WIDE_POLYNOMIAL(p, f, -0.499999911F, 0.333339483F, -0.250017881F, 0.199621603F, -0.165699422F,
                    0.149166316F, -0.143104956F, 0.0874172449F);
    EACH_VECTOR (k)
        x[k] = wide_mad(_mm256_cvtepi32_ps((__m256i)exponent[k]), WIDE_LN2_HIGH * 0x1p-23F,
                        _mm256_fmadd_ps(f[k] * f[k], p[k], f[k]));
}

WIDE_INLINE void wide_log1p(__m256 *x)
{
    __m256 p[WIDE_VECTORS];
    WIDE_POLYNOMIAL(p, x, 1, -0.499996483F, 0.33321324F, -0.248571634F, 0.191536546F, -0.137538016F,
                    0.0792045295F, -0.0300657898F, 0.00536482362F);
    EACH_VECTOR (k)
        x[k] *= p[k];
}

/* Sines. */

/* Takes the nearest zero of the sine, or of the cosine, from |x|: a multiple of pi, or of half. */
WIDE_INLINE void wide_sine(__m256 *x, bool cosine)
{
    __m256 squares[WIDE_VECTORS], p[WIDE_VECTORS];
    EACH_VECTOR (k) {
        const __m256 size = wide_abs(x[k]);
        __m256 sum = wide_mad(size, (float)M_1_PI, wide_all(cosine ? 0.5F : WIDE_ROUNDER));
        if (cosine)
            sum += WIDE_ROUNDER;
        const __m256 n = sum - WIDE_ROUNDER - (cosine ? 0.5F : 0);
        const __m256 r = wide_mad(n, 0x1.ee59dap-49F,
                                  wide_mad(n, 0x1.777a5cp-24F, wide_mad(n, -0x1.921fb6p1F, size)));
        const wide_bits flip = (wide_bits)sum << 31 ^ ((wide_bits)x[k] & (cosine ? 0 : WIDE_SIGN));
        x[k] = (__m256)((wide_bits)r ^ flip);
        squares[k] = r * r;
    }
    WIDE_POLYNOMIAL(p, squares, 1, -0.166666597F, 0.00833306834F, -0.000198096604F,
                    2.60575575e-06F);
    EACH_VECTOR (k)
        x[k] *= p[k];
}

/* Choosing between the code above and vmath_apply. */

/* Bounded by the bits of floats, which order as their sizes do, with NaN above infinity. */
struct wide_domain {
    uint32_t ignored; /* bits of x */
    float least, most;
};

static inline struct wide_domain wide_domain_of(enum vmath_function function)
{
    switch (function) {
    case VMATH_EXP:
    case VMATH_EXPM1: return (struct wide_domain){WIDE_SIGN, 0, 87};
    case VMATH_LOG: return (struct wide_domain){0, FLT_MIN, FLT_MAX};
    case VMATH_LOG1P: return (struct wide_domain){0, 0, 1};
    case VMATH_SIN:
    case VMATH_COS: return (struct wide_domain){WIDE_SIGN, 0, 0x1p15F};
    default: return (struct wide_domain){~0U, 0, 0}; /* everything */
    }
}

/* How far above the start of the domain the arguments lie. */
WIDE_INLINE wide_bits wide_reach(enum vmath_function function, __m256 x)
{
    const struct wide_domain domain = wide_domain_of(function);
    return ((wide_bits)x & ~domain.ignored) - float_bits(domain.least);
}

WIDE_INLINE __m256 wide_is_inside(enum vmath_function function, wide_bits reach)
{
    const struct wide_domain domain = wide_domain_of(function);
    return (__m256)(reach <= float_bits(domain.most) - float_bits(domain.least));
}

#define WIDE_KNOWS(function)                                                                       \
    (1U << (function) &                                                                            \
     (1U << VMATH_EXP | 1U << VMATH_EXPM1 | 1U << VMATH_LOG | 1U << VMATH_LOG1P |                  \
      1U << VMATH_SIN | 1U << VMATH_COS | 1U << VMATH_TANH | 1U << VMATH_NORMAL_CDF))

WIDE_INLINE void wide_evaluate(enum vmath_function function, __m256 *x)
{
    switch (function) {
    case VMATH_EXP: wide_exp(x); break;
    case VMATH_TANH: wide_tanh(x); break;
    case VMATH_NORMAL_CDF: wide_normal_cdf(x); break;
    case VMATH_EXPM1: wide_expm1(x); break;
    case VMATH_LOG: wide_log(x); break;
    case VMATH_LOG1P: wide_log1p(x); break;
    case VMATH_SIN: wide_sine(x, false); break;
    case VMATH_COS: wide_sine(x, true); break;
    default: __builtin_trap();
    }
}

/* wide_apply, for a group that has lanes outside the domain. */
void vmath_apply_mixed(enum vmath_function function, __m256 *x);

/* Replaces x by function(x). `function` is a constant that wide_evaluate knows. */
WIDE_INLINE void wide_apply(enum vmath_function function, __m256 *x)
{
    wide_bits reach = wide_reach(function, x[0]);
    WIDE_UNROLLED
    for (int k = 1; k < WIDE_VECTORS; k++)
        reach = (wide_bits)_mm256_max_epu32((__m256i)reach, (__m256i)wide_reach(function, x[k]));
    if (!~wide_domain_of(function).ignored ||
        likely(_mm256_movemask_ps(wide_is_inside(function, reach)) == (1 << WIDE_LANES) - 1)) {
        wide_evaluate(function, x);
        return;
    }
    /* A copy, so that the caller's group needs no address. */
    __m256 copy[WIDE_VECTORS];
    EACH_VECTOR (k)
        copy[k] = x[k];
    vmath_apply_mixed(function, copy);
    EACH_VECTOR (k)
        x[k] = copy[k];
}

#endif
