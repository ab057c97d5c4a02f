/* Operators that rearrange elements. Each is a choice of views for the copy engine. */
#include <inttypes.h>

#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_constant_pad_nd.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_permute.h"
#include "aclnnop/aclnn_reflection_pad1d.h"
#include "aclnnop/aclnn_repeat.h"
#include "aclnnop/aclnn_repeat_interleave.h"
#include "aclnnop/aclnn_roll.h"
#include "aclnnop/aclnn_slice.h"
#include "aclnnop/aclnn_tril.h"
#include "aclnnop/aclnn_triu.h"
#include "nn/base/plan.h"
#include "tensor/copy.h"

/* Most of these have one input and one output, and copy a view derived from the input. */

static void run_copy(struct job *job)
{
    struct view from = *(const struct view *)job->attributes;
    from.base = job->operands[0].base;
    from.visible = job->operands[0].visible;
    job_touch(job, &from, TOUCH_READ);
    copy_view(job, job->operands[1], from);
}

/* `from` derives from the input, which is reported IN_PART. */
static aclnnStatus finish_copy(struct plan *plan, struct view from)
{
    return plan_finish(plan, run_copy, &from, sizeof(from));
}

static void require_convertible(struct plan *plan, const struct view *from, const struct view *to)
{
    REQUIRE(plan,
            from->dtype == to->dtype ||
                (dtype_in(from->dtype, CONVERTIBLE) && dtype_in(to->dtype, CONVERTIBLE)),
            "conversion from %s to %s is not implemented", dtype_name(from->dtype),
            dtype_name(to->dtype));
}

OPERATOR(aclnnCast, const aclTensor *self, aclDataType dtype, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    plan_dtype(&plan, &to, dtype);
    require_convertible(&plan, &from, &to);
    plan_shape(&plan, &to, &from);
    return finish_copy(&plan, from);
}

static void run_broadcast_copy(struct job *job)
{
    const struct view *to = &job->operands[0];
    copy_view(job, *to, view_broadcast(job->operands[1], to, 0));
}

OPERATOR(aclnnInplaceCopy, aclTensor *selfRef, const aclTensor *src)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view to = TENSOR(&plan, selfRef, IN | OUT, MOVABLE);
    const struct view from = TENSOR(&plan, src, IN, MOVABLE);
    require_convertible(&plan, &from, &to);
    const struct view shape = plan_broadcast(&plan, &to, &from, 0);
    plan_shape(&plan, &to, &shape);
    return plan_finish(&plan, run_broadcast_copy, NULL, 0);
}

OPERATOR(aclnnPermute, const aclTensor *self, const aclIntArray *dims, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct ints order = INTS(&plan, dims);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    REQUIRE(&plan, order.count == from.rank, "dims has %" PRId64 " values, but self has rank %d",
            order.count, from.rank);
    plan_axes(&plan, &from, order);
    struct view permuted = from;
    for (int i = 0; i < from.rank && plan_ok(&plan); i++) {
        const int axis = plan_axis(&plan, &from, order.values[i]);
        permuted.dims[i] = from.dims[axis];
        permuted.strides[i] = from.strides[axis];
    }
    plan_alike(&plan, &to, &permuted);
    return finish_copy(&plan, permuted);
}

static int64_t slice_bound(int64_t bound, int64_t size)
{
    return clamp64(bound < 0 ? bound + size : bound, 0, size);
}

OPERATOR(aclnnSlice, const aclTensor *self, int64_t dim, int64_t start, int64_t end, int64_t step,
         aclTensor *out)
{
    const dtype_set dtypes = FLOATS | (INTEGERS & ~DTYPE(ACL_INT16)) | BOOLEAN;
    struct plan plan = plan_begin(workspaceSize, executor);
    struct view from = TENSOR(&plan, self, IN | IN_PART, dtypes);
    const struct view to = TENSOR(&plan, out, OUT, dtypes);
    plan_rank(&plan, &from, 1, TENSOR_MAX_RANK);
    const int axis = plan_axis(&plan, &from, dim);
    if (REQUIRE(&plan, step > 0, "step is %" PRId64 ", but must be positive", step)) {
        const int64_t first = slice_bound(start, from.dims[axis]);
        const int64_t length = slice_bound(end, from.dims[axis]) - first;
        from = view_slice(from, axis, first, length > 0 ? (length - 1) / step + 1 : 0, step);
    }
    plan_alike(&plan, &to, &from);
    return finish_copy(&plan, from);
}

