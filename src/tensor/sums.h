/* Sums of floats whose results do not depend on the number of threads. */
#pragma once

#include "tensor/job.h"

double floats_sum(const float *values, int64_t count);

/* The sum of (a[i] - a_centre) * (b[i] - b_centre). */
double floats_comoment(const float *a, float a_centre, const float *b, float b_centre,
                       int64_t count);

/* sums += factor * values */
void floats_add(float *sums, const float *values, float factor, int64_t count);

/* Zeroed floats that last until the job ends, in the shape of `like`. The job may fail instead. */
struct view sums_allocate(struct job *job, const struct view *like);

/* Adds up `parts`, a result of sums_allocate, along its first axis. `out` may be absent. */
void sums_finish(struct job *job, const struct view *out, const struct view *parts);

/* `out` broadcasts to the shape of `terms`. Each element becomes the sum over its copies there. */
void sums_of_copies(struct job *job, const struct view *out, const struct view *terms);
