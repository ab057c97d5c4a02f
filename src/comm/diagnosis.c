#include "comm/diagnosis.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "comm/cycle.h"
#include "comm/exchange.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"

/* Two looks this far apart must find one cycle of waits, since a seat's copy may be stale. */
#define CYCLE_AGE (3 * SECOND / 2)
/* Ranks that disagree wait this long for each other's source lines. */
#define DESCRIPTION_TIME (20 * SECOND)

/* Of the operation's present wait. */
struct wait_history {
    uint64_t since, serial;
    char description[sizeof(((struct activity *)NULL)->description)];
    struct blockage blockage;
    uint64_t cycle, cycle_since;
};

static uint64_t time_waited(const struct comm_operation *operation)
{
    return operation->history ? clock_now() - operation->history->since : 0;
}

struct ranks awaited_ranks(const struct comm_operation *operation)
{
    struct ranks late = {0}, unfinished = {0};
    for (uint32_t i = operation->first_move; i < round_end(operation); i++) {
        const struct move *move = &operation->moves[i];
        /* A folded move also waits while the data of any other has not come. */
        const bool has_done_its_part =
            !move->is_outward && move->has_header &&
            (move->done == move->piece.bytes ||
             !pipe_is_empty(
                 peer_pipe(operation->comm, move->peer, operation_lane(operation), false)));
        if (!move->is_over && !has_done_its_part)
            ranks_add(move->has_header ? &unfinished : &late, move->peer);
    }
    return late.count ? late : unfinished;
}

/* Telling the others. */

static void publish(const struct comm_operation *operation, uint64_t described, bool is_news)
{
    const struct wait_history *history = operation->history;
    struct list *all = communicators_lock();
    list_for_each (struct communicator, comm, all, link) {
        if (comm->device != operation->comm->device || !comm->is_open)
            continue;
        struct activity *activity = &communicator_begin_edit(comm)->activity;
        /* Of several waits, the one that holds up the host matters most. */
        const struct blockage *shown = &activity->blockage;
        const bool matters_more =
            is_news || !shown->wait || history->blockage.host_is_stuck > shown->host_is_stuck;
        if (activity->described == operation->serial || (described && matters_more)) {
            activity->described = described;
            activity->blockage = history->blockage;
            memcpy(activity->description, history->description, sizeof(activity->description));
            memcpy(activity->communicator, operation->comm->settings.name, COMM_NAME_MAX_LENGTH);
        }
        communicator_end_edit(comm, is_news && comm == operation->comm);
    }
    communicators_unlock();
}

static void describe(struct comm_operation *operation, const struct task *task)
{
    struct wait_history *history = operation->history;
    if (*history->description)
        return;
    char place[200];
    APPEND(history->description, "%s", signature_text(&operation->signature).text);
    if (check_place_of_task(task, place, sizeof(place)))
        APPEND(history->description, ", at %s", place);
    publish(operation, operation->serial, true);
}

static bool begin_history(struct comm_operation *operation)
{
    static _Atomic uint64_t serial;
    if (!operation->history && (operation->history = calloc(1, sizeof(*operation->history)))) {
        operation->history->since = clock_now();
        operation->history->serial = ++serial;
        operation->is_stalled = true;
    }
    return operation->history;
}

void diagnosis_forget(struct comm_operation *operation)
{
    if (!operation->history)
        return;
    /* A rank that has failed stays described, for those that have yet to explain it. */
    operation->history->blockage = (struct blockage){0};
    operation->is_stalled = false;
    if (*operation->history->description)
        publish(operation, operation->comm->seat->state == RANK_FAILED ? operation->serial : 0,
                false);
    free(operation->history);
    operation->history = NULL;
}

/* Failing. */

aclError diagnosis_repeat_failure(struct communicator *comm, struct stream *stream)
{
    return task_fail(stream, ACL_ERROR_RT_FFTS_PLUS_TIMEOUT, "%s", seat_read(comm->seat).failure);
}

