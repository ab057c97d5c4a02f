/* What is alive, counted by where it was made. Under the checker's lock. */
#pragma once

#include "check/report/finding.h"
#include "core/process/object.h"

struct live_count {
    const char *noun; /* "stream"; NULL for memory */
    const char *call;
    const struct stack *stack;
    size_t count, bytes;
    bool can_leak;
    struct live_count *next;
};

/* Counts one more, made by the call in progress. `type` is NULL for memory. */
struct live_count *live_count_add(const struct object_type *type, size_t bytes);
void live_count_remove(struct live_count *live_count, size_t bytes);

/* Adds the places that hold the most of them to a finding. */
void live_counts_cite(struct finding *finding, const char *noun);

/* A leak for each place that holds memory or descriptors at exit. */
void live_counts_report_leaks(void);

/* One leak for all of them, when an allocation has failed. */
void live_counts_report_exhaustion(void);
