#include "comm/communicator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "comm/network.h"
#include "core/memory/heap.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/stream/extension.h"

enum {
    MODULE_HCCL = 3
};

enum watch {
    WATCH_IDLE,
    WATCH_ARMED,
    WATCH_ENDED
};

struct sub_count {
    uint64_t name, count;
    struct sub_count *next;
};

static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list communicators = LIST_INIT(communicators);
static uint64_t made_count;

struct list *communicators_lock(void)
{
    pthread_mutex_lock(&list_mutex);
    return &communicators;
}

void communicators_unlock(void)
{
    pthread_mutex_unlock(&list_mutex);
}

static void finish(struct object *object)
{
    struct communicator *comm = container_of(object, struct communicator, object);
    network_free(comm);
    if (comm->board)
        board_unmap(comm->board, comm->size);
    for (struct sub_count *count; (count = comm->sub_counts); free(count))
        comm->sub_counts = count->next;
    free(comm->peers);
}

const struct object_type communicator_type = {.name = "communicator", .finish = finish};

aclError communicator_lookup(HcclComm handle, struct communicator **out)
{
    if (!handle)
        return fail(HCCL_E_PTR, "comm is NULL");
    *out = object_find(&communicator_type, handle);
    return *out ? ACL_SUCCESS
                : error_nonzero(object_refuse(&communicator_type, handle, HCCL_E_PARA));
}

/* Peers. */

struct seat *peer_seat(const struct communicator *comm, uint32_t peer)
{
    struct remote *remote = comm->peers[peer].remote;
    return remote ? remote_seat(remote) : &comm->board->seats[peer];
}

struct pipe peer_pipe(const struct communicator *comm, uint32_t peer, enum lane lane, bool outward)
{
    struct remote *remote = comm->peers[peer].remote;
    if (remote)
        return remote_pipe(remote, lane, outward);
    return board_pipe(comm->board, comm->size, lane, outward ? comm->rank : peer,
                      outward ? peer : comm->rank);
}

void peer_notify(struct communicator *comm, uint32_t peer)
{
    struct remote *remote = comm->peers[peer].remote;
    if (remote)
        network_send_pipes(comm, remote);
    else
        seat_ring(&comm->board->seats[peer]);
}

static void announce(struct communicator *comm)
{
    for (uint32_t peer = 0; peer < comm->size; peer++)
        seat_ring(&comm->board->seats[peer]);
    network_send_seat(comm);
}

struct profile *communicator_begin_edit(struct communicator *comm)
{
    pthread_mutex_lock(&comm->mutex);
    return seat_begin_edit(comm->seat);
}

void communicator_end_edit(struct communicator *comm, bool is_news)
{
    seat_end_edit(comm->seat);
    pthread_mutex_unlock(&comm->mutex);
    if (is_news)
        announce(comm);
}

void communicator_fail(struct communicator *comm, HcclResult code, const char *text)
{
    struct profile *profile = communicator_begin_edit(comm);
    const bool is_first = comm->seat->state == RANK_PRESENT;
    if (is_first) {
        profile->failure_code = code;
        APPEND(profile->failure, "%s", text);
        comm->seat->state = RANK_FAILED;
    }
    communicator_end_edit(comm, is_first);
}

/* Parking. */

static void watch_bell(void *argument)
{
    struct communicator *comm = argument;
    for (uint32_t watch; (watch = comm->watch) != WATCH_ENDED;) {
        if (watch == WATCH_IDLE) {
            futex_wait(&comm->watch, WATCH_IDLE, FOREVER);
            continue;
        }
        seat_await_bell(comm->seat, comm->heard, deadline_after(COMM_TICK));
        pthread_mutex_lock(&comm->mutex);
        atomic_compare_exchange_strong(&comm->watch, &watch, WATCH_IDLE);
        pthread_mutex_unlock(&comm->mutex);
        waitlist_wake(&comm->parked);
    }
    object_release(&comm->object);
}

aclError communicator_park(struct communicator *comm, struct stream *stream, uint32_t heard)
{
    const aclError result = stream_park(stream, &comm->parked, FOREVER, PARK_EXTERNAL);
    if (result != TASK_PARKED)
        return result;
    pthread_mutex_lock(&comm->mutex);
    if (comm->watch == WATCH_IDLE) {
        comm->heard = heard;
        comm->watch = WATCH_ARMED;
    }
    pthread_mutex_unlock(&comm->mutex);
    futex_wake_one(&comm->watch);
    /* The thread may be waiting for a later ring than the one that this operation missed. */
    return comm->seat->bell == heard ? TASK_PARKED : TASK_RETRY;
}

