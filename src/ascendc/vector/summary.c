/* High-level calls that run along the rows or the columns of a matrix. */
#include <math.h>
#include <string.h>

#include "ascendc/vector/rows.h"
#include "tensor/sums.h"

static double neutral(enum belay_summary summary)
{
    switch (summary) {
    case BELAY_SUMMARY_PRODUCT:
    case BELAY_SUMMARY_ALL: return 1;
    case BELAY_SUMMARY_MAX: return -INFINITY;
    case BELAY_SUMMARY_MIN: return INFINITY;
    default: return 0;
    }
}

static inline double combine(enum belay_summary summary, double total, float value)
{
    switch (summary) {
    case BELAY_SUMMARY_PRODUCT: return total * value;
    case BELAY_SUMMARY_MAX: return larger((float)total, value);
    case BELAY_SUMMARY_MIN: return -larger((float)-total, -value);
    case BELAY_SUMMARY_ANY: return total != 0 || value != 0;
    case BELAY_SUMMARY_ALL: return total != 0 && value != 0;
    default: return total + value;
    }
}

static double summarize_row(enum belay_summary summary, const float *row, uint64_t count)
{
    if (summary == BELAY_SUMMARY_SUM || summary == BELAY_SUMMARY_MEAN)
        return floats_sum(row, (int64_t)count);
    if (summary == BELAY_SUMMARY_MAX)
        return row_max(row, count);
    double total = neutral(summary);
    for (uint64_t i = 0; i < count; i++)
        total = combine(summary, total, row[i]);
    return total;
}

void belay_summarize(const struct belay_vector *vector, const struct belay_matrix *shape,
                     enum belay_summary summary, bool each_row)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t rows = rows_in(core, shape), columns = shape->columns;
    if (!rows)
        return;
    if (shape->pitch % per_block(&vector->a) && rows > 1 && core_arch(core) != 3510)
        core_fault(core,
                   "has rows that are %u elements apart, but on this chip each must be padded "
                   "to a multiple of 32 bytes",
                   shape->pitch);
    uint64_t count = each_row ? rows : columns;
    float *row = row_create(core, columns);
    double *totals = rows_scratch(core, count, sizeof *totals);
    for (uint64_t i = 0; i < count; i++)
        totals[i] = neutral(summary);
    for (uint64_t r = 0; r < rows; r++) {
        row_load(core, &vector->a, r * shape->pitch, columns, row);
        if (each_row)
            totals[r] = summarize_row(summary, row, columns);
        for (uint64_t i = 0; !each_row && i < columns; i++)
            totals[i] = combine(summary, totals[i], row[i]);
    }
    double divisor = summary == BELAY_SUMMARY_MEAN ? (double)(each_row ? columns : rows) : 1;
    for (uint64_t i = 0; i < count; i++)
        row_put(core, &vector->dst, i, (float)(totals[i] / divisor));
}

void belay_running_sum(const struct belay_vector *vector, const struct belay_matrix *shape,
                       bool each_row)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t rows = rows_in(core, shape), columns = shape->columns;
    if (columns % per_block(&vector->a))
        core_fault(core, "has an inner of %u elements, which is not a multiple of 32 bytes",
                   shape->columns);
    float *row = row_create(core, columns), *sums = row_create(core, columns);
    row_fill(sums, columns, 0);
    for (uint64_t r = 0; r < rows; r++) {
        row_load(core, &vector->a, r * columns, columns, row);
        for (uint64_t i = 0; i < columns; i++)
            sums[i] = row[i] + (!each_row ? sums[i] : i ? sums[i - 1] : 0);
        row_store(core, &vector->dst, r * columns, columns, sums);
    }
    if (rows && vector->b.bits)
        row_store(core, &vector->b, 0, columns, sums);
}

void belay_progression(const struct belay_vector *vector, uint64_t step)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    enum belay_type type = vector->dst.type;
    uint64_t count = (uint32_t)vector->lanes.mask[0], size = type_size(type);
    char *out = row_bytes(core, &vector->dst, 0, count, BELAY_WRITE);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = vector->scalar + i * step;
        if (is_real(type)) {
            double first = real_from_bits(dtype_of(type), vector->scalar);
            double stride = real_from_bits(dtype_of(type), step);
            bits = real_to_bits(dtype_of(type), (float)(first + (double)i * stride));
        }
        memcpy(out + i * size, &bits, size);
    }
}

void belay_keep_masked(const struct belay_vector *vector, const struct belay_matrix *mask,
                       bool keeps_at_zero, float factor)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t columns = mask->columns, size = vector->b.bits / 8;
    bool has_bits = mask->pitch < columns;
    uint64_t used = has_bits ? (columns + 7) / 8 : columns;
    if (used > mask->pitch || (has_bits && size > 1))
        core_fault(core, "has a maskLastAxis of %u, which is too small for rows of %u elements",
                   mask->pitch, mask->columns);
    float other = real_from_bits(dtype_of(vector->dst.type), vector->scalar);
    float *row = row_create(core, columns);
    for (uint64_t r = 0; columns && r < mask->rows; r++) {
        row_load(core, &vector->a, r * columns, columns, row);
        const uint8_t *flags = row_bytes(core, &vector->b, r * mask->pitch, used, BELAY_READ);
        for (uint64_t i = 0; i < columns; i++) {
            bool is_set =
                has_bits ? flags[i / 8] >> i % 8 & 1 : load_bits(flags + i * size, size) != 0;
            row[i] = is_set != keeps_at_zero ? row[i] * factor : other;
        }
        row_store(core, &vector->dst, r * columns, columns, row);
    }
}
