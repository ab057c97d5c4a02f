/* A double has bits to spare, so plain formulas give a float to within its last place. */
#include "base/vmath_doubled.h"

#include <string.h>

#include "base/vmath_wide_pow.h"

#ifdef __x86_64__

/* Each function replaces a pair of vectors, which makes one group of doubles. */
#define EACH_OF_PAIR(k) WIDE_UNROLLED for (int k = 0; k < 2; k++)

WIDE_INLINE void pair_exp2(__m256 *x)
{
    __m256d z[WIDE_VECTORS];
    EACH_OF_PAIR (k)
        x[k] = wide_at_most(wide_at_least(x[k], -160), 160);
    EACH_VECTOR (k)
        z[k] = wide_double(x, k);
    wide_double_exp2(z);
    wide_round_doubles(x, z);
}

/* cosh(x), or with a negative `sign`, sinh(x). */
WIDE_INLINE void pair_hyperbolic(__m256 *x, double sign)
{
    __m256 size[2], y[2];
    __m256d z[WIDE_VECTORS];
    EACH_OF_PAIR (k)
        size[k] = wide_at_most(wide_abs(x[k]), 100);
    EACH_VECTOR (k)
        z[k] = wide_double(size, k) * M_LOG2E;
    wide_double_exp2(z);
    EACH_VECTOR (k)
        z[k] = z[k] / 2 + sign / 2 / z[k];
    wide_round_doubles(y, z);
    /* Near zero the difference cancels, and sinh(x) rounds to x. */
    EACH_OF_PAIR (k)
        x[k] = sign > 0 ? y[k]
                        : _mm256_blendv_ps(wide_with_sign(y[k], x[k]), x[k],
                                           (__m256)(size[k] < 0x1p-12F));
}

/* With t = 2 / (2 + x), these give log2(erfc(x) exp(x^2) / t) to 1.1e-8, until erfc underflows. */
WIDE_INLINE void pair_erfc(__m256 *x)
{
    static const double terms[] = {-1.82583846559, 1.44521093814, 0.510614337656, 0.330180106169,
                                   -1.04148437108, 2.43473014465, -5.16352652836, 6.14926406881,
                                   -4.04303899765, 1.40983826989, -0.205949498842};
    __m256 size[2], tail[2];
    __m256d t[WIDE_VECTORS], z[WIDE_VECTORS];
    EACH_OF_PAIR (k)
        size[k] = wide_at_most(wide_abs(x[k]), 10.25F);
    EACH_VECTOR (k)
        t[k] = 2 / (2 + wide_double(size, k));
    wide_double_horner(z, t, terms, countof(terms));
    EACH_VECTOR (k)
        z[k] -= wide_double(size, k) * wide_double(size, k) * M_LOG2E;
    wide_double_exp2(z);
    EACH_VECTOR (k)
        z[k] *= t[k];
    wide_round_doubles(tail, z);
    EACH_OF_PAIR (k)
        x[k] = _mm256_blendv_ps(tail[k], 2 - tail[k], x[k]);
}

/* unit * log2(x) + rest */
WIDE_INLINE void pair_log(__m256 *x, double unit, const __m256 *rest)
{
    __m256 normal[2], shift[2], y[2];
    __m256d z[WIDE_VECTORS];
    EACH_OF_PAIR (k) {
        const __m256 is_tiny = (__m256)(x[k] < FLT_MIN);
        normal[k] = x[k] * _mm256_blendv_ps(wide_all(1), wide_all(0x1p24F), is_tiny);
        shift[k] = _mm256_and_ps(wide_all(24), is_tiny);
    }
    wide_double_log2(z, normal);
    EACH_VECTOR (k)
        z[k] = (z[k] - wide_double(shift, k)) * unit + wide_double(rest, k);
    wide_round_doubles(y, z);
    EACH_OF_PAIR (k) {
        y[k] = _mm256_blendv_ps(x[k], y[k], (__m256)(x[k] < INFINITY));
        y[k] = _mm256_blendv_ps(y[k], wide_all(-INFINITY), (__m256)(x[k] == 0));
        x[k] = _mm256_blendv_ps(y[k], wide_all(NAN), (__m256)(x[k] < 0));
    }
}

/* What 1 + x loses in rounding is small enough to be its own logarithm. */
WIDE_INLINE void pair_log1p(__m256 *x)
{
    __m256 sum[2], lost[2];
    EACH_OF_PAIR (k) {
        sum[k] = 1 + x[k];
        lost[k] = (x[k] - (sum[k] - 1)) / sum[k];
    }
    pair_log(sum, M_LN2, lost);
    EACH_OF_PAIR (k)
        x[k] = wide_with_sign(sum[k], x[k]);
}

/* Defines `name`, which takes the last elements as a pair too, so that position does not matter. */
#define OVER_ARRAYS(name, step)                                                                    \
    WIDE_INLINE void name##_pair(float *out, const float *in)                                      \
    {                                                                                              \
        __m256 x[] = {_mm256_loadu_ps(in), _mm256_loadu_ps(in + WIDE_LANES)};                      \
        step;                                                                                      \
        _mm256_storeu_ps(out, x[0]);                                                               \
        _mm256_storeu_ps(out + WIDE_LANES, x[1]);                                                  \
    }                                                                                              \
    SIMD_WIDE static void name(float *out, const float *in, size_t count)                          \
    {                                                                                              \
        for (; count >= PAIR; count -= PAIR, in += PAIR, out += PAIR)                              \
            name##_pair(out, in);                                                                  \
        if (!count)                                                                                \
            return;                                                                                \
        float last[PAIR] = {0};                                                                    \
        name##_pair(last, memcpy(last, in, count * sizeof(*in)));                                  \
        memcpy(out, last, count * sizeof(*out));                                                   \
    }

enum {
    PAIR = 2 * WIDE_LANES
};

static const __m256 zeros[2];

OVER_ARRAYS(each_exp2, pair_exp2(x))
OVER_ARRAYS(each_sinh, pair_hyperbolic(x, -1))
OVER_ARRAYS(each_cosh, pair_hyperbolic(x, 1))
OVER_ARRAYS(each_erfc, pair_erfc(x))
OVER_ARRAYS(each_log2, pair_log(x, 1, zeros))
OVER_ARRAYS(each_log10, pair_log(x, M_LN2 / M_LN10, zeros))
OVER_ARRAYS(each_log1p, pair_log1p(x))

bool vmath_through_doubles(enum vmath_function function, float *out, const float *x, size_t count)
{
    static void (*const routines[])(float *, const float *, size_t) = {
        [VMATH_EXP2] = each_exp2,   [VMATH_SINH] = each_sinh, [VMATH_COSH] = each_cosh,
        [VMATH_ERFC] = each_erfc,   [VMATH_LOG2] = each_log2, [VMATH_LOG10] = each_log10,
        [VMATH_LOG1P] = each_log1p,
    };
    if (!simd_wide || function >= countof(routines) || !routines[function])
        return false;
    routines[function](out, x, count);
    return true;
}

#else

bool vmath_through_doubles(enum vmath_function function, float *out, const float *x, size_t count)
{
    (void)function, (void)out, (void)x, (void)count;
    return false;
}

#endif
