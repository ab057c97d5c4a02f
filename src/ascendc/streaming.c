#include "ascendc/streaming.h"

#include <string.h>

#include "base/compiler.h"
#include "core/region.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum {
    SMALLEST_TILE = 2 << 10,
    SMALLEST_BLOCK = 16 << 20,
};

bool is_worth_streaming(const void *global, size_t size)
{
    const struct region *region = size >= SMALLEST_TILE ? region_find(global) : NULL;
    return region && region->size >= SMALLEST_BLOCK;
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

void stream_tile_out(void *global, const void *local, size_t size)
{
    char *to = global;
    const char *from = local;
    size_t at = 0;
#ifdef __x86_64__
    at = -(uintptr_t)to % CACHE_LINE;
    memcpy(to, from, at);
    for (size_t end = size - (size - at) % CACHE_LINE; at < end; at += sizeof(__m128i))
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    _mm_sfence();
#endif
    memcpy(to + at, from + at, size - at);
}
