/*
 * The engine for layer, RMS, group and batch normalisation, and their gradients.
 *
 * The elements of x, in row-major order, are cut into rows, each with a mean and a reciprocal
 * standard deviation. The gain and the bias repeat along them, each value covering `run` elements.
 */
#pragma once

#include "tensor/job.h"

struct norm {
    int64_t rows, run;
    int64_t parameters; /* the number of gains */
    double epsilon;
    bool centres;      /* subtracts the mean */
    bool gain_is_less; /* it is stored as gain - 1 */
    const struct view *x;
    const struct view *gain, *bias, *mean, *rstd; /* may be absent, but not NULL */
};

/* Writes y, which may be x, and the statistics. */
void norm_forward(struct job *job, const struct norm *norm, const struct view *y);

struct norm_gradients {
    const struct view *y;
    const struct view *added;           /* to the gradient of x; may be absent */
    const struct view *x, *gain, *bias; /* the results; each may be absent */
};

/* Reads the statistics, and not the bias. */
void norm_backward(struct job *job, const struct norm *norm, const struct norm_gradients *d);

/* The steps, for a stretch of elements that share a gain. */

struct moments {
    double mean, variance;
};

struct moments floats_moments(const float *x, int64_t count, bool centres);

/* y = (x - mean) * factor + bias */
void floats_standardize(float *y, const float *x, int64_t count, float mean, float factor,
                        float bias);

/* dx = dy * factor + (x - mean) * slope + offset */
struct norm_slopes {
    float mean, factor, slope, offset;
};

void floats_norm_gradient(float *dx, const float *dy, const float *x, int64_t count,
                          struct norm_slopes slopes);

/*
 * For elements whose gain is 1, from the means of dy and of dy * (x - mean) over their row.
 * With gains, those means include them, and `factor` is then multiplied by each.
 */
static inline struct norm_slopes norm_slopes(float mean, double rstd, double of_dy,
                                             double of_products)
{
    return (struct norm_slopes){mean, (float)rstd, (float)(-of_products * rstd * rstd * rstd),
                                (float)(-of_dy * rstd)};
}
