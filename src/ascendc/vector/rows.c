#include "ascendc/vector/rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/simd.h"

enum {
    /* Several rows of floats, each from all of UB. Only the pages that a call uses are touched. */
    SCRATCH_SIZE = 32 * UB_MAX_SIZE,
};

struct core *rows_enter(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    if (is_cube_core(core))
        return NULL;
    core->registers.counter_mode = false;
    core_set_mask_length(core, MAX_LANES);
    return core;
}

void belay_refuse(const struct belay_call *call, const char *why)
{
    core_fault(core_enter(call), "%s", why);
}

uint32_t rows_in(struct core *core, const struct belay_matrix *shape)
{
    if (shape->columns > shape->pitch)
        core_fault(core, "is told that its rows have %u elements, but are stored in %u",
                   shape->columns, shape->pitch);
    return shape->columns ? shape->rows : 0;
}

void *rows_scratch(struct core *core, uint64_t count, size_t size)
{
    if (!core->scratch && !(core->scratch = malloc(SCRATCH_SIZE)))
        block_fail_no_memory(core->block);
    uint64_t bytes = align_up(times(count, size), UB_BLOCK);
    if (bytes > SCRATCH_SIZE - core->scratch_used)
        core_fault(core, "is given a length of %llu elements, which is more than UB holds",
                   (unsigned long long)count);
    core->scratch_used += bytes;
    return core->scratch + core->scratch_used - bytes;
}

void *row_bytes(struct core *core, const struct belay_operand *tensor, uint64_t first,
                uint64_t count, enum belay_access access)
{
    local_check_start(core, tensor, access == BELAY_WRITE ? "destination" : "source", UB_BLOCK);
    uint64_t begin = first * tensor->bits / 8, end = ((first + count) * tensor->bits + 7) / 8;
    return local_bytes(core, tensor, begin, end - begin, BELAY_UNIT_V, access);
}

void row_load(struct core *core, const struct belay_operand *tensor, uint64_t first, uint64_t count,
              float *out)
{
    const uint8_t *in = row_bytes(core, tensor, first, count, BELAY_READ);
    if (tensor->type != BELAY_INT4) {
        convert(out, ACL_FLOAT, in, dtype_of(tensor->type), (int64_t)count);
        return;
    }
    for (uint64_t at = first % 2; at < first % 2 + count; at++)
        *out++ = (float)(((in[at / 2] >> at % 2 * 4 & 15) ^ 8) - 8);
}

void row_narrow(const struct core *core, enum belay_type type, void *out, const float *in,
                uint64_t count)
{
    if (is_real(type)) {
        store_floats(type, out, in, count);
        settle_results(core, type, out, count);
        return;
    }
    for (uint64_t done = 0; done < count; done += CHUNK) {
        float whole[CHUNK];
        size_t length = MIN(count - done, CHUNK);
        for (size_t i = 0; i < length; i++)
            whole[i] = rintf(in[done + i]);
        convert((char *)out + done * type_size(type), dtype_of(type), whole, ACL_FLOAT,
                (int64_t)length);
    }
}

void row_store(struct core *core, const struct belay_operand *tensor, uint64_t first,
               uint64_t count, const float *in)
{
    row_narrow(core, tensor->type, row_bytes(core, tensor, first, count, BELAY_WRITE), in, count);
}

void row_fill(float *row, uint64_t count, float value)
{
    fill_elements(row, float_bits(value), sizeof value, count);
}

float *row_from(struct core *core, const struct belay_operand *tensor, uint64_t count,
                float otherwise)
{
    float *row = row_create(core, count);
    if (tensor->bits)
        row_load(core, tensor, 0, count, row);
    else
        row_fill(row, count, otherwise);
    return row;
}

static void *element_at(struct core *core, const struct belay_operand *tensor, uint64_t index,
                        enum belay_access access)
{
    size_t size = tensor->bits / 8;
    local_check_start(core, tensor, access == BELAY_WRITE ? "destination" : "source", size);
    return local_bytes(core, tensor, index * size, size, BELAY_UNIT_V, access);
}

float row_get(struct core *core, const struct belay_operand *tensor, uint64_t index)
{
    float value;
    convert(&value, ACL_FLOAT, element_at(core, tensor, index, BELAY_READ), dtype_of(tensor->type),
            1);
    return value;
}

void row_put(struct core *core, const struct belay_operand *tensor, uint64_t index, float value)
{
    if (tensor->bits)
        row_narrow(core, tensor->type, element_at(core, tensor, index, BELAY_WRITE), &value, 1);
}

void row_round(const struct core *core, enum belay_type type, float *row, uint64_t count)
{
    for (uint64_t done = 0; type != BELAY_FLOAT && done < count; done += CHUNK) {
        uint16_t narrow[CHUNK];
        size_t length = MIN(count - done, CHUNK);
        row_narrow(core, type, narrow, row + done, length);
        as_floats(type, narrow, length, row + done);
    }
}

SIMD_FUNCTION(find_max, (float *out, const float *row, uint64_t count), (out, row, count))
{
    float most = -INFINITY;
    int has_nan = 0;
    SIMD_PRAGMA(omp simd reduction(max : most) reduction(| : has_nan))
    for (uint64_t i = 0; i < count; i++) {
        most = row[i] > most ? row[i] : most;
        has_nan |= row[i] != row[i];
    }
    /* A compiler may start the reduction from the least finite float. */
    bool is_bottom = most <= -__FLT_MAX__;
    for (uint64_t i = 0; is_bottom && i < count; i++)
        most = i ? larger(most, row[i]) : row[0];
    *out = has_nan ? NAN : most;
}

float row_max(const float *row, uint64_t count)
{
    float most;
    find_max(&most, row, count);
    return most;
}
