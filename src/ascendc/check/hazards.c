#include "ascendc/check/hazards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascendc/cube/memories.h"

enum {
    SITES = 1024,
    RECENT_COPIES = 64,
    WORKING_UNITS = 4,
    ALL_BLOCKS = (UB_MAX_SIZE + CUBE_MEMORIES_SIZE) / UB_BLOCK,
    GROUP_BLOCKS = 32,
    GROUP_SIZE = GROUP_BLOCKS * UB_BLOCK,
    ALL_GROUPS = (ALL_BLOCKS + GROUP_BLOCKS - 1) / GROUP_BLOCKS,
};

/* The units that can reach each memory. */
static const enum belay_unit users[MEMORY_GM][WORKING_UNITS] = {
    [MEMORY_UB] = {BELAY_UNIT_V, BELAY_UNIT_MTE2, BELAY_UNIT_MTE3, BELAY_UNIT_S},
    [MEMORY_L1] = {BELAY_UNIT_MTE1, BELAY_UNIT_MTE2, BELAY_UNIT_MTE3, BELAY_UNIT_FIX},
    [MEMORY_L0A] = {BELAY_UNIT_MTE1, BELAY_UNIT_MTE2, BELAY_UNIT_M},
    [MEMORY_L0B] = {BELAY_UNIT_MTE1, BELAY_UNIT_MTE2, BELAY_UNIT_M},
    [MEMORY_L0C] = {BELAY_UNIT_M, BELAY_UNIT_FIX},
    [MEMORY_BIAS] = {BELAY_UNIT_MTE1, BELAY_UNIT_M},
    [MEMORY_SCALES] = {BELAY_UNIT_FIX},
};

struct mark {
    uint32_t call;  /* its number */
    uint32_t bytes; /* a bit for each byte of the block */
    uint32_t site;  /* wide enough to leave no padding, since marks are compared as bytes */
};

struct copy_mark {
    uintptr_t begin, end;
    uint32_t call;
    uint16_t site;
    uint8_t unit, access;
};

struct hazards {
    uint32_t call; /* numbers keep rising from block to block, so old marks need no clearing */
    struct unit_clock known[UNITS];
    uint32_t first_call; /* of this block */
    struct flag {
        struct unit_clock clock;
        struct belay_call set_by;
    } flags[UNITS][UNITS][EVENT_IDS];
    struct unit_clock mutexes[MUTEX_IDS];
    struct unit_clock signalled;  /* what other cores have been told */
    struct unit_clock last_write; /* to GM, on each unit */
    struct belay_call sites[SITES];
    struct copy_mark copies[RECENT_COPIES];
    unsigned copy_count;
    uint32_t referenced[UB_MAX_SIZE / UB_BLOCK]; /* the latest operator() on each block */
    /* Most calls use whole tiles. Until a group is split, its first block's marks stand for all. */
    bool is_split[ALL_GROUPS];
    struct mark marks[ALL_GROUPS * GROUP_BLOCKS][WORKING_UNITS][2]; /* read, then written */
};

const char *unit_name(unsigned unit)
{
    static const char *const names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
    return unit == BELAY_UNIT_FIX ? "FIX" : names[MIN(unit, BELAY_UNIT_ALL)];
}

struct hazards *hazards_create(void)
{
    return calloc(1, sizeof(struct hazards));
}

static void learn(struct unit_clock *known, const struct unit_clock *news)
{
    for (unsigned unit = 0; unit < UNITS; unit++)
        known->ended[unit] = MAX(known->ended[unit], news->ended[unit]);
}

static bool is_all(unsigned unit)
{
    return unit == BELAY_UNIT_ALL || unit >= UNITS;
}

static struct unit_clock release(const struct hazards *hazards, unsigned unit)
{
    struct unit_clock clock = hazards->known[is_all(unit) ? BELAY_UNIT_S : unit];
    for (unsigned each = 0; each < UNITS; each++)
        if (each == unit || is_all(unit))
            clock.ended[each] = hazards->call;
    return clock;
}

