/* Operators on the sequences along one axis: softmax, running sums, sorting, rotation. */
#include "operators/sequence.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/rows.h"
#include "tensor/softmax.h"

/* An operator with one input and one output of the same shape. */
struct along_axis {
    void (*compute)(const struct row *row); /* its context is this struct */
    int in, out;                            /* operands */
    int axis;
    aclDataType via; /* the input takes this type first */
    aclDataType in_as, out_as;
    size_t scratch_per_element;
    bool descending;
};

static void run_along_axis(struct job *job)
{
    const struct along_axis *along = job->state;
    struct view in = job->operands[along->in];
    if (along->via != in.dtype)
        in = view_dense((void *)copy_to_array(job, in, along->via), along->via, &in);
    in = rows_along(in, along->axis);
    const struct view out = rows_along(
        view_broadcast(job->operands[along->out], &job->operands[along->in], 0), along->axis);
    const int64_t length = view_dim(&in, -1);
    rows_run(job, &(struct rows){.count = view_count(&in) / length,
                                 .compute = along->compute,
                                 .context = along,
                                 .scratch_size = length * along->scratch_per_element,
                                 .in = ROWS_OPERANDS({&in, along->in_as}),
                                 .out = ROWS_OPERANDS({&out, along->out_as})});
}

static job_function *plan_along_axis(struct plan *plan, struct along_axis along,
                                     const struct view *in, int64_t dim, const struct view *out)
{
    along.axis = require_axis(plan, in, dim);
    require_shape(plan, out, in);
    along.in = in->operand;
    along.out = out->operand;
    if (view_same_shape(in, out))
        plan_in_place(plan, out);
    PLAN_KEEP(plan, along);
    return run_along_axis;
}

/* Softmax. */

static void softmax_floats(const struct row *row)
{
    const float largest = floats_max(row->in[0], row->length);
    const double sum = floats_exp_shifted(row->out[0], row->in[0], largest, row->length);
    floats_scale(row->out[0], (float)(1 / sum), row->length);
}

static void softmax_doubles(const struct row *row)
{
    const double *in = row->in[0];
    double *out = row->out[0], largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < row->length; i++)
        largest = fmax(largest, in[i]);
    for (int64_t i = 0; i < row->length; i++)
        sum += out[i] = exp(in[i] - largest);
    for (int64_t i = 0; i < row->length; i++)
        out[i] /= sum;
}

job_function *plan_softmax(struct plan *plan, struct softmax_arguments *a)
{
    const aclDataType working = dtype_working(a->self->dtype);
    const struct along_axis along = {.compute =
                                         working == ACL_FLOAT ? softmax_floats : softmax_doubles,
                                     .via = a->self->dtype,
                                     .in_as = working,
                                     .out_as = working};
    return plan_along_axis(plan, along, a->self, a->dim, a->out);
}

static void cross_entropy_row(const struct row *row)
{
    const float *features = row->in[0], *labels = row->in[1];
    float *gradient = row->out[1];
    const float largest = floats_max(features, row->length);
    const double sum = floats_exp_shifted(gradient, features, largest, row->length);
    const double log_sum = log(sum);
    double loss = 0;
    for (int64_t i = 0; i < row->length; i++) {
        loss += labels[i] * ((double)largest - features[i] + log_sum);
        gradient[i] = (float)(gradient[i] / sum - labels[i]);
    }
    *(float *)row->out[0] = (float)loss;
}

static void run_cross_entropy(struct job *job)
{
    const struct cross_entropy_arguments *a = job->arguments;
    rows_run(job, &(struct rows){.count = a->features->dims[0],
                                 .compute = cross_entropy_row,
                                 .in = ROWS_OPERANDS({.view = a->features}, {.view = a->labels}),
                                 .out = ROWS_OPERANDS({.view = a->loss}, {.view = a->backprop})});
}

job_function *plan_cross_entropy(struct plan *plan, struct cross_entropy_arguments *a)
{
    require_rank(plan, a->features, 2, 2);
    require_shape(plan, a->labels, a->features);
    require_shape(plan, a->loss, &SHAPE(view_dim(a->features, 0)));
    require_shape(plan, a->backprop, a->features);
    return run_cross_entropy;
}

/* Running sums. */

#define RUNNING_SUM(name, type)                                                                    \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        type sum = 0;                                                                              \
        for (int64_t i = 0; i < row->length; i++)                                                  \
            ((type *)row->out[0])[i] = sum += ((const type *)row->in[0])[i];                       \
    }

