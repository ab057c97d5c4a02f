/* Sorting along an axis, and choosing elements by their place in that order. */
#include "operators/sort.h"

#include <inttypes.h>
#include <math.h>

#include "tensor/copy.h"
#include "tensor/order.h"
#include "tensor/rows.h"
#include "tensor/shapes.h"

/* Either output may be absent. */
static void run_rows(struct job *job, struct rows rows, const struct view *in,
                     const struct view *values, const struct view *positions)
{
    const aclDataType working = dtype_working(in->dtype);
    rows.context = job->arguments;
    rows.in = (struct rows_operands)ROWS_OPERANDS({in, working});
    rows.out = (struct rows_operands)ROWS_OPERANDS({values, working}, {positions, ACL_INT64});
    rows_run(job, &rows);
}

static void write_chosen(const struct row *row, aclDataType working, const struct ranked *items,
                         int64_t count)
{
    for (int64_t i = 0; row->out[0] && i < count; i++) {
        const int64_t from = items[i].position;
        switch (working) {
        case ACL_FLOAT: ((float *)row->out[0])[i] = ((const float *)row->in[0])[from]; break;
        case ACL_DOUBLE: ((double *)row->out[0])[i] = ((const double *)row->in[0])[from]; break;
        default: ((int64_t *)row->out[0])[i] = ((const int64_t *)row->in[0])[from]; break;
        }
    }
    for (int64_t i = 0; row->out[1] && i < count; i++)
        ((int64_t *)row->out[1])[i] = items[i].position;
}

static void top_of_row(const struct row *row)
{
    const struct top_arguments *a = row->context;
    const struct numbers numbers = {row->in[0], dtype_working(a->self->dtype), row->length,
                                    a->largest};
    write_chosen(row, numbers.dtype, order_first(numbers, a->k, row->scratch), a->k);
}

/* A tensor of one element may have any rank. */
static struct view along(const struct view *view, int64_t axis)
{
    return view_count(view) == 1 ? *view : rows_along(*view, (int)axis);
}

static void run_top(struct job *job)
{
    const struct top_arguments *a = job->arguments;
    const struct view in = along(a->self, a->dim);
    const struct view values = along(a->valuesOut, a->dim),
                      positions = along(a->indicesOut, a->dim);
    const int64_t length = view_dim(&in, -1);
    run_rows(job,
             (struct rows){.count = view_count(&in) / length,
                           .compute = top_of_row,
                           .scratch_size = order_room(length, a->k)},
             &in, &values, &positions);
}

static void require_k(struct plan *plan, int64_t k, int64_t least, int64_t length)
{
    REQUIRE(plan, k >= least && k <= length,
            "k is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, k, least, length);
}

job_function *plan_top(struct plan *plan, struct top_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    struct view shape = view_with_axis(*a->self);
    if (a->keeps_all)
        a->k = shape.dims[a->dim];
    require_k(plan, a->k, 0, shape.dims[a->dim]);
    shape.dims[a->dim] = a->k;
    require_shape(plan, a->valuesOut, &shape);
    require_shape(plan, a->indicesOut, &shape);
    return run_top;
}

static void pick_from_row(const struct row *row)
{
    const struct pick_arguments *a = row->context;
    const struct numbers numbers = {row->in[0], dtype_working(a->self->dtype), row->length, false};
    struct ranked *items = row->scratch;
    order_list(items, numbers);
    int64_t place = a->k - 1;
    if (a->is_median) {
        int64_t nans = 0;
        for (int64_t i = 0; i < row->length; i++)
            nans += order_key_is_nan(items[i].key, numbers.dtype);
        const int64_t others = row->length - nans;
        place = nans && !a->skips_nan ? others : (others - 1) / 2;
    }
    const struct ranked picked = order_select(items, row->length, place);
    write_chosen(row, numbers.dtype, &picked, 1);
}

static void run_pick(struct job *job)
{
    const struct pick_arguments *a = job->arguments;
    const struct view in = along(a->self, a->dim);
    const int64_t count = view_count(a->valuesOut), length = view_count(&in) / count;
    if (!length)
        copy_fill(job, *a->valuesOut, scalar_of_double(NAN));
    else
        run_rows(job,
                 (struct rows){.count = count,
                               .compute = pick_from_row,
                               .scratch_size = length * sizeof(struct ranked)},
                 a->of_all ? a->self : &in, a->valuesOut, a->indicesOut);
}

job_function *plan_pick(struct plan *plan, struct pick_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    const int64_t length = view_dim(a->self, (int)a->dim);
    REQUIRE(plan, a->of_all || length, "dimension %d of self is empty", (int)a->dim);
    if (!a->is_median)
        require_k(plan, a->k, 1, length);
    const struct view shape = view_reduced(a->self, a->of_all ? ~0U : 1U << a->dim, a->keepDim);
    require_shape(plan, a->valuesOut, &shape);
    require_shape(plan, a->indicesOut, &shape);
    return run_pick;
}
