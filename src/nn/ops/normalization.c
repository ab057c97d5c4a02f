/* Layer, group and RMS normalisation: one row function, given different views. */
#include "operators/normalization.h"

#include <inttypes.h>
#include <math.h>

#include "base/simd.h"
#include "nn/ops/formulas.h"
#include "tensor/rows.h"

struct normalization {
    int64_t rows;
    double epsilon;
    bool centres; /* subtracts the mean */
    /* `gain` and `bias` broadcast to `shape`, which has as many elements as x. */
    const struct view *shape, *x, *y;
    const struct view *gain, *bias, *mean, *rstd; /* may be absent */
};

/* The mean of (x - centre), or of its square. */
SIMD_FUNCTION(find_moment,
              (double *moment, const float *x, int64_t count, double centre, bool square),
              (moment, x, count, centre, square))
{
    double sum = 0;
    SIMD_REDUCE(+, sum)
    for (int64_t i = 0; i < count; i++)
        sum += square ? (x[i] - centre) * (x[i] - centre) : x[i] - centre;
    *moment = sum / (double)count;
}

SIMD_FUNCTION(standardize, (const struct row *row, float mean, float rstd), (row, mean, rstd))
{
    const float *x = row->in[0], *gain = row->in[1], *bias = row->in[2];
    float *y = row->out[0];
    const int64_t count = row->length;
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        y[i] = (x[i] - mean) * rstd * gain[i] + bias[i];
}

static void normalize_row(const struct row *row)
{
    const struct normalization *normalization = row->context;
    double mean = 0, variance;
    if (normalization->centres)
        find_moment(&mean, row->in[0], row->length, 0, false);
    find_moment(&variance, row->in[0], row->length, mean, true);
    const float statistics[] = {(float)mean, (float)(1 / sqrt(variance + normalization->epsilon))};
    standardize(row, statistics[0], statistics[1]);
    for (int i = 0; i < 2; i++) {
        if (row->out[1 + i])
            *(float *)row->out[1 + i] = statistics[i];
    }
}

static struct view parameter_or(const struct view *parameter, const struct scalar *otherwise,
                                const struct view *shape)
{
    return view_present(parameter) ? view_broadcast(*parameter, shape, 0)
                                   : view_constant(otherwise, shape);
}

static void normalize(struct job *job, const struct normalization *norm)
{
    /* Adding minus zero changes nothing, not even the sign of a zero. */
    static const struct scalar one = {ACL_FLOAT, {1}}, zero = {ACL_FLOAT, {-0.0F}};
    const struct view gain = parameter_or(norm->gain, &one, norm->shape);
    const struct view bias = parameter_or(norm->bias, &zero, norm->shape);
    rows_run(job, &(struct rows){
                      .count = norm->rows,
                      .compute = normalize_row,
                      .context = norm,
                      .in = ROWS_OPERANDS({.view = norm->x}, {.view = &gain}, {.view = &bias}),
                      .out = ROWS_OPERANDS({.view = norm->y}, {.view = norm->mean},
                                           {.view = norm->rstd})});
}

/* Checks that x ends in `shape`, and returns the shape of its statistics: those dimensions 1. */
static struct view require_trailing(struct plan *plan, const struct view *x,
                                    const struct view *shape)
{
    struct view statistics = *x;
    REQUIRE(plan, shape->rank >= 1 && shape->rank <= x->rank,
            "%s covers %d dimensions, but %s has rank %d", shape->name, shape->rank, x->name,
            x->rank);
    for (int axis = -shape->rank; axis < 0 && plan_ok(plan); axis++) {
        REQUIRE(plan, view_dim(x, axis) == view_dim(shape, axis),
                "%s has shape %s, which does not end in %s of %s", x->name, view_shape_text(x).text,
                view_shape_text(shape).text, shape->name);
        statistics.dims[x->rank + axis] = 1;
    }
    return statistics;
}

static void run_layer_norm(struct job *job)
{
    const struct layer_norm_arguments *a = job->arguments;
    const int64_t rows =
        view_count_axes(a->input, 0, a->input->rank - (int)a->normalizedShape.count);
    normalize(job, &(struct normalization){rows, a->eps, true, a->input, a->input, a->out,
                                           a->weight, a->bias, a->meanOut, a->rstdOut});
}

