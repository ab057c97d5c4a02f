/* A second process that does as it is told. It has one device, stream, buffer, event and notify. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "acl/acl.h"

#define SHARED_SIZE ((size_t)2 << 20)

/* After each: what `number` means. */
enum order {
    SET_DEVICE,   /* the device */
    BECOME_USER,  /* the uid */
    EXPORT_BLOCK, /* flags */
    IMPORT_BLOCK, /* flags */
    CLOSE_BLOCK,
    IMPORT_HANDLE,  /* the shareable handle, or 0 for the FABRIC one in `key`; maps it */
    LIST_ON_HANDLE, /* the shareable handle */
    FILL,           /* the byte */
    QUEUE_FILL,     /* the byte */
    READ_LAST_BYTE, /* the result is the byte */
    HOLD,           /* what is queued from now on waits for RELEASE */
    RELEASE,
    SYNCHRONIZE,
    EXPORT_EVENT,
    OPEN_EVENT,
    RECORD_EVENT,
    WAIT_EVENT,
    IMPORT_NOTIFY, /* flags */
    RECORD_NOTIFY,
    WAIT_NOTIFY,
};

struct message {
    enum order order;
    aclError result;
    uint64_t number;
    char key[128];
    char error[1024];
};

struct peer {
    int32_t pid;
    int socket;
    struct message last; /* its key goes with each order, and comes back with each answer */
};

struct peer *peer_start(int device);
aclError ask(struct peer *peer, enum order order, uint64_t number);
aclError ask_with_key(struct peer *peer, enum order order, uint64_t number, const char *key);

/* Returns once it is dead, but leaves it unreaped. */
void peer_kill(struct peer *peer);

/* It exits without tidying up. */
void peer_dismiss(struct peer *peer);
