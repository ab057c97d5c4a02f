/* The task that reads or clears a device's record of floating-point overflow. */
#pragma once

#include "core/stream/stream.h"

enum {
    OVERFLOW_STATUS_BYTES = 64
};

/* Writes the status to `output`, or to the address that `output` then holds. NULL clears it. */
aclError overflow_status_queue(struct stream *stream, void *output, bool is_indirect);
