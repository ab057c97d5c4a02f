/* What the ranks of different hosts send each other. They must be machines of one byte order. */
#pragma once

#include "comm/board.h"

enum {
    MESSAGE_VERSION = 1,
    MESSAGE_MAX_DATA = 256 * 1024,
    REFUSAL_MAX = 256,
};

enum message_kind {
    MESSAGE_JOIN,    /* to a directory: a struct member; `position` members are known already */
    MESSAGE_MEMBER,  /* from it: the struct member of rank `from`, which is its entry `position` */
    MESSAGE_REFUSAL, /* from it: a sentence */
    MESSAGE_SEAT,    /* a struct profile, and `state` */
    MESSAGE_PIPE, /* any bytes from `position` on, and how many were `taken` from the other way */
    MESSAGE_KIND_COUNT
};

struct message {
    uint32_t version, kind;
    struct meeting_key key;
    uint32_t from, to;
    uint32_t lane, state;
    uint64_t position, taken;
};

/* Whether a header is whole, so that it says which communicator it is for. */
bool message_read(const void *header, size_t header_size, struct message *out);

/* What is wrong with it and a payload of `size` bytes, or NULL. */
const char *message_fault(const struct message *message, size_t size);
