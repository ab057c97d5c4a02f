/* How sums leave the cube unit, for Fixpipe and Matmul: converted, and stored in rows or fractals.
 */
#pragma once

#include "ascendc/cube/memories.h"

enum {
    MAX_OUTPUT_COLUMNS = MAX_SUMS / FRACTAL_ROWS
};

struct output_plan {
    const struct belay_operand *tensor;
    enum belay_unit unit;
    enum belay_atomic_operation atomic;
    enum belay_type sum_type, atomic_type;

    enum belay_quantisation quantisation;
    bool relu;
    uint64_t parameter;
    const uint64_t *parameters; /* if each column has its own; from the first that is stored */

    /* Columns come in groups of `group`, and steps count bytes. With a group of 0 rows are whole,
     * and `step` is between them; otherwise it is between groups. */
    uint64_t start, step;
    uint32_t group;
    uint64_t all_columns; /* a last group of one-byte elements may be narrower */
};

static inline bool has_parameter_per_column(enum belay_quantisation quantisation)
{
    return quantisation == BELAY_INT_TO_HALF_BY_COLUMN ||
           quantisation == BELAY_FLOAT_TO_BYTE_BY_COLUMN ||
           quantisation == BELAY_INT_TO_BYTE_BY_COLUMN;
}

/* The columns in a group of NZ output. */
uint32_t output_group(const struct belay_operand *tensor, bool splits_channels);

/* The conversion between two types. Faults if there is none. */
enum belay_quantisation quantisation_between(struct core *core, enum belay_type from,
                                             enum belay_type to, bool by_column);

/* Stores `count` sums, at most MAX_OUTPUT_COLUMNS, from that row and column on. */
void output_row(struct core *core, const struct output_plan *plan, uint64_t row, uint64_t column,
                const void *sums, size_t count);
