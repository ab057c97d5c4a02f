/*
 * Messages between processes on different hosts, through UCX, which is loaded on first use. Those
 * sent through one endpoint arrive in order. The caller lets one thread in at a time.
 */
#pragma once

#include "comm/interface.h"
#include "comm/seat.h"
#include "core/process/object.h"

struct endpoint;

/* Nothing that it is given outlives the call. `sender` is for replies, and may be NULL. */
typedef void ucx_receiver(const void *header, size_t header_size, const void *payload, size_t size,
                          struct endpoint *sender);

/* Returns NULL, or else why it cannot start. Only the first call that succeeds counts. */
const char *ucx_start(const struct interface *interface, ucx_receiver *receiver);

/* Of this process; all zeros before the start. */
const uint8_t *ucx_address(void);

/* Accepts connections there for good. Port 0 becomes a free one. Returns as ucx_start does. */
const char *ucx_listen(struct sockaddr_storage *address);

/* These return NULL for want of memory. The first shares one working endpoint for each process. */
struct endpoint *ucx_reach(const uint8_t address[static NETWORK_ADDRESS_SIZE]);
struct endpoint *ucx_dial(const struct sockaddr_storage *listener);
void ucx_hang_up(struct endpoint *dialled);

/* NULL while it works. */
const char *ucx_failure(const struct endpoint *endpoint);

/* With an `owner`, which it retains meanwhile, the payload is not copied. Failures are kept. */
void ucx_send(struct endpoint *endpoint, const void *header, size_t header_size,
              const void *payload, size_t size, struct object *owner);

/* Delivers what has come and sends what is due. Returns a descriptor to sleep on, or -1 to repeat.
 */
int ucx_progress(void);

/* Makes that descriptor readable. Any thread may call it at any time after the start. */
void ucx_wake(void);
