#include "base/vmath.h"

#include "base/float16.h"
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __x86_64__

/* Each of these handles the whole vectors of its arrays, and returns how many elements that is. */

SIMD_WIDE static inline __m256 load_f16(const uint16_t *in)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)in));
}

SIMD_WIDE static size_t f16_to_float_wide(float *out, const uint16_t *in, size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(out + i, load_f16(in + i));
    return i;
}

SIMD_WIDE static size_t f16_from_float_wide(uint16_t *out, const float *in, size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128((__m128i_u *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
    return i;
}

/* Four running sums hide the latency of the multiply-add. `b` is usually one row of many. */
#define DEFINE_WIDE_DOT(name, type, load)                                                          \
    SIMD_WIDE static size_t name(float *sum, const float *a, const type *b, size_t count)          \
    {                                                                                              \
        __m256 s0 = _mm256_setzero_ps(), s1 = s0, s2 = s0, s3 = s0;                                \
        size_t i = 0;                                                                              \
        for (; i + 32 <= count; i += 32) {                                                         \
            for (size_t line = 0; line < 32 * sizeof(type); line += 64)                            \
                __builtin_prefetch((const char *)(b + i) + line + 1024);                           \
            s0 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), load(b + i), s0);                         \
            s1 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 8), load(b + i + 8), s1);                 \
            s2 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 16), load(b + i + 16), s2);               \
            s3 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 24), load(b + i + 24), s3);               \
        }                                                                                          \
        for (; i + 8 <= count; i += 8)                                                             \
            s0 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), load(b + i), s0);                         \
        const __m256 all = (s0 + s1) + (s2 + s3);                                                  \
        const __m128 half = _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);           \
        *sum = (half[0] + half[1]) + (half[2] + half[3]);                                          \
        return i;                                                                                  \
    }

DEFINE_WIDE_DOT(dot_wide, float, _mm256_loadu_ps)
DEFINE_WIDE_DOT(dot_f16_wide, uint16_t, load_f16)

#endif

void vmath_f16_to_float(float *out, const uint16_t *in, size_t count)
{
    for (size_t i = SIMD_DONE(f16_to_float_wide(out, in, count)); i < count; i++)
        out[i] = f16_to_float(in[i]);
}

void vmath_f16_from_float(uint16_t *out, const float *in, size_t count)
{
    for (size_t i = SIMD_DONE(f16_from_float_wide(out, in, count)); i < count; i++)
        out[i] = f16_from_float(in[i]);
}

SIMD_FUNCTION(widen_bf16, (float *out, const uint16_t *in, size_t count), (out, in, count))
{
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        out[i] = bf16_to_float(in[i]);
}

SIMD_FUNCTION(narrow_bf16, (uint16_t *out, const float *in, size_t count), (out, in, count))
{
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        out[i] = bf16_from_float(in[i]);
}

void vmath_bf16_to_float(float *out, const uint16_t *in, size_t count)
{
    widen_bf16(out, in, count);
}

void vmath_bf16_from_float(uint16_t *out, const float *in, size_t count)
{
    narrow_bf16(out, in, count);
}

float vmath_dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
    const size_t done = SIMD_DONE(dot_wide(&sum, a, b, count));
    SIMD_REDUCE(+, sum)
    for (size_t i = done; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

float vmath_dot_f16(const float *a, const uint16_t *b, size_t count)
{
    float sum = 0;
    for (size_t i = SIMD_DONE(dot_f16_wide(&sum, a, b, count)); i < count; i++)
        sum += a[i] * f16_to_float(b[i]);
    return sum;
}
