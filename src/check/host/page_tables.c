#include "check/host/page_tables.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check/own_heap.h"
#include "core/memory/pages.h"
#include "core/memory/release.h"

/* One mapping, so that it can be moved back by one call that cannot fail half way. */
struct tables_aside {
    struct tables_aside *next;
    struct extent bytes;
    char *place;
};

static size_t size_of(struct extent bytes)
{
    return bytes.end - bytes.begin;
}

static void discard_overlapping(struct allocation *allocation, struct extent bytes)
{
    for (struct tables_aside **link = &allocation->tables_aside, *aside; (aside = *link);) {
        if (extent_compare(&aside->bytes, &bytes) != 0) {
            link = &aside->next;
            continue;
        }
        munmap(aside->place, size_of(aside->bytes));
        *link = aside->next;
        free(aside);
    }
}

/* The pages stay mapped at `home`. NULL before Linux 5.13, and if they are not one mapping. */
static char *move_aside(char *home, size_t size)
{
    /* Only a hint at an aligned place: a fixed one could be left as a hole by a failure. */
    char *hint = pages_reserve(NULL, size);
    if (!hint)
        return NULL;
    munmap(hint, size);
    long place = syscall(SYS_mremap, home, size, size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, hint);
    return place == -1 ? NULL : (char *)place;
}

void page_tables_set_aside(struct allocation *allocation, struct extent bytes)
{
    size_t table_reach = pages_host_size() / sizeof(uint64_t) * pages_host_size();
    uintptr_t base = (uintptr_t)allocation->base;
    uintptr_t begin = (base + bytes.begin + table_reach - 1) / table_reach * table_reach;
    uintptr_t end = (base + bytes.end) / table_reach * table_reach;
    /* The program may map other pages anew, and they must not be mapped over. */
    if (begin >= end || !region_is_block(allocation->region))
        return;

    bytes = (struct extent){begin - base, end - base};
    discard_overlapping(allocation, bytes);
    char *place = move_aside(allocation->base + bytes.begin, size_of(bytes));
    if (!place)
        return;
    struct tables_aside *aside = own_heap_new(struct tables_aside);
    *aside = (struct tables_aside){allocation->tables_aside, bytes, place};
    allocation->tables_aside = aside;
}

void page_tables_put_back(struct allocation *allocation, struct extent bytes)
{
    for (struct tables_aside **link = &allocation->tables_aside, *aside; (aside = *link);) {
        size_t size = size_of(aside->bytes);
        if (aside->bytes.begin < bytes.begin || aside->bytes.end > bytes.end ||
            mremap(aside->place, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   allocation->base + aside->bytes.begin) == MAP_FAILED) {
            link = &aside->next;
            continue;
        }
        *link = aside->next;
        free(aside);
    }
}

void page_tables_discard(struct allocation *allocation)
{
    discard_overlapping(allocation, (struct extent){0, SIZE_MAX});
}
