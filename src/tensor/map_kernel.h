/*
 * Making a formula from an expression:
 *
 *     FORMULA(sum, RING, (x, y, alpha), x + alpha * y)
 *
 * defines `formula_sum`, with a kernel for each type of that kind. Any further arguments set
 * members of struct formula.
 *
 *     FLOAT      float32, float16 and bfloat16
 *     ALL_FLOAT  those and float64
 *     REAL       all floats and integers
 *     ORDER      the same, and faster for bytes. Only for comparing and choosing
 *     FIELD      all floats and complex numbers
 *     RING       those, and integers that wrap
 *     ANY        all floats, complex numbers and integers
 *
 * The other kinds call the functions of base/vmath.h. Their expression is a list of up to three
 * steps, each of which names a function's value, and then the result:
 *
 *     FORMULA(log_sum, MATHS, (x, y), (LET(e, EXP, y - x), LET(l, LOG1P, e), x + l))
 *
 *     MATHS         all floats
 *     FUSED         as FLOAT. It is faster than MATHS, but only has POW and those of WIDE_KNOWS
 *     ALL_FUSED     the same, and float64
 *     BINARY_FUSED  as FUSED, and faster again for several 16-bit tensors. Not for functions that
 *                   can make a NaN, since SLEEF's is one that wide_store_bf16 cannot take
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

/* Rows use the second name, so one that gives too few or too many inputs fails to link. */
#define FORMULA_OF(name, inputs, ...)                                                              \
    const struct formula formula_##name = {.input_count = INPUT_COUNT inputs, __VA_ARGS__};        \
    extern const struct formula JOIN(formula_##name##_with_inputs_, INPUT_COUNT inputs)            \
        __attribute__((alias("formula_" #name)));

#define LET(name, function, ...) (name, VMATH_##function, __VA_ARGS__, 0, 0)

/*
 * In a float kernel the inputs may be vectors, which have C's arithmetic and comparisons but not
 * its conditionals or library. These take their place, and conditions are joined with & and |.
 * WHEN is for every kind but RING, whose integers are unsigned; the functions are only for
 * floats. Any other use does not compile.
 */
/* clang-format off */
#define WHEN(condition, yes, no)                                                                   \
    _Generic((element){0}, WIDE_CASE(when) float: when_f32, double: when_f64, int32_t: when_i32,   \
             int64_t: when_i64, int8_t: when_i8, uint8_t: when_u8, double _Complex: when_c128)     \
        (condition, AS_ELEMENT(yes), AS_ELEMENT(no))
#define OF_FLOATS(function)                                                                        \
    _Generic((element){0}, WIDE_CASE(function) float: function##f, double: function)
#define REAL_CONSTANT(value) _Generic((element){0}, double: (value), default: (float)(value))
/* clang-format on */
#define ABS(value) OF_FLOATS(fabs)(value)
#define SQRT(value) OF_FLOATS(sqrt)(value)
#define FLOOR(value) OF_FLOATS(floor)(value)
#define CEIL(value) OF_FLOATS(ceil)(value)
#define TRUNC(value) OF_FLOATS(trunc)(value)
#define ROUND(value) OF_FLOATS(rint)(value) /* a tie goes to the even number */
#define COPYSIGN(size, sign) OF_FLOATS(copysign)(AS_ELEMENT(size), sign)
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
DEFINE_WHEN(when_i8, int8_t)
DEFINE_WHEN(when_u8, uint8_t)
DEFINE_WHEN(when_i32, int32_t)
DEFINE_WHEN(when_i64, int64_t)
DEFINE_WHEN(when_c128, double _Complex)

/* The kinds. Those of `name` are name_f32, name_i64 and so on. */

#define F64_KERNEL(name, inputs, expression) KERNEL(name##_f64, double, inputs, expression)
#define C128_KERNEL(name, inputs, expression)                                                      \
    KERNEL(name##_c128, double _Complex, inputs, expression)

/* An input may be any byte, and the result must be 0 or 1. */
#define BOOLEAN_KERNEL(name, inputs, expression) KERNEL(name##_boolean, uint8_t, inputs, expression)

#define BYTE_KERNEL(name, inputs, expression) KERNEL(name##_bytes, uint8_t, inputs, expression)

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
#define FLOAT_FORMS(name) FUSED_FORMS(name), WIDE_FORM(name, f16), WIDE_FORM(name, bf16)

#define ALL_FLOAT_KERNELS(...) FLOAT_KERNELS(__VA_ARGS__) F64_KERNEL(__VA_ARGS__)
#define ALL_FLOAT_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64

#define REAL_KERNELS(...) ALL_FLOAT_KERNELS(__VA_ARGS__) INTEGER_KERNELS(__VA_ARGS__)
#define REAL_FORMS(name) ALL_FLOAT_FORMS(name), INTEGER_FORMS(name)

#define ORDER_KERNELS(name, inputs, expression)                                                    \
    REAL_KERNELS(name, inputs, expression)                                                         \
    KERNEL(name##_i8, int8_t, inputs, expression)                                                  \
    KERNEL(name##_u8, uint8_t, inputs, expression)
#define ORDER_FORMS(name) REAL_FORMS(name), .i8 = name##_i8, .u8 = name##_u8

#define FIELD_KERNELS(...)                                                                         \
    FLOAT_KERNELS(__VA_ARGS__) F64_KERNEL(__VA_ARGS__) C128_KERNEL(__VA_ARGS__)
#define FIELD_FORMS(name) FLOAT_FORMS(name), .f64 = name##_f64, .c128 = name##_c128

#define ANY_KERNELS(...) FIELD_KERNELS(__VA_ARGS__) INTEGER_KERNELS(__VA_ARGS__)
#define ANY_FORMS(name) FIELD_FORMS(name), INTEGER_FORMS(name)

#define RING_KERNELS(...)                                                                          \
    FIELD_KERNELS(__VA_ARGS__) WRAPPING_KERNELS(__VA_ARGS__) BYTE_KERNEL(__VA_ARGS__)
#define RING_FORMS(name) ANY_FORMS(name), .bytes = name##_bytes

#define F64_MATHS_KERNEL(name, inputs, steps) MATHS_KERNEL(name##_f64, double, inputs, steps)
#define MATHS_KERNELS(name, inputs, steps)                                                         \
    MATHS_KERNEL(name##_f32, float, inputs, steps) F64_MATHS_KERNEL(name, inputs, steps)
#define MATHS_FORMS(name) .f32 = name##_f32, .f64 = name##_f64

/* 16-bit floats are left to map_table.h. */
#define FUSED_KERNELS(name, inputs, steps)                                                         \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        typedef float element;                                                                     \
        MATHS_LOOPS(inputs, UNPACK steps)                                                          \
    }                                                                                              \
    WIDE_F32_KERNEL(SIMD_WIDE, name, WIDE_STEPS, inputs, UNPACK steps)
#define FUSED_FORMS(name) .f32 = name##_f32, WIDE_FORM(name, f32)

#define ALL_FUSED_KERNELS(...) FUSED_KERNELS(__VA_ARGS__) F64_MATHS_KERNEL(__VA_ARGS__)
#define ALL_FUSED_FORMS(name) FUSED_FORMS(name), .f64 = name##_f64

/* No table holds a function of several tensors, so this kind has the 16-bit forms too. */
#define BINARY_FUSED_KERNELS(name, inputs, steps)                                                  \
    FUSED_KERNELS(name, inputs, steps)                                                             \
    WIDE_HALF_KERNELS(SIMD_WIDE, name, WIDE_STEPS, inputs, UNPACK steps)
#define BINARY_FUSED_FORMS(name) FLOAT_FORMS(name), .is_costly = true

/* The parts of a kernel. */

#define MAP_PARAMETERS                                                                             \
    (void *out, const struct map_input *in, int64_t count, __attribute__((unused)) bool streams)

#define TAKE_ARRAY(index, name) const element *const name##_array = in[index].array;
#define TAKE_ELEMENT(index, name) __attribute__((unused)) const element name = name##_array[at];

/* In a scope that has the type `element`. */
#define MAP_LOOP(inputs, results, expression)                                                      \
    {EACH_INPUT(TAKE_ARRAY, inputs) EACH_ELEMENT(inputs, results, expression)}

#define EACH_ELEMENT(inputs, results, expression)                                                  \
    SIMD_LOOP                                                                                      \
    for (int64_t at = 0; at < count; at++) {                                                       \
        EACH_INPUT(TAKE_ELEMENT, inputs)                                                           \
        ((element *)(results))[at] = (expression);                                                 \
    }

#define KERNEL(name, type, inputs, expression)                                                     \
    SIMD_FUNCTION(name, MAP_PARAMETERS, (out, in, count, streams))                                 \
    {                                                                                              \
        typedef type element;                                                                      \
        MAP_LOOP(inputs, out, expression)                                                          \
    }

#define MATHS_KERNEL(name, type, inputs, steps)                                                    \
    SIMD_FUNCTION(name, MAP_PARAMETERS, (out, in, count, streams))                                 \
    {                                                                                              \
        typedef type element;                                                                      \
        MATHS_LOOPS(inputs, UNPACK steps)                                                          \
    }

/* Each step fills an array, which the later ones see as one more input. */
#define MATHS_LOOPS(inputs, ...)                                                                   \
    EACH_INPUT(TAKE_ARRAY, inputs) EACH_STEP(MATHS_STEP, MATHS_RESULT, inputs, __VA_ARGS__)
#define MATHS_RESULT(inputs, expression) EACH_ELEMENT(inputs, out, expression)
/* clang-format off */
#define MATHS_STEP(inputs, name, function, first, second, ...)                                     \
    element name##_array[MAP_BLOCK], name##_second[VMATH_TAKES_TWO(function) ? MAP_BLOCK : 1];     \
    name##_array[0] = name##_second[0] = 0; /* gcc cannot tell that the loops run */               \
    EACH_ELEMENT(inputs, name##_array, first)                                                      \
    if (VMATH_TAKES_TWO(function)) {                                                               \
        EACH_ELEMENT(inputs, name##_second, second)                                                \
    }                                                                                              \
    _Generic((element){0}, float: vmath_floats, double: vmath_doubles)(                            \
        function, name##_array, name##_array, VMATH_TAKES_TWO(function) ? name##_second : NULL,    \
        count);
/* clang-format on */

/* Calls take(inputs, parts of a LET) for each step, adding its name to the inputs, and then end. */
#define EACH_STEP(take, end, inputs, ...)                                                          \
    JOIN(STEPS_, INPUT_COUNT(__VA_ARGS__))(take, end, inputs, __VA_ARGS__)
#define STEPS_1(take, end, inputs, result) end(inputs, result)
#define STEPS_2(take, end, inputs, step, ...)                                                      \
    CALL(take, inputs, UNPACK step) STEPS_1(take, end, (UNPACK inputs, FIRST step), __VA_ARGS__)
#define STEPS_3(take, end, inputs, step, ...)                                                      \
    CALL(take, inputs, UNPACK step) STEPS_2(take, end, (UNPACK inputs, FIRST step), __VA_ARGS__)
#define STEPS_4(take, end, inputs, step, ...)                                                      \
    CALL(take, inputs, UNPACK step) STEPS_3(take, end, (UNPACK inputs, FIRST step), __VA_ARGS__)
#define FIRST(first, ...) first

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
