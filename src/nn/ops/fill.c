/* Operators that make values from nothing. */
#include "operators/fill.h"

#include <math.h>

#include "tensor/copy.h"
#include "tensor/elements.h"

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

enum {
    SERIES_BLOCK = 512
};

struct series {
    struct scalar start, step; /* both int64 or both float64 */
    struct view out;
};

static void write_series(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct series *series = context;
    const union number start = series->start.value, step = series->step.value;
    for (int64_t first = begin; first < end; first += SERIES_BLOCK) {
        const int64_t count = min64(SERIES_BLOCK, end - first);
        for (int64_t i = 0; i < count; i++) {
            if (series->start.dtype == ACL_INT64)
                ((uint64_t *)scratch)[i] = start.i64 + (uint64_t)(first + i) * step.i64;
            else
                ((double *)scratch)[i] = start.f64 + (double)(first + i) * step.f64;
        }
        elements_write(&series->out, first, count, series->start.dtype, scratch);
    }
}

static void run_arange(struct job *job)
{
    const struct arange_arguments *a = job->arguments;
    const struct series series = {a->start, a->step, view_compact(*a->out)};
    job_spread(job, view_count(&series.out), 1, SERIES_BLOCK * sizeof(double), write_series,
               &series);
}

job_function *plan_arange(struct plan *plan, struct arange_arguments *a)
{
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
        const double exact = ceil(distance / increment);
        const bool rounded = count == ceilf((float)(distance / increment)) ||
                             count == ceilf((float)distance / (float)increment);
        REQUIRE(plan, count == exact || (by.dtype == ACL_FLOAT && rounded),
                "out has %.0f elements, but the range has %.0f", count, exact);
    }
    return run_arange;
}
