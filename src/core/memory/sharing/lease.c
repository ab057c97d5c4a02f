/* The importer: one connection to each exporter, open for as long as a lease needs it. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"
#include "core/memory/pages.h"
#include "core/memory/sharing/wire.h"
#include "core/process/error.h"

/* An exporter answers within microseconds unless it is stopped, or has run out of descriptors. */
enum {
    ANSWER_SECONDS = 10
};

struct share_link {
    struct list link;
    uint32_t locator;
    struct kept_fd socket;
    unsigned users;             /* leases and calls in progress; under `lock` */
    atomic_bool broken;         /* a reply may be missing or late, so ask nothing more */
    pthread_mutex_t exchanging; /* held from a request to its reply */

    /* News that has yet to be passed on. Under `exchanging`. */
    uint64_t *withdrawn;
    size_t withdrawn_count;
    bool has_ended;
};

/* Taken after the memory lock, and never held across a wait. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list links = LIST_INIT(links);
static pthread_once_t fork_once = PTHREAD_ONCE_INIT;

/* A forked child that kept the sockets would keep its dead parent's leases running. */
static void close_in_child(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    list_for_each (struct share_link, link, &links, link)
        kept_fd_close(&link->socket);
    pthread_mutex_unlock(&lock);
}

static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
}

/* Returns the socket, or -1 with errno set. */
static int connect_to(uint32_t locator)
{
    int peer = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (peer < 0)
        return -1;
    struct sockaddr_un address;
    socklen_t length = share_wire_address(locator, &address);
    int pid;
    int error = connect(peer, (struct sockaddr *)&address, length) != 0 ? errno
                : share_wire_same_user(peer, &pid)                      ? 0
                                                                        : EACCES;
    if (!error)
        return peer;
    close(peer);
    errno = error;
    return -1;
}

static struct share_link *open_link_locked(uint32_t locator)
{
    list_for_each (struct share_link, link, &links, link)
        if (link->locator == locator && !link->broken && kept_fd_get(&link->socket) >= 0)
            return link;
    struct share_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->socket = kept_fd_take(connect_to(locator));
    if (!link->socket.inode) {
        free(link);
        return NULL;
    }
    link->locator = locator;
    pthread_mutex_init(&link->exchanging, NULL);
    list_append(&links, &link->link);
    return link;
}

static void leave(struct share_link *link)
{
    pthread_mutex_lock(&lock);
    if (--link->users == 0) {
        list_remove(&link->link);
        kept_fd_close(&link->socket);
        pthread_mutex_destroy(&link->exchanging);
        free(link->withdrawn);
        free(link);
    }
    pthread_mutex_unlock(&lock);
}

static bool await(int socket, short events, uint64_t deadline)
{
    for (uint64_t now = clock_now(); now < deadline; now = clock_now()) {
        struct pollfd wanted = {.fd = socket, .events = events};
        if (poll(&wanted, 1, (int)((deadline - now) / MILLISECOND) + 1) > 0)
            return true;
    }
    return false;
}

/* Without the memory to keep it, the lease goes on as if it had not been withdrawn. */
static void keep_news(struct share_link *link, uint64_t lease)
{
    uint64_t *grown = reallocarray(link->withdrawn, link->withdrawn_count + 1, sizeof *grown);
    if (!grown)
        return;
    link->withdrawn = grown;
    grown[link->withdrawn_count++] = lease;
}

/* An exporter lets its queued work finish before it answers, which may take any time. */
static bool await_answer(int socket)
{
    int pid = 0;
    clockid_t clock;
    bool has_clock = share_wire_same_user(socket, &pid) && pid && !clock_getcpuclockid(pid, &clock);
    for (;;) {
        uint64_t cpu_time = has_clock ? clock_read(clock) : 0;
        if (await(socket, POLLIN, deadline_after(ANSWER_SECONDS * SECOND)))
            return true;
        if (!has_clock || clock_read(clock) < cpu_time + 100 * MILLISECOND)
            return false;
    }
}

/* Returns an errno value. */
static int exchange(struct share_link *link, const struct share_request *request,
                    struct share_reply *reply, int *file)
{
    int socket = kept_fd_get(&link->socket);
    if (socket < 0)
        return EBADF;
    if (!await(socket, POLLOUT, deadline_after(ANSWER_SECONDS * SECOND)))
        return ETIMEDOUT;
    if (!share_wire_send(socket, request, sizeof *request, -1))
        return ECONNREFUSED;
    for (;;) {
        if (!await_answer(socket))
            return ETIMEDOUT;
        if (share_wire_receive(socket, reply, sizeof *reply, file) <= 0)
            return ECONNREFUSED;
        if (reply->status != SHARE_WITHDRAWN)
            break;
        keep_news(link, reply->lease);
    }
    if (reply->version != SHARE_WIRE_VERSION)
        reply->status = SHARE_OTHER_VERSION;
    return 0;
}

