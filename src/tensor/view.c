#include "tensor/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct view absent_view = {.name = "an absent tensor", .dtype = ACL_DT_UNDEFINED};

int64_t view_count_axes(const struct view *view, int first, int end)
{
    int64_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= view->dims[axis];
    return count;
}

bool view_same_shape(const struct view *a, const struct view *b)
{
    return a->rank == b->rank && !memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims));
}

struct byte_range view_extent(const struct view *view)
{
    if (!view_present(view) || !view_count(view))
        return (struct byte_range){0};
    int64_t lowest = view->offset, highest = view->offset;
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t reach = (view->dims[axis] - 1) * view->strides[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    if (view->dtype == ACL_INT4)
        return (struct byte_range){lowest >> 1, (highest >> 1) - (lowest >> 1) + 1};
    const int64_t size = (int64_t)dtype_size(view->dtype);
    return (struct byte_range){lowest * size, (highest - lowest + 1) * size};
}

struct shape_text view_shape_text(const struct view *view)
{
    struct shape_text out = {"["};
    char *end = out.text + 1;
    for (int axis = 0; axis < view->rank && axis < TENSOR_MAX_RANK; axis++)
        end += sprintf(end, "%s%" PRId64, axis ? ", " : "", view->dims[axis]);
    *end = ']';
    return out;
}

struct view view_dense(void *base, aclDataType dtype, const struct view *like)
{
    struct view view = {.name = like->name, .base = base, .dtype = dtype, .rank = like->rank};
    int64_t stride = 1;
    for (int axis = like->rank - 1; axis >= 0; axis--) {
        view.dims[axis] = like->dims[axis];
        view.strides[axis] = stride;
        stride *= like->dims[axis];
    }
    return view;
}

struct view view_constant(const struct scalar *scalar, const struct view *like)
{
    const struct view single = {.base = (char *)&scalar->value, .dtype = scalar->dtype};
    return view_broadcast(single, like, 0);
}

struct view view_slice(struct view view, int axis, int64_t start, int64_t count, int64_t step)
{
    view.offset += start * view.strides[axis];
    view.dims[axis] = count;
    view.strides[axis] *= count > 1 ? step : 1;
    return view;
}

static void drop_axis(struct view *view, int axis)
{
    view->rank--;
    for (; axis < view->rank; axis++) {
        view->dims[axis] = view->dims[axis + 1];
        view->strides[axis] = view->strides[axis + 1];
    }
}

static void add_axis(struct view *view, int axis, int64_t size, int64_t stride)
{
    for (int later = view->rank++; later > axis; later--) {
        view->dims[later] = view->dims[later - 1];
        view->strides[later] = view->strides[later - 1];
    }
    view->dims[axis] = size;
    view->strides[axis] = stride;
}

static void move_axis(struct view *view, int from, int to)
{
    const int64_t size = view->dims[from], stride = view->strides[from];
    drop_axis(view, from);
    add_axis(view, to, size, stride);
}

struct view view_select(struct view view, int axis, int64_t position)
{
    view.offset += position * view.strides[axis];
    drop_axis(&view, axis);
    return view;
}

struct view view_inner(struct view view, int rank, int64_t position)
{
    for (int axis = view.rank - rank - 1; axis >= 0; axis--) {
        view.offset += position % view.dims[axis] * view.strides[axis];
        position /= view.dims[axis];
        drop_axis(&view, axis);
    }
    return view;
}

struct view view_insert(struct view view, int axis, int64_t size)
{
    add_axis(&view, axis, size, 0);
    return view;
}

struct view view_split(struct view view, int axis, int64_t outer)
{
    view.dims[axis] /= outer;
    add_axis(&view, axis, outer, view.dims[axis] * view.strides[axis]);
    return view;
}

struct view view_move(struct view view, int from, int to)
{
    move_axis(&view, from, to);
    return view;
}

struct view view_broadcast(struct view view, const struct view *like, int kept)
{
    while (view.rank > like->rank)
        drop_axis(&view, 0); /* one-element shapes match whatever their ranks */
    while (view.rank < like->rank)
        add_axis(&view, 0, 1, 0);
    for (int axis = 0; axis < view.rank - kept; axis++) {
        if (view.dims[axis] == 1)
            view.strides[axis] = 0;
        view.dims[axis] = like->dims[axis];
    }
    return view;
}

struct view view_compact(struct view view)
{
    int rank = 0;
    for (int axis = 0; axis < view.rank; axis++) {
        const int64_t size = view.dims[axis], stride = view.strides[axis];
        if (size == 1)
            continue;
        if (rank && view.strides[rank - 1] == size * stride)
            view.dims[rank - 1] *= size;
        else
            view.dims[rank++] = size;
        view.strides[rank - 1] = stride;
    }
    view.rank = rank;
    if (!rank)
        add_axis(&view, 0, 1, 1);
    return view;
}

/* An axis of size 1 has no stride to speak of, and goes first. */
static int64_t pace(const struct view *view, int axis)
{
    return view->dims[axis] == 1 ? INT64_MAX : llabs(view->strides[axis]);
}

void views_sort_axes(struct view *views, int count)
{
    for (int axis = 1; axis < views->rank; axis++) {
        int place = axis;
        while (place && pace(views, place - 1) < pace(views, axis))
            place--;
        for (int i = 0; i < count && place != axis; i++)
            move_axis(&views[i], axis, place);
    }
}
