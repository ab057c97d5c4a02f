/* The exporter: its table of offers, and the thread that answers importers. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/kept_fd.h"
#include "base/list.h"
#include "base/sync.h"
#include "core/memory/arena.h"
#include "core/memory/lifetime.h"
#include "core/memory/sharing/process_identity.h"
#include "core/memory/sharing/wire.h"
#include "core/process/error.h"
#include "core/stream/epoch.h"
#include "core/stream/holdback.h"

struct entry {
    struct list link;
    struct share_offer offer; /* holds its region */
    struct share_key key;
    process_identity *whitelist;
    size_t whitelist_count;
};

struct loan {
    struct list link;
    uint64_t lease;
    struct region *region;     /* held */
    const struct entry *entry; /* NULL once that has been revoked */
};

struct importer {
    struct list link;
    struct kept_fd socket;
    process_identity process;
    struct list loans;
};

/* Taken before the memory lock, and never held across a wait. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct list exports, importers;
    struct kept_fd listener; /* none until the first export */
    uint32_t locator;
    uint64_t last_lease;
} server = {.exports = LIST_INIT(server.exports), .importers = LIST_INIT(server.importers)};

static struct entry *find_locked(enum share_kind kind, const struct share_key *key)
{
    list_for_each (struct entry, entry, &server.exports, link)
        if (entry->offer.kind == kind && share_key_equal(&entry->key, key))
            return entry;
    return NULL;
}

static bool admits(const struct entry *entry, process_identity process)
{
    if (entry->offer.to_anyone || process_pid(process) == getpid())
        return true;
    for (size_t i = 0; i < entry->whitelist_count; i++)
        if (entry->whitelist[i] == process)
            return true;
    return false;
}

static enum share_status lend_locked(struct importer *importer, const struct share_request *request,
                                     struct share_reply *reply, int *file)
{
    if (request->version != SHARE_WIRE_VERSION)
        return SHARE_OTHER_VERSION;
    struct share_key key = {server.locator, {request->secret[0], request->secret[1]}};
    const struct entry *entry = find_locked(request->kind, &key);
    if (!entry || !entry->offer.region->live)
        return SHARE_UNKNOWN;
    if (!admits(entry, importer->process))
        return SHARE_NOT_LISTED;
    struct loan *loan = malloc(sizeof *loan);
    if (!loan)
        return SHARE_EXHAUSTED;

    struct region *region = entry->offer.region;
    const struct chunk *chunk = region->span->chunk;
    region->holds++;
    loan->region = region;
    loan->entry = entry;
    loan->lease = reply->lease = ++server.last_lease;
    list_append(&importer->loans, &loan->link);
    reply->offset = (size_t)(region->base - chunk->base) + entry->offer.offset;
    reply->terms = entry->offer.terms;
    *file = kept_fd_get(&chunk->file);
    return SHARE_OK;
}

static void end_loan(struct loan *loan)
{
    list_remove(&loan->link);
    region_drop(loan->region);
    free(loan);
}

static void take_back(struct importer *importer, uint64_t lease)
{
    pthread_mutex_lock(&lock);
    list_for_each (struct loan, loan, &importer->loans, link)
        if (loan->lease == lease)
            end_loan(loan);
    pthread_mutex_unlock(&lock);
}

/* False once the importer has gone, or has stopped making sense. */
static bool answer(struct importer *importer)
{
    struct share_request request = {0};
    ssize_t length = recv(kept_fd_get(&importer->socket), &request, sizeof request, MSG_DONTWAIT);
    if (length < (ssize_t)sizeof request.version)
        return length < 0 && (errno == EAGAIN || errno == EINTR);
    if (request.verb == SHARE_RETURN && request.version == SHARE_WIRE_VERSION) {
        take_back(importer, request.lease);
        return true;
    }

    /* Programs publish a key while the kernel that writes its memory is still queued. */
    if ((request.kind == SHARE_BLOCK || request.kind == SHARE_PHYSICAL) && thread_self())
        epoch_settle(UINT64_MAX);
    struct share_reply reply = {.version = SHARE_WIRE_VERSION};
    int file = -1;
    pthread_mutex_lock(&lock);
    reply.status = lend_locked(importer, &request, &reply, &file);
    pthread_mutex_unlock(&lock);
    return share_wire_send(kept_fd_get(&importer->socket), &reply, sizeof reply, file);
}

