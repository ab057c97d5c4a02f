#include "hccl/group.h"

#include <stdlib.h>
#include <unistd.h>

#include "comm/plan.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/process/thread.h"
#include "hccl/hccl_comm.h"

enum entry_kind {
    ENTRY_COMMUNICATOR, /* its creation if there is an `out`, and otherwise its destruction */
    ENTRY_COLLECTIVE,
    ENTRY_SEND,
};

/* It retains its communicator and its stream. */
struct entry {
    enum entry_kind kind;
    struct communicator *comm;
    struct stream *stream;
    HcclComm *out;
    struct comm_operation *operation;
    HcclSendRecvItem item;
    bool is_done;
};

struct group {
    unsigned depth;
    size_t count;
    struct entry entries[];
};

static _Thread_local struct group *open_group;

static aclError fail_for_memory(void)
{
    return fail(HCCL_E_MEMORY, "the host is out of memory");
}

bool group_is_open(void)
{
    return open_group;
}

static aclError store(struct entry entry)
{
    const size_t count = open_group->count;
    if (count && open_group->entries[0].kind != entry.kind)
        return fail(HCCL_E_NOT_SUPPORT, "a group holds one kind of call: creation and destruction, "
                                        "collectives, or sends and receives");
    struct group *longer = realloc(open_group, sizeof(*longer) + (count + 1) * sizeof(entry));
    if (!longer)
        return fail_for_memory();
    open_group = longer;
    longer->entries[longer->count++] = entry;
    object_retain(&entry.comm->object);
    if (entry.stream)
        object_retain(&entry.stream->object);
    return ACL_SUCCESS;
}

/* Each kind of call. */

static aclError await_ranks(struct communicator *comm, HcclComm *out)
{
    const aclError err = communicator_await_ranks(comm);
    if (err)
        communicator_destroy(comm);
    else
        *out = comm->object.handle;
    return err;
}

aclError group_await_ranks(struct communicator *comm, HcclComm *out)
{
    if (!open_group)
        return await_ranks(comm, out);
    const aclError err = store((struct entry){ENTRY_COMMUNICATOR, comm, .out = out});
    if (err)
        communicator_destroy(comm);
    return err;
}

aclError group_destroy(struct communicator *comm)
{
    return open_group ? store((struct entry){.kind = ENTRY_COMMUNICATOR, .comm = comm})
                      : communicator_destroy(comm);
}

/* On hardware a rank's first call blocks until its peers make theirs. */
static void check_first_caller(struct communicator *comm)
{
    if (atomic_exchange(&comm->has_been_called, true))
        return;
    const uint64_t caller = (uint64_t)getpid() << 32 | this_thread->id;
    communicator_begin_edit(comm)->activity.first_caller = caller;
    communicator_end_edit(comm, false);
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        if (peer != comm->rank && !comm->peers[peer].remote &&
            seat_read(peer_seat(comm, peer)).activity.first_caller == caller) {
            report_finding(FINDING_DEADLOCK,
                           "one thread makes the first calls of ranks %u and %u, and on hardware "
                           "the first of those "
                           "blocks until the second is made; give each rank a thread, or put the "
                           "calls between "
                           "HcclGroupStart and HcclGroupEnd",
                           peer, comm->rank);
            return;
        }
    }
}

aclError group_submit(struct comm_operation *operation, struct stream *stream)
{
    if (!operation)
        return fail_for_memory();
    if (!open_group) {
        if (observed())
            check_first_caller(operation->comm);
        return comm_operation_submit(operation, stream);
    }
    const aclError err =
        chip_is(CHIP_950) ? fail(HCCL_E_NOT_SUPPORT, "%s does not support collectives in a group",
                                 runtime.chip->name)
                          : store((struct entry){ENTRY_COLLECTIVE, operation->comm, stream,
                                                 .operation = operation});
    if (err)
        comm_operation_free(operation);
    return err;
}

aclError group_send(struct communicator *comm, const HcclSendRecvItem *item, struct stream *stream)
{
    if (open_group)
        return store((struct entry){ENTRY_SEND, comm, stream, .item = *item});
    return group_submit(plan_sends(comm, item, 1), stream);
}

/* The end. */

/* One thread may have made calls for several devices. */
static aclError submit_in_context(struct comm_operation *operation, struct stream *stream)
{
    if (!operation)
        return fail_for_memory();
    struct context *own = this_thread->context;
    if (own)
        object_pin(&own->object);
    context_bind(stream->context);
    operation->comm->has_been_called = true;
    const aclError err = comm_operation_submit(operation, stream);
    context_bind(own);
    return err;
}

/* Of all the sends and receives from `first` on that are for its communicator. */
static aclError submit_batch(struct entry *first, struct entry *end)
{
    HcclSendRecvItem *items = calloc((size_t)(end - first), sizeof(*items));
    if (!items)
        return fail_for_memory();
    uint32_t count = 0;
    for (struct entry *entry = first; entry < end; entry++) {
        if (entry->comm == first->comm) {
            items[count++] = entry->item;
            entry->is_done = true;
        }
    }
    const aclError err = submit_in_context(plan_sends(first->comm, items, count), first->stream);
    free(items);
    return err;
}

static aclError launch(struct entry *entry, struct entry *end)
{
    switch (entry->kind) {
    case ENTRY_COMMUNICATOR:
        return entry->out ? await_ranks(entry->comm, entry->out)
                          : communicator_destroy(entry->comm);
    case ENTRY_COLLECTIVE: return submit_in_context(entry->operation, entry->stream);
    default: return entry->is_done ? ACL_SUCCESS : submit_batch(entry, end);
    }
}

HcclResult HcclGroupStart(void)
{
    if (!open_group && !(open_group = calloc(1, sizeof(*open_group))))
        return fail_for_memory();
    open_group->depth++;
    return HCCL_SUCCESS;
}

HcclResult HcclGroupEnd(void)
{
    struct group *group = open_group;
    if (!group)
        return fail(HCCL_E_NOT_SUPPORT, "this thread has not called HcclGroupStart");
    if (--group->depth)
        return HCCL_SUCCESS;
    open_group = NULL;
    struct entry *const end = group->entries + group->count;
    aclError first_error = ACL_SUCCESS;
    for (struct entry *entry = group->entries; entry < end; entry++) {
        const aclError err = launch(entry, end);
        first_error = first_error ? first_error : err;
    }
    for (struct entry *entry = group->entries; entry < end; entry++) {
        const bool blocks =
            !first_error && entry->kind == ENTRY_COLLECTIVE && entry->stream->mode == STREAM_QUEUES;
        if (blocks && stream_synchronize(entry->stream, FOREVER))
            first_error = HCCL_E_RUNTIME;
        if (entry->stream)
            object_release(&entry->stream->object);
        object_release(&entry->comm->object);
    }
    free(group);
    return first_error;
}
