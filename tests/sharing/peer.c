#include "sharing/peer.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"

struct peer *peer_start(int device)
{
    static struct peer peers[4];
    static size_t started;
    assert_in_range(started, 0, 3);
    struct peer *peer = &peers[started++];

    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *arguments[] = {PEER_PROGRAM, NULL};
    assert_int_equal(posix_spawn(&peer->pid, PEER_PROGRAM, &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    peer->socket = ends[0];
    assert_int_equal(ask(peer, SET_DEVICE, (uint64_t)device), 0);
    return peer;
}

aclError ask(struct peer *peer, enum order order, uint64_t number)
{
    peer->last.order = order;
    peer->last.number = number;
    assert_int_equal(send(peer->socket, &peer->last, sizeof peer->last, MSG_NOSIGNAL),
                     sizeof peer->last);
    assert_int_equal(recv(peer->socket, &peer->last, sizeof peer->last, 0), sizeof peer->last);
    fputs(peer->last.error, stderr);
    return peer->last.result;
}

aclError ask_with_key(struct peer *peer, enum order order, uint64_t number, const char *key)
{
    snprintf(peer->last.key, sizeof peer->last.key, "%s", key);
    return ask(peer, order, number);
}

void peer_kill(struct peer *peer)
{
    siginfo_t info;
    assert_int_equal(kill(peer->pid, SIGKILL), 0);
    assert_int_equal(waitid(P_PID, (id_t)peer->pid, &info, WEXITED | WNOWAIT), 0);
}

void peer_dismiss(struct peer *peer)
{
    int status;
    close(peer->socket);
    assert_int_equal(waitpid(peer->pid, &status, 0), peer->pid);
    assert_int_equal(status, 0);
}
