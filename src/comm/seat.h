/*
 * A seat is where a rank tells the others about itself, and where they wake it. It lies in memory
 * that the ranks of a host share. Only its owner edits it; the others copy it under a sequence
 * lock.
 */
#pragma once

#include "base/sync.h"
#include "comm/signature.h"
#include "core/memory/sharing/process_identity.h"

enum {
    COMM_MAX_RANKS = 1024,
    NETWORK_ADDRESS_SIZE = 384,
    FAILURE_TEXT_SIZE = 880, /* so that a stream's message holds all of it */
};

enum rank_state {
    RANK_ABSENT,
    RANK_PRESENT,
    RANK_LEFT,   /* it has destroyed its communicator */
    RANK_FAILED, /* see `failure` */
    RANK_LOST,   /* on another host, and no longer answering */
};

/* Who a rank is. */
struct member {
    uint64_t host; /* see host_identity */
    process_identity process;
    uint32_t size;   /* of the communicator, as this rank was told */
    uint32_t device; /* the physical one */
    uint32_t buffer_mebibytes;
    char visible_devices[68];
    uint8_t address[NETWORK_ADDRESS_SIZE]; /* of its process, if that uses the network */
};

enum certainty {
    UNLIKELY,
    LIKELY,
    CERTAIN
};

/* An operation's part in any cycle of waits. A favour is a hash that names one end of one pipe. */
struct blockage {
    uint64_t wait;          /* differs for each wait of the process; 0 if there is none */
    uint64_t awaited;       /* a member_identity */
    uint64_t needed;        /* the favour that it waits for */
    uint64_t withheld[8];   /* those that are queued behind it on its stream */
    uint32_t host_is_stuck; /* enum certainty: that the host can queue nothing until it ends */
};

/* What a rank is doing, for the others to explain a wait by. */
struct activity {
    struct signature last_call;
    uint64_t first_caller; /* the thread that made its first call */

    /* Of an operation that has waited for a while, on any communicator of the rank's device. */
    uint64_t described; /* that operation's serial */
    char description[320], communicator[COMM_NAME_MAX_LENGTH];
    struct blockage blockage;
};

struct profile {
    struct member member;
    struct activity activity;
    uint32_t failure_code; /* as HcclGetCommAsyncError gives it */
    char failure[FAILURE_TEXT_SIZE];
};

struct seat {
    _Alignas(CACHE_LINE) _Atomic uint32_t bell; /* rises whenever the owner may be able to go on */
    _Atomic uint32_t sleepers;

    _Alignas(CACHE_LINE) _Atomic uint32_t state;
    atomic_bool is_taken;

    _Alignas(CACHE_LINE) _Atomic uint32_t version; /* odd during an edit */
    struct profile profile;
};

/* Equal for processes that can share memory and see each other's pids. */
uint64_t host_identity(void);

/* Equal for one device of one process, in every communicator. */
uint64_t member_identity(const struct member *member);

struct profile *seat_begin_edit(struct seat *seat);
void seat_end_edit(struct seat *seat);

/* A copy in which every string ends. */
struct profile seat_read(const struct seat *seat);

void seat_ring(struct seat *seat);

/* Sleeps while the bell is `heard`, until `deadline` at most. It may return early. */
void seat_await_bell(struct seat *seat, uint32_t heard, uint64_t deadline);
