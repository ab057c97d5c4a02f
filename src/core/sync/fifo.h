/* Bounded queues of messages, which channels and queues are made of, and routes between them. */
#pragma once

#include "acl/acl_rt.h"
#include "base/list.h"
#include "base/sync.h"

enum {
    FIFO_MIN_CAPACITY = 2,
    FIFO_MAX_CAPACITY = 8192,
    FIFO_NAME_SIZE = 128,
};

/* One allocation, which free releases. */
struct message {
    struct list link;
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

/* Its owner keeps it alive under every call. */
struct fifo {
    char label[FIFO_NAME_SIZE + 16]; /* "queue 3" */
    size_t capacity;
    struct list messages;
    _Atomic size_t count;
    atomic_bool closed;
};

/* Zeroed only as far as the header. NULL when memory is exhausted. */
struct message *message_create(size_t size);

void fifo_init(struct fifo *fifo, size_t capacity);

/* Timeouts are in milliseconds; -1 waits for ever. A put always takes over the message. */
aclError fifo_put(struct fifo *fifo, struct message *message, int32_t timeout);
aclError fifo_take(struct fifo *fifo, int32_t timeout, struct message **out);

/* Undoes a take. */
void fifo_put_back(struct fifo *fifo, struct message *message);

void fifo_clear(struct fifo *fifo);

/* Fails every wait, now and from now on. */
void fifo_close(struct fifo *fifo);

/* A message moves from a source when all its destinations have room, and each gets a copy. */
struct route {
    struct fifo *source, *destination;
};

/* All of them or none. One that exists is left as it is; one that would close a cycle fails. */
aclError routes_add(const struct route *routes, size_t count);
void routes_remove(const struct route *routes, size_t count);

/* `visit` must not call into this file. Stops at its first failure. */
aclError routes_for_each(aclError (*visit)(struct route route, void *argument), void *argument);
