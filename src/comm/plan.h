/* From a call's arguments, which have been checked, to the moves of an operation. */
#pragma once

#include "comm/operation.h"

/* A buffer with a block for each rank. Sizes and places are in elements. */
struct blocks {
    const void *base;
    size_t element_size;
    uint64_t count;         /* of each block, unless there are `counts` */
    bool is_one_block;      /* all the blocks are the same one, at `base` */
    const uint64_t *counts; /* of block i at i * `counts_stride` */
    size_t counts_stride;
    const uint64_t *places; /* without them, the blocks are packed */
};

/*
 * Rank i's block j of `sent` goes to rank j: into block i of `received`, or if the signature has a
 * reduction, into the one reduced block. With a root, only the root sends or receives.
 * Both return NULL if the host is out of memory.
 */
struct comm_operation *plan_collective(struct communicator *comm, struct signature signature,
                                       const struct blocks *sent, const struct blocks *received);

struct comm_operation *plan_sends(struct communicator *comm, const HcclSendRecvItem *items,
                                  uint32_t count);
