/*
 * The checker's allocations, which do not fail. When the host runs out of memory a reserve sees the
 * current hook through, and heap_is_exhausted tells the later ones to stand down.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void heap_start(void);
bool heap_is_exhausted(void);

/* After a library has failed to allocate, and before trying again. */
void heap_give_up(void);

/* Both are released with free. */
__attribute__((returns_nonnull)) void *heap_resize(void *memory, size_t size);
__attribute__((returns_nonnull)) void *heap_zeroed(size_t size);

#define heap_new(type) ((type *)heap_zeroed(sizeof(type)))
