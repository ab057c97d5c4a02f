/*
 * An operation is a list of moves, each a message to or from one peer. In a collective every rank
 * sends every other a message, if only an empty one, so all see all the headers before any data is
 * stored, and all reach one verdict on whether they agree.
 */
#pragma once

#include "comm/communicator.h"

/* Goes before each message. */
struct header {
    _Alignas(PIPE_UNIT) struct signature signature;
    uint64_t bytes;
    uint64_t serial; /* of the sender's operation */
    uint32_t buffer_mebibytes;
};

/* Some of the program's device memory. */
struct piece {
    const char *address;
    size_t bytes;
    char *view; /* where the device sees it, found each time the task runs */
};

struct move {
    struct signature signature; /* that is sent, or expected */
    struct piece piece;
    uint32_t peer;
    bool is_outward;
    bool is_folded; /* it is reduced into the operation's `result`, and its piece has no address */

    /* Progress. */
    size_t done;
    bool has_header, is_over;
    struct header received;
};

struct comm_operation {
    struct communicator *comm; /* retained */
    struct signature signature;
    uint64_t serial; /* counts this process's operations */
    bool is_stored;  /* in a model, so it may run many times */
    bool has_run;
    atomic_bool is_stalled;

    /* Under the communicator's mutex. */
    struct list link;
    const struct stream *stream; /* only to be compared */
    bool has_begun;

    /* This rank's own share: `own` is copied to `result`, or reduced with the folded moves. */
    struct piece own, result;
    bool reduces;

    /* Progress. */
    bool is_agreed;
    size_t own_done;
    uint32_t first_move;          /* of the current round */
    struct wait_history *history; /* see diagnosis.c */

    /* The moves from `second_round` on begin when the others are over. */
    uint32_t move_count, second_round;
    struct move moves[];
};

static inline enum lane operation_lane(const struct comm_operation *operation)
{
    return operation->signature.kind >= KIND_SEND ? LANE_PAIR : LANE_COLLECTIVE;
}

/* One past the last move of the current round. */
static inline uint32_t round_end(const struct comm_operation *operation)
{
    return operation->first_move < operation->second_round ? operation->second_round
                                                           : operation->move_count;
}

/* With room for `most_moves`; NULL if the host is out of memory. */
struct comm_operation *comm_operation_new(struct communicator *comm, struct signature signature,
                                          uint32_t most_moves);
void comm_operation_free(struct comm_operation *operation);

/* Numbers it and hands it to the stream. It takes the operation over, even if it fails. */
aclError comm_operation_submit(struct comm_operation *operation, struct stream *stream);

/* Notes, for the others to explain a wait by, a call that has no elements and so takes no part. */
void comm_operation_note_skipped(struct communicator *comm, struct signature signature);
