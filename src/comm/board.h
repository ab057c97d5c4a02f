/*
 * A board is the memory that a communicator's ranks share on one host: a seat for each rank, and
 * pipes for each pair. They get it at a meeting, which is a socket with no file. The first to come
 * holds the meeting, and admits only the same user, with the right token. Nothing outlives them.
 */
#pragma once

#include "acl/acl_base.h"
#include "comm/pipe.h"
#include "comm/seat.h"

struct meeting_key {
    uint64_t name;     /* public */
    uint64_t token[2]; /* secret */
};

/* Takes the same time whatever the tokens are. */
static inline bool same_token(const struct meeting_key *a, const struct meeting_key *b)
{
    return !((a->token[0] ^ b->token[0]) | (a->token[1] ^ b->token[1]));
}

struct board {
    atomic_bool is_complete;   /* nobody else is expected, so the meeting can end */
    atomic_bool was_explained; /* some rank has printed why the communicator failed */
    atomic_bool was_warned;    /* of a likely deadlock */
    _Atomic uint32_t refusal;  /* 1 while a rank that does not fit writes the text, and then 2 */
    char refusal_text[400];
    struct seat seats[];
};

/* Holds the meeting until its board is complete. Codes are HCCL's. */
aclError board_open_meeting(const struct meeting_key *key);

/*
 * Maps the board, which has `*size` ranks afterwards even if this rank said otherwise. Without
 * `may_open`, somebody must be holding the meeting already.
 */
aclError board_join(const struct meeting_key *key, bool may_open, uint32_t *size,
                    struct board **out);
void board_unmap(struct board *board, uint32_t size);

struct pipe board_pipe(struct board *board, uint32_t size, enum lane lane, uint32_t from,
                       uint32_t to);
