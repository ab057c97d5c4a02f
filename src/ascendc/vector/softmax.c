/* The softmax family. A statistic is one block for each row, with every lane equal. */
#include <math.h>

#include "ascendc/vector/rows.h"
#include "base/vmath.h"
#include "tensor/norm.h"
#include "tensor/sums.h"

enum {
    FRACTAL = 16,
    SHIFT_PARTS = 8,
    SHIFT_SPAN = 64,
};

/* One row of one call. */
struct line {
    struct core *core;
    const struct belay_softmax *call;
    uint64_t number, length;
    float *values; /* the padding stays zero */
};

static struct line begin(struct core *core, const struct belay_softmax *softmax)
{
    const struct belay_matrix *shape = &softmax->shape;
    if (!shape->pitch)
        core_fault(core,
                   "has no shape; pass a SoftMaxShapeInfo, or call SetShapeInfo on the source");
    if (shape->pitch % (softmax->fractal_rows ? FRACTAL : per_block(&softmax->src)))
        core_fault(core, "has rows that are stored in %u elements, which is not whole blocks",
                   shape->pitch);
    float *values = row_create(core, shape->pitch);
    row_fill(values, shape->pitch, 0);
    return (struct line){core, softmax, 0, shape->columns, values};
}

/* In NZ format a row lies in pieces. */
static uint64_t piece_length(const struct line *line)
{
    return line->call->fractal_rows ? FRACTAL : line->call->shape.pitch;
}

static uint64_t piece_start(const struct line *line, uint64_t column)
{
    return column * line->call->fractal_rows + line->number * piece_length(line);
}

static void load(const struct line *line, const struct belay_operand *tensor, float *out)
{
    for (uint64_t at = 0; at < line->length; at += piece_length(line))
        row_load(line->core, tensor, piece_start(line, at),
                 MIN(piece_length(line), line->length - at), out + at);
}

static void store(const struct line *line)
{
    for (uint64_t at = 0; at < line->call->shape.pitch; at += piece_length(line))
        row_store(line->core, &line->call->dst, piece_start(line, at), piece_length(line),
                  line->values + at);
}

static uint64_t lanes_of(const struct line *line, const struct belay_operand *statistic)
{
    return line->call->has_packed_statistics ? 1 : per_block(statistic);
}

static float get(const struct line *line, const struct belay_operand *statistic)
{
    return row_get(line->core, statistic, line->number * lanes_of(line, statistic));
}

static void put(const struct line *line, const struct belay_operand *statistic, float value)
{
    if (!statistic->bits)
        return;
    float block[UB_BLOCK];
    uint64_t lanes = lanes_of(line, statistic);
    row_fill(block, lanes, value);
    row_store(line->core, statistic, line->number * lanes, lanes, block);
}

/* Returns the sum of the results. */
static float exponentiate(const struct line *line, float max)
{
    floats_standardize(line->values, line->values, (int64_t)line->length, max, 1, 0);
    vmath_apply(VMATH_EXP, line->values, line->values, line->length);
    return (float)floats_sum(line->values, (int64_t)line->length);
}

static void divide(const struct line *line, float sum)
{
    floats_standardize(line->values, line->values, (int64_t)line->length, 0, 1 / sum, 0);
}

static void plain(const struct line *line)
{
    float max = row_max(line->values, line->length), sum = exponentiate(line, max);
    divide(line, sum);
    put(line, &line->call->max, max);
    put(line, &line->call->sum, sum);
}

/*
 * SoftmaxFlashV3 undoes a shift that kept its scores within half's range. Returns what to add to
 * the earlier maximum. The parts' means follow the hardware's odd grouping of columns.
 */
