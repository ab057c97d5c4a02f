/* Reductions. */
#include "operators/reduction.h"

#include <math.h>

#include "base/simd.h"
#include "tensor/reduce.h"

struct planned_reduction {
    struct reduction reduction;
    int in, out; /* operands */
};

static void run_reduction(struct job *job)
{
    const struct planned_reduction *planned = job->state;
    reduce_run(job, &planned->reduction, &job->operands[planned->out], job->operands[planned->in]);
}

static job_function *plan_reduction(struct plan *plan, const struct reduction *reduction,
                                    const struct view *in, bool keep, const struct view *out)
{
    struct view shape = {0};
    for (int axis = 0; axis < in->rank; axis++) {
        const bool reduced = reduction->axes >> axis & 1;
        if (keep || !reduced)
            shape_append(&shape, reduced ? 1 : in->dims[axis]);
    }
    require_shape(plan, out, &shape);
    const struct planned_reduction planned = {*reduction, in->operand, out->operand};
    PLAN_KEEP(plan, planned);
    return run_reduction;
}

/* An empty list means every axis. */
static unsigned listed_axes(struct plan *plan, const struct view *in, struct ints dims)
{
    return dims.count ? require_axes(plan, in, dims) : ~0U;
}

/* Sums. */

#define SUM_FOLD(name, type, member, term)                                                         \
    static struct partial fold_##name(const void *values, int64_t count, double p)                 \
    {                                                                                              \
        (void)p;                                                                                   \
        type sum = 0;                                                                              \
        SIMD_REDUCE(+, sum)                                                                        \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const type x = ((const type *)values)[i];                                              \
            sum += (term);                                                                         \
        }                                                                                          \
        return (struct partial){.value.member = sum};                                              \
    }

SUM_FOLD(reals, double, f64, x)
SUM_FOLD(integers, uint64_t, i64, x)
SUM_FOLD(complexes, double _Complex, c128, x)
SUM_FOLD(nonzeros, double, f64, x != 0)
SUM_FOLD(magnitudes, double, f64, fabs(x))
SUM_FOLD(squares, double, f64, (x * x))
SUM_FOLD(powers, double, f64, pow(fabs(x), p))

static void add_reals(struct partial *total, struct partial next)
{
    total->value.f64 += next.value.f64;
}

static void add_integers(struct partial *total, struct partial next)
{
    total->value.i64 = (int64_t)((uint64_t)total->value.i64 + (uint64_t)next.value.i64);
}

static void add_complexes(struct partial *total, struct partial next)
{
    total->value.c128 += next.value.c128;
}

static const struct reducer *sum_of(aclDataType dtype)
{
    static const struct reducer reals = {ACL_DOUBLE, fold_reals, add_reals};
    static const struct reducer integers = {ACL_INT64, fold_integers, add_integers};
    static const struct reducer complexes = {ACL_COMPLEX128, fold_complexes, add_complexes};
    return dtype_in(dtype, COMPLEXES)    ? &complexes
           : dtype_in(dtype, ALL_FLOATS) ? &reals
                                         : &integers;
}

static struct scalar finish_sum(const struct reduction *reduction, struct partial total,
                                int64_t count)
{
    (void)count;
    return scalar_as((struct scalar){reduction->reducer->working, total.value}, reduction->dtype);
}

static struct scalar finish_mean(const struct reduction *reduction, struct partial total,
                                 int64_t count)
{
    switch (reduction->reducer->working) {
    case ACL_DOUBLE: total.value.f64 /= (double)count; break;
    case ACL_COMPLEX128: total.value.c128 /= (double)count; break;
    default: total.value.i64 /= max64(1, count); break;
    }
    return finish_sum(reduction, total, count);
}

