/* What the high-level calls share: they bring a row of UB into floats, work there, and store it. */
#pragma once

#include "ascendc/core/access.h"
#include "ascendc/core/elements.h"
#include "belay/kernel_high_level.h"

/* Begins such a call, which leaves normal mode and a full mask. NULL on a cube core. */
struct core *rows_enter(const struct belay_call *call);

/* How many rows there are to work on. Faults if they are longer than their pitch. */
uint32_t rows_in(struct core *core, const struct belay_matrix *shape);

/* Memory that lasts until the next call. */
void *rows_scratch(struct core *core, uint64_t count, size_t size);

static inline float *row_create(struct core *core, uint64_t count)
{
    return rows_scratch(core, count, sizeof(float));
}

/* The bytes of `count` elements from `first`, in a tensor that must start on a block. */
void *row_bytes(struct core *core, const struct belay_operand *tensor, uint64_t first,
                uint64_t count, enum belay_access access);

/* An integer type takes the nearest value that it has. */
void row_load(struct core *core, const struct belay_operand *tensor, uint64_t first, uint64_t count,
              float *out);
void row_store(struct core *core, const struct belay_operand *tensor, uint64_t first,
               uint64_t count, const float *in);

/* A new row that holds the tensor's first elements, or `otherwise` if there is no tensor. */
float *row_from(struct core *core, const struct belay_operand *tensor, uint64_t count,
                float otherwise);

/* One element, of a tensor that need not start on a block. Nothing is put in an absent one. */
float row_get(struct core *core, const struct belay_operand *tensor, uint64_t index);
void row_put(struct core *core, const struct belay_operand *tensor, uint64_t index, float value);

void row_fill(float *row, uint64_t count, float value);

/* Rounds as storing in that real type would. */
void row_round(const struct core *core, enum belay_type type, float *row, uint64_t count);

/* As row_store, to elements that the caller has already asked for. */
void row_narrow(const struct core *core, enum belay_type type, void *out, const float *in,
                uint64_t count);

/* A NaN wins. */
static inline float larger(float a, float b)
{
    return a > b || a != a ? a : b;
}

float row_max(const float *row, uint64_t count);

/* A product of extents that cannot wrap: whatever it is cut to is still too large for UB. */
static inline uint64_t times(uint64_t a, uint64_t b)
{
    return MIN(MIN(a, INT32_MAX) * MIN(b, INT32_MAX), INT32_MAX);
}

static inline uint64_t per_block(const struct belay_operand *tensor)
{
    return 8 * UB_BLOCK / tensor->bits;
}
