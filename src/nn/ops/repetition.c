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

/* For each slice of the output, the number of the one that it copies, times `stride`. */
static int64_t *list_sources(struct job *job, int64_t stride)
{
    const struct repeat_each_arguments *a = job->arguments;
    const int64_t count = slice_count(a);
    const int64_t *repeats =
        copy_to_array(job, view_broadcast(*a->repeats, &SHAPE(count), 0), ACL_INT64);
    int64_t *sources = job_allocate(job, a->outputSize, sizeof(*sources)), done = 0;
    for (int64_t i = 0; i < count && !job->failed; i++) {
        const int64_t times = repeats[i];
        if (times < 0 || times > a->outputSize - done)
            job_fail(job,
                     "repeats[%" PRId64 "] is %" PRId64 ", but must be from 0 to %" PRId64
                     ", which is what is left of outputSize",
                     i, times, a->outputSize - done);
        else
            for (const int64_t end = done + times; done < end; done++)
                sources[done] = i * stride;
    }
    if (done < a->outputSize)
        job_fail(job, "repeats adds up to %" PRId64 ", but outputSize is %" PRId64, done,
                 a->outputSize);
    return sources;
}

static void run_repeat_each(struct job *job)
{
    const struct repeat_each_arguments *a = job->arguments;
    const int axis = (int)a->dim;
    int64_t *sources = list_sources(job, a->of_all ? 1 : a->self->strides[axis]);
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

job_function *plan_repeat_each(struct plan *plan, struct repeat_each_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    struct view shape = a->of_all ? SHAPE(0) : view_with_axis(*a->self);
    shape.dims[a->dim] = a->outputSize;
    require_rank(plan, a->repeats, 0, 1);
    if (view_count(a->repeats) != 1)
        require_shape(plan, a->repeats, &SHAPE(slice_count(a)));
    require_shape(plan, a->out, &shape);
    return run_repeat_each;
}
