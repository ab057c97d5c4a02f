/* The task that reads or clears a device's record of floating-point overflow. */
#pragma once

#include "core/stream/stream.h"

enum {
    OVERFLOW_STATUS_BYTES = 64
};

/* Writes the status to `output`, or clears it if that is NULL. */
aclError overflow_status_queue(struct stream *stream, void *output);