static aclError conclude(struct communicator *comm, struct stream *stream, enum finding_kind kind,
                         const struct diagnosis *diagnosis)
{
    /* Every rank gets the error, but a host prints it once. */
    if (!atomic_exchange(&comm->board->was_explained, true)) {
        if (runtime.options.check)
            report_finding(kind, "%s", diagnosis->text);
        else
            fprintf(stderr, "belay: %s\n", diagnosis->text);
    }
    communicator_fail(comm, diagnosis->code, diagnosis->text);
    return diagnosis_repeat_failure(comm, stream);
}

static void append_own_wait(const struct comm_operation *operation, char *text, size_t size)
{
    const struct communicator *comm = operation->comm;
    string_append(text, size, "rank %u of the communicator \"%s\" waits in ", comm->rank,
                  comm->settings.name);
    if (operation->signature.number)
        string_append(text, size, "collective %" PRIu64 ", ", operation->signature.number);
    const bool is_described = operation->history && *operation->history->description;
    string_append(text, size, "%s",
                  is_described ? operation->history->description
                               : signature_text(&operation->signature).text);
}

static void append_last_call(const struct communicator *comm, uint32_t peer, char *text,
                             size_t size)
{
    const struct seat *seat = peer_seat(comm, peer);
    const struct activity activity = seat_read(seat).activity;
    const struct signature *last = &activity.last_call;
    string_append(text, size, "\n  rank %u ", peer);
    if (seat->state == RANK_ABSENT) {
        string_append(
            text, size,
            "has not made the communicator, or is on a host that HCCL_IF_IP does not reach");
        return;
    }
    if (last->kind == KIND_NONE)
        string_append(text, size, "has made no call on it");
    else if (last->number)
        string_append(text, size, "last called collective %" PRIu64 ", %s", last->number,
                      signature_text(last).text);
    else
        string_append(text, size, "last called %s%s", signature_text(last).text,
                      last->kind < KIND_SEND || (!last->count && last->kind != KIND_BATCH)
                          ? ", which takes no part since it has no elements"
                          : "");
    if (activity.described) {
        string_append(text, size, ", and is waiting in ");
        append_activity(comm, &activity, text, size);
    }
}

/* Peers that have gone. */

bool explain_departure(const struct communicator *comm, uint32_t peer, char *text, size_t size)
{
    const struct seat *seat = peer_seat(comm, peer);
    const uint32_t state = seat->state;
    const process_identity process =
        state == RANK_ABSENT ? comm->peers[peer].expected : seat_read(seat).member.process;
    if (state == RANK_LEFT)
        string_append(text, size, "rank %u has destroyed its communicator", peer);
    else if (state == RANK_LOST)
        string_append(text, size,
                      "rank %u, on another host, has exited, was killed or cannot be reached",
                      peer);
    else if (process && !comm->peers[peer].remote && !process_is_alive(process))
        string_append(text, size, "rank %u (process %d) has exited or was killed", peer,
                      process_pid(process));
    else
        return false;
    return true;
}

void diagnose_peers(const struct comm_operation *operation, struct diagnosis *out)
{
    const struct communicator *comm = operation->comm;
    out->code = HCCL_SUCCESS;
    if (!operation->history)
        return;
    const bool has_lasted = time_waited(operation) >= COMM_TICK / 2;
    const struct ranks awaited = awaited_ranks(operation);
    for (uint32_t peer = awaited.first; peer < comm->size && !out->code; peer++) {
        char departure[160] = "";
        if (!ranks_have(&awaited, peer))
            continue;
        const struct seat *seat = peer_seat(comm, peer);
        const bool has_gone =
            has_lasted && explain_departure(comm, peer, departure, sizeof(departure));
        *out->text = '\0';
        if (seat->state == RANK_FAILED) {
            const struct profile profile = seat_read(seat);
            out->code = profile.failure_code == HCCL_E_PARA ? HCCL_E_PARA : HCCL_E_REMOTE;
            APPEND(out->text, "%s", profile.failure);
        } else if (has_gone) {
            out->code = HCCL_E_REMOTE;
            APPEND(out->text, "%s, while ", departure);
            append_own_wait(operation, out->text, sizeof(out->text));
            append_last_call(comm, peer, out->text, sizeof(out->text));
        }
    }
}

/* Waits that last. */

