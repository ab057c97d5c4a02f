#include "tensor/reductions.h"

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"

enum {
    /* A fold keeps this many totals apart, so that no step waits for the one before. */
    LANES = 32
};

#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define LARGER(a, b) ((b) > (a) ? (b) : (a))
#define SMALLER(a, b) ((b) < (a) ? (b) : (a))
#define LARGER_OR_NAN(a, b) (isnan(b) ? (b) : LARGER(a, b))
#define SMALLER_OR_NAN(a, b) (isnan(b) ? (b) : SMALLER(a, b))

/* Combines `term`, an expression in the element `x` and in `p`, over an array of `type`. */
#define FOLD(name, type, total_type, member, start, combine, term)                                 \
    static inline total_type term_of_##name(type x, double p)                                      \
    {                                                                                              \
        return (void)p, (term);                                                                    \
    }                                                                                              \
    SIMD_FUNCTION(                                                                                 \
        name,                                                                                      \
        (struct partial * out, const void *values, int64_t count, const struct reduction *r),      \
        (out, values, count, r))                                                                   \
    {                                                                                              \
        const type *x = values;                                                                    \
        const double p = r->p;                                                                     \
        total_type lanes[LANES], total = (start);                                                  \
        int64_t i = 0;                                                                             \
        if (count >= LANES) {                                                                      \
            EACH_LANE(LANES) lanes[j] = term_of_##name(x[j], p);                                   \
            for (i = LANES; i + LANES <= count; i += LANES) {                                      \
                EACH_LANE(LANES) STEP(total_type, combine, lanes[j], term_of_##name(x[i + j], p)); \
            }                                                                                      \
            EACH_LANE(16) STEP(total_type, combine, lanes[j], lanes[j + 16]);                      \
            EACH_LANE(8) STEP(total_type, combine, lanes[j], lanes[j + 8]);                        \
            for (int j = 0; j < 8; j++)                                                            \
                STEP(total_type, combine, total, lanes[j]);                                        \
        }                                                                                          \
        for (; i < count; i++)                                                                     \
            STEP(total_type, combine, total, term_of_##name(x[i], p));                             \
        out->value.member = total;                                                                 \
    }

#define EACH_LANE(lanes) SIMD_LOOP for (int j = 0; j < (lanes); j++)
#define STEP(type, combine, total, term)                                                           \
    do {                                                                                           \
        const type so_far = (total), next = (term);                                                \
        (total) = combine(so_far, next);                                                           \
    } while (0)

#define MERGE(name, type, member, combine)                                                         \
    static void name(struct partial *total, const struct partial *next)                            \
    {                                                                                              \
        total->value.member = combine((type)total->value.member, (type)next->value.member);        \
    }

/* `name` is a pair of reducers, for floats and for doubles. Both keep their totals as doubles. */
#define REAL_REDUCERS(name, start, combine, merge, term, add_rows)                                 \
    FOLD(name##_of_floats, float, double, f64, start, combine, term)                               \
    FOLD(name##_of_doubles, double, double, f64, start, combine, term)                             \
    static const struct reducer name[] = {                                                         \
        {ACL_FLOAT, ACL_DOUBLE, name##_of_floats, merge, add_rows},                                \
        {ACL_DOUBLE, ACL_DOUBLE, name##_of_doubles, merge, NULL}};

#define REDUCER(name, type, working, member, start, combine, merge)                                \
    FOLD(fold_##name, type, type, member, start, combine, x)                                       \
    static const struct reducer name = {working, working, fold_##name, merge, NULL};

static struct scalar finish_value(const struct reduction *r, const struct partial *total)
{
    return (struct scalar){r->reducer->result, total->value};
}

static struct reduction reduction_of(const struct reducer *reducer, aclDataType dtype,
                                     unsigned axes, reduction_finish *finish)
{
    return (struct reduction){.reducer = reducer, .axes = axes, .dtype = dtype, .finish = {finish}};
}

static const struct reducer *real_reducer(const struct reducer pair[2], aclDataType dtype)
{
    return &pair[!dtype_in(dtype, FLOATS)];
}

/* Sums and products. */

MERGE(add_reals, double, f64, ADD)
MERGE(add_integers, uint64_t, i64, ADD)
MERGE(add_complexes, double _Complex, c128, ADD)
MERGE(multiply_reals, double, f64, MULTIPLY)
MERGE(multiply_integers, uint64_t, i64, MULTIPLY)
MERGE(multiply_complexes, double _Complex, c128, MULTIPLY)

SIMD_FUNCTION(add_float_rows, (double *sums, const void *values, int64_t rows, int64_t columns),
              (sums, values, rows, columns))
{
    for (const float *row = values; rows--; row += columns) {
        SIMD_LOOP
        for (int64_t i = 0; i < columns; i++)
            sums[i] += row[i];
    }
}

REAL_REDUCERS(sums, 0, ADD, add_reals, x, add_float_rows)
REAL_REDUCERS(nan_sums, 0, ADD, add_reals, isnan(x) ? 0 : x, NULL)
REAL_REDUCERS(products, 1, MULTIPLY, multiply_reals, x, NULL)
REDUCER(integer_sum, uint64_t, ACL_INT64, i64, 0, ADD, add_integers)
REDUCER(integer_product, uint64_t, ACL_INT64, i64, 1, MULTIPLY, multiply_integers)
REDUCER(complex_sum, double _Complex, ACL_COMPLEX128, c128, 0, ADD, add_complexes)
REDUCER(complex_product, double _Complex, ACL_COMPLEX128, c128, 1, MULTIPLY, multiply_complexes)

struct reduction reduction_sum(aclDataType dtype, unsigned axes)
{
    return reduction_of(dtype_in(dtype, COMPLEXES)    ? &complex_sum
                        : dtype_in(dtype, ALL_FLOATS) ? real_reducer(sums, dtype)
                                                      : &integer_sum,
                        dtype, axes, finish_value);
}

void reduce_sum(struct job *job, const struct view *out, struct view in, unsigned axes)
{
    const struct reduction sum = reduction_sum(dtype_working(in.dtype), axes);
    reduce_run(job, &sum, out, &absent_view, in);
}

struct reduction reduction_nan_sum(aclDataType dtype, unsigned axes)
{
    if (!dtype_in(dtype, ALL_FLOATS))
        return reduction_sum(dtype, axes);
    return reduction_of(real_reducer(nan_sums, dtype), dtype, axes, finish_value);
}

struct reduction reduction_product(aclDataType dtype, unsigned axes)
{
    return reduction_of(dtype_in(dtype, COMPLEXES)    ? &complex_product
                        : dtype_in(dtype, ALL_FLOATS) ? real_reducer(products, dtype)
                                                      : &integer_product,
                        dtype, axes, finish_value);
}

static struct scalar finish_mean(const struct reduction *r, const struct partial *total)
{
    struct scalar mean = finish_value(r, total);
    switch (mean.dtype) {
    case ACL_DOUBLE: mean.value.f64 /= (double)total->count; break;
    case ACL_COMPLEX128: mean.value.c128 /= (double)total->count; break;
    default: mean.value.i64 /= max64(1, total->count); break;
    }
    return mean;
}

struct reduction reduction_mean(aclDataType dtype, unsigned axes)
{
    return reduction_of(reduction_sum(dtype, axes).reducer, dtype, axes, finish_mean);
}

/* Extremes. */

#define EXTREME(name, type, working, member, result, worst, combine)                               \
    FOLD(name##_value, type, type, member, worst, combine, x)                                      \
    SIMD_FUNCTION(name##_position, (struct partial * out, const type *x, int count),               \
                  (out, x, count))                                                                 \
    {                                                                                              \
        const type best = (type)out->value.member;                                                 \
        int first = count;                                                                         \
        SIMD_REDUCE(min, first)                                                                    \
        for (int i = 0; i < count; i++)                                                            \
            first = MIN(first, (x[i] == best) | (x[i] != x[i]) ? i : count);                       \
        out->position = first;                                                                     \
    }                                                                                              \
    static void fold_##name(struct partial *out, const void *values, int64_t count,                \
                            const struct reduction *r)                                             \
    {                                                                                              \
        name##_value(out, values, count, r);                                                       \
        if (r->locates)                                                                            \
            name##_position(out, values, (int)count);                                              \
    }                                                                                              \
    static void merge_##name(struct partial *total, const struct partial *next)                    \
    {                                                                                              \
        const type best = (type)total->value.member, x = (type)next->value.member;                 \
        if (best == best && combine(best, x) != best) {                                            \
            total->value = next->value;                                                            \
            total->position = next->position;                                                      \
        }                                                                                          \
    }                                                                                              \
    static const struct reducer name = {working, result, fold_##name, merge_##name, NULL};

/* NOLINTBEGIN(misc-redundant-expression): a number that differs from itself is a NaN. */
EXTREME(largest_float, float, ACL_FLOAT, f32, ACL_FLOAT, -INFINITY, LARGER_OR_NAN)
EXTREME(largest_double, double, ACL_DOUBLE, f64, ACL_DOUBLE, -INFINITY, LARGER_OR_NAN)
EXTREME(largest_integer, int64_t, ACL_INT64, i64, ACL_INT64, INT64_MIN, LARGER)
EXTREME(largest_bool, uint8_t, ACL_BOOL, i64, ACL_INT64, 0, LARGER)
EXTREME(smallest_float, float, ACL_FLOAT, f32, ACL_FLOAT, INFINITY, SMALLER_OR_NAN)
EXTREME(smallest_double, double, ACL_DOUBLE, f64, ACL_DOUBLE, INFINITY, SMALLER_OR_NAN)
EXTREME(smallest_integer, int64_t, ACL_INT64, i64, ACL_INT64, INT64_MAX, SMALLER)
EXTREME(smallest_bool, uint8_t, ACL_BOOL, i64, ACL_INT64, 1, SMALLER)
/* NOLINTEND(misc-redundant-expression) */

struct scalar reduction_position(const struct reduction *r, const struct partial *total)
{
    (void)r;
    return scalar_of_int64(total->position);
}

static struct reduction extreme(const struct reducer *const by_type[4], aclDataType dtype,
                                unsigned axes)
{
    const int kind = dtype_in(dtype, FLOATS) ? 0
                     : dtype == ACL_DOUBLE   ? 1
                                             : 2 + (dtype == ACL_BOOL);
    struct reduction reduction = reduction_of(by_type[kind], dtype, axes, finish_value);
    reduction.finish[1] = reduction_position;
    return reduction;
}

struct reduction reduction_largest(aclDataType dtype, unsigned axes)
{
    static const struct reducer *const by_type[] = {&largest_float, &largest_double,
                                                    &largest_integer, &largest_bool};
    return extreme(by_type, dtype, axes);
}

struct reduction reduction_smallest(aclDataType dtype, unsigned axes)
{
    static const struct reducer *const by_type[] = {&smallest_float, &smallest_double,
                                                    &smallest_integer, &smallest_bool};
    return extreme(by_type, dtype, axes);
}

/* Norms. */

MERGE(keep_larger, double, f64, LARGER_OR_NAN)
MERGE(keep_smaller, double, f64, SMALLER_OR_NAN)

REAL_REDUCERS(nonzeros, 0, ADD, add_reals, x != 0, NULL)
REAL_REDUCERS(magnitudes, 0, ADD, add_reals, fabs((double)x), NULL)
REAL_REDUCERS(squares, 0, ADD, add_reals, ((double)x * x), NULL)
REAL_REDUCERS(powers, 0, ADD, add_reals, pow(fabs((double)x), p), NULL)
REAL_REDUCERS(largest_magnitudes, 0, LARGER_OR_NAN, keep_larger, fabs((double)x), NULL)
REAL_REDUCERS(smallest_magnitudes, INFINITY, SMALLER_OR_NAN, keep_smaller, fabs((double)x), NULL)

static struct scalar finish_root(const struct reduction *r, const struct partial *total)
{
    return scalar_of_double(r->p == 2 ? sqrt(total->value.f64) : pow(total->value.f64, 1 / r->p));
}

struct reduction reduction_norm(aclDataType dtype, unsigned axes, double p)
{
    const struct reducer *pair = p == 0           ? nonzeros
                                 : p == 1         ? magnitudes
                                 : p == 2         ? squares
                                 : p == INFINITY  ? largest_magnitudes
                                 : p == -INFINITY ? smallest_magnitudes
                                                  : powers;
    struct reduction norm =
        reduction_of(real_reducer(pair, dtype), dtype, axes,
                     pair == squares || pair == powers ? finish_root : finish_value);
    norm.p = p;
    return norm;
}

/* Variances. A partial has the mean, and as its extra the sum of squared distances from that. */

REAL_REDUCERS(distances, 0, ADD, add_reals, (x - p) * (x - p), NULL)

static void fold_moments(struct partial *out, const void *values, int64_t count,
                         const struct reduction *r)
{
    real_reducer(sums, r->dtype)->fold(out, values, count, r);
    const struct reduction around = {.p = out->value.f64 / (double)count};
    real_reducer(distances, r->dtype)->fold(out, values, count, &around);
    out->extra = out->value.f64;
    out->value.f64 = around.p;
}

/* The formula of Chan, Golub and LeVeque. */
static void merge_moments(struct partial *total, const struct partial *next)
{
    const double share = (double)next->count / (double)(total->count + next->count);
    const double gap = next->value.f64 - total->value.f64;
    total->extra += next->extra + gap * gap * (double)total->count * share;
    total->value.f64 = total->value.f64 * (1 - share) + next->value.f64 * share;
}

static struct scalar finish_variance(const struct reduction *r, const struct partial *total)
{
    return scalar_of_double(total->count ? total->extra / fmax(0, (double)total->count - r->p)
                                         : NAN);
}

static struct scalar finish_deviation(const struct reduction *r, const struct partial *total)
{
    return scalar_of_double(sqrt(finish_variance(r, total).value.f64));
}

struct reduction reduction_variance(aclDataType dtype, unsigned axes)
{
    static const struct reducer pair[] = {
        {ACL_FLOAT, ACL_DOUBLE, fold_moments, merge_moments, NULL},
        {ACL_DOUBLE, ACL_DOUBLE, fold_moments, merge_moments, NULL}};
    struct reduction reduction =
        reduction_of(real_reducer(pair, dtype), dtype, axes, finish_variance);
    reduction.finish[1] = finish_value;
    return reduction;
}

struct reduction reduction_deviation(aclDataType dtype, unsigned axes)
{
    struct reduction reduction = reduction_variance(dtype, axes);
    reduction.finish[0] = finish_deviation;
    return reduction;
}

/* The logarithm of a sum of exponentials. A partial stands for value + log(extra). */

SIMD_FUNCTION(fold_float_exponentials,
              (struct partial * out, const void *values, int64_t count, const struct reduction *r),
              (out, values, count, r))
{
    float terms[REDUCE_BLOCK];
    largest_float_value(out, values, count, r);
    const float largest = out->value.f32;
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        terms[i] = ((const float *)values)[i] - largest;
    vmath_apply(VMATH_EXP, terms, terms, count);
    sums_of_floats(out, terms, count, r);
    out->extra = isfinite(largest) ? out->value.f64 : 1;
    out->value.f64 = largest;
}

static void fold_double_exponentials(struct partial *out, const void *values, int64_t count,
                                     const struct reduction *r)
{
    largest_double_value(out, values, count, r);
    for (int64_t i = 0; i < count; i++)
        out->extra += exp(((const double *)values)[i] - out->value.f64);
    out->extra = isfinite(out->value.f64) ? out->extra : 1;
}

static void merge_exponentials(struct partial *total, const struct partial *next)
{
    const double a = total->value.f64, b = next->value.f64, largest = LARGER_OR_NAN(a, b);
    total->extra =
        isfinite(largest) ? total->extra * exp(a - largest) + next->extra * exp(b - largest) : 1;
    total->value.f64 = largest;
}

static struct scalar finish_logarithm(const struct reduction *r, const struct partial *total)
{
    (void)r;
    return scalar_of_double(total->value.f64 + log(total->extra));
}

struct reduction reduction_log_sum_exp(aclDataType dtype, unsigned axes)
{
    static const struct reducer pair[] = {
        {ACL_FLOAT, ACL_DOUBLE, fold_float_exponentials, merge_exponentials, NULL},
        {ACL_DOUBLE, ACL_DOUBLE, fold_double_exponentials, merge_exponentials, NULL}};
    return reduction_of(real_reducer(pair, dtype), dtype, axes, finish_logarithm);
}
