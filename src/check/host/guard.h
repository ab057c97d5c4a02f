/*
 * Protects pages of host memory, for as long as any watch asks. A system call fails on such a page,
 * so only pages that a correct program leaves alone may be guarded. Under the checker's lock.
 */
#pragma once

#include "check/memory/allocation.h"

enum guard {
    GUARD_NONE,
    GUARD_STORES,
    GUARD_ALL,
};

/* The pages that hold nothing but those bytes, as bytes of the block. There may be none. */
struct extent guard_pages_within(const struct allocation *allocation, struct extent bytes);

/* `pages` came from guard_pages_within. */
void guard_add(struct allocation *allocation, struct extent pages, enum guard guard);
void guard_remove(struct allocation *allocation, struct extent pages, enum guard guard);

/* The strongest in force on the page of any of these bytes. */
enum guard guard_over(const struct allocation *allocation, struct extent bytes);

/* A block with no second view is left open while a task works on it. */
void guard_suspend(struct allocation *allocation, const struct actor *actor);
void guard_resume(const struct actor *actor);

/* Once all of the block's guards have been removed. */
void guard_discard(struct allocation *allocation);

/* Rises whenever a page's protection changes. */
uint64_t guard_change_count(void);
