/*
 * Turns a vector instruction's count, or its mask, repeats and strides, into runs: lanes that are
 * enabled and lie side by side in every operand. The usual instruction is a single run.
 */
#pragma once

#include "ascendc/core/access.h"

enum walk_flag {
    /* The operands that are laid out by lanes. The widest sets the number of lanes. */
    WALK_DST = 1 << 0,
    WALK_A = 1 << 1,
    WALK_B = 1 << 2,
    WALK_ALL = WALK_DST | WALK_A | WALK_B,

    WALK_BY_REPEAT = 1 << 3, /* no run crosses from one repeat into the next */
    WALK_UNMASKED = 1 << 4,  /* whole repeats, whatever the mask says */
    WALK_COMPUTES = 1 << 5,  /* each result depends on its lane of every source */
    WALK_TOTALS = 1 << 6,    /* the one result depends on every lane of `a` */
};

struct walk {
    struct core *core;
    const struct belay_vector *vector;
    unsigned flags;
    uint32_t lanes; /* of one repeat */
    uint32_t split; /* runs break at multiples of this */
    uint64_t end;   /* counts lanes from the first repeat's first */
    bool is_packed; /* strides leave no gaps */
    bool is_masked;
    uint64_t mask[MAX_LANES / 64];

    /* The current run. */
    uint64_t position;
    uint32_t count;
};

/* Checks the operands' alignment, and leaves the mask register as the instruction does. */
void walk_begin(struct walk *walk, struct core *core, const struct belay_vector *vector,
                unsigned flags);
bool walk_next(struct walk *walk);

/* The current run's bytes in each operand that the walk covers; NULL for the others. */
struct run {
    void *dst;
    const void *a, *b;
};
struct run walk_access(const struct walk *walk);