RUNNING_SUM(sum_reals, double)
RUNNING_SUM(sum_integers, uint64_t)
RUNNING_SUM(sum_complexes, double _Complex)

job_function *plan_cumsum(struct plan *plan, struct cumsum_arguments *a)
{
    require_dtype(plan, a->out, a->dtype);
    const aclDataType working = dtype_widest(a->dtype);
    const struct along_axis along = {.compute = working == ACL_DOUBLE  ? sum_reals
                                                : working == ACL_INT64 ? sum_integers
                                                                       : sum_complexes,
                                     .via = a->dtype,
                                     .in_as = working,
                                     .out_as = working};
    return plan_along_axis(plan, along, a->self, a->dim, a->out);
}

/* Sorting. It is stable, and a NaN is larger than every number. */

struct ranked {
    int64_t key, position;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

/* An integer that is ordered as the float is. */
static int64_t float_key(float value)
{
    const union {
        float value;
        int32_t bits;
    } magnitude = {fabsf(value)};
    return isnan(value) ? INT64_MAX : value < 0 ? -magnitude.bits : magnitude.bits;
}

static void sort_row(const struct row *row)
{
    const struct along_axis *along = row->context;
    struct ranked *ranks = row->scratch;
    for (int64_t i = 0; i < row->length; i++) {
        const int64_t key = along->in_as == ACL_FLOAT ? float_key(((const float *)row->in[0])[i])
                                                      : ((const int64_t *)row->in[0])[i];
        ranks[i] = (struct ranked){along->descending ? ~key : key, i};
    }
    qsort(ranks, row->length, sizeof(*ranks), compare_ranked);
    for (int64_t i = 0; i < row->length; i++)
        ((int64_t *)row->out[0])[i] = ranks[i].position;
}

job_function *plan_argsort(struct plan *plan, struct argsort_arguments *a)
{
    const struct along_axis along = {.compute = sort_row,
                                     .via = a->self->dtype,
                                     .in_as = dtype_working(a->self->dtype),
                                     .out_as = ACL_INT64,
                                     .scratch_per_element = sizeof(struct ranked),
                                     .descending = a->descending};
    return plan_along_axis(plan, along, a->self, a->dim, a->out);
}

/* Rotary position embedding. Pair p is the elements p * step and p * step + gap. */

static inline void rotate_pairs(const struct row *row, int64_t step, int64_t gap)
{
    const float *x = row->in[0], *cosine = row->in[1], *sine = row->in[2];
    float *out = row->out[0];
    const int64_t pairs = row->length / 2;
    SIMD_LOOP
    for (int64_t pair = 0; pair < pairs; pair++) {
        const int64_t i = pair * step, j = i + gap;
        const float first = x[i] * cosine[i] - x[j] * sine[i];
        const float second = x[j] * cosine[j] + x[i] * sine[j];
        out[i] = first;
        out[j] = second;
    }
}

static void rotate_halves(const struct row *row)
{
    rotate_pairs(row, 1, row->length / 2);
}

static void rotate_neighbours(const struct row *row)
{
    rotate_pairs(row, 2, 1);
}

static void run_rotation(struct job *job)
{
    const struct rotation_arguments *a = job->arguments;
    const struct view cosine = view_broadcast(*a->cos, a->x, 0),
                      sine = view_broadcast(*a->sin, a->x, 0);
    rows_run(job,
             &(struct rows){.count = view_count_axes(a->x, 0, a->x->rank - 1),
                            .compute = a->mode ? rotate_neighbours : rotate_halves,
                            .in = ROWS_OPERANDS({.view = a->x}, {.view = &cosine}, {.view = &sine}),
                            .out = ROWS_OPERANDS({.view = a->out})});
}

job_function *plan_rotation(struct plan *plan, struct rotation_arguments *a)
{
    plan->refusal = ACLNN_ERR_INNER_TILING_ERROR;
    REQUIRE(plan, a->mode == 0 || a->mode == 1, "mode is %" PRId64 ", but must be 0 or 1", a->mode);
    require_rank(plan, a->x, 4, 4);
    REQUIRE(plan, view_dim(a->x, -1) % 2 == 0 && view_dim(a->cos, -1) == view_dim(a->x, -1),
            "x has shape %s and cos has shape %s, but their last sizes must be equal and even",
            view_shape_text(a->x).text, view_shape_text(a->cos).text);
    require_shape(plan, a->sin, a->cos);
    const struct view shape = require_broadcast(plan, a->x, a->cos, 0);
    require_shape(plan, a->x, &shape);
    require_shape(plan, a->out, a->x);
    plan_in_place(plan, a->out);
    return run_rotation;
}
