/*
 * A factor of a product. It is made of lines, which are its rows or, if `by_columns`, its columns.
 * They lie in memory, or a function makes them when they are needed.
 */
#pragma once

#include "base/compiler.h"
#include "tensor/view.h"

/* Makes `count` elements of one line. The `first` counts from the start of the first line. */
typedef void matrix_reader(const void *source, int64_t first, int64_t count, float *out);

struct matrix {
    const void *data; /* the first element, or the source for `read` */
    int64_t rows, columns;
    int64_t pitch; /* from one line to the next, in elements */
    bool by_columns;
    aclDataType dtype; /* one of FLOATS */
    matrix_reader *read;
    int64_t origin; /* where the matrix starts, for `read` */
};

static inline struct matrix matrix_dense(const float *data, int64_t rows, int64_t columns)
{
    return (struct matrix){.data = data, .rows = rows, .columns = columns, .pitch = columns};
}

static inline struct matrix matrix_transpose(struct matrix matrix)
{
    const int64_t rows = matrix.rows;
    matrix.rows = matrix.columns;
    matrix.columns = rows;
    matrix.by_columns = !matrix.by_columns;
    return matrix;
}

static inline int64_t matrix_lines(const struct matrix *matrix)
{
    return matrix->by_columns ? matrix->columns : matrix->rows;
}

static inline int64_t matrix_line_length(const struct matrix *matrix)
{
    return matrix->by_columns ? matrix->rows : matrix->columns;
}

struct matrix matrix_part(struct matrix matrix, int64_t top, int64_t rows, int64_t left,
                          int64_t columns);

/* A line as floats: in place if possible, or else in `buffer`. */
const float *matrix_line(const struct matrix *matrix, int64_t line, float *buffer);

/* Asks for memory that will soon be read. It need not exist. */
static inline void prefetch_bytes(uintptr_t start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const void *)(start + at));
}

/* Whether the last two axes of a view are better read by columns. */
bool view_prefers_columns(const struct view *view);

/*
 * Cuts the elements of a compacted view, in row-major order, into matrices of `lines` lines of
 * `length`. Gives the one at `index`: in place if possible, or else as a reader of the view.
 */
struct matrix matrix_in_view(const struct view *view, int64_t lines, int64_t length, int64_t index);

/*
 * A view of rank 2 as a matrix: in place if possible, or else converted into `buffer`, which has
 * room for all its elements.
 */
struct matrix matrix_read(struct view view, float *buffer);
