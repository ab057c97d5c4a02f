/*
 * A model is a set of streams whose tasks are stored as steps. An execution is a task on the launch
 * stream: it starts the head streams and parks until one of them reaches the end marker or fails.
 * Switches, activations and jumps are ordinary tasks that start streams and move `next_step`.
 */
#pragma once

#include "core/stream/stream.h"

enum {
    MAX_MODELS = 2048 /* on one device */
};

struct bindings;

struct model {
    struct object object;
    struct context *context; /* retained; its mutex guards all that is not atomic */
    struct list link;        /* in the context */
    int id;
    char *name;
    struct list streams; /* most recently added first */
    bool is_captured;    /* it is the start of a struct graph */
    atomic_bool is_built, is_being_destroyed;
    atomic_uint end_markers, labels;
    atomic_uint executions; /* queued or running */
    struct destroy_callback *destroy_callbacks;

    /* The execution in progress. */
    struct stream *_Atomic launcher; /* NULL when there is none */
    struct spinlock lock;            /* guards the rest, and changes to `streams` */
    atomic_bool finished;
    atomic_uint activations;
    atomic_uint stoppers; /* threads that are stopping its streams; no execution begins meanwhile */
    aclError result;
    char *result_text;
    struct waitlist waiters;
    void *end_note;
};

extern const struct object_type model_type;

/* With the checks of most model calls: NULL, dead handle, no context, another context's. */
aclError model_lookup(aclmdlRI handle, struct model **out);

/* The new model is pinned, and is the start of `size` zeroed bytes. */
aclError model_create(struct context *context, size_t size, struct model **out);

/* Stops any execution, unbinds the streams, kills the handle and runs the destroy callbacks. */
aclError model_destroy(struct model *model);

aclError model_bind(struct model *model, struct stream *stream, bool is_head);
aclError model_unbind(struct model *model, struct stream *stream);

/* model_unbind with no grace period. False if the stream is not bound to the model. */
bool model_detach(struct model *model, struct stream *stream);

/* Its streams from the oldest, each pinned. `previous` is NULL at first. It needs no lock. */
struct stream *model_next_stream(struct model *model, const struct stream *previous);

aclError model_add_destroy_callback(struct model *model, aclrtCallback function, void *argument);
aclError model_remove_destroy_callback(struct model *model, aclrtCallback function);

/* stream_submit's path for a stream that does not queue. The contract is the same. */
aclError model_take_task(struct stream *stream, struct task *task, const void *extra,
                         size_t extra_size);

/* Appends a task to a stored stream, under the context's mutex. Takes over what it holds. */
aclError stream_store(struct stream *stream, struct task *task, const void *extra,
                      size_t extra_size);

/* Stops a stored stream and frees its steps, under the context's mutex. */
void stream_clear_steps(struct stream *stream);

/* Execution; see core/graph/execution.c. */

aclError model_store_end(struct model *model, struct stream *stream);
bool model_is_end_marker(const struct task *task);

/* Queues an execution, which takes over a graph's `bindings`; they may be NULL. */
aclError model_execute(struct model *model, struct stream *launch_stream,
                       struct bindings *bindings);

/* The body of a task of `stream` that runs a model once. Returns as a task's `run` does. */
aclError model_run(struct model *model, struct stream *stream, struct bindings *bindings);
aclError model_wind_down(struct task *task, struct stream *stream);

/* For such a task: the model that it has begun to run, or NULL. */
static inline struct model *model_launched_by(const struct stream *stream)
{
    return stream->scratch;
}

/* task_type.foresee for all its tasks. */
void model_foresee(struct model *model, struct stream *launch_stream);

/* Ends the execution in progress with `code`, and stops the model's streams. Does not block. */
void model_fail(struct model *model, aclError code, const char *text);

/* Whether no execution is unfinished and no stream of it is runnable. */
bool model_is_settled(void *argument);

/* Waits for that. False on expiry. */
bool model_settle(struct model *model, uint64_t timeout);

/* model_fail with "aborted", and then waits until nothing of the model runs. */
void model_abort(struct model *model);

/*
 * From a task of `stream`: starts `target` at `*from`, after a grace period if it is still busy.
 * Returns as a task's `run` does.
 */
aclError model_activate(struct stream *stream, struct stream *target,
                        struct step *_Atomic const *from);
