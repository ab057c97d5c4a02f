/*
 * Shares the processor's few watchpoints among the watches. They serve for bytes whose page cannot
 * be guarded. Under the checker's lock.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* When a thread has none left, one of a higher rank takes the place of the oldest of the lowest. */
enum tripwire_rank {
    TRIPWIRE_SPARE,
    TRIPWIRE_SOURCE,
    TRIPWIRE_RESULT, /* which also displaces its like: nothing else sees the read of a result */
};

struct tripwire {
    const char *word; /* aligned to its size */
    size_t size;
    bool only_stores;
    enum tripwire_rank rank;
};

/* Names one for as long as it stays set. 0 is none. */
typedef uint64_t tripwire_id;

/* Sets one for a thread, or shares one that it has at that address. */
tripwire_id tripwire_set(struct tripwire wire, pid_t thread);
bool tripwire_is_set(tripwire_id id);
void tripwire_release(tripwire_id id);

/* Whether the signal is a tripwire's. `*out` is that one, with no size if it has been cleared. */
bool tripwire_identify(const siginfo_t *info, struct tripwire *out);

/* Clears the one that raised it, whoever shares it. */
void tripwire_clear(const siginfo_t *info);

/* In a forked child, whose descriptors still control the parent's watchpoints. */
void tripwire_abandon_all(void);
