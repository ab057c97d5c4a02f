#include "ascendc/core/streaming.h"

#include <string.h>

#include "base/simd.h"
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

SIMD_FUNCTION(copy_lines, (char *out, const char *in, size_t size), (out, in, size))
{
    typedef char half_line __attribute__((vector_size(CACHE_LINE / 2), aligned(1), may_alias));
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        __builtin_prefetch((const void *)((uintptr_t)in + size + at), 0, 2);
        ((half_line *)(out + at))[0] = ((const half_line *)(in + at))[0];
        ((half_line *)(out + at))[1] = ((const half_line *)(in + at))[1];
    }
}

void stream_tile_in(void *local, const void *global, size_t size)
{
    size_t whole = size / CACHE_LINE * CACHE_LINE;
    copy_lines(local, global, whole);
    memcpy((char *)local + whole, (const char *)global + whole, size - whole);
}

void stream_tile_out(struct core *core, void *global, const void *local, size_t size)
{
    begin_uncached_copy(global, local, size);
    core->registers.is_streaming = true;
    struct belay_window *stores = core->block->windows.open[true];
    if (stores->size) /* so that a raw store asks first */
        memset(stores, 0, BELAY_RAW_WINDOWS * sizeof(*stores));
    if (!grid_reports_raw_accesses(core->block->grid))
        finish_streaming(core);
}
