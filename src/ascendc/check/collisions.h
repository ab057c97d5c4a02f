/* Finds blocks of one launch that write the same bytes, or store into the same cache line. */
#pragma once

#include "core/kernel/grid.h"

enum {
    SCALAR_LINE = 64
};

struct logged_write {
    uintptr_t begin, end;
    uint32_t writer; /* twice GetBlockIdx, plus one on a cube core */
    uint32_t phase;  /* barriers passed: only writes of one phase can collide */
    enum {
        WRITE_DIRECT,
        WRITE_CACHED,
        WRITE_ATOMIC
    } kind;
    struct belay_call call; /* with no name for a raw store */
};

/* All zeros is empty. It is bounded, and drops what does not fit. */
struct write_log {
    struct logged_write *entries;
    size_t count, capacity;
};

void write_log_add(struct write_log *log, const struct logged_write *write);

/* Empties one block's log into its grid's, which is searched when the grid ends. */
void collisions_collect(struct grid *grid, struct write_log *log);
