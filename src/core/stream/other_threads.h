/* What the program's threads are doing outside the runtime, as /proc tells it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct other_threads {
    /*
     * One of them is running, or will wake by itself or through another process. So it is if /proc
     * does not say, which is the safe way to be wrong.
     */
    bool may_act;
    unsigned joining;  /* in pthread_join */
    unsigned asleep;   /* until another thread of this process wakes them */
    unsigned serving;  /* those of `asleep` that are the runtime's, and run host functions */
    uint64_t switches; /* changes whenever one of them has run */
};

/* Passes over the threads for which `is_known` holds, and those that run no code of the host's. */
struct other_threads other_threads_survey(bool (*is_known)(uint32_t thread_id));
