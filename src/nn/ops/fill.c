/* Operators that make values from nothing. */
#include <inttypes.h>
#include <math.h>

#include "aclnnop/aclnn_arange.h"
#include "aclnnop/aclnn_fill_scalar.h"
#include "aclnnop/aclnn_zero.h"
#include "nn/base/plan.h"
#include "tensor/copy.h"
#include "tensor/elements.h"

static void run_fill(struct job *job)
{
    copy_fill(job, job->operands[0], *(const struct scalar *)job->attributes);
}

OPERATOR(aclnnInplaceFillScalar, aclTensor *selfRef, const aclScalar *value)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    TENSOR(&plan, selfRef, IN | OUT, CONVERTIBLE);
    const struct scalar scalar = SCALAR(&plan, value);
    return plan_finish(&plan, run_fill, &scalar, sizeof(scalar));
}

OPERATOR(aclnnInplaceZero, aclTensor *selfRef)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    TENSOR(&plan, selfRef, IN | OUT, MOVABLE);
    return plan_finish(&plan, run_fill, &SCALAR_ZERO, sizeof(struct scalar));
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
    const struct scalar *terms = job->attributes;
    const struct series series = {terms[0], terms[1], view_compact(job->operands[0])};
    job_spread(job, view_count(&series.out), 1, SERIES_BLOCK * sizeof(double), write_series,
               &series);
}

OPERATOR(aclnnArange, const aclScalar *start, const aclScalar *end, const aclScalar *step,
         aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct scalar from = SCALAR(&plan, start), to = SCALAR(&plan, end);
    const struct scalar by = SCALAR(&plan, step);
    const struct view result = TENSOR(&plan, out, OUT, ALL_FLOATS | INDICES);
    const bool whole = !dtype_in(from.dtype, ALL_FLOATS) && !dtype_in(by.dtype, ALL_FLOATS);
    const aclDataType working = whole ? ACL_INT64 : ACL_DOUBLE;
    const struct scalar terms[] = {scalar_as(from, working), scalar_as(by, working)};

    const double distance = whole && !dtype_in(to.dtype, ALL_FLOATS)
                                ? (double)((long double)scalar_as(to, ACL_INT64).value.i64 -
                                           (long double)terms[0].value.i64)
                                : scalar_double(to) - scalar_double(from);
    const double increment = scalar_double(by), count = (double)view_count(&result);
    if (REQUIRE(&plan, increment != 0 && distance / increment >= 0,
                "a step of %g does not lead from %g to %g", increment, scalar_double(from),
                scalar_double(to))) {
        /* A caller with float32 bounds may well have counted in float32. */
        const double exact = ceil(distance / increment);
        const bool rounded = count == ceilf((float)(distance / increment)) ||
                             count == ceilf((float)distance / (float)increment);
        REQUIRE(&plan, count == exact || (by.dtype == ACL_FLOAT && rounded),
                "out has %.0f elements, but the range has %.0f", count, exact);
    }
    return plan_finish(&plan, run_arange, terms, sizeof(terms));
}
