/*
 * Copies of tiles to and from blocks too large for the CPU's caches. An NPU overlaps its copies
 * with its arithmetic; here they take turns, so each must keep the memory system busy by itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "ascendc/core/core.h"
#include "base/uncached.h"

/* Whether a copy of `size` bytes at `global` should use stream_tile_in, or stream_tile_out. */
bool is_worth_streaming(const void *global, size_t size);

/* Also starts fetching the bytes that follow `global`'s, which are probably the next tile. */
void stream_tile_in(void *local, const void *global, size_t size);

/* The bytes drain to memory while the block goes on, until it calls finish_streaming. */
void stream_tile_out(struct core *core, void *global, const void *local, size_t size);

/* Before all that could tell another block of those bytes: a write to GM, a signal, or the end. */
static inline void finish_streaming(struct core *core)
{
    if (core->registers.is_streaming)
        finish_uncached_copies();
    core->registers.is_streaming = false;
}
