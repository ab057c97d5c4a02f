/* Carrying out an operation, as far as it can go without waiting. */
#pragma once

#include "comm/operation.h"

enum exchange_result {
    EXCHANGE_STALLED,
    EXCHANGE_MOVED,
    EXCHANGE_OVER,
    EXCHANGE_DISPUTED, /* a header is not as expected, and none of that message has been stored */
};

/* Before each run of the operation. */
void exchange_reset(struct comm_operation *operation);

/* Every piece must have its view. */
enum exchange_result exchange_advance(struct comm_operation *operation);

/* What a move's header differs in from the one expected, or NULL. */
const char *move_dispute(const struct comm_operation *operation, const struct move *move);
