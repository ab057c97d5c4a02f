/* Distances between the rows of matrices. The second is transposed, so loops run over its rows. */
#include "operators/distance.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/elements.h"

enum {
    /* Distances are found for a block of rows and others at a time, which fits the L1 cache. */
    ROWS = 8,
    RUN = 512,
};

struct distances {
    float p;
    int64_t rows, others, features;
    const float *x, *y;             /* [batch, row, feature] and [batch, feature, other] */
    const float *gradients, *known; /* for a gradient: [batch, row, other] */
    bool only_later;
    struct view out;
};

#define FOR_EACH_GAP(statement)                                                                    \
    SIMD_LOOP                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
        const float gap = fabsf(x - y[i]), sum = sums[i];                                          \
        sums[i] = (statement);                                                                     \
    }

SIMD_FUNCTION(add_feature, (float *sums, float x, const float *y, int64_t count, float p),
              (sums, x, y, count, p))
{
    if (p == 2) {
        FOR_EACH_GAP(sum + gap * gap)
    } else if (p == 1) {
        FOR_EACH_GAP(sum + gap)
    } else if (p == 0) {
        FOR_EACH_GAP(sum + (gap > 0 ? 1 : gap))
    } else if (isinf(p)) {
        FOR_EACH_GAP(gap > sum || isnan(gap) ? gap : sum)
    } else {
        FOR_EACH_GAP(sum + powf(gap, p))
    }
}

static void store_distances(const struct distances *d, float *sums, int64_t row, int64_t first,
                            int64_t count)
{
    if (d->p == 2) {
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            sums[i] = sqrtf(sums[i]);
    } else if (d->p != 0 && d->p != 1 && !isinf(d->p)) {
        for (int64_t i = 0; i < count; i++)
            sums[i] = powf(sums[i], 1 / d->p);
    }
    /* Pdist leaves out the first row + 1 distances of each row. */
    const int64_t start = row * d->others - (d->only_later ? (row + 1) * (row + 2) / 2 : 0);
    const int64_t skipped = d->only_later ? max64(0, row + 1 - first) : 0;
    if (skipped < count)
        elements_write(&d->out, start + first + skipped, count - skipped, ACL_FLOAT,
                       sums + skipped);
}

static void measure_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct distances *d = context;
    const int64_t bands = divide_up(d->rows, ROWS);
    float *sums = scratch;
    for (int64_t item = begin; item < end; item++) {
        const int64_t batch = item / bands, top = batch * d->rows + item % bands * ROWS;
        const int64_t rows = min64(ROWS, (batch + 1) * d->rows - top);
        for (int64_t first = d->only_later ? top : 0; first < d->others; first += RUN) {
            const int64_t count = min64(RUN, d->others - first);
            memset(sums, 0, rows * RUN * sizeof(*sums));
            for (int64_t k = 0; k < d->features; k++) {
                const float *y = d->y + (batch * d->features + k) * d->others + first;
                for (int64_t i = 0; i < rows; i++)
                    add_feature(sums + i * RUN, d->x[(top + i) * d->features + k], y, count, d->p);
            }
            for (int64_t i = 0; i < rows; i++)
                store_distances(d, sums + i * RUN, top + i, first, count);
        }
    }
}

/* The derivative of a distance by one of the differences that make it. */
static float slope(float difference, float distance, float p, aclDataType dtype)
{
    if (isinf(p)) /* the distance is the largest difference, rounded to its tensor's type */
        difference = (float)real_from_bits(dtype, real_to_bits(dtype, difference));
    if (p == 0 || difference == 0 || distance == 0)
        return 0;
    const float share = fabsf(difference) / distance;
    return copysignf(isinf(p) ? share == 1
                     : p == 1 ? 1
                     : p == 2 ? share
                              : powf(share, p - 1),
                     difference);
}

static void differentiate_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct distances *d = context;
    float *sums = scratch;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t k = 0; k < d->features; k++) {
            const int64_t others = (row / d->rows * d->features + k) * d->others;
            float sum = 0;
            for (int64_t i = 0, at = row * d->others; i < d->others; i++, at++)
                sum += d->gradients[at] * slope(d->x[row * d->features + k] - d->y[others + i],
                                                d->known[at], d->p, d->out.dtype);
            sums[k] = sum;
        }
        elements_write(&d->out, row * d->features, d->features, ACL_FLOAT, sums);
    }
}

static void run_distances(struct job *job, struct distances d, struct view x, struct view y,
                          bool backward)
{
    d.rows = view_dim(&x, -2);
    d.others = view_dim(&y, -2);
    d.features = view_dim(&x, -1);
    d.x = copy_to_array(job, x, ACL_FLOAT);
    d.y = copy_to_array(job, view_transpose(y), ACL_FLOAT);
    const int64_t batches = view_count_axes(&x, 0, x.rank - 2),
                  cost = d.others * max64(1, d.features);
    if (backward)
        job_spread(job, batches * d.rows, cost, d.features * sizeof(float), differentiate_rows, &d);
    else
        job_spread(job, batches * divide_up(d.rows, ROWS), ROWS * cost, sizeof(float[ROWS][RUN]),
                   measure_rows, &d);
}

static void require_order(struct plan *plan, float p)
{
    REQUIRE(plan, p >= 0, "p is %g, but must not be negative", (double)p);
}

static void run_cdist(struct job *job)
{
    const struct cdist_arguments *a = job->arguments;
    const struct distances distances = {.p = a->p,
                                        .gradients = copy_to_array(job, *a->grad, ACL_FLOAT),
                                        .known = copy_to_array(job, *a->cdist, ACL_FLOAT),
                                        .out = view_compact(*a->out)};
    run_distances(job, distances, view_broadcast(*a->x1, job->state, 2),
                  view_broadcast(*a->x2, job->state, 2), view_present(a->grad));
}

job_function *plan_cdist(struct plan *plan, struct cdist_arguments *a)
{
    const bool backward = view_present(a->grad);
    if (backward && a->p == -1)
        a->p = INFINITY;
    require_order(plan, a->p);
    require_rank(plan, a->x1, 2, TENSOR_MAX_RANK);
    require_rank(plan, a->x2, 2, TENSOR_MAX_RANK);
    REQUIRE(plan, view_dim(a->x1, -1) == view_dim(a->x2, -1),
            "x1 has shape %s and x2 has shape %s, whose rows differ in length",
            view_shape_text(a->x1).text, view_shape_text(a->x2).text);
    struct view shape = require_broadcast(plan, a->x1, a->x2, 2);
    shape_append(&shape, view_dim(a->x1, -2));
    shape_append(&shape, view_dim(a->x2, -2));
    require_shape(plan, a->grad, &shape);
    require_shape(plan, a->cdist, &shape);
    if (backward)
        shape.dims[shape.rank - 1] = view_dim(a->x1, -1);
    require_shape(plan, a->out, &shape);
    PLAN_KEEP(plan, shape);
    return run_cdist;
}

static void run_pdist(struct job *job)
{
    const struct pdist_arguments *a = job->arguments;
    run_distances(job,
                  (struct distances){.p = a->p, .only_later = true, .out = view_compact(*a->out)},
                  *a->self, *a->self, false);
}

job_function *plan_pdist(struct plan *plan, struct pdist_arguments *a)
{
    const int64_t rows = view_dim(a->self, 0);
    require_order(plan, a->p);
    require_rank(plan, a->self, 2, 2);
    if (REQUIRE(plan, rows <= ATTRIBUTE_MAX, "self has too many rows"))
        require_shape(plan, a->out, &SHAPE(rows * (rows - 1) / 2));
    return run_pdist;
}
