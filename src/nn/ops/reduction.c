/* Reductions, and the engine that they share. */
#include <inttypes.h>
#include <math.h>

#include "aclnnop/aclnn_argmax.h"
#include "aclnnop/aclnn_mean.h"
#include "aclnnop/aclnn_norm.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "base/simd.h"
#include "nn/base/plan.h"
#include "tensor/elements.h"

enum {
    BLOCK = 512,
    /* A long row is shared out in segments of one size, so the result never depends on the workers.
     */
    SEGMENT = 128 * BLOCK,
};

/* The result for part of a row, in the working type. */
struct partial {
    union number value;
    int64_t position; /* of the value, where it is one of the elements */
};

struct reducer {
    aclDataType working;
    /* Reduces `count` elements, of which there may be none. */
    struct partial (*fold)(const void *values, int64_t count, double p);
    /* Adds the part that follows. */
    void (*merge)(struct partial *total, struct partial next);
};

struct reduction {
    const struct reducer *reducer;
    unsigned axes;     /* a bit for each */
    aclDataType dtype; /* the elements take this type first, and the result last */
    double p;          /* of a norm */
    struct scalar (*finish)(const struct reduction *reduction, struct partial total, int64_t count);
};

struct reduction_pass {
    const struct reduction *reduction;
    struct view in, out;
    int64_t length, segments; /* of a row */
    struct partial *partials; /* one for each segment, if a row has several */
};

static void merge_at(const struct reducer *reducer, struct partial *total, struct partial next,
                     int64_t start)
{
    next.position += start;
    if (start)
        reducer->merge(total, next);
    else
        *total = next;
}

static void write_result(const struct reduction_pass *pass, int64_t row, struct partial total)
{
    const struct scalar result = pass->reduction->finish(pass->reduction, total, pass->length);
    elements_write(&pass->out, row, 1, result.dtype, &result.value);
}

static void reduce_segments(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct reduction_pass *pass = context;
    const struct reduction *reduction = pass->reduction;
    const struct reducer *reducer = reduction->reducer;
    for (int64_t item = begin; item < end; item++) {
        const int64_t row = item / pass->segments, start = item % pass->segments * SEGMENT;
        const int64_t length = min64(SEGMENT, pass->length - start);
        struct partial total = {0};
        for (int64_t at = 0; at == 0 || at < length; at += BLOCK) {
            const int64_t count = min64(BLOCK, length - at);
            const void *values =
                elements_read_via(&pass->in, row * pass->length + start + at, count,
                                  reduction->dtype, reducer->working, scratch);
            merge_at(reducer, &total, reducer->fold(values, count, reduction->p), at);
        }
        if (pass->partials)
            pass->partials[item] = total;
        else
            write_result(pass, row, total);
    }
}

static void run_reduction(struct job *job)
{
    const struct reduction *reduction = job->attributes;
    struct view in = job->operands[0];
    for (int axis = in.rank - 1, place = axis; axis >= 0; axis--) {
        if (reduction->axes >> axis & 1)
            in = view_move(in, axis, place--);
    }
    const int64_t rows = view_count(&job->operands[1]), length = view_count(&in) / rows;
    struct reduction_pass pass = {.reduction = reduction,
                                  .in = view_compact(in),
                                  .out = view_compact(job->operands[1]),
                                  .length = length,
                                  .segments = max64(1, divide_up(length, SEGMENT))};
    if (pass.segments > 1)
        pass.partials = job_allocate(job, rows * pass.segments, sizeof(*pass.partials));
    job_spread(job, rows * pass.segments, min64(length, SEGMENT) + 32, BLOCK * sizeof(union number),
               reduce_segments, &pass);
    for (int64_t row = 0; pass.partials && !job->failed && row < rows; row++) {
        struct partial total = {0};
        for (int64_t i = 0; i < pass.segments; i++)
            merge_at(reduction->reducer, &total, pass.partials[row * pass.segments + i],
                     i * SEGMENT);
        write_result(&pass, row, total);
    }
}

