/* Operators that move the slices that indices name. */
#include "operators/index.h"

#include <inttypes.h>

#include "nn/base/index_rules.h"
#include "nn/ops/formulas.h"
#include "tensor/copy.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

/* Slices along one axis. */

/* That of `self`, with the shape of the index in the place of an axis. */
static struct view shape_of_slices(const struct view *self, int axis, const struct view *index)
{
    struct view shape = {0};
    shape_extend(&shape, self, 0, axis);
    shape_extend(&shape, index, 0, index->rank);
    shape_extend(&shape, self, axis + 1, self->rank);
    return shape;
}

static void run_take_slices(struct job *job)
{
    const struct take_slices_arguments *a = job->arguments;
    const struct selection slices = selection_by_index(job, a->self, (int)a->dim, a->index, false);
    selection_gather(job, &slices, *a->out);
}

job_function *plan_take_slices(struct plan *plan, struct take_slices_arguments *a)
{
    if (a->by_vector)
        require_rank(plan, a->index, 0, 1);
    const struct view index = a->by_vector ? view_with_axis(*a->index) : *a->index;
    a->dim = require_axis(plan, a->self, a->dim);
    const struct view shape = shape_of_slices(a->self, (int)a->dim, &index);
    require_shape(plan, a->out, &shape);
    return run_take_slices;
}

static void fill_slices(struct job *job, const struct selection *slices, const struct scalar *value)
{
    const struct view shape = SHAPE(view_count(&slices->slice), slices->count);
    selection_scatter(job, slices, view_constant(value, &shape), COMBINE_REPLACE);
}

static struct view scaled(struct job *job, const struct view *view, const struct scalar *factor)
{
    const struct view factors = view_constant(factor, view);
    const struct view product =
        view_dense(job_allocate(job, view_count(view), dtype_size(view->dtype)), view->dtype, view);
    if (!job->failed)
        map_run(job, &(struct map){&formula_product, view->dtype, 1U << 1}, &product,
                (const struct view *[]){view, &factors});
    return product;
}

/* With `value` it fills, with `alpha` it adds, and otherwise it copies. */
static void run_put_slices(struct job *job)
{
    const struct put_slices_arguments *a = job->arguments;
    const bool fills = scalar_present(&a->value), adds = scalar_present(&a->alpha);
    const struct selection slices = selection_by_index(job, a->out, (int)a->dim, a->index, fills);
    scatter_start(job, a->out, a->self);
    if (fills)
        fill_slices(job, &slices, &a->value);
    else if (adds && scalar_as(a->alpha, ACL_COMPLEX128).value.c128 != 1)
        selection_scatter(job, &slices, scaled(job, a->source, &a->alpha), COMBINE_SUM);
    else
        selection_scatter(job, &slices, *a->source, adds ? COMBINE_SUM : COMBINE_REPLACE);
}

job_function *plan_put_slices(struct plan *plan, struct put_slices_arguments *a)
{
    require_rank(plan, a->index, 0, 1);
    a->dim = require_axis(plan, a->self, a->dim);
    const struct view shape = shape_of_slices(a->self, (int)a->dim, &SHAPE(view_count(a->index)));
    require_shape(plan, a->source, &shape);
    require_updated(plan, a->out, a->self);
    return run_put_slices;
}

static void run_fill_listed(struct job *job)
{
    const struct fill_listed_arguments *a = job->arguments;
    const struct view index =
        view_dense((void *)a->index.values, ACL_INT64, &SHAPE(a->index.count));
    const struct selection slices = selection_by_index(job, a->out, (int)a->dim, &index, true);
    scatter_start(job, a->out, a->self);
    fill_slices(job, &slices, &a->value);
}

job_function *plan_fill_listed(struct plan *plan, struct fill_listed_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    const int64_t size = view_dim(a->self, (int)a->dim);
    require_ints_within(plan, a->index, -size, size - 1);
    require_updated(plan, a->out, a->self);
    return run_fill_listed;
}

