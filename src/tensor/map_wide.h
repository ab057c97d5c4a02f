/*
 * The AVX2 forms of a float kernel. Each loads a group of elements of its own type, computes in
 * registers and stores, since separate passes to convert them would take longer than memory does.
 */
#pragma once

#include "base/vmath_wide_pow.h"
#include "tensor/map_large.h"

#ifdef __x86_64__

/* Without FMA, which would round arithmetic differently from the portable code. */
#define WIDE_PLAIN __attribute__((target("avx2,f16c")))
#define WIDE_PLAIN_INLINE WIDE_PLAIN static inline __attribute__((always_inline))

typedef int32_t wide_mask __attribute__((vector_size(32)));

WIDE_PLAIN_INLINE void wide_load_f32(__m256 *group, const float *from)
{
    EACH_VECTOR (k)
        group[k] = _mm256_loadu_ps(from + k * WIDE_LANES);
}

WIDE_PLAIN_INLINE void wide_put(void *to, __m256i bits, bool streams)
{
    if (streams)
        _mm256_stream_si256(to, bits);
    else
        _mm256_storeu_si256(to, bits);
}

WIDE_PLAIN_INLINE void wide_store_f32(float *to, const __m256 *group, bool streams)
{
    EACH_VECTOR (k)
        wide_put(to + k * WIDE_LANES, (__m256i)group[k], streams);
}

WIDE_PLAIN_INLINE void wide_load_f16(__m256 *group, const uint16_t *from)
{
    EACH_VECTOR (k)
        group[k] = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)from + k));
}

WIDE_PLAIN_INLINE void wide_store_f16(uint16_t *to, const __m256 *group, bool streams)
{
    EACH_VECTOR (k) {
        const __m128i halves = _mm256_cvtps_ph(group[k], _MM_FROUND_TO_NEAREST_INT);
        if (streams)
            _mm_stream_si128((__m128i *)to + k, halves);
        else
            _mm_storeu_si128((__m128i_u *)to + k, halves);
    }
}

/* Even elements go to one vector and odd ones to the next, which takes no shuffle. */
WIDE_PLAIN_INLINE void wide_load_bf16(__m256 *group, const uint16_t *from)
{
    EACH_VECTOR (k) {
        const wide_bits pairs = (wide_bits)_mm256_loadu_si256((const __m256i_u *)from + k / 2);
        group[k] = (__m256)(k % 2 ? pairs & 0xffff0000 : pairs << 16);
    }
}

/* A NaN must have nothing in its low half, as is so if it stems from a bfloat16 or from NAN. */
WIDE_PLAIN_INLINE void wide_store_bf16(uint16_t *to, const __m256 *group, bool streams)
{
    wide_bits rounded[WIDE_VECTORS];
    EACH_VECTOR (k) {
        const wide_bits bits = (wide_bits)group[k];
        rounded[k] = bits + 0x7fff + (bits >> 16 & 1);
        if (k % 2)
            wide_put(to + (k - 1) * WIDE_LANES,
                     _mm256_blend_epi16((__m256i)(rounded[k - 1] >> 16), (__m256i)rounded[k], 0xaa),
                     streams);
    }
}

_Static_assert((int)WIDE_GROUP == MAP_WIDE_REPEATS, "an input that repeats fills one group");

static inline const float *wide_floats(struct map_input in, int64_t at)
{
    return (const float *)in.array + (in.repeats ? 0 : at);
}

WIDE_PLAIN_INLINE void wide_load(aclDataType dtype, __m256 *group, struct map_input in, int64_t at)
{
    if (dtype == ACL_FLOAT || in.repeats) {
        const float *floats = wide_floats(in, at);
        if (!in.repeats)
            fetch_ahead(floats, WIDE_GROUP * sizeof(*floats));
        wide_load_f32(group, floats);
        return;
    }
    const uint16_t *halves = (const uint16_t *)in.array + at;
    fetch_ahead(halves, WIDE_GROUP * sizeof(*halves));
    if (dtype == ACL_FLOAT16)
        wide_load_f16(group, halves);
    else
        wide_load_bf16(group, halves);
}

/* Runs `kernel` on the elements after the last whole group, as a group. `size` is an element's. */
void wide_finish(map_kernel *kernel, size_t size, void *out, const struct map_input *in,
                 int input_count, int64_t count);

/* An expression may use name_first for an input that it knows to repeat. */
#define WIDE_TAKE_INPUT(index, name)                                                               \
    enum {                                                                                         \
        name##_is_input = true                                                                     \
    };                                                                                             \
    const struct map_input name##_input = in[index];                                               \
    __attribute__((unused)) const float name##_first =                                             \
        name##_input.repeats ? *(const float *)name##_input.array : 0;
