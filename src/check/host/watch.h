/*
 * Sees the host's own loads and stores. From when work on host-visible memory is queued until the
 * host has synchronised with it, the program's view of those pages is protected; the device uses a
 * second view. A fault is recorded as an access like any other, and judged by its byte.
 */
#pragma once

#include "check/memory/allocation.h"

void watch_start(void);

/* The offset of the device's view, or 0 if this address cannot be watched. Takes no lock. */
ptrdiff_t watch_view_offset(const void *address);

/* Whether the bytes run into or out of a view, so that no one offset serves. Takes no lock. */
bool watch_is_split(const void *address, size_t size);

/* Whether any page is watched now. Takes no lock. */
bool watch_is_in_force(void);

/* The host has touched these bytes through `call`, from `site`. Takes the checker's lock. */
void watch_note_system_call(const char *call, const void *site, const void *address, size_t size,
                            unsigned flags);

/* Pages that stay open, whatever watches come and go. */
struct opening {
    const void *address; /* NULL if there are none */
    uint64_t serial;     /* of the allocation */
    struct extent pages;
};

/* Of `size` bytes, or as many as the block has. Both take the checker's lock, and keep errno. */
struct opening watch_keep_open(const void *address, size_t size);
void watch_let_close(const struct opening *opening);

/* The same for every watched page, from a call with true until one with false. */
void watch_keep_all_open(bool keeps);

/* The rest is under the lock. */

/* The stream's next task may touch these bytes. */
void watch_add(struct actor *actor, const void *address, size_t size, unsigned flags);

/* Ends the watches that the host has synchronised with. */
void watch_expire(void);

/* Closes what the stream's kernel has had to open. */
void watch_end_task(struct actor *actor);

/* In a forked child, which inherits no second view. */
void watch_stop(void);

void watch_end_for_actor(struct actor *actor);
void watch_end_for_allocation(struct allocation *allocation);
