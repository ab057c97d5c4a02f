/* Operators that rearrange elements. Each is a choice of views for the copy engine. */
#include "operators/movement.h"

#include <inttypes.h>

#include "tensor/copy.h"

/* Most of these copy a view that is derived from the input. */

struct view_copy {
    int to; /* the operand */
    struct view from;
};

static void run_copy(struct job *job)
{
    const struct view_copy *copy = job->state;
    const struct view from = job_bind(job, copy->from);
    job_touch(job, &from, TOUCH_READ);
    copy_view(job, job->operands[copy->to], from);
}

/* The input must be marked `part`. */
static job_function *plan_copy(struct plan *plan, const struct view *to, struct view from)
{
    const struct view_copy copy = {to->operand, from};
    PLAN_KEEP(plan, copy);
    return run_copy;
}

static void require_same_rank(struct plan *plan, const struct view *out, const struct view *shape)
{
    REQUIRE(plan, out->rank == shape->rank, "out has rank %d, but needs %d", out->rank,
            shape->rank);
}

static void require_convertible(struct plan *plan, const struct view *from, const struct view *to)
{
    REQUIRE(plan,
            from->dtype == to->dtype ||
                (dtype_in(from->dtype, CONVERTIBLE) && dtype_in(to->dtype, CONVERTIBLE)),
            "conversion from %s to %s is not implemented", dtype_name(from->dtype),
            dtype_name(to->dtype));
}

job_function *plan_cast(struct plan *plan, struct cast_arguments *a)
{
    require_dtype(plan, a->out, a->dtype);
    require_convertible(plan, a->self, a->out);
    require_shape(plan, a->out, a->self);
    return plan_copy(plan, a->out, *a->self);
}

static void run_broadcast_copy(struct job *job)
{
    const struct broadcast_copy_arguments *a = job->arguments;
    copy_view(job, *a->self, view_broadcast(*a->src, a->self, 0));
}

job_function *plan_broadcast_copy(struct plan *plan, struct broadcast_copy_arguments *a)
{
    require_convertible(plan, a->src, a->self);
    const struct view shape = require_broadcast(plan, a->self, a->src, 0);
    require_shape(plan, a->self, &shape);
    return run_broadcast_copy;
}

job_function *plan_permute(struct plan *plan, struct permute_arguments *a)
{
    struct view permuted = *a->self;
    REQUIRE(plan, a->dims.count == permuted.rank,
            "dims has %" PRId64 " values, but self has rank %d", a->dims.count, permuted.rank);
    require_axes(plan, a->self, a->dims);
    for (int i = 0; i < permuted.rank && plan_ok(plan); i++) {
        const int axis = require_axis(plan, a->self, a->dims.values[i]);
        permuted.dims[i] = a->self->dims[axis];
        permuted.strides[i] = a->self->strides[axis];
    }
    require_shape(plan, a->out, &permuted);
    return plan_copy(plan, a->out, permuted);
}

static int64_t slice_bound(int64_t bound, int64_t size)
{
    return clamp64(bound < 0 ? bound + size : bound, 0, size);
}

job_function *plan_slice(struct plan *plan, struct slice_arguments *a)
{
    struct view from = *a->self;
    require_rank(plan, &from, 1, TENSOR_MAX_RANK);
    const int axis = require_axis(plan, &from, a->dim);
    if (REQUIRE(plan, a->step > 0, "step is %" PRId64 ", but must be positive", a->step)) {
        const int64_t first = slice_bound(a->start, from.dims[axis]);
        const int64_t length = slice_bound(a->end, from.dims[axis]) - first;
        from = view_slice(from, axis, first, length > 0 ? (length - 1) / a->step + 1 : 0, a->step);
    }
    require_shape(plan, a->out, &from);
    return plan_copy(plan, a->out, from);
}

/* A size that no tensor has stands for a product that overflows. */
static int64_t times(int64_t size, int64_t repeats)
{
    int64_t product;
    return __builtin_mul_overflow(size, repeats, &product) ? INT64_MAX : product;
}

job_function *plan_repeat(struct plan *plan, struct repeat_arguments *a)
{
    struct view from = *a->self;
    const struct ints counts = a->repeats;
    require_ints_within(plan, counts, 0, INT64_MAX);
    if (REQUIRE(plan, counts.count >= from.rank && counts.count <= TENSOR_MAX_RANK,
                "repeats has %" PRId64 " values, but needs from %d to %d", counts.count, from.rank,
                TENSOR_MAX_RANK)) {
        while (from.rank < counts.count)
            from = view_insert(from, 0, 1);
        struct view shape = from;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            shape.dims[axis] = times(shape.dims[axis], counts.values[axis]);
            from = view_insert(from, axis, counts.values[axis]);
        }
        require_shape(plan, a->out, &shape);
    }
    return plan_copy(plan, a->out, from);
}

