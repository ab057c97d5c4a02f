/* Between reals and small integers. Where the hardware computes in half, each step rounds to it. */
#include "ascendc/vector/rows.h"

static float *factors_of(struct core *core, const struct belay_coefficient *factor, uint64_t count)
{
    if (factor->tensor.type != BELAY_UINT64)
        return row_from(core, &factor->tensor, count, factor->scalar);
    float *row = row_create(core, count);
    const uint64_t *words = row_bytes(core, &factor->tensor, 0, count, BELAY_READ);
    for (uint64_t i = 0; i < count; i++)
        row[i] = float_from_bits((uint32_t)words[i]);
    return row;
}

void belay_quantize(const struct belay_call *call, const struct belay_scaling *scaling,
                    uint32_t count, uint32_t period)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    if (!scaling->scale.tensor.bits)
        period = CHUNK;
    else if (!period || period % UB_BLOCK)
        core_fault(core, "is given %u scales, but needs a multiple of 32", period);
    float *scale = factors_of(core, &scaling->scale, period);
    float *offset = factors_of(core, &scaling->offset, period), *x = row_create(core, period);
    row_round(core, BELAY_HALF, scale, period);
    row_round(core, BELAY_HALF, offset, period);
    for (uint64_t done = 0; done < count; done += period) {
        uint64_t length = MIN(count - done, period);
        row_load(core, &scaling->src, done, length, x);
        row_round(core, BELAY_HALF, x, length);
        for (uint64_t i = 0; i < length; i++)
            x[i] *= scale[i];
        row_round(core, BELAY_HALF, x, length);
        for (uint64_t i = 0; i < length; i++)
            x[i] += offset[i];
        row_round(core, BELAY_HALF, x, length);
        row_store(core, &scaling->dst, done, length, x);
    }
}

void belay_dequantize(const struct belay_call *call, const struct belay_scaling *scaling,
                      const struct belay_matrix *shape)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    uint64_t rows = rows_in(core, shape), columns = shape->columns;
    uint64_t dst_pitch = align_up(shape->pitch, per_block(&scaling->dst));
    const float *scale = factors_of(core, &scaling->scale, columns);
    float *x = row_create(core, columns);
    for (uint64_t r = 0; r < rows; r++) {
        row_load(core, &scaling->src, r * shape->pitch, columns, x);
        for (uint64_t i = 0; i < columns; i++)
            x[i] *= scale[i];
        row_store(core, &scaling->dst, r * dst_pitch, columns, x);
    }
}

void belay_expand_weights(const struct belay_call *call, const struct belay_scaling *scaling,
                          uint32_t k, uint32_t n, uint32_t groups, bool is_transposed)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    if (!k || !groups || k % groups)
        core_fault(core, "cannot share a k of %u among %u groups of scales", k, groups);
    const float *scale = factors_of(core, &scaling->scale, times(groups, n));
    const float *offset = factors_of(core, &scaling->offset, times(groups, n));
    uint64_t rows = is_transposed ? n : k, columns = is_transposed ? k : n, span = k / groups;
    float *x = row_create(core, columns);
    for (uint64_t r = 0; columns && r < rows; r++) {
        uint64_t first = is_transposed ? r * groups : r / span * n, run = is_transposed ? span : 1;
        row_load(core, &scaling->src, r * columns, columns, x);
        for (uint64_t i = 0; i < columns; i++)
            x[i] += offset[first + i / run];
        if (scaling->dst.type == BELAY_HALF)
            row_round(core, BELAY_HALF, x, columns);
        for (uint64_t i = 0; i < columns; i++)
            x[i] *= scale[first + i / run];
        row_store(core, &scaling->dst, r * columns, columns, x);
    }
}
