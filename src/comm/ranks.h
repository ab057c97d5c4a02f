/* Sets of ranks, for messages. */
#pragma once

#include "comm/seat.h"

struct ranks {
    uint64_t bits[COMM_MAX_RANKS / 64];
    uint32_t count, first;
};

static inline bool ranks_have(const struct ranks *ranks, uint32_t rank)
{
    return ranks->bits[rank / 64] >> rank % 64 & 1;
}

void ranks_add(struct ranks *ranks, uint32_t rank);

struct ranks_text {
    char text[120];
};

/* "rank 3", or "ranks 0-2, 5" */
struct ranks_text ranks_text(const struct ranks *ranks);
