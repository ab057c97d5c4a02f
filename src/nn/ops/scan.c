/* Running sums, products and extremes along one axis. */
#include "operators/scan.h"

#include "tensor/copy.h"
#include "tensor/rows.h"

typedef void row_function(const struct row *row);

struct scan {
    row_function *compute;
    int axis;
    aclDataType via; /* the input takes this type first */
    aclDataType working;
    bool has_positions;
};

/* The operands are the input, the output, and perhaps the positions. */
static void run_scan(struct job *job)
{
    const struct scan *scan = job->state;
    struct view in = job->operands[0];
    if (scan->via != in.dtype && scan->via != scan->working)
        in = view_dense((void *)copy_to_array(job, in, scan->via), scan->via, &in);
    const struct view out = rows_along(view_broadcast(job->operands[1], &in, 0), scan->axis);
    const struct view positions =
        scan->has_positions ? rows_along(view_broadcast(job->operands[2], &in, 0), scan->axis)
                            : absent_view;
    in = rows_along(in, scan->axis);
    rows_run(job,
             &(struct rows){.count = view_count(&in) / view_dim(&in, -1),
                            .compute = scan->compute,
                            .in = ROWS_OPERANDS({&in, scan->working}),
                            .out = ROWS_OPERANDS({&out, scan->working}, {&positions, ACL_INT64})});
}

/* `by_type` has a function for float, double, int64 and perhaps complex128. */
static job_function *plan_scan(struct plan *plan, row_function *const by_type[],
                               const struct view *in, int64_t dim, aclDataType via,
                               const struct view *out, const struct view *positions)
{
    const aclDataType working = dtype_working(via);
    const int kind = working == ACL_FLOAT    ? 0
                     : working == ACL_DOUBLE ? 1
                                             : 2 + (working != ACL_INT64);
    const struct scan scan = {by_type[kind], require_axis(plan, in, dim), via, working,
                              view_present(positions)};
    require_shape(plan, out, in);
    require_shape(plan, positions, in);
    if (view_same_shape(in, out))
        plan_in_place(plan, out);
    PLAN_KEEP(plan, scan);
    return run_scan;
}

#define RUNNING(name, type, total_type, start, operation)                                          \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        const type *in = row->in[0];                                                               \
        type *out = row->out[0];                                                                   \
        total_type total = start;                                                                  \
        for (int64_t i = 0, length = row->length; i < length; i++)                                 \
            out[i] = (type)(total = total operation in[i]);                                        \
    }

#define RUNNING_FOR_EACH_TYPE(name, start, operation)                                              \
    RUNNING(name##_floats, float, double, start, operation)                                        \
    RUNNING(name##_doubles, double, double, start, operation)                                      \
    RUNNING(name##_integers, uint64_t, uint64_t, start, operation)                                 \
    RUNNING(name##_complexes, double _Complex, double _Complex, start, operation)                  \
    static row_function *const name[] = {name##_floats, name##_doubles, name##_integers,           \
                                         name##_complexes};

RUNNING_FOR_EACH_TYPE(sums, 0, +)
RUNNING_FOR_EACH_TYPE(products, 1, *)

job_function *plan_cumsum(struct plan *plan, struct cumsum_arguments *a)
{
    require_dtype(plan, a->out, a->dtype);
    return plan_scan(plan, sums, a->self, a->dim, a->out->dtype, a->out, &absent_view);
}

job_function *plan_cumprod(struct plan *plan, struct cumprod_arguments *a)
{
    if (a->dtype != ACL_DT_UNDEFINED)
        require_dtype(plan, a->out, a->dtype);
    return plan_scan(plan, products, a->input, scalar_as(a->dim, ACL_INT64).value.i64,
                     a->out->dtype, a->out, &absent_view);
}

/* A NaN, which differs from itself, beats every number. */
#define RUNNING_EXTREME(name, type, is_as_good)                                                    \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        const type *in = row->in[0];                                                               \
        type *out = row->out[0], best = in[0];                                                     \
        for (int64_t i = 0, position = 0, *positions = row->out[1]; i < row->length; i++) {        \
            if (in[i] is_as_good best || in[i] != in[i])                                           \
                best = in[position = i];                                                           \
            out[i] = best;                                                                         \
            positions[i] = position;                                                               \
        }                                                                                          \
    }

#define RUNNING_EXTREMES(name, is_as_good)                                                         \
    RUNNING_EXTREME(name##_floats, float, is_as_good)                                              \
    RUNNING_EXTREME(name##_doubles, double, is_as_good)                                            \
    RUNNING_EXTREME(name##_integers, int64_t, is_as_good)                                          \
    static row_function *const name[] = {name##_floats, name##_doubles, name##_integers, NULL};

/* NOLINTBEGIN(misc-redundant-expression) */
RUNNING_EXTREMES(largest, >=)
RUNNING_EXTREMES(smallest, <=)
/* NOLINTEND(misc-redundant-expression) */

job_function *plan_running_extreme(struct plan *plan, struct running_extreme_arguments *a)
{
    return plan_scan(plan, a->largest ? largest : smallest, a->self, a->dim, a->self->dtype,
                     a->valuesOut, a->indicesOut);
}
