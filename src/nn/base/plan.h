/*
 * Planning: the first phase of an operator, which checks the arguments and makes an executor.
 *
 * A plan remembers its first refusal. Later calls still return something harmless (an absent view,
 * axis 0, an empty array), so an operator states its rules in a row and asks only where it must.
 */
#pragma once

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"
#include "nn/base/executor.h"
#include "nn/base/operation.h"

/* Defines the second phase of an operator, and begins the definition of the first. */
#define OPERATOR(name, ...)                                                                        \
    aclnnStatus name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,             \
                     aclrtStream stream)                                                           \
    {                                                                                              \
        return executor_launch(#name, workspace, workspaceSize, executor, stream);                 \
    }                                                                                              \
    aclnnStatus name##GetWorkspaceSize(__VA_ARGS__, uint64_t *workspaceSize,                       \
                                       aclOpExecutor **executor)

struct plan {
    uint64_t *workspace_size;
    aclOpExecutor **executor;
    struct operation *operation; /* grows with each operand */
    size_t capacity;
    int parameters; /* tensors and lists so far */

    /* An operator may change these three. */
    aclnnStatus refusal; /* what a broken rule returns */
    bool in_place;       /* the first output may be exactly an input, without a copy */
    bool uses_cube;

    aclnnStatus status;
    char message[512];
};

/* The values of an aclIntArray, valid until the call ends. */
struct ints {
    const char *name;
    const int64_t *values;
    int64_t count;
};

struct plan plan_begin(uint64_t *workspace_size, aclOpExecutor **executor);

/* Ends the plan, with an executor that calls `run` with a copy of the attributes, or an error. */
aclnnStatus plan_finish(struct plan *plan, job_function *run, const void *attributes, size_t size);

/* For attributes of varying size, in place of plan_finish's: room for them, or NULL if refused. */
void *plan_attributes(struct plan *plan, size_t size);

static inline bool plan_ok(const struct plan *plan)
{
    return plan->status == ACLNN_SUCCESS;
}

/* Rules. Each returns plan_ok. */

PRINTF_LIKE(2, 3) bool plan_refuse(struct plan *plan, const char *format, ...);

#define REQUIRE(plan, condition, ...) ((condition) ? plan_ok(plan) : plan_refuse(plan, __VA_ARGS__))

bool plan_given(struct plan *plan, const char *name, const void *pointer);
bool plan_rank(struct plan *plan, const struct view *view, int least, int most);
/* These three pass over an optional operand that is absent. */
bool plan_dtype(struct plan *plan, const struct view *view, aclDataType dtype);
bool plan_shape(struct plan *plan, const struct view *view, const struct view *shape);
/* The dtype and the shape of `model`. */
bool plan_alike(struct plan *plan, const struct view *view, const struct view *model);
/* Checks a cubeMathType against the chip and the operands' type, and sets `uses_cube`. */
bool plan_cube(struct plan *plan, int8_t cube_math_type, aclDataType dtype);

/* The axis that `dim` names. A tensor of rank 0 has the one axis 0. */
int plan_axis(struct plan *plan, const struct view *view, int64_t dim);

/* A bit for each axis that `dims` names. None may be named twice. */
unsigned plan_axes(struct plan *plan, const struct view *view, struct ints dims);

/* The shape to which both broadcast, leaving out the last `kept` axes of each. */
struct view plan_broadcast(struct plan *plan, const struct view *a, const struct view *b, int kept);

aclDataType plan_promote(struct plan *plan, aclDataType a, aclDataType b);

/* Arguments. Tensors become the job's operands, in order; `role` is a set of enum role. */

struct view plan_tensor(struct plan *plan, const char *name, const aclTensor *tensor, unsigned role,
                        dtype_set dtypes);

/* Adds the members of a list as operands, and returns their number. */
int plan_tensor_list(struct plan *plan, const char *name, const aclTensorList *list, unsigned role,
                     dtype_set dtypes);

/* An operand that has been added. */
struct view plan_operand(const struct plan *plan, int index);

struct scalar plan_scalar(struct plan *plan, const char *name, const aclScalar *scalar,
                          unsigned role);

struct ints plan_ints(struct plan *plan, const char *name, const aclIntArray *array, unsigned role);

/* No size or attribute may exceed this, so that a product of two cannot overflow. */
#define ATTRIBUTE_MAX ((int64_t)INT32_MAX)

bool plan_ints_within(struct plan *plan, struct ints ints, int64_t least, int64_t most);

#define TENSOR(plan, tensor, role, dtypes) plan_tensor(plan, #tensor, tensor, role, dtypes)
#define SCALAR(plan, scalar) plan_scalar(plan, #scalar, scalar, IN)
#define INTS(plan, array) plan_ints(plan, #array, array, IN)
