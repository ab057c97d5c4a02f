#include "check/host/guard.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "check/host/page_tables.h"
#include "check/own_heap.h"
#include "core/memory/pages.h"
#include "core/memory/release.h"

struct page {
    uint32_t requests[GUARD_ALL + 1];
    enum guard in_force;
};

/* A block's pages count from the one that holds its first byte. */
struct guards {
    char *first_page;
    size_t count;
    unsigned suspensions;
    bool is_block; /* so that nobody else maps anything there */
    struct tables_aside *aside;
    struct page pages[];
};

struct suspension {
    struct list link;
    struct guards *guards;
    const struct actor *actor;
};

static struct list suspensions = LIST_INIT(suspensions);
static uint64_t change_count;

uint64_t guard_change_count(void)
{
    return change_count;
}

static size_t lead_of(const struct allocation *allocation)
{
    return (uintptr_t)allocation->base % pages_host_size();
}

struct extent guard_pages_within(const struct allocation *allocation, struct extent bytes)
{
    size_t page_size = pages_host_size(), lead = lead_of(allocation);
    size_t begin = align_up(lead + bytes.begin, page_size), end = lead + bytes.end;
    /* The rest of the last page of one of the runtime's blocks is nobody's. */
    if (allocation->region->kind != REGION_REGISTERED && bytes.end >= allocation->requested)
        end = align_up(end, page_size);
    end -= end % page_size;
    return begin < end ? (struct extent){begin - lead, end - lead} : (struct extent){0, 0};
}

/* The indexes of the pages that hold any of the bytes. */
static struct extent indexes_of(const struct allocation *allocation, struct extent bytes)
{
    size_t page_size = pages_host_size(), lead = lead_of(allocation);
    return (struct extent){(lead + bytes.begin) / page_size,
                           (lead + bytes.end + page_size - 1) / page_size};
}

static enum guard wanted(const struct guards *guards, size_t index)
{
    const uint32_t *requests = guards->pages[index].requests;
    if (guards->suspensions)
        return GUARD_NONE;
    return requests[GUARD_ALL] ? GUARD_ALL : requests[GUARD_STORES] ? GUARD_STORES : GUARD_NONE;
}

static bool protect(struct guards *guards, size_t first, size_t end, enum guard guard)
{
    static const int protections[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};
    char *start = guards->first_page + first * pages_host_size();
    size_t size = (end - first) * pages_host_size();
    change_count++;
    if (guard == GUARD_NONE)
        page_tables_put_back(&guards->aside, start, size);
    else if (guards->is_block && guards->pages[first].in_force == GUARD_NONE)
        page_tables_set_aside(&guards->aside, start, size);
    if (mprotect(start, size, protections[guard]))
        return false;
    while (first < end)
        guards->pages[first++].in_force = guard;
    return true;
}

static void update(struct guards *guards, struct extent indexes)
{
    for (size_t first = indexes.begin, end; first < indexes.end; first = end) {
        enum guard guard = wanted(guards, first), old = guards->pages[first].in_force;
        for (end = first + 1; end < indexes.end; end++)
            if (wanted(guards, end) != guard || guards->pages[end].in_force != old)
                break;
        if (guard == old || protect(guards, first, end, guard))
            continue;
        /* When the process is out of mappings, opening the whole block needs none. */
        protect(guards, 0, guards->count, GUARD_NONE);
        report_unchecked("some host races were not checked: the process ran out of memory "
                         "mappings (see vm.max_map_count)");
    }
}

void guard_add(struct allocation *allocation, struct extent pages, enum guard guard)
{
    if (!allocation->guards) {
        size_t count = indexes_of(allocation, (struct extent){0, allocation->shadow.size}).end;
        allocation->guards = own_heap_zeroed(sizeof(struct guards) + count * sizeof(struct page));
        allocation->guards->first_page = allocation->base - lead_of(allocation);
        allocation->guards->count = count;
        allocation->guards->is_block = region_is_block(allocation->region);
    }
    struct extent indexes = indexes_of(allocation, pages);
    for (size_t i = indexes.begin; i < indexes.end; i++)
        allocation->guards->pages[i].requests[guard]++;
    update(allocation->guards, indexes);
}

void guard_remove(struct allocation *allocation, struct extent pages, enum guard guard)
{
    struct extent indexes = indexes_of(allocation, pages);
    for (size_t i = indexes.begin; i < indexes.end; i++)
        allocation->guards->pages[i].requests[guard]--;
    update(allocation->guards, indexes);
}

enum guard guard_over(const struct allocation *allocation, struct extent bytes)
{
    enum guard strongest = GUARD_NONE;
    struct extent indexes = indexes_of(allocation, bytes);
    for (size_t i = indexes.begin; allocation->guards && i < indexes.end; i++)
        strongest = MAX(strongest, allocation->guards->pages[i].in_force);
    return strongest;
}

void guard_suspend(struct allocation *allocation, const struct actor *actor)
{
    struct guards *guards = allocation->guards;
    list_for_each (struct suspension, other, &suspensions, link)
        if (other->guards == guards && other->actor == actor)
            return;
    struct suspension *suspension = own_heap_new(struct suspension);
    *suspension = (struct suspension){.guards = guards, .actor = actor};
    list_append(&suspensions, &suspension->link);
    if (guards->suspensions++ == 0)
        update(guards, (struct extent){0, guards->count});
}

static void end_suspension(struct suspension *suspension)
{
    struct guards *guards = suspension->guards;
    if (--guards->suspensions == 0)
        update(guards, (struct extent){0, guards->count});
    list_remove(&suspension->link);
    free(suspension);
}

void guard_resume(const struct actor *actor)
{
    list_for_each (struct suspension, suspension, &suspensions, link)
        if (suspension->actor == actor)
            end_suspension(suspension);
}

void guard_discard(struct allocation *allocation)
{
    list_for_each (struct suspension, suspension, &suspensions, link)
        if (suspension->guards == allocation->guards)
            end_suspension(suspension);
    if (allocation->guards)
        page_tables_discard(&allocation->guards->aside);
    free(allocation->guards);
    allocation->guards = NULL;
}