/* Single elements, by their row-major positions. */

static void run_flat_index(struct job *job)
{
    const struct flat_index_arguments *a = job->arguments;
    const struct indexed_axis all = {a->self->name, -1, view_count(a->self), 1, true};
    const int64_t count = view_count(a->index);
    const int64_t *offsets =
        offsets_of_positions(job, a->self, offsets_of_index(job, a->index, all, NULL), count);
    const struct selection elements = selection_along(*a->self, 0, a->self->rank, offsets, count);
    if (view_present(a->out))
        selection_gather(job, &elements, *a->out);
    else
        selection_scatter(job, &elements, *a->source,
                          a->accumulate ? COMBINE_SUM : COMBINE_REPLACE);
}

job_function *plan_flat_index(struct plan *plan, struct flat_index_arguments *a)
{
    require_shape(plan, a->out, a->index);
    REQUIRE(plan, !view_present(a->source) || view_count(a->source) == view_count(a->index),
            "source has %" PRId64 " elements, but index has %" PRId64, view_count(a->source),
            view_count(a->index));
    return run_flat_index;
}

/* Several indices, which broadcast, for several axes. */

struct advanced_index {
    struct view shape; /* of the indices */
    unsigned axes;
    int outer_rank;
};

/* The indexed axes give way to the shape of the indices: where they were, if they are neighbours.
 */
static struct view indexed_shape(const struct view *self, const struct advanced_index *index)
{
    const struct view rest = view_reduced(self, index->axes, false);
    struct view shape = {0};
    shape_extend(&shape, &rest, 0, index->outer_rank);
    shape_extend(&shape, &index->shape, 0, index->shape.rank);
    shape_extend(&shape, &rest, index->outer_rank, rest.rank);
    return shape;
}

static void run_advanced_index(struct job *job)
{
    const struct advanced_index_arguments *a = job->arguments;
    const struct advanced_index *index = job->state;
    struct selection slices = {*a->self, index->outer_rank, NULL, view_count(&index->shape), false};
    int64_t *offsets = index->axes ? NULL : offsets_of_view(job, &index->shape);
    for (int axis = a->self->rank - 1; axis >= 0; axis--) {
        if (!(index->axes >> axis & 1))
            continue;
        const struct view member = view_broadcast(a->indices.values[axis], &index->shape, 0);
        offsets = offsets_of_index(job, &member, indexed_axis(a->self, axis, true), offsets);
        slices.slice = view_select(slices.slice, axis, 0);
    }
    slices.offsets = offsets;
    const struct view shape = indexed_shape(a->self, index);
    if (a->stores)
        selection_scatter(job, &slices, view_broadcast(*a->packed, &shape, 0),
                          a->accumulate ? COMBINE_SUM : COMBINE_REPLACE);
    else
        selection_gather(job, &slices, *a->packed);
}

/* `colons` has a bit for each member that stands for its whole axis. */
static struct advanced_index require_indices(struct plan *plan, const struct view *self,
                                             struct tensors indices, unsigned colons)
{
    struct advanced_index index = {0};
    REQUIRE(plan, indices.count <= self->rank,
            "indices has %" PRId64 " members, but %s has rank %d", indices.count, self->name,
            self->rank);
    for (int axis = 0; axis < indices.count && plan_ok(plan); axis++) {
        const struct view *member = &indices.values[axis];
        if (colons >> axis & 1)
            continue;
        REQUIRE(plan, dtype_in(member->dtype, INDICES),
                "indices[%d] has dtype %s, but only int32 and int64 are implemented; turn a mask "
                "into positions with aclnnNonzeroV2",
                axis, dtype_name(member->dtype));
        index.shape.name = indices.name;
        index.shape = require_broadcast(plan, &index.shape, member, 0);
        index.axes |= 1U << axis;
    }
    const int first = index.axes ? __builtin_ctz(index.axes) : 0;
    const unsigned from_first = index.axes >> first;
    index.outer_rank = from_first & (from_first + 1) ? 0 : first;
    return index;
}

