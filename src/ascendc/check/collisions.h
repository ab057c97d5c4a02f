/*
 * Finds blocks of one launch whose accesses to GM collide. Each block keeps a log, and the logs are
 * compared when the launch ends, so the findings do not depend on the order in which blocks ran.
 *
 * Barriers divide a launch into phases. Within one, an access may come before another block's if
 * its own block signalled after it, and the other had waited. A signal is IBSet, NotifyNextBlock,
 * CrossCoreSetFlag, or a write that some block polls.
 */
#pragma once

#include "core/kernel/grid.h"

enum {
    SCALAR_LINE = 64
};

enum use {
    USE_WRITE,
    USE_STORE, /* through the scalar cache */
    USE_ATOMIC,
    USE_UNFLUSHED, /* a store of an earlier phase, still in its core's cache */
    USE_READ,
    USE_POLL,         /* a read that may be a wait for a flag */
    USE_LOAD,         /* a poll, if what it reads was written as a lone word */
    USE_STALE_LOAD,   /* of a later phase, from a line that was cached in this one */
    USE_SIGNAL,       /* these three have no bytes */
    USE_EARLY_SIGNAL, /* raised by a unit that does not wait for the block's writes */
    USE_WAIT,
};

struct logged_use {
    uintptr_t begin, end;
    uint64_t first, last; /* the block's count of accesses, at those that were merged into this */
    uint64_t digest;      /* of the bytes written; the digests of parts add up */
    uint32_t block;       /* twice GetBlockIdx, plus one on a cube core */
    uint32_t phase;
    enum use use;
    bool is_flushed;        /* a flush came after it */
    struct belay_call call; /* with no name for a raw access */
};

/* All zeros is empty. */
struct use_log {
    struct logged_use *entries;
    size_t count, capacity;
};

/* Returns the entry that now holds it, until the next call. NULL if the log is full. */
struct logged_use *use_log_add(struct use_log *log, const struct logged_use *use);

/* Empties one block's log into its grid's, which is searched when the grid ends. */
void collisions_collect(struct grid *grid, struct use_log *log);
