/* Flags between the units of a core, and waits between blocks. */
#include "ascendc/check/hazards.h"
#include "ascendc/check/traffic.h"
#include "ascendc/core/core.h"
#include "ascendc/core/streaming.h"
#include "core/process/hooks.h"

static bool is_unit(unsigned unit)
{
    return unit < BELAY_UNIT_ALL || unit == BELAY_UNIT_FIX;
}

static uint8_t *flag_of(struct core *core, unsigned from, unsigned to, int32_t id)
{
    if (!is_unit(from) || !is_unit(to))
        core_fault(core, "names a pipe that has no flags here");
    if (id < 0 || id >= EVENT_IDS)
        core_fault(core, "is given event id %d, but the ids are 0 to %d", id, EVENT_IDS - 1);
    return &core->registers.flags_set[from][to][id];
}

void belay_set_flag(const struct belay_call *call, unsigned from, unsigned to, int32_t id)
{
    struct core *core = core_enter(call);
    uint8_t *flag = flag_of(core, from, to, id);
    if (!core_has_unit(core, from) || !core_has_unit(core, to))
        return;
    if (*flag)
        core_mistake(core, "sets %s_%s event %d again with no WaitFlag in between", unit_name(from),
                     unit_name(to), id);
    *flag += *flag < UINT8_MAX;
    hazards_set_flag(core, from, to, (unsigned)id);
}

void belay_wait_flag(const struct belay_call *call, unsigned from, unsigned to, int32_t id)
{
    struct core *core = core_enter(call);
    uint8_t *flag = flag_of(core, from, to, id);
    if (!core_has_unit(core, from) || !core_has_unit(core, to))
        return;
    if (!*flag)
        core_hang(core, "no SetFlag with the same event and id comes before it");
    --*flag;
    hazards_wait_flag(core, from, to, (unsigned)id);
}

void belay_pipe_barrier(const struct belay_call *call, unsigned unit)
{
    struct core *core = core_enter(call);
    if (is_unit(unit) || unit == BELAY_UNIT_ALL)
        hazards_barrier(core, unit);
}

int32_t belay_find_event(const struct belay_call *call, unsigned from, unsigned to, bool reserve)
{
    struct core *core = core_enter(call);
    flag_of(core, from, to, 0);
    uint8_t *reserved = &core->registers.reserved_events[from][to];
    if (*reserved == UINT8_MAX)
        core_fault(core, "finds all %d %s_%s event ids taken; a ReleaseEventID is missing",
                   EVENT_IDS, unit_name(from), unit_name(to));
    int id = __builtin_ctz(~(unsigned)*reserved);
    *reserved |= (uint8_t)(reserve << id);
    return id;
}

void belay_release_event(const struct belay_call *call, unsigned from, unsigned to, int32_t id)
{
    struct core *core = core_enter(call);
    flag_of(core, from, to, id);
    core->registers.reserved_events[from][to] &= (uint8_t)~(1U << id);
}

uint8_t belay_allocate_mutex(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    if (core->registers.reserved_mutexes == UINT32_MAX)
        core_fault(core, "finds all %d mutex ids taken; a ReleaseMutexID is missing", MUTEX_IDS);
    int id = __builtin_ctz(~core->registers.reserved_mutexes);
    core->registers.reserved_mutexes |= 1U << id;
    return (uint8_t)id;
}

static void check_mutex_id(struct core *core, uint8_t id)
{
    if (id >= MUTEX_IDS)
        core_fault(core, "is given mutex id %u, but the ids are 0 to %d", id, MUTEX_IDS - 1);
}

void belay_release_mutex(const struct belay_call *call, uint8_t id)
{
    struct core *core = core_enter(call);
    check_mutex_id(core, id);
    core->registers.reserved_mutexes &= ~(1U << id);
}

void belay_pass_mutex(const struct belay_call *call, unsigned unit, uint8_t id, bool lock)
{
    struct core *core = core_enter(call);
    check_mutex_id(core, id);
    if (lock)
        hazards_acquire(core, unit, hazards_mutex(core, id));
    else
        hazards_release(core, unit, hazards_mutex(core, id));
}

/* Across blocks. Each signal has two counters: how often it was sent, and how often awaited. */

enum channel {
    CHANNEL_VECTOR_BARRIER,
    CHANNEL_FULL_BARRIER,
    CHANNEL_EVENT,
    CHANNEL_TURN,
};

static uint64_t key_of(enum channel channel, uint32_t block, uint32_t event)
{
    return (uint64_t)event << 32 | block << 3 | channel << 1;
}

static uint64_t send(struct core *core, uint64_t key)
{
    hazards_barrier(core, BELAY_UNIT_ALL);
    finish_streaming(core);
    traffic_publish(core);
    return grid_count(core->block, key);
}

static void signal_one(struct core *core, uint64_t key)
{
    traffic_signal(core, true);
    send(core, key);
}

/* The first `head_start` waits need no signal. */
static void receive(struct core *core, uint64_t key, uint64_t head_start)
{
    hazards_barrier(core, BELAY_UNIT_ALL);
    uint64_t signals = grid_count(core->block, key | 1) - head_start;
    grid_await(core->block, core->call, key, signals);
    if (signals)
        traffic_passed_wait(core);
}

void belay_sync_all(const struct belay_call *call, bool vector_cores_only, int32_t cores)
{
    struct core *core = core_enter(call);
    const struct grid *grid = core->block->grid;
    hazards_barrier(core, BELAY_UNIT_ALL);
    if (vector_cores_only && core->block->core == BELAY_CUBE_CORE)
        return;
    uint32_t per_block =
        vector_cores_only ? MAX(1, grid->kernel->vector_share) : block_instances(grid->kernel);
    uint32_t participants = cores > 0 ? (uint32_t)cores : grid->blocks * per_block;
    if (participants > grid->resident_blocks * per_block)
        core_hang(core,
                  "the launch has more blocks than the chip has cores, so they cannot all arrive");
    uint64_t key =
        key_of(vector_cores_only ? CHANNEL_VECTOR_BARRIER : CHANNEL_FULL_BARRIER, 0, participants);
    /* To the checker, a barrier that leaves the cube cores out is only a signal and a wait. */
    bool is_partial = vector_cores_only && grid->kernel->cube_share;
    if (is_partial)
        traffic_signal(core, true);
    uint64_t round = (send(core, key) + participants - 1) / participants;
    grid_await(core->block, call, key, round * participants);
    (is_partial ? traffic_passed_wait : traffic_passed_barrier)(core);
}

void belay_signal_block(const struct belay_call *call, int32_t block, int32_t event)
{
    signal_one(core_enter(call), key_of(CHANNEL_EVENT, (uint32_t)block, (uint32_t)event));
}

void belay_await_block(const struct belay_call *call, int32_t block, int32_t event)
{
    receive(core_enter(call), key_of(CHANNEL_EVENT, (uint32_t)block, (uint32_t)event), 0);
}

/* Turns go round in a ring, which the launch's first block starts. */
static uint32_t place_in_ring(const struct core *core)
{
    return core_instance(core) - core->block->grid->first_block * block_peers(core->block);
}

void belay_signal_next_block(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    uint32_t size = core->block->grid->blocks * block_peers(core->block);
    signal_one(core, key_of(CHANNEL_TURN, (place_in_ring(core) + 1) % size, core->block->core));
}

void belay_await_previous_block(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    uint32_t place = place_in_ring(core);
    receive(core, key_of(CHANNEL_TURN, place, core->block->core), place == 0);
}
