#include "nn/base/access.h"

#include "core/process/hooks.h"

/* The bytes that hold a view of int4. */
static struct view bytes_of_int4(struct view view)
{
    const int last = view.rank - 1;
    bool rows_start_alike = true;
    for (int axis = 0; axis < view.rank; axis++)
        rows_start_alike &=
            view.strides[axis] % 2 == 0 || (axis == last && view.strides[axis] == 1);
    if (!rows_start_alike) {
        const struct byte_range extent = view_extent(&view);
        return (struct view){.visible = view.visible,
                             .offset = extent.start,
                             .dtype = ACL_INT8,
                             .rank = 1,
                             .dims = {extent.size},
                             .strides = {1}};
    }
    if (view.strides[last] == 1) {
        view.dims[last] = divide_up(view.dims[last] + (view.offset & 1), 2);
        view.strides[last] = 2;
    }
    for (int axis = 0; axis < view.rank; axis++)
        view.strides[axis] /= 2;
    view.offset >>= 1;
    view.dtype = ACL_INT8;
    return view;
}

/* The same bytes, each once, in rising order, in as few runs as possible. */
static struct view in_address_order(struct view view)
{
    for (int axis = 0; axis < view.rank; axis++) {
        if (view.strides[axis] == 0)
            view.dims[axis] = 1;
        else if (view.strides[axis] < 0)
            view = view_slice(view, axis, view.dims[axis] - 1, view.dims[axis], -1);
    }
    views_sort_axes(&view, 1);
    view = view_compact(view);
    return view.dtype == ACL_INT4 ? view_compact(bytes_of_int4(view)) : view;
}

void report_access(const struct view *view, enum touch touch)
{
    const struct view bytes = in_address_order(*view);
    const int64_t size = (int64_t)dtype_size(bytes.dtype);
    const bool has_runs = bytes.strides[bytes.rank - 1] == 1;
    struct access_dimension dimensions[VIEW_MAX_RANK];
    for (int axis = 0; axis < bytes.rank; axis++)
        dimensions[axis] = (struct access_dimension){bytes.dims[axis], bytes.strides[axis] * size};
    const struct access access = {.address =
                                      (void *)((uintptr_t)bytes.visible + bytes.offset * size),
                                  .size = has_runs ? bytes.dims[bytes.rank - 1] * size : size,
                                  .flags = touch == TOUCH_WRITE ? ACCESS_WRITE : ACCESS_READ,
                                  .rank = bytes.rank - has_runs,
                                  .dimensions = dimensions};
    observe(accessed, &access);
}
