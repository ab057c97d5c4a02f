#include "ascendc/check/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "ascendc/check/collisions.h"
#include "ascendc/check/hazards.h"
#include "ascendc/core/access.h"
#include "core/memory/region.h"
#include "core/process/hooks.h"

enum {
    OPEN_RUNS = 8,
    CACHED_LINES = 256,
    MAX_FLAG_BYTES = 64 * UB_BLOCK, /* a block of UB for each core */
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
    uint32_t phase;    /* in which it was loaded */
    struct belay_call store;
};

struct traffic {
    struct open_run runs[OPEN_RUNS];
    unsigned run_count;
    struct cached_line lines[CACHED_LINES];
    bool has_lines;
    bool has_flushed; /* in this phase, as a block that polls must */

    struct use_log log;
    size_t flushed_entries;
    uint32_t phase; /* barriers passed */
    uint64_t accesses;

    /* The bytes of a scalar store are known only once it has been made. */
    struct {
        size_t entry;
        const void *address;
        size_t size; /* 0 if it has been digested */
    } last_store;

    /* The latest copy into UB, which is a poll if the scalar unit looks at what it brought. */
    struct {
        size_t entry;
        const char *local;
        size_t size;
    } last_fetch;
};

struct traffic *traffic_create(void)
{
    return calloc(1, sizeof(struct traffic));
}

void traffic_destroy(struct traffic *traffic)
{
    if (traffic)
        free(traffic->log.entries);
    free(traffic);
}

void traffic_begin(struct traffic *traffic)
{
    traffic_flush_cache(traffic, NULL);
    traffic->has_flushed = false;
    traffic->phase = 0;
    traffic->accesses = traffic->flushed_entries = 0;
    traffic->last_fetch.size = 0;
}

/* The log. */

static inline uint64_t digest_of_word(uintptr_t address, const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    word = (word ^ address) * UINT64_C(0x9E3779B97F4A7C15);
    return word ^ word >> 29;
}

static uint64_t digest_of(const void *address, const char *bytes, size_t size)
{
    uint64_t digest = 0;
    size_t at = 0;
    for (; at + sizeof digest <= size; at += sizeof digest)
        digest += digest_of_word((uintptr_t)address + at, bytes + at, sizeof digest);
    if (at < size)
        digest += digest_of_word((uintptr_t)address + at, bytes + at, size - at);
    return digest;
}

static void digest_last_store(struct traffic *traffic)
{
    const void *address = traffic->last_store.address;
    if (traffic->last_store.size)
        traffic->log.entries[traffic->last_store.entry].digest +=
            digest_of(address, device_view_of(address), traffic->last_store.size);
    traffic->last_store.size = 0;
}

static struct logged_use *log_use(struct core *core, enum use use, uintptr_t begin, uintptr_t end,
                                  uint32_t phase, const struct belay_call *call)
{
    struct traffic *traffic = core->traffic;
    if (core->block->grid->instances == 1)
        return NULL;
    /* The copy of a struct tells of its store, then of its load, and only then makes them. */
    if (use < USE_READ)
        digest_last_store(traffic);
    traffic->accesses++;
    return use_log_add(&traffic->log, &(struct logged_use){
                                          .begin = begin,
                                          .end = end,
                                          .first = traffic->accesses,
                                          .last = traffic->accesses,
                                          .block = core_instance(core) << 1 |
                                                   (core->block->core == BELAY_CUBE_CORE),
                                          .phase = phase,
                                          .use = use,
                                          .call = *call,
                                      });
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
    digest_last_store(traffic);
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
    struct traffic *traffic = core->traffic;
    for (uintptr_t line = begin & -(uintptr_t)SCALAR_LINE; line < end; line += SCALAR_LINE) {
        struct cached_line *cached = slot_of(traffic, line);
        uint64_t bytes = bytes_in_line(line, begin, end);
        if (cached->address != line)
            *cached = (struct cached_line){.address = line, .phase = traffic->phase};
        if (!writes && cached->phase != traffic->phase && bytes & ~cached->dirty)
            log_use(core, USE_STALE_LOAD, MAX(begin, line), MIN(end, line + SCALAR_LINE),
                    traffic->phase - 1, core->call);
        if (writes) {
            cached->store = *core->call;
            cached->dirty |= bytes;
            cached->stale &= ~bytes;
        } else if (cached->stale & bytes) {
            core_mistake(core,
                         "reads GM through the scalar cache, which still holds what was there "
                         "before a copy overwrote it; call DataCacheCleanAndInvalid first");
        }
    }
    traffic->has_lines = true;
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
    traffic->has_flushed = true;
    for (; traffic->flushed_entries < traffic->log.count; traffic->flushed_entries++)
        traffic->log.entries[traffic->flushed_entries].is_flushed = true;
    if (address && slot_of(traffic, line)->address == line) {
        *slot_of(traffic, line) = (struct cached_line){0};
    } else if (!address && traffic->has_lines) {
        for (size_t i = 0; i < CACHED_LINES; i++)
            traffic->lines[i].address = 0;
        traffic->has_lines = false;
    }
}

