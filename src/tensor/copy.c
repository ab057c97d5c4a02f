#include "tensor/copy.h"

#include <stdlib.h>

#include "tensor/elements.h"
#include "tensor/map_large.h"

enum {
    /* A transposing copy goes through square tiles, so that both sides move whole cache lines. */
    TILE = 64,
    /* Work is shared out in pieces of this many elements. */
    PIECE = 4096,
};

struct copy {
    struct view to, from;
    int64_t count;
};

static void copy_pieces(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct copy *copy = context;
    const int64_t first = begin * PIECE;
    elements_transfer(&copy->to, first, &copy->from, first,
                      min64(end * PIECE, copy->count) - first);
}

static void copy_in_order(struct job *job, struct view to, struct view from)
{
    const struct copy copy = {view_compact(to), view_compact(from), view_count(&to)};
    const bool repeats = copy.from.rank == 1 && copy.from.strides[0] == 0;
    const struct map_pass pass = {.working = to.dtype,
                                  .promoted = to.dtype,
                                  .count = copy.count,
                                  .out = &copy.to,
                                  .input_count = 1,
                                  .in = {{&copy.from, to.dtype, repeats}}};
    if (!map_large(job, &pass))
        job_spread(job, divide_up(copy.count, PIECE), PIECE, 0, copy_pieces, &copy);
}

/* Here `to` runs along its last axis, and `from` along the one before. */
static void transpose_tiles(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct copy *copy = context;
    const int64_t height = view_dim(&copy->to, -2), width = view_dim(&copy->to, -1);
    const int64_t down = divide_up(height, TILE), across = divide_up(width, TILE);
    for (int64_t item = begin; item < end; item++) {
        const int64_t top = item / across % down * TILE, left = item % across * TILE;
        const int64_t rows = min64(TILE, height - top), columns = min64(TILE, width - left);
        struct view tiles[] = {copy->to, copy->from};
        for (int i = 0; i < 2; i++) {
            tiles[i] = view_narrow(view_inner(tiles[i], 2, item / across / down), 0, top, rows);
            tiles[i] = view_narrow(tiles[i], 1, left, columns);
        }
        const struct view source = view_transpose(tiles[1]);
        const struct view held = view_transpose(view_dense(scratch, copy->to.dtype, &source));
        elements_load(&source, 0, rows * columns, held.dtype, scratch);
        elements_transfer(&tiles[0], 0, &held, 0, rows * columns);
    }
}

/* The axis, other than the last, along which the view is contiguous, if tiles would pay; or -1. */
static int transposed_axis(const struct view *view)
{
    const int last = view->rank - 1;
    for (int axis = 0; axis < last; axis++) {
        if (view->strides[axis] == 1 && view->dims[axis] >= TILE / 4 && view->dims[last] >= TILE &&
            llabs(view->strides[last]) > 1)
            return axis;
    }
    return -1;
}

void copy_view(struct job *job, struct view to, struct view from)
{
    if (!view_same_shape(&to, &from)) {
        copy_in_order(job, to, from);
        return;
    }
    struct view views[] = {to, from};
    views_sort_axes(views, 2);
    const int axis = transposed_axis(&views[1]), rows = to.rank - 2;
    if (axis < 0) {
        copy_in_order(job, views[0], views[1]);
        return;
    }
    const struct copy copy = {.to = view_move(views[0], axis, rows),
                              .from = view_move(views[1], axis, rows)};
    const int64_t tiles = view_count_axes(&copy.to, 0, rows) * divide_up(copy.to.dims[rows], TILE) *
                          divide_up(copy.to.dims[rows + 1], TILE);
    job_spread(job, tiles, TILE * TILE, TILE * TILE * dtype_size(to.dtype), transpose_tiles, &copy);
}

void copy_fill(struct job *job, struct view to, struct scalar value)
{
    value = scalar_as(value, to.dtype);
    copy_view(job, to, view_constant(&value, &to));
}

const void *copy_to_array(struct job *job, struct view from, aclDataType as)
{
    const struct view compact = view_compact(from);
    const int64_t count = view_count(&from);
    void *array = elements_in_place(&compact, 0, count, as, NULL);
    if (!array && (array = job_allocate(job, count, dtype_size(as))))
        copy_view(job, view_dense(array, as, &from), from);
    return job->failed ? NULL : array;
}

struct triangle {
    struct view to, from;
    int64_t rows, columns, diagonal;
    bool upper, in_place;
};

/* How a row divides, as ranges of the whole view's elements. */
struct triangle_row {
    int64_t kept, kept_count, zeroed, zeroed_count;
};

static struct triangle_row divide_row(const struct triangle *triangle, int64_t row)
{
    const int64_t columns = triangle->columns, start = row * columns;
    const int64_t left =
        clamp64(row % triangle->rows + triangle->diagonal + !triangle->upper, 0, columns);
    if (triangle->upper)
        return (struct triangle_row){start + left, columns - left, start, left};
    return (struct triangle_row){start, left, start + left, columns - left};
}

static void copy_triangle_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct triangle *triangle = context;
    const struct scalar zero = scalar_as(SCALAR_ZERO, triangle->to.dtype);
    const struct view zeros = view_constant(&zero, &SHAPE(triangle->columns));
    for (int64_t index = begin; index < end; index++) {
        const struct triangle_row row = divide_row(triangle, index);
        if (!triangle->in_place)
            elements_transfer(&triangle->to, row.kept, &triangle->from, row.kept, row.kept_count);
        elements_transfer(&triangle->to, row.zeroed, &zeros, 0, row.zeroed_count);
    }
}

void copy_triangle(struct job *job, struct view to, const struct view *from, bool upper,
                   int64_t diagonal)
{
    const int64_t rows = view_dim(&to, -2), columns = view_dim(&to, -1);
    const int64_t all_rows = view_count_axes(&to, 0, to.rank - 1);
    const struct triangle triangle = {.to = view_compact(to),
                                      .from = view_compact(from ? *from : to),
                                      .rows = rows,
                                      .columns = columns,
                                      .diagonal = clamp64(diagonal, -rows, columns),
                                      .upper = upper,
                                      .in_place = !from};
    for (int64_t index = 0; job->observer && index < all_rows; index++) {
        const struct triangle_row row = divide_row(&triangle, index);
        if (from)
            job_touch_range(job, &triangle.from, row.kept, row.kept_count, TOUCH_READ);
        else
            job_touch_range(job, &triangle.to, row.zeroed, row.zeroed_count, TOUCH_WRITE);
    }
    job_spread(job, all_rows, columns, 0, copy_triangle_rows, &triangle);
}
