/*
 * Events. Each record call makes a mark, which its task later completes; a wait is tied to the
 * mark that was latest when it was queued. A latch event also has one bit, which records set,
 * resets clear, and waits test as they run.
 */
#pragma once

#include "core/stream/stream.h"

enum event_kind {
    EVENT_PLAIN, /* aclrtCreateEvent */
    EVENT_FLAG,  /* aclrtCreateEventWithFlag */
    EVENT_EX,    /* aclrtCreateEventExWithFlag */
};

/* Under the event's lock. */
struct mark {
    struct mark *next_spare;
    unsigned users; /* tasks, host waits, and the event while it is the latest */
    atomic_bool done;
    bool pending; /* its record is queued */
    bool awaited; /* a host thread sleeps on it */
    uint64_t time;
    aclrtStream stream; /* where it was recorded, */
    uint64_t position;  /* as one of that stream's first so many tasks */
    void *note;
    struct waitlist waiters;
};

struct event {
    struct object object;
    struct context *context; /* retained */
    enum event_kind kind;
    uint32_t flags;
    struct waitlist waiters;      /* those that wait for no mark */
    struct shared_signal *shared; /* of an IPC event, which has no marks: see sharing/ipc_event.h */

    struct spinlock lock;
    struct mark *latest, *spare;
    unsigned pending_records, pending_waits;
    atomic_bool latch;
    bool was_reset; /* since the latest record */
    bool stored;    /* the latest record went into a model */
    int id;         /* -1 until asked for */
    void *latch_note;
    aclmdlRI _Atomic capture; /* the open capture in which it was last recorded, */
    struct link *link;        /* and that record */
    atomic_bool has_crossed;  /* a capture has recorded or awaited it with the EXTERNAL flag */

    /* The flag of the first record and of the first wait, plus one; 0 until then. */
    atomic_uint record_flag, wait_flag;
};

/* Record, wait and reset. `mark` is NULL where the task acts on the latch alone. */
struct event_task {
    struct task task;
    struct event *event; /* retained */
    struct mark *mark;
    uint64_t timeout;
    bool is_pending_wait; /* counted in the event */
};

extern const struct object_type event_type;
extern const struct task_type event_record_task, event_wait_task, event_reset_task;

void event_task_describe(const struct task *header, char *text, size_t size);

/* From a task's `run`: tells the checker if a model still uses the event after its destruction. */
void event_check_outlives_model(const struct event *event, const struct stream *stream);

static inline bool event_is_latch(const struct event *event)
{
    return event->kind == EVENT_FLAG && event->flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL);
}

aclError event_create(struct context *context, enum event_kind kind, uint32_t flags,
                      struct event **out);

/* These submit a task. The caller has checked that the event's kind allows it on that stream. */
aclError event_record(struct event *event, struct stream *stream);
aclError event_wait(struct event *event, struct stream *stream, uint64_t timeout);
aclError event_reset(struct event *event, struct stream *stream);

aclError event_synchronize(struct event *event, uint64_t timeout);

/* What is known of the latest record. Finding it complete is synchronisation. */
struct event_status {
    bool recorded, complete, stored, has_waits;
    uint64_t time; /* since the device opened */
};
struct event_status event_query(struct event *event);

/* The same with no effect on ordering or scheduling. */
struct event_status event_peek(struct event *event);

/* Its number on the device, or -1 if there are none left. */
int event_id(struct event *event);

/* The parts of a record and a wait, for models that tie them together at each execution. */

/* A new latest mark, to be completed by one of the stream's next tasks. Use mark_release. */
aclError event_add_mark(struct event *event, struct stream *stream, struct mark **out);
/* The latest mark, or NULL. Use mark_release. */
struct mark *event_hold_latest(struct event *event);
void mark_hold(struct event *event, struct mark *mark);
void mark_complete(struct event *event, struct mark *mark);
/* Its record has run or has been dropped. */
void mark_end_record(struct event *event, struct mark *mark);
/* The body of a wait. Returns as a task's `run` does. */
aclError mark_await(struct mark *mark, struct stream *stream, uint64_t timeout);
/* Why a wait for the mark, or for the latest one if it is NULL, cannot go on. */
void mark_describe_obstacle(struct event *event, const struct mark *mark, char *text, size_t size);
void mark_release(struct event *event, struct mark *mark);
