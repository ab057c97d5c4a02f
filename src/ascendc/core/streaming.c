#include "ascendc/core/streaming.h"

#include <string.h>

#include "base/compiler.h"
#include "core/memory/region.h"
#include "core/memory/transfer.h"

enum {
    SMALLEST_TILE = 2 << 10,
    SMALLEST_BLOCK = 16 << 20,
};

bool is_worth_streaming(const void *global, size_t size)
{
    const struct region *region = size >= SMALLEST_TILE ? region_find(global) : NULL;
    return region && region->size >= SMALLEST_BLOCK && !sanitizer_watches_memcpy();
}

void stream_tile_in(void *local, const void *global, size_t size)
{
    size_t at = 0;
    for (; at + CACHE_LINE <= size; at += CACHE_LINE) {
        __builtin_prefetch((const void *)((uintptr_t)global + size + at), 0, 2);
        memcpy((char *)local + at, (const char *)global + at, CACHE_LINE);
    }
    memcpy((char *)local + at, (const char *)global + at, size - at);
}
