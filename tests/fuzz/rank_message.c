/* Any bytes, as root info or as a message from another host, are within limits or refused. */
#include <assert.h>
#include <string.h>

#include "comm/message.h"
#include "hccl/root_info.h"

static void read_as_root_info(const uint8_t *data, size_t size)
{
    HcclRootInfo bytes = {{0}};
    struct root_info info;
    memcpy(&bytes, data, MIN(size, sizeof(bytes)));
    if (root_info_read(&bytes, &info))
        root_info_write(info, &bytes); /* which mends the checksum */
    if (!root_info_read(&bytes, &info))
        assert(memchr(info.why_not, 0, sizeof(info.why_not)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message message;
    const size_t header_size = MIN(size, sizeof(message)), rest = size - header_size;
    if (message_read(data, header_size, &message) && !message_fault(&message, rest)) {
        assert(message.lane < LANE_COUNT && message.from < COMM_MAX_RANKS &&
               rest <= MESSAGE_MAX_DATA);
        assert(message.kind != MESSAGE_SEAT || rest == sizeof(struct profile));
        assert(message.kind > MESSAGE_MEMBER || rest == sizeof(struct member));
    }
    read_as_root_info(data, size);
    return 0;
}
