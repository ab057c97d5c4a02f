/*
 * Making a formula from an expression:
 *
 *     FORMULA(sum, RING, (x, y, alpha), x + alpha * y)
 *
 * defines `formula_sum`, with a kernel for each type of that kind. Any further arguments set
 * members of struct formula.
 *
 *     FLOAT  float32, float16 and bfloat16
 *     REAL   those, float64 and integers
 *     FIELD  all floats and complex numbers
 *     RING   those, and integers that wrap
 *     ANY    all floats, complex numbers and integers
 *     VMATH  as FLOAT, but the expression is (argument, result, functions...). The result may use
 *            `t`, which is the argument after each function of base/vmath.h in turn
 *
 * Where the types need different expressions, make each one's kernels, and then use FORMULA_OF.
 */
#pragma once

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"
#include "tensor/map.h"
#include "tensor/map_wide.h"

#define FORMULA(name, KIND, inputs, expression, ...)                                               \
    KIND##_KERNELS(name, inputs, expression)                                                       \
        FORMULA_OF(name, inputs, KIND##_FORMS(name), __VA_ARGS__)

#define FORMULA_OF(name, inputs, ...)                                                              \
    const struct formula formula_##name = {.input_count = INPUT_COUNT inputs, __VA_ARGS__};

/*
 * In a float kernel the inputs may be vectors, which have C's arithmetic and comparisons but not
 * its conditionals or library. These take their place.
 */
/* clang-format off */
#define WHEN(condition, yes, no)                                                                   \
    _Generic((element){0}, WIDE_CASE(when) float: when_f32, double: when_f64, int32_t: when_i32,   \
             int64_t: when_i64, double _Complex: when_c128)(condition, AS_ELEMENT(yes), AS_ELEMENT(no))
#define ABS(value) _Generic((element){0}, WIDE_CASE(abs) float: fabsf, double: fabs)(value)
#define SQRT(value) _Generic((element){0}, WIDE_CASE(sqrt) float: sqrtf, double: sqrt)(value)
/* clang-format on */
#define IS_NAN(value) ((value) != (value))
#define AT_LEAST(value, least) WHEN((value) < (least), least, value)
#define AT_MOST(value, most) WHEN((value) > (most), most, value)

/* Subtracting zero spreads a scalar over a vector, and keeps the sign of a zero. */
#define AS_ELEMENT(value) ((value) - (element){0})

#define DEFINE_WHEN(name, type)                                                                    \
    static inline type name(bool condition, type yes, type no)                                     \
    {                                                                                              \
        return condition ? yes : no;                                                               \
    }

DEFINE_WHEN(when_f32, float)
DEFINE_WHEN(when_f64, double)
DEFINE_WHEN(when_i32, int32_t)
DEFINE_WHEN(when_i64, int64_t)
DEFINE_WHEN(when_c128, double _Complex)

/* The kinds. Those of `name` are name_f32, name_i64 and so on. */

#define F64_KERNEL(name, inputs, expression) KERNEL(name##_f64, double, inputs, expression)
#define C128_KERNEL(name, inputs, expression)                                                      \
    KERNEL(name##_c128, double _Complex, inputs, expression)

/* An input may be any byte, and the result must be 0 or 1. */
#define BOOLEAN_KERNEL(name, inputs, expression) KERNEL(name##_boolean, uint8_t, inputs, expression)

#define INTEGER_KERNELS(name, inputs, expression)                                                  \
    KERNEL(name##_i32, int32_t, inputs, expression)                                                \
    KERNEL(name##_i64, int64_t, inputs, expression)
#define WRAPPING_KERNELS(name, inputs, expression)                                                 \
    KERNEL(name##_i32, uint32_t, inputs, expression)                                               \
    KERNEL(name##_i64, uint64_t, inputs, expression)
#define INTEGER_FORMS(name) .i32 = name##_i32, .i64 = name##_i64

#define FLOAT_KERNELS(name, inputs, expression)                                                    \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        typedef float element;                                                                     \
        MAP_LOOP(inputs, out, expression)                                                          \
    }                                                                                              \
    WIDE_F32_KERNEL(WIDE_PLAIN, name, WIDE_STEP, inputs, expression)                               \
    WIDE_HALF_KERNELS(WIDE_PLAIN, name, WIDE_STEP, inputs, expression)
#define FLOAT_FORMS(name) VMATH_FORMS(name), WIDE_FORM(name, f16), WIDE_FORM(name, bf16)

#define REAL_KERNELS(...)                                                                          \
    FLOAT_KERNELS(__VA_ARGS__) F64_KERNEL(__VA_ARGS__) INTEGER_KERNELS(__VA_ARGS__)
#define REAL_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64, INTEGER_FORMS(name)

#define FIELD_KERNELS(...)                                                                         \
    FLOAT_KERNELS(__VA_ARGS__) F64_KERNEL(__VA_ARGS__) C128_KERNEL(__VA_ARGS__)
#define FIELD_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64, .c128 = name##_c128

#define RING_KERNELS(...) FIELD_KERNELS(__VA_ARGS__) WRAPPING_KERNELS(__VA_ARGS__)
#define RING_FORMS(name) FIELD_FORMS(name), INTEGER_FORMS(name)

#define ANY_KERNELS(...) FIELD_KERNELS(__VA_ARGS__) INTEGER_KERNELS(__VA_ARGS__)
#define ANY_FORMS RING_FORMS

/* 16-bit floats are left to map_table.h. */
#define VMATH_KERNELS(name, inputs, steps)                                                         \
    CALL(PORTABLE_VMATH_KERNEL, name, inputs, UNPACK steps)                                        \
    WIDE_F32_KERNEL(SIMD_WIDE, name, WIDE_VMATH_STEPS, inputs, UNPACK steps)
#define VMATH_FORMS(name) .f32 = name##_f32, WIDE_FORM(name, f32)

/* No table holds a function of several tensors, so this kind has the 16-bit forms too. */
#define BINARY_VMATH_KERNELS(name, inputs, steps)                                                  \
    VMATH_KERNELS(name, inputs, steps)                                                             \
    WIDE_HALF_KERNELS(SIMD_WIDE, name, WIDE_VMATH_STEPS, inputs, UNPACK steps)
#define BINARY_VMATH_FORMS(name) FLOAT_FORMS(name), .is_costly = true

/* The parts of a kernel. */

#define MAP_PARAMETERS                                                                             \
    (void *out, const struct map_input *in, int64_t count, __attribute__((unused)) bool streams)

#define TAKE_ARRAY(index, name) const element *const name##_array = in[index].array;
#define TAKE_ELEMENT(index, name) __attribute__((unused)) const element name = name##_array[at];

/* In a scope that has the type `element`. */
#define MAP_LOOP(inputs, results, expression)                                                      \
    {                                                                                              \
        EACH_INPUT(TAKE_ARRAY, inputs)                                                             \
        SIMD_LOOP                                                                                  \
        for (int64_t at = 0; at < count; at++) {                                                   \
            EACH_INPUT(TAKE_ELEMENT, inputs)                                                       \
            ((element *)(results))[at] = (expression);                                             \
        }                                                                                          \
    }

#define KERNEL(name, type, inputs, expression)                                                     \
    SIMD_FUNCTION(name, MAP_PARAMETERS, (out, in, count, streams))                                 \
    {                                                                                              \
        typedef type element;                                                                      \
        MAP_LOOP(inputs, out, expression)                                                          \
    }

#define PORTABLE_VMATH_KERNEL(name, inputs, argument, expression, ...)                             \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        typedef float element;                                                                     \
        const enum vmath_function functions[] = {__VA_ARGS__};                                     \
        float ts[MAP_BLOCK];                                                                       \
        ts[0] = 0; /* gcc cannot tell that the loop runs */                                        \
        MAP_LOOP(inputs, ts, argument)                                                             \
        for (size_t step = 0; step < countof(functions); step++)                                   \
            vmath_apply(functions[step], ts, ts, count);                                           \
        MAP_LOOP(inputs, out, __extension__({                                                      \
                     const float t = ts[at];                                                       \
                     expression;                                                                   \
                 }))                                                                               \
    }

/* EACH_INPUT(take, (x, y)) is take(0, x) take(1, y). */
#define EACH_INPUT(take, inputs) EACH_OF(take, UNPACK inputs)
#define EACH_OF(take, ...) JOIN(EACH_OF_, INPUT_COUNT(__VA_ARGS__))(take, __VA_ARGS__)
#define EACH_OF_1(take, a) take(0, a)
#define EACH_OF_2(take, a, b) EACH_OF_1(take, a) take(1, b)
#define EACH_OF_3(take, a, b, c) EACH_OF_2(take, a, b) take(2, c)
#define EACH_OF_4(take, a, b, c, d) EACH_OF_3(take, a, b, c) take(3, d)
#define EACH_OF_5(take, a, b, c, d, e) EACH_OF_4(take, a, b, c, d) take(4, e)
#define EACH_OF_6(take, a, b, c, d, e, f) EACH_OF_5(take, a, b, c, d, e) take(5, f)
#define EACH_OF_7(take, a, b, c, d, e, f, g) EACH_OF_6(take, a, b, c, d, e, f) take(6, g)
#define EACH_OF_8(take, a, b, c, d, e, f, g, h) EACH_OF_7(take, a, b, c, d, e, f, g) take(7, h)
#define INPUT_COUNT(...) NINTH(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define JOIN(a, b) JOIN_NOW(a, b)
#define JOIN_NOW(a, b) a##b
#define UNPACK(...) __VA_ARGS__
#define CALL(macro, ...) macro(__VA_ARGS__)
