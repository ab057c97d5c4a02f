/* Layer, group and RMS normalisation, and their gradients. */
#include "operators/normalization.h"

#include "nn/base/layer_rules.h"
#include "nn/ops/formulas.h"
#include "tensor/copy.h"
#include "tensor/norm.h"
#include "tensor/sums.h"

/* A norm of the last `rank` dimensions, so far without parameters or statistics. */
static struct norm trailing_norm(const struct view *x, int64_t rank, bool centres)
{
    const int first = x->rank - (int)rank;
    return (struct norm){.rows = view_count_axes(x, 0, first),
                         .run = 1,
                         .parameters = view_count_axes(x, first, x->rank),
                         .centres = centres,
                         .x = x,
                         .bias = &absent_view,
                         .mean = &absent_view};
}

/* For outputs that an outputMask chooses, and that are therefore marked `part`. */
static void write_chosen(struct job *job, const struct norm *norm, struct norm_gradients gradients)
{
    job_touch(job, gradients.x, TOUCH_WRITE);
    job_touch(job, gradients.gain, TOUCH_WRITE);
    job_touch(job, gradients.bias, TOUCH_WRITE);
    norm_backward(job, norm, &gradients);
}

/* x1 + x2 in float32, without rounding to their type. */
static struct view sum_of(struct job *job, const struct view *x1, const struct view *x2)
{
    const struct view sum = sums_allocate(job, x1);
    if (view_count(&sum) && !job->failed) {
        copy_view(job, sum, *x1);
        MAP_FLOATS(job, &formula_plus, &sum, &sum, x2);
    }
    return sum;
}

/* Layer norm. */

static void run_layer_norm(struct job *job)
{
    const struct layer_norm_arguments *a = job->arguments;
    struct norm norm = trailing_norm(a->input, a->normalizedShape.count, true);
    norm.epsilon = a->eps;
    norm.gain = a->weight;
    norm.bias = a->bias;
    norm.mean = a->meanOut;
    norm.rstd = a->rstdOut;
    norm_forward(job, &norm, a->out);
}

job_function *plan_layer_norm(struct plan *plan, struct layer_norm_arguments *a)
{
    const struct view shape = shape_of_ints(a->normalizedShape);
    require_statistics(plan, a->meanOut, a->input, &shape);
    require_statistics(plan, a->rstdOut, a->input, &shape);
    require_shape(plan, a->weight, &shape);
    require_shape(plan, a->bias, &shape);
    require_shape(plan, a->out, a->input);
    plan_in_place(plan, a->out);
    return run_layer_norm;
}

static void run_layer_norm_gradient(struct job *job)
{
    const struct layer_norm_gradient_arguments *a = job->arguments;
    struct norm norm = trailing_norm(a->input, a->normalizedShape.count, true);
    norm.gain = a->weight;
    norm.mean = a->mean;
    norm.rstd = a->rstd;
    write_chosen(job, &norm,
                 (struct norm_gradients){a->gradOut, &absent_view, a->gradInputOut,
                                         a->gradWeightOut, a->gradBiasOut});
}

job_function *plan_layer_norm_gradient(struct plan *plan, struct layer_norm_gradient_arguments *a)
{
    const struct view shape = shape_of_ints(a->normalizedShape);
    require_masked(plan, a->outputMask, &a->gradInputOut, &a->gradWeightOut, &a->gradBiasOut);
    require_statistics(plan, a->mean, a->input, &shape);
    require_statistics(plan, a->rstd, a->input, &shape);
    REQUIRE_SHAPES(plan, &shape, a->weight, a->bias, a->gradWeightOut, a->gradBiasOut);
    REQUIRE_SHAPES(plan, a->input, a->gradOut, a->gradInputOut);
    return run_layer_norm_gradient;
}

static void run_add_layer_norm(struct job *job)
{
    const struct add_layer_norm_arguments *a = job->arguments;
    const struct view sum = sum_of(job, a->x1, a->x2);
    if (view_present(a->bias) && view_count(&sum) && !job->failed)
        MAP_FLOATS(job, &formula_plus, &sum, &sum, a->bias);
    if (view_present(a->xOut) && !job->failed)
        copy_view(job, *a->xOut, sum);
    struct norm norm = trailing_norm(&sum, a->gamma->rank, true);
    norm.epsilon = a->epsilon;
    norm.gain = a->gamma;
    norm.bias = a->beta;
    norm.mean = a->meanOut;
    norm.rstd = a->rstdOut;
    norm_forward(job, &norm, a->yOut);
}

job_function *plan_add_layer_norm(struct plan *plan, struct add_layer_norm_arguments *a)
{
    require_statistics(plan, a->meanOut, a->x1, a->gamma);
    require_statistics(plan, a->rstdOut, a->x1, a->gamma);
    require_shape(plan, a->beta, a->gamma);
    require_shape(plan, a->bias, a->bias->rank == a->gamma->rank ? a->gamma : a->x1);
    REQUIRE_SHAPES(plan, a->x1, a->x2, a->yOut, a->xOut);
    return run_add_layer_norm;
}