/* The scalar unit issues all work, so what it knows, every unit knows from then on. */
static void acquire(struct hazards *hazards, unsigned unit, const struct unit_clock *clock)
{
    for (unsigned each = 0; each < UNITS; each++)
        if (each == unit || unit == BELAY_UNIT_S || is_all(unit))
            learn(&hazards->known[each], clock);
}

void hazards_begin(struct hazards *hazards)
{
    if (hazards->call > INT32_MAX)
        memset(hazards, 0, sizeof *hazards);
    hazards->first_call = hazards->call + 1;
    struct unit_clock all = release(hazards, BELAY_UNIT_ALL);
    acquire(hazards, BELAY_UNIT_ALL, &all);
}

void hazards_next_call(struct hazards *hazards)
{
    hazards->call++;
}

void hazards_release(struct core *core, unsigned unit, struct unit_clock *out)
{
    if (core->hazards)
        *out = release(core->hazards, unit);
}

void hazards_acquire(struct core *core, unsigned unit, const struct unit_clock *clock)
{
    if (core->hazards)
        acquire(core->hazards, unit, clock);
}

void hazards_barrier(struct core *core, unsigned unit)
{
    struct unit_clock clock;
    hazards_release(core, unit, &clock);
    hazards_acquire(core, unit, &clock);
}

void hazards_follow(struct core *core, unsigned unit)
{
    if (core->hazards)
        core->hazards->known[unit].ended[unit] = core->hazards->call - 1;
}

bool hazards_signal_cores(struct core *core, unsigned unit)
{
    struct hazards *hazards = core->hazards;
    if (!hazards)
        return true;
    struct unit_clock clock = release(hazards, unit);
    learn(&hazards->signalled, &clock);
    for (unsigned each = 0; each < UNITS; each++)
        if (hazards->last_write.ended[each] > clock.ended[each])
            return false;
    return true;
}

void hazards_hear_cores(struct core *core)
{
    if (core->hazards)
        acquire(core->hazards, BELAY_UNIT_S, &core->hazards->signalled);
}

void hazards_set_flag(struct core *core, unsigned from, unsigned to, unsigned id)
{
    if (core->hazards)
        core->hazards->flags[from][to][id] =
            (struct flag){release(core->hazards, from), *core->call};
}

void hazards_wait_flag(struct core *core, unsigned from, unsigned to, unsigned id)
{
    if (core->hazards)
        acquire(core->hazards, to, &core->hazards->flags[from][to][id].clock);
}

void hazards_end(struct core *core)
{
    for (unsigned from = 0; from < UNITS; from++)
        for (unsigned to = 0; to < UNITS; to++)
            for (unsigned id = 0; id < EVENT_IDS; id++) {
                if (!core->registers.flags_set[from][to][id])
                    continue;
                core->call = &core->hazards->flags[from][to][id].set_by;
                core_mistake(core,
                             "leaves %s_%s event %u set when the kernel ends, for the next kernel "
                             "on this core to find; a WaitFlag is missing",
                             unit_name(from), unit_name(to), id);
            }
}

struct unit_clock *hazards_mutex(struct core *core, unsigned id)
{
    return core->hazards ? &core->hazards->mutexes[id] : NULL;
}

/* Marks are many, so they name their call by its slot in a small hash table. */
static uint16_t intern_site(struct hazards *hazards, const struct belay_call *call)
{
    unsigned slot = call->line * 7 % SITES;
    for (unsigned tries = 0; tries < 8; tries++, slot = (slot + 1) % SITES) {
        const struct belay_call *held = &hazards->sites[slot];
        if (!held->name ||
            (held->line == call->line && held->file == call->file && held->name == call->name))
            break;
    }
    hazards->sites[slot] = *call;
    return (uint16_t)slot;
}

