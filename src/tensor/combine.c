#include "tensor/combine.h"

#include <math.h>
#include <string.h>

#include "base/compiler.h"
#include "base/simd.h"
#include "tensor/convert.h"

/* Inlined once for each common size, which turns memcpy into a move. */
static inline __attribute__((always_inline)) void move_sized(struct runs runs, char *packed,
                                                             size_t bytes, bool gathers)
{
    const int64_t size = (int64_t)dtype_size(runs.dtype);
#pragma GCC unroll 4
    for (int64_t i = 0; i < runs.count; i++, packed += bytes) {
        char *run = runs.base + runs.offsets[i] * size;
        memcpy(gathers ? packed : run, gathers ? run : packed, bytes);
    }
}

static inline __attribute__((always_inline)) void move(struct runs runs, char *packed, bool gathers)
{
    const size_t bytes = runs.length * dtype_size(runs.dtype);
    switch (bytes) {
    case 1: move_sized(runs, packed, 1, gathers); break;
    case 2: move_sized(runs, packed, 2, gathers); break;
    case 4: move_sized(runs, packed, 4, gathers); break;
    case 8: move_sized(runs, packed, 8, gathers); break;
    default: move_sized(runs, packed, bytes, gathers); break;
    }
}

void runs_gather(struct runs runs, void *to)
{
    move(runs, to, true);
}

/* `result` is an expression in `old` and `new`, which have the type `wide`. */
#define EACH(type, wide, widen, narrow, result)                                                    \
    for (int64_t run = 0; run < runs.count; run++) {                                               \
        typedef type __attribute__((aligned(1))) element;                                          \
        element *to = (element *)runs.base + runs.offsets[run];                                    \
        const element *next = (const element *)from + run * runs.length;                           \
        SIMD_LOOP                                                                                  \
        for (int64_t i = 0; i < runs.length; i++) {                                                \
            const wide old = widen(to[i]), new = widen(next[i]);                                   \
            to[i] = narrow(result);                                                                \
        }                                                                                          \
    }

#define ARITHMETIC(type, wide, widen, narrow)                                                      \
    if (how == COMBINE_SUM && runs.length == 1) { /* here the compiler knows the length */         \
        EACH(type, wide, widen, narrow, old + new)                                                 \
    } else if (how == COMBINE_SUM) {                                                               \
        EACH(type, wide, widen, narrow, old + new)                                                 \
    } else if (how == COMBINE_PRODUCT) {                                                           \
        EACH(type, wide, widen, narrow, (old) * (new))                                             \
    }

#define REAL(type, wide, widen, narrow)                                                            \
    ARITHMETIC(type, wide, widen, narrow)                                                          \
    else                                                                                           \
    {                                                                                              \
        EACH(type, wide, widen, narrow,                                                            \
             isnan(old) || (how == COMBINE_MAX ? old > new : old < new) ? old : new)               \
    }

#define INTEGER(type, narrow)                                                                      \
    ARITHMETIC(type, uint64_t, (uint64_t), narrow)                                                 \
    else                                                                                           \
    {                                                                                              \
        EACH(type, type, (type), narrow, (old > new) == (how == COMBINE_MAX) ? old : new)          \
    }

static void combine_integers(enum combination how, struct runs runs, const void *from)
{
    switch (runs.dtype) {
    case ACL_BOOL: INTEGER(uint8_t, 0 !=) break;
    case ACL_UINT8: INTEGER(uint8_t, (uint8_t)) break;
    case ACL_INT8: INTEGER(int8_t, (int8_t)) break;
    case ACL_INT16: INTEGER(int16_t, (int16_t)) break;
    case ACL_INT32: INTEGER(int32_t, (int32_t)) break;
    case ACL_UINT32: INTEGER(uint32_t, (uint32_t)) break;
    case ACL_INT64: INTEGER(int64_t, (int64_t)) break;
    default: INTEGER(uint64_t, (uint64_t)) break;
    }
}

static void combine_floats(enum combination how, struct runs runs, const void *from)
{
    switch (runs.dtype) {
    case ACL_FLOAT16: REAL(uint16_t, float, f16_to_float, f16_from_float) break;
    case ACL_BF16: REAL(uint16_t, float, bf16_to_float, bf16_from_float) break;
    case ACL_DOUBLE: REAL(double, double, +, +) break;
    case ACL_COMPLEX64: ARITHMETIC(float _Complex, float _Complex, +, +) break;
    case ACL_COMPLEX128: ARITHMETIC(double _Complex, double _Complex, +, +) break;
    default: REAL(float, float, +, +) break;
    }
}

void runs_combine(enum combination how, struct runs runs, const void *from)
{
    if (how == COMBINE_REPLACE)
        move(runs, (char *)from, false);
    else if (dtype_in(runs.dtype, ALL_FLOATS | COMPLEXES))
        combine_floats(how, runs, from);
    else
        combine_integers(how, runs, from);
}

void combine(enum combination how, aclDataType dtype, void *to, const void *from, size_t count)
{
    runs_combine(how, (struct runs){to, dtype, &(int64_t){0}, 1, (int64_t)count}, from);
}

void combine_all(enum combination how, aclDataType dtype, void *out, const void *const terms[],
                 size_t term_count, size_t count)
{
    _Alignas(CACHE_LINE) char total[4096], widened[sizeof(total)];
    const aclDataType working = dtype_in(dtype, HALVES) ? ACL_FLOAT : dtype;
    const size_t block = sizeof(total) / dtype_size(working);
    for (size_t done = 0; done < count; done += block) {
        const size_t now = MIN(block, count - done), offset = done * dtype_size(dtype);
        convert(total, working, (const char *)terms[0] + offset, dtype, (int64_t)now);
        for (size_t i = 1; i < term_count; i++) {
            const char *term = (const char *)terms[i] + offset;
            if (dtype != working)
                convert(widened, working, term, dtype, (int64_t)now);
            combine(how, working, total, dtype == working ? term : widened, now);
        }
        convert((char *)out + offset, dtype, total, working, (int64_t)now);
    }
}