static enum use use_of(const struct core *core, enum belay_unit unit, unsigned access)
{
    bool is_cached = unit == BELAY_UNIT_S && !(access & BELAY_UNCACHED);
    if (access & BELAY_WRITE)
        return access & ACCESS_IS_ATOMIC ? USE_ATOMIC : is_cached ? USE_STORE : USE_WRITE;
    if (unit == BELAY_UNIT_S && (!is_cached || core->traffic->has_flushed))
        return USE_POLL;
    return unit == BELAY_UNIT_S ? USE_LOAD : USE_READ;
}

void traffic_note(struct core *core, const void *address, size_t size, enum belay_unit unit,
                  unsigned access, const void *local)
{
    struct traffic *traffic = core->traffic;
    uintptr_t begin = (uintptr_t)address, end = begin + size;
    bool writes = access & BELAY_WRITE, is_atomic = access & ACCESS_IS_ATOMIC;
    if (unit == BELAY_UNIT_S && !is_atomic && !(access & BELAY_UNCACHED)) {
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

    /* What a scalar atomic returns can tell a block that it is the last, or holds a lock. */
    if (is_atomic && unit == BELAY_UNIT_S)
        log_use(core, USE_POLL, begin, end, traffic->phase, core->call);
    struct logged_use *entry =
        log_use(core, use_of(core, unit, access), begin, end, traffic->phase, core->call);
    if (!entry || is_atomic)
        return;
    size_t index = (size_t)(entry - traffic->log.entries);
    if (writes && local) {
        entry->digest += digest_of(address, local, size);
    } else if (writes) {
        traffic->last_store = (__typeof__(traffic->last_store)){index, address, size};
    } else if (local && size <= MAX_FLAG_BYTES) {
        traffic->last_fetch = (__typeof__(traffic->last_fetch)){index, local, size};
    }
}

void traffic_note_local_load(struct core *core, const void *local)
{
    struct traffic *traffic = core->traffic;
    if ((uintptr_t)local - (uintptr_t)traffic->last_fetch.local < traffic->last_fetch.size)
        traffic->log.entries[traffic->last_fetch.entry].use = USE_POLL;
}

void traffic_end(struct core *core)
{
    if (core->block->state != BLOCK_COMPLETED) /* the store may be what faulted */
        core->traffic->last_store.size = 0;
    traffic_publish(core);
    collisions_collect(core->block->grid, &core->traffic->log);
}

void traffic_passed_barrier(struct core *core)
{
    struct traffic *traffic = core->traffic;
    if (!traffic)
        return;
    traffic->phase++;
    for (size_t i = 0; traffic->has_lines && i < CACHED_LINES; i++) {
        const struct cached_line *line = &traffic->lines[i];
        if (line->address && line->dirty)
            log_use(core, USE_UNFLUSHED, line->address + (unsigned)__builtin_ctzll(line->dirty),
                    line->address + SCALAR_LINE - (unsigned)__builtin_clzll(line->dirty),
                    traffic->phase, &line->store);
    }
    traffic->has_flushed = false;
}

void traffic_signal(struct core *core, bool follows_writes)
{
    if (core->traffic)
        log_use(core, follows_writes ? USE_SIGNAL : USE_EARLY_SIGNAL, 0, 0, core->traffic->phase,
                core->call);
}

void traffic_passed_wait(struct core *core)
{
    if (core->traffic)
        log_use(core, USE_WAIT, 0, 0, core->traffic->phase, core->call);
}

void traffic_give_way(struct core *core)
{
    traffic_publish(core);
    grid_give_way(core->block);
}
