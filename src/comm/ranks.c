#include "comm/ranks.h"

#include "base/text.h"

void ranks_add(struct ranks *ranks, uint32_t rank)
{
    if (ranks_have(ranks, rank))
        return;
    ranks->bits[rank / 64] |= UINT64_C(1) << rank % 64;
    ranks->first = ranks->count++ ? MIN(ranks->first, rank) : rank;
}

struct ranks_text ranks_text(const struct ranks *ranks)
{
    struct ranks_text out = {""};
    APPEND(out.text, ranks->count == 1 ? "rank" : "ranks");
    for (uint32_t rank = ranks->first; rank < COMM_MAX_RANKS; rank++) {
        if (!ranks_have(ranks, rank))
            continue;
        const uint32_t first = rank;
        while (rank + 1 < COMM_MAX_RANKS && ranks_have(ranks, rank + 1))
            rank++;
        APPEND(out.text, "%s %u", first == ranks->first ? "" : ",", first);
        if (rank > first)
            APPEND(out.text, rank > first + 1 ? "-%u" : ", %u", rank);
    }
    return out;
}
