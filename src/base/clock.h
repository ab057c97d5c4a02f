/* Monotonic time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* As a deadline or a timeout: no limit. */
#define FOREVER UINT64_MAX

/* 0 if the clock's thread or process has ended. */
static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) ? 0 : (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline uint64_t deadline_after(uint64_t timeout)
{
    return timeout == FOREVER ? FOREVER : clock_now() + timeout;
}
