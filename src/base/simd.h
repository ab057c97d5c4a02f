/* Loops that are compiled for two instruction sets, of which one is chosen at run time. */
#pragma once

#include <stdbool.h>

/* Placed before a loop whose iterations are independent. */
#define SIMD_LOOP _Pragma("omp simd")
/* The same for a loop that accumulates, as in SIMD_REDUCE(+, sum). The order may change. */
#define SIMD_REDUCE(op, variable) SIMD_PRAGMA(omp simd reduction(op : variable))
#define SIMD_PRAGMA(text) _Pragma(#text)

#ifdef __x86_64__

/*
 * Whether SIMD_WIDE functions may be called. It follows glibc's view of the processor, so
 * GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 selects the portable code.
 */
extern bool simd_wide;

#define SIMD_WIDE __attribute__((target("avx2,fma,f16c")))

/* Makes a call that returns how much of an array it has done, if the processor allows; else 0. */
#define SIMD_DONE(wide_call) (simd_wide ? (wide_call) : 0)

/*
 * Defines `static void name parameters` from the body that follows. Unlike target_clones it needs
 * no ifunc resolver, which would run before the sanitizers are ready. FMA is left out so that both
 * versions round alike.
 */
#define SIMD_FUNCTION(name, parameters, arguments)                                                 \
    static inline __attribute__((always_inline)) void name##_body parameters;                      \
    static __attribute__((target("avx2"))) void name##_wide parameters                             \
    {                                                                                              \
        name##_body arguments;                                                                     \
    }                                                                                              \
    static void name parameters                                                                    \
    {                                                                                              \
        if (simd_wide)                                                                             \
            name##_wide arguments;                                                                 \
        else                                                                                       \
            name##_body arguments;                                                                 \
    }                                                                                              \
    static inline void name##_body parameters

#else

static const bool simd_wide = false;

#define SIMD_DONE(wide_call) 0
#define SIMD_FUNCTION(name, parameters, arguments) static void name parameters

#endif
