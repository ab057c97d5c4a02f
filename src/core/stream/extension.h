/*
 * How the layers above keep things in devices, contexts and streams without being known to them.
 * Extensions are added for good, and are called in the order in which they were added.
 */
#pragma once

#include "core/stream/stream.h"

/* Any function may be NULL. */
struct extension {
    /* Refuses a wait for all of a context's work. */
    aclError (*check_context_wait)(struct context *context);
    /* A host's wait has succeeded, and is about to return. */
    void (*wait_ended)(void);

    /* Its last task is over, and it takes no more. */
    void (*close_stream)(struct stream *stream);
    /*
     * Destroys what uses the context's streams, before they go. False if another thread is still
     * destroying some of it; the call is then repeated.
     */
    bool (*empty_context)(struct context *context);
    /* Its streams are gone. */
    void (*close_context)(struct context *context);
    /* Its contexts are gone. */
    void (*close_device)(struct device *device);

    /* Whether device work that is no task is getting further, so that no timeout is to run. */
    bool (*is_advancing)(void);
    /* Whether host code, such as a callback, is running and may release a stream. */
    bool (*is_working)(void);
    /* How many of the runtime's threads are running the program's code. */
    unsigned (*busy_threads)(void);
};

enum {
    MAX_EXTENSIONS = 8
};

extern const struct extension *extensions[MAX_EXTENSIONS];
extern _Atomic unsigned extension_count;

void extension_add(const struct extension *extension);

/* Runs the statement that follows for each extension that has the function. */
#define for_each_extension(each, function)                                                         \
    for (const struct extension *each, *const *at_ = extensions,                                   \
                                              *const *end_ = at_ + extension_count;                \
         at_ < end_ && (each = *at_); at_++)                                                       \
        if (each->function)

#define tell_extensions(function, ...)                                                             \
    do {                                                                                           \
        for_each_extension (each_, function)                                                       \
            each_->function(__VA_ARGS__);                                                          \
    } while (0)

bool extensions_are_working(void);
unsigned extensions_busy_threads(void);

/* Where the tasks go of a stream that does not queue them. Set while the runtime starts. */
struct stream_sink {
    /* The rest of stream_submit, with the same contract. */
    aclError (*take)(struct stream *stream, struct task *task, const void *extra,
                     size_t extra_size);
    /* Stops a stored stream and frees its steps, under the context's mutex. */
    void (*clear)(struct stream *stream);
    /* Unbinds it from its model, if it has one. */
    void (*detach)(struct stream *stream);
    /* For a stored task. `text` says how, and may be NULL. */
    void (*task_failed)(struct stream *stream, const char *text);
};

extern const struct stream_sink *stream_sink;
