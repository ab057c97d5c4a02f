#include "ascendc/check/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "ascendc/check/collisions.h"
#include "ascendc/check/hazards.h"
#include "ascendc/core/access.h"
#include "core/process/hooks.h"

enum {
    OPEN_RUNS = 8,
    CACHED_LINES = 256,
};

/* Scalar accesses to neighbouring bytes, which the observers have not yet heard of. */
struct open_run {
    uintptr_t begin, end;
    const void *pc;
    bool writes;
};

/* The masks have a bit for each byte of the line. */
struct cached_line {
    uintptr_t address; /* 0 if the slot is empty */
    uint64_t dirty;    /* stored by the scalar unit, and not flushed */
    uint64_t stale;    /* overwritten by a copy since the line was loaded */
};

struct traffic {
    struct open_run runs[OPEN_RUNS];
    unsigned run_count;
    struct cached_line lines[CACHED_LINES];
    bool has_lines;
    struct write_log writes;
    uint32_t barriers_passed;
    bool has_waited; /* since the last barrier: its writes may be ordered in ways unknown here */
    uintptr_t last_read;
};

struct traffic *traffic_create(void)
{
    return calloc(1, sizeof(struct traffic));
}

void traffic_destroy(struct traffic *traffic)
{
    if (traffic)
        free(traffic->writes.entries);
    free(traffic);
}

void traffic_begin(struct traffic *traffic)
{
    traffic_flush_cache(traffic, NULL);
    traffic->barriers_passed = 0;
    traffic->has_waited = false;
    traffic->last_read = 0;
}

/* Observers. */

static void tell_observers(const struct core *core, uintptr_t address, size_t size, unsigned flags,
                           const void *pc)
{
    if (core->block->grid->device)
        observe(accessed, &(struct access){
                              .address = (void *)address, .size = size, .flags = flags, .pc = pc});
}

/* Writes go first, so that no byte seems to have been read before it was written. */
void traffic_publish(struct core *core)
{
    struct traffic *traffic = core->traffic;
    if (!traffic)
        return;
    for (int writes = 1; writes >= 0; writes--)
        for (const struct open_run *run = traffic->runs; run < traffic->runs + traffic->run_count;
             run++)
            if (run->writes == writes)
                tell_observers(core, run->begin, run->end - run->begin,
                               writes ? ACCESS_WRITE : ACCESS_READ, run->pc);
    traffic->run_count = 0;
}

static void extend_run(struct core *core, uintptr_t begin, uintptr_t end, bool writes)
{
    struct traffic *traffic = core->traffic;
    for (struct open_run *run = traffic->runs; run < traffic->runs + traffic->run_count; run++)
        if (run->writes == writes && begin <= run->end && run->begin <= end &&
            /* Neighbouring allocations meet at such an address, and a run keeps to one. */
            (begin != run->end || begin % 512) && (end != run->begin || end % 512)) {
            run->begin = MIN(run->begin, begin);
            run->end = MAX(run->end, end);
            return;
        }
    if (traffic->run_count == OPEN_RUNS)
        traffic_publish(core);
    traffic->runs[traffic->run_count++] = (struct open_run){begin, end, core->call->pc, writes};
}

/* The scalar cache, which copies go around. */

static uint64_t bytes_in_line(uintptr_t line, uintptr_t begin, uintptr_t end)
{
    if (begin >= line + SCALAR_LINE || end <= line)
        return 0;
    uintptr_t low = MAX(begin, line) - line, high = MIN(end, line + SCALAR_LINE) - line;
    return UINT64_MAX >> (SCALAR_LINE - (high - low)) << low;
}

static struct cached_line *slot_of(struct traffic *traffic, uintptr_t line)
{
    return &traffic->lines[(line / SCALAR_LINE ^ line >> 16) % CACHED_LINES];
}

