#include "core/memory/sharing/wire.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

union one_file {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

socklen_t share_wire_address(uint32_t locator, struct sockaddr_un *address)
{
    /* The leading NUL keeps the name out of the file system. */
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "belay-%05x",
                          (unsigned)locator);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool share_wire_same_user(int socket, int *pid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *pid = peer.pid;
    return peer.uid == geteuid();
}

bool share_wire_send(int socket, const void *message, size_t size, int file)
{
    struct iovec body = {.iov_base = (void *)message, .iov_len = size};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    union one_file control = {.space = {0}};
    if (file >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof file);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &file, sizeof file);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t share_wire_receive(int socket, void *message, size_t size, int *file)
{
    struct iovec body = {.iov_base = message, .iov_len = size};
    union one_file control = {.space = {0}};
    struct msghdr packet = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(sizeof *file)};
    ssize_t length = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
    *file = -1;
    if (length >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof *file))
        memcpy(file, CMSG_DATA(&control.header), sizeof *file);
    return length;
}
