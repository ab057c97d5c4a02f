/* The rules of nn/base/plan.h that operators have in common. */
#include <inttypes.h>

#include "core/process/runtime.h"
#include "nn/base/plan.h"

bool require_rank(struct plan *plan, const struct view *view, int least, int most)
{
    if (least == most)
        return REQUIRE(plan, view->rank == least, "%s has rank %d, but must have rank %d",
                       view->name, view->rank, least);
    return REQUIRE(plan, view->rank >= least && view->rank <= most,
                   "%s has rank %d, but must have rank %d to %d", view->name, view->rank, least,
                   most);
}

bool require_dtype(struct plan *plan, const struct view *view, aclDataType dtype)
{
    if (plan_ok(plan) && view_present(view) && view->dtype != dtype) {
        /* Even where a wrong shape is an error of tiling, a wrong type is not. */
        plan->refusal = ACLNN_ERR_PARAM_INVALID;
        plan_refuse(plan, "%s has dtype %s, but must have %s here", view->name,
                    dtype_name(view->dtype), dtype_name(dtype));
    }
    return plan_ok(plan);
}

static bool has_one_element(const struct view *view)
{
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->dims[axis] != 1)
            return false;
    }
    return true;
}

bool require_shape(struct plan *plan, const struct view *view, const struct view *shape)
{
    return REQUIRE(plan,
                   !view_present(view) || view_same_shape(view, shape) ||
                       (has_one_element(view) && has_one_element(shape)),
                   "%s has shape %s, but must have %s", view->name, view_shape_text(view).text,
                   view_shape_text(shape).text);
}

bool require_alike(struct plan *plan, const struct view *view, const struct view *model)
{
    return require_dtype(plan, view, model->dtype) && require_shape(plan, view, model);
}

bool require_cube(struct plan *plan, int8_t cube_math_type, aclDataType dtype)
{
    enum {
        KEEP_DTYPE = 0,
        USE_HF32 = 3,
        LAST = 4
    };
    plan->operation->uses_cube = true;
    REQUIRE(plan, cube_math_type >= 0 && cube_math_type <= LAST,
            "cubeMathType is %d, but must be 0 to %d", cube_math_type, LAST);
    return REQUIRE(plan,
                   !chip_is(CHIP_310P) || dtype != ACL_FLOAT ||
                       (cube_math_type != KEEP_DTYPE && cube_math_type != USE_HF32),
                   "%s cannot multiply float32 with cubeMathType %d; pass 1 to allow float16",
                   runtime.chip->name, cube_math_type);
}

int require_axis(struct plan *plan, const struct view *view, int64_t dim)
{
    const int rank = MAX(view->rank, 1);
    if (!REQUIRE(plan, dim >= -rank && dim < rank, "%s has rank %d, and so no dimension %" PRId64,
                 view->name, view->rank, dim))
        return 0;
    return (int)(dim < 0 ? dim + rank : dim);
}

unsigned require_axes(struct plan *plan, const struct view *view, struct ints dims)
{
    unsigned axes = 0;
    for (int64_t i = 0; i < dims.count && plan_ok(plan); i++) {
        const int axis = require_axis(plan, view, dims.values[i]);
        REQUIRE(plan, !(axes >> axis & 1), "%s names dimension %d twice", dims.name, axis);
        axes |= 1U << axis;
    }
    return axes;
}

struct view require_broadcast(struct plan *plan, const struct view *a, const struct view *b,
                              int kept)
{
    struct view shape = {0};
    for (int axis = -MAX(a->rank, b->rank); axis < -kept; axis++) {
        const int64_t first = view_dim(a, axis), second = view_dim(b, axis);
        REQUIRE(plan, first == second || first == 1 || second == 1,
                "%s has shape %s and %s has shape %s, which do not broadcast", a->name,
                view_shape_text(a).text, b->name, view_shape_text(b).text);
        shape_append(&shape, first == 1 ? second : first);
    }
    return shape;
}

aclDataType require_common_dtype(struct plan *plan, aclDataType a, aclDataType b)
{
    const aclDataType promoted = dtype_promote(a, b);
    return REQUIRE(plan, promoted != ACL_DT_UNDEFINED, "%s and %s have no common type",
                   dtype_name(a), dtype_name(b))
               ? promoted
               : a;
}

bool require_ints_within(struct plan *plan, struct ints ints, int64_t least, int64_t most)
{
    for (int64_t i = 0; i < ints.count && plan_ok(plan); i++)
        REQUIRE(plan, ints.values[i] >= least && ints.values[i] <= most,
                "%s[%" PRId64 "] is %" PRId64 ", but must be from %" PRId64 " to %" PRId64,
                ints.name, i, ints.values[i], least, most);
    return plan_ok(plan);
}