static bool may_still_run(const struct hazards *hazards, uint32_t call, unsigned on,
                          unsigned seen_from)
{
    return call > hazards->known[seen_from].ended[on] && call != hazards->call &&
           (on != BELAY_UNIT_S || seen_from != BELAY_UNIT_S);
}

static bool has_manual_sync(const struct core *core)
{
    return core->block->grid->kernel->flags & BELAY_KERNEL_MANUAL_SYNC;
}

/* A vector instruction never overtakes the reads of an earlier one, and on Ascend 950 nothing. */
static bool vector_unit_waits(const struct core *core, bool for_write)
{
    return !for_write || !has_manual_sync(core) || core_arch(core) != 2201;
}

static COLD void report(struct core *core, const char *memory, unsigned unit, bool writes,
                        uint32_t other_site, unsigned other_unit, bool other_writes)
{
    const struct belay_call *other = &core->hazards->sites[other_site];
    const char *from = unit_name(other_unit), *to = unit_name(unit);
    char cure[128], earlier[BLOCK_PLACE_MAX] = "a store through a pointer";
    if (other->name)
        snprintf(earlier, sizeof earlier, "%s at %s:%u", other->name, other->file, other->line);
    if (unit == other_unit)
        snprintf(cure, sizeof cure, "PipeBarrier<PIPE_%s>", to);
    else
        snprintf(cure, sizeof cure, "SetFlag and WaitFlag with HardEvent::%s_%s", from, to);
    core_mistake(core,
                 "%s %s that %s may still be %s, since the %s unit does not wait for "
                 "it; put %s between them",
                 writes ? "writes" : "reads", memory, earlier, other_writes ? "writing" : "reading",
                 to, cure);
}

/* The bits for those bytes of [begin, end) that lie in UB block `block`. */
static uint32_t bytes_in_block(uint32_t block, uint32_t begin, uint32_t end)
{
    uint32_t base = block * UB_BLOCK;
    uint32_t low = MAX(begin, base) - base, high = MIN(end, base + UB_BLOCK) - base;
    return (uint32_t)((UINT64_C(1) << high) - (UINT64_C(1) << low));
}

static void check_marks(struct core *core, enum memory memory, struct mark marks[WORKING_UNITS][2],
                        uint32_t bytes, unsigned unit, bool writes, bool compiler_waits)
{
    const enum belay_unit *working_units = users[memory];
    for (unsigned i = 0; i < WORKING_UNITS; i++)
        for (unsigned written = !writes; written < 2; written++) {
            const struct mark *mark = &marks[i][written];
            bool is_vector_pair = unit == BELAY_UNIT_V && working_units[i] == unit;
            if (!(mark->bytes & bytes) || (is_vector_pair && vector_unit_waits(core, written)) ||
                !may_still_run(core->hazards, mark->call, working_units[i], unit))
                continue;
            if (!compiler_waits)
                report(core, memory_name(memory), unit, writes, mark->site, working_units[i],
                       written);
            /* Either the compiler adds the flag, or one report is enough. */
            struct unit_clock clock = release(core->hazards, working_units[i]);
            clock.ended[working_units[i]]--;
            acquire(core->hazards, unit, &clock);
        }
}

static void split_group(struct hazards *hazards, uint32_t first)
{
    for (uint32_t block = first + 1; block < first + GROUP_BLOCKS; block++)
        memcpy(hazards->marks[block], hazards->marks[first], sizeof *hazards->marks);
    hazards->is_split[first / GROUP_BLOCKS] = true;
}

static void join_group_if_alike(struct hazards *hazards, uint32_t first)
{
    const char *marks = (const char *)hazards->marks[first];
    const size_t each = sizeof *hazards->marks;
    hazards->is_split[first / GROUP_BLOCKS] =
        memcmp(marks, marks + each, (GROUP_BLOCKS - 1) * each) != 0;
}

