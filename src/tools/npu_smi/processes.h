/* The processes that have a Belay device open, among those that this user may inspect. */
#pragma once

#include "core/process/usage.h"

struct process {
    char name[16];
    int pid;
    bool open[OPTIONS_MAX_DEVICES];
    uint64_t bytes[OPTIONS_MAX_DEVICES];
};

/* Ordered by pid. The caller frees `items`. */
struct process_list {
    struct process *items;
    size_t count;
};

struct process_list processes_find(void);
