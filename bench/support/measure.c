#include "support/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void bench_must(int status, const char *call)
{
    if (status != 0) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(EXIT_FAILURE);
    }
}

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double bench_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

double bench_repeat(void (*step)(void *context), void *context, double duration)
{
    step(context);
    /* Batches grow, so that reading the clock adds nothing to a short step. */
    double start = bench_now(), elapsed;
    size_t calls = 0;
    do {
        size_t batch = 1 + calls / 8;
        for (size_t i = 0; i < batch; i++)
            step(context);
        calls += batch;
        elapsed = bench_now() - start;
    } while (elapsed < duration);
    return elapsed / (double)calls;
}
