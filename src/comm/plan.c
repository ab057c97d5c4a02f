#include "comm/plan.h"

enum {
    /* Up to this many bytes from each rank, one round with more data beats two with less. */
    ONE_ROUND_BYTES = 256 * 1024,
};

/* A buffer's blocks, in the order of the ranks. */
struct block_reader {
    const struct blocks *blocks;
    uint64_t packed;
};

static struct piece next_block(struct block_reader *reader, uint32_t rank)
{
    const struct blocks *blocks = reader->blocks;
    const uint64_t count =
        blocks->counts ? blocks->counts[rank * blocks->counts_stride] : blocks->count;
    const uint64_t place = blocks->places ? blocks->places[rank] : reader->packed;
    reader->packed += blocks->is_one_block ? 0 : count;
    if (!count)
        return (struct piece){0};
    return (struct piece){(const char *)blocks->base + place * blocks->element_size,
                          count * blocks->element_size, NULL};
}

static void add_moves(struct comm_operation *operation, uint32_t peer, struct piece sent,
                      struct piece received, bool is_folded)
{
    operation->moves[operation->move_count++] =
        (struct move){.peer = peer, .piece = sent, .is_outward = true};
    operation->moves[operation->move_count++] =
        (struct move){.peer = peer, .piece = received, .is_folded = is_folded};
}

/* The part of a buffer that one rank reduces for all. */
static struct piece slice(const struct blocks *whole, uint32_t rank, uint32_t size)
{
    const size_t bytes = whole->count * whole->element_size,
                 each = align_up(bytes / size + 1, PIPE_UNIT);
    const size_t begin = MIN(rank * each, bytes);
    return (struct piece){(const char *)whole->base + begin, MIN(each, bytes - begin), NULL};
}

/* Each rank reduces a slice, and then hands it to the others. */
static void plan_two_rounds(struct comm_operation *operation, const struct blocks *sent,
                            const struct blocks *received)
{
    const uint32_t rank = operation->comm->rank, size = operation->comm->size;
    operation->own = slice(sent, rank, size);
    operation->result = slice(received, rank, size);
    for (uint32_t peer = 0; peer < size; peer++) {
        if (peer != rank)
            add_moves(operation, peer, slice(sent, peer, size), operation->result, true);
    }
    operation->second_round = operation->move_count;
    for (uint32_t peer = 0; peer < size; peer++) {
        if (peer != rank)
            add_moves(operation, peer, operation->result, slice(received, peer, size), false);
    }
}

static bool passes(const struct signature *signature, uint32_t from, uint32_t to)
{
    switch (signature->kind) {
    case KIND_REDUCE: return to == signature->root;
    case KIND_BROADCAST: return from == signature->root && to != from;
    case KIND_SCATTER: return from == signature->root;
    default: return true;
    }
}

static void plan_one_round(struct comm_operation *operation, const struct blocks *sent,
                           const struct blocks *received)
{
    const uint32_t rank = operation->comm->rank;
    struct block_reader sending = {sent, 0}, receiving = {received, 0};
    for (uint32_t peer = 0; peer < operation->comm->size; peer++) {
        struct piece out = next_block(&sending, peer), in = next_block(&receiving, peer);
        if (!passes(&operation->signature, rank, peer))
            out = (struct piece){0};
        if (!passes(&operation->signature, peer, rank))
            in = (struct piece){0};
        if (peer == rank) {
            operation->own = out;
            operation->result = in;
        } else {
            add_moves(operation, peer, out, in, operation->reduces);
        }
    }
    operation->second_round = operation->move_count;
}

struct comm_operation *plan_collective(struct communicator *comm, struct signature signature,
                                       const struct blocks *sent, const struct blocks *received)
{
    const bool has_two_rounds = signature.kind == KIND_ALL_REDUCE && comm->size > 2 &&
                                sent->count * sent->element_size > ONE_ROUND_BYTES / comm->size;
    struct comm_operation *operation =
        comm_operation_new(comm, signature, (has_two_rounds ? 4 : 2) * (comm->size - 1));
    if (!operation)
        return NULL;
    operation->reduces = kind_traits(signature.kind) & HAS_REDUCTION;
    (has_two_rounds ? plan_two_rounds : plan_one_round)(operation, sent, received);
    return operation;
}

struct comm_operation *plan_sends(struct communicator *comm, const HcclSendRecvItem *items,
                                  uint32_t count)
{
    struct comm_operation *operation = comm_operation_new(
        comm, count == 1 ? item_signature(items) : (struct signature){.kind = KIND_BATCH}, count);
    if (!operation)
        return NULL;
    for (const HcclSendRecvItem *item = items; item < items + count; item++) {
        const bool is_outward = item->sendRecvType == HCCL_SEND;
        if (item->count)
            operation->moves[operation->move_count++] = (struct move){
                .signature = {.kind = KIND_SEND,
                              .count = item->count,
                              .type = item->dataType,
                              .root = is_outward ? item->remoteRank : comm->rank},
                .piece = {item->buf, item->count * element_type(item->dataType).size, NULL},
                .peer = item->remoteRank,
                .is_outward = is_outward,
            };
    }
    operation->second_round = operation->move_count;
    return operation;
}
