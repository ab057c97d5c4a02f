/*
 * One rank's part of a communicator. Whether a peer is a thread, a process or on another host, the
 * rank sees a seat and four pipes.
 *
 *     seat, pipe, board   what the ranks of a host share, and how they meet
 *     network, ucx        copies of the seats and pipes of ranks on other hosts
 *     operation           a collective as a task, which plan.c makes and exchange.c carries out
 *     diagnosis           why an operation cannot end
 *
 * Functions here return HCCL's codes.
 */
#pragma once

#include "comm/board.h"
#include "comm/interface.h"
#include "core/stream/stream.h"

struct comm_settings {
    char name[COMM_NAME_MAX_LENGTH];
    uint32_t buffer_mebibytes;
    uint32_t expansion_mode;
    uint64_t connect_timeout, execute_timeout;
};

struct comm_request {
    struct meeting_key key;
    uint32_t rank, size;
    struct comm_settings settings;
    bool may_open_meeting;
    bool holds_device; /* the communicator takes over a reference to its primary context */
    /* At most one of these says how to find the ranks of other hosts. */
    struct sockaddr_storage directory; /* see network_open_directory */
    bool directory_may_be_late;
    struct interface interface;
    struct communicator *parent;
    const uint32_t *parent_ranks;
};

struct communicator {
    struct object object;
    struct meeting_key key;
    uint32_t rank, size;
    struct comm_settings settings;
    struct device *device;
    bool is_derived; /* a sub-communicator */
    bool holds_device;
    struct board *board;
    struct seat *seat;
    struct network_part *network; /* NULL if all the ranks must be on this host */
    struct peer {
        struct remote *_Atomic remote; /* set once, if it is on another host */
        process_identity expected;     /* of one on this host, if a parent knew it; else 0 */
        atomic_bool was_named;         /* as being late */
    } *peers;
    atomic_bool is_suspended, has_been_called;
    _Atomic enum {
        COMPANY_UNKNOWN,
        COMPANY_NONE,
        COMPANY_SOME
    } company; /* of ranks in this process */

    /* Under the mutex of communicators_lock. */
    struct list link;
    bool is_open; /* it has its seat */
    void *buffer; /* it only takes up device memory, as HCCL's does */

    /* The mutex also guards edits of the seat. */
    pthread_mutex_t mutex;
    struct list operations; /* queued or running, in the order in which they must begin */
    uint64_t collectives;   /* called so far */
    bool is_destroyed;
    struct sub_count *sub_counts;

    /* A thread of the communicator's own wakes parked operations when the seat's bell rings. */
    struct waitlist parked;
    _Atomic uint32_t watch; /* enum watch */
    _Atomic uint32_t heard; /* the bell as the first of them heard it */
};

extern const struct object_type communicator_type;

aclError communicator_lookup(HcclComm handle, struct communicator **out);

/* The handle of the device's communicator of that name, or NULL. The second fails if there is one.
 */
HcclComm communicator_named(const struct device *device, const char *name);
aclError communicator_check_name(const struct device *device, const char *name);

/* On the current device. It waits for no other rank. The result is pinned. */
aclError communicator_create(const struct comm_request *request, struct communicator **out);

/* Blocks until every rank has been created, and checks that they fit together. */
aclError communicator_await_ranks(struct communicator *comm);

/* The others learn of it once the operations that are queued have ended. */
aclError communicator_destroy(struct communicator *comm);

/* A number for a new sub-communicator, on which all its ranks agree: how many had this name. */
aclError communicator_count_sub(struct communicator *comm, uint64_t name, uint64_t *out);

/* The live communicators, linked by `link`. Take a communicator's own mutex after this one. */
struct list *communicators_lock(void);
void communicators_unlock(void);

/* Peers. A rank is its own peer too. */

struct seat *peer_seat(const struct communicator *comm, uint32_t peer);
struct pipe peer_pipe(const struct communicator *comm, uint32_t peer, enum lane lane, bool outward);

/* Tells it that a pipe between the two has changed. */
void peer_notify(struct communicator *comm, uint32_t peer);

/* For operations. */

/* Takes the mutex. If the edit `is_news`, the others are woken for it. */
struct profile *communicator_begin_edit(struct communicator *comm);
void communicator_end_edit(struct communicator *comm, bool is_news);

/* Nothing can be done on it afterwards. The first cause stays. */
void communicator_fail(struct communicator *comm, HcclResult code, const char *text);

/* Takes an operation off `operations`. */
void communicator_unlist(struct communicator *comm, struct list *operation);

/* stream_park until the bell is no longer `heard`, or for COMM_TICK. */
aclError communicator_park(struct communicator *comm, struct stream *stream, uint32_t heard);

/* How often a waiting rank looks whether the others still live. */
#define COMM_TICK (250 * MILLISECOND)
/* After this long, it says where it waits, which takes a look at the program's symbols. */
#define COMM_SUSPICION SECOND
/* After this long, a wait for a rank that has not come is described, and goes on. */
#define COMM_PATIENCE (5 * SECOND)
