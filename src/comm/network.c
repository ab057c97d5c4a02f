#include "comm/network.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "comm/directory.h"
#include "core/process/error.h"
#include "core/process/thread.h"

#define SEARCH_BEAT (20 * MILLISECOND) /* while some rank is still to be found */
#define HEARTBEAT (500 * MILLISECOND)

enum {
    /* Beats are counted, not seconds, so that a process that was itself stopped blames nobody. */
    MOST_SILENT_BEATS = 40,
};

struct remote {
    struct seat seat;
    struct pipe_counts counts[LANE_COUNT][2];
    uint32_t rank;
    struct endpoint *endpoint;
    uint64_t sent[LANE_COUNT], receipted[LANE_COUNT];
    unsigned silent_beats;
    size_t capacity;
    char *rings;
};

struct network_part {
    struct list link;
    struct communicator *comm;
    uint64_t began, next_beat;

    /* Finding the others: from a directory, or as the parent does. */
    struct sockaddr_storage directory;
    bool directory_may_be_late;
    struct endpoint *call;
    uint32_t known;
    struct communicator *parent; /* retained */
    uint32_t parent_ranks[];
};

/* Guards all of the above but what is in `seat` and `counts`, and UCX. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct list parts = LIST_INIT(parts);

struct seat *remote_seat(struct remote *remote)
{
    return &remote->seat;
}

struct pipe remote_pipe(struct remote *remote, enum lane lane, bool outward)
{
    return (struct pipe){&remote->counts[lane][outward],
                         remote->rings + (size_t)(2 * lane + outward) * remote->capacity,
                         remote->capacity};
}

/* Sending. */

static struct message message_to(const struct communicator *comm, uint32_t peer,
                                 enum message_kind kind)
{
    return (struct message){
        .version = MESSAGE_VERSION, .kind = kind, .key = comm->key, .from = comm->rank, .to = peer};
}

void network_send_pipes(struct communicator *comm, struct remote *remote)
{
    pthread_mutex_lock(&mutex);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        const struct pipe pipe = remote_pipe(remote, lane, true);
        const uint64_t written = pipe.counts->written, taken = remote->counts[lane][false].taken;
        while (remote->sent[lane] < written || remote->receipted[lane] < taken) {
            const struct pipe_span span = pipe_span(
                pipe, remote->sent[lane], MIN(written - remote->sent[lane], MESSAGE_MAX_DATA));
            struct message message = message_to(comm, remote->rank, MESSAGE_PIPE);
            message.lane = lane;
            message.position = remote->sent[lane];
            message.taken = remote->receipted[lane] = taken;
            remote->sent[lane] += span.size;
            ucx_send(remote->endpoint, &message, sizeof(message), span.bytes, span.size,
                     &comm->object);
        }
    }
    pthread_mutex_unlock(&mutex);
}

static void send_seat_locked(const struct communicator *comm, const struct remote *remote)
{
    struct message message = message_to(comm, remote->rank, MESSAGE_SEAT);
    message.state = comm->seat->state;
    const struct profile profile = seat_read(comm->seat);
    ucx_send(remote->endpoint, &message, sizeof(message), &profile, sizeof(profile), NULL);
}

void network_send_seat(struct communicator *comm)
{
    if (!comm->network)
        return;
    pthread_mutex_lock(&mutex);
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        if (comm->peers[peer].remote)
            send_seat_locked(comm, comm->peers[peer].remote);
    }
    pthread_mutex_unlock(&mutex);
}

/* Receiving. */

/* NULL for a rank of this host, or for want of memory. */
static struct remote *meet_locked(struct communicator *comm, uint32_t peer,
                                  const struct member *member)
{
    if (comm->peers[peer].remote || member->host == seat_read(comm->seat).member.host)
        return comm->peers[peer].remote;
    struct remote *remote = aligned_alloc(_Alignof(struct remote), sizeof(*remote));
    if (remote)
        *remote = (struct remote){
            .seat.profile.member = *member,
            .rank = peer,
            .capacity = pipe_capacity(comm->size),
            .endpoint = ucx_reach(member->address),
            .rings = aligned_alloc(PIPE_UNIT, (size_t)2 * LANE_COUNT * pipe_capacity(comm->size))};
    if (!remote || !remote->endpoint || !remote->rings) {
        free(remote ? remote->rings : NULL);
        free(remote);
        communicator_fail(comm, HCCL_E_MEMORY, "a host is out of memory");
        return NULL;
    }
    comm->peers[peer].remote = remote;
    send_seat_locked(comm, remote);
    return remote;
}