static void use_cache(struct core *core, uintptr_t begin, uintptr_t end, bool writes)
{
    for (uintptr_t line = begin & -(uintptr_t)SCALAR_LINE; line < end; line += SCALAR_LINE) {
        struct cached_line *cached = slot_of(core->traffic, line);
        uint64_t bytes = bytes_in_line(line, begin, end);
        if (cached->address != line)
            *cached = (struct cached_line){.address = line};
        if (writes) {
            cached->dirty |= bytes;
            cached->stale &= ~bytes;
        } else if (cached->stale & bytes) {
            core_mistake(core,
                         "reads GM through the scalar cache, which still holds what was there "
                         "before a copy overwrote it; call DataCacheCleanAndInvalid first");
        }
    }
    core->traffic->has_lines = true;
}

static void bypass_cache(struct core *core, uintptr_t begin, uintptr_t end, bool writes)
{
    for (size_t i = 0; core->traffic->has_lines && i < CACHED_LINES; i++) {
        struct cached_line *cached = &core->traffic->lines[i];
        uint64_t bytes = bytes_in_line(cached->address, begin, end);
        if (cached->dirty & bytes)
            core_mistake(core,
                         "%s GM that this core stored through its scalar cache and has not "
                         "flushed; call DataCacheCleanAndInvalid after the store",
                         writes ? "overwrites" : "reads");
        if (writes)
            cached->stale |= bytes;
    }
}

void traffic_flush_cache(struct traffic *traffic, const void *address)
{
    uintptr_t line = (uintptr_t)address & -(uintptr_t)SCALAR_LINE;
    if (address && slot_of(traffic, line)->address == line) {
        *slot_of(traffic, line) = (struct cached_line){0};
    } else if (!address && traffic->has_lines) {
        memset(traffic->lines, 0, sizeof traffic->lines);
        traffic->has_lines = false;
    }
}

void traffic_note(struct core *core, const void *address, size_t size, enum belay_unit unit,
                  unsigned access)
{
    struct traffic *traffic = core->traffic;
    uintptr_t begin = (uintptr_t)address, end = begin + size;
    bool writes = access & BELAY_WRITE, is_atomic = access & ACCESS_IS_ATOMIC;
    bool is_cached = unit == BELAY_UNIT_S && !is_atomic && !(access & BELAY_UNCACHED);
    if (is_cached) {
        use_cache(core, begin, end, writes);
        extend_run(core, begin, end, writes);
    } else {
        bypass_cache(core, begin, end, writes);
        traffic_publish(core);
        tell_observers(core, begin, size,
                       (writes ? ACCESS_WRITE : ACCESS_READ) | (is_atomic ? ACCESS_ATOMIC : 0),
                       core->call->pc);
    }
    if (unit != BELAY_UNIT_S)
        hazards_global(core, begin, size, unit, access);

    if (!writes && !is_cached) {
        traffic->has_waited |= begin == traffic->last_read;
        traffic->last_read = begin;
    } else if (writes && !traffic->has_waited) {
        write_log_add(&traffic->writes, &(struct logged_write){
                                            .begin = begin,
                                            .end = end,
                                            .writer = core_instance(core) << 1 |
                                                      (core->block->core == BELAY_CUBE_CORE),
                                            .phase = traffic->barriers_passed,
                                            .kind = is_atomic   ? WRITE_ATOMIC
                                                    : is_cached ? WRITE_CACHED
                                                                : WRITE_DIRECT,
                                            .call = *core->call,
                                        });
    }
}

void traffic_end(struct core *core)
{
    traffic_publish(core);
    collisions_collect(core->block->grid, &core->traffic->writes);
}

void traffic_passed_barrier(struct core *core)
{
    if (core->traffic) {
        core->traffic->barriers_passed++;
        core->traffic->has_waited = false;
    }
}

void traffic_passed_wait(struct core *core)
{
    if (core->traffic)
        core->traffic->has_waited = true;
}

void traffic_give_way(struct core *core)
{
    traffic_publish(core);
    grid_give_way(core->block);
}
