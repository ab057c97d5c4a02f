/*
 * Flags between cores. A set goes to a group of cores once every core of the sending group has made
 * one. So each sender counts its sets, each group counts how many it has delivered, and each
 * receiver counts what it was given and what it has taken.
 */
#include "ascendc/check/hazards.h"
#include "ascendc/check/traffic.h"
#include "ascendc/core/streaming.h"
#include "belay/cube_library.h"

enum {
    FLAG_IDS = 16
};

enum mode {
    MODE_SAME_KIND,
    MODE_BLOCKS_VECTOR_CORES,
    MODE_OTHER_KIND,
};

enum tally {
    TALLY_SET,
    TALLY_DELIVERED,
    TALLY_GIVEN,
    TALLY_TAKEN,
};

/* Cores of one kind, numbered as GetBlockIdx does. */
struct group {
    bool is_cube;
    uint32_t first, count;
};

/* The top bit keeps these apart from the keys of core/sync.c. */
static uint64_t key_of(enum tally tally, unsigned mode, unsigned id, bool is_cube,
                       uint32_t instance)
{
    uint64_t kind = (unsigned)is_cube << 8 | id << 4 | mode << 2 | tally;
    return UINT64_C(1) << 63 | kind << 32 | instance;
}

static struct group group_of(const struct block *block, bool is_cube, bool of_all_blocks)
{
    const struct grid *grid = block->grid;
    uint32_t share = is_cube ? grid->kernel->cube_share : grid->kernel->vector_share;
    return of_all_blocks ? (struct group){is_cube, grid->first_block * share, grid->blocks * share}
                         : (struct group){is_cube, block->index * share, share};
}

void belay_cross_set(const struct belay_call *call, unsigned mode, unsigned unit, unsigned id)
{
    struct core *core = core_enter(call);
    struct block *block = core->block;
    bool is_cube = is_cube_core(core);
    if (mode > MODE_OTHER_KIND)
        core_fault(core, "is given mode %u, but the modes are 0 to 2", mode);
    if (!core_has_unit(core, unit) || (is_cube && mode == MODE_BLOCKS_VECTOR_CORES))
        return;
    id %= FLAG_IDS;
    finish_streaming(core);
    traffic_signal(core, hazards_signal_cores(core, unit));
    traffic_publish(core);

    struct group from = group_of(block, is_cube, mode == MODE_SAME_KIND);
    struct group to = mode == MODE_OTHER_KIND ? group_of(block, !is_cube, false) : from;
    uint64_t ready =
        ++*grid_counter(block, key_of(TALLY_SET, mode, id, is_cube, core_instance(core)));
    for (uint32_t i = 0; i < from.count; i++) {
        uint64_t sets = *grid_counter(block, key_of(TALLY_SET, mode, id, is_cube, from.first + i));
        ready = MIN(ready, sets);
    }
    _Atomic uint64_t *delivered =
        grid_counter(block, key_of(TALLY_DELIVERED, mode, id, is_cube, from.first));
    for (uint64_t done = *delivered; done < ready; done = *delivered)
        if (atomic_compare_exchange_strong(delivered, &done, done + 1))
            for (uint32_t i = 0; i < to.count; i++)
                grid_count(block, key_of(TALLY_GIVEN, 0, id, to.is_cube, to.first + i));
}

void belay_cross_wait(const struct belay_call *call, unsigned id)
{
    struct core *core = core_enter(call);
    bool is_cube = is_cube_core(core);
    uint32_t self = core_instance(core);
    id %= FLAG_IDS;
    traffic_publish(core);
    uint64_t turn = ++*grid_counter(core->block, key_of(TALLY_TAKEN, 0, id, is_cube, self));
    grid_await(core->block, call, key_of(TALLY_GIVEN, 0, id, is_cube, self), turn);
    traffic_passed_wait(core);
    hazards_hear_cores(core);
}
