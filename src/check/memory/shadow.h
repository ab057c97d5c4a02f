/*
 * For each byte of a block, the last write and each actor's last read since. Bytes with one history
 * share a segment. The number of segments in the process is limited: past that, the history touched
 * longest ago is forgotten, which can hide a mistake but never invents one.
 */
#pragma once

#include "check/order/actor.h"

enum touch_kind {
    TOUCH_WRITE,
    TOUCH_ATOMIC,
    TOUCH_SIGNAL,  /* aclrtValueWrite, which is atomic too */
    TOUCH_RELEASE, /* conflicts with all, and overwrites nothing */
    TOUCH_READ,
};

struct touch {
    struct origin *origin;
    const void *pc; /* in a kernel, or NULL */
    enum touch_kind kind;
    uint32_t slot; /* the origin's, once in a shadow, so that a search visits no origins */
};

/* Offsets in the block; `end` is excluded. */
struct extent {
    size_t begin, end;
};

/* For search trees of disjoint extents: those that overlap are equal. */
int extent_compare(const void *left, const void *right);

struct shadow {
    struct segment *segments;  /* in order; they tile the block, once it has been touched */
    void *landmarks;           /* a search tree of some of them, from which to walk to the rest */
    struct segment *recent[2]; /* of the last read, and of the last write */
    size_t size;

    /* Writes whose bytes are not known: forgotten ones, and kernels' unchecked ones. */
    struct vector_clock *untraced;
};

/* One access, which may be applied to many extents. */
struct visit {
    struct touch touch;
    /* Where it takes effect. That is its origin, unless it is a release queued on a stream. */
    const struct origin *position;
    void (*conflict)(struct visit *visit, const struct touch *earlier, struct extent extent);
    struct extent unwritten; /* the longest stretch so far that nothing had written */
    size_t unwritten_bytes;  /* in all such stretches */
    struct stamp since;      /* for these, earlier writes do not count */
};

void shadow_touch(struct shadow *shadow, struct visit *visit, struct extent extent);

/*
 * Adds the writers of these bytes to `clock`. `is_followed` says that the caller has a history of
 * their values, which aclrtValueWrite keeps up and any plain write spoils. Returns whether that
 * history still holds; the writers that it covers are then left out.
 */
bool shadow_add_writers(struct shadow *shadow, struct extent extent, bool is_followed,
                        struct vector_clock **clock);

/* Whether any of these bytes may have had a write that `clock` does not know of. */
bool shadow_has_writer_beyond(struct shadow *shadow, struct extent extent,
                              const struct vector_clock *clock);

void shadow_clear(struct shadow *shadow);
