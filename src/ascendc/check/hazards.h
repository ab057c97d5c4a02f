/*
 * The checker's view of one core. On hardware its units run side by side; here calls run in program
 * order, which would hide a missing flag. So each unit has a clock of what it knows to have ended
 * elsewhere, flags and queues carry clocks between units, and each block of memory remembers its
 * last reader and writer on every unit. All of these need core->hazards, unless they say otherwise.
 */
#pragma once

#include "ascendc/core/core.h"

struct hazards *hazards_create(void);
void hazards_begin(struct hazards *hazards);
void hazards_end(struct core *core); /* of a block that has completed */
void hazards_next_call(struct hazards *hazards);

/* The offset counts through all of the core's memories, UB first. */
void hazards_local(struct core *core, enum memory memory, uint32_t offset, uint32_t size,
                   enum belay_unit unit, unsigned access);
void hazards_global(struct core *core, uintptr_t address, size_t size, enum belay_unit unit,
                    unsigned access);

/* Whether the call in progress has already written some of these bytes of UB. */
bool hazards_just_written(const struct hazards *hazards, uint32_t offset, uint32_t size);

/* These do nothing without the checker. The unit may be BELAY_UNIT_ALL. */
void hazards_release(struct core *core, unsigned unit, struct unit_clock *out);
void hazards_acquire(struct core *core, unsigned unit, const struct unit_clock *clock);
void hazards_barrier(struct core *core, unsigned unit);
void hazards_follow(struct core *core, unsigned unit); /* it does not overtake its earlier calls */
void hazards_set_flag(struct core *core, unsigned from, unsigned to, unsigned id);
void hazards_wait_flag(struct core *core, unsigned from, unsigned to, unsigned id);

/* A flag to other cores. Returns whether the core's writes to GM are done when it is raised. */
bool hazards_signal_cores(struct core *core, unsigned unit);
/* A flag from them, which may answer any that this core has raised. */
void hazards_hear_cores(struct core *core);

/* Where a mutex keeps the clock that it carries. NULL without the checker. */
struct unit_clock *hazards_mutex(struct core *core, unsigned id);

/* "MTE2" */
const char *unit_name(unsigned unit);
