#include "tensor/sums.h"

#include <string.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/reductions.h"

enum {
    LANES = 32,   /* enough separate sums to hide the latency of an addition */
    BLOCK = 2048, /* after so many terms, the lanes are emptied into a double */
};

/* Adds `term`, an expression in i, to `total` for each i below `count`. */
#define ADD_TERMS(total, count, term)                                                              \
    for (int64_t at = 0; at < (count);) {                                                          \
        const int64_t end = min64(count, at + BLOCK);                                              \
        float lanes[LANES] = {0}, sum = 0;                                                         \
        for (; at + LANES <= end; at += LANES) {                                                   \
            _Pragma("GCC unroll 32") for (int lane = 0; lane < LANES; lane++)                      \
            {                                                                                      \
                const int64_t i = at + lane;                                                       \
                lanes[lane] += (term);                                                             \
            }                                                                                      \
        }                                                                                          \
        SIMD_LOOP                                                                                  \
        for (int64_t i = at; i < end; i++)                                                         \
            lanes[i - at] += (term);                                                               \
        SIMD_REDUCE(+, sum)                                                                        \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            sum += lanes[lane];                                                                    \
        (total) += sum;                                                                            \
        at = end;                                                                                  \
    }

SIMD_FUNCTION(add_values, (double *total, const float *values, int64_t count),
              (total, values, count)){ADD_TERMS(*total, count, values[i])}

SIMD_FUNCTION(add_products,
              (double *total, const float *a, float a_centre, const float *b, float b_centre,
               int64_t count),
              (total, a, a_centre, b, b_centre, count)){
    ADD_TERMS(*total, count, (a[i] - a_centre) * (b[i] - b_centre))}

SIMD_FUNCTION(add_multiples, (float *sums, const float *values, float factor, int64_t count),
              (sums, values, factor, count))
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

double floats_sum(const float *values, int64_t count)
{
    double total = 0;
    add_values(&total, values, count);
    return total;
}

double floats_comoment(const float *a, float a_centre, const float *b, float b_centre,
                       int64_t count)
{
    double total = 0;
    add_products(&total, a, a_centre, b, b_centre, count);
    return total;
}

void floats_add(float *sums, const float *values, float factor, int64_t count)
{
    add_multiples(sums, values, factor, count);
}

struct view sums_allocate(struct job *job, const struct view *like)
{
    float *sums = job_allocate(job, view_count(like), sizeof(*sums));
    if (sums)
        memset(sums, 0, view_count(like) * sizeof(*sums));
    return view_dense(sums, ACL_FLOAT, like);
}

void sums_finish(struct job *job, const struct view *out, const struct view *parts)
{
    if (!view_present(out) || !view_count(out) || job->failed)
        return;
    if (!parts->dims[0]) {
        copy_fill(job, *out, SCALAR_ZERO);
        return;
    }
    float *sums = (float *)parts->base;
    const int64_t count = view_count(out);
    for (int64_t part = 1; part < parts->dims[0]; part++)
        floats_add(sums, sums + part * count, 1, count);
    copy_view(job, *out, view_dense(sums, ACL_FLOAT, out));
}

void sums_of_copies(struct job *job, const struct view *out, const struct view *terms)
{
    unsigned axes = 0;
    for (int axis = 0; axis < terms->rank; axis++)
        axes |= (unsigned)(view_dim(out, axis - terms->rank) != terms->dims[axis]) << axis;
    if (view_count(out) && !job->failed)
        reduce_sum(job, out, *terms, axes);
}
