/* Rules that the operators which gather and scatter have in common. */
#pragma once

#include "nn/base/plan.h"

/* `out` starts as a copy of `self`, and so may be exactly that input, but no other. */
static inline void require_updated(struct plan *plan, const struct view *out,
                                   const struct view *self)
{
    require_shape(plan, out, self);
    require_rank(plan, out, self->rank > 1 ? self->rank : 0, MAX(self->rank, 1));
    if (out != self)
        plan_in_place(plan, self); /* on an input, the mark excuses only that one */
}

/* For a shape that no operand has: its elements can be counted without overflow. */
static inline bool require_countable(struct plan *plan, const struct view *shape)
{
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (double)max64(1, shape->dims[axis]);
    return REQUIRE(plan, count <= 0x1p48, "the shape %s has too many elements",
                   view_shape_text(shape).text);
}
