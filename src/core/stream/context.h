/* Contexts: a set of streams and models on one device, which fail together in stop mode. */
#pragma once

#include "core/process/object.h"
#include "core/process/thread.h"
#include "core/stream/device.h"

enum {
    SYSTEM_PARAMETERS = 4 /* indexed by aclSysParamOpt */
};

struct context {
    struct object object;
    struct device *device;
    bool is_primary;
    atomic_bool live;             /* a primary context comes back to life under the same handle */
    atomic_bool claimed;          /* some thread has begun to destroy it */
    atomic_bool closing;          /* its work is over, and it takes no more streams or models */
    void *_Atomic default_stream; /* its handle */
    struct list link;             /* in the device */

    /* Guards the lists, and all that streams store, capture or update. Recursive. */
    pthread_mutex_t mutex;
    struct list streams;
    struct list models;
    atomic_uint open_captures;
    struct mailbox *host_functions; /* with its thread, made on first use */
    void *overflow_flags;           /* device memory, allocated on first use */

    /* Stop mode. */
    struct spinlock failure_lock; /* for changes of `failure` and its text */
    atomic_bool stops_on_failure;
    atomic_bool failure_reported;
    _Atomic aclError failure;
    char *failure_text;

    _Atomic int64_t parameters[SYSTEM_PARAMETERS];
    atomic_uint parameters_set; /* a bit for each */
};

extern const struct object_type context_type;

/* The thread's live context, or NULL. It lasts until the thread is bound to another. */
static inline struct context *context_peek(void)
{
    struct context *context = load_relaxed(&this_thread->context);
    return likely(context) && likely(load_relaxed(&context->live)) ? context : NULL;
}

aclError context_open_default(struct context **out);

/* The thread's context, opening the default device if one is configured. Else 107002. */
static inline aclError context_current(struct context **out)
{
    *out = context_peek();
    return likely(*out) ? ACL_SUCCESS : context_open_default(out);
}

/* For calls that need a context and make no use of it. */
static inline aclError context_require(void)
{
    struct context *context;
    return context_current(&context);
}

/* NULL unbinds. */
void context_bind(struct context *context);

/* The stop-mode failure, or success. Once one is reported, queuing is refused too. */
aclError context_report_failure(struct context *context);
void context_set_failure(struct context *context, aclError code, const char *text);
void context_clear_failure(struct context *context);

/* Blocks for all that is queued now, then returns a task's error if there is one. */
aclError context_synchronize(struct context *context, uint64_t timeout);

/* Its streams as of now, each pinned until the call ends. */
struct stream_set {
    struct stream_member {
        struct stream *stream;
        uint64_t submitted;
    } *members; /* the caller frees this */
    size_t count;
};
aclError context_list_streams(struct context *context, struct stream_set *out);

/* The newest object in one of its lists, pinned, or NULL. */
void *context_pin_newest(struct context *context, struct list *list, size_t link_offset);

/* For core/stream/device.c, which decides when a context lives. */
struct context *context_create(struct device *device, bool is_primary);
aclError context_open(struct context *context); /* and makes it current */
aclError context_drain(struct context *context);
void context_close(struct context *context);