static aclnnStatus finish_reduction(struct plan *plan, const struct reduction *reduction,
                                    const struct view *in, bool keep, const struct view *out)
{
    struct view shape = {0};
    for (int axis = 0; axis < in->rank; axis++) {
        const bool reduced = reduction->axes >> axis & 1;
        if (keep || !reduced)
            shape_append(&shape, reduced ? 1 : in->dims[axis]);
    }
    plan_shape(plan, out, &shape);
    return plan_finish(plan, run_reduction, reduction, sizeof(*reduction));
}

/* An empty list means every axis. */
static unsigned listed_axes(struct plan *plan, const struct view *in, struct ints dims)
{
    return dims.count ? plan_axes(plan, in, dims) : ~0U;
}

/* Sums. */

#define SUM_FOLD(name, type, member, term)                                                         \
    static struct partial fold_##name(const void *values, int64_t count, double p)                 \
    {                                                                                              \
        (void)p;                                                                                   \
        type sum = 0;                                                                              \
        SIMD_REDUCE(+, sum)                                                                        \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const type x = ((const type *)values)[i];                                              \
            sum += (term);                                                                         \
        }                                                                                          \
        return (struct partial){.value.member = sum};                                              \
    }

SUM_FOLD(reals, double, f64, x)
SUM_FOLD(integers, uint64_t, i64, x)
SUM_FOLD(complexes, double _Complex, c128, x)
SUM_FOLD(nonzeros, double, f64, x != 0)
SUM_FOLD(magnitudes, double, f64, fabs(x))
SUM_FOLD(squares, double, f64, (x * x))
SUM_FOLD(powers, double, f64, pow(fabs(x), p))

static void add_reals(struct partial *total, struct partial next)
{
    total->value.f64 += next.value.f64;
}

static void add_integers(struct partial *total, struct partial next)
{
    total->value.i64 = (int64_t)((uint64_t)total->value.i64 + (uint64_t)next.value.i64);
}

static void add_complexes(struct partial *total, struct partial next)
{
    total->value.c128 += next.value.c128;
}

static const struct reducer *sum_of(aclDataType dtype)
{
    static const struct reducer reals = {ACL_DOUBLE, fold_reals, add_reals};
    static const struct reducer integers = {ACL_INT64, fold_integers, add_integers};
    static const struct reducer complexes = {ACL_COMPLEX128, fold_complexes, add_complexes};
    return dtype_in(dtype, COMPLEXES)    ? &complexes
           : dtype_in(dtype, ALL_FLOATS) ? &reals
                                         : &integers;
}

static struct scalar finish_sum(const struct reduction *reduction, struct partial total,
                                int64_t count)
{
    (void)count;
    return scalar_as((struct scalar){reduction->reducer->working, total.value}, reduction->dtype);
}

static struct scalar finish_mean(const struct reduction *reduction, struct partial total,
                                 int64_t count)
{
    switch (reduction->reducer->working) {
    case ACL_DOUBLE: total.value.f64 /= (double)count; break;
    case ACL_COMPLEX128: total.value.c128 /= (double)count; break;
    default: total.value.i64 /= max64(1, count); break;
    }
    return finish_sum(reduction, total, count);
}

static aclnnStatus plan_sum(struct plan *plan, const aclTensor *self, struct ints dims, bool keep,
                            aclDataType dtype, const aclTensor *out, bool is_mean)
{
    const dtype_set dtypes = is_mean ? NUMBERS & ~BOOLEAN : NUMBERS;
    const struct view in = TENSOR(plan, self, IN, dtypes), result = TENSOR(plan, out, OUT, dtypes);
    REQUIRE(plan, dtype_in(dtype, dtypes), "dtype is %s, but must be one of %s", dtype_name(dtype),
            dtype_set_text(dtypes).text);
    const struct reduction reduction = {.reducer = sum_of(dtype),
                                        .axes = listed_axes(plan, &in, dims),
                                        .dtype = dtype,
                                        .finish = is_mean ? finish_mean : finish_sum};
    return finish_reduction(plan, &reduction, &in, keep, &result);
}

