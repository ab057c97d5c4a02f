/* Reductions. */
#include "operators/reduction.h"

#include <math.h>

#include "tensor/elements.h"
#include "tensor/map_kernel.h"
#include "tensor/reductions.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

/* Up to two reductions of the first operand. */
struct planned_reductions {
    struct planned_reduction {
        struct reduction reduction;
        int out, second; /* operands; 0 for none */
    } each[2];
};

static void run_reductions(struct job *job)
{
    const struct planned_reductions *planned = job->state;
    for (int i = 0; i < 2; i++) {
        const struct planned_reduction *one = &planned->each[i];
        if (one->out)
            reduce_run(job, &one->reduction, &job->operands[one->out],
                       one->second ? &job->operands[one->second] : &absent_view, job->operands[0]);
    }
}

static struct planned_reduction require_reduction(struct plan *plan, struct reduction reduction,
                                                  const struct view *in, bool keep,
                                                  const struct view *out, const struct view *second)
{
    const struct view shape = view_reduced(in, reduction.axes, keep);
    require_shape(plan, out, &shape);
    require_shape(plan, second, &shape);
    return (struct planned_reduction){reduction, out->operand, second->operand};
}

static job_function *plan_reduction(struct plan *plan, struct reduction reduction,
                                    const struct view *in, bool keep, const struct view *out,
                                    const struct view *second)
{
    const struct planned_reductions planned = {
        {require_reduction(plan, reduction, in, keep, out, second)}};
    PLAN_KEEP(plan, planned);
    return run_reductions;
}

/* An empty list means every axis. */
static unsigned listed_axes(struct plan *plan, const struct view *in, struct ints dims)
{
    return dims.count ? require_axes(plan, in, dims) : ~0U;
}

static void require_dtype_among(struct plan *plan, aclDataType dtype, dtype_set dtypes)
{
    REQUIRE(plan, dtype_in(dtype, dtypes), "dtype is %s, but must be one of %s", dtype_name(dtype),
            dtype_set_text(dtypes).text);
}

job_function *plan_sum(struct plan *plan, struct sum_arguments *a)
{
    require_dtype_among(plan, a->dtype, a->is_mean ? NUMBERS & ~BOOLEAN : NUMBERS);
    reduction_maker *make = a->is_mean     ? reduction_mean
                            : a->skips_nan ? reduction_nan_sum
                                           : reduction_sum;
    return plan_reduction(plan, make(a->dtype, listed_axes(plan, a->self, a->dims)), a->self,
                          a->keepDims, a->out, &absent_view);
}

job_function *plan_prod(struct plan *plan, struct prod_arguments *a)
{
    require_dtype_among(plan, a->dtype, NUMBERS);
    const unsigned axes = a->of_all ? ~0U : 1U << require_axis(plan, a->self, a->dim);
    return plan_reduction(plan, reduction_product(a->dtype, axes), a->self, a->keepDim, a->out,
                          &absent_view);
}

job_function *plan_truth(struct plan *plan, struct truth_arguments *a)
{
    reduction_maker *make = a->of_all ? reduction_smallest : reduction_largest;
    return plan_reduction(plan, make(ACL_BOOL, listed_axes(plan, a->self, a->dim)), a->self,
                          a->keepdim, a->out, &absent_view);
}

/* Nothing has no extreme. */
static void require_elements(struct plan *plan, const struct view *in, unsigned axes)
{
    for (int axis = 0; axis < in->rank; axis++)
        REQUIRE(plan, in->dims[axis] || !(axes >> axis & 1), "dimension %d of self is empty", axis);
}

static job_function *plan_both_ends(struct plan *plan, const struct view *in, unsigned axes,
                                    bool keep, const struct view *least, const struct view *most)
{
    require_elements(plan, in, axes);
    const struct planned_reductions planned = {
        {require_reduction(plan, reduction_smallest(in->dtype, axes), in, keep, least,
                           &absent_view),
         require_reduction(plan, reduction_largest(in->dtype, axes), in, keep, most,
                           &absent_view)}};
    PLAN_KEEP(plan, planned);
    return run_reductions;
}

job_function *plan_extremes(struct plan *plan, struct extremes_arguments *a)
{
    return plan_both_ends(plan, a->self, listed_axes(plan, a->self, a->dim), a->keepDim, a->minOut,
                          a->maxOut);
}

job_function *plan_extremes_along(struct plan *plan, struct extremes_along_arguments *a)
{
    return plan_both_ends(plan, a->self, 1U << require_axis(plan, a->self, a->dim), a->keepDim,
                          a->minOut, a->maxOut);
}

job_function *plan_best(struct plan *plan, struct best_arguments *a)
{
    reduction_maker *make = a->largest ? reduction_largest : reduction_smallest;
    struct reduction best = make(a->self->dtype, 1U << require_axis(plan, a->self, a->dim));
    require_elements(plan, a->self, best.axes);
    best.locates = true;
    if (!view_present(a->indices))
        best.finish[0] = best.finish[1];
    return plan_reduction(plan, best, a->self, a->keepdim, a->out, a->indices);
}

job_function *plan_variance(struct plan *plan, struct variance_arguments *a)
{
    reduction_maker *make = a->takes_root ? reduction_deviation : reduction_variance;
    struct reduction variance =
        make(dtype_working(a->self->dtype), listed_axes(plan, a->self, a->dim));
    variance.p = (double)a->correction;
    return plan_reduction(plan, variance, a->self, a->keepdim, a->out, a->meanOut);
}

job_function *plan_log_sum_exp(struct plan *plan, struct log_sum_exp_arguments *a)
{
    const aclDataType working = a->self->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
    return plan_reduction(plan, reduction_log_sum_exp(working, listed_axes(plan, a->self, a->dim)),
                          a->self, a->keepDim, a->out, &absent_view);
}

