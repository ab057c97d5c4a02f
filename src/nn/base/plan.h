/*
 * Planning: what the body of an operator does in the first phase. It checks the arguments against
 * one another, and returns the function that is to run.
 *
 * A plan remembers its first refusal. Later rules still return something harmless, such as axis 0,
 * so a body states its rules in a row and asks only where it must.
 */
#pragma once

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"
#include "nn/base/arguments.h"
#include "nn/base/operation.h"

struct plan {
    struct operation *operation;
    aclnnStatus refusal; /* what a broken rule returns; a body may change it */
    aclnnStatus status;
    char message[512];
};

static inline void plan_init(struct plan *plan)
{
    plan->operation = NULL;
    plan->refusal = ACLNN_ERR_PARAM_INVALID;
    plan->status = ACLNN_SUCCESS;
}

/* Keeps a value for the job, as its `state`. It must hold no pointer to an argument. */
#define PLAN_KEEP(plan, state)                                                                     \
    do {                                                                                           \
        _Static_assert(sizeof(state) <= OPERATION_MAX_STATE, "the state is too large");            \
        plan_keep_bytes(plan, &(state), sizeof(state));                                            \
    } while (0)
void plan_keep_bytes(struct plan *plan, const void *state, size_t size);

/*
 * The job computes rightly if this output is exactly one of the inputs. Any other input that
 * overlaps an output is copied first.
 */
void plan_in_place(struct plan *plan, const struct view *out);

/* Relabels the caller's descriptor, unless the plan has been refused. */
void plan_set_format(struct plan *plan, const struct view *view, aclFormat format);

static inline bool plan_ok(const struct plan *plan)
{
    return plan->status == ACLNN_SUCCESS;
}

/* Rules. Each returns plan_ok. */

PRINTF_LIKE(2, 3) bool plan_refuse(struct plan *plan, const char *format, ...);
void plan_refuse_for_memory(struct plan *plan);

#define REQUIRE(plan, condition, ...) ((condition) ? plan_ok(plan) : plan_refuse(plan, __VA_ARGS__))

bool require_given(struct plan *plan, const char *name, const void *pointer);
bool require_rank(struct plan *plan, const struct view *view, int least, int most);
/* These three pass over an optional operand that is absent. */
bool require_dtype(struct plan *plan, const struct view *view, aclDataType dtype);
bool require_shape(struct plan *plan, const struct view *view, const struct view *shape);
/* The dtype and the shape of `model`. */
bool require_alike(struct plan *plan, const struct view *view, const struct view *model);
/* Checks a cubeMathType against the chip and the operands' type, and notes that the cube is used.
 */
bool require_cube(struct plan *plan, int8_t cube_math_type, aclDataType dtype);

/* The axis that `dim` names. A tensor of rank 0 has the one axis 0. */
int require_axis(struct plan *plan, const struct view *view, int64_t dim);

/* A bit for each axis that `dims` names. None may be named twice. */
unsigned require_axes(struct plan *plan, const struct view *view, struct ints dims);

/* The shape to which both broadcast, leaving out the last `kept` axes of each. */
struct view require_broadcast(struct plan *plan, const struct view *a, const struct view *b,
                              int kept);

aclDataType require_common_dtype(struct plan *plan, aclDataType a, aclDataType b);

/* No size or attribute may exceed this, so that a product of two cannot overflow. */
#define ATTRIBUTE_MAX ((int64_t)INT32_MAX)

bool require_ints_within(struct plan *plan, struct ints ints, int64_t least, int64_t most);
