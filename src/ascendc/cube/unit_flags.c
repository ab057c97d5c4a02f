#include "ascendc/cube/unit_flags.h"

#include "ascendc/check/hazards.h"

enum {
    FLAG_WAITS = 2,
    FLAG_WAITS_AND_FLIPS = 3,
};

void unit_flags_order(struct core *core, unsigned flag, enum belay_unit unit)
{
    if (flag < FLAG_WAITS)
        return;
    struct unit_clock clock;
    hazards_release(core, unit == BELAY_UNIT_M ? BELAY_UNIT_FIX : BELAY_UNIT_M, &clock);
    hazards_acquire(core, unit, &clock);
}

void unit_flags_pass(struct core *core, unsigned flag, enum belay_unit unit, const char *bytes,
                     size_t size)
{
    if (flag < FLAG_WAITS)
        return;
    bool *is_full = core->cube->registers.is_full, fills = unit == BELAY_UNIT_M;
    size_t begin = (size_t)(bytes - memory_start(core, MEMORY_L0C));
    for (size_t i = begin / SUM_FRACTAL; i * SUM_FRACTAL < begin + size; i++) {
        if (is_full[i] == fills)
            core_hang(core, fills ? "its part of L0C is still full; a Fixpipe with unitFlag 3 must "
                                    "first store all that the last Mmad computed"
                                  : "no Mmad with unitFlag 3 has filled its part of L0C");
        is_full[i] ^= flag == FLAG_WAITS_AND_FLIPS;
    }
}