static void receive_seat(struct communicator *comm, const struct message *message,
                         const void *payload)
{
    struct profile profile;
    memcpy(&profile, payload, sizeof(profile));
    struct remote *remote = meet_locked(comm, message->from, &profile.member);
    if (!remote || remote->seat.state == RANK_LOST)
        return;
    const uint32_t before = remote->seat.state;
    const bool is_news = before != message->state ||
                         remote->seat.profile.activity.described != profile.activity.described;
    *seat_begin_edit(&remote->seat) = profile;
    seat_end_edit(&remote->seat);
    remote->seat.state = message->state;
    remote->silent_beats = 0;
    if (before == RANK_ABSENT)
        send_seat_locked(comm, remote);
    if (is_news)
        seat_ring(comm->seat);
}

static const char *receive_pipe(struct communicator *comm, const struct message *message,
                                const void *payload, size_t size)
{
    struct remote *remote = comm->peers[message->from].remote;
    if (!remote)
        return "comes from a rank that is not known";
    const struct pipe in = remote_pipe(remote, message->lane, false),
                      out = remote_pipe(remote, message->lane, true);
    const struct pipe_span room = pipe_room(in);
    if (message->position != in.counts->written || size > room.size || message->taken % PIPE_UNIT ||
        message->taken < out.counts->taken || message->taken > remote->sent[message->lane])
        return "is out of order";
    if (size)
        memcpy(room.bytes, payload, size);
    pipe_commit(in, size);
    out.counts->taken = message->taken;
    remote->silent_beats = 0;
    seat_ring(comm->seat);
    return NULL;
}

static void receive_for(struct network_part *part, const struct message *message,
                        const void *payload, size_t size)
{
    struct communicator *comm = part->comm;
    char text[REFUSAL_MAX + 1] = "";
    const char *fault =
        message->from < comm->size ? message_fault(message, size) : "comes from no rank";
    struct member member;
    switch (fault ? MESSAGE_KIND_COUNT : message->kind) {
    case MESSAGE_MEMBER:
        part->known += message->position == part->known;
        meet_locked(comm, message->from, memcpy(&member, payload, sizeof(member)));
        break;
    case MESSAGE_REFUSAL: communicator_fail(comm, HCCL_E_PARA, memcpy(text, payload, size)); break;
    case MESSAGE_SEAT: receive_seat(comm, message, payload); break;
    case MESSAGE_PIPE: fault = receive_pipe(comm, message, payload, size); break;
    default: break;
    }
    if (fault) {
        APPEND(text, "rank %u refused a message from rank %u that %s", comm->rank, message->from,
               fault);
        communicator_fail(comm, HCCL_E_TCP_TRANSFER, text);
    }
}

static void receive(const void *header, size_t header_size, const void *payload, size_t size,
                    struct endpoint *sender)
{
    struct message message;
    if (!message_read(header, header_size, &message))
        return;
    if (message.kind == MESSAGE_JOIN) {
        if (sender)
            directory_answer(&message, payload, size, sender);
        return;
    }
    list_for_each (struct network_part, part, &parts, link) {
        const struct communicator *comm = part->comm;
        if (comm->key.name == message.key.name && same_token(&comm->key, &message.key) &&
            comm->rank == message.to)
            receive_for(part, &message, payload, size);
    }
}

/* Keeping in touch. */

static void hang_up(struct network_part *part)
{
    if (part->call)
        ucx_hang_up(part->call);
    part->call = NULL;
}

static void ask_directory(struct network_part *part, bool all_have_come)
{
    struct communicator *comm = part->comm;
    const char *failure = part->call ? ucx_failure(part->call) : NULL;
    const bool has_ended = failure && (part->known || !part->directory_may_be_late);
    if (has_ended && !all_have_come && part->known < comm->size) {
        char text[256] = "";
        APPEND(text,
               "rank %u cannot reach the process at which the ranks meet, which may have ended: %s",
               comm->rank, failure);
        communicator_fail(comm, HCCL_E_TCP_CONNECT, text);
    }
    if (has_ended || part->known == comm->size || (failure && all_have_come) ||
        comm->seat->state != RANK_PRESENT)
        part->directory.ss_family = AF_UNSPEC;
    if (failure || !part->directory.ss_family) {
        hang_up(part);
        return;
    }
    struct message message = message_to(comm, 0, MESSAGE_JOIN);
    message.position = part->known;
    const struct member member = seat_read(comm->seat).member;
    if (part->call || (part->call = ucx_dial(&part->directory)))
        ucx_send(part->call, &message, sizeof(message), &member, sizeof(member), NULL);
}

