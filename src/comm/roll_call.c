/* Waiting for all the ranks of a new communicator, and checking that they fit together. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "comm/communicator.h"
#include "comm/diagnosis.h"
#include "comm/ranks.h"
#include "core/process/error.h"

static aclError compare_members(const struct communicator *comm, const struct member *members)
{
    for (uint32_t second = 1; second < comm->size; second++) {
        for (uint32_t first = 0; first < second; first++) {
            const struct member *a = &members[first], *b = &members[second];
            if (a->host == b->host && a->device == b->device)
                return fail(HCCL_E_PARA,
                            "ranks %u and %u are both on physical device %u of one host. For rank "
                            "%u, process %d, "
                            "ASCEND_RT_VISIBLE_DEVICES is %s; for rank %u, process %d, it is %s",
                            first, second, a->device, first, process_pid(a->process),
                            a->visible_devices, second, process_pid(b->process),
                            b->visible_devices);
        }
    }
    return ACL_SUCCESS;
}

static aclError check_members(const struct communicator *comm)
{
    struct member *members = calloc(comm->size, sizeof(*members));
    if (!members)
        return fail(HCCL_E_MEMORY, "the host is out of memory");
    for (uint32_t peer = 0; peer < comm->size; peer++)
        members[peer] = seat_read(peer_seat(comm, peer)).member;
    const aclError err = compare_members(comm, members);
    free(members);
    return err;
}

/* Fails if some rank has made it certain that the others wait in vain. */
static aclError check_hope(const struct communicator *comm, bool thoroughly)
{
    char why[FAILURE_TEXT_SIZE] = "";
    if (comm->board->refusal == 2)
        return fail(HCCL_E_PARA, "%.*s", (int)sizeof(comm->board->refusal_text),
                    comm->board->refusal_text);
    for (uint32_t peer = 0; peer < comm->size; peer++) {
        const struct seat *seat = peer_seat(comm, peer);
        if (seat->state == RANK_FAILED) {
            const struct profile profile = seat_read(seat);
            return fail(profile.failure_code ? (aclError)profile.failure_code : HCCL_E_REMOTE, "%s",
                        profile.failure);
        }
        if (thoroughly && explain_departure(comm, peer, why, sizeof(why)))
            return fail(HCCL_E_REMOTE, "%s while the communicator was being made", why);
    }
    return ACL_SUCCESS;
}

static struct ranks find_absent(const struct communicator *comm, struct ranks *present)
{
    struct ranks absent = {0};
    *present = absent;
    for (uint32_t peer = 0; peer < comm->size; peer++)
        ranks_add(peer_seat(comm, peer)->state == RANK_ABSENT ? &absent : present, peer);
    return absent;
}

static aclError await_all(struct communicator *comm)
{
    const uint64_t began = clock_now(), limit = comm->settings.connect_timeout;
    for (bool was_described = false;;) {
        const uint32_t heard = comm->seat->bell;
        const uint64_t waited = clock_now() - began;
        /* A rank may come, finish and leave between two looks, so the count is taken last. */
        struct ranks present, absent = find_absent(comm, &present);
        const aclError err = absent.count ? check_hope(comm, waited >= COMM_TICK) : ACL_SUCCESS;
        absent = find_absent(comm, &present);
        if (!absent.count)
            return ACL_SUCCESS;
        if (err)
            return err;

        char text[FAILURE_TEXT_SIZE] = "";
        APPEND(text,
               "%s came to make the communicator \"%s\", but after %" PRIu64 " s %s had not. "
               "HCCL_CONNECT_TIMEOUT allows %" PRIu64 " s",
               ranks_text(&present).text, comm->settings.name, waited / SECOND,
               ranks_text(&absent).text, limit / SECOND);
        if (waited >= limit)
            return fail(HCCL_E_TIMEOUT, "%s", text);
        if (waited >= COMM_PATIENCE && !was_described && present.first == comm->rank) {
            was_described = true;
            fprintf(stderr, "belay: %s\n", text);
        }
        seat_await_bell(comm->seat, heard, deadline_after(COMM_TICK));
    }
}

aclError communicator_await_ranks(struct communicator *comm)
{
    aclError err = await_all(comm);
    if (!err) {
        comm->board->is_complete = true;
        err = check_members(comm);
    }
    if (err)
        communicator_fail(comm, (HcclResult)err, error_latest());
    return err;
}