/* Ending. */

static void leave(struct communicator *comm)
{
    communicator_begin_edit(comm);
    if (comm->seat->state == RANK_PRESENT)
        comm->seat->state = RANK_LEFT;
    comm->watch = WATCH_ENDED;
    communicator_end_edit(comm, true);
    futex_wake_one(&comm->watch);
    network_leave(comm);
}

void communicator_unlist(struct communicator *comm, struct list *operation)
{
    pthread_mutex_lock(&comm->mutex);
    const bool was_listed = !list_is_empty(operation);
    list_remove(operation);
    const bool is_last = list_is_empty(&comm->operations), is_destroyed = comm->is_destroyed;
    pthread_mutex_unlock(&comm->mutex);
    if (was_listed && !is_last)
        waitlist_wake(&comm->parked); /* one on another stream may be waiting for its turn */
    else if (was_listed && is_destroyed)
        leave(comm);
}

static void retire_seat(struct communicator *comm)
{
    pthread_mutex_lock(&comm->mutex);
    comm->is_destroyed = true;
    const bool is_idle = list_is_empty(&comm->operations);
    pthread_mutex_unlock(&comm->mutex);
    if (is_idle)
        leave(comm);
    else if (comm->seat->state == RANK_PRESENT)
        report_finding(FINDING_MISUSE,
                       "a communicator is destroyed while its operations are still queued; "
                       "synchronize their streams first");
}

aclError communicator_destroy(struct communicator *comm)
{
    if (object_retire(&comm->object))
        return HCCL_E_PARA;
    communicators_lock();
    list_remove(&comm->link);
    void *buffer = comm->buffer;
    const bool holds_device = comm->holds_device;
    communicators_unlock();
    region_free_internal(buffer);
    if (comm->seat)
        retire_seat(comm);
    return holds_device && device_release_primary(comm->device, false) ? HCCL_E_RUNTIME
                                                                       : ACL_SUCCESS;
}

/* A reset frees the device's memory, and drops the references to it. */
static void forget_buffers(struct device *device)
{
    struct list *all = communicators_lock();
    list_for_each (struct communicator, comm, all, link) {
        if (comm->device == device) {
            comm->buffer = NULL;
            comm->holds_device = false;
        }
    }
    communicators_unlock();
}

/* Beginning. */

HcclComm communicator_named(const struct device *device, const char *name)
{
    HcclComm handle = NULL;
    struct list *all = communicators_lock();
    list_for_each (struct communicator, comm, all, link) {
        if (comm->device == device && comm->is_open && strcmp(comm->settings.name, name) == 0)
            handle = comm->object.handle;
    }
    communicators_unlock();
    return handle;
}

aclError communicator_check_name(const struct device *device, const char *name)
{
    if (communicator_named(device, name))
        return fail(HCCL_E_PARA, "device %d has a communicator named \"%s\" already", device->id,
                    name);
    return ACL_SUCCESS;
}

static aclError enlist(struct communicator *comm)
{
    static const struct extension extension = {.close_device = forget_buffers};
    const size_t bytes = (size_t)comm->settings.buffer_mebibytes << 21;
    struct region *block;
    const bool has_buffer =
        !heap_allocate(&(struct region_spec){REGION_DEVICE, comm->device->id, REGION_INTERNAL,
                                             MODULE_HCCL, bytes, bytes},
                       &block);
    uint64_t alive = 0, mebibytes = 0;

    struct list *all = communicators_lock();
    list_for_each (struct communicator, other, all, link) {
        if (other->device == comm->device) {
            alive++;
            mebibytes += 2 * (uint64_t)other->settings.buffer_mebibytes;
        }
    }
    const uint64_t made = made_count++;
    if (!made)
        extension_add(&extension);
    comm->buffer = has_buffer ? block->base : NULL;
    list_append(all, &comm->link);
    communicators_unlock();

    if (!has_buffer)
        return fail(HCCL_E_OOM,
                    "device %d has no room for another communicator, which takes %zu MiB. This "
                    "process has made %" PRIu64 ", and the %" PRIu64
                    " that are alive on this device hold %" PRIu64
                    " MiB: reuse them, or call HcclCommDestroy",
                    comm->device->id, bytes >> 20, made, alive, mebibytes);
    return ACL_SUCCESS;
}

/* This rank does not fit. Those that are waiting for the others fail too. */
static aclError refuse_all(struct board *board, uint32_t size, const char *text)
{
    if (atomic_compare_exchange_strong(&board->refusal, &(uint32_t){0}, 1)) {
        APPEND(board->refusal_text, "%s", text);
        board->refusal = 2;
    }
    for (uint32_t peer = 0; peer < size; peer++)
        seat_ring(&board->seats[peer]);
    return fail(HCCL_E_PARA, "%s", text);
}