static void dismiss_locked(struct importer *importer)
{
    list_for_each (struct loan, loan, &importer->loans, link)
        end_loan(loan);
    kept_fd_close(&importer->socket);
    list_remove(&importer->link);
    free(importer);
}

/* False if the caller is still at the door, for want of memory or a descriptor. */
static bool accept_locked(void)
{
    struct importer *importer = malloc(sizeof *importer);
    int socket = importer ? accept4(kept_fd_get(&server.listener), NULL, NULL, SOCK_CLOEXEC) : -1;
    if (socket < 0) {
        free(importer);
        return false;
    }
    int pid;
    if (!share_wire_same_user(socket, &pid)) {
        free(importer);
        close(socket);
        return true;
    }
    importer->socket = kept_fd_take(socket);
    importer->process = process_identify(pid);
    list_init(&importer->loans);
    list_append(&server.importers, &importer->link);
    return true;
}

/* The door's first, and then each importer's in order. NULL if memory is short. */
static struct pollfd *list_sockets(size_t *count)
{
    *count = 1;
    list_for_each (struct importer, importer, &server.importers, link)
        ++*count;
    struct pollfd *sockets = calloc(*count, sizeof *sockets), *next = sockets;
    if (!sockets)
        return NULL;
    *next++ = (struct pollfd){kept_fd_get(&server.listener), POLLIN, 0};
    list_for_each (struct importer, importer, &server.importers, link)
        *next++ = (struct pollfd){kept_fd_get(&importer->socket), POLLIN, 0};
    return sockets;
}

/* False if something could not be done for now. */
static bool serve_ready(const struct pollfd *sockets)
{
    const struct pollfd *door = sockets++;
    list_for_each (struct importer, importer, &server.importers, link) {
        if (!sockets++->revents || answer(importer))
            continue;
        pthread_mutex_lock(&lock);
        dismiss_locked(importer);
        pthread_mutex_unlock(&lock);
    }
    pthread_mutex_lock(&lock);
    bool is_done = !door->revents || accept_locked();
    pthread_mutex_unlock(&lock);
    return is_done;
}

/* Only this thread changes the list of importers. It does not use epoll, whose descriptor could not
 * be told from one of the program's. */
static void serve(void *unused)
{
    (void)unused;
    while (kept_fd_get(&server.listener) >= 0 || !list_is_empty(&server.importers)) {
        size_t count;
        struct pollfd *sockets = list_sockets(&count);
        if (!sockets || poll(sockets, count, -1) < 0 || !serve_ready(sockets))
            usleep(10000);
        free(sockets);
    }
}

/* A forked child that kept the sockets would hide its parent's death from the importers. */
static void close_in_child(void)
{
    kept_fd_close(&server.listener);
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    list_for_each (struct importer, importer, &server.importers, link)
        kept_fd_close(&importer->socket);
    pthread_mutex_unlock(&lock);
}

static bool bind_to_free_locator(int listener)
{
    for (int attempt = 0; attempt < 64; attempt++) {
        struct share_key random;
        if (!share_key_draw(&random, false))
            return false;
        server.locator = (uint32_t)(random.secret[0] >> (64 - SHARE_LOCATOR_BITS)) | 1;
        struct sockaddr_un address;
        socklen_t length = share_wire_address(server.locator, &address);
        if (bind(listener, (struct sockaddr *)&address, length) == 0)
            return true;
    }
    return false;
}

