#include "core/process/listeners.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/error.h"

/* In order of registration, so `serial` rises along a list. */
struct listener {
    struct listener *next;
    uint64_t serial;
    any_function *function;
    void *argument;
    char name[];
};

struct listeners stream_listeners, device_listeners, abort_listeners, exception_listeners;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static aclError set_locked(struct listeners *listeners, const char *name, any_function *function,
                           void *argument, bool replaces)
{
    static uint64_t serial;
    struct listener **link = &listeners->first;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;

    struct listener *listener = *link;
    if (listener && function && !replaces)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "a callback is already registered as \"%s\"; pass a NULL function to remove it",
                    name);
    if (!function) {
        if (listener)
            *link = listener->next;
        free(listener);
        return ACL_SUCCESS;
    }
    if (!listener) {
        size_t name_size = strlen(name) + 1;
        listener = *link = calloc(1, sizeof(*listener) + name_size);
        if (!listener)
            return fail_no_memory();
        listener->serial = ++serial;
        memcpy(listener->name, name, name_size);
    }
    listener->function = function;
    listener->argument = argument;
    return ACL_SUCCESS;
}

aclError listeners_set(struct listeners *listeners, const char *name, any_function *function,
                       void *argument)
{
    pthread_mutex_lock(&mutex);
    aclError err =
        set_locked(listeners, name, function, argument, listeners == &exception_listeners);
    pthread_mutex_unlock(&mutex);
    return err;
}

/* Steps `cursor`, which starts as all zeros. A callback may change the list meanwhile. */
static bool next(const struct listeners *listeners, struct listener *cursor)
{
    pthread_mutex_lock(&mutex);
    const struct listener *listener = listeners->first;
    while (listener && listener->serial <= cursor->serial)
        listener = listener->next;
    if (listener)
        *cursor = *listener;
    pthread_mutex_unlock(&mutex);
    return listener;
}

void announce_stream(aclrtStream stream, aclrtStreamState state)
{
    for (struct listener each = {0}; next(&stream_listeners, &each);)
        ((aclrtStreamStateCallback)each.function)(stream, state, each.argument);
}

void announce_device(int logic_id, aclrtDeviceState state)
{
    for (struct listener each = {0}; next(&device_listeners, &each);)
        ((aclrtDeviceStateCallback)each.function)(logic_id, state, each.argument);
}

void announce_abort(int device_id, aclrtDeviceTaskAbortStage stage, uint32_t timeout_ms)
{
    for (struct listener each = {0}; next(&abort_listeners, &each);)
        ((aclrtDeviceTaskAbortCallback)each.function)(device_id, stage, timeout_ms, each.argument);
}

void announce_exception(aclrtExceptionInfo *info)
{
    for (struct listener each = {0}; next(&exception_listeners, &each);)
        ((aclrtExceptionInfoCallback)each.function)(info);
}
