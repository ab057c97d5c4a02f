/*
 * A model is a set of streams whose tasks are stored as steps. An execution is a task on the launch
 * stream: it starts the head streams and parks until one of them reaches the end marker or fails.
 * Switches, activations and jumps are ordinary tasks that start streams and move `next_step`.
 */
#pragma once

#include "core/stream.h"

struct model {
    struct object object;
    struct context *context; /* retained; its mutex guards all that is not atomic */
    struct list link;        /* in the context */
    int id;
    char *name;
    struct list streams; /* most recently added first */
    bool is_captured;
    atomic_bool is_built;
    atomic_uint end_markers, labels;
    struct destroy_callback *destroy_callbacks;

    /* The execution in progress. */
    struct stream *_Atomic launcher; /* NULL when there is none */
    struct spinlock lock;            /* guards the rest */
    atomic_bool finished;
    aclError result;
    char *result_text;
    struct waitlist waiters;
    void *start_note, *end_note;
};

extern const struct object_type model_type;

/* With the checks of most model calls: NULL, dead handle, no context, another context's. */
aclError model_lookup(aclmdlRI handle, struct model **out);

aclError model_create(struct context *context, struct model **out);

/* Stops any execution, unbinds the streams, kills the handle and runs the destroy callbacks. */
aclError model_destroy(struct model *model);

aclError model_bind(struct model *model, struct stream *stream, bool is_head);
aclError model_unbind(struct model *model, struct stream *stream);

aclError model_add_destroy_callback(struct model *model, aclrtCallback function, void *argument);
aclError model_remove_destroy_callback(struct model *model, aclrtCallback function);

/* stream_submit's path for a stream that does not queue. The contract is the same. */
aclError model_take_task(struct stream *stream, struct task *task, const void *extra,
                         size_t extra_size);

/* Frees an idle stream's steps. */
void stream_clear_steps(struct stream *stream);

/* Execution; see core/execution.c. */

aclError model_store_end(struct model *model, struct stream *stream);
aclError model_execute(struct model *model, struct stream *launch_stream);

/* Ends the execution in progress with `code`, and stops the model's streams. Does not block. */
void model_fail(struct model *model, aclError code, const char *text);

/* The same with "aborted", and then waits until nothing of the model runs. */
void model_abort(struct model *model);

/*
 * From a task of `stream`: starts `target` at `step`, after a grace period if it is still busy.
 * Returns as a task's `run` does.
 */
aclError model_activate(struct stream *stream, struct stream *target, struct step *step);

/* Fails if an open capture bars this thread from blocking copies, or from pageable `async` ones. */
aclError capture_check_unsafe_call(bool async);
