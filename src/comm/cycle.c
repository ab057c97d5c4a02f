#include "comm/cycle.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "core/stream/epoch.h"
#include "core/stream/other_threads.h"
#include "core/stream/wait.h"

enum {
    MOST_STALLED = 64,
    MOST_SURVEYED = 256, /* of a communicator's queued operations */
};

/* This rank's wait. */

/* That `giver` takes its part in a collective, or sends to or receives from `taker`. */
static uint64_t favour(const struct comm_operation *operation, uint32_t giver, uint32_t taker,
                       bool giver_sends)
{
    const bool is_pair = operation_lane(operation) == LANE_PAIR;
    const uint64_t parts[] = {operation->comm->key.name, giver,
                              is_pair ? 2 * (taker + 1) + giver_sends : 0};
    return hash_bytes(HASH_START, parts, sizeof(parts));
}

static bool includes(const uint64_t *values, size_t count, uint64_t value)
{
    while (count && values[count - 1] != value)
        count--;
    return count;
}

struct survey {
    const struct stream *own;
    uint64_t stalled[MOST_STALLED]; /* the addresses of the device's streams that wait for a rank */
    size_t stalled_count;
    bool has_other_work, has_waiting_host;
};

/* Each pipe is used in order, so only the first operation on it can do the favour. */
static void survey_communicator(struct communicator *comm, struct survey *survey,
                                struct blockage *out)
{
    uint64_t seen[MOST_SURVEYED];
    size_t count = 0, withheld = 0;
    while (withheld < countof(out->withheld) && out->withheld[withheld])
        withheld++;
    pthread_mutex_lock(&comm->mutex);
    list_for_each (struct comm_operation, queued, &comm->operations, link) {
        if (queued->is_stalled && survey->stalled_count < MOST_STALLED)
            survey->stalled[survey->stalled_count++] = (uintptr_t)queued->stream;
        for (uint32_t i = 0; i < queued->move_count && count < MOST_SURVEYED; i++) {
            const uint64_t own =
                favour(queued, comm->rank, queued->moves[i].peer, queued->moves[i].is_outward);
            if (includes(seen, count, own))
                continue;
            seen[count++] = own;
            if (!queued->has_begun && queued->stream == survey->own &&
                withheld < countof(out->withheld))
                out->withheld[withheld++] = own;
        }
    }
    pthread_mutex_unlock(&comm->mutex);
}

static void survey_stream(struct stream *stream, void *argument)
{
    struct survey *survey = argument;
    survey->has_other_work |= stream->device == survey->own->device && stream_is_moving(stream) &&
                              !includes(survey->stalled, survey->stalled_count, (uintptr_t)stream);
}

/* A wait for another stream is for this one too, if nothing else can be holding that up. */
static void survey_wait(struct wait *wait, void *argument)
{
    struct survey *survey = argument;
    const bool is_on_device = !wait->stream || wait->stream->device == survey->own->device;
    survey->has_waiting_host |= !wait->patient && wait->timeout == FOREVER && is_on_device &&
                                (wait->stream == survey->own || survey->stalled_count == 1);
}

static enum certainty is_host_stuck(struct survey *survey)
{
    wait_for_each(survey_wait, survey);
    epoch_for_each_stream(survey_stream, survey);
    if (!survey->has_waiting_host || survey->has_other_work)
        return UNLIKELY;
    return other_threads_survey(wait_has_thread).may_act ? LIKELY : CERTAIN;
}

struct blockage blockage_of(const struct comm_operation *operation, const struct stream *stream,
                            uint32_t awaited, uint64_t wait)
{
    const struct member member = seat_read(peer_seat(operation->comm, awaited)).member;
    const struct move *move = &operation->moves[operation->first_move];
    while (move->peer != awaited || move->is_over)
        move++;
    struct blockage blockage = {
        .wait = wait,
        .awaited = member_identity(&member),
        .needed = favour(operation, awaited, operation->comm->rank, !move->is_outward)};
    struct survey survey = {.own = stream};
    struct list *all = communicators_lock();
    list_for_each (struct communicator, comm, all, link) {
        if (comm->device == stream->device)
            survey_communicator(comm, &survey, &blockage);
    }
    communicators_unlock();
    blockage.host_is_stuck = is_host_stuck(&survey);
    return blockage;
}

/* The others' waits. */

void append_activity(const struct communicator *comm, const struct activity *activity, char *text,
                     size_t size)
{
    string_append(text, size, "%s", activity->description);
    if (strcmp(activity->communicator, comm->settings.name) != 0)
        string_append(text, size, ", on the communicator \"%s\"", activity->communicator);
}

struct waiter {
    const struct communicator *comm;
    uint32_t rank;
    struct activity activity;
};

static bool find_in(const struct communicator *comm, uint64_t identity, struct waiter *out)
{
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        const struct profile profile = seat_read(peer_seat(comm, peer));
        if (member_identity(&profile.member) == identity) {
            *out = (struct waiter){comm, peer, profile.activity};
            return true;
        }
    }
    return false;
}

static bool find_waiter(const struct communicator *own, struct list *all, uint64_t identity,
                        struct waiter *out)
{
    if (find_in(own, identity, out))
        return true;
    list_for_each (struct communicator, comm, all, link) {
        if (comm->device == own->device && comm->is_open && find_in(comm, identity, out))
            return true;
    }
    return false;
}

struct cycle cycle_find(const struct communicator *comm, char *text, size_t size)
{
    const struct profile own = seat_read(comm->seat);
    struct waiter waiter = {comm, comm->rank, own.activity};
    struct cycle cycle = {HASH_START, CERTAIN};
    bool is_closed = false;
    struct list *all = communicators_lock();
    for (unsigned length = 0; !is_closed && length < COMM_MAX_RANKS; length++) {
        const struct blockage from = waiter.activity.blockage, *to = &waiter.activity.blockage;
        string_append(text, size, "\n  rank %u", waiter.rank);
        if (waiter.comm != comm)
            string_append(text, size, " of \"%s\"", waiter.comm->settings.name);
        string_append(text, size, " is in ");
        append_activity(comm, &waiter.activity, text, size);
        if (!from.wait || !find_waiter(comm, all, from.awaited, &waiter))
            break;
        if (!includes(to->withheld, countof(to->withheld), from.needed))
            cycle.certainty = MIN(cycle.certainty, to->host_is_stuck);
        cycle.key = hash_bytes(cycle.key, &from.wait, sizeof(from.wait));
        is_closed = from.awaited == member_identity(&own.member);
    }
    communicators_unlock();
    cycle.key += cycle.certainty;
    return is_closed && cycle.certainty != UNLIKELY ? cycle : (struct cycle){0, UNLIKELY};
}