/* A size that no tensor has stands for a product that overflows. */
static int64_t times(int64_t size, int64_t repeats)
{
    int64_t product;
    return __builtin_mul_overflow(size, repeats, &product) ? INT64_MAX : product;
}

OPERATOR(aclnnRepeat, const aclTensor *self, const aclIntArray *repeats, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct ints counts = INTS(&plan, repeats);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    plan_ints_within(&plan, counts, 0, INT64_MAX);
    if (REQUIRE(&plan, counts.count >= from.rank && counts.count <= TENSOR_MAX_RANK,
                "repeats has %" PRId64 " values, but needs from %d to %d", counts.count, from.rank,
                TENSOR_MAX_RANK)) {
        while (from.rank < counts.count)
            from = view_insert(from, 0, 1);
        struct view shape = from;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            shape.dims[axis] = times(shape.dims[axis], counts.values[axis]);
            from = view_insert(from, axis, counts.values[axis]);
        }
        plan_alike(&plan, &to, &shape);
    }
    return finish_copy(&plan, from);
}

OPERATOR(aclnnRepeatInterleaveIntWithDim, const aclTensor *self, int64_t repeats, int64_t dim,
         int64_t outputSize, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    struct view from = TENSOR(&plan, self, IN | IN_PART, FLOATS | INTEGERS | BOOLEAN);
    const struct view to = TENSOR(&plan, out, OUT, FLOATS | INTEGERS | BOOLEAN);
    plan_rank(&plan, &from, 1, TENSOR_MAX_RANK);
    const int axis = plan_axis(&plan, &from, dim);
    if (REQUIRE(&plan, repeats >= 0 && outputSize == times(view_dim(&from, axis), repeats),
                "outputSize is %" PRId64 ", but %" PRId64 " slices are repeated %" PRId64 " times",
                outputSize, view_dim(&from, axis), repeats)) {
        struct view shape = from;
        shape.dims[axis] = outputSize;
        plan_alike(&plan, &to, &shape);
        from = view_insert(from, axis + 1, repeats);
    }
    return finish_copy(&plan, from);
}

/* Concatenation. */

/* As in PyTorch, an empty vector goes with any shape. */
static bool is_placeholder(const struct view *member)
{
    return member->rank == 1 && member->dims[0] == 0;
}

static void run_cat(struct job *job)
{
    const int axis = *(const int *)job->attributes, members = job->operand_count - 1;
    const struct view *out = &job->operands[members];
    aclDataType promoted = job->operands[0].dtype;
    for (int i = 1; i < members; i++)
        promoted = dtype_promote(promoted, job->operands[i].dtype);
    int64_t start = 0;
    for (const struct view *member = job->operands; member < out; member++) {
        if (is_placeholder(member))
            continue;
        struct view from = *member;
        if (from.dtype != promoted && out->dtype != promoted)
            from = view_dense((void *)copy_to_array(job, from, promoted), promoted, member);
        copy_view(job, view_narrow(*out, axis, start, member->dims[axis]), from);
        start += member->dims[axis];
    }
}