job_function *plan_repeat_interleave(struct plan *plan, struct repeat_interleave_arguments *a)
{
    struct view from = *a->self;
    const int64_t repeats = a->repeats, outputSize = a->outputSize;
    require_rank(plan, &from, 1, TENSOR_MAX_RANK);
    const int axis = require_axis(plan, &from, a->dim);
    if (REQUIRE(plan, repeats >= 0 && outputSize == times(view_dim(&from, axis), repeats),
                "outputSize is %" PRId64 ", but %" PRId64 " slices are repeated %" PRId64 " times",
                outputSize, view_dim(&from, axis), repeats)) {
        struct view shape = from;
        shape.dims[axis] = outputSize;
        require_shape(plan, a->out, &shape);
        from = view_insert(from, axis + 1, repeats);
    }
    return plan_copy(plan, a->out, from);
}

job_function *plan_repeat_elements(struct plan *plan, struct repeat_elements_arguments *a)
{
    const int64_t count = view_count(a->self);
    REQUIRE(plan, a->repeats >= 0 && a->outputSize == times(count, a->repeats),
            "outputSize is %" PRId64 ", but %" PRId64 " elements are repeated %" PRId64 " times",
            a->outputSize, count, a->repeats);
    require_shape(plan, a->out, &SHAPE(a->outputSize));
    return plan_copy(plan, a->out, view_insert(*a->self, a->self->rank, a->repeats));
}

job_function *plan_flip(struct plan *plan, struct flip_arguments *a)
{
    struct view from = *a->self;
    const unsigned axes = require_axes(plan, a->self, a->dims);
    for (int axis = 0; axis < from.rank; axis++) {
        if (axes >> axis & 1)
            from = view_slice(from, axis, from.dims[axis] - 1, from.dims[axis], -1);
    }
    require_shape(plan, a->out, a->self);
    return plan_copy(plan, a->out, from);
}

job_function *plan_channel_shuffle(struct plan *plan, struct channel_shuffle_arguments *a)
{
    const int64_t channels = view_dim(a->self, 1);
    require_rank(plan, a->self, 3, TENSOR_MAX_RANK);
    require_shape(plan, a->out, a->self);
    if (!REQUIRE(plan, a->groups > 0 && channels % a->groups == 0,
                 "groups is %" PRId64 ", which does not divide %" PRId64 " channels", a->groups,
                 channels))
        return NULL;
    return plan_copy(plan, a->out, view_move(view_split(*a->self, 1, a->groups), 1, 2));
}

/* Concatenation. */

/* As in PyTorch, an empty vector goes with any shape. */
static bool is_placeholder(const struct view *member)
{
    return member->rank == 1 && member->dims[0] == 0;
}

static void run_cat(struct job *job)
{
    const struct cat_arguments *a = job->arguments;
    const struct view *out = a->out, *members = a->tensors.values;
    const int axis = (int)a->dim;
    aclDataType promoted = members[0].dtype;
    for (int64_t i = 1; i < a->tensors.count; i++)
        promoted = dtype_promote(promoted, members[i].dtype);
    int64_t start = 0;
    for (const struct view *member = members; member < members + a->tensors.count; member++) {
        if (is_placeholder(member))
            continue;
        struct view from = *member;
        if (from.dtype != promoted && out->dtype != promoted)
            from = view_dense((void *)copy_to_array(job, from, promoted), promoted, member);
        copy_view(job, view_narrow(*out, axis, start, member->dims[axis]), from);
        start += member->dims[axis];
    }
}

job_function *plan_cat(struct plan *plan, struct cat_arguments *a)
{
    REQUIRE(plan, a->tensors.count, "tensors is empty");
    struct view whole = SHAPE(0);
    int axis = 0;
    for (int i = 0; i < a->tensors.count && plan_ok(plan); i++) {
        struct view member = a->tensors.values[i];
        if (is_placeholder(&member) || !require_rank(plan, &member, 1, TENSOR_MAX_RANK))
            continue;
        if (is_placeholder(&whole)) {
            axis = require_axis(plan, &member, a->dim);
            whole = member;
            continue;
        }
        const struct view given = member;
        member.dims[axis] = whole.dims[axis];
        REQUIRE(plan, view_same_shape(&member, &whole),
                "tensors[%d] is %s, which cannot be joined to %s along dimension %d", i,
                view_shape_text(&given).text, view_shape_text(&whole).text, axis);
        whole.dims[axis] = min64(whole.dims[axis] + given.dims[axis], INT64_MAX / 2);
    }
    require_shape(plan, a->out, &whole);
    require_same_rank(plan, a->out, &whole);
    a->dim = axis;
    return run_cat;
}

/* Padding. */

struct padding {
    int64_t before[TENSOR_MAX_RANK], after[TENSOR_MAX_RANK];
};

