/*
 * Actors are the streams, and the host. All host threads are one actor, because the checker cannot
 * see the program's mutexes. Everything here is under the checker's lock.
 */
#pragma once

#include "check/order/vector_clock.h"
#include "check/report/stack.h"
#include "core/stream/label.h"

/* The last stream that a host thread waited for. */
struct last_wait {
    uint64_t order; /* 0 if there was none */
    const struct stack *stack;
    struct stream_label stream;
};

/* A queued task, as the host knows it. For a stored task, this is the execution of its model. */
struct launch {
    struct stamp stamp; /* zero if the execution ended before any of the stream's tasks began */
    uint64_t order;     /* in which the program asked for things */
    const struct stack *stack;
    struct stream_label stream;
};

enum origin_kind {
    ORIGIN_TASK,
    ORIGIN_CALL,      /* the host, through the runtime */
    ORIGIN_HOST_CODE, /* the host, by itself */
};

/* One step of an actor that touches memory: its place in the order, and how to describe it. */
struct origin {
    uint32_t references;
    enum origin_kind kind;
    struct stamp stamp;
    struct vector_clock *clock; /* what came before it */
    const char *call;
    const struct stack *stack;
    struct vector_clock *stored_after; /* of a stored task: what the host had done by then */
    bool is_stored, has_raced;
    union {
        struct launch launch;
        struct {
            uint32_t thread;
            struct last_wait last_wait;
        };
    };
    char phrase[]; /* of a kernel or an operator; else empty */
};

/* What was known when a task was made. */
struct task_note {
    struct vector_clock *snapshot;
    uint64_t order;
    const struct stack *stack;
    struct origin *last_run, *update; /* of a stored kernel, which an update may replace */
};

struct actor {
    struct stamp stamp;         /* its current step */
    struct vector_clock *clock; /* what came before that, its own steps aside */

    /* Streams only. */
    struct stream *stream;
    uint64_t first_time;           /* its slot's earlier tenants used the times up to this */
    struct vector_clock *snapshot; /* the newest of the host's clocks that it has been given */
    uint64_t snapshot_order;
    uint64_t snapshot_since;       /* whoever knows this step of the stream knows that snapshot, */
    uint64_t clock_since;          /* and whoever knows this one knows the rest of its clock */
    const struct task *task;       /* running now */
    struct origin *origin;         /* of that task, made on demand */
    const struct mistake *mistake; /* the last that the task has made */
    struct launch launch;          /* the last, of the model that it is bound to */
    struct live_count *live_count;
    const struct stack *capture_joined;             /* the wait that last drew it into a capture */
    struct list watches, watching_link, gated_link; /* check/host/watch.c's */
    struct stamp last_gate;
    struct list link;
};

extern struct actor host;
extern struct list stream_actors;

static inline struct actor *actor_of(const struct stream *stream)
{
    return stream->object.note;
}

/* The one that the calling thread acts for. */
static inline struct actor *actor_current(void)
{
    return this_thread && this_thread->running ? actor_of(this_thread->running) : &host;
}

static inline bool actor_knows(const struct actor *actor, struct stamp stamp)
{
    return stamp.slot == actor->stamp.slot || vector_clock_knows(actor->clock, stamp);
}

struct actor *actor_create(struct stream *stream);

/* The host has learnt of all that the stream ever did. */
void actor_destroy(struct actor *actor);

/* The stamp of the stream's `count`th task. */
static inline struct stamp actor_stamp_of(const struct actor *actor, uint64_t count)
{
    return (struct stamp){actor->first_time + count, actor->stamp.slot};
}

/* Adds all that the actor has done or knows of to `clock`. */
void actor_release(struct actor *actor, struct vector_clock **clock);
void actor_acquire(struct actor *actor, struct vector_clock *clock);

/* Puts the actor after all that any other has begun so far. */
void actor_acquire_all(struct actor *actor);

/* Kernels tell of their stores in batches, so one that is running may have ended a value wait. */
void actor_acquire_running_kernels(struct actor *actor);

/* The host has learnt that the stream's first `count` tasks have ended. */
void actor_synchronize(struct actor *actor, uint64_t count);

void actor_create_task(struct task *task);
void actor_copy_task(const struct task *task, struct task *copy);
void actor_begin_task(struct actor *actor, const struct task *task);
void actor_end_task(struct actor *actor);
void actor_destroy_task(struct task *task);

/* The stream whose queued task has set this one going, through any number of graphs; or itself. */
const struct actor *actor_launcher(const struct actor *actor);

/* Of its running task. */
struct launch actor_launch(const struct actor *actor);

/* Where a task was queued or stored. */
const struct stack *task_stack(const struct task *task);

/* The running task, or else a new step of the host in the call in progress. Retained. */
struct origin *origin_current(void);

/* A new step of the host. Retained. */
struct origin *origin_of_host(enum origin_kind kind, const char *call, const struct stack *stack);

struct origin *origin_retain(struct origin *origin);
void origin_release(struct origin *origin);

/* Whether that step happens before the origin, or is it. */
static inline bool origin_knows(const struct origin *origin, struct stamp stamp)
{
    return origin->stamp.slot == stamp.slot ? origin->stamp.time >= stamp.time
                                            : vector_clock_knows(origin->clock, stamp);
}

static inline bool origin_follows(const struct origin *later, const struct origin *earlier)
{
    return origin_knows(later, earlier->stamp);
}

/* Adds the step and all before it to `clock`. */
void origin_add_to(const struct origin *origin, struct vector_clock **clock);
