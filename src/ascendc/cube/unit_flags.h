/* Each fractal of L0C has a bit that says whether it is full. A `unitFlag` of 2 or 3 makes Mmad
 * wait until its fractals are empty, and Fixpipe until they are full; 3 then flips their bits. */
#pragma once

#include "ascendc/cube/memories.h"

/* For the unit M or FIX, before it touches L0C: it does not overtake the other one. */
void unit_flags_order(struct core *core, unsigned flag, enum belay_unit unit);

/* For bytes of L0C that the unit is about to use. */
void unit_flags_pass(struct core *core, unsigned flag, enum belay_unit unit, const char *bytes,
                     size_t size);
