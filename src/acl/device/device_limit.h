/*
 * Sizes of kernel stacks and print buffers. Kernels here have far larger stacks and print at once,
 * so the values are checked and reported, and bound nothing.
 */
#pragma once

#include "acl/acl_rt.h"

enum {
    LIMIT_KINDS = ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE + 1
};

struct limits {
    size_t bytes[LIMIT_KINDS];
};

/* Whether the chip has it. */
bool limit_exists(aclrtDeviceLimit limit);

/* Checks and rounds the value. */
aclError limits_set(struct limits *limits, aclrtDeviceLimit limit, uint32_t bytes);

struct limits limits_current(void);
void limits_install(const struct limits *limits);