static aclError explain_silence(int error, aclError if_unknown)
{
    const aclError code = ACL_ERROR_RT_DRV_INTERNAL_ERROR;
    switch (error) {
    case ECONNREFUSED:
        return fail(if_unknown, "no process offers this key: it is wrong, or its exporter has "
                                "ended, or runs in another network namespace");
    case EACCES: return fail(code, "the exporter belongs to another user");
    case ETIMEDOUT:
        return fail(code,
                    "the exporter did not answer within %d seconds: it is stopped, or has run out "
                    "of memory or file descriptors",
                    ANSWER_SECONDS);
    default: return fail(code, "cannot reach the exporter: %s", pages_explain(error));
    }
}

static aclError explain_refusal(uint32_t status, aclError if_unknown)
{
    const aclError code = ACL_ERROR_RT_DRV_INTERNAL_ERROR;
    switch (status) {
    case SHARE_UNKNOWN:
        return fail(if_unknown, "the exporter does not know this key: it is wrong, is for another "
                                "kind of object, or has been closed");
    case SHARE_NOT_LISTED:
        return fail(code,
                    "this process (pid %d) is not on the exporter's whitelist; the exporter must "
                    "list the value of aclrtDeviceGetBareTgid before the import",
                    getpid());
    case SHARE_OTHER_VERSION:
        return fail(code, "the exporter runs a version of Belay that this one cannot share with");
    default: return fail(code, "the exporter has run out of memory");
    }
}

aclError share_import(enum share_kind kind, const struct share_key *key, aclError if_unknown,
                      struct share_lease *lease)
{
    pthread_once(&fork_once, prepare_for_fork);
    pthread_mutex_lock(&lock);
    struct share_link *link = open_link_locked(key->locator);
    int error = errno;
    if (link)
        link->users++;
    pthread_mutex_unlock(&lock);
    if (!link)
        return explain_silence(error, if_unknown);

    struct share_request request = {.version = SHARE_WIRE_VERSION,
                                    .verb = SHARE_BORROW,
                                    .kind = (uint16_t)kind,
                                    .secret = {key->secret[0], key->secret[1]}};
    struct share_reply reply = {0};
    int file = -1;
    pthread_mutex_lock(&link->exchanging);
    error = link->broken ? ETIMEDOUT : exchange(link, &request, &reply, &file);
    link->broken = error != 0;
    pthread_mutex_unlock(&link->exchanging);

    if (error || reply.status != SHARE_OK) {
        if (file >= 0)
            close(file);
        leave(link);
        return error ? explain_silence(error, if_unknown)
                     : explain_refusal(reply.status, if_unknown);
    }
    *lease = (struct share_lease){link, reply.lease, kept_fd_take(file), reply.offset, reply.terms};
    if (file >= 0)
        return ACL_SUCCESS;
    share_lease_return(lease);
    return explain_silence(EMFILE, if_unknown);
}

void share_lease_return(const struct share_lease *lease)
{
    /* If the message is lost, the lease ends with the connection. */
    struct share_request request = {
        .version = SHARE_WIRE_VERSION, .verb = SHARE_RETURN, .lease = lease->id};
    share_wire_send(kept_fd_get(&lease->link->socket), &request, sizeof request, -1);
    leave(lease->link);
}

static void read_news(struct share_link *link)
{
    struct share_reply news;
    ssize_t length;
    int socket = kept_fd_get(&link->socket);
    while ((length = recv(socket, &news, sizeof news, MSG_DONTWAIT)) == sizeof news)
        if (news.status == SHARE_WITHDRAWN)
            keep_news(link, news.lease);
    link->has_ended = length == 0 || (length < 0 && errno == ECONNRESET);
    if (link->has_ended)
        keep_news(link, SHARE_EVERY_LEASE);
}

void share_collect_withdrawals(void (*withdraw)(const struct share_link *link, uint64_t id))
{
    pthread_mutex_lock(&lock);
    list_for_each (struct share_link, link, &links, link) {
        if (pthread_mutex_trylock(&link->exchanging) != 0)
            continue;
        if (!link->has_ended)
            read_news(link);
        while (link->withdrawn_count)
            withdraw(link, link->withdrawn[--link->withdrawn_count]);
        pthread_mutex_unlock(&link->exchanging);
    }
    pthread_mutex_unlock(&lock);
}

bool share_exporter_answers(const struct share_key *key)
{
    int peer = connect_to(key->locator);
    if (peer >= 0)
        close(peer);
    return peer >= 0;
}
