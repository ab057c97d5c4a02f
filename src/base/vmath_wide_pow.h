/*
 * vmath_pow for AVX2, in the manner of vmath_wide.h. It computes 2^(y log2(x)) in doubles, since
 * the exponent magnifies the logarithm's error. A power that a float can hold comes out exact.
 */
#pragma once

#include "base/vmath_wide.h"

#ifdef __x86_64__

typedef uint64_t wide_double_bits __attribute__((vector_size(32)));

/* WIDE_ROUNDER for doubles. */
#define WIDE_DOUBLE_ROUNDER 0x1.8p52

/* A group of doubles holds two vectors of floats. This gives its vector `k`. */
WIDE_INLINE __m256d wide_double(const __m256 *floats, int k)
{
    return _mm256_cvtps_pd(k % 2 ? _mm256_extractf128_ps(floats[k / 2], 1)
                                 : _mm256_castps256_ps128(floats[k / 2]));
}

WIDE_INLINE void wide_round_doubles(__m256 *floats, const __m256d *z)
{
    floats[0] = _mm256_set_m128(_mm256_cvtpd_ps(z[1]), _mm256_cvtpd_ps(z[0]));
    floats[1] = _mm256_set_m128(_mm256_cvtpd_ps(z[3]), _mm256_cvtpd_ps(z[2]));
}

WIDE_INLINE void wide_double_horner(__m256d *p, const __m256d *x, const double *terms, int count)
{
    EACH_VECTOR (k)
        p[k] = _mm256_set1_pd(terms[count - 1]);
    WIDE_UNROLLED
    for (int i = count - 2; i >= 0; i--) {
        EACH_VECTOR (k)
            p[k] = _mm256_fmadd_pd(p[k], x[k], _mm256_set1_pd(terms[i]));
    }
}

/* With x = 2^n m and s = (m - 1) / (m + 1), ln(m) = 2 (s + s^3 / 3 + s^5 / 5 + ...). */
WIDE_INLINE void wide_double_log2(__m256d *logarithm, const __m256 *x)
{
    static const double terms[] = {2 * M_LOG2E,     2 * M_LOG2E / 3, 2 * M_LOG2E / 5,
                                   2 * M_LOG2E / 7, 2 * M_LOG2E / 9, 2 * M_LOG2E / 11};
    __m256 n[2], m[2];
    __m256d s[WIDE_VECTORS], squares[WIDE_VECTORS], p[WIDE_VECTORS];
    WIDE_UNROLLED
    for (int k = 0; k < 2; k++) {
        const wide_bits exponent = wide_exponent_near_1(x[k]);
        m[k] = (__m256)((wide_bits)x[k] - exponent);
        n[k] = _mm256_cvtepi32_ps(_mm256_srai_epi32((__m256i)exponent, 23));
    }
    EACH_VECTOR (k) {
        s[k] = (wide_double(m, k) - 1) / (wide_double(m, k) + 1);
        squares[k] = s[k] * s[k];
    }
    wide_double_horner(p, squares, terms, countof(terms));
    EACH_VECTOR (k)
        logarithm[k] = _mm256_fmadd_pd(s[k], p[k], wide_double(n, k));
}

/* Replaces z by 2^z, to 5e-9 of that. The terms are Taylor's. */
WIDE_INLINE void wide_double_exp2(__m256d *z)
{
    static const double terms[] = {1,
                                   M_LN2,
                                   0.2402265069591007,
                                   0.05550410866482158,
                                   0.009618129107628477,
                                   0.001333355814642844,
                                   0.0001540353039338161,
                                   1.525273380405984e-05};
    wide_double_bits exponent[WIDE_VECTORS];
    __m256d p[WIDE_VECTORS];
    EACH_VECTOR (k) {
        const __m256d sum = z[k] + WIDE_DOUBLE_ROUNDER;
        exponent[k] = (wide_double_bits)sum << 52;
        z[k] -= sum - WIDE_DOUBLE_ROUNDER;
    }
    wide_double_horner(p, z, terms, countof(terms));
    EACH_VECTOR (k)
        z[k] = (__m256d)((wide_double_bits)p[k] + exponent[k]);
}

/*
 * The lanes that the code above is right for: x is positive and normal, and y log2(x) is well
 * within a double's exponent, as it is if |y| times a bound on |log2(x)| is.
 */
WIDE_INLINE __m256 wide_is_common_power(__m256 x, __m256 y)
{
    const __m256 n = _mm256_cvtepi32_ps((__m256i)wide_exponent_near_1(x));
    const __m256 bound = wide_mad(wide_abs(n), 0x1p-23F, wide_all(0.5F));
    return _mm256_and_ps(wide_is_inside(VMATH_LOG, wide_reach(VMATH_LOG, x)),
                         (__m256)(wide_abs(y) * bound < 1000));
}

/* Replaces the lanes of `power` that are not common. */
void vmath_pow_mixed(__m256 *power, const __m256 *x, const __m256 *y);

/* Replaces the bases by their powers. */
WIDE_INLINE void wide_pow(__m256 *power, const __m256 *y)
{
    __m256 x[WIDE_VECTORS];
    EACH_VECTOR (k)
        x[k] = power[k];
    WIDE_UNROLLED
    for (int half = 0; half < WIDE_VECTORS; half += 2) {
        __m256d z[WIDE_VECTORS];
        wide_double_log2(z, x + half);
        EACH_VECTOR (k)
            z[k] *= wide_double(y + half, k);
        wide_double_exp2(z);
        wide_round_doubles(power + half, z);
    }
    __m256 common = (__m256) ~(wide_bits){0};
    EACH_VECTOR (k)
        common = _mm256_and_ps(common, wide_is_common_power(x[k], y[k]));
    if (likely(_mm256_movemask_ps(common) == (1 << WIDE_LANES) - 1))
        return;
    /* Copies, so that the caller's groups need no address. */
    __m256 copies[3][WIDE_VECTORS];
    EACH_VECTOR (k)
        copies[0][k] = power[k], copies[1][k] = x[k], copies[2][k] = y[k];
    vmath_pow_mixed(copies[0], copies[1], copies[2]);
    EACH_VECTOR (k)
        power[k] = copies[0][k];
}

#endif
