/*
 * Host callbacks. The task posts a delivery to a mailbox, and may park until it has been run. A
 * mailbox is emptied by a thread of the program's that subscribed, or by a context's own thread.
 */
#pragma once

#include "core/stream/extension.h"

/* A stream may have one of each. */
enum subscription {
    SUBSCRIBE_REPORTS,        /* aclrtSubscribeReport */
    SUBSCRIBE_HOST_FUNCTIONS, /* aclrtSubscribeHostFunc; it gets callbacks too, if nobody else does
                               */
};

/* `thread` is a pthread_self() value. */
aclError callbacks_subscribe(struct stream *stream, uint64_t thread, enum subscription kind);
aclError callbacks_unsubscribe(struct stream *stream, uint64_t thread, enum subscription kind);

aclError callback_launch(struct stream *stream, aclrtCallback function, void *argument,
                         bool blocks);
aclError host_function_launch(struct stream *stream, aclrtHostFunc function, void *argument);

/* Blocks until something is due for the calling thread, and runs all that is. */
aclError callbacks_process(uint64_t timeout);

extern const struct extension callback_extension;
