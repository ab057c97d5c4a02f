/* The maths functions of vmath.h, from SLEEF or else from libm. */
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/simd.h"
#include "base/vmath.h"
#include "base/vmath_doubled.h"

enum {
    BATCH = 256 /* results that wait on the stack until they are known to be right */
};

typedef void (*any_function)(void);

static struct routine {
    const char *name, *bound;
    bool overflows_early;
    any_function scalar; /* of doubles, since some of libm's float functions are less exact */
    any_function floats, doubles; /* NULL without SLEEF */
} routines[] = {
#define X(id, libm, bound, early)                                                                  \
    [VMATH_##id] = {#libm, bound, early, (any_function)(libm), NULL, NULL},
    VMATH_OF_ONE(X) VMATH_OF_TWO(X)
#undef X
};

/* Runs a SLEEF routine over arrays of `size` bytes. */
typedef void sweeper(any_function routine, void *out, const void *x, const void *y, size_t size);

/*
 * A routine takes one register, the same for floats and doubles. The last, partial vector goes
 * through the routine too, so that a result does not depend on its position.
 */
#define DEFINE_SWEEP(target, name, width)                                                          \
    target static inline __attribute__((always_inline)) void name##_step(                          \
        any_function routine, char *out, const char *x, const char *y, size_t at, size_t size)     \
    {                                                                                              \
        typedef float vector __attribute__((vector_size(width)));                                  \
        vector a = {0}, b = {0};                                                                   \
        memcpy(&a, x + at, size);                                                                  \
        if (y)                                                                                     \
            memcpy(&b, y + at, size);                                                              \
        a = y ? ((vector(*)(vector, vector))routine)(a, b) : ((vector(*)(vector))routine)(a);      \
        memcpy(out + at, &a, size);                                                                \
    }                                                                                              \
    target static void name(any_function routine, void *out, const void *x, const void *y,         \
                            size_t size)                                                           \
    {                                                                                              \
        size_t at = 0;                                                                             \
        for (; at + (width) <= size; at += (width))                                                \
            name##_step(routine, out, x, y, at, width);                                            \
        if (at < size)                                                                             \
            name##_step(routine, out, x, y, at, size - at);                                        \
    }

DEFINE_SWEEP(, sweep_16, 16)
#ifdef __x86_64__
DEFINE_SWEEP(SIMD_WIDE, sweep_32, 32)
#endif

static struct instruction_set {
    const char *name; /* as it ends SLEEF's symbols */
    size_t width;
    sweeper *sweep;
} chosen = {"", 16, sweep_16};

/* Such as Sleef_expf8_u10avx2 or Sleef_fmodd2. */
static any_function find(void *library, const struct routine *routine, char type, size_t size)
{
    char symbol[64];
    snprintf(symbol, sizeof(symbol), "Sleef_%s%c%zu%s%s%s", routine->name, type,
             chosen.width / size, *routine->bound || *chosen.name ? "_" : "", routine->bound,
             chosen.name);
    return (any_function)dlsym(library, symbol);
}

static void load_sleef(void)
{
    void *library = dlopen("libsleef.so.3", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        fputs("belay: libsleef.so.3 cannot be loaded, so maths functions will be slower; install "
              "the package libsleef3\n",
              stderr);
        return;
    }
#ifdef __x86_64__
    if (simd_wide)
        chosen = (struct instruction_set){"avx2", 32, sweep_32};
#endif
    for (struct routine *routine = routines; routine < routines + countof(routines); routine++) {
        if (!routine->name)
            continue;
        routine->floats = find(library, routine, 'f', sizeof(float));
        routine->doubles = find(library, routine, 'd', sizeof(double));
    }
}

static const struct routine *routine_for(enum vmath_function function)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_sleef);
    return &routines[function];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define DEFINE_MATHS(types, type)                                                                  \
    static type libm_##types(any_function scalar, const type *x, const type *y, size_t at)         \
    {                                                                                              \
        return (type)(y ? ((double (*)(double, double))scalar)(x[at], y[at])                       \
                        : ((double (*)(double))scalar)(x[at]));                                    \
    }                                                                                              \
                                                                                                   \
    /* Asks libm wherever SLEEF's answer is not finite. */                                         \
    static void checked_##types(const struct routine *routine, type *out, const type *x,           \
                                const type *y, size_t count)                                       \
    {                                                                                              \
        type results[BATCH], doubt = 0;                                                            \
        chosen.sweep(routine->types, results, x, y, count * sizeof(type));                         \
        SIMD_REDUCE(+, doubt)                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            doubt += results[i] * 0;                                                               \
        for (size_t i = 0; isnan(doubt) && i < count; i++) {                                       \
            if (!isfinite(results[i]))                                                             \
                results[i] = libm_##types(routine->scalar, x, y, i);                               \
        }                                                                                          \
        memcpy(out, results, count * sizeof(type));                                                \
    }                                                                                              \
                                                                                                   \
    static void apply_##types(const struct routine *routine, type *out, const type *x,             \
                              const type *y, size_t count)                                         \
    {                                                                                              \
        if (!routine->types) {                                                                     \
            for (size_t i = 0; i < count; i++)                                                     \
                out[i] = libm_##types(routine->scalar, x, y, i);                                   \
        } else if (routine->overflows_early) {                                                     \
            for (size_t at = 0; at < count; at += BATCH)                                           \
                checked_##types(routine, out + at, x + at, y ? y + at : NULL,                      \
                                MIN(BATCH, count - at));                                           \
        } else {                                                                                   \
            chosen.sweep(routine->types, out, x, y, count * sizeof(type));                         \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static void compute_##types(enum vmath_function function, type *out, const type *x,            \
                                const type *y, size_t count)                                       \
    {                                                                                              \
        if (function != VMATH_NORMAL_CDF) {                                                        \
            apply_##types(routine_for(function), out, x, y, count);                                \
            return;                                                                                \
        }                                                                                          \
        SIMD_LOOP                                                                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            out[i] = x[i] * (type)M_SQRT1_2;                                                       \
        apply_##types(routine_for(VMATH_ERF), out, out, NULL, count);                              \
        SIMD_LOOP                                                                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            out[i] = (1 + out[i]) / 2;                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_MATHS(floats, float)
DEFINE_MATHS(doubles, double)

void vmath_floats(enum vmath_function function, float *out, const float *x, const float *y,
                  size_t count)
{
    if (!vmath_through_doubles(function, out, x, count))
        compute_floats(function, out, x, y, count);
}

void vmath_doubles(enum vmath_function function, double *out, const double *x, const double *y,
                   size_t count)
{
    compute_doubles(function, out, x, y, count);
}
