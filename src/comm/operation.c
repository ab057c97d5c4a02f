/* An operation as a task. */
#include "comm/operation.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "comm/diagnosis.h"
#include "comm/exchange.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

enum {
    QUICK_BYTES = 128 * 1024, /* a waiting host moves this much itself */
};

/* A peer is usually about to answer, and parking costs two wake-ups. */
#define YIELDING_TIME (60 * MICROSECOND)
#define SLEEPING_TIME (2 * MILLISECOND)

struct operation_task {
    struct task task;
    struct comm_operation *operation;
};

static struct comm_operation *operation_of(const struct task *task)
{
    return ((const struct operation_task *)task)->operation;
}

struct comm_operation *comm_operation_new(struct communicator *comm, struct signature signature,
                                          uint32_t most_moves)
{
    static _Atomic uint64_t serial;
    struct comm_operation *operation = aligned_alloc(
        _Alignof(struct comm_operation), sizeof(*operation) + most_moves * sizeof(struct move));
    if (!operation)
        return NULL;
    *operation = (struct comm_operation){.comm = comm, .signature = signature, .serial = ++serial};
    list_init(&operation->link);
    object_retain(&comm->object);
    return operation;
}

void comm_operation_free(struct comm_operation *operation)
{
    communicator_unlist(operation->comm, &operation->link);
    object_release(&operation->comm->object);
    free(operation);
}

/* Memory. */

typedef aclError piece_visitor(struct piece *piece, unsigned flags, struct stream *stream);

static aclError for_each_piece(struct comm_operation *operation, piece_visitor *visit,
                               struct stream *stream)
{
    aclError err = operation->own.bytes ? visit(&operation->own, ACCESS_READ, stream) : ACL_SUCCESS;
    /* Reads come first, so that one in place finds what the program wrote. */
    for (int writes = 0; writes < 2; writes++) {
        if (!err && writes && operation->result.bytes)
            err = visit(&operation->result, ACCESS_WRITE, stream);
        for (uint32_t i = 0; !err && i < operation->move_count; i++) {
            struct move *move = &operation->moves[i];
            /* The second round sends the result, which the first has written. */
            const bool is_written = !move->is_outward || i >= operation->second_round;
            if (move->piece.bytes && !move->is_folded && is_written == writes)
                err = visit(&move->piece, writes ? ACCESS_WRITE : ACCESS_READ, stream);
        }
    }
    return err;
}

static aclError foresee_piece(struct piece *piece, unsigned flags, struct stream *stream)
{
    observe(foreseen, stream, piece->address, piece->bytes, flags);
    return ACL_SUCCESS;
}

static aclError mark_piece(struct piece *piece, unsigned flags, struct stream *stream)
{
    (void)flags;
    region_mark_stream(piece->address, stream);
    return ACL_SUCCESS;
}

static aclError observe_piece(struct piece *piece, unsigned flags, struct stream *stream)
{
    (void)stream;
    observe_access(piece->address, piece->bytes, flags);
    return ACL_SUCCESS;
}

static aclError find_view(struct piece *piece, unsigned flags, struct stream *stream)
{
    const struct region *region = region_find_live(piece->address);
    if (region && (region->kind == REGION_PINNED || region->kind == REGION_REGISTERED))
        return task_fail(stream, ACL_ERROR_RT_SYS_DMA,
                         "a buffer must be memory of device %d, but is %s", stream->device->id,
                         region_describe(piece->address, &(struct region_text){0}));
    return operand_view(stream, piece->address, piece->bytes, flags, (void **)&piece->view);
}

/* Running. */

static bool share_a_pipe(const struct comm_operation *a, const struct comm_operation *b)
{
    if (operation_lane(a) != operation_lane(b))
        return false;
    for (const struct move *x = a->moves; x < a->moves + a->move_count; x++) {
        for (const struct move *y = b->moves; y < b->moves + b->move_count; y++) {
            if (x->peer == y->peer && x->is_outward == y->is_outward)
                return true;
        }
    }
    return false;
}

