#include "comm/exchange.h"

#include <string.h>

#include "tensor/combine.h"

enum {
    /* A peer can start on one stride while the next is being written. */
    STRIDE = 256 * 1024,
};

_Static_assert(sizeof(struct header) == PIPE_UNIT, "a header must not straddle a ring's end");

void exchange_reset(struct comm_operation *operation)
{
    operation->is_agreed = false;
    operation->own_done = operation->first_move = 0;
    for (struct move *move = operation->moves; move < operation->moves + operation->move_count;
         move++) {
        move->has_header = move->is_over = false;
        move->done = 0;
    }
}

static struct pipe pipe_of(const struct comm_operation *operation, const struct move *move)
{
    return peer_pipe(operation->comm, move->peer, operation_lane(operation), move->is_outward);
}

const char *move_dispute(const struct comm_operation *operation, const struct move *move)
{
    if (move->is_outward || !move->has_header)
        return NULL;
    const char *difference = signature_difference(&move->signature, &move->received.signature);
    if (difference)
        return difference;
    if (move->received.bytes != move->piece.bytes)
        return "count";
    return move->received.buffer_mebibytes != operation->comm->settings.buffer_mebibytes
               ? "buffer size"
               : NULL;
}

/* Each of the next functions returns whether it changed its pipe. */

static bool pass_header(const struct comm_operation *operation, struct move *move, struct pipe pipe)
{
    const struct pipe_span span = move->is_outward ? pipe_room(pipe) : pipe_content(pipe);
    if (move->has_header || span.size < sizeof(struct header))
        return false;
    if (move->is_outward) {
        const struct header header = {move->signature, move->piece.bytes, operation->serial,
                                      operation->comm->settings.buffer_mebibytes};
        memcpy(span.bytes, &header, sizeof(header));
        pipe_commit(pipe, sizeof(header));
    } else {
        memcpy(&move->received, span.bytes, sizeof(move->received));
        /* A send is over once its pipe is empty, so one that is refused must stay there. */
        move->has_header = true;
        if (operation_lane(operation) == LANE_PAIR && move_dispute(operation, move))
            return true;
        pipe_consume(pipe, sizeof(move->received));
    }
    move->has_header = true;
    return true;
}

static bool pass_data(struct move *move, struct pipe pipe)
{
    const struct pipe_span span = move->is_outward ? pipe_room(pipe) : pipe_content(pipe);
    const size_t size = MIN(MIN(span.size, STRIDE), move->piece.bytes - move->done);
    if (!size)
        return false;
    if (move->is_outward) {
        memcpy(span.bytes, move->piece.view + move->done, size);
        pipe_commit(pipe, size);
    } else {
        memcpy(move->piece.view + move->done, span.bytes, size);
        pipe_consume(pipe, size);
    }
    move->done += size;
    return true;
}

/*
 * A send holds its stream until it is received. Data for another host is in this process until
 * then, and would be lost if it exited.
 */
static bool awaits_receipt(const struct comm_operation *operation, const struct move *move,
                           struct pipe pipe)
{
    const struct communicator *comm = operation->comm;
    if (!move->is_outward || pipe_is_empty(pipe))
        return false;
    return operation_lane(operation) == LANE_PAIR ||
           (comm->peers[move->peer].remote && peer_seat(comm, move->peer)->state == RANK_PRESENT);
}

/* The items of a batch that share a pipe go one after another. */
static bool is_next_in_pipe(const struct comm_operation *operation, const struct move *move)
{
    for (const struct move *earlier = operation->moves;
         operation_lane(operation) == LANE_PAIR && earlier < move; earlier++) {
        if (!earlier->is_over && earlier->peer == move->peer &&
            earlier->is_outward == move->is_outward)
            return false;
    }
    return true;
}

static bool advance_move(struct comm_operation *operation, struct move *move)
{
    if (move->is_over || peer_seat(operation->comm, move->peer)->state == RANK_ABSENT ||
        !is_next_in_pipe(operation, move))
        return false;
    const struct pipe pipe = pipe_of(operation, move);
    bool changed = pass_header(operation, move, pipe);
    const bool may_store = (operation->is_agreed || operation_lane(operation) == LANE_PAIR) &&
                           !move_dispute(operation, move);
    const bool may_pass = move->has_header && (move->is_outward || may_store);
    if (may_pass && !move->is_folded)
        changed |= pass_data(move, pipe);
    if (changed)
        peer_notify(operation->comm, move->peer);
    move->is_over =
        may_pass && move->done == move->piece.bytes && !awaits_receipt(operation, move, pipe);
    return changed || move->is_over;
}

static enum combination combination_of(uint32_t reduction)
{
    static const enum combination combinations[] = {COMBINE_SUM, COMBINE_PRODUCT, COMBINE_MAX,
                                                    COMBINE_MIN};
    return combinations[reduction];
}

/* Reduces what has come from every peer, in the order of the ranks. */
static bool fold(struct comm_operation *operation)
{
    const struct communicator *comm = operation->comm;
    struct move *const end = operation->moves + round_end(operation);
    const size_t done = operation->own_done;
    size_t size = MIN(operation->result.bytes - done, STRIDE);
    const void *terms[comm->size];
    terms[comm->rank] = operation->own.view + done;
    for (const struct move *move = operation->moves; move < end; move++) {
        if (move->is_folded) {
            const struct pipe_span span = pipe_content(pipe_of(operation, move));
            terms[move->peer] = span.bytes;
            size = MIN(size, span.size);
        } else if (move->done < move->piece.bytes) {
            /* In place, the result must not overwrite what has yet to be sent. */
            size = MIN(size, move->done - MIN(done, move->done));
        }
    }
    if (!size)
        return false;

    const struct element_type type = element_type(operation->signature.type);
    combine_all(combination_of(operation->signature.reduction), type.dtype,
                operation->result.view + done, terms, comm->size, size / type.size);
    operation->own_done += size;
    for (struct move *move = operation->moves; move < end; move++) {
        if (move->is_folded) {
            move->done += size;
            pipe_consume(pipe_of(operation, move), size);
            peer_notify(operation->comm, move->peer);
        }
    }
    return true;
}

static bool advance_own_share(struct comm_operation *operation)
{
    if (!operation->is_agreed || operation->own_done == operation->result.bytes)
        return false;
    if (operation->reduces)
        return fold(operation);
    if (operation->result.view != operation->own.view)
        memmove(operation->result.view, operation->own.view, operation->result.bytes);
    operation->own_done = operation->result.bytes;
    return true;
}

enum exchange_result exchange_advance(struct comm_operation *operation)
{
    const uint32_t end = round_end(operation);
    bool moved = false, is_over = true, has_headers = true, is_disputed = false;
    for (struct move *move = &operation->moves[operation->first_move];
         move < &operation->moves[end]; move++) {
        moved |= advance_move(operation, move);
        is_over &= move->is_over;
        has_headers &= move->has_header;
        is_disputed |= move_dispute(operation, move) != NULL;
    }
    if (is_disputed && (has_headers || operation_lane(operation) == LANE_PAIR))
        return EXCHANGE_DISPUTED;
    moved |= has_headers && !operation->is_agreed;
    operation->is_agreed |= has_headers;
    moved |= advance_own_share(operation);
    if (!is_over || operation->own_done < operation->result.bytes)
        return moved ? EXCHANGE_MOVED : EXCHANGE_STALLED;
    operation->first_move = end;
    return end == operation->move_count ? EXCHANGE_OVER : EXCHANGE_MOVED;
}