static struct advanced_index
require_reading(struct plan *plan, const struct advanced_index_arguments *a, unsigned colons)
{
    const struct advanced_index index = require_indices(plan, a->self, a->indices, colons);
    const struct view shape = indexed_shape(a->self, &index);
    require_countable(plan, &shape);
    if (a->stores) {
        for (int axis = -a->packed->rank; axis < 0; axis++)
            REQUIRE(plan,
                    view_dim(a->packed, axis) == 1 ||
                        view_dim(a->packed, axis) == view_dim(&shape, axis),
                    "values has shape %s, which does not broadcast to %s",
                    view_shape_text(a->packed).text, view_shape_text(&shape).text);
    } else {
        require_shape(plan, a->packed, &shape);
    }
    return index;
}

/*
 * A colon is a member of shape [0] and the type of self. If that is an index's type, it may be an
 * index that names nothing instead, so the other shapes decide. Where they fit either reading, go
 * by torch_npu's habits: its colons have no memory, and do not end the list.
 */
static unsigned find_colons(const struct plan *plan, const struct advanced_index_arguments *a)
{
    unsigned possible = 0, likely = 0;
    for (int axis = 0; axis < min64(a->indices.count, a->self->rank); axis++) {
        const struct view *member = &a->indices.values[axis];
        if (member->rank != 1 || member->dims[0] || member->dtype != a->self->dtype)
            continue;
        possible |= 1U << axis;
        likely |= (unsigned)(!member->base && axis < a->indices.count - 1) << axis;
    }
    if (!possible || !dtype_in(a->self->dtype, INDICES))
        return possible;
    for (unsigned flips = 0; flips <= possible; flips++) {
        if (flips & ~possible)
            continue;
        struct plan trial = *plan;
        require_reading(&trial, a, likely ^ flips);
        if (plan_ok(&trial))
            return likely ^ flips;
    }
    return likely;
}

job_function *plan_advanced_index(struct plan *plan, struct advanced_index_arguments *a)
{
    const struct advanced_index index = require_reading(plan, a, find_colons(plan, a));
    REQUIRE(plan, !a->accumulate || dtype_in(a->self->dtype, NUMBERS), "%s cannot be added up",
            dtype_name(a->self->dtype));
    PLAN_KEEP(plan, index);
    return run_advanced_index;
}

static void run_scatter_nd(struct job *job)
{
    const struct scatter_nd_arguments *a = job->arguments;
    const int last = a->indices->rank - 1, depth = (int)a->indices->dims[last];
    int64_t *offsets = NULL;
    for (int axis = 0; axis < depth; axis++) {
        const struct view column = view_select(*a->indices, last, axis);
        offsets = offsets_of_index(job, &column, indexed_axis(a->var, axis, false), offsets);
    }
    const struct selection slices =
        selection_along(*a->var, 0, depth, offsets, view_count_axes(a->indices, 0, last));
    selection_scatter(job, &slices, *a->updates, COMBINE_REPLACE);
}

job_function *plan_scatter_nd(struct plan *plan, struct scatter_nd_arguments *a)
{
    const int64_t depth = view_dim(a->indices, -1);
    require_rank(plan, a->indices, 1, TENSOR_MAX_RANK);
    if (REQUIRE(plan, depth >= 1 && depth <= a->var->rank,
                "a row of indices has %" PRId64 " values, but needs from 1 to %d", depth,
                a->var->rank)) {
        struct view shape = {0};
        shape_extend(&shape, a->indices, 0, a->indices->rank - 1);
        shape_extend(&shape, a->var, (int)depth, a->var->rank);
        require_shape(plan, a->updates, &shape);
    }
    return run_scatter_nd;
}
