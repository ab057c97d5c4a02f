/* Gather and scatter: operators that move the slices that an index names. */
#include <inttypes.h>

#include "aclnnop/aclnn_gather_v2.h"
#include "aclnnop/aclnn_index_copy.h"
#include "aclnnop/aclnn_index_fill_tensor.h"
#include "aclnnop/aclnn_index_select.h"
#include "nn/base/plan.h"
#include "tensor/copy.h"
#include "tensor/elements.h"

/*
 * Both tensors are seen as [outer, slices, inner]. Slice i of `packed` corresponds to slice
 * index[i] of `indexed`.
 */
struct slices {
    struct view indexed, packed;
    const int64_t *index;
    int64_t outer, inner;
    int64_t indexed_count, packed_count;
};

enum {
    SCATTER_WIDTH = 1024
};

static void gather_slices(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct slices *s = context;
    for (int64_t item = begin; item < end; item++) {
        const int64_t source =
            item / s->packed_count * s->indexed_count + s->index[item % s->packed_count];
        elements_transfer(&s->packed, item * s->inner, &s->indexed, source * s->inner, s->inner);
    }
}

/* An item is a band across all slices, so that no two workers meet at a repeated index. */
static void scatter_slices(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct slices *s = context;
    const int64_t bands = divide_up(s->inner, SCATTER_WIDTH);
    for (int64_t item = begin; item < end; item++) {
        const int64_t outer = item / bands, start = item % bands * SCATTER_WIDTH;
        for (int64_t i = 0; i < s->packed_count; i++)
            elements_transfer(&s->indexed,
                              (outer * s->indexed_count + s->index[i]) * s->inner + start,
                              &s->packed, (outer * s->packed_count + i) * s->inner + start,
                              min64(SCATTER_WIDTH, s->inner - start));
    }
}

static void move_slices(struct job *job, const struct view *indexed, int axis, const int64_t *index,
                        int64_t count, const struct view *packed, enum touch touch)
{
    const struct slices s = {.indexed = view_compact(*indexed),
                             .packed = view_compact(*packed),
                             .index = index,
                             .outer = view_count_axes(indexed, 0, axis),
                             .inner = view_count_axes(indexed, axis + 1, indexed->rank),
                             .indexed_count = view_dim(indexed, axis),
                             .packed_count = count};
    for (int64_t i = 0; i < count; i++) {
        if (index[i] < 0 || index[i] >= s.indexed_count) {
            job_fail(job,
                     "index[%" PRId64 "] is %" PRId64 ", but dimension %d of %s has size %" PRId64,
                     i, index[i], axis, indexed->name, s.indexed_count);
            return;
        }
    }
    for (int64_t i = 0; job->observed && i < count; i++) {
        const struct view slice = indexed->rank ? view_select(*indexed, axis, index[i]) : *indexed;
        job_touch(job, &slice, touch);
    }
    if (touch == TOUCH_READ)
        job_spread(job, s.outer * count, s.inner + 16, 0, gather_slices, &s);
    else
        job_spread(job, s.outer * divide_up(s.inner, SCATTER_WIDTH),
                   count * min64(s.inner, SCATTER_WIDTH), 0, scatter_slices, &s);
}

/* The operands are the indexed tensor, the index, and the packed tensor. */
static void run_with_index_operand(struct job *job, enum touch touch)
{
    const struct view *operands = job->operands;
    const int64_t count = view_count(&operands[1]);
    /* Always a copy: a racing stream could change an index between its check and its use. */
    int64_t *index = job_allocate(job, count, sizeof(*index));
    copy_view(job, view_dense(index, ACL_INT64, &operands[1]), operands[1]);
    if (!job->failed)
        move_slices(job, &operands[0], *(const int *)job->attributes, index, count, &operands[2],
                    touch);
}

static void run_gather(struct job *job)
{
    run_with_index_operand(job, TOUCH_READ);
}

static void run_scatter(struct job *job)
{
    run_with_index_operand(job, TOUCH_WRITE);
}

/* Checks that `packed` is `indexed`, with the shape `index` in the place of dimension `dim`. */
static int plan_slices(struct plan *plan, const struct view *indexed, int64_t dim,
                       const struct view *index, const struct view *packed)
{
    const int axis = plan_axis(plan, indexed, dim);
    struct view shape = {.dtype = indexed->dtype};
    for (int i = 0; i < axis; i++)
        shape_append(&shape, indexed->dims[i]);
    for (int i = 0; i < index->rank; i++)
        shape_append(&shape, index->dims[i]);
    for (int i = axis + 1; i < indexed->rank; i++)
        shape_append(&shape, indexed->dims[i]);
    plan_alike(plan, packed, &shape);
    return axis;
}

OPERATOR(aclnnGatherV2, const aclTensor *self, int64_t dim, const aclTensor *index, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct view which = TENSOR(&plan, index, IN, INDICES);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    const int axis = plan_slices(&plan, &from, dim, &which, &to);
    return plan_finish(&plan, run_gather, &axis, sizeof(axis));
}

OPERATOR(aclnnIndexSelect, const aclTensor *self, int64_t dim, const aclTensor *index,
         aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct view which = TENSOR(&plan, index, IN, INDICES);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    plan_rank(&plan, &which, 0, 1);
    const int axis = plan_slices(&plan, &from, dim, &SHAPE(view_count(&which)), &to);
    return plan_finish(&plan, run_gather, &axis, sizeof(axis));
}

OPERATOR(aclnnInplaceIndexCopy, aclTensor *selfRef, int64_t dim, const aclTensor *index,
         const aclTensor *source)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view to = TENSOR(&plan, selfRef, IN | OUT | IN_PART, MOVABLE);
    const struct view which = TENSOR(&plan, index, IN, INDICES);
    const struct view from = TENSOR(&plan, source, IN, MOVABLE);
    plan_rank(&plan, &which, 0, 1);
    const int axis = plan_slices(&plan, &to, dim, &SHAPE(view_count(&which)), &from);
    return plan_finish(&plan, run_scatter, &axis, sizeof(axis));
}

struct index_fill {
    struct scalar value;
    int axis;
    int64_t count;
    int64_t index[];
};

static void run_index_fill(struct job *job)
{
    const struct index_fill *fill = job->attributes;
    const struct view *to = &job->operands[0];
    const int64_t slice = view_count(to) / view_dim(to, fill->axis);
    const struct view values = view_constant(&fill->value, &SHAPE(slice, fill->count));
    move_slices(job, to, fill->axis, fill->index, fill->count, &values, TOUCH_WRITE);
}

OPERATOR(aclnnInplaceIndexFillTensor, aclTensor *selfRef, int64_t dim, const aclIntArray *index,
         const aclScalar *value)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view to = TENSOR(&plan, selfRef, IN | OUT | IN_PART, FLOATS | INDICES | BOOLEAN);
    const struct ints which = INTS(&plan, index);
    const struct scalar scalar = SCALAR(&plan, value);
    const int axis = plan_axis(&plan, &to, dim);
    const int64_t size = view_dim(&to, axis);
    plan_ints_within(&plan, which, -size, size - 1);
    struct index_fill *fill = plan_attributes(&plan, sizeof(*fill) + which.count * sizeof(int64_t));
    if (fill) {
        *fill = (struct index_fill){scalar_as(scalar, to.dtype), axis, which.count};
        for (int64_t i = 0; i < which.count; i++)
            fill->index[i] = which.values[i] + (which.values[i] < 0 ? size : 0);
    }
    return plan_finish(&plan, run_index_fill, NULL, 0);
}
