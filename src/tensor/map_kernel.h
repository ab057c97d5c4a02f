/*
 * Defining element-wise kernels. An expression is in the elements x and y, and the constants a, b
 * and c. The kernels of `name` are name_f32, name_i64 and so on.
 */
#pragma once

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"
#include "tensor/map.h"
#include "tensor/map_wide.h"

/*
 * In a float kernel x and y may be vectors, which have C's arithmetic and comparisons but not its
 * conditionals or library. These take their place.
 */
/* clang-format off */
#define WHEN(condition, yes, no)                                                                   \
    _Generic(x, WIDE_CASE(when) float: when_f32, double: when_f64, int32_t: when_i32,              \
             int64_t: when_i64)(condition, LIKE_X(yes), LIKE_X(no))
#define ABS(value) _Generic(x, WIDE_CASE(abs) float: fabsf)(value)
#define SQRT(value) _Generic(x, WIDE_CASE(sqrt) float: sqrtf)(value)
/* clang-format on */
#define AT_LEAST(value, least) WHEN((value) < (least), least, value)
#define AT_MOST(value, most) WHEN((value) > (most), most, value)

/* Subtracting zero spreads a scalar over a vector, and keeps the sign of a zero. */
#define LIKE_X(value) ((value) - (__typeof__(x)){0})

#define DEFINE_WHEN(name, type)                                                                    \
    static inline type name(bool condition, type yes, type no)                                     \
    {                                                                                              \
        return condition ? yes : no;                                                               \
    }

DEFINE_WHEN(when_f32, float)
DEFINE_WHEN(when_f64, double)
DEFINE_WHEN(when_i32, int32_t)
DEFINE_WHEN(when_i64, int64_t)

#define MAP_PARAMETERS                                                                             \
    (void *out, const void *xs, const void *ys, const union number *constants, int64_t count,      \
     __attribute__((unused)) bool streams)

#define MAP_CONSTANTS_AS(type, member)                                                             \
    __attribute__((unused)) const type a = constants[0].member, b = constants[1].member,           \
                                       c = constants[2].member

#define MAP_LOOP(type, results, ts, expression)                                                    \
    SIMD_LOOP                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
        __attribute__((unused)) const type x = ((const type *)xs)[i], y = ((const type *)ys)[i],   \
                                           t = ((const type *)(ts))[i];                            \
        ((type *)(results))[i] = (expression);                                                     \
    }

#define KERNEL(name, type, member, expression)                                                     \
    SIMD_FUNCTION(name##_##member, MAP_PARAMETERS, (out, xs, ys, constants, count, streams))       \
    {                                                                                              \
        MAP_CONSTANTS_AS(type, member);                                                            \
        MAP_LOOP(type, out, xs, expression)                                                        \
    }

#define F32_KERNEL(name, expression) KERNEL(name, float, f32, expression)
#define F64_KERNEL(name, expression) KERNEL(name, double, f64, expression)
#define I32_KERNEL(name, expression) KERNEL(name, int32_t, i32, expression)
#define I64_KERNEL(name, expression) KERNEL(name, int64_t, i64, expression)
#define C128_KERNEL(name, expression) KERNEL(name, double _Complex, c128, expression)
/* For integer arithmetic that may overflow, and then wraps. */
#define WRAPPING_KERNEL(name, expression) KERNEL(name, uint64_t, i64, expression)
#define WRAPPING_32_KERNEL(name, expression) KERNEL(name, uint32_t, i32, expression)

#define PORTABLE_KERNEL(name, expression)                                                          \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        MAP_CONSTANTS_AS(float, f32);                                                              \
        MAP_LOOP(float, out, xs, expression)                                                       \
    }

#define PORTABLE_VMATH_KERNEL(name, argument, expression, ...)                                     \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        const enum vmath_function functions[] = {__VA_ARGS__};                                     \
        float ts[MAP_BLOCK];                                                                       \
        ts[0] = 0; /* gcc cannot tell that the loop runs */                                        \
        MAP_CONSTANTS_AS(float, f32);                                                              \
        MAP_LOOP(float, ts, xs, argument)                                                          \
        for (size_t step = 0; step < countof(functions); step++)                                   \
            vmath_apply(functions[step], ts, ts, count);                                           \
        MAP_LOOP(float, out, ts, expression)                                                       \
    }

/* For float32, float16 and bfloat16. FLOAT_FORMS puts the kernels in a formula. */
#define FLOAT_KERNELS(name, expression)                                                            \
    PORTABLE_KERNEL(name, expression)                                                              \
    WIDE_F32_KERNEL(WIDE_PLAIN, name, WIDE_STEP, first, expression)                                \
    WIDE_HALF_KERNELS(WIDE_PLAIN, name, WIDE_STEP, first, expression)
#define FLOAT_FORMS(name) VMATH_FORMS(name), WIDE_FORM(name, f16), WIDE_FORM(name, bf16)

/*
 * VMATH_KERNELS(name, argument, expression, functions...) is the same for an expression that also
 * uses t: `argument`, after each function of vmath.h in turn. 16-bit floats are left to
 * map_table.h.
 */
#define VMATH_KERNELS(name, ...)                                                                   \
    PORTABLE_VMATH_KERNEL(name, __VA_ARGS__)                                                       \
    WIDE_F32_KERNEL(SIMD_WIDE, name, WIDE_VMATH_STEPS, __VA_ARGS__)
#define VMATH_FORMS(name) .f32 = name##_f32, WIDE_FORM(name, f32)

/* No table holds a function of x and y, so this makes all of FLOAT_FORMS. */
#define BINARY_VMATH_KERNELS(name, ...)                                                            \
    VMATH_KERNELS(name, __VA_ARGS__)                                                               \
    WIDE_HALF_KERNELS(SIMD_WIDE, name, WIDE_VMATH_STEPS, __VA_ARGS__)
