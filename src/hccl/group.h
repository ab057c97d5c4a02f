/* The calls between HcclGroupStart and HcclGroupEnd. Outside a group, these act at once. */
#pragma once

#include "comm/operation.h"

/* Stores the handle in `*out` once all the ranks have come. It destroys `comm` if they do not. */
aclError group_await_ranks(struct communicator *comm, HcclComm *out);

aclError group_destroy(struct communicator *comm);

/* It takes the operation over, which may be NULL for want of memory. */
aclError group_submit(struct comm_operation *operation, struct stream *stream);

aclError group_send(struct communicator *comm, const HcclSendRecvItem *item, struct stream *stream);

bool group_is_open(void);