/* Returns how many blocks, from this one on, one visit to its marks will deal with. */
static uint32_t prepare_marks(struct hazards *hazards, uint32_t block, bool covers_group)
{
    const bool *is_split = &hazards->is_split[block / GROUP_BLOCKS];
    if (covers_group && *is_split)
        join_group_if_alike(hazards, block);
    else if (!covers_group && !*is_split)
        split_group(hazards, block - block % GROUP_BLOCKS);
    return *is_split ? 1 : GROUP_BLOCKS;
}

void hazards_local(struct core *core, enum memory memory, uint32_t offset, uint32_t size,
                   enum belay_unit unit, unsigned access)
{
    struct hazards *hazards = core->hazards;
    bool writes = access & BELAY_WRITE || (access & BELAY_UNKNOWN_USE && !has_manual_sync(core));
    uint16_t site = intern_site(hazards, core->call);
    uint32_t end = offset + size;
    for (uint32_t block = offset / UB_BLOCK, step; size && block * UB_BLOCK < end; block += step) {
        uint32_t base = block * UB_BLOCK, bytes = bytes_in_block(block, offset, end);
        step = prepare_marks(hazards, block,
                             unit != BELAY_UNIT_S && base % GROUP_SIZE == 0 && base >= offset &&
                                 base + GROUP_SIZE <= end);
        bool is_raw = access & ACCESS_IS_RAW && hazards->referenced[block] < hazards->first_call;
        bool compiler_waits = unit == BELAY_UNIT_S && !is_raw && !has_manual_sync(core);
        if (access & BELAY_UNKNOWN_USE)
            hazards->referenced[block] = hazards->call;
        check_marks(core, memory, hazards->marks[block], bytes, unit, writes, compiler_waits);
        /* A scalar load has ended before the next call begins. */
        if (compiler_waits || (unit == BELAY_UNIT_S && !writes))
            continue;
        for (unsigned i = 0; i < WORKING_UNITS; i++) {
            struct mark *own = &hazards->marks[block][i][writes];
            if (users[memory][i] == unit)
                *own = (struct mark){hazards->call,
                                     bytes | (own->call == hazards->call ? own->bytes : 0), site};
        }
    }
}

bool hazards_just_written(const struct hazards *hazards, uint32_t offset, uint32_t size)
{
    for (uint32_t block = offset / UB_BLOCK; block * UB_BLOCK < offset + size; block++) {
        uint32_t first = block - block % GROUP_BLOCKS;
        bool is_split = hazards->is_split[block / GROUP_BLOCKS];
        const struct mark *mark = &hazards->marks[is_split ? block : first][0][true];
        if (mark->call == hazards->call &&
            mark->bytes & bytes_in_block(block, offset, offset + size))
            return true;
        if (!is_split && mark->call != hazards->call)
            block = first + GROUP_BLOCKS - 1;
    }
    return false;
}

void hazards_global(struct core *core, uintptr_t address, size_t size, enum belay_unit unit,
                    unsigned access)
{
    struct hazards *hazards = core->hazards;
    for (size_t i = 0; i < RECENT_COPIES; i++) {
        const struct copy_mark *other = &hazards->copies[i];
        if (other->begin < address + size && address < other->end &&
            (other->access | access) & BELAY_WRITE &&
            !(other->access & access & ACCESS_IS_ATOMIC) &&
            may_still_run(hazards, other->call, other->unit, unit))
            report(core, "GM", unit, access & BELAY_WRITE, other->site, other->unit,
                   other->access & BELAY_WRITE);
    }
    if (access & BELAY_WRITE)
        hazards->last_write.ended[unit] = hazards->call;
    hazards->copies[hazards->copy_count++ % RECENT_COPIES] = (struct copy_mark){
        address,       address + size, hazards->call, intern_site(hazards, core->call),
        (uint8_t)unit, (uint8_t)access};
}