static void beat(struct network_part *part)
{
    struct communicator *comm = part->comm;
    bool all_have_come = true;
    for (uint32_t peer = 0; peer < comm->size; peer++)
        all_have_come &= peer_seat(comm, peer)->state != RANK_ABSENT;
    if (all_have_come)
        comm->board->is_complete = true;
    if (part->directory.ss_family)
        ask_directory(part, all_have_come);

    const bool is_searching = !all_have_come && comm->seat->state == RANK_PRESENT;
    part->next_beat = deadline_after(
        is_searching && clock_now() - part->began < COMM_PATIENCE ? SEARCH_BEAT : HEARTBEAT);
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        const struct remote *known =
            part->parent ? part->parent->peers[part->parent_ranks[peer]].remote : NULL;
        struct remote *remote =
            known ? meet_locked(comm, peer, &known->seat.profile.member) : comm->peers[peer].remote;
        if (!remote || remote->seat.state > RANK_PRESENT)
            continue;
        remote->silent_beats += !is_searching;
        if (ucx_failure(remote->endpoint) || remote->silent_beats > MOST_SILENT_BEATS) {
            remote->seat.state = RANK_LOST;
            seat_ring(comm->seat);
        } else {
            send_seat_locked(comm, remote);
        }
    }
}

static void keep_in_touch(void *argument)
{
    (void)argument;
    for (;;) {
        uint64_t next = FOREVER;
        pthread_mutex_lock(&mutex);
        list_for_each (struct network_part, part, &parts, link) {
            if (clock_now() >= part->next_beat)
                beat(part);
            next = MIN(next, part->next_beat);
        }
        const int descriptor = ucx_progress();
        pthread_mutex_unlock(&mutex);
        const uint64_t pause = MIN(next - MIN(next, clock_now()), 10 * SECOND);
        if (descriptor >= 0)
            poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, (int)(pause / MILLISECOND) + 1);
    }
}

/* Beginning and ending. */

static const char *start_locked(const struct interface *interface)
{
    static bool has_thread;
    const char *failure = ucx_start(interface, receive);
    const int error =
        failure || has_thread ? 0 : thread_spawn_with_record("belay-network", keep_in_touch, NULL);
    has_thread |= !failure && !error;
    return error ? spawn_explain(error) : failure;
}

const char *network_open_directory(const struct meeting_key *key, const struct interface *interface,
                                   uint16_t port, struct sockaddr_storage *out)
{
    *out = interface->address;
    address_set_port(out, port);
    pthread_mutex_lock(&mutex);
    const char *failure = start_locked(interface);
    if (!failure)
        failure = ucx_listen(out);
    if (!failure && !directory_open(key))
        failure = "the host is out of memory";
    pthread_mutex_unlock(&mutex);
    return failure;
}

aclError network_prepare(struct communicator *comm, const struct comm_request *request)
{
    struct communicator *parent =
        request->parent && request->parent->network ? request->parent : NULL;
    if (!parent && !request->directory.ss_family)
        return ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    const char *failure = parent ? NULL : start_locked(&request->interface);
    pthread_mutex_unlock(&mutex);
    if (failure)
        return fail(HCCL_E_NETWORK, "cannot reach other hosts through %s: %s",
                    request->interface.name, failure);

    const size_t ranks_size = parent ? comm->size * sizeof(uint32_t) : 0;
    struct network_part *part = malloc(sizeof(*part) + ranks_size);
    if (!part)
        return fail(HCCL_E_MEMORY, "the host is out of memory");
    *part = (struct network_part){.comm = comm,
                                  .began = clock_now(),
                                  .directory = request->directory,
                                  .directory_may_be_late = request->directory_may_be_late,
                                  .parent = parent};
    list_init(&part->link);
    if (parent) {
        object_retain(&parent->object);
        memcpy(part->parent_ranks, request->parent_ranks, ranks_size);
    }
    comm->network = part;
    return ACL_SUCCESS;
}

void network_copy_address(const struct communicator *comm,
                          uint8_t address[static NETWORK_ADDRESS_SIZE])
{
    if (comm->network)
        memcpy(address, ucx_address(), NETWORK_ADDRESS_SIZE);
}

void network_join(struct communicator *comm)
{
    if (!comm->network)
        return;
    pthread_mutex_lock(&mutex);
    list_append(&parts, &comm->network->link);
    pthread_mutex_unlock(&mutex);
    ucx_wake();
}

void network_leave(struct communicator *comm)
{
    if (!comm->network)
        return;
    pthread_mutex_lock(&mutex);
    list_remove(&comm->network->link);
    hang_up(comm->network);
    pthread_mutex_unlock(&mutex);
}

void network_free(struct communicator *comm)
{
    if (!comm->network)
        return;
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        struct remote *remote = comm->peers[peer].remote;
        free(remote ? remote->rings : NULL);
        free(remote);
    }
    if (comm->network->parent)
        object_release(&comm->network->parent->object);
    free(comm->network);
}
