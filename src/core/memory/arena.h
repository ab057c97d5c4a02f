/* Whole granules, carved from a few large memory files so that any block can later be shown to
 * another process. Every function here needs the memory lock. */
#pragma once

#include "base/kept_fd.h"
#include "core/memory/address_map.h"
#include "core/memory/pages.h"

/* All but `next` and the granule fields are constant while any of the chunk is taken. */
struct chunk {
    char *base;
    char *second_view; /* the same bytes at other addresses */
    enum page_use use;
    struct kept_fd file;
    struct chunk *next;
    size_t granule_count, free_count;
    size_t first_free; /* nothing before it is free */
    uint8_t granules[];
};

/* What the `view` of a region in the chunk is. */
ptrdiff_t arena_view(const struct chunk *chunk);

/* A span of `family`, placed on enough granules for `size` bytes; or NULL with errno set. */
struct span *arena_take_locked(enum page_use use, struct span_family *family, size_t size);

/* Takes back the granules and spares the span. The bytes stay for a while, then go to the host. */
void arena_return_locked(struct span *span);

/* Gives the host the pages of all free granules. */
void arena_trim_locked(void);
