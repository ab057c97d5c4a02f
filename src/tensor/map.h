/* The element-wise engine: out = f(x, y), with broadcasting, promotion and any strides. */
#pragma once

#include "nn/base/plan.h"
#include "tensor/map_large.h"

enum {
    MAP_BLOCK = 1024, /* elements for a kernel at a time, so that its arrays stay in L1 */
    MAP_CONSTANTS = 3,
};

/* An element-wise function, and the types it takes. map_kernel.h makes the kernels. */
struct formula {
    /* By working type. Without `i64`, integers are computed as float32. */
    map_kernel *f32, *f64, *i64, *c128;
    dtype_set inputs;
    dtype_set outputs; /* 0: the type of x */
    bool compares;     /* scalars are first rounded to the tensor's type */
    map_kernel *i32;   /* where given, int32 is not widened */
    struct {
        map_kernel *f32, *f16, *bf16;
    } wide; /* see map_wide.h; their constants are float32 */
};

/* The arguments of an operator. The constants are scalars, and the others tensors. */
struct map_call {
    struct map_argument {
        const char *name; /* NULL if the operator has no such argument */
        const aclTensor *tensor;
        const aclScalar *scalar;
    } x, y, out, constants[MAP_CONSTANTS];
};

#define MAP_TENSOR(argument) {.name = #argument, .tensor = (argument)}
#define MAP_SCALAR(argument) {.name = #argument, .scalar = (argument)}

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

/* The best kernel for a working type, or NULL. */
map_kernel *map_kernel_for(const struct formula *formula, aclDataType working);

/* For operators that make their own views: runs a formula on float views of one shape. */
void map_floats(struct job *job, const struct formula *formula, struct view out, struct view x,
                struct view y);
