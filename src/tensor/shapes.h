/* Shapes and views that reductions and indexing derive from their operands. */
#pragma once

#include "tensor/view.h"

/* The shape that is left when the axes with a bit are reduced: to size 1 if `keep`, else away. */
static inline struct view view_reduced(const struct view *view, unsigned axes, bool keep)
{
    struct view shape = {0};
    for (int axis = 0; axis < view->rank; axis++) {
        const bool reduced = axes >> axis & 1;
        if (keep || !reduced)
            shape_append(&shape, reduced ? 1 : view->dims[axis]);
    }
    return shape;
}

/* Adds the sizes of another view's axes [first, end) to a shape. */
static inline void shape_extend(struct view *shape, const struct view *view, int first, int end)
{
    for (int axis = first; axis < end; axis++)
        shape_append(shape, view->dims[axis]);
}

/* The elements whose positions along all axes are equal. */
static inline struct view view_diagonal(struct view view)
{
    for (; view.rank > 1; view.rank--) {
        view.dims[0] = min64(view.dims[0], view.dims[view.rank - 1]);
        view.strides[0] += view.strides[view.rank - 1];
    }
    return view;
}

/* A tensor of rank 0 counts as a vector, wherever an axis is named. */
static inline struct view view_with_axis(struct view view)
{
    return view.rank ? view : view_insert(view, 0, 1);
}

/* The first `count` positions along an axis. If the view was dense, they are packed together. */
static inline struct view view_shortened(struct view view, int axis, int64_t count)
{
    const struct view compact = view_compact(view);
    view.dims[axis] = count;
    for (int i = 0; compact.rank == 1 && compact.strides[0] == 1 && i < view.rank; i++)
        view.strides[i] = view_count_axes(&view, i + 1, view.rank);
    return view;
}
