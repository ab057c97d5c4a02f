/* Repeating slices as often as a tensor says. Fixed numbers of repeats are in movement.c. */
#include "operators/repetition.h"

#include <inttypes.h>

#include "tensor/copy.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

static int64_t slice_count(const struct repeat_each_arguments *a)
{
    if (!view_present(a->self))
        return view_count(a->repeats);
    return a->of_all ? view_count(a->self) : view_dim(a->self, (int)a->dim);
}

/* For each of `total` copies, the number of the slice that it comes from, times `stride`. */
static int64_t *list_sources(struct job *job, const struct view *given, int64_t count,
                             int64_t total, int64_t stride)
{
    const int64_t *repeats =
        copy_to_array(job, view_broadcast(*given, &SHAPE(count), 0), ACL_INT64);
    int64_t *sources = job_allocate(job, total, sizeof(*sources)), done = 0;
    for (int64_t i = 0; i < count && !job->failed; i++) {
        const int64_t times = repeats[i];
        if (times < 0 || times > total - done)
            job_fail(job,
                     "repeats[%" PRId64 "] is %" PRId64 ", but must be from 0 to %" PRId64
                     ", which is the room that is left",
                     i, times, total - done);
        else
            for (const int64_t end = done + times; done < end; done++)
                sources[done] = i * stride;
    }
    if (done < total)
        job_fail(job, "repeats adds up to %" PRId64 ", but must make %" PRId64, done, total);
    return sources;
}

static void run_repeat_each(struct job *job)
{
    const struct repeat_each_arguments *a = job->arguments;
    const int axis = (int)a->dim;
    int64_t *sources = list_sources(job, a->repeats, slice_count(a), a->outputSize,
                                    a->of_all ? 1 : a->self->strides[axis]);
    if (!view_present(a->self)) {
        copy_view(job, *a->out, view_dense(sources, ACL_INT64, a->out));
        return;
    }
    if (a->of_all)
        offsets_of_positions(job, a->self, sources, a->outputSize);
    const struct selection slices = selection_along(
        *a->self, axis, a->of_all ? a->self->rank : axis + 1, sources, a->outputSize);
    selection_gather(job, &slices, *a->out);
}

static void require_repeats(struct plan *plan, const struct view *repeats, int64_t count)
{
    require_rank(plan, repeats, 0, 1);
    if (view_count(repeats) != 1)
        require_shape(plan, repeats, &SHAPE(count));
}

job_function *plan_repeat_each(struct plan *plan, struct repeat_each_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    struct view shape = a->of_all ? SHAPE(0) : view_with_axis(*a->self);
    shape.dims[a->dim] = a->outputSize;
    require_repeats(plan, a->repeats, slice_count(a));
    require_shape(plan, a->out, &shape);
    return run_repeat_each;
}

static void run_repeat_gradient(struct job *job)
{
    const struct repeat_gradient_arguments *a = job->arguments;
    const int axis = (int)a->axis;
    const struct view sums = scatter_sums_start(job, a->out);
    const int64_t total = a->yGrad->dims[axis];
    const int64_t *sources =
        list_sources(job, a->repeats, sums.dims[axis], total, sums.strides[axis]);
    const struct selection places = selection_along(sums, axis, axis + 1, sources, total);
    scatter_sums_finish(job, a->out, &places, sums, *a->yGrad);
}

job_function *plan_repeat_gradient(struct plan *plan, struct repeat_gradient_arguments *a)
{
    require_rank(plan, a->yGrad, 1, TENSOR_MAX_RANK);
    require_rank(plan, a->out, a->yGrad->rank, a->yGrad->rank);
    a->axis = require_axis(plan, a->yGrad, a->axis);
    struct view shape = *a->yGrad;
    shape.dims[a->axis] = view_dim(a->out, (int)a->axis);
    require_repeats(plan, a->repeats, shape.dims[a->axis]);
    require_shape(plan, a->out, &shape);
    return run_repeat_gradient;
}