/*
 * Operations on different streams begin in the order of their calls, as the peers expect. A stored
 * one has no place in that order, and waits only for those that have begun, which head the list.
 */
static bool take_turn(struct comm_operation *operation)
{
    struct communicator *comm = operation->comm;
    if (operation->has_begun)
        return true;
    bool is_free = true;
    pthread_mutex_lock(&comm->mutex);
    list_for_each (struct comm_operation, earlier, &comm->operations, link) {
        if (earlier == operation || (operation->is_stored && !earlier->has_begun) ||
            !(is_free = !share_a_pipe(earlier, operation)))
            break;
    }
    if (is_free) {
        operation->has_begun = true;
        list_remove(&operation->link);
        list_prepend(&comm->operations, &operation->link);
    }
    pthread_mutex_unlock(&comm->mutex);
    return is_free;
}

static bool enlist(struct comm_operation *operation, const struct stream *stream)
{
    struct communicator *comm = operation->comm;
    pthread_mutex_lock(&comm->mutex);
    operation->has_begun = false;
    operation->stream = stream;
    if (list_is_empty(&operation->link) && !comm->is_destroyed)
        list_append(&comm->operations, &operation->link);
    const bool is_listed = !list_is_empty(&operation->link);
    pthread_mutex_unlock(&comm->mutex);
    return is_listed;
}

/* Ranks of one process share its workers, so none may keep one while it waits. */
static bool has_company(struct communicator *comm)
{
    if (comm->company == COMPANY_UNKNOWN) {
        unsigned ranks = 0;
        struct list *all = communicators_lock();
        list_for_each (struct communicator, other, all, link)
            ranks += other->key.name == comm->key.name;
        communicators_unlock();
        if (ranks > 1 || comm->board->is_complete)
            comm->company = ranks > 1 ? COMPANY_SOME : COMPANY_NONE;
    }
    return comm->company == COMPANY_SOME;
}

static bool bell_rings_soon(struct communicator *comm, uint32_t heard)
{
    if (has_company(comm))
        return false;
    const uint64_t began = clock_now();
    while (comm->seat->bell == heard && clock_now() - began < YIELDING_TIME)
        sched_yield();
    if (comm->seat->bell == heard)
        seat_await_bell(comm->seat, heard, began + SLEEPING_TIME);
    return comm->seat->bell != heard;
}

static aclError pursue(struct comm_operation *operation, const struct task *task,
                       struct stream *stream)
{
    struct communicator *comm = operation->comm;
    for (;;) {
        const uint32_t heard = comm->seat->bell;
        if (comm->seat->state == RANK_FAILED)
            return diagnosis_repeat_failure(comm, stream);
        if (!take_turn(operation))
            return stream_park(stream, &comm->parked, FOREVER, 0);
        /* A peer may do its part and leave, so what has become of the peers is looked at first. */
        struct diagnosis diagnosis;
        diagnose_peers(operation, &diagnosis);
        const enum exchange_result result = exchange_advance(operation);
        if (result == EXCHANGE_OVER)
            return ACL_SUCCESS;
        if (result == EXCHANGE_MOVED) {
            diagnosis_forget(operation);
            stream_end_parking(stream);
            if (stream_interruption(stream))
                return TASK_RETRY;
            continue;
        }
        const bool is_stalled = result == EXCHANGE_STALLED;
        if (is_stalled && !diagnosis.code && !operation->history && bell_rings_soon(comm, heard))
            continue;
        const aclError err = is_stalled ? diagnose_stall(operation, task, stream, &diagnosis)
                                        : diagnose_dispute(operation, task, stream);
        return err ? err : communicator_park(comm, stream, heard);
    }
}

static void end_run(struct comm_operation *operation)
{
    diagnosis_forget(operation);
    communicator_unlist(operation->comm, &operation->link);
}

