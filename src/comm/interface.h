/* The network interface that the user has named. Without one, Belay listens on none. */
#pragma once

#include <net/if.h>
#include <sys/socket.h>

#include "acl/acl_base.h"

struct interface {
    char name[IF_NAMESIZE]; /* empty if none is named */
    struct sockaddr_storage address;
};

/* By HCCL_IF_IP, or else HCCL_SOCKET_IFNAME and HCCL_SOCKET_FAMILY. Codes are HCCL's. */
aclError interface_find(struct interface *out);

/* A numeric IPv4 or IPv6 address, with port 0. */
bool address_parse(const char *text, struct sockaddr_storage *out);
void address_set_port(struct sockaddr_storage *address, uint16_t port);