static float undo_shift(const struct line *line)
{
    const struct belay_softmax *call = line->call;
    uint64_t length = line->length, head = (uint64_t)SHIFT_PARTS * SHIFT_SPAN;
    if (length < head || length % SHIFT_SPAN)
        core_fault(line->core, "has rows of %u elements, but needs a multiple of 64, from 512",
                   call->shape.columns);
    double parts[SHIFT_PARTS] = {0};
    for (uint64_t i = 0; i < length; i++)
        parts[i < head ? i / SHIFT_SPAN : i % SHIFT_SPAN / SHIFT_PARTS] += line->values[i];
    double own = floats_sum(line->values, (int64_t)length) / (double)length;
    double earlier = call->in_mean.bits ? get(line, &call->in_mean) : own;
    double mean = call->in_mean.bits ? (own + earlier * (call->round - 1)) / call->round : own;
    double gain = call->alpha / (1.0 - call->alpha);
    for (uint64_t i = 0; i < length; i++) {
        double part = parts[SHIFT_PARTS * i / length] * SHIFT_PARTS / (double)length;
        line->values[i] += (float)(gain * (part - mean));
    }
    put(line, &call->mean, (float)mean);
    return (float)(gain * (earlier - mean));
}

static void flash(const struct line *line)
{
    const struct belay_softmax *call = line->call;
    float shift = call->mean.bits ? undo_shift(line) : 0;
    float max = row_max(line->values, line->length), carried = 0;
    if (call->in_max.bits) {
        float earlier = get(line, &call->in_max) + shift;
        max = larger(max, earlier);
        float decay = expf(earlier - max);
        carried = decay * get(line, &call->in_sum);
        put(line, &call->decay, decay);
    }
    put(line, &call->sum, carried + exponentiate(line, max));
    put(line, &call->max, max);
}

static float weighted_sum(const struct line *line, float *gradient)
{
    load(line, &line->call->gradient, gradient);
    return (float)floats_comoment(gradient, 0, line->values, 0, (int64_t)line->length);
}

void belay_run_softmax(const struct belay_call *call, const struct belay_softmax *softmax,
                       enum belay_softmax_kind kind)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    struct line line = begin(core, softmax);
    float *gradient = row_create(line.core, line.length);
    for (uint32_t rows = rows_in(line.core, &softmax->shape); line.number < rows; line.number++) {
        load(&line, &softmax->src, line.values);
        switch (kind) {
        case BELAY_SOFTMAX: plain(&line); break;
        case BELAY_SOFTMAX_FLASH: flash(&line); break;
        case BELAY_SOFTMAX_FROM_STATISTICS:
            exponentiate(&line, get(&line, &softmax->max));
            divide(&line, get(&line, &softmax->sum));
            break;
        case BELAY_SOFTMAX_LOG: /* the base is indeed 10 */
            plain(&line);
            vmath_apply(VMATH_LOG10, line.values, line.values, line.length);
            break;
        case BELAY_SOFTMAX_GRADIENT: {
            float sum = weighted_sum(&line, gradient);
            for (uint64_t i = 0; i < line.length; i++)
                line.values[i] *= gradient[i] - sum;
            break;
        }
        case BELAY_SOFTMAX_GRADIENT_SUM:
            put(&line, &softmax->dst, weighted_sum(&line, gradient));
            continue;
        }
        store(&line);
    }
}

bool belay_replace_rows(const struct belay_call *call, const struct belay_softmax *softmax,
                        uint32_t bits, float value)
{
    struct core *core = rows_enter(call);
    if (!core)
        return false;
    struct line line = begin(core, softmax);
    row_fill(line.values, softmax->shape.pitch, value);
    const struct belay_operand *max = &softmax->max;
    size_t size = max->bits / 8;
    bool has_replaced = false;
    for (uint32_t rows = rows_in(line.core, &softmax->shape); line.number < rows; line.number++) {
        const void *own =
            row_bytes(line.core, max, line.number * lanes_of(&line, max), 1, BELAY_READ);
        if (load_bits(own, size) == load_bits(&bits, size)) {
            store(&line);
            has_replaced = true;
        }
    }
    return has_replaced;
}
