/* What is alive, counted by where it was made. Under the checker's lock. */
#pragma once

#include "check/report/finding.h"

struct tally {
    const char *noun; /* "stream"; NULL for memory */
    const char *call;
    const struct stack *stack;
    size_t count, bytes;
    struct tally *next;
};

/* Counts one more, made by the call in progress. Nouns are compared by address. */
struct tally *census_add(const char *noun, size_t bytes);
void census_remove(struct tally *tally, size_t bytes);

/* Adds the places that hold the most of them to a finding. */
void census_cite(struct finding *finding, const char *noun);

/* A leak for each place that holds memory at exit. */
void census_report_leaks(void);

/* One leak for all of them, when an allocation has failed. */
void census_report_exhaustion(void);
