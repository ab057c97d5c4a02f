#include "tensor/matrix.h"

#include <stdlib.h>

#include "tensor/elements.h"

enum {
    /* The processor does not foresee the jump from a short line to the next. */
    LINES_AHEAD = 6
};

struct matrix matrix_part(struct matrix matrix, int64_t top, int64_t rows, int64_t left,
                          int64_t columns)
{
    const int64_t skipped =
        matrix.by_columns ? left * matrix.pitch + top : top * matrix.pitch + left;
    matrix.rows = rows;
    matrix.columns = columns;
    if (matrix.read)
        matrix.origin += skipped;
    else
        matrix.data = (const char *)matrix.data + skipped * (int64_t)dtype_size(matrix.dtype);
    return matrix;
}

const float *matrix_line(const struct matrix *matrix, int64_t line, float *buffer)
{
    const int64_t length = matrix_line_length(matrix);
    if (matrix->read) {
        matrix->read(matrix->data, matrix->origin + line * matrix->pitch, length, buffer);
        return buffer;
    }
    const int64_t size = (int64_t)dtype_size(matrix->dtype), pitch = matrix->pitch * size;
    const char *start = (const char *)matrix->data + line * pitch;
    if (line + LINES_AHEAD < matrix_lines(matrix))
        prefetch_bytes((uintptr_t)(start + LINES_AHEAD * pitch), length * size);
    if (matrix->dtype == ACL_FLOAT)
        return (const void *)start;
    convert(buffer, ACL_FLOAT, start, matrix->dtype, length);
    return buffer;
}

bool view_prefers_columns(const struct view *view)
{
    const int64_t *dims = view->dims + view->rank - 2, *strides = view->strides + view->rank - 2;
    return dims[0] > 1 && (dims[1] == 1 || (strides[0] && llabs(strides[0]) < llabs(strides[1])));
}

/* Such a view usually has its lines on its first axis, and each in several runs. */
static void read_view(const void *source, int64_t first, int64_t count, float *out)
{
    const struct view *view = source;
    if (view->rank > 1 && view->strides[view->rank - 1] == 1) {
        const int64_t size = (int64_t)dtype_size(view->dtype);
        struct cursor run;
        for (cursor_start(&run, view, first, count); cursor_next(&run);)
            prefetch_bytes((uintptr_t)view->base +
                               (run.offset + LINES_AHEAD * view->strides[0]) * size,
                           run.length * size);
    }
    elements_load(view, first, count, ACL_FLOAT, out);
}

/* Whether lines of a compacted view are contiguous, and within a matrix evenly spaced. */
static bool find_pitch(const struct view *view, int64_t lines, int64_t length, int64_t *pitch)
{
    const int last = view->rank - 1;
    if (view->strides[last] != 1 || view->dims[last] % length)
        return false;
    *pitch = length;
    if (view->dims[last] / length % lines == 0)
        return true;
    if (!last || view->dims[last] != length)
        return false;
    *pitch = view->strides[last - 1];
    return view->dims[last - 1] % lines == 0;
}

struct matrix matrix_in_view(const struct view *view, int64_t lines, int64_t length, int64_t index)
{
    struct matrix matrix = {.rows = lines, .columns = length, .dtype = view->dtype};
    if (dtype_in(view->dtype, FLOATS) && find_pitch(view, lines, length, &matrix.pitch))
        matrix.data = elements_in_place(view, index * lines * length, length, view->dtype, NULL);
    if (matrix.data)
        return matrix;
    return (struct matrix){.data = view,
                           .rows = lines,
                           .columns = length,
                           .pitch = length,
                           .read = read_view,
                           .origin = index * lines * length};
}

struct matrix matrix_read(struct view view, float *buffer)
{
    const bool by_columns = view_prefers_columns(&view);
    const int64_t lines = view.dims[by_columns], length = view.dims[!by_columns];
    struct matrix matrix = matrix_dense(buffer, lines, length);
    if (lines && length) {
        view = view_compact(by_columns ? view_transpose(view) : view);
        const struct matrix found = matrix_in_view(&view, lines, length, 0);
        if (found.read)
            elements_load(&view, 0, lines * length, ACL_FLOAT, buffer);
        else
            matrix = found;
    }
    return by_columns ? matrix_transpose(matrix) : matrix;
}
