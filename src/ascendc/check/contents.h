/*
 * The checker's view of which bytes of UB hold a value. Kernels often compute on whole blocks and
 * then use only a part, so unwritten bytes are followed through arithmetic, and reported only where
 * they count: in a scalar, a total, or a copy to GM. All of these need core->contents.
 */
#pragma once

#include "ascendc/core/core.h"

struct contents *contents_create(void);
void contents_begin(struct contents *contents);

/* Each address is the host's, and lies in the core's UB. */
void contents_set(struct core *core, const void *bytes, size_t size, bool has_values);
void contents_copy(struct core *core, const void *to, const void *from, size_t size);

struct lane_bytes {
    const void *start; /* NULL if the instruction has no such operand */
    size_t size;       /* of one lane */
};

/* Each of `count` results has a value if both of its sources do. */
void contents_compute(struct core *core, struct lane_bytes results, struct lane_bytes a,
                      struct lane_bytes b, size_t count);

/* The call depends on every one of these bytes. */
void contents_use(struct core *core, const void *bytes, size_t size);

/* The same for a copy to GM, which may carry unwritten padding in its blocks. */
void contents_export(struct core *core, const void *bytes, size_t size);
