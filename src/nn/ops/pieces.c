/* Operators between one tensor and a list of its pieces. */
#include "operators/pieces.h"

#include <inttypes.h>

#include "tensor/copy.h"
#include "tensor/shapes.h"

static void run_stack(struct job *job)
{
    const struct stack_arguments *a = job->arguments;
    for (int64_t i = 0; i < a->tensors.count; i++)
        copy_view(job, view_select(*a->out, (int)a->dim, i), a->tensors.values[i]);
}

job_function *plan_stack(struct plan *plan, struct stack_arguments *a)
{
    if (!REQUIRE(plan, a->tensors.count, "tensors is empty"))
        return NULL;
    const struct view *first = a->tensors.values;
    for (int64_t i = 1; i < a->tensors.count; i++)
        REQUIRE(plan, view_same_shape(&first[i], first),
                "tensors[%" PRId64 "] has shape %s, but tensors[0] has %s", i,
                view_shape_text(&first[i]).text, view_shape_text(first).text);
    if (require_rank(plan, a->out, first->rank + 1, first->rank + 1)) {
        a->dim = require_axis(plan, a->out, a->dim);
        const struct view shape = view_insert(*first, (int)a->dim, a->tensors.count);
        require_shape(plan, a->out, &shape);
    }
    return run_stack;
}

static void run_split(struct job *job)
{
    const struct split_arguments *a = job->arguments;
    for (int64_t i = 0, start = 0; i < a->out.count; start += a->splitSize.values[i++])
        copy_view(job, a->out.values[i],
                  view_narrow(*a->self, (int)a->dim, start, a->splitSize.values[i]));
}

job_function *plan_split(struct plan *plan, struct split_arguments *a)
{
    require_rank(plan, a->self, 1, TENSOR_MAX_RANK);
    a->dim = require_axis(plan, a->self, a->dim);
    int64_t left = view_dim(a->self, (int)a->dim);
    require_ints_within(plan, a->splitSize, 0, left);
    REQUIRE(plan, a->splitSize.count == a->out.count,
            "splitSize has %" PRId64 " values, but out has %" PRId64 " members", a->splitSize.count,
            a->out.count);
    for (int64_t i = 0; i < a->out.count && left >= 0 && plan_ok(plan); i++) {
        const struct view piece = view_narrow(*a->self, (int)a->dim, 0, a->splitSize.values[i]);
        require_shape(plan, &a->out.values[i], &piece);
        left -= a->splitSize.values[i];
    }
    REQUIRE(plan, !left, "splitSize does not add up to %" PRId64 ", the size of dimension %d",
            view_dim(a->self, (int)a->dim), (int)a->dim);
    return run_split;
}

/* The elements of one chunk of a member, for one position of the axes before. */
static int64_t chunk_width(const struct view *member, int axis, int64_t chunks)
{
    return divide_up(member->dims[axis], chunks) * view_count_axes(member, axis + 1, member->rank);
}

static void run_chunk_cat(struct job *job)
{
    const struct chunk_cat_arguments *a = job->arguments;
    const int axis = (int)a->dim;
    for (int64_t i = 0, left = 0, width; i < a->tensors.count; i++, left += width) {
        const struct view *member = &a->tensors.values[i];
        if (!(width = chunk_width(member, axis, a->numChunks)))
            continue;
        const int64_t size = member->dims[axis], each = divide_up(size, a->numChunks);
        const int64_t whole = size / each, rest = size % each;
        const struct view to = view_narrow(*a->out, axis + 1, left, width);
        copy_view(job, view_narrow(to, axis, 0, whole), view_narrow(*member, axis, 0, size - rest));
        copy_fill(job, view_narrow(to, axis, whole, a->numChunks - whole), SCALAR_ZERO);
        copy_view(job, view_narrow(view_select(to, axis, whole), axis, 0, width / each * rest),
                  view_narrow(*member, axis, size - rest, rest));
    }
}

job_function *plan_chunk_cat(struct plan *plan, struct chunk_cat_arguments *a)
{
    REQUIRE(plan, a->numChunks > 0 && a->numChunks <= ATTRIBUTE_MAX,
            "numChunks is %" PRId64 ", but must be from 1 to %" PRId64, a->numChunks,
            ATTRIBUTE_MAX);
    if (!REQUIRE(plan, a->tensors.count, "tensors is empty"))
        return NULL;
    const int axis = (int)(a->dim = require_axis(plan, a->tensors.values, a->dim));
    struct view shape = {0};
    shape_extend(&shape, a->tensors.values, 0, axis);
    int64_t width = 0;
    for (int64_t i = 0; i < a->tensors.count && plan_ok(plan); i++) {
        const struct view *member = &a->tensors.values[i];
        const struct view leading = view_reduced(member, ~0U << axis, false);
        if (REQUIRE(plan, member->rank > axis && view_same_shape(&leading, &shape),
                    "tensors[%" PRId64 "] has shape %s, which does not continue %s", i,
                    view_shape_text(member).text, view_shape_text(&shape).text))
            width = min64(width + chunk_width(member, axis, a->numChunks), INT64_MAX / 2);
    }
    shape_append(&shape, a->numChunks);
    shape_append(&shape, width);
    require_rank(plan, a->out, shape.rank, shape.rank);
    require_shape(plan, a->out, &shape);
    return run_chunk_cat;
}
