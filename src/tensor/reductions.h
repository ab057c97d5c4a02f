/* The usual reductions, for reduce.h. Each takes the type of its elements, and a bit for each axis.
 */
#pragma once

#include "tensor/reduce.h"

typedef struct reduction reduction_maker(aclDataType dtype, unsigned axes);

reduction_maker reduction_sum, reduction_mean, reduction_product;
reduction_maker reduction_nan_sum; /* in which a NaN counts as 0 */
reduction_maker reduction_log_sum_exp;

/* A NaN beats every number. With `locates`, the second result is the position of the first best. */
reduction_maker reduction_largest, reduction_smallest;

/* The second result is the mean. Set `p` to the correction. */
reduction_maker reduction_variance, reduction_deviation;

struct reduction reduction_norm(aclDataType dtype, unsigned axes, double p);

/* Sums `in` along some axes, and rounds only the result. */
void reduce_sum(struct job *job, const struct view *out, struct view in, unsigned axes);