/* A cycle that some other thread might still break is only described. */
static bool is_deadlocked(struct comm_operation *operation, const struct stream *stream,
                          uint32_t awaited, struct diagnosis *out)
{
    struct wait_history *history = operation->history;
    const struct communicator *comm = operation->comm;
    history->blockage = blockage_of(operation, stream, awaited, history->serial);
    publish(operation, operation->serial, false);

    *out = (struct diagnosis){.code = HCCL_E_PARA};
    APPEND(out->text,
           "deadlock: each of these ranks of the communicator \"%s\" waits for the next, and the "
           "last for the first",
           comm->settings.name);
    const struct cycle cycle = cycle_find(comm, out->text, sizeof(out->text));
    if (cycle.key != history->cycle) {
        history->cycle = cycle.key;
        history->cycle_since = clock_now();
    }
    if (!cycle.key || clock_now() - history->cycle_since < CYCLE_AGE)
        return false;
    if (cycle.certainty == LIKELY && !atomic_exchange(&comm->board->was_warned, true))
        fprintf(stderr,
                "belay: likely %s\n  the waits go on, since another thread could still end one\n",
                out->text);
    return cycle.certainty == CERTAIN;
}

static void explain_wait(const struct comm_operation *operation, const struct ranks *awaited,
                         char *text, size_t size)
{
    *text = '\0';
    append_own_wait(operation, text, size);
    string_append(text, size, ". After %" PRIu64 " s it still needs %s",
                  time_waited(operation) / SECOND, ranks_text(awaited).text);
    for (uint32_t peer = awaited->first; peer < operation->comm->size; peer++) {
        if (ranks_have(awaited, peer))
            append_last_call(operation->comm, peer, text, size);
    }
}

/* The lowest of the waiting ranks speaks, and once for each late one, which may just be slow. */
static bool is_to_name(const struct comm_operation *operation, const struct ranks *awaited)
{
    struct communicator *comm = operation->comm;
    for (uint32_t lower = 0; operation_lane(operation) == LANE_COLLECTIVE && lower < comm->rank;
         lower++) {
        if (!ranks_have(awaited, lower))
            return false;
    }
    return !atomic_exchange(&comm->peers[awaited->first].was_named, true);
}

static const char *why_waiting_ends(const struct communicator *comm, uint32_t awaited,
                                    uint64_t waited)
{
    if (!object_is_live(&comm->object))
        return "the communicator was destroyed meanwhile";
    if (peer_seat(comm, awaited)->state == RANK_ABSENT)
        return waited >= comm->settings.connect_timeout
                   ? "that is all that HCCL_CONNECT_TIMEOUT allows"
                   : NULL;
    return waited >= comm->settings.execute_timeout ? "that is all that HCCL_EXEC_TIMEOUT allows"
                                                    : NULL;
}

aclError diagnose_stall(struct comm_operation *operation, const struct task *task,
                        struct stream *stream, struct diagnosis *peers)
{
    struct communicator *comm = operation->comm;
    if (peers->code)
        return conclude(comm, stream, FINDING_COLLECTIVE, peers);
    const uint64_t waited = begin_history(operation) ? time_waited(operation) : 0;
    const struct ranks awaited = awaited_ranks(operation);
    if (waited < COMM_SUSPICION || !awaited.count)
        return ACL_SUCCESS;

    struct diagnosis diagnosis;
    describe(operation, task);
    if (is_deadlocked(operation, stream, awaited.first, &diagnosis))
        return conclude(comm, stream, FINDING_DEADLOCK, &diagnosis);
    diagnosis.code = HCCL_E_TIMEOUT;
    explain_wait(operation, &awaited, diagnosis.text, sizeof(diagnosis.text));
    const char *end = why_waiting_ends(comm, awaited.first, waited);
    if (end) {
        APPEND(diagnosis.text, "\n  %s", end);
        return conclude(comm, stream, FINDING_COLLECTIVE, &diagnosis);
    }
    if (waited >= COMM_PATIENCE && is_to_name(operation, &awaited))
        fprintf(stderr, "belay: %s\n", diagnosis.text);
    return ACL_SUCCESS;
}

/* Disagreements. */

struct claim {
    char text[400];
};

