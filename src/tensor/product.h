/* The matrix-product engine: batches of c = a * b in any float type, accumulated in float32. */
#pragma once

#include "tensor/job.h"

struct product {
    struct view a, b, c; /* [..., M, K], [..., K, N] and [..., M, N]; batches broadcast to c's */

    /*
     * With a `group`, b is one matrix of integers that stand for (b + offset) * scale. Row g of
     * those two serves `group` rows of b. Only a tile of b is ever expanded.
     */
    int64_t group;
    struct view scale, offset; /* the offset may be absent */
};

void product_run(struct job *job, struct product product);