static void run_constant_pad(struct job *job)
{
    const struct constant_pad_arguments *a = job->arguments;
    const struct padding *padding = job->state;
    struct view from = *a->self, to = *a->out;
    for (int axis = 0; axis < from.rank; axis++) {
        const int64_t size = to.dims[axis], cropped = max64(0, -padding->before[axis]);
        const int64_t start = clamp64(padding->before[axis], 0, size);
        const int64_t end = clamp64(size - padding->after[axis], start, size);
        copy_fill(job, view_narrow(to, axis, 0, start), a->value);
        copy_fill(job, view_narrow(to, axis, end, size - end), a->value);
        if (start == end)
            return;
        to = view_narrow(to, axis, start, end - start);
        from = view_narrow(from, axis, cropped, end - start);
    }
    job_touch(job, &from, TOUCH_READ);
    copy_view(job, to, from);
}

/* Reads (before, after) pairs that start at the last axis, checks the output, and keeps them. */
static void require_padding(struct plan *plan, const struct view *from, struct ints pairs,
                            const struct view *to)
{
    struct padding padding = {0};
    struct view shape = *from;
    require_ints_within(plan, pairs, -ATTRIBUTE_MAX, ATTRIBUTE_MAX);
    REQUIRE(plan, pairs.count % 2 == 0 && pairs.count / 2 <= from->rank,
            "%s has %" PRId64 " values, but needs a pair for each of up to %d dimensions",
            pairs.name, pairs.count, from->rank);
    for (int64_t i = 0, axis = from->rank - 1; i < pairs.count && plan_ok(plan); i += 2, axis--) {
        padding.before[axis] = pairs.values[i];
        padding.after[axis] = pairs.values[i + 1];
        shape.dims[axis] += padding.before[axis] + padding.after[axis];
    }
    require_shape(plan, to, &shape);
    require_same_rank(plan, to, from);
    PLAN_KEEP(plan, padding);
}

job_function *plan_constant_pad(struct plan *plan, struct constant_pad_arguments *a)
{
    require_padding(plan, a->self, a->pad, a->out);
    return run_constant_pad;
}

/* Rotation. */

/* NOLINTNEXTLINE(misc-no-recursion): one level for each axis. */
static void roll_from(struct job *job, struct view to, struct view from, int axis)
{
    const int64_t *shifts = job->state;
    while (axis < from.rank && !shifts[axis])
        axis++;
    if (axis == from.rank) {
        copy_view(job, to, from);
        return;
    }
    const int64_t shift = shifts[axis], rest = from.dims[axis] - shift;
    roll_from(job, view_narrow(to, axis, shift, rest), view_narrow(from, axis, 0, rest), axis + 1);
    roll_from(job, view_narrow(to, axis, 0, shift), view_narrow(from, axis, rest, shift), axis + 1);
}

static void run_roll(struct job *job)
{
    const struct roll_arguments *a = job->arguments;
    roll_from(job, *a->out, *a->x, 0);
}

static void run_flat_roll(struct job *job)
{
    const struct roll_arguments *a = job->arguments;
    const aclDataType dtype = a->x->dtype;
    const struct view line = SHAPE(view_count(a->x)), out = view_compact(*a->out);
    const struct view from = view_dense((void *)copy_to_array(job, *a->x, dtype), dtype, &line);
    if (out.rank == 1) {
        roll_from(job, out, from, 0);
        return;
    }
    const struct view rolled =
        view_dense(job_allocate(job, line.dims[0], dtype_size(dtype)), dtype, &line);
    roll_from(job, rolled, from, 0);
    copy_view(job, out, rolled);
}

job_function *plan_roll(struct plan *plan, struct roll_arguments *a)
{
    const bool is_flat = a->shifts.count == 1 && !a->dims.count;
    REQUIRE(plan, is_flat || a->shifts.count == a->dims.count,
            "shifts has %" PRId64 " values, but dims %" PRId64, a->shifts.count, a->dims.count);
    require_shape(plan, a->out, a->x);
    int64_t totals[TENSOR_MAX_RANK] = {0};
    for (int64_t i = 0; i < a->shifts.count && plan_ok(plan); i++) {
        const int axis = is_flat ? 0 : require_axis(plan, a->x, a->dims.values[i]);
        const int64_t size = max64(1, is_flat ? view_count(a->x) : view_dim(a->x, axis));
        totals[axis] = (totals[axis] + a->shifts.values[i] % size + size) % size;
    }
    PLAN_KEEP(plan, totals);
    return is_flat ? run_flat_roll : run_roll;
}

/* Triangles. */

static void run_triangle(struct job *job)
{
    const struct triangle_arguments *a = job->arguments;
    copy_triangle(job, *a->out, a->self == a->out ? NULL : a->self, a->upper, a->diagonal);
}

job_function *plan_triangle(struct plan *plan, struct triangle_arguments *a)
{
    require_rank(plan, a->self, 2, TENSOR_MAX_RANK);
    require_rank(plan, a->out, 2, TENSOR_MAX_RANK);
    require_shape(plan, a->out, a->self);
    return run_triangle;
}