/* What a peer called. False if it may yet say where. */
static bool read_claim(const struct communicator *comm, const struct move *move, struct claim *out)
{
    const struct seat *seat = peer_seat(comm, move->peer);
    const bool may_speak =
        seat->state == RANK_PRESENT && !explain_departure(comm, move->peer, (char[1]){""}, 1);
    const struct activity activity = seat_read(seat).activity;
    const bool has_spoken = activity.described == move->received.serial;
    *out = (struct claim){""};
    APPEND(out->text, "%s",
           has_spoken ? activity.description : signature_text(&move->received.signature).text);
    return has_spoken || !may_speak;
}

/* A line for each different claim, with the ranks that make it. */
static void append_claims(struct claim *claims, uint32_t size, struct diagnosis *out)
{
    for (uint32_t rank = 0; rank < size; rank++) {
        struct ranks alike = {0};
        for (uint32_t other = size; *claims[rank].text && other-- > rank;) {
            if (strcmp(claims[other].text, claims[rank].text) == 0) {
                ranks_add(&alike, other);
                if (other > rank)
                    *claims[other].text = '\0';
            }
        }
        if (alike.count)
            APPEND(out->text, "\n  %s: %s", ranks_text(&alike).text, claims[rank].text);
    }
}

/* What the signatures do not show. */
static void append_detail(const struct comm_operation *operation, const struct move *move,
                          struct diagnosis *out)
{
    const struct communicator *comm = operation->comm;
    const struct header *header = &move->received;
    const size_t element = MAX(element_type(move->signature.type).size, 1);
    struct signature renumbered = header->signature;
    renumbered.number = move->signature.number;
    if (header->signature.kind == move->signature.kind &&
        header->signature.count != move->signature.count &&
        !(kind_traits(header->signature.kind) & HAS_COUNT))
        APPEND(out->text, "\n  ranks %u and %u give different lists of counts", comm->rank,
               move->peer);
    if (signature_difference(&move->signature, &renumbered))
        return;
    if (header->signature.number != move->signature.number)
        APPEND(out->text,
               "\n  on rank %u it is collective %" PRIu64
               "; graphs must be replayed with those that were captured with them",
               move->peer, header->signature.number);
    else if (header->bytes != move->piece.bytes)
        APPEND(out->text, "\n  rank %u sends %" PRIu64 " elements, where rank %u expects %zu",
               move->peer, header->bytes / element, comm->rank, move->piece.bytes / element);
    else
        APPEND(out->text, "\n  the buffer is %u MiB on rank %u, and %u MiB on rank %u",
               header->buffer_mebibytes, move->peer, comm->settings.buffer_mebibytes, comm->rank);
}

aclError diagnose_dispute(struct comm_operation *operation, const struct task *task,
                          struct stream *stream)
{
    struct communicator *comm = operation->comm;
    const struct move *disputed = &operation->moves[operation->first_move];
    while (!move_dispute(operation, disputed))
        disputed++;
    struct diagnosis diagnosis = {.code = HCCL_E_PARA};
    APPEND(diagnosis.text, "the ranks of the communicator \"%s\" disagree on the %s of ",
           comm->settings.name, move_dispute(operation, disputed));
    if (operation->signature.number)
        APPEND(diagnosis.text, "collective %" PRIu64, operation->signature.number);
    else
        APPEND(diagnosis.text, "a send");

    struct claim *claims = begin_history(operation) ? calloc(comm->size, sizeof(*claims)) : NULL;
    bool is_whole = true;
    if (claims) {
        describe(operation, task);
        /* Where only the sizes differ, the sender sees nothing wrong, and may be far ahead by now.
         */
        const bool all_see_it =
            signature_difference(&disputed->signature, &disputed->received.signature);
        for (const struct move *move = operation->moves;
             move < &operation->moves[round_end(operation)]; move++) {
            if (!move->is_outward && (operation->signature.number || move == disputed))
                is_whole &= read_claim(comm, move, &claims[move->peer]) || !all_see_it;
        }
        APPEND(claims[comm->rank].text, "%s", operation->history->description);
        append_claims(claims, comm->size, &diagnosis);
        free(claims);
    }
    append_detail(operation, disputed, &diagnosis);
    if (!is_whole && time_waited(operation) < DESCRIPTION_TIME)
        return ACL_SUCCESS;
    return conclude(comm, stream, FINDING_COLLECTIVE, &diagnosis);
}
