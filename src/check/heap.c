#include "check/heap.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

/* Never touched, so it costs addresses only. */
enum {
    RESERVE_SIZE = 32 << 20
};

static void *_Atomic reserve;

/* Every hook reads it, so it shares its cache line with nothing that is written. */
static struct {
    _Alignas(CACHE_LINE) atomic_bool is_set;
} exhausted;

void heap_start(void)
{
    reserve = malloc(RESERVE_SIZE);
}

bool heap_is_exhausted(void)
{
    return exhausted.is_set;
}

void heap_give_up(void)
{
    exhausted.is_set = true;
    void *spare = atomic_exchange(&reserve, NULL);
    if (!spare) {
        fputs("belay: the checker has run out of host memory\n", stderr);
        abort();
    }
    free(spare);
}

void *heap_resize(void *memory, size_t size)
{
    void *resized;
    while (unlikely(!(resized = realloc(memory, size))))
        heap_give_up();
    return resized;
}

void *heap_zeroed(size_t size)
{
    void *memory = heap_resize(NULL, size);
    /* Compilers would merge memset with the allocation into calloc, which skips malloc's cache. */
    explicit_bzero(memory, size);
    return memory;
}
