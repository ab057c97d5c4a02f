/* Products of float matrices on the calling thread, by oneDNN where that pays. */
#pragma once

#include "tensor/view.h"

struct matrix {
    const float *data;
    int64_t rows, columns;
    int64_t pitch; /* from one row to the next or, if `by_columns`, from one column to the next */
    bool by_columns;
};

static inline struct matrix matrix_dense(const float *data, int64_t rows, int64_t columns)
{
    return (struct matrix){data, rows, columns, columns, false};
}

/*
 * A view of rank 2 as a matrix: in place if possible, or else converted into `buffer`, which has
 * room for all its elements.
 */
struct matrix matrix_read(struct view view, float *buffer);

/* c = a * b, or c += a * b. The rows of c are `pitch` apart. */
void gemm(float *c, int64_t pitch, struct matrix a, struct matrix b, bool accumulate);
