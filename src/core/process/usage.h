/*
 * What npu-smi shows of this process. The record lives in an anonymous file that npu-smi finds
 * among the descriptors in /proc, so it goes with the process, however that ends.
 */
#pragma once

#include "base/options.h"

#include <stdatomic.h>

/* The number is the version of the layout below. */
#define USAGE_FILE_NAME "belay-usage-1"

struct usage_record {
    int64_t pid; /* Tells the owner from a forked child, which inherits the descriptor. */
    struct {
        /* A cache line each, so that threads on different devices do not share one. */
        _Alignas(64) _Atomic uint64_t bytes;
        _Atomic bool open;
    } devices[OPTIONS_MAX_DEVICES];
};

/*
 * Both take a physical device id, and neither can fail: a process that is out of descriptors
 * merely goes unlisted.
 */
void usage_set_open(unsigned device, bool open);
void usage_set_bytes(unsigned device, uint64_t bytes);
