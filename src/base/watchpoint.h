/*
 * The processor's watchpoints, through perf_event_open. One covers an aligned word of 1, 2, 4 or 8
 * bytes for one thread. It changes nothing about the access, and system calls do not set it off.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    WATCHPOINTS_PER_THREAD = 4,
    WATCHPOINT_MAX_SIZE = 8,
};

struct watchpoint {
    int file;
    uint64_t id; /* tells it from whatever takes its descriptor, if the program closes that */
};

/* Containers and some distributions forbid them. */
bool watchpoint_is_available(void);

/* Not yet set. After each hit `thread` gets `signal`, with `file` as si_fd. False with errno set.
 */
bool watchpoint_open(struct watchpoint *point, pid_t thread, int signal);
void watchpoint_close(const struct watchpoint *point);

bool watchpoint_set(const struct watchpoint *point, const void *word, size_t size,
                    bool only_stores);
void watchpoint_clear(const struct watchpoint *point);
