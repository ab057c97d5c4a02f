/* Operators on the sequences along one axis: softmax, running sums, sorting, rotation. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "aclnnop/aclnn_argsort.h"
#include "aclnnop/aclnn_cumsum.h"
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "aclnnop/aclnn_softmax.h"
#include "aclnnop/aclnn_softmax_cross_entropy_with_logits.h"
#include "base/simd.h"
#include "nn/base/plan.h"
#include "tensor/copy.h"
#include "tensor/rows.h"
#include "tensor/softmax.h"

/* An operator with one input and one output of the same shape. */
struct along_axis {
    void (*compute)(const struct row *row); /* its context is this struct */
    int axis;
    aclDataType via; /* the input takes this type first */
    aclDataType in_as, out_as;
    size_t scratch_per_element;
    bool descending;
};

static void run_along_axis(struct job *job)
{
    const struct along_axis *along = job->attributes;
    struct view in = job->operands[0];
    if (along->via != in.dtype)
        in = view_dense((void *)copy_to_array(job, in, along->via), along->via, &in);
    in = rows_along(in, along->axis);
    const struct view out =
        rows_along(view_broadcast(job->operands[1], &job->operands[0], 0), along->axis);
    const int64_t length = view_dim(&in, -1);
    rows_run(job, &(struct rows){.count = view_count(&in) / length,
                                 .compute = along->compute,
                                 .context = along,
                                 .scratch_size = length * along->scratch_per_element,
                                 .in = {{&in, along->in_as}},
                                 .out = {{&out, along->out_as}}});
}

static aclnnStatus finish_along_axis(struct plan *plan, struct along_axis along,
                                     const struct view *in, int64_t dim, const struct view *out)
{
    along.axis = plan_axis(plan, in, dim);
    plan_shape(plan, out, in);
    plan->in_place = view_same_shape(in, out);
    return plan_finish(plan, run_along_axis, &along, sizeof(along));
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

OPERATOR(aclnnSoftmax, const aclTensor *self, int64_t dim, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN, ALL_FLOATS);
    const struct view result = TENSOR(&plan, out, OUT, ALL_FLOATS);
    const aclDataType working = dtype_working(in.dtype);
    const struct along_axis along = {.compute =
                                         working == ACL_FLOAT ? softmax_floats : softmax_doubles,
                                     .via = in.dtype,
                                     .in_as = working,
                                     .out_as = working};
    return finish_along_axis(&plan, along, &in, dim, &result);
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
    const struct view *operands = job->operands;
    rows_run(job, &(struct rows){.count = operands[0].dims[0],
                                 .compute = cross_entropy_row,
                                 .in = {{.view = &operands[0]}, {.view = &operands[1]}},
                                 .out = {{.view = &operands[2]}, {.view = &operands[3]}}});
}

OPERATOR(aclnnSoftmaxCrossEntropyWithLogits, const aclTensor *features, aclTensor *labels,
         aclTensor *loss, aclTensor *backprop)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view logits = TENSOR(&plan, features, IN, FLOATS);
    const struct view weights = TENSOR(&plan, labels, IN, FLOATS);
    const struct view losses = TENSOR(&plan, loss, OUT, FLOATS);
    const struct view gradient = TENSOR(&plan, backprop, OUT, FLOATS);
    plan_rank(&plan, &logits, 2, 2);
    plan_shape(&plan, &weights, &logits);
    plan_shape(&plan, &losses, &SHAPE(view_dim(&logits, 0)));
    plan_shape(&plan, &gradient, &logits);
    return plan_finish(&plan, run_cross_entropy, NULL, 0);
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

OPERATOR(aclnnCumsum, const aclTensor *self, int64_t dim, aclDataType dtype, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN, REALS | COMPLEXES);
    const struct view result = TENSOR(&plan, out, OUT, REALS | COMPLEXES);
    plan_dtype(&plan, &result, dtype);
    const aclDataType working = dtype_widest(dtype);
    const struct along_axis along = {.compute = working == ACL_DOUBLE  ? sum_reals
                                                : working == ACL_INT64 ? sum_integers
                                                                       : sum_complexes,
                                     .via = dtype,
                                     .in_as = working,
                                     .out_as = working};
    return finish_along_axis(&plan, along, &in, dim, &result);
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

OPERATOR(aclnnArgsort, const aclTensor *self, int64_t dim, bool descending, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN, FLOATS | INTEGERS);
    const struct view result = TENSOR(&plan, out, OUT, DTYPE(ACL_INT64));
    const struct along_axis along = {.compute = sort_row,
                                     .via = in.dtype,
                                     .in_as = dtype_working(in.dtype),
                                     .out_as = ACL_INT64,
                                     .scratch_per_element = sizeof(struct ranked),
                                     .descending = descending};
    return finish_along_axis(&plan, along, &in, dim, &result);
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
    const struct view *x = &job->operands[0];
    const struct view cosine = view_broadcast(job->operands[1], x, 0);
    const struct view sine = view_broadcast(job->operands[2], x, 0);
    const int64_t mode = *(const int64_t *)job->attributes;
    rows_run(job, &(struct rows){.count = view_count_axes(x, 0, x->rank - 1),
                                 .compute = mode ? rotate_neighbours : rotate_halves,
                                 .in = {{.view = x}, {.view = &cosine}, {.view = &sine}},
                                 .out = {{.view = &job->operands[3]}}});
}

OPERATOR(aclnnRotaryPositionEmbedding, const aclTensor *x, const aclTensor *cos,
         const aclTensor *sin, int64_t mode, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, x, IN, FLOATS);
    const struct view cosine = TENSOR(&plan, cos, IN, FLOATS),
                      sine = TENSOR(&plan, sin, IN, FLOATS);
    const struct view result = TENSOR(&plan, out, OUT, FLOATS);
    plan_dtype(&plan, &cosine, in.dtype);
    plan_dtype(&plan, &sine, in.dtype);
    plan_dtype(&plan, &result, in.dtype);
    plan.refusal = ACLNN_ERR_INNER_TILING_ERROR;
    REQUIRE(&plan, mode == 0 || mode == 1, "mode is %" PRId64 ", but must be 0 or 1", mode);
    plan_rank(&plan, &in, 4, 4);
    REQUIRE(&plan, view_dim(&in, -1) % 2 == 0 && view_dim(&cosine, -1) == view_dim(&in, -1),
            "x has shape %s and cos has shape %s, but their last sizes must be equal and even",
            view_shape_text(&in).text, view_shape_text(&cosine).text);
    plan_shape(&plan, &sine, &cosine);
    const struct view shape = plan_broadcast(&plan, &in, &cosine, 0);
    plan_shape(&plan, &in, &shape);
    plan_shape(&plan, &result, &in);
    plan.in_place = true;
    return plan_finish(&plan, run_rotation, &mode, sizeof(mode));
}
