/*
 * Ranks on other hosts. For each, a communicator keeps a private copy of its seat and of their
 * pipes, and one thread of the process keeps those up to date. Codes are HCCL's. But for the first,
 * the functions do nothing for a communicator that does not use the network.
 */
#pragma once

#include "comm/communicator.h"

/*
 * Tells ranks on other hosts that show this key where the others are, at `port` of the interface,
 * or any port for 0. Returns NULL, or else why it cannot.
 */
const char *network_open_directory(const struct meeting_key *key, const struct interface *interface,
                                   uint16_t port, struct sockaddr_storage *out);

/* In this order: before the seat is taken, for its member, after it is filled, and at the end. */
aclError network_prepare(struct communicator *comm, const struct comm_request *request);
void network_copy_address(const struct communicator *comm,
                          uint8_t address[static NETWORK_ADDRESS_SIZE]);
void network_join(struct communicator *comm);
void network_leave(struct communicator *comm);
void network_free(struct communicator *comm);

struct seat *remote_seat(struct remote *remote);
struct pipe remote_pipe(struct remote *remote, enum lane lane, bool outward);

void network_send_pipes(struct communicator *comm, struct remote *remote);
void network_send_seat(struct communicator *comm);
