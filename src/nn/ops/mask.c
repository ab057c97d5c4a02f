/* Operators on the elements where a mask is true. */
#include "operators/mask.h"

#include <inttypes.h>

#include "nn/base/index_rules.h"
#include "tensor/elements.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

enum {
    BATCH = 256 /* positions at a time */
};

struct coordinates {
    const struct view *shape;
    const int64_t *positions; /* rising */
    int64_t count;
    struct view out;
    bool by_axis;
};

static void write_coordinates(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct coordinates *c = context;
    const int rank = c->shape->rank;
    const int64_t across = c->by_axis ? BATCH : 1, down = c->by_axis ? 1 : rank;
    int64_t *batch = scratch, at[TENSOR_MAX_RANK] = {0}, previous = 0;
    for (int64_t first = begin; first < end; first += BATCH) {
        const int64_t count = min64(BATCH, end - first);
        for (int64_t i = 0; i < count; i++) {
            at[rank - 1] += c->positions[first + i] - previous;
            previous = c->positions[first + i];
            for (int axis = rank - 1; axis && at[axis] >= c->shape->dims[axis]; axis--) {
                at[axis - 1] += at[axis] / c->shape->dims[axis];
                at[axis] %= c->shape->dims[axis];
            }
            for (int axis = 0; axis < rank; axis++)
                batch[i * down + axis * across] = at[axis];
        }
        if (!c->by_axis)
            elements_write(&c->out, first * rank, count * rank, ACL_INT64, batch);
        for (int axis = 0; c->by_axis && axis < rank; axis++)
            elements_write(&c->out, axis * c->count + first, count, ACL_INT64,
                           batch + axis * across);
    }
}

static void run_nonzero(struct job *job)
{
    const struct nonzero_arguments *a = job->arguments;
    int64_t count;
    const int64_t *positions = positions_of_nonzeros(job, a->self, &count);
    if (!positions)
        return;
    const struct view found = view_shortened(*a->out, a->by_axis, count);
    const struct coordinates all = {a->self, positions, count, view_compact(found), a->by_axis};
    job_touch(job, &found, TOUCH_WRITE);
    if (a->self->rank)
        job_spread(job, count, 4 * a->self->rank, sizeof(int64_t[TENSOR_MAX_RANK][BATCH]),
                   write_coordinates, &all);
    job_return_shape(job, &found);
}

job_function *plan_nonzero(struct plan *plan, struct nonzero_arguments *a)
{
    const int64_t rank = a->self->rank;
    /* For rank 0 there is nothing to write, and torch_npu makes no room. */
    const int64_t room = rank || view_dim(a->out, a->by_axis) ? view_count(a->self) : 0;
    require_rank(plan, a->out, 2, 2);
    require_shape(plan, a->out, a->by_axis ? &SHAPE(rank, room) : &SHAPE(room, rank));
    return run_nonzero;
}

static struct selection select_by_mask(struct job *job, struct view tensor, struct view mask)
{
    int64_t count;
    mask = view_broadcast(mask, &tensor, 0);
    int64_t *positions = positions_of_nonzeros(job, &mask, &count);
    return selection_along(tensor, 0, tensor.rank,
                           offsets_of_positions(job, &tensor, positions, count), count);
}

static void run_masked_select(struct job *job)
{
    const struct masked_select_arguments *a = job->arguments;
    const struct selection chosen =
        select_by_mask(job, view_broadcast(*a->self, job->state, 0), *a->mask);
    if (job->failed)
        return;
    const struct view found = view_shortened(*a->out, 0, chosen.count);
    job_touch(job, &found, TOUCH_WRITE);
    selection_gather(job, &chosen, found);
    job_return_shape(job, &found);
}

job_function *plan_masked_select(struct plan *plan, struct masked_select_arguments *a)
{
    const struct view shape = require_broadcast(plan, a->self, a->mask, 0);
    require_rank(plan, a->out, 1, 1);
    if (require_countable(plan, &shape))
        require_shape(plan, a->out, &SHAPE(view_count(&shape)));
    PLAN_KEEP(plan, shape);
    return run_masked_select;
}

static void run_masked_scatter(struct job *job)
{
    const struct masked_scatter_arguments *a = job->arguments;
    const struct selection chosen = select_by_mask(job, *a->self, *a->mask);
    const struct view source = view_compact(*a->source);
    if (chosen.count > view_count(&source))
        job_fail(job, "mask is true in %" PRId64 " places, but source has %" PRId64 " elements",
                 chosen.count, view_count(&source));
    else if (job->observer && chosen.count)
        job_touch_range(job, &source, 0, chosen.count, TOUCH_READ);
    selection_scatter(job, &chosen, source, COMBINE_REPLACE);
}

job_function *plan_masked_scatter(struct plan *plan, struct masked_scatter_arguments *a)
{
    const struct view shape = require_broadcast(plan, a->self, a->mask, 0);
    require_shape(plan, a->self, &shape);
    return run_masked_scatter;
}