OPERATOR(aclnnCat, const aclTensorList *tensors, int64_t dim, aclTensor *out)
{
    const dtype_set dtypes = REALS | BOOLEAN | DTYPE(ACL_COMPLEX64);
    struct plan plan = plan_begin(workspaceSize, executor);
    const int members = plan_tensor_list(&plan, "tensors", tensors, IN, dtypes);
    const struct view to = TENSOR(&plan, out, OUT, dtypes);
    REQUIRE(&plan, members, "tensors is empty");
    struct view whole = SHAPE(0);
    int axis = 0;
    for (int i = 0; i < members && plan_ok(&plan); i++) {
        struct view member = plan_operand(&plan, i);
        if (is_placeholder(&member) || !plan_rank(&plan, &member, 1, TENSOR_MAX_RANK))
            continue;
        if (is_placeholder(&whole)) {
            axis = plan_axis(&plan, &member, dim);
            whole = member;
            continue;
        }
        const struct view given = member;
        member.dims[axis] = whole.dims[axis];
        REQUIRE(&plan, view_same_shape(&member, &whole),
                "tensors[%d] is %s, which cannot be joined to %s along dimension %d", i,
                view_shape_text(&given).text, view_shape_text(&whole).text, axis);
        whole.dims[axis] = min64(whole.dims[axis] + given.dims[axis], INT64_MAX / 2);
    }
    plan_shape(&plan, &to, &whole);
    REQUIRE(&plan, to.rank == whole.rank, "out has rank %d, but needs %d", to.rank, whole.rank);
    return plan_finish(&plan, run_cat, &axis, sizeof(axis));
}

/* Padding. */

struct padding {
    int64_t before[TENSOR_MAX_RANK], after[TENSOR_MAX_RANK];
    struct scalar value;
};

static void run_constant_pad(struct job *job)
{
    const struct padding *padding = job->attributes;
    struct view from = job->operands[0], to = job->operands[1];
    for (int axis = 0; axis < from.rank; axis++) {
        const int64_t size = to.dims[axis], cropped = max64(0, -padding->before[axis]);
        const int64_t start = clamp64(padding->before[axis], 0, size);
        const int64_t end = clamp64(size - padding->after[axis], start, size);
        copy_fill(job, view_narrow(to, axis, 0, start), padding->value);
        copy_fill(job, view_narrow(to, axis, end, size - end), padding->value);
        if (start == end)
            return;
        to = view_narrow(to, axis, start, end - start);
        from = view_narrow(from, axis, cropped, end - start);
    }
    job_touch(job, &from, TOUCH_READ);
    copy_view(job, to, from);
}

/* Reads (before, after) pairs that start at the last axis, and checks the output against them. */
static struct padding plan_padding(struct plan *plan, const struct view *from, struct ints pairs,
                                   const struct view *to)
{
    struct padding padding = {0};
    struct view shape = *from;
    plan_ints_within(plan, pairs, -ATTRIBUTE_MAX, ATTRIBUTE_MAX);
    REQUIRE(plan, pairs.count % 2 == 0 && pairs.count / 2 <= from->rank,
            "%s has %" PRId64 " values, but needs a pair for each of up to %d dimensions",
            pairs.name, pairs.count, from->rank);
    for (int64_t i = 0, axis = from->rank - 1; i < pairs.count && plan_ok(plan); i += 2, axis--) {
        padding.before[axis] = pairs.values[i];
        padding.after[axis] = pairs.values[i + 1];
        shape.dims[axis] += padding.before[axis] + padding.after[axis];
    }
    plan_alike(plan, to, &shape);
    REQUIRE(plan, to->rank == from->rank, "out has rank %d, but needs %d", to->rank, from->rank);
    return padding;
}

OPERATOR(aclnnConstantPadNd, const aclTensor *self, const aclIntArray *pad, const aclScalar *value,
         aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN | IN_PART, CONVERTIBLE);
    const struct ints pairs = INTS(&plan, pad);
    const struct view to = TENSOR(&plan, out, OUT, CONVERTIBLE);
    struct padding padding = plan_padding(&plan, &from, pairs, &to);
    padding.value = SCALAR(&plan, value);
    return plan_finish(&plan, run_constant_pad, &padding, sizeof(padding));
}

static void run_reflection_pad(struct job *job)
{
    const struct padding *padding = job->attributes;
    const struct view from = job->operands[0], to = job->operands[1];
    const int axis = from.rank - 1;
    const int64_t size = from.dims[axis], left = padding->before[axis];
    const int64_t right = padding->after[axis];
    copy_view(job, view_narrow(to, axis, 0, left), view_slice(from, axis, left, left, -1));
    copy_view(job, view_narrow(to, axis, left, size), from);
    copy_view(job, view_narrow(to, axis, left + size, right),
              view_slice(from, axis, size - 2, right, -1));
}

