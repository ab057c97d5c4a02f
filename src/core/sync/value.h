/* Tasks that store to, or wait on, a 64-bit word of device memory. */
#pragma once

#include "core/stream/stream.h"

struct value_task {
    struct task task;
    void *address;
    uint64_t value;
    uint32_t test; /* ACL_STREAM_WAIT_VALUE_* */
};

extern const struct task_type value_write_task, value_wait_task;
