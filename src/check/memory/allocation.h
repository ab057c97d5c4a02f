/* What the checker keeps for a region, until its record describes another. Under the lock. */
#pragma once

#include "check/memory/shadow.h"
#include "check/table.h"
#include "core/memory/region.h"
#include "core/process/hooks.h"

struct allocation {
    struct region *region;
    uint64_t serial; /* the region's, while it is this block's */
    char *base;
    size_t requested;
    const char *call; /* that made it */
    const struct stack *stack;
    struct live_count *live_count; /* NULL if it cannot leak, or the program has freed it */
    struct touch release;          /* has no origin while the block lives */

    struct shadow shadow;
    struct table histories; /* by offset: words that aclrtValueWrite has written */
    void *pool_blocks;      /* check/memory/pool_blocks.c's */

    /* Reported when the block's life ends, unless a race has explained it by then. */
    struct touch blind_read;
    struct extent unwritten;

    /* check/host's */
    struct list watches;
    struct guards *guards;
    bool is_given_to_kernels;

    bool is_held, is_closed; /* check/memory/freed_pages.c's */
    struct list link;        /* among the live blocks, and then among that file's */
};

void allocation_create(struct region *region);
void allocation_release(struct allocation *allocation);

/* The program has freed the block, if only after a reset took it: it is no leak. */
void allocation_acquit(struct allocation *allocation);

/* NULL for no region, and for one that has no bytes of its own. */
struct allocation *allocation_of(const struct region *region);

/* The block at `*address`, live or not. An alias is first replaced by the address it stands for. */
struct allocation *allocation_find(const void **address);

static inline bool allocation_is_live(const struct allocation *allocation)
{
    return !allocation->release.origin;
}

/* Checks an access against the earlier ones, and remembers it. */
void allocation_access(struct origin *origin, const struct access *access);

/* The same for a release, which takes effect at `position`. */
void allocation_check_release(struct allocation *allocation, struct extent extent,
                              struct origin *release, const struct origin *position);

void allocation_change_word(const void *address, uint64_t from, uint64_t to);
void allocation_pass_word(const void *address, const struct signal_test *test);

void allocation_for_each_live(void (*visit)(struct allocation *allocation));

/* Makes the report that was being held back, if any. */
void allocation_report_blind_read(struct allocation *allocation);
