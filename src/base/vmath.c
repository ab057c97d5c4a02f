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
