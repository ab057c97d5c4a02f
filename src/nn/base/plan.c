#include "nn/base/plan.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "nn/base/descriptor.h"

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

void plan_refuse_for_memory(struct plan *plan)
{
    refuse_with(plan, ACLNN_ERR_INNER_CREATE_EXECUTOR, "the host is out of memory");
}

bool require_given(struct plan *plan, const char *name, const void *pointer)
{
    return pointer ? plan_ok(plan) : refuse_with(plan, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", name);
}

void plan_keep_bytes(struct plan *plan, const void *state, size_t size)
{
    struct operation *operation = plan->operation;
    memcpy((char *)operation + operation->state_at, state, size);
    operation->size = operation->state_at + size;
}

void plan_in_place(struct plan *plan, const struct view *out)
{
    if (view_present(out))
        operation_operands(plan->operation)[out->operand].role |= IN_PLACE;
}

void plan_set_format(struct plan *plan, const struct view *view, aclFormat format)
{
    const void *handle = operation_operands(plan->operation)[view->operand].descriptor;
    struct tensor *tensor = plan_ok(plan) ? object_find(&tensor_type, handle) : NULL;
    if (tensor)
        tensor_set_format(tensor, format);
}