static aclError take_seat(struct communicator *comm, bool may_open)
{
    struct board *board;
    uint32_t size = comm->size;
    aclError err = board_join(&comm->key, may_open, &size, &board);
    if (err)
        return err;
    char why[256] = "";
    if (size != comm->size)
        APPEND(why,
               "the ranks disagree on their number: rank %u says %u, and an earlier one said %u",
               comm->rank, comm->size, size);
    else if (atomic_exchange(&board->seats[comm->rank].is_taken, true))
        APPEND(why, "rank %u is given twice, the second time in process %d", comm->rank, getpid());
    if (*why) {
        err = refuse_all(board, size, why);
        board_unmap(board, size);
        return err;
    }
    comm->board = board;
    comm->seat = &board->seats[comm->rank];
    return ACL_SUCCESS;
}

static void introduce(struct communicator *comm)
{
    const char *visible = getenv("ASCEND_RT_VISIBLE_DEVICES");
    struct member *member = &communicator_begin_edit(comm)->member;
    member->host = host_identity();
    member->process = process_identify(getpid());
    member->size = comm->size;
    member->device = (uint32_t)comm->device->logic_id;
    member->buffer_mebibytes = comm->settings.buffer_mebibytes;
    APPEND(member->visible_devices, "%s", visible ? visible : "not set");
    network_copy_address(comm, member->address);
    comm->seat->state = RANK_PRESENT;
    communicator_end_edit(comm, true);

    bool is_complete = true;
    for (uint32_t peer = 0; peer < comm->size; peer++)
        is_complete &= comm->board->seats[peer].state != RANK_ABSENT;
    if (is_complete)
        comm->board->is_complete = true;
}

static void expect_from_parent(struct communicator *comm, const struct comm_request *request)
{
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        const uint32_t known = request->parent_ranks[peer];
        if (!request->parent->peers[known].remote)
            comm->peers[peer].expected =
                seat_read(peer_seat(request->parent, known)).member.process;
    }
}

static aclError open_communicator(struct communicator *comm, const struct comm_request *request)
{
    aclError err = communicator_check_name(comm->device, comm->settings.name);
    if (!err)
        err = enlist(comm);
    if (!err && !(comm->peers = calloc(comm->size, sizeof(*comm->peers))))
        err = fail(HCCL_E_MEMORY, "the host is out of memory");
    if (!err)
        err = network_prepare(comm, request);
    if (!err)
        err = take_seat(comm, request->may_open_meeting);
    if (err)
        return err;
    if (request->parent)
        expect_from_parent(comm, request);
    introduce(comm);
    network_join(comm);
    communicators_lock();
    comm->is_open = true;
    communicators_unlock();

    object_retain(&comm->object);
    const int error = thread_spawn_with_record("belay-hccl", watch_bell, comm);
    if (!error)
        return ACL_SUCCESS;
    object_release(&comm->object);
    return fail(HCCL_E_UNAVAIL, "cannot start a thread: %s", spawn_explain(error));
}

aclError communicator_create(const struct comm_request *request, struct communicator **out)
{
    struct context *context;
    if (context_current(&context))
        return HCCL_E_RUNTIME;
    struct communicator *comm = object_create(&communicator_type, sizeof(*comm));
    if (!comm)
        return fail(HCCL_E_MEMORY, "the host is out of memory");
    object_pin(&comm->object);
    comm->key = request->key;
    comm->rank = request->rank;
    comm->size = request->size;
    comm->settings = request->settings;
    comm->device = context->device;
    comm->is_derived = request->parent;
    comm->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    list_init(&comm->operations);
    list_init(&comm->link);
    comm->holds_device = request->holds_device;
    const aclError err = open_communicator(comm, request);
    if (err)
        communicator_destroy(comm);
    *out = comm;
    return err;
}

aclError communicator_count_sub(struct communicator *comm, uint64_t name, uint64_t *out)
{
    pthread_mutex_lock(&comm->mutex);
    struct sub_count *count = comm->sub_counts;
    while (count && count->name != name)
        count = count->next;
    if (!count && (count = malloc(sizeof(*count)))) {
        *count = (struct sub_count){name, 0, comm->sub_counts};
        comm->sub_counts = count;
    }
    if (count)
        *out = count->count++;
    pthread_mutex_unlock(&comm->mutex);
    return count ? ACL_SUCCESS : fail(HCCL_E_MEMORY, "the host is out of memory");
}
