/* Layer, group and RMS normalisation: one row function, given different views. */
#include <inttypes.h>
#include <math.h>

#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_group_norm.h"
#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "tensor/map_kernel.h"
#include "tensor/rows.h"

struct normalization {
    int64_t rows;
    double epsilon;
    bool centres;                   /* subtracts the mean */
    int64_t channels, channel_size; /* of a group norm */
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

/* `gain` and `bias` broadcast to `shape`, which has as many elements as x. Any but x and y may be
 * absent. */
struct norm_views {
    const struct view *shape, *x, *gain, *bias, *y, *mean, *rstd;
};

static struct view parameter_or(const struct view *parameter, const struct scalar *otherwise,
                                const struct view *shape)
{
    return parameter && view_present(parameter) ? view_broadcast(*parameter, shape, 0)
                                                : view_constant(otherwise, shape);
}

static void normalize(struct job *job, struct norm_views views)
{
    /* Adding minus zero changes nothing, not even the sign of a zero. */
    static const struct scalar one = {ACL_FLOAT, {1}}, zero = {ACL_FLOAT, {-0.0F}};
    const struct normalization *normalization = job->attributes;
    const struct view gain = parameter_or(views.gain, &one, views.shape);
    const struct view bias = parameter_or(views.bias, &zero, views.shape);
    rows_run(job, &(struct rows){
                      .count = normalization->rows,
                      .compute = normalize_row,
                      .context = normalization,
                      .in = {{.view = views.x}, {.view = &gain}, {.view = &bias}},
                      .out = {{.view = views.y}, {.view = views.mean}, {.view = views.rstd}}});
}

/* Checks that x ends in `shape`, and returns the shape of its statistics: those dimensions 1. */
static struct view plan_trailing(struct plan *plan, const struct view *x, const struct view *shape)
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
    const struct view *v = job->operands;
    normalize(job, (struct norm_views){&v[0], &v[0], &v[1], &v[2], &v[3], &v[4], &v[5]});
}

OPERATOR(aclnnLayerNorm, const aclTensor *input, const aclIntArray *normalizedShape,
         const aclTensor *weightOptional, const aclTensor *biasOptional, double eps, aclTensor *out,
         aclTensor *meanOutOptional, aclTensor *rstdOutOptional)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view x = TENSOR(&plan, input, IN, FLOATS);
    const struct ints sizes = INTS(&plan, normalizedShape);
    const struct view gain = TENSOR(&plan, weightOptional, IN | OPTIONAL, FLOATS);
    const struct view bias = TENSOR(&plan, biasOptional, IN | OPTIONAL, FLOATS);
    const struct view y = TENSOR(&plan, out, OUT, FLOATS);
    const struct view mean = TENSOR(&plan, meanOutOptional, OUT | OPTIONAL, FLOATS);
    const struct view rstd = TENSOR(&plan, rstdOutOptional, OUT | OPTIONAL, FLOATS);
    struct view shape = {.name = sizes.name};
    for (int64_t i = 0; i < min64(sizes.count, VIEW_MAX_RANK); i++)
        shape_append(&shape, sizes.values[i]);
    const struct view statistics = plan_trailing(&plan, &x, &shape);
    plan_shape(&plan, &gain, &shape);
    plan_shape(&plan, &bias, &shape);
    plan_shape(&plan, &y, &x);
    plan_shape(&plan, &mean, &statistics);
    plan_shape(&plan, &rstd, &statistics);
    const struct normalization normalization = {
        .rows = view_count(&statistics), .epsilon = eps, .centres = true};
    plan.in_place = true;
    return plan_finish(&plan, run_layer_norm, &normalization, sizeof(normalization));
}

static void run_group_norm(struct job *job)
{
    const struct normalization *normalization = job->attributes;
    const struct view *v = job->operands;
    const struct view shape =
        SHAPE(view_dim(&v[0], 0), normalization->channels, normalization->channel_size);
    const struct view gain = view_insert(view_compact(v[1]), 1, 1);
    const struct view bias = view_insert(view_compact(v[2]), 1, 1);
    normalize(job, (struct norm_views){&shape, &v[0], &gain, &bias, &v[3], &v[4], &v[5]});
}

