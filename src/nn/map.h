/* The element-wise engine: out = f(x, y), with broadcasting, promotion and any strides. */
#pragma once

#include "base/simd.h"
#include "nn/plan.h"
#include "nn/sweep.h"

enum {
    MAP_BLOCK = 1024, /* a kernel gets at most this many elements, so its arrays stay in L1 */
    MAP_CONSTANTS = 3,
};

#define MAP_PARAMETERS                                                                             \
    (void *out, const void *xs, const void *ys, const union number *constants, int64_t count)

#define MAP_LOOP(type, member, results, expression)                                                \
    {                                                                                              \
        __attribute__((unused)) const type a = constants[0].member, b = constants[1].member,       \
                                           c = constants[2].member;                                \
        SIMD_LOOP                                                                                  \
        for (int64_t i = 0; i < count; i++) {                                                      \
            __attribute__((unused)) const type x = ((const type *)xs)[i],                          \
                                               y = ((const type *)ys)[i];                          \
            ((type *)(results))[i] = (expression);                                                 \
        }                                                                                          \
    }

/* Defines a kernel from an expression in the elements x and y and the constants a, b and c. */
#define KERNEL(name, type, member, expression)                                                     \
    SIMD_FUNCTION(name##_##member, MAP_PARAMETERS, (out, xs, ys, constants, count))                \
    MAP_LOOP(type, member, out, expression)

#define F32_KERNEL(name, expression) KERNEL(name, float, f32, expression)
#define F64_KERNEL(name, expression) KERNEL(name, double, f64, expression)
#define I64_KERNEL(name, expression) KERNEL(name, int64_t, i64, expression)
/* For integer arithmetic that may overflow, and then wraps. */
#define WRAPPING_KERNEL(name, expression) KERNEL(name, uint64_t, i64, expression)
#define WRAPPING_32_KERNEL(name, expression) KERNEL(name, uint32_t, i32, expression)
#define C128_KERNEL(name, expression) KERNEL(name, double _Complex, c128, expression)
#define FLOAT_KERNELS(name, expression) F32_KERNEL(name, expression) F64_KERNEL(name, expression)
#define REAL_KERNELS(name, expression) FLOAT_KERNELS(name, expression) I64_KERNEL(name, expression)

/* Defines a float kernel in which `expression` may also use ts[i] = function(argument). */
#define VMATH_KERNEL(name, function, argument, expression)                                         \
    SIMD_FUNCTION(name##_f32, MAP_PARAMETERS, (out, xs, ys, constants, count))                     \
    {                                                                                              \
        float ts[MAP_BLOCK];                                                                       \
        ts[0] = 0; /* gcc cannot tell that the loop runs */                                        \
        MAP_LOOP(float, f32, ts, argument)                                                         \
        vmath_apply(function, ts, ts, count);                                                      \
        MAP_LOOP(float, f32, out, expression)                                                      \
    }

/* An element-wise function, and the types it takes. */
struct formula {
    /* By working type. Without `i64`, integers are computed as float32. */
    map_kernel *f32, *f64, *i64, *c128;
    dtype_set inputs;
    dtype_set outputs;     /* 0: the type of x */
    bool compares;         /* scalars are first rounded to the tensor's type */
    map_kernel *f16, *i32; /* where given, that type is not widened */
};

/* The arguments of an operator. x and y are tensors, but one of them may be a scalar instead. */
struct map_call {
    struct map_argument {
        const char *name; /* NULL if the operator has no such argument */
        const aclTensor *tensor;
        const aclScalar *scalar;
        bool is_scalar;
    } x, y, out, constants[MAP_CONSTANTS];
};

#define MAP_TENSOR(argument)                                                                       \
    {                                                                                              \
        .name = #argument, .tensor = (argument)                                                    \
    }
#define MAP_SCALAR(argument)                                                                       \
    {                                                                                              \
        .name = #argument, .scalar = (argument), .is_scalar = true                                 \
    }

aclnnStatus map_plan(struct plan plan, const struct formula *formula, const struct map_call *call);

/* The body of an element-wise operator: MAP(formula, .x = MAP_TENSOR(self), ...). */
#define MAP(formula, ...)                                                                          \
    map_plan(plan_begin(workspaceSize, executor), &(formula), &(struct map_call){__VA_ARGS__})

/* Whole operators of one tensor. `out_type` is there because some declare their output const. */
#define UNARY_OPERATOR(name, formula, input, out_type, output)                                     \
    OPERATOR(name, const aclTensor *input, out_type *output)                                       \
    {                                                                                              \
        return MAP(formula, .x = MAP_TENSOR(input), .out = MAP_TENSOR(output));                    \
    }

#define IN_PLACE_OPERATOR(name, formula, operand)                                                  \
    OPERATOR(name, aclTensor *operand)                                                             \
    {                                                                                              \
        return MAP(formula, .x = MAP_TENSOR(operand), .out = MAP_TENSOR(operand));                 \
    }

/* For operators that make their own views: runs a float kernel on views of one shape. */
void map_floats(struct job *job, map_kernel *kernel, struct view out, struct view x, struct view y);
