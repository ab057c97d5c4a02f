/* What an HcclRootInfo holds. */
#pragma once

#include "comm/communicator.h"

struct root_info {
    uint64_t checksum; /* of all that follows */
    uint64_t version;
    struct meeting_key key;
    uint64_t host;
    struct sockaddr_storage directory; /* all zeros if other hosts cannot come */
    char why_not[160];
};

void root_info_write(struct root_info info, HcclRootInfo *out);
aclError root_info_read(const HcclRootInfo *bytes, struct root_info *out);
