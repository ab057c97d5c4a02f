#include "ascendc/check/contents.h"

#include <stdlib.h>
#include <string.h>

enum state {
    UNWRITTEN = 0,
    COMPUTED_FROM_UNWRITTEN = 1,
    HAS_VALUE = 3, /* so that `&` gives the worst of several */
};

struct contents {
    size_t used_end; /* all from here on is unwritten */
    uint8_t states[UB_MAX_SIZE];
};

struct contents *contents_create(void)
{
    return calloc(1, sizeof(struct contents));
}

void contents_begin(struct contents *contents)
{
    memset(contents->states, UNWRITTEN, contents->used_end);
    contents->used_end = 0;
}

static uint8_t *states_of(const struct core *core, const void *bytes, size_t size)
{
    size_t offset = (size_t)((const char *)bytes - core->ub);
    core->contents->used_end = MAX(core->contents->used_end, offset + size);
    return core->contents->states + offset;
}

static bool all_are(enum state state, const uint8_t *states, size_t size)
{
    return !size || (states[0] == state && memcmp(states, states + 1, size - 1) == 0);
}

void contents_set(struct core *core, const void *bytes, size_t size, bool has_values)
{
    memset(states_of(core, bytes, size), has_values ? HAS_VALUE : UNWRITTEN, size);
}

void contents_copy(struct core *core, const void *to, const void *from, size_t size)
{
    memmove(states_of(core, to, size), states_of(core, from, size), size);
}

static bool have_values(const struct core *core, struct lane_bytes lanes, size_t first,
                        size_t count)
{
    size_t size = count * lanes.size;
    return !lanes.start ||
           all_are(HAS_VALUE, states_of(core, (const char *)lanes.start + first * lanes.size, size),
                   size);
}

void contents_compute(struct core *core, struct lane_bytes results, struct lane_bytes a,
                      struct lane_bytes b, size_t count)
{
    uint8_t *states = states_of(core, results.start, count * results.size);
    if (have_values(core, a, 0, count) && have_values(core, b, 0, count)) {
        memset(states, HAS_VALUE, count * results.size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool has_value = have_values(core, a, i, 1) && have_values(core, b, i, 1);
        memset(states + i * results.size, has_value ? HAS_VALUE : COMPUTED_FROM_UNWRITTEN,
               results.size);
    }
}

static void report(struct core *core, const uint8_t *state)
{
    core_finding(core, FINDING_UNINITIALIZED,
                 "reads bytes at UB offset %td that %s; UB starts with arbitrary contents, and so "
                 "does the filler that DataCopyPad adds",
                 state - core->contents->states,
                 *state == UNWRITTEN ? "nothing wrote"
                                     : "were computed from bytes that nothing wrote");
}

void contents_use(struct core *core, const void *bytes, size_t size)
{
    const uint8_t *states = states_of(core, bytes, size);
    if (all_are(HAS_VALUE, states, size))
        return;
    while (*states == HAS_VALUE)
        states++;
    report(core, states);
}

void contents_export(struct core *core, const void *bytes, size_t size)
{
    const uint8_t *states = states_of(core, bytes, size);
    if (all_are(HAS_VALUE, states, size))
        return;
    const uint8_t *found = memchr(states, COMPUTED_FROM_UNWRITTEN, size);
    for (size_t at = 0; !found && at < size; at += UB_BLOCK)
        if (all_are(UNWRITTEN, states + at, MIN(UB_BLOCK, size - at)))
            found = states + at;
    if (found)
        report(core, found);
}
