/*
 * Vector clocks: for each actor, the latest of its steps that is known to have happened.
 *
 * A clock is a tree whose nodes are shared and copied on write. Keeping one costs a reference, and
 * comparing two skips all that they share, so thousands of streams cost little more than two.
 * NULL is the clock that knows nothing. A variable of this type owns one reference.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct vector_clock;

/* One step of one actor. Times count from 1, so everyone knows the zero stamp. */
struct stamp {
    uint64_t time;
    uint32_t slot;
};

struct vector_clock *vector_clock_retain(struct vector_clock *clock);
void vector_clock_release(struct vector_clock *clock);

bool vector_clock_knows(const struct vector_clock *clock, struct stamp stamp);

void vector_clock_assign(struct vector_clock **clock, struct vector_clock *other);
void vector_clock_learn(struct vector_clock **clock, struct stamp stamp);

/* What either knows. */
void vector_clock_join(struct vector_clock **clock, struct vector_clock *other);

/* What both know. */
void vector_clock_meet(struct vector_clock **clock, struct vector_clock *other);
