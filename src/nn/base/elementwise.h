/*
 * The body of every element-wise operator. An input of the formula may be a tensor, a scalar or a
 * number. If the output is a list, the formula applies to each member, and an input may be a list.
 */
#pragma once

#include <math.h> /* for the constants that rows name */

#include "nn/base/plan.h"
#include "tensor/map.h"

struct map_operand {
    const char *name;
    const struct view *tensors;   /* NULL for scalars */
    const struct scalar *scalars; /* NULL for `value` */
    int64_t count;                /* of a list; otherwise -1 */
    struct scalar value;
};

struct map_call {
    const struct formula *formula;
    struct map_operand out, in[MAP_MAX_INPUTS];
};

/* Fills `call` from a formula and a MAP_OPERAND for its output and then each input. */
#define MAP_CALL(call, formula, ...)                                                               \
    map_call_set(call, formula, (const struct map_operand[]){__VA_ARGS__},                         \
                 countof(((const struct map_operand[]){__VA_ARGS__})))
void map_call_set(struct map_call *call, const struct formula *formula,
                  const struct map_operand *operands, size_t count);

/* Rules for lists. The second wants as many members as `model` has, each of the same shape. */
bool require_member_count(struct plan *plan, struct tensors list, struct tensors model);
void require_members_like(struct plan *plan, struct tensors list, struct tensors model);

/* One value for each position of `axis`, or one for all, shaped to broadcast against `like`. */
struct view along_axis(const struct view *values, const struct view *like, int axis);

/* For a body that has made its own checks. */
void map_call_run(struct job *job, const struct map_call *call);

/* Says how an operator's arguments feed a formula. It is asked when planning and when running. */
typedef void map_describer(const void *arguments, struct map_call *call);

job_function *plan_map(struct plan *plan, map_describer *describe, const void *arguments);

/* clang-format off */
#define MAP_OPERAND(argument)                                                                      \
    _Generic(argument, const struct view *: map_tensor, struct tensors: map_tensors,               \
             struct scalar: map_scalar, struct scalars: map_scalars, double: map_real,             \
             float: map_real, default: map_integer)(argument)
/* clang-format on */

static inline struct map_operand map_tensor(const struct view *view)
{
    return (struct map_operand){.name = view->name, .tensors = view, .count = -1};
}

static inline struct map_operand map_tensors(struct tensors list)
{
    return (struct map_operand){.name = list.name, .tensors = list.values, .count = list.count};
}

static inline struct map_operand map_scalars(struct scalars list)
{
    return (struct map_operand){.name = list.name, .scalars = list.values, .count = list.count};
}

static inline struct map_operand map_scalar(struct scalar value)
{
    return (struct map_operand){.count = -1, .value = value};
}

static inline struct map_operand map_real(double value)
{
    return map_scalar(scalar_of_double(value));
}

static inline struct map_operand map_integer(int64_t value)
{
    return map_scalar(scalar_of_int64(value));
}
