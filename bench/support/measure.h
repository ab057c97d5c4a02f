/* Timing for the benchmarks. */
#pragma once

#include <stddef.h>

/* Ends the benchmark if a call that returns a status code fails. */
#define MUST(call) bench_must((int)(call), #call)
void bench_must(int status, const char *call);

/* Seconds on the monotonic clock, which all processes share. */
double bench_now(void);

/* Sorts `samples`. */
double bench_median(double *samples, size_t count);

/* Mean seconds per call of `step`, over at least `duration` seconds, after one call to warm up. */
double bench_repeat(void (*step)(void *context), void *context, double duration);
