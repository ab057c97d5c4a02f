/*
 * Copies of tiles to and from blocks too large for the CPU's caches. An NPU overlaps its copies
 * with its arithmetic; here they take turns, so each must keep the memory system busy by itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a copy of `size` bytes at `global` should use stream_tile_in, or copy_uncached. */
bool is_worth_streaming(const void *global, size_t size);

/* Also starts fetching the bytes that follow `global`'s, which are probably the next tile. */
void stream_tile_in(void *local, const void *global, size_t size);
