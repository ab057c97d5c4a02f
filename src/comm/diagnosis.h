/* Why an operation cannot end, in the user's words. For the stream's runner. */
#pragma once

#include "comm/operation.h"
#include "comm/ranks.h"

struct diagnosis {
    HcclResult code; /* HCCL_SUCCESS if there is no trouble */
    char text[FAILURE_TEXT_SIZE];
};

/* Those that have not begun the operation, or if all have, those that have not finished it. */
struct ranks awaited_ranks(const struct comm_operation *operation);

/* Whether a peer will take no further part. If so, `text` gains "rank 2 has ...". */
bool explain_departure(const struct communicator *comm, uint32_t peer, char *text, size_t size);

/* Looks whether an awaited peer has failed or gone. It is cheap until the wait has lasted. */
void diagnose_peers(const struct comm_operation *operation, struct diagnosis *out);

/*
 * These return success if the task is to park. Otherwise they have failed the task and the
 * communicator. `peers` is from before the exchange that stalled.
 */
aclError diagnose_stall(struct comm_operation *operation, const struct task *task,
                        struct stream *stream, struct diagnosis *peers);
aclError diagnose_dispute(struct comm_operation *operation, const struct task *task,
                          struct stream *stream);

/* Fails the task as its communicator has failed. */
aclError diagnosis_repeat_failure(struct communicator *comm, struct stream *stream);

/* The operation has moved on, or is over. */
void diagnosis_forget(struct comm_operation *operation);
