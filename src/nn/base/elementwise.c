#include "nn/base/elementwise.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

void map_call_set(struct map_call *call, const struct formula *formula,
                  const struct map_operand *operands, size_t count)
{
    assert(count == 1 + (size_t)formula->input_count);
    call->formula = formula;
    call->out = operands[0];
    memcpy(call->in, operands + 1, (count - 1) * sizeof(*operands));
}

/* NULL for a scalar. */
static const struct view *tensor_at(const struct map_operand *operand, int64_t member)
{
    return operand->tensors && operand->count >= 0 ? &operand->tensors[member] : operand->tensors;
}

/* Beside lists, a lone tensor holds scalars: one for all the members, or one for each. */
static bool holds_scalars(const struct map_call *call, int input)
{
    return call->out.count >= 0 && call->in[input].tensors && call->in[input].count < 0;
}

static struct view element_for(struct view scalars, int64_t member)
{
    scalars.offset += scalars.rank == 1 ? member * scalars.strides[0] : 0;
    scalars.rank = 0;
    return scalars;
}

static struct scalar scalar_at(const struct map_operand *operand, int64_t member)
{
    return operand->scalars ? operand->scalars[member] : operand->value;
}

/* Whether it would wrap in that type, and so land on the wrong side of the elements. */
static bool would_wrap(struct scalar scalar, aclDataType dtype)
{
    return dtype_in(dtype, INTEGERS) && scalar_as(scalar_as(scalar, dtype), ACL_INT64).value.i64 !=
                                            scalar_as(scalar, ACL_INT64).value.i64;
}

/* The type to which the inputs promote. With a plan, it refuses those that have none. */
static aclDataType promote(struct plan *plan, const struct map_call *call, int64_t member)
{
    const struct formula *formula = call->formula;
    if (formula->is_logical)
        return ACL_BOOL;
    aclDataType promoted = ACL_DT_UNDEFINED;
    for (int i = 0; i < formula->input_count; i++) {
        const struct view *tensor = tensor_at(&call->in[i], member);
        if (!tensor || formula->conditions >> i & 1)
            continue;
        promoted = promoted == ACL_DT_UNDEFINED ? tensor->dtype
                   : plan ? require_common_dtype(plan, promoted, tensor->dtype)
                          : dtype_promote(promoted, tensor->dtype);
    }
    bool needs_int64 = false;
    for (int i = 0; i < formula->input_count; i++) {
        if (call->in[i].tensors || formula->conditions >> i & 1)
            continue;
        const struct scalar scalar = scalar_at(&call->in[i], member);
        promoted = dtype_promote_scalar(promoted, scalar.dtype);
        needs_int64 |= formula->compares && would_wrap(scalar, promoted);
    }
    if (dtype_in(promoted, INTEGERS | BOOLEAN) && !formula->i64)
        return ACL_FLOAT;
    return dtype_in(promoted, INTEGERS) && needs_int64 ? ACL_INT64 : promoted;
}

static struct scalar working_value(const struct map *map, struct scalar scalar)
{
    if (!dtype_in(map->promoted, HALVES))
        return scalar_as(scalar, map_working_type(map->formula, map->promoted));
    if (map->formula->compares)
        scalar = scalar_as(scalar, map->promoted);
    /* A payload could carry into the sign, when a NaN is rounded to bfloat16. */
    const float value = scalar_as(scalar, ACL_FLOAT).value.f32;
    return (struct scalar){ACL_FLOAT, {.f32 = isnan(value) ? NAN : value}};
}

static const struct formula *fastest_formula(const struct map_call *call, int64_t member,
                                             aclDataType promoted)
{
    const struct formula *formula = call->formula, *faster = NULL;
    const struct map_operand *last = &call->in[formula->input_count - 1];
    if (formula->shortcut && !last->tensors && dtype_in(promoted, ALL_FLOATS))
        faster = formula->shortcut(scalar_double(scalar_at(last, member)));
    return faster ? faster : formula;
}

static void run_member(struct job *job, const struct map_call *call, int64_t member)
{
    struct map map = {call->formula, promote(NULL, call, member), call->formula->conditions};
    map.formula = fastest_formula(call, member, map.promoted);
    const struct view *inputs[MAP_MAX_INPUTS];
    struct scalar values[MAP_MAX_INPUTS];
    struct view constants[MAP_MAX_INPUTS];
    for (int i = 0; i < map.formula->input_count; i++) {
        if (holds_scalars(call, i)) {
            constants[i] = element_for(*call->in[i].tensors, member);
            inputs[i] = &constants[i];
            continue;
        }
        if ((inputs[i] = tensor_at(&call->in[i], member)))
            continue;
        values[i] = working_value(&map, scalar_at(&call->in[i], member));
        constants[i] = (struct view){.base = (char *)&values[i].value, .dtype = values[i].dtype};
        inputs[i] = &constants[i];
        map.exact |= 1U << i;
    }
    map_run(job, &map, tensor_at(&call->out, member), inputs);
}