job_function *plan_norm(struct plan *plan, struct norm_arguments *a)
{
    const aclDataType dtype = a->keeps_type ? ACL_FLOAT : a->dtype;
    require_dtype_among(plan, dtype, FLOATS);
    return plan_reduction(
        plan, reduction_norm(dtype, listed_axes(plan, a->self, a->dims), scalar_double(a->ord)),
        a->self, a->keepDims, a->out, &absent_view);
}

/* The small number is PyTorch's. */
FORMULA(limited_norm, FLOAT, (x, norm, most), WHEN(norm > most, x *(most / (norm + 1e-7F)), x))

static void limit_norms(struct job *job, const struct view *out, const struct view *in, int axis,
                        double p, double most)
{
    const struct reduction norm = reduction_norm(ACL_FLOAT, ~(1U << axis), p);
    const struct view shape = view_reduced(in, norm.axes, true);
    const struct view norms =
        view_dense(job_allocate(job, view_count(&shape), sizeof(float)), ACL_FLOAT, &shape);
    const struct scalar limit = scalar_as(scalar_of_double(most), ACL_FLOAT);
    const struct view limits = view_constant(&limit, &shape);
    reduce_run(job, &norm, &norms, &absent_view, *in);
    if (!job->failed && view_count(out))
        MAP_FLOATS(job, &formula_limited_norm, out, in, &norms, &limits);
}

static void run_renorm_rows(struct job *job)
{
    const struct renorm_rows_arguments *a = job->arguments;
    const struct selection named = selection_by_index(job, a->self, 0, a->indices, true);
    const int64_t width = a->self->dims[1];
    const struct view rows = view_dense(job_allocate(job, named.count, width * sizeof(float)),
                                        ACL_FLOAT, &SHAPE(named.count, width));
    if (job->failed)
        return;
    selection_gather(job, &named, rows);
    limit_norms(job, &rows, &rows, 0, a->normType, a->maxNorm);
    selection_scatter(job, &named, rows, COMBINE_REPLACE);
}

job_function *plan_renorm_rows(struct plan *plan, struct renorm_rows_arguments *a)
{
    require_rank(plan, a->self, 2, 2);
    return run_renorm_rows;
}

static void run_renorm(struct job *job)
{
    const struct renorm_arguments *a = job->arguments;
    limit_norms(job, a->out, a->self, (int)a->dim, scalar_double(a->p), scalar_double(a->maxNorm));
}

job_function *plan_renorm(struct plan *plan, struct renorm_arguments *a)
{
    require_rank(plan, a->self, 2, TENSOR_MAX_RANK);
    a->dim = require_axis(plan, a->self, a->dim);
    REQUIRE(plan, scalar_double(a->p) >= 0, "p is %g, but must not be negative",
            scalar_double(a->p));
    REQUIRE(plan, scalar_double(a->maxNorm) >= 0, "maxNorm is %g, but must not be negative",
            scalar_double(a->maxNorm));
    require_shape(plan, a->out, a->self);
    return run_renorm;
}

static void run_trace(struct job *job)
{
    const struct trace_arguments *a = job->arguments;
    const struct view diagonal = view_diagonal(*a->self);
    job_touch(job, &diagonal, TOUCH_READ);
    reduce_sum(job, a->out, diagonal, 1);
}

job_function *plan_trace(struct plan *plan, struct trace_arguments *a)
{
    require_rank(plan, a->self, 2, 2);
    require_shape(plan, a->out, &SHAPE(1));
    return run_trace;
}

enum {
    COMPARED = 512 /* elements at a time */
};

struct comparison {
    struct view sides[2];
    aclDataType common, working;
    atomic_bool *differs;
};

#define COUNT_DIFFERENCES(type)                                                                    \
    SIMD_REDUCE(+, differences)                                                                    \
    for (int i = 0; i < count; i++)                                                                \
        differences += ((const type *)a)[i] != ((const type *)b)[i];

static void compare_sides(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct comparison *c = context;
    for (int64_t first = begin; first < end && !*c->differs; first += COMPARED) {
        const int count = (int)min64(COMPARED, end - first);
        const void *a =
            elements_read_via(&c->sides[0], first, count, c->common, c->working, scratch);
        const void *b = elements_read_via(&c->sides[1], first, count, c->common, c->working,
                                          (union number *)scratch + COMPARED);
        int differences = 0;
        switch (c->working) {
        case ACL_FLOAT: COUNT_DIFFERENCES(float) break;
        case ACL_DOUBLE: COUNT_DIFFERENCES(double) break;
        case ACL_INT64: COUNT_DIFFERENCES(int64_t) break;
        default: COUNT_DIFFERENCES(double _Complex) break;
        }
        if (differences)
            *c->differs = true;
    }
}

static void run_equal(struct job *job)
{
    const struct equal_arguments *a = job->arguments;
    const aclDataType common = dtype_promote(a->self->dtype, a->other->dtype);
    atomic_bool differs = !view_same_shape(a->self, a->other);
    const struct comparison comparison = {
        {view_compact(*a->self), view_compact(*a->other)}, common, dtype_working(common), &differs};
    if (!differs)
        job_spread(job, view_count(a->self), 1, sizeof(union number[2 * COMPARED]), compare_sides,
                   &comparison);
    const struct view out = view_compact(*a->out);
    elements_write(&out, 0, 1, ACL_BOOL, &(bool){!differs});
}

job_function *plan_equal(struct plan *plan, struct equal_arguments *a)
{
    require_common_dtype(plan, a->self->dtype, a->other->dtype);
    require_shape(plan, a->out, &SHAPE(1));
    return run_equal;
}
