/* Atomic updates of GM. */
#pragma once

#include "ascendc/core/core.h"

/* Faults unless the address suits elements of that size. */
void check_global_start(struct core *core, const void *address, size_t element_size);

/* Combines each element of `in` with the one in `out`, which other blocks may be updating too. */
void update_atomically(struct core *core, enum belay_atomic_operation operation,
                       enum belay_type type, char *out, const char *in, size_t size);
