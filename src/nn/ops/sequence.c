/* Operators on the sequences along one axis: running sums and sorting. */
#include "operators/sequence.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tensor/copy.h"
#include "tensor/rows.h"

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
