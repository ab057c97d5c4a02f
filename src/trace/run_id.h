/* Which processes make up one run, so that none replaces the trace of another. */
#pragma once

struct run_id {
    int pid;
    unsigned long long start_time; /* in ticks since boot; tells reused ids apart */
};

/* The oldest in the line of ancestors that were all started with BELAY_TRACE, or this process. */
struct run_id run_id(void);
