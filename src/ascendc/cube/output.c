#include "ascendc/cube/output.h"

#include <math.h>
#include <string.h>

#include "ascendc/core/elements.h"

union row {
    float reals[MAX_OUTPUT_COLUMNS];
    int32_t integers[MAX_OUTPUT_COLUMNS];
    uint8_t bytes[MAX_OUTPUT_COLUMNS];
};

uint32_t output_group(const struct belay_operand *tensor, bool splits_channels)
{
    return tensor->bits == 8 ? 32 : splits_channels && tensor->bits == 32 ? 8 : 16;
}

enum belay_quantisation quantisation_between(struct core *core, enum belay_type from,
                                             enum belay_type to, bool by_column)
{
    bool is_byte = to == BELAY_INT8 || to == BELAY_UINT8;
    if (from == to)
        return BELAY_KEEP;
    if (from == BELAY_FLOAT && (to == BELAY_HALF || to == BELAY_BFLOAT16))
        return to == BELAY_HALF ? BELAY_FLOAT_TO_HALF : BELAY_FLOAT_TO_BFLOAT16;
    if (from == BELAY_FLOAT && is_byte)
        return BELAY_FLOAT_TO_BYTE + by_column;
    if (from == BELAY_INT32 && (is_byte || to == BELAY_HALF))
        return (is_byte ? BELAY_INT_TO_BYTE : BELAY_INT_TO_HALF) + by_column;
    core_fault(core, "cannot turn sums of %s into %s", type_name(from), type_name(to));
}

/* A parameter holds a float in bits 13-31, a shift in bits 32-35 that bit 36 turns on, an offset in
 * bits 37-45, and in bit 46 whether bytes are signed. */

static float scaled(const union row *sums, size_t i, enum belay_type type, uint64_t parameter)
{
    float scale = float_from_bits((uint32_t)parameter & ~UINT32_C(0x1FFF));
    if (type == BELAY_FLOAT)
        return sums->reals[i] * scale;
    int32_t sum = sums->integers[i];
    if (parameter >> 36 & 1)
        sum = MAX(INT16_MIN, MIN(sum >> (1 + (parameter >> 32 & 15)), INT16_MAX));
    return (float)sum * scale;
}

static uint8_t to_byte(float value, uint64_t parameter)
{
    int offset = (int)((parameter >> 37 & 0x1FF) ^ 0x100) - 0x100;
    int least = parameter >> 46 & 1 ? INT8_MIN : 0;
    int whole = isnan(value) ? 0 : (int)rintf(fmaxf(-256, fminf(value, 255)));
    return (uint8_t)MAX(least, MIN(whole + offset, least + UINT8_MAX));
}

static void rectify(union row *out, const union row *in, size_t count, enum belay_type type)
{
    for (size_t i = 0; i < count; i++)
        if (type == BELAY_FLOAT)
            out->reals[i] = in->reals[i] < 0 ? 0 : in->reals[i];
        else
            out->integers[i] = MAX(in->integers[i], 0);
}

static void quantise(struct core *core, const struct output_plan *plan, union row *out,
                     const void *sums, size_t count)
{
    union row held;
    enum belay_type type = plan->tensor->type;
    memcpy(&held, sums, count * sizeof(float));
    if (plan->relu)
        rectify(&held, &held, count, plan->sum_type);
    for (size_t i = 0; plan->quantisation >= BELAY_INT_TO_HALF && i < count; i++) {
        uint64_t parameter = plan->parameters ? plan->parameters[i] : plan->parameter;
        held.reals[i] = scaled(&held, i, plan->sum_type, parameter);
        if (!is_real(type))
            out->bytes[i] = to_byte(held.reals[i], parameter);
    }
    if (plan->quantisation == BELAY_KEEP)
        memcpy(out, &held, count * sizeof(float));
    else if (is_real(type))
        store_floats(type, out, held.reals, count);
    settle_results(core, type, out, count);
}

void output_row(struct core *core, const struct output_plan *plan, uint64_t row, uint64_t column,
                const void *sums, size_t count)
{
    union row results;
    quantise(core, plan, &results, sums, count);
    uint64_t size = plan->tensor->bits / 8;
    for (size_t done = 0, length; done < count; done += length) {
        uint64_t at = column + done, offset = row * plan->step + at * size;
        length = count - done;
        if (plan->group) {
            uint64_t within = at % plan->group, width = plan->group;
            if (size == 1 && plan->all_columns - (at - within) <= FRACTAL_ROWS)
                width = FRACTAL_ROWS;
            offset = at / plan->group * plan->step + (row * width + within) * size;
            length = MIN(length, width - within);
        }
        tensor_store(core, plan->tensor, plan->start + offset, (char *)&results + done * size,
                     length * size, plan->unit, plan->atomic, plan->atomic_type);
    }
}
