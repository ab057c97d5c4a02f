#include "nn/base/plan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/error.h"
#include "core/process/runtime.h"
#include "nn/base/descriptor.h"

enum {
    USUAL_OPERANDS = 4,
    MAX_LIST_MEMBERS = 1 << 20, /* keeps a task's size within 32 bits */
};

/* Far above any memory, and far enough below 2^63 that sums of offsets cannot overflow. */
#define ELEMENTS_MAX (INT64_C(1) << 48)

/* The first refusal stands, except that a NULL argument is reported before all else. */
static bool refuse_v(struct plan *plan, aclnnStatus status, const char *format, va_list arguments)
{
    if (plan_ok(plan) || (status == ACLNN_ERR_PARAM_NULLPTR && plan->status != status)) {
        plan->status = status;
        vsnprintf(plan->message, sizeof(plan->message), format, arguments);
    }
    return false;
}

PRINTF_LIKE(3, 4)
static bool refuse_with(struct plan *plan, aclnnStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_v(plan, status, format, arguments);
    va_end(arguments);
    return false;
}

bool plan_refuse(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_v(plan, plan->refusal, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_for_memory(struct plan *plan)
{
    return refuse_with(plan, ACLNN_ERR_INNER_CREATE_EXECUTOR, "the host is out of memory");
}

bool plan_given(struct plan *plan, const char *name, const void *pointer)
{
    return pointer ? plan_ok(plan) : refuse_with(plan, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", name);
}

/* Makes room for the operation to have `size` bytes. */
static bool reserve(struct plan *plan, size_t size)
{
    if (plan_ok(plan) && size > plan->capacity) {
        const size_t capacity = 2 * size;
        struct operation *grown = realloc(plan->operation, capacity);
        if (!grown)
            return refuse_for_memory(plan);
        plan->operation = grown;
        plan->capacity = capacity;
    }
    return plan_ok(plan);
}

/* Adds `size` bytes to the operation. Returns NULL once the plan is refused. */
static void *extend(struct plan *plan, size_t size)
{
    if (!plan_ok(plan) || !reserve(plan, plan->operation->size + size))
        return NULL;
    plan->operation->size += size;
    return (char *)plan->operation + plan->operation->size - size;
}

struct plan plan_begin(uint64_t *workspace_size, aclOpExecutor **executor)
{
    struct plan plan = {
        .workspace_size = workspace_size, .executor = executor, .refusal = ACLNN_ERR_PARAM_INVALID};
    plan_given(&plan, "workspaceSize", workspace_size);
    plan_given(&plan, "executor", executor);
    if (reserve(&plan, USUAL_OPERANDS * sizeof(struct operand) / 2))
        *plan.operation = (struct operation){.size = sizeof(struct operation)};
    return plan;
}

void *plan_attributes(struct plan *plan, size_t size)
{
    return extend(plan, size);
}

aclnnStatus plan_finish(struct plan *plan, job_function *run, const void *attributes, size_t size)
{
    void *place = extend(plan, size);
    if (place) {
        if (size)
            memcpy(place, attributes, size);
        plan->operation->run = run;
        plan->operation->in_place = plan->in_place;
        plan->operation->uses_cube = plan->uses_cube;
        /* Programs recycle a workspace early, so operators keep their scratch on the host. */
        *plan->workspace_size = 0;
        if ((*plan->executor = executor_create(plan->operation)))
            return ACLNN_SUCCESS;
        refuse_for_memory(plan);
    }
    free(plan->operation);
    return fail(plan->status, "%s", plan->message);
}

/* Arguments. */

/* NULL if the handle is NULL or bad; both are refused, unless the former is optional. */
static void *find_argument(struct plan *plan, const char *name, const struct object_type *type,
                           const void *handle, unsigned role)
{
    if (!handle) {
        if (!(role & OPTIONAL))
            plan_given(plan, name, NULL);
        return NULL;
    }
    void *object = object_find(type, handle);
    if (!object && plan_ok(plan)) {
        object_refuse(type, handle, ACLNN_ERR_PARAM_INVALID);
        refuse_with(plan, ACLNN_ERR_PARAM_INVALID, "%s is not a live %s", name, type->name);
    }
    return object;
}

static bool is_plain_format(aclFormat format)
{
    switch (format) {
    case ACL_FORMAT_ND:
    case ACL_FORMAT_NC:
    case ACL_FORMAT_NCL:
    case ACL_FORMAT_NCHW:
    case ACL_FORMAT_NHWC:
    case ACL_FORMAT_HWCN:
    case ACL_FORMAT_NCDHW:
    case ACL_FORMAT_NDHWC: return true;
    default: return false;
    }
}

static bool within_limits(int64_t value)
{
    return value >= -ELEMENTS_MAX && value <= ELEMENTS_MAX;
}

static void check_geometry(struct plan *plan, struct view *view, unsigned role)
{
    int64_t count = 1, reach;
    bool possible = within_limits(view->offset), repeats = false;
    for (int axis = 0; axis < view->rank && possible; axis++) {
        const int64_t size = view->dims[axis];
        if (size <= 1)
            view->strides[axis] = 0;
        repeats |= size > 1 && !view->strides[axis];
        possible = size >= 0 && !__builtin_mul_overflow(count, max64(size, 1), &count) &&
                   !__builtin_mul_overflow(size, view->strides[axis], &reach) &&
                   within_limits(count) && within_limits(reach);
    }
    if (REQUIRE(plan, possible, "%s, of shape %s, has a size, stride or offset that is impossible",
                view->name, view_shape_text(view).text))
        REQUIRE(plan, !(role & OUT) || !repeats || !view_count(view),
                "%s is written, but has a stride of 0", view->name);
}

/* What a tensor describes, or VIEW_ABSENT if that is refused. */
static struct view read_tensor(struct plan *plan, const char *name, struct tensor *tensor,
                               unsigned role, dtype_set dtypes)
{
    spin_lock(&tensor->lock);
    const struct tensor_layout layout = tensor->layout;
    struct view view = {.name = name,
                        .base = layout.data,
                        .offset = layout.offset,
                        .dtype = layout.dtype,
                        .format = layout.format,
                        .rank = (int)MIN(layout.rank, TENSOR_MAX_RANK)};
    memcpy(view.dims, layout.dims, view.rank * sizeof(int64_t));
    memcpy(view.strides, layout.strides, view.rank * sizeof(int64_t));
    spin_unlock(&tensor->lock);

    if (chip_is(CHIP_310P))
        dtypes &= ~DTYPE(ACL_BF16);
    REQUIRE(plan, dtype_in(view.dtype, dtypes), "%s has dtype %s (%d), but must have one of: %s",
            name, dtype_name(view.dtype), view.dtype, dtype_set_text(dtypes).text);
    if (view.format == ACL_FORMAT_FRACTAL_NZ && (role & WEIGHT))
        REQUIRE(plan, layout.storage_rank < layout.rank + 2,
                "%s is stored in FRACTAL_NZ blocks, which is not implemented; prepare an ND weight "
                "with aclnnTransMatmulWeight",
                name);
    else
        REQUIRE(plan, is_plain_format(view.format),
                "%s has format %d, which this operator does not take", name, view.format);
    REQUIRE(plan, layout.rank <= TENSOR_MAX_RANK, "%s has rank %zu, above the limit of %d", name,
            layout.rank, TENSOR_MAX_RANK);
    check_geometry(plan, &view, role);
    return plan_ok(plan) ? view : VIEW_ABSENT;
}

static struct view add_operand(struct plan *plan, const char *name, const void *handle,
                               unsigned role, dtype_set dtypes)
{
    struct tensor *tensor = find_argument(plan, name, &tensor_type, handle, role);
    struct view view = tensor ? read_tensor(plan, name, tensor, role, dtypes) : VIEW_ABSENT;
    view.name = name;
    struct operand *operand = extend(plan, sizeof(*operand));
    if (operand) {
        *operand = (struct operand){view, role, plan->parameters, handle};
        plan->operation->operand_count++;
    }
    return view;
}

struct view plan_tensor(struct plan *plan, const char *name, const aclTensor *tensor, unsigned role,
                        dtype_set dtypes)
{
    plan->parameters++;
    return add_operand(plan, name, tensor, role, dtypes);
}

int plan_tensor_list(struct plan *plan, const char *name, const aclTensorList *list, unsigned role,
                     dtype_set dtypes)
{
    const struct array *members = find_argument(plan, name, &tensor_list_type, list, role);
    if (!members || !REQUIRE(plan, members->count <= MAX_LIST_MEMBERS,
                             "%s has more than %d members", name, MAX_LIST_MEMBERS))
        return 0;
    plan->parameters++;
    for (size_t i = 0; i < members->count; i++)
        add_operand(plan, name, members->items[i].handle, role, dtypes);
    return (int)members->count;
}

struct view plan_operand(const struct plan *plan, int index)
{
    return plan_ok(plan) ? plan->operation->operands[index].view : VIEW_ABSENT;
}

struct scalar plan_scalar(struct plan *plan, const char *name, const aclScalar *scalar,
                          unsigned role)
{
    const struct scalar_object *object = find_argument(plan, name, &scalar_type, scalar, role);
    if (object && REQUIRE(plan, dtype_in(object->scalar.dtype, CONVERTIBLE),
                          "the scalar %s has dtype %s", name, dtype_name(object->scalar.dtype)))
        return object->scalar;
    return (struct scalar){.dtype = ACL_DT_UNDEFINED};
}

struct ints plan_ints(struct plan *plan, const char *name, const aclIntArray *array, unsigned role)
{
    const struct array *object = find_argument(plan, name, &int_array_type, array, role);
    return object ? (struct ints){name, &object->items->integer, (int64_t)object->count}
                  : (struct ints){.name = name};
}