static void run_trailing_norm_gradient(struct job *job)
{
    const struct trailing_norm_gradient_arguments *a = job->arguments;
    const struct view x = view_present(a->x2) ? sum_of(job, a->x1, a->x2) : *a->x;
    struct norm norm = trailing_norm(&x, a->gamma->rank, view_present(a->mean));
    norm.gain = a->gamma;
    norm.mean = a->mean;
    norm.rstd = a->rstd;
    norm_backward(job, &norm,
                  &(struct norm_gradients){a->dy, a->dsum, a->dxOut, a->dgammaOut, a->dbetaOut});
}

job_function *plan_trailing_norm_gradient(struct plan *plan,
                                          struct trailing_norm_gradient_arguments *a)
{
    require_statistics(plan, a->mean, a->x, a->gamma);
    require_statistics(plan, a->rstd, a->x, a->gamma);
    REQUIRE_SHAPES(plan, a->x, a->dy, a->x2, a->dsum, a->dxOut);
    REQUIRE_SHAPES(plan, a->gamma, a->dgammaOut, a->dbetaOut);
    return run_trailing_norm_gradient;
}

/* Group norm. */

static void run_group_norm(struct job *job)
{
    const struct group_norm_arguments *a = job->arguments;
    norm_forward(job,
                 &(struct norm){a->N * a->group, a->HxW, a->C, a->eps, true, false, a->self,
                                a->gamma, a->beta, a->meanOut, a->rstdOut},
                 a->out);
}

job_function *plan_group_norm(struct plan *plan, struct group_norm_arguments *a)
{
    require_groups(plan, a->self, a->N, a->C, a->HxW, a->group);
    REQUIRE(plan, a->eps > 0, "eps is %g, but must be positive", a->eps);
    REQUIRE_SHAPES(plan, &SHAPE(a->C), a->gamma, a->beta);
    require_shape(plan, a->out, a->self);
    REQUIRE_SHAPES(plan, &SHAPE(a->N, a->group), a->meanOut, a->rstdOut);
    plan_in_place(plan, a->out);
    return run_group_norm;
}

static void run_group_norm_gradient(struct job *job)
{
    const struct group_norm_gradient_arguments *a = job->arguments;
    write_chosen(job,
                 &(struct norm){a->N * a->group, a->HxW, a->C, 0, true, false, a->input, a->gamma,
                                &absent_view, a->mean, a->rstd},
                 (struct norm_gradients){a->gradOut, &absent_view, a->gradInput, a->gradGammaOut,
                                         a->gradBetaOut});
}

job_function *plan_group_norm_gradient(struct plan *plan, struct group_norm_gradient_arguments *a)
{
    require_masked(plan, a->outputMask, &a->gradInput, &a->gradGammaOut, &a->gradBetaOut);
    require_groups(plan, a->input, a->N, a->C, a->HxW, a->group);
    REQUIRE_SHAPES(plan, a->input, a->gradOut, a->gradInput);
    REQUIRE_SHAPES(plan, &SHAPE(a->N, a->group), a->mean, a->rstd);
    REQUIRE_SHAPES(plan, &SHAPE(a->C), a->gamma, a->gradGammaOut, a->gradBetaOut);
    return run_group_norm_gradient;
}

/* RMS norm. */

static void run_rms_norm(struct job *job)
{
    const struct rms_norm_arguments *a = job->arguments;
    const struct view *x = view_present(a->xOut) ? a->xOut : a->x;
    if (x == a->xOut)
        MAP_FLOATS(job, &formula_plus, x, a->x1, a->x2);
    struct norm norm = trailing_norm(x, a->gamma->rank, false);
    norm.epsilon = a->epsilon;
    norm.gain = a->gamma;
    norm.gain_is_less = a->gain_is_less;
    norm.rstd = a->rstdOut;
    norm_forward(job, &norm, a->yOut);
}

job_function *plan_rms_norm(struct plan *plan, struct rms_norm_arguments *a)
{
    const struct view *x = a->x;
    REQUIRE_SHAPES(plan, x, a->x2, a->xOut);
    if (a->gamma->dtype != ACL_FLOAT)
        require_dtype(plan, a->gamma, x->dtype);
    plan->refusal = ACLNN_ERR_INNER_TILING_ERROR;
    require_statistics(plan, a->rstdOut, x, a->gamma);
    require_shape(plan, a->yOut, x);
    plan_in_place(plan, a->yOut);
    /* The sum is written before gamma is read, and with one row they could be the same tensor. */
    if (view_count(a->gamma) < view_count(x))
        plan_in_place(plan, a->xOut);
    return run_rms_norm;
}
