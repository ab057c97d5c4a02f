#include "check/host/page_tables.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"
#include "check/own_heap.h"
#include "core/memory/pages.h"

/* One mapping, so that it can be moved back by one call that cannot fail half way. */
struct tables_aside {
    struct tables_aside *next;
    char *home, *place;
    size_t size;
};

static void discard_overlapping(struct tables_aside **link, uintptr_t begin, uintptr_t end)
{
    for (struct tables_aside *aside; (aside = *link);) {
        if ((uintptr_t)aside->home >= end || (uintptr_t)aside->home + aside->size <= begin) {
            link = &aside->next;
            continue;
        }
        munmap(aside->place, aside->size);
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

void page_tables_set_aside(struct tables_aside **list, char *start, size_t size)
{
    size_t table_reach = pages_host_size() / sizeof(uint64_t) * pages_host_size();
    uintptr_t begin = align_up((uintptr_t)start, table_reach);
    uintptr_t end = ((uintptr_t)start + size) / table_reach * table_reach;
    if (begin >= end)
        return;

    discard_overlapping(list, begin, end);
    char *home = start + (begin - (uintptr_t)start), *place = move_aside(home, end - begin);
    if (!place)
        return;
    struct tables_aside *aside = own_heap_new(struct tables_aside);
    *aside = (struct tables_aside){*list, home, place, end - begin};
    *list = aside;
}

void page_tables_put_back(struct tables_aside **list, const char *start, size_t size)
{
    for (struct tables_aside **link = list, *aside; (aside = *link);) {
        if (aside->home < start || aside->home + aside->size > start + size ||
            mremap(aside->place, aside->size, aside->size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   aside->home) == MAP_FAILED) {
            link = &aside->next;
            continue;
        }
        *link = aside->next;
        free(aside);
    }
}

void page_tables_discard(struct tables_aside **list)
{
    discard_overlapping(list, 0, UINTPTR_MAX);
}