OPERATOR(aclnnReduceSum, const aclTensor *self, const aclIntArray *dims, bool keepDims,
         aclDataType dtype, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    return plan_sum(&plan, self, INTS(&plan, dims), keepDims, dtype, out, false);
}

OPERATOR(aclnnMean, const aclTensor *self, const aclIntArray *dim, bool keepDim, aclDataType dtype,
         aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    return plan_sum(&plan, self, INTS(&plan, dim), keepDim, dtype, out, true);
}

/* Extremes. A NaN beats every number, and the first of equals wins. */

#define EXTREME(name, type, member, working, worst, key, beats)                                    \
    static void merge_##name(struct partial *total, struct partial next)                           \
    {                                                                                              \
        const type x = next.value.member, best = total->value.member;                              \
        if (beats)                                                                                 \
            *total = next;                                                                         \
    }                                                                                              \
    static struct partial fold_##name(const void *values, int64_t count, double p)                 \
    {                                                                                              \
        (void)p;                                                                                   \
        struct partial total = {.value.member = (worst)};                                          \
        for (int64_t i = 0; i < count; i++)                                                        \
            merge_##name(&total, (struct partial){{.member = key(((const type *)values)[i])}, i}); \
        return total;                                                                              \
    }                                                                                              \
    static const struct reducer name = {working, fold_##name, merge_##name};

EXTREME(largest_integer, int64_t, i64, ACL_INT64, INT64_MIN, +, x > best)
EXTREME(largest_real, double, f64, ACL_DOUBLE, -INFINITY, +, !(x <= best) && !isnan(best))
EXTREME(largest_magnitude, double, f64, ACL_DOUBLE, 0, fabs, x > best || isnan(x))
EXTREME(smallest_magnitude, double, f64, ACL_DOUBLE, INFINITY, fabs, x < best || isnan(x))

static struct scalar finish_position(const struct reduction *reduction, struct partial total,
                                     int64_t count)
{
    (void)reduction, (void)count;
    return (struct scalar){.dtype = ACL_INT64, .value.i64 = total.position};
}

OPERATOR(aclnnArgMax, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN, REALS),
                      result = TENSOR(&plan, out, OUT, INDICES);
    const int axis = plan_axis(&plan, &in, dim);
    REQUIRE(&plan, view_dim(&in, axis), "dimension %d of self is empty", axis);
    const struct reduction reduction = {.reducer = dtype_in(in.dtype, INTEGERS) ? &largest_integer
                                                                                : &largest_real,
                                        .axes = 1U << axis,
                                        .dtype = in.dtype,
                                        .finish = finish_position};
    return finish_reduction(&plan, &reduction, &in, keepdim, &result);
}

static const struct reducer *norm_of(double p)
{
    static const struct reducer sums[] = {{ACL_DOUBLE, fold_nonzeros, add_reals},
                                          {ACL_DOUBLE, fold_magnitudes, add_reals},
                                          {ACL_DOUBLE, fold_squares, add_reals},
                                          {ACL_DOUBLE, fold_powers, add_reals}};
    if (isinf(p))
        return p > 0 ? &largest_magnitude : &smallest_magnitude;
    return &sums[p == 0 || p == 1 || p == 2 ? (int)p : 3];
}

static struct scalar finish_norm(const struct reduction *reduction, struct partial total,
                                 int64_t count)
{
    (void)count;
    const double p = reduction->p, sum = total.value.f64;
    return (struct scalar){.dtype = ACL_DOUBLE,
                           .value.f64 = p == 0 || isinf(p) ? sum : pow(sum, 1 / p)};
}

OPERATOR(aclnnNorm, const aclTensor *self, const aclScalar *pScalar, const aclIntArray *dim,
         bool keepdim, aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN, FLOATS),
                      result = TENSOR(&plan, out, OUT, FLOATS);
    const double p = scalar_double(SCALAR(&plan, pScalar));
    const struct reduction reduction = {.reducer = norm_of(p),
                                        .axes = listed_axes(&plan, &in, INTS(&plan, dim)),
                                        .dtype = in.dtype,
                                        .p = p,
                                        .finish = finish_norm};
    return finish_reduction(&plan, &reduction, &in, keepdim, &result);
}
