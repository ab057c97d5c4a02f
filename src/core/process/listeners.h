/* Functions that the program registers to hear of streams, devices and failed tasks. */
#pragma once

#include "acl/acl_rt.h"

typedef void any_function(void);

/* All zeros is empty. */
struct listeners {
    struct listener *first;
};

extern struct listeners stream_listeners, device_listeners, abort_listeners, exception_listeners;

/*
 * Registers under `name`, or with no function removes that name. A name in use gives 107000, except
 * among the exception listeners, where the new function replaces the old.
 */
aclError listeners_set(struct listeners *listeners, const char *name, any_function *function,
                       void *argument);

/* Each calls the functions registered at that moment, on this thread, holding no lock. */
void announce_stream(aclrtStream stream, aclrtStreamState state);
void announce_device(int logic_id, aclrtDeviceState state);
void announce_abort(int device_id, aclrtDeviceTaskAbortStage stage, uint32_t timeout_ms);
void announce_exception(aclrtExceptionInfo *info);