/* Returns an errno value. */
static int start_server_locked(void)
{
    if (server.listener.inode)
        return kept_fd_get(&server.listener) < 0 ? EBADF : 0;
    server.listener =
        kept_fd_take(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    int listener = server.listener.number;
    bool listening =
        server.listener.inode && bind_to_free_locator(listener) && listen(listener, SOMAXCONN) == 0;
    int error = listening ? spawn_thread("belay-share", serve, NULL) : errno;
    if (error)
        kept_fd_close(&server.listener);
    else
        pthread_atfork(NULL, NULL, close_in_child);
    return error;
}

aclError share_export(const struct share_offer *offer, struct share_key *key)
{
    if (!region_hold(offer->region))
        return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "the memory was freed during its export");
    struct entry *entry = calloc(1, sizeof *entry);
    int error = entry && share_key_draw(key, offer->key_as_number) ? 0 : errno;

    pthread_mutex_lock(&lock);
    if (!error)
        error = start_server_locked();
    if (entry && !error) {
        key->locator = server.locator;
        entry->offer = *offer;
        entry->key = *key;
        offer->region->flags |= REGION_EXPORTED;
        list_append(&server.exports, &entry->link);
        pthread_mutex_unlock(&lock);
        holdback_release_all();
        return ACL_SUCCESS;
    }
    pthread_mutex_unlock(&lock);

    free(entry);
    region_drop(offer->region);
    return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "cannot listen for importers: %s",
                error == EAGAIN ? spawn_explain(error) : pages_explain(error));
}

static enum share_status allow_locked(struct entry *entry, const int32_t *pids, size_t count)
{
    if (!entry)
        return SHARE_UNKNOWN;
    if (entry->offer.to_anyone)
        return SHARE_NO_WHITELIST;
    process_identity *whitelist =
        count > INT32_MAX
            ? NULL
            : reallocarray(entry->whitelist, entry->whitelist_count + count, sizeof *whitelist);
    if (!whitelist)
        return SHARE_EXHAUSTED;
    entry->whitelist = whitelist;
    for (size_t i = 0; i < count; i++) {
        process_identity process = process_identify(pids[i]);
        if (process && !admits(entry, process))
            whitelist[entry->whitelist_count++] = process;
    }
    return SHARE_OK;
}

enum share_status share_allow(enum share_kind kind, const struct share_key *key,
                              const int32_t *pids, size_t count)
{
    pthread_mutex_lock(&lock);
    enum share_status status = allow_locked(find_locked(kind, key), pids, count);
    pthread_mutex_unlock(&lock);
    return status;
}

enum share_audience share_audience(enum share_kind kind, const struct share_key *key)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = find_locked(kind, key);
    size_t count = entry ? entry->whitelist_count : 0;
    size_t dead = 0;
    while (dead < count && !process_is_alive(entry->whitelist[dead]))
        dead++;
    pthread_mutex_unlock(&lock);
    return !count ? SHARE_UNLISTED : dead < count ? SHARE_LISTED_SOME_ALIVE : SHARE_LISTED_ALL_DEAD;
}

/* The driver takes a block's pages out of its importers. A handle's stay for as long as they last.
 */
static void withdraw_locked(const struct importer *importer, struct loan *loan)
{
    struct share_reply news = {SHARE_WIRE_VERSION, SHARE_WITHDRAWN, .lease = loan->lease};
    if (loan->entry->offer.kind == SHARE_BLOCK)
        share_wire_send(kept_fd_get(&importer->socket), &news, sizeof news, -1);
    loan->entry = NULL;
}

static void revoke_locked(struct entry *entry)
{
    list_for_each (struct importer, importer, &server.importers, link)
        list_for_each (struct loan, loan, &importer->loans, link)
            if (loan->entry == entry)
                withdraw_locked(importer, loan);
    list_remove(&entry->link);
    region_drop(entry->offer.region);
    free(entry->whitelist);
    free(entry);
}

bool share_revoke(enum share_kind kind, const struct share_key *key)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find_locked(kind, key);
    bool found = entry != NULL;
    if (found)
        revoke_locked(entry);
    pthread_mutex_unlock(&lock);
    return found;
}

void share_revoke_region(const struct region *region)
{
    pthread_mutex_lock(&lock);
    list_for_each (struct entry, entry, &server.exports, link)
        if (entry->offer.region == region)
            revoke_locked(entry);
    pthread_mutex_unlock(&lock);
}

bool share_key_is_own(const struct share_key *key)
{
    pthread_mutex_lock(&lock);
    bool own = server.listener.inode && server.locator == key->locator;
    pthread_mutex_unlock(&lock);
    return own;
}