job_function *plan_sum(struct plan *plan, struct sum_arguments *a)
{
    const dtype_set dtypes = a->is_mean ? NUMBERS & ~BOOLEAN : NUMBERS;
    REQUIRE(plan, dtype_in(a->dtype, dtypes), "dtype is %s, but must be one of %s",
            dtype_name(a->dtype), dtype_set_text(dtypes).text);
    const struct reduction reduction = {.reducer = sum_of(a->dtype),
                                        .axes = listed_axes(plan, a->self, a->dims),
                                        .dtype = a->dtype,
                                        .finish = a->is_mean ? finish_mean : finish_sum};
    return plan_reduction(plan, &reduction, a->self, a->keepDims, a->out);
}

/* Extremes. A NaN beats every number, and the first of equals wins. */

#define EXTREME(name, type, member, working, worst, key, beats)                                    \
    static void merge_##name(struct partial *total, struct partial next)                           \
    {                                                                                              \
        const type x = next.value.member, best = total->value.member;                              \
        if (beats)                                                                                 \
            *total = next;                                                                         \
    }                                                                                              \
    static struct partial fold_##name(const void *values, int64_t count, double p)                 \
    {                                                                                              \
        (void)p;                                                                                   \
        struct partial total = {.value.member = (worst)};                                          \
        for (int64_t i = 0; i < count; i++)                                                        \
            merge_##name(&total, (struct partial){{.member = key(((const type *)values)[i])}, i}); \
        return total;                                                                              \
    }                                                                                              \
    static const struct reducer name = {working, fold_##name, merge_##name};

EXTREME(largest_integer, int64_t, i64, ACL_INT64, INT64_MIN, +, x > best)
EXTREME(largest_real, double, f64, ACL_DOUBLE, -INFINITY, +, !(x <= best) && !isnan(best))
EXTREME(largest_magnitude, double, f64, ACL_DOUBLE, 0, fabs, x > best || isnan(x))
EXTREME(smallest_magnitude, double, f64, ACL_DOUBLE, INFINITY, fabs, x < best || isnan(x))

static struct scalar finish_position(const struct reduction *reduction, struct partial total,
                                     int64_t count)
{
    (void)reduction, (void)count;
    return (struct scalar){.dtype = ACL_INT64, .value.i64 = total.position};
}

job_function *plan_arg_max(struct plan *plan, struct arg_max_arguments *a)
{
    const int axis = require_axis(plan, a->self, a->dim);
    REQUIRE(plan, view_dim(a->self, axis), "dimension %d of self is empty", axis);
    const struct reduction reduction = {
        .reducer = dtype_in(a->self->dtype, INTEGERS) ? &largest_integer : &largest_real,
        .axes = 1U << axis,
        .dtype = a->self->dtype,
        .finish = finish_position};
    return plan_reduction(plan, &reduction, a->self, a->keepdim, a->out);
}

static const struct reducer *norm_of(double p)
{
    static const struct reducer sums[] = {{ACL_DOUBLE, fold_nonzeros, add_reals},
                                          {ACL_DOUBLE, fold_magnitudes, add_reals},
                                          {ACL_DOUBLE, fold_squares, add_reals},
                                          {ACL_DOUBLE, fold_powers, add_reals}};
    if (isinf(p))
        return p > 0 ? &largest_magnitude : &smallest_magnitude;
    return &sums[p == 0 || p == 1 || p == 2 ? (int)p : 3];
}

static struct scalar finish_norm(const struct reduction *reduction, struct partial total,
                                 int64_t count)
{
    (void)count;
    const double p = reduction->p, sum = total.value.f64;
    return (struct scalar){.dtype = ACL_DOUBLE,
                           .value.f64 = p == 0 || isinf(p) ? sum : pow(sum, 1 / p)};
}

job_function *plan_norm(struct plan *plan, struct norm_arguments *a)
{
    const double p = scalar_double(a->pScalar);
    const struct reduction reduction = {.reducer = norm_of(p),
                                        .axes = listed_axes(plan, a->self, a->dim),
                                        .dtype = a->self->dtype,
                                        .p = p,
                                        .finish = finish_norm};
    return plan_reduction(plan, &reduction, a->self, a->keepdim, a->out);
}