static int64_t member_count(const struct map_call *call)
{
    return call->out.count < 0 ? 1 : call->out.count;
}

void map_call_run(struct job *job, const struct map_call *call)
{
    for (int64_t member = 0; member < member_count(call); member++)
        run_member(job, call, member);
}

static void run_map(struct job *job)
{
    struct map_call call;
    (*(map_describer *const *)job->state)(job->arguments, &call);
    map_call_run(job, &call);
}

/* As on an NPU, an integer cannot hold a sum of floats. PyTorch's tests look for these words. */
static void require_fit(struct plan *plan, const struct map_call *call, int64_t member,
                        aclDataType promoted)
{
    const struct formula *formula = call->formula;
    const struct view *out = tensor_at(&call->out, member);
    bool fits = !formula->must_fit || formula->i64 || !dtype_in(out->dtype, INTEGERS | BOOLEAN);
    for (int i = 0; i < formula->input_count; i++) {
        const struct view *tensor = tensor_at(&call->in[i], member);
        const aclDataType dtype = tensor ? tensor->dtype : scalar_at(&call->in[i], member).dtype;
        if (formula->must_fit >> i & 1)
            fits &= dtype_promote_scalar(out->dtype, dtype) == out->dtype;
    }
    REQUIRE(plan, fits, "the result type %s can't be cast to the desired output type %s of %s",
            dtype_name(promoted), dtype_name(out->dtype), out->name);
}

static void plan_member(struct plan *plan, const struct map_call *call, int64_t member)
{
    const struct formula *formula = call->formula;
    const aclDataType promoted = promote(plan, call, member);
    REQUIRE(plan, map_kernel_for(formula, map_working_type(formula, promoted)),
            "the arguments promote to %s, which this operator does not take", dtype_name(promoted));
    require_fit(plan, call, member, promoted);
    struct view shape;
    const struct view *so_far = NULL;
    for (int i = 0; i < formula->input_count; i++) {
        const struct view *tensor = holds_scalars(call, i) ? NULL : tensor_at(&call->in[i], member);
        if (tensor && so_far && !view_same_shape(so_far, tensor)) {
            shape = require_broadcast(plan, so_far, tensor, 0);
            shape.name = "the result so far";
            so_far = &shape;
        } else if (tensor) {
            so_far = tensor;
        }
    }
    const struct view *out = tensor_at(&call->out, member);
    if (so_far)
        require_shape(plan, out, so_far);
    plan_in_place(plan, out);
}

job_function *plan_map(struct plan *plan, map_describer *describe, const void *arguments)
{
    struct map_call call;
    describe(arguments, &call);
    for (int i = 0; i < call.formula->input_count; i++) {
        const struct map_operand *in = &call.in[i];
        if (in->count >= 0)
            require_member_count(plan, (struct tensors){in->name, NULL, in->count},
                                 (struct tensors){call.out.name, NULL, call.out.count});
        if (holds_scalars(&call, i) && view_count(in->tensors) != 1)
            REQUIRE(plan, view_same_shape(in->tensors, &SHAPE(call.out.count)),
                    "%s has shape %s, but must have one element, or one for each member of %s",
                    in->name, view_shape_text(in->tensors).text, call.out.name);
    }
    for (int64_t member = 0; member < member_count(&call) && plan_ok(plan); member++)
        plan_member(plan, &call, member);
    PLAN_KEEP(plan, describe);
    return run_map;
}

bool require_member_count(struct plan *plan, struct tensors list, struct tensors model)
{
    return REQUIRE(plan, list.count == model.count,
                   "%s has %" PRId64 " members, but %s has %" PRId64, list.name, list.count,
                   model.name, model.count);
}

void require_members_like(struct plan *plan, struct tensors list, struct tensors model)
{
    if (!require_member_count(plan, list, model))
        return;
    for (int64_t i = 0; i < list.count; i++)
        require_shape(plan, &list.values[i], &model.values[i]);
}

struct view along_axis(const struct view *values, const struct view *like, int axis)
{
    struct view view = view_compact(*values);
    while (view.rank < like->rank - axis)
        view = view_insert(view, view.rank, 1);
    return view;
}
