/* The matrix-product engine: batches of c = a * b in any float type, accumulated in float32. */
#pragma once

#include "tensor/job.h"
#include "tensor/matrix.h"

/* Makes the result alpha * a * b + beta * addend. */
struct blend {
    struct view addend; /* has c's shape, and may be c itself; or is absent */
    float alpha, beta;
};

struct product {
    struct view a, b, c; /* [..., M, K], [..., K, N] and [..., M, N]; batches broadcast to c's */
    const struct blend *blend; /* may be NULL */

    /*
     * With a `group`, b is one matrix of integers that stand for (b + offset) * scale. Row g of
     * those two serves `group` rows of b. Only a block of b is ever expanded.
     */
    int64_t group;
    struct view scale, offset; /* the offset may be absent */
};

void product_run(struct job *job, struct product product);

/* The general form, in which a side of a matrix may span several axes, or a factor be computed. */

/* The lines of each batch's matrix in turn: the elements of a view, or what a function makes. */
struct factor {
    struct view view;
    matrix_reader *read;
    const void *source;
    bool by_columns;
};

struct flat_product {
    int64_t m, n, k;
    struct factor a, b;
    struct view c; /* its elements are the rows of each batch's result in turn */
    const struct blend *blend;
};

void flat_product_run(struct job *job, struct flat_product product);
