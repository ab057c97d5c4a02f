#include "base/vmath.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/float16.h"
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* SLEEF's functions take one register: four floats everywhere, or eight with AVX2. */
typedef float narrow_vector __attribute__((vector_size(16)));
typedef float wide_vector __attribute__((vector_size(32)));
typedef void (*sleef_function)(void);

static struct routine {
    const char *name;
    int bound;
    float (*scalar)(float);
    sleef_function vector; /* NULL without SLEEF */
} routines[] = {
#define X(name, libm, bound) [name] = {#libm, bound, libm, NULL},
    VMATH_FUNCTIONS(X)
#undef X
};

static struct routine power = {.name = "powf", .bound = 10};

/*
 * Defines a function that runs a SLEEF routine over arrays; `y` is NULL for a routine of one
 * argument. The last, partial vector goes through the same routine, so that a result does not
 * depend on its position.
 */
#define DEFINE_SWEEP(attributes, name, vector)                                                     \
    attributes static inline __attribute__((always_inline)) void name##_step(                      \
        sleef_function routine, float *out, const float *x, const float *y, size_t at,             \
        size_t bytes)                                                                              \
    {                                                                                              \
        vector a = {0}, b = {0};                                                                   \
        memcpy(&a, x + at, bytes);                                                                 \
        if (y)                                                                                     \
            memcpy(&b, y + at, bytes);                                                             \
        a = y ? ((vector(*)(vector, vector))routine)(a, b) : ((vector(*)(vector))routine)(a);      \
        memcpy(out + at, &a, bytes);                                                               \
    }                                                                                              \
    attributes static void name(sleef_function routine, float *out, const float *x,                \
                                const float *y, size_t count)                                      \
    {                                                                                              \
        const size_t lanes = sizeof(vector) / sizeof(float);                                       \
        size_t at = 0;                                                                             \
        for (; at + lanes <= count; at += lanes)                                                   \
            name##_step(routine, out, x, y, at, sizeof(vector));                                   \
        if (at < count)                                                                            \
            name##_step(routine, out, x, y, at, (count - at) * sizeof(float));                     \
    }

DEFINE_SWEEP(, sweep_narrow, narrow_vector)
#ifdef __x86_64__
DEFINE_SWEEP(SIMD_WIDE, sweep_wide, wide_vector)
#endif

static void (*sweep)(sleef_function, float *, const float *, const float *, size_t) = sweep_narrow;

static void bind_routine(void *library, struct routine *routine)
{
    const bool wide = sweep != sweep_narrow;
    char symbol[64];
    snprintf(symbol, sizeof(symbol), "Sleef_%s%d_u%d%s", routine->name, wide ? 8 : 4,
             routine->bound, wide ? "avx2" : "");
    routine->vector = (sleef_function)dlsym(library, symbol);
}

static void load_sleef(void)
{
    void *library = dlopen("libsleef.so.3", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
#ifdef __x86_64__
    if (simd_wide)
        sweep = sweep_wide;
#endif
    for (size_t i = 0; i < sizeof(routines) / sizeof(*routines); i++)
        bind_routine(library, &routines[i]);
    bind_routine(library, &power);
}

static bool is_vectorised(const struct routine *routine)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_sleef);
    return routine->vector;
}

static void apply_routine(const struct routine *routine, float *out, const float *in, size_t count)
{
    if (is_vectorised(routine)) {
        sweep(routine->vector, out, in, NULL, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = routine->scalar(in[i]);
}

static void normal_cdf(float *out, const float *in, size_t count)
{
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] * (float)M_SQRT1_2;
    apply_routine(&routines[VMATH_ERF], out, out, count);
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        out[i] = (1 + out[i]) / 2;
}

void vmath_apply(enum vmath_function function, float *out, const float *in, size_t count)
{
    if (function == VMATH_NORMAL_CDF)
        normal_cdf(out, in, count);
    else
        apply_routine(&routines[function], out, in, count);
}

void vmath_pow(float *out, const float *base, const float *exponent, size_t count)
{
    if (is_vectorised(&power)) {
        sweep(power.vector, out, base, exponent, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = powf(base[i], exponent[i]);
}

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
