/*
 * Kernels that take float16 as it is. Where an expression is cheap, converting whole blocks before
 * and after it would take longer than the memory does.
 */
#pragma once

#include "base/float16.h"
#include "nn/map.h"

#ifdef __x86_64__

#include <immintrin.h>

/* Defines a function that does the whole vectors, and returns how many elements that is. */
#define WIDE_HALVES(name, expression)                                                              \
    __attribute__((target("avx2,f16c"))) static int64_t name(                                      \
        uint16_t *out, const uint16_t *xs, const uint16_t *ys, float a, int64_t count)             \
    {                                                                                              \
        int64_t i = 0;                                                                             \
        for ((void)a; i + 8 <= count; i += 8) {                                                    \
            __attribute__((unused))                                                                \
            const __m256 x = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)(xs + i))),        \
                         y = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)(ys + i)));        \
            _mm_storeu_si128((__m128i_u *)(out + i),                                               \
                             _mm256_cvtps_ph(expression, _MM_FROUND_TO_NEAREST_INT));              \
        }                                                                                          \
        return i;                                                                                  \
    }
#else
#define WIDE_HALVES(name, expression)
#endif

/* `expression`, in x, y and the float constant a, must suit vectors as well as floats. */
#define F16_KERNEL(name, expression)                                                               \
    WIDE_HALVES(name##_f16_wide, expression)                                                       \
    static void name##_f16 MAP_PARAMETERS                                                          \
    {                                                                                              \
        __attribute__((unused)) const float a = constants[0].f32;                                  \
        for (int64_t i = SIMD_DONE(name##_f16_wide(out, xs, ys, a, count)); i < count; i++) {      \
            __attribute__((unused)) const float x = f16_to_float(((const uint16_t *)xs)[i]),       \
                                                y = f16_to_float(((const uint16_t *)ys)[i]);       \
            ((uint16_t *)out)[i] = f16_from_float(expression);                                     \
        }                                                                                          \
    }
