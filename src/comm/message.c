#include "comm/message.h"

#include <string.h>

static const struct {
    size_t least, most;
} payloads[MESSAGE_KIND_COUNT] = {
    [MESSAGE_JOIN] = {sizeof(struct member), sizeof(struct member)},
    [MESSAGE_MEMBER] = {sizeof(struct member), sizeof(struct member)},
    [MESSAGE_REFUSAL] = {1, REFUSAL_MAX},
    [MESSAGE_SEAT] = {sizeof(struct profile), sizeof(struct profile)},
    [MESSAGE_PIPE] = {0, MESSAGE_MAX_DATA},
};

bool message_read(const void *header, size_t header_size, struct message *out)
{
    if (header_size == sizeof(*out))
        memcpy(out, header, sizeof(*out));
    return header_size == sizeof(*out);
}

const char *message_fault(const struct message *message, size_t size)
{
    if (message->version != MESSAGE_VERSION)
        return "is from a different release of Belay";
    if (message->kind >= MESSAGE_KIND_COUNT || message->lane >= LANE_COUNT ||
        message->state > RANK_FAILED || message->from >= COMM_MAX_RANKS ||
        message->to >= COMM_MAX_RANKS)
        return "has a field that is out of range";
    if (size < payloads[message->kind].least || (message->kind == MESSAGE_PIPE && size % PIPE_UNIT))
        return "is truncated";
    return size > payloads[message->kind].most ? "is too long" : NULL;
}
