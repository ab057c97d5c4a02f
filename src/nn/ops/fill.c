/* Operators that make values from nothing. */
#include "operators/fill.h"

#include <math.h>

#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/generate.h"
#include "tensor/shapes.h"

static void run_fill(struct job *job)
{
    const struct fill_arguments *a = job->arguments;
    copy_fill(job, *a->self, a->value);
}

job_function *plan_fill(struct plan *plan, struct fill_arguments *a)
{
    (void)plan, (void)a;
    return run_fill;
}

static void run_fill_from(struct job *job)
{
    const struct fill_from_arguments *a = job->arguments;
    const struct view from = view_compact(*a->value);
    struct scalar value = {.dtype = from.dtype};
    elements_load(&from, 0, 1, from.dtype, &value.value);
    copy_fill(job, *a->self, value);
}

job_function *plan_fill_from(struct plan *plan, struct fill_from_arguments *a)
{
    require_shape(plan, a->value, &SHAPE(1));
    return run_fill_from;
}

static void run_fill_diagonal(struct job *job)
{
    const struct fill_diagonal_arguments *a = job->arguments;
    const int64_t rows = a->self->dims[0];
    const int64_t period = a->wrap && a->self->rank == 2 ? a->self->dims[1] + 1 : rows;
    for (int64_t top = 0; top < rows && !job->failed; top += period) {
        const struct view diagonal = view_diagonal(view_narrow(*a->self, 0, top, rows - top));
        job_touch(job, &diagonal, TOUCH_WRITE);
        copy_fill(job, diagonal, a->fillValue);
    }
}

job_function *plan_fill_diagonal(struct plan *plan, struct fill_diagonal_arguments *a)
{
    require_rank(plan, a->self, 2, TENSOR_MAX_RANK);
    for (int axis = 1; axis < a->self->rank && a->self->rank > 2; axis++)
        REQUIRE(plan, a->self->dims[axis] == a->self->dims[0],
                "selfRef has shape %s, but above rank 2 all sizes must be equal",
                view_shape_text(a->self).text);
    return run_fill_diagonal;
}

static void run_eye(struct job *job)
{
    const struct eye_arguments *a = job->arguments;
    copy_fill(job, *a->out, SCALAR_ZERO);
    copy_fill(job, view_diagonal(*a->out), scalar_of_int64(1));
}

job_function *plan_eye(struct plan *plan, struct eye_arguments *a)
{
    require_shape(plan, a->out, &SHAPE(a->n, a->m));
    return run_eye;
}

/* Each half is measured from its own end, so that both ends are exact. */
#define SPACED(type, member)                                                                       \
    const type start = a->start.value.member, end = a->end.value.member;                           \
    const type step = (end - start) / (double)max64(1, a->steps - 1);                              \
    for (int64_t i = 0, at = first; i < count; i++, at++)                                          \
    ((type *)values)[i] = at < max64(1, a->steps / 2) ? start + step * (double)at                  \
                                                      : end - step * (double)(a->steps - 1 - at)

static void spaced_reals(const void *context, int64_t first, int64_t count, void *values)
{
    const struct linspace_arguments *a = context;
    SPACED(double, f64);
    for (int64_t i = 0; a->is_exponent && i < count; i++)
        ((double *)values)[i] = pow(a->base, ((double *)values)[i]);
}

static void spaced_complexes(const void *context, int64_t first, int64_t count, void *values)
{
    const struct linspace_arguments *a = context;
    SPACED(double _Complex, c128);
}

static void run_linspace(struct job *job)
{
    const struct linspace_arguments *a = job->arguments;
    generate(job, a->out, a->start.dtype,
             a->start.dtype == ACL_DOUBLE ? spaced_reals : spaced_complexes, a);
}

job_function *plan_linspace(struct plan *plan, struct linspace_arguments *a)
{
    const aclDataType working = dtype_in(a->out->dtype, COMPLEXES) ? ACL_COMPLEX128 : ACL_DOUBLE;
    /* As in PyTorch, a series of integers has whole ends. */
    const bool whole = dtype_in(a->out->dtype, INTEGERS) && !(a->is_exponent && a->steps == 1);
    a->start = scalar_as(whole ? scalar_as(a->start, ACL_INT64) : a->start, working);
    a->end = scalar_as(whole ? scalar_as(a->end, ACL_INT64) : a->end, working);
    require_shape(plan, a->out, &SHAPE(a->steps));
    return run_linspace;
}

/* The start and the step are both int64 or both float64. */
static void series(const void *context, int64_t first, int64_t count, void *values)
{
    const struct arange_arguments *a = context;
    const union number start = a->start.value, step = a->step.value;
    for (int64_t i = 0; i < count; i++) {
        if (a->start.dtype == ACL_INT64)
            ((uint64_t *)values)[i] = start.i64 + (uint64_t)(first + i) * step.i64;
        else
            ((double *)values)[i] = start.f64 + (double)(first + i) * step.f64;
    }
}

static void run_arange(struct job *job)
{
    const struct arange_arguments *a = job->arguments;
    generate(job, a->out, a->start.dtype, series, a);
}

static double series_length(const struct arange_arguments *a, double steps)
{
    return a->includes_end ? floor(steps) + 1 : ceil(steps);
}

/* For int64, torch_npu drops the fractions of the bounds before it counts. */
static void follow_truncation(struct arange_arguments *a)
{
    const struct scalar start = scalar_as(a->start, ACL_INT64), end = scalar_as(a->end, ACL_INT64),
                        step = scalar_as(a->step, ACL_INT64);
    const double steps = (scalar_double(end) - scalar_double(start)) / scalar_double(step);
    if (a->out->dtype == ACL_INT64 && series_length(a, steps) == (double)view_count(a->out))
        a->start = start, a->end = end, a->step = step;
}

job_function *plan_arange(struct plan *plan, struct arange_arguments *a)
{
    follow_truncation(a);
    const struct scalar from = a->start, to = a->end, by = a->step;
    const bool whole = !dtype_in(from.dtype, ALL_FLOATS) && !dtype_in(by.dtype, ALL_FLOATS);
    const aclDataType working = whole ? ACL_INT64 : ACL_DOUBLE;
    a->start = scalar_as(from, working);
    a->step = scalar_as(by, working);

    const double distance = whole && !dtype_in(to.dtype, ALL_FLOATS)
                                ? (double)((long double)scalar_as(to, ACL_INT64).value.i64 -
                                           (long double)a->start.value.i64)
                                : scalar_double(to) - scalar_double(from);
    const double increment = scalar_double(by), count = (double)view_count(a->out);
    if (REQUIRE(plan, increment != 0 && distance / increment >= 0,
                "a step of %g does not lead from %g to %g", increment, scalar_double(from),
                scalar_double(to))) {
        /* A caller with float32 bounds may well have counted in float32. */
        const double exact = series_length(a, distance / increment);
        const bool rounded = count == series_length(a, (float)(distance / increment)) ||
                             count == series_length(a, (float)distance / (float)increment);
        REQUIRE(plan, count == exact || ((by.dtype == ACL_FLOAT || a->includes_end) && rounded),
                "out has %.0f elements, but the range has %.0f", count, exact);
    }
    return run_arange;
}
