#include "check/own_heap.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

void own_heap_start(void)
{
    reserve = malloc(RESERVE_SIZE);
}

bool own_heap_is_exhausted(void)
{
    return exhausted.is_set;
}

void own_heap_give_up(void)
{
    exhausted.is_set = true;
    void *spare = atomic_exchange(&reserve, NULL);
    if (!spare) {
        fputs("belay: the checker has run out of host memory\n", stderr);
        abort();
    }
    free(spare);
}

void own_heap_make_room(void)
{
    void *room = mmap(NULL, RESERVE_SIZE / 2, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED)
        munmap(room, RESERVE_SIZE / 2);
    else if (!own_heap_is_exhausted())
        own_heap_give_up();
}

void *own_heap_resize(void *memory, size_t size)
{
    void *resized;
    while (unlikely(!(resized = realloc(memory, size))))
        own_heap_give_up();
    return resized;
}

void *own_heap_zeroed(size_t size)
{
    void *memory = own_heap_resize(NULL, size);
    /* Compilers would merge memset with the allocation into calloc, which skips malloc's cache. */
    explicit_bzero(memory, size);
    return memory;
}
