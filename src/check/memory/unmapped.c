#include "check/memory/unmapped.h"

#include "check/report/explain.h"

/* Only what a report needs of each is kept up. */
static struct allocation history[1024];
static size_t count;

void unmapped_remember(const struct allocation *mapping)
{
    struct allocation *entry = &history[count++ % countof(history)];
    origin_release(entry->release.origin);
    *entry = *mapping;
    origin_retain(entry->release.origin);
}

bool unmapped_explain(const char *start, size_t size, const struct touch *touch)
{
    uintptr_t begin = (uintptr_t)start, end = begin + size;
    for (size_t age = 1; age <= MIN(count, countof(history)); age++) {
        const struct allocation *mapping = &history[(count - age) % countof(history)];
        uintptr_t base = (uintptr_t)mapping->base;
        if (end <= base || begin >= base + mapping->requested)
            continue;
        struct extent bytes = {MAX(begin, base) - base, MIN(end - base, mapping->requested)};
        const struct region *tenant = region_find_live(mapping->base + bytes.begin);
        if (tenant && tenant->kind != REGION_RESERVED)
            continue;
        explain_conflict(mapping, bytes, &mapping->release, touch);
        return true;
    }
    return false;
}
