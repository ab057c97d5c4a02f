/* Gather and scatter: each element of an index names a position along one axis. */
#include "operators/scatter.h"

#include <inttypes.h>
#include <math.h>

#include "nn/base/index_rules.h"
#include "tensor/copy.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

/* The first positions of a view, as many along each axis as the index has. */
static struct view part_for(const struct view *view, const struct view *index)
{
    struct view part = view_with_axis(*view);
    for (int axis = 0; axis < part.rank; axis++)
        part.dims[axis] = view_dim(index, axis);
    return part;
}

static struct selection select_elements(struct job *job, const struct view *tensor, int axis,
                                        const struct view *given)
{
    /* Along last axes where the index only repeats, whole slices move. */
    struct view index = view_with_axis(*given);
    while (index.rank > axis + 1 && !index.strides[index.rank - 1])
        index.rank--;
    const struct view part = part_for(tensor, given);
    struct view others = part;
    others.rank = index.rank;
    for (int i = 0; i <= axis; i++)
        others.strides[i] = 0;
    int64_t *offsets = index.rank > axis + 1 ? offsets_of_view(job, &others) : NULL;
    offsets = offsets_of_index(job, &index, indexed_axis(tensor, axis, false), offsets);
    struct selection elements =
        selection_along(part, axis, index.rank, offsets, view_count_axes(&index, axis, index.rank));
    elements.varies = true;
    return elements;
}

/* The index may be larger only along `free_axis`. An empty one fits anything, in any type. */
static void require_index_within(struct plan *plan, const struct view *index,
                                 const struct view *tensor, int64_t free_axis)
{
    REQUIRE(plan, dtype_in(index->dtype, INDICES) || !view_count(index),
            "index has dtype %s, but must have int32 or int64", dtype_name(index->dtype));
    bool fits = MAX(index->rank, 1) == MAX(tensor->rank, 1);
    for (int axis = 0; axis < index->rank; axis++)
        fits &= axis == free_axis || index->dims[axis] <= view_dim(tensor, axis);
    REQUIRE(plan, fits || !view_count(index), "index has shape %s, which does not fit in %s of %s",
            view_shape_text(index).text, tensor->name, view_shape_text(tensor).text);
}

static void run_gather(struct job *job)
{
    const struct gather_arguments *a = job->arguments;
    const struct selection elements = select_elements(job, a->self, (int)a->dim, a->index);
    selection_gather(job, &elements, *a->out);
}

job_function *plan_gather(struct plan *plan, struct gather_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    require_index_within(plan, a->index, a->self, a->dim);
    require_shape(plan, a->out, a->index);
    return run_gather;
}

enum {
    REDUCE_PRODUCT = 2,
    REDUCE_MEAN = 5
};

static struct view doubles_like(struct job *job, const struct view *like)
{
    return view_dense(job_allocate(job, view_count(like), sizeof(double)), ACL_DOUBLE, like);
}

/* Divides each element that was reached by the number of its terms. Integers round down. */
static void average(struct job *job, const struct selection *sums)
{
    const struct scatter_arguments *a = job->arguments;
    const struct scalar one = scalar_of_double(1);
    const struct view tally = doubles_like(job, a->out);
    const struct view means = doubles_like(job, a->index), terms = doubles_like(job, a->index);
    if (job->failed)
        return;
    const struct selection tallied = select_elements(job, &tally, (int)a->dim, a->index);
    copy_fill(job, tally, scalar_of_double(a->includeSelf));
    selection_scatter(job, &tallied, view_constant(&one, a->index), COMBINE_SUM);
    selection_gather(job, &tallied, terms);
    selection_gather(job, sums, means);
    double *mean = (double *)means.base;
    for (int64_t i = view_count(&means); !job->failed && i--;) {
        mean[i] /= ((const double *)terms.base)[i];
        mean[i] = dtype_in(a->out->dtype, ALL_FLOATS) ? mean[i] : floor(mean[i]);
    }
    selection_scatter(job, sums, means, COMBINE_REPLACE);
}

static void run_scatter(struct job *job)
{
    static const enum combination ways[] = {COMBINE_REPLACE, COMBINE_SUM, COMBINE_PRODUCT,
                                            COMBINE_MAX,     COMBINE_MIN, COMBINE_SUM};
    const struct scatter_arguments *a = job->arguments;
    if (!view_count(a->index)) {
        scatter_start(job, a->out, a->self);
        return;
    }
    const struct selection elements = select_elements(job, a->out, (int)a->dim, a->index);
    scatter_start(job, a->out, a->self);
    const enum combination how = ways[a->reduce];
    const struct view values =
        view_present(a->src) ? part_for(a->src, a->index) : view_constant(&a->value, a->index);
    if (view_present(a->src))
        job_touch(job, &values, TOUCH_READ);
    if (!a->includeSelf) {
        const struct scalar neutral = scalar_of_int64(a->reduce == REDUCE_PRODUCT);
        const bool picks = how == COMBINE_MAX || how == COMBINE_MIN;
        selection_scatter(job, &elements, picks ? values : view_constant(&neutral, a->index),
                          COMBINE_REPLACE);
    }
    selection_scatter(job, &elements, values, how);
    if (a->reduce == REDUCE_MEAN)
        average(job, &elements);
}

job_function *plan_scatter(struct plan *plan, struct scatter_arguments *a)
{
    REQUIRE(plan, a->reduce >= 0 && a->reduce <= a->last_mode,
            "reduce is %" PRId64 ", but must be from 0 to %" PRId64, a->reduce, a->last_mode);
    a->dim = require_axis(plan, a->self, a->dim);
    require_index_within(plan, a->index, a->self, a->dim);
    if (view_present(a->src))
        require_index_within(plan, a->index, a->src, -1);
    require_updated(plan, a->out, a->self);
    return run_scatter;
}