job_function *plan_layer_norm(struct plan *plan, struct layer_norm_arguments *a)
{
    struct view shape = {.name = a->normalizedShape.name};
    for (int64_t i = 0; i < min64(a->normalizedShape.count, VIEW_MAX_RANK); i++)
        shape_append(&shape, a->normalizedShape.values[i]);
    const struct view statistics = require_trailing(plan, a->input, &shape);
    require_shape(plan, a->weight, &shape);
    require_shape(plan, a->bias, &shape);
    require_shape(plan, a->out, a->input);
    require_shape(plan, a->meanOut, &statistics);
    require_shape(plan, a->rstdOut, &statistics);
    plan_in_place(plan, a->out);
    return run_layer_norm;
}

static void run_group_norm(struct job *job)
{
    const struct group_norm_arguments *a = job->arguments;
    const struct view gain = view_insert(view_compact(*a->gamma), 1, 1);
    const struct view bias = view_insert(view_compact(*a->beta), 1, 1);
    normalize(job,
              &(struct normalization){a->N * a->group, a->eps, true, &SHAPE(a->N, a->C, a->HxW),
                                      a->self, a->out, &gain, &bias, a->meanOut, a->rstdOut});
}

job_function *plan_group_norm(struct plan *plan, struct group_norm_arguments *a)
{
    const struct view *x = a->self;
    require_rank(plan, x, 2, TENSOR_MAX_RANK);
    REQUIRE(plan,
            a->N == view_dim(x, 0) && a->C == view_dim(x, 1) &&
                a->HxW == view_count_axes(x, 2, x->rank),
            "self has shape %s, which is not N = %" PRId64 ", C = %" PRId64 ", HxW = %" PRId64,
            view_shape_text(x).text, a->N, a->C, a->HxW);
    REQUIRE(plan, a->group > 0 && a->C % a->group == 0,
            "%" PRId64 " channels do not make %" PRId64 " groups", a->C, a->group);
    REQUIRE(plan, a->eps > 0, "eps is %g, but must be positive", a->eps);
    require_shape(plan, a->gamma, &SHAPE(a->C));
    require_shape(plan, a->beta, &SHAPE(a->C));
    require_shape(plan, a->out, x);
    require_shape(plan, a->meanOut, &SHAPE(a->N, a->group));
    require_shape(plan, a->rstdOut, &SHAPE(a->N, a->group));
    plan_in_place(plan, a->out);
    return run_group_norm;
}

static void run_rms_norm(struct job *job)
{
    const struct rms_norm_arguments *a = job->arguments;
    const struct view *x = view_present(a->xOut) ? a->xOut : a->x;
    if (x == a->xOut)
        MAP_FLOATS(job, &formula_plus, x, a->x1, a->x2);
    normalize(job, &(struct normalization){view_count(a->rstdOut), a->epsilon, false, x, x, a->yOut,
                                           a->gamma, &absent_view, &absent_view, a->rstdOut});
}

job_function *plan_rms_norm(struct plan *plan, struct rms_norm_arguments *a)
{
    const struct view *x = a->x;
    require_shape(plan, a->x2, x);
    require_shape(plan, a->xOut, x);
    if (a->gamma->dtype != ACL_FLOAT)
        require_dtype(plan, a->gamma, x->dtype);
    plan->refusal = ACLNN_ERR_INNER_TILING_ERROR;
    struct view statistics = require_trailing(plan, x, a->gamma);
    require_shape(plan, a->yOut, x);
    /* The normalised dimensions may be left out. */
    statistics.rank = (int)clamp64(a->rstdOut->rank, x->rank - a->gamma->rank, x->rank);
    require_shape(plan, a->rstdOut, &statistics);
    plan_in_place(plan, a->yOut);
    /* The sum is written before gamma is read, and with one row they could be the same tensor. */
    if (view_count(a->gamma) < view_count(x))
        plan_in_place(plan, a->xOut);
    return run_rms_norm;
}