OPERATOR(aclnnReflectionPad1d, const aclTensor *self, const aclIntArray *padding, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, self, IN, REALS | BOOLEAN);
    const struct ints pair = INTS(&plan, padding);
    const struct view to = TENSOR(&plan, out, OUT, REALS | BOOLEAN);
    plan_rank(&plan, &from, 2, 3);
    REQUIRE(&plan, pair.count == 2, "padding has %" PRId64 " values, but needs 2", pair.count);
    plan_ints_within(&plan, pair, 0, view_dim(&from, -1) - 1);
    const struct padding amounts = plan_padding(&plan, &from, pair, &to);
    return plan_finish(&plan, run_reflection_pad, &amounts, sizeof(amounts));
}

/* Rotation. */

/* NOLINTNEXTLINE(misc-no-recursion): one level for each axis. */
static void roll_from(struct job *job, struct view to, struct view from, int axis)
{
    const int64_t *shifts = job->attributes;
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
    roll_from(job, job->operands[1], job->operands[0], 0);
}

OPERATOR(aclnnRoll, const aclTensor *x, const aclIntArray *shifts, const aclIntArray *dims,
         aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view from = TENSOR(&plan, x, IN, FLOATS | INTEGERS | BOOLEAN);
    const struct ints amounts = INTS(&plan, shifts), axes = INTS(&plan, dims);
    const struct view to = TENSOR(&plan, out, OUT, FLOATS | INTEGERS | BOOLEAN);
    REQUIRE(&plan, amounts.count == axes.count, "shifts has %" PRId64 " values, but dims %" PRId64,
            amounts.count, axes.count);
    plan_alike(&plan, &to, &from);
    int64_t totals[TENSOR_MAX_RANK] = {0};
    for (int64_t i = 0; i < axes.count && plan_ok(&plan); i++) {
        const int axis = plan_axis(&plan, &from, axes.values[i]);
        const int64_t size = max64(1, view_dim(&from, axis));
        totals[axis] = (totals[axis] + amounts.values[i] % size + size) % size;
    }
    return plan_finish(&plan, run_roll, totals, sizeof(totals));
}

/* Triangles. */

struct triangle_cut {
    int64_t diagonal;
    bool upper;
};

static void run_triangle(struct job *job)
{
    const struct triangle_cut *cut = job->attributes;
    const bool in_place = job->operand_count == 1;
    copy_triangle(job, job->operands[!in_place], in_place ? NULL : &job->operands[0], cut->upper,
                  cut->diagonal);
}

static aclnnStatus plan_triangle(struct plan plan, const aclTensor *self, struct triangle_cut cut,
                                 const aclTensor *out)
{
    const struct view from = TENSOR(&plan, self, IN | IN_PART, MOVABLE);
    const struct view to = TENSOR(&plan, out, OUT, MOVABLE);
    plan_rank(&plan, &from, 2, TENSOR_MAX_RANK);
    plan_rank(&plan, &to, 2, TENSOR_MAX_RANK);
    plan_alike(&plan, &to, &from);
    return plan_finish(&plan, run_triangle, &cut, sizeof(cut));
}

OPERATOR(aclnnTril, const aclTensor *self, int64_t diagonal, aclTensor *out)
{
    return plan_triangle(plan_begin(workspaceSize, executor), self,
                         (struct triangle_cut){diagonal, false}, out);
}

OPERATOR(aclnnTriu, const aclTensor *self, int64_t diagonal, aclTensor *out)
{
    return plan_triangle(plan_begin(workspaceSize, executor), self,
                         (struct triangle_cut){diagonal, true}, out);
}

OPERATOR(aclnnInplaceTriu, aclTensor *selfRef, int64_t diagonal)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view matrix = TENSOR(&plan, selfRef, IN | OUT | IN_PART, MOVABLE);
    plan_rank(&plan, &matrix, 2, TENSOR_MAX_RANK);
    const struct triangle_cut cut = {diagonal, true};
    return plan_finish(&plan, run_triangle, &cut, sizeof(cut));
}
