/* What is alive, counted by where it was made. Under the checker's lock. */
#pragma once

#include "check/report/finding.h"

struct live_count {
    const char *noun; /* "stream"; NULL for memory */
    const char *call;
    const struct stack *stack;
    size_t count, bytes;
    struct live_count *next;
};

/* Counts one more, made by the call in progress. Nouns are compared by address. */
struct live_count *live_count_add(const char *noun, size_t bytes);
void live_count_remove(struct live_count *live_count, size_t bytes);

/* Adds the places that hold the most of them to a finding. */
void live_counts_cite(struct finding *finding, const char *noun);

/* A leak for each place that holds memory at exit. */
void live_counts_report_leaks(void);

/* One leak for all of them, when an allocation has failed. */
void live_counts_report_exhaustion(void);
