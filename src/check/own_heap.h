/*
 * The checker's allocations, which do not fail. When the host runs out of memory a reserve sees the
 * current hook through, and own_heap_is_exhausted tells the later ones to stand down.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void own_heap_start(void);
bool own_heap_is_exhausted(void);

/* After a library has failed to allocate, and before trying again. */
void own_heap_give_up(void);

/* Before calling a library that ends the process if it cannot allocate. */
void own_heap_make_room(void);

/* Both are released with free. */
__attribute__((returns_nonnull)) void *own_heap_resize(void *memory, size_t size);
__attribute__((returns_nonnull)) void *own_heap_zeroed(size_t size);

#define own_heap_new(type) ((type *)own_heap_zeroed(sizeof(type)))
