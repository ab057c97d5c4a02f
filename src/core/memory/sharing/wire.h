/* What importers and exporters say to each other. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "core/memory/sharing/share.h"

/* Covers these messages and the layout of shared events and notifies. In every version, both
 * messages begin with the version. */
enum {
    SHARE_WIRE_VERSION = 2
};

enum share_verb {
    SHARE_BORROW,
    SHARE_RETURN
};

struct share_request {
    uint32_t version;
    uint16_t verb, kind;
    uint64_t secret[2]; /* SHARE_BORROW */
    uint64_t lease;     /* SHARE_RETURN, which gets no reply */
};

/* With SHARE_OK, the memory file comes along. */
struct share_reply {
    uint32_t version;
    uint32_t status;
    uint64_t lease;
    uint64_t offset;
    struct share_terms terms;
};

/* Returns the length of the address. */
socklen_t share_wire_address(uint32_t locator, struct sockaddr_un *address);

/* Whether the other end of the socket belongs to this process's user. */
bool share_wire_same_user(int socket, int *pid);

/* Sends a message, and `file` unless that is -1. Never blocks. */
bool share_wire_send(int socket, const void *message, size_t size, int file);

/* As recv. `*file` is the file that came along, or -1. */
ssize_t share_wire_receive(int socket, void *message, size_t size, int *file);