/* The peers would otherwise wait for the rest of it. */
static void give_up(struct comm_operation *operation, const char *why)
{
    char text[FAILURE_TEXT_SIZE] = "";
    APPEND(text, "%s failed on rank %u of the communicator \"%s\": %s",
           kind_function(operation->signature.kind), operation->comm->rank,
           operation->comm->settings.name, why);
    communicator_fail(operation->comm, HCCL_E_REMOTE, text);
    end_run(operation);
}

static aclError run(struct task *task, struct stream *stream)
{
    struct comm_operation *operation = operation_of(task);
    if (!stream->scratch) {
        operation->has_run = true;
        if (!enlist(operation, stream))
            return task_fail(stream, ACL_ERROR_RT_INVALID_HANDLE,
                             "its communicator has been destroyed");
        stream->scratch = operation;
        exchange_reset(operation);
        for_each_piece(operation, observe_piece, stream);
    }
    aclError result = for_each_piece(operation, find_view, stream);
    if (result) {
        give_up(operation, stream->failure_text ? stream->failure_text : "a buffer is not usable");
        return result;
    }
    result = pursue(operation, task, stream);
    if (result != TASK_PARKED && result != TASK_RETRY)
        end_run(operation);
    return result;
}

static void foresee(const struct task *task, const void *extra, struct stream *stream)
{
    (void)extra;
    for_each_piece(operation_of(task), foresee_piece, stream);
}

static void cancel(struct task *task, struct stream *stream)
{
    (void)stream;
    give_up(operation_of(task), "its stream was aborted or destroyed");
}

static void release(struct task *task)
{
    struct comm_operation *operation = operation_of(task);
    if (!operation->is_stored && !operation->has_run)
        give_up(operation, "its stream dropped it, after a failure or an abort");
    comm_operation_free(operation);
}

static void describe(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "%s", kind_function(operation_of(task)->signature.kind));
}

static void describe_obstacle(const struct task *task, char *text, size_t size)
{
    const struct comm_operation *operation = operation_of(task);
    const struct ranks awaited = awaited_ranks(operation);
    snprintf(text, size, "which waits for %s of the communicator \"%s\"",
             operation->has_begun ? ranks_text(&awaited).text
                                  : "an earlier operation, on another stream,",
             operation->comm->settings.name);
}

static const struct task_type operation_task = {
    .name = "HCCL",
    .size = sizeof(struct operation_task),
    .raises_exception = true,
    .run = run,
    .foresee = foresee,
    .cancel = cancel,
    .release = release,
    .describe = describe,
    .describe_obstacle = describe_obstacle,
};

/* Queuing. */

void comm_operation_note_skipped(struct communicator *comm, struct signature signature)
{
    communicator_begin_edit(comm)->activity.last_call = signature;
    communicator_end_edit(comm, false);
}

static void number(struct comm_operation *operation)
{
    struct communicator *comm = operation->comm;
    struct activity *activity = &communicator_begin_edit(comm)->activity;
    if (operation_lane(operation) == LANE_COLLECTIVE) {
        operation->signature.number = ++comm->collectives;
        for (uint32_t i = 0; i < operation->move_count; i++)
            operation->moves[i].signature = operation->signature;
    }
    activity->last_call = operation->signature;
    if (!operation->is_stored && !comm->is_destroyed)
        list_append(&comm->operations, &operation->link);
    communicator_end_edit(comm, false);
}

aclError comm_operation_submit(struct comm_operation *operation, struct stream *stream)
{
    size_t bytes = operation->result.bytes;
    for (uint32_t i = 0; i < operation->move_count; i++)
        bytes += operation->moves[i].piece.bytes;
    if (stream_check_accepts(stream)) {
        comm_operation_free(operation);
        return HCCL_E_RUNTIME;
    }
    for_each_piece(operation, mark_piece, stream);
    operation->is_stored = stream->mode != STREAM_QUEUES;
    operation->stream = stream;
    number(operation);
    struct operation_task task = {{&operation_task, .quick = bytes <= QUICK_BYTES}, operation};
    return stream_submit(stream, &task.task, NULL, 0) ? HCCL_E_RUNTIME : ACL_SUCCESS;
}