#define WIDE_TAKE_GROUP(index, name)                                                               \
    __m256 name##_group[WIDE_VECTORS];                                                             \
    wide_load(format, name##_group, name##_input, at);
/* Floats are loaded anew by each step, since registers are too few to keep them for a later one. */
#define WIDE_TAKE_VECTOR(index, name)                                                              \
    __attribute__((unused)) const __m256 name =                                                    \
        format == ACL_FLOAT && name##_is_input                                                     \
            ? _mm256_loadu_ps(wide_floats(name##_input, at) + k * WIDE_LANES)                      \
            : name##_group[k];

/*
 * `steps(inputs, ...)` makes the group `results` from the inputs' groups. It is expanded only here,
 * because gcc 11 misplaces a _Pragma that is part of a macro's argument.
 */
#define WIDE_KERNEL(target, name, suffix, dtype, type, steps, inputs, ...)                         \
    target static void name##_wide_##suffix MAP_PARAMETERS                                         \
    {                                                                                              \
        typedef __m256 element;                                                                    \
        const aclDataType format = dtype;                                                          \
        EACH_INPUT(WIDE_TAKE_INPUT, inputs)                                                        \
        for (int64_t at = 0; at + WIDE_GROUP <= count; at += WIDE_GROUP) {                         \
            __m256 results[WIDE_VECTORS];                                                          \
            EACH_INPUT(WIDE_TAKE_GROUP, inputs)                                                    \
            steps(inputs, __VA_ARGS__);                                                            \
            if (streams)                                                                           \
                wide_store_##suffix((type *)out + at, results, true);                              \
            else                                                                                   \
                wide_store_##suffix((type *)out + at, results, false);                             \
        }                                                                                          \
        if (unlikely(count % WIDE_GROUP))                                                          \
            wide_finish(name##_wide_##suffix, sizeof(type), out, in, INPUT_COUNT inputs, count);   \
    }

#define WIDE_FILL(group, inputs, expression)                                                       \
    EACH_VECTOR (k) {                                                                              \
        EACH_INPUT(WIDE_TAKE_VECTOR, inputs)                                                       \
        (group)[k] = AS_ELEMENT(expression);                                                       \
    }

#define WIDE_STEP(inputs, expression) WIDE_FILL(results, inputs, expression)

#define WIDE_STEPS(inputs, ...) EACH_STEP(WIDE_MATHS_STEP, WIDE_STEP, inputs, __VA_ARGS__)
#define WIDE_MATHS_STEP(inputs, name, function, first, second, ...)                                \
    const struct map_input name##_input = {0};                                                     \
    __m256 name##_group[WIDE_VECTORS], name##_second[WIDE_VECTORS];                                \
    WIDE_FILL(name##_group, inputs, first)                                                         \
    WIDE_FILL(name##_second, inputs, second)                                                       \
    _Static_assert(WIDE_KNOWS(function) || (function) == VMATH_POW, "use the kind MATHS");         \
    enum {                                                                                         \
        name##_is_input = false                                                                    \
    };                                                                                             \
    if ((function) == VMATH_POW)                                                                   \
        wide_pow(name##_group, name##_second);                                                     \
    else                                                                                           \
        wide_apply(function, name##_group);

#define WIDE_F32_KERNEL(target, name, ...)                                                         \
    WIDE_KERNEL(target, name, f32, ACL_FLOAT, float, __VA_ARGS__)
#define WIDE_HALF_KERNELS(target, name, ...)                                                       \
    WIDE_KERNEL(target, name, f16, ACL_FLOAT16, uint16_t, __VA_ARGS__)                             \
    WIDE_KERNEL(target, name, bf16, ACL_BF16, uint16_t, __VA_ARGS__)
#define WIDE_FORM(name, format) .wide.format = name##_wide_##format

/* The vector forms of WHEN, ABS and their like. */

WIDE_PLAIN_INLINE __m256 when_wide(wide_mask condition, __m256 yes, __m256 no)
{
    return _mm256_blendv_ps(no, yes, (__m256)condition);
}

WIDE_PLAIN_INLINE __m256 fabs_wide(__m256 x)
{
    return (__m256)((wide_bits)x & ~WIDE_SIGN);
}

WIDE_PLAIN_INLINE __m256 sqrt_wide(__m256 x)
{
    return _mm256_sqrt_ps(x);
}

WIDE_PLAIN_INLINE __m256 copysign_wide(__m256 size, __m256 sign)
{
    return (__m256)((wide_bits)fabs_wide(size) | ((wide_bits)sign & WIDE_SIGN));
}

#define DEFINE_ROUNDING(name, mode)                                                                \
    WIDE_PLAIN_INLINE __m256 name##_wide(__m256 x)                                                 \
    {                                                                                              \
        return _mm256_round_ps(x, (mode) | _MM_FROUND_NO_EXC);                                     \
    }

DEFINE_ROUNDING(floor, _MM_FROUND_TO_NEG_INF)
DEFINE_ROUNDING(ceil, _MM_FROUND_TO_POS_INF)
DEFINE_ROUNDING(trunc, _MM_FROUND_TO_ZERO)
DEFINE_ROUNDING(rint, _MM_FROUND_TO_NEAREST_INT)

#define WIDE_CASE(function)                                                                        \
    __m256:                                                                                        \
    function##_wide,

#else

#define WIDE_F32_KERNEL(target, name, ...)
#define WIDE_HALF_KERNELS(target, name, ...)
#define WIDE_FORM(name, format) .wide.format = NULL
#define WIDE_CASE(function)

#endif
