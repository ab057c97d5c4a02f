/* What /proc/<pid>/stat says of a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct process_stat {
    char state;
    int parent;
    unsigned threads;
    uint64_t start_time; /* in ticks since boot; tells reused pids apart */
};

/* False, with `*out` all zeros, if /proc does not say. It allocates nothing. */
bool process_stat_read(int pid, struct process_stat *out);