OPERATOR(aclnnGroupNorm, const aclTensor *self, const aclTensor *gamma, const aclTensor *beta,
         int64_t N, int64_t C, int64_t HxW, int64_t group, double eps, aclTensor *out,
         aclTensor *meanOut, aclTensor *rstdOut)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view x = TENSOR(&plan, self, IN, FLOATS);
    const struct view gain = TENSOR(&plan, gamma, IN | OPTIONAL, FLOATS);
    const struct view bias = TENSOR(&plan, beta, IN | OPTIONAL, FLOATS);
    const struct view y = TENSOR(&plan, out, OUT, FLOATS);
    const struct view mean = TENSOR(&plan, meanOut, OUT, FLOATS);
    const struct view rstd = TENSOR(&plan, rstdOut, OUT, FLOATS);
    for (int i = 1; i < plan.parameters; i++) {
        const struct view operand = plan_operand(&plan, i);
        plan_dtype(&plan, &operand, x.dtype);
    }
    plan_rank(&plan, &x, 2, TENSOR_MAX_RANK);
    REQUIRE(&plan,
            N == view_dim(&x, 0) && C == view_dim(&x, 1) && HxW == view_count_axes(&x, 2, x.rank),
            "self has shape %s, which is not N = %" PRId64 ", C = %" PRId64 ", HxW = %" PRId64,
            view_shape_text(&x).text, N, C, HxW);
    REQUIRE(&plan, group > 0 && C % group == 0,
            "%" PRId64 " channels do not make %" PRId64 " groups", C, group);
    REQUIRE(&plan, eps > 0, "eps is %g, but must be positive", eps);
    plan_shape(&plan, &gain, &SHAPE(C));
    plan_shape(&plan, &bias, &SHAPE(C));
    plan_shape(&plan, &y, &x);
    plan_shape(&plan, &mean, &SHAPE(N, group));
    plan_shape(&plan, &rstd, &SHAPE(N, group));
    const struct normalization normalization = {view_count(&mean), eps, true, C, HxW};
    plan.in_place = true;
    return plan_finish(&plan, run_group_norm, &normalization, sizeof(normalization));
}

static aclnnStatus finish_rms_norm(struct plan *plan, job_function *run, struct norm_views views,
                                   double epsilon)
{
    if (views.gain->dtype != ACL_FLOAT)
        plan_dtype(plan, views.gain, views.x->dtype);
    plan_dtype(plan, views.y, views.x->dtype);
    plan->refusal = ACLNN_ERR_INNER_TILING_ERROR;
    struct view statistics = plan_trailing(plan, views.x, views.gain);
    plan_shape(plan, views.y, views.x);
    /* The normalised dimensions may be left out. */
    statistics.rank =
        (int)clamp64(views.rstd->rank, views.x->rank - views.gain->rank, views.x->rank);
    plan_shape(plan, views.rstd, &statistics);
    const struct normalization normalization = {.rows = view_count(views.rstd), .epsilon = epsilon};
    plan->in_place = true;
    return plan_finish(plan, run, &normalization, sizeof(normalization));
}

static void run_rms_norm(struct job *job)
{
    const struct view *v = job->operands;
    normalize(job, (struct norm_views){&v[0], &v[0], &v[1], NULL, &v[2], NULL, &v[3]});
}

OPERATOR(aclnnRmsNorm, const aclTensor *x, const aclTensor *gamma, double epsilon,
         const aclTensor *yOut, const aclTensor *rstdOut)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, x, IN, FLOATS), gain = TENSOR(&plan, gamma, IN, FLOATS);
    const struct view y = TENSOR(&plan, yOut, OUT, FLOATS);
    const struct view rstd = TENSOR(&plan, rstdOut, OUT, DTYPE(ACL_FLOAT));
    return finish_rms_norm(&plan, run_rms_norm,
                           (struct norm_views){.x = &in, .gain = &gain, .y = &y, .rstd = &rstd},
                           epsilon);
}

FLOAT_KERNELS(residual, x + y)

static void run_add_rms_norm(struct job *job)
{
    const struct view *v = job->operands, *sum = &v[5];
    map_floats(job, &(struct formula){FLOAT_FORMS(residual)}, *sum, v[0], v[1]);
    normalize(job, (struct norm_views){sum, sum, &v[2], NULL, &v[3], NULL, &v[4]});
}

OPERATOR(aclnnAddRmsNorm, const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma,
         double epsilon, const aclTensor *yOut, const aclTensor *rstdOut, const aclTensor *xOut)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view first = TENSOR(&plan, x1, IN, FLOATS), second = TENSOR(&plan, x2, IN, FLOATS);
    const struct view gain = TENSOR(&plan, gamma, IN, FLOATS), y = TENSOR(&plan, yOut, OUT, FLOATS);
    const struct view rstd = TENSOR(&plan, rstdOut, OUT, DTYPE(ACL_FLOAT));
    const struct view sum = TENSOR(&plan, xOut, OUT, FLOATS);
    plan_alike(&plan, &second, &first);
    plan_alike(&plan, &sum, &first);
    return finish_rms_norm(&plan, run_add_rms_norm,
                           (struct norm_views){.x = &first, .gain = &gain, .y = &y, .rstd = &rstd},
                           epsilon);
}
