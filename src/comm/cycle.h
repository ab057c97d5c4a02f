/* Ranks that wait for each other. Each publishes its own wait, and follows those of the others. */
#pragma once

#include "comm/operation.h"

/* For the runner of an operation that waits for the rank `awaited`. */
struct blockage blockage_of(const struct comm_operation *operation, const struct stream *stream,
                            uint32_t awaited, uint64_t wait);

struct cycle {
    uint64_t key; /* equal only for the same cycle of the same waits; 0 if there is none */
    enum certainty certainty; /* that nothing can break it */
};

/* From this rank's published wait. `text` gains a line for each rank. */
struct cycle cycle_find(const struct communicator *comm, char *text, size_t size);

/* "HcclBarrier, at main.c:7", and its communicator if that is not `comm`. */
void append_activity(const struct communicator *comm, const struct activity *activity, char *text,
                     size_t size);
