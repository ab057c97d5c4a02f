/* Reductions. Sums follow the hardware's order, and round to the element type at every step. */
#include <math.h>
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/vector/lanes.h"
#include "base/simd.h"

/* One repeat of the source. Disabled lanes hold the reduction's neutral value. */
struct repeat {
    uint64_t number;
    float values[MAX_LANES];
    bool enabled[MAX_LANES];
};

struct reduction {
    struct core *core;
    const struct belay_vector *vector;
    enum belay_type type;
    enum belay_reduction kind;
    enum belay_result_layout layout;
    struct walk walk;
    bool has_extreme;
    bool has_run; /* the walk stands on a run that no repeat has taken yet */
};

struct extreme {
    float value;
    uint64_t index;
};

static bool next_repeat(struct reduction *reduction, struct repeat *repeat)
{
    struct walk *walk = &reduction->walk;
    if (!reduction->has_run)
        return false;
    repeat->number = walk->position / walk->lanes;
    if (walk->count < walk->lanes) {
        float neutral = reduction->kind == BELAY_REDUCE_SUM   ? 0
                        : reduction->kind == BELAY_REDUCE_MAX ? -INFINITY
                                                              : INFINITY;
        fill_elements(repeat->values, real_to_bits(dtype_of(BELAY_FLOAT), neutral), sizeof neutral,
                      walk->lanes);
        memset(repeat->enabled, false, walk->lanes);
    }
    do {
        size_t lane = walk->position % walk->lanes;
        float *values = repeat->values + lane;
        store_floats(BELAY_FLOAT, values,
                     as_floats(reduction->type, walk_access(walk).a, walk->count, values),
                     walk->count);
        memset(repeat->enabled + lane, true, walk->count);
        reduction->has_run = walk_next(walk);
    } while (reduction->has_run && walk->position / walk->lanes == repeat->number);
    return true;
}

static void round_sums(const struct reduction *reduction, float *sums, size_t count)
{
    uint16_t narrow[MAX_LANES];
    void *elements = reduction->type == BELAY_FLOAT ? (void *)sums : narrow;
    store_floats(reduction->type, elements, sums, count);
    settle_results(reduction->core, reduction->type, elements, count);
    as_floats(reduction->type, elements, count, sums);
}

static float add(const struct reduction *reduction, float a, float b)
{
    float sum = a + b;
    round_sums(reduction, &sum, 1);
    return sum;
}

SIMD_FUNCTION(add_pairs, (float *out, const float *in, size_t count), (out, in, count))
{
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        out[i] = in[2 * i] + in[2 * i + 1];
}

/* Adds neighbours until each `group` lanes are one value, at the front of `values`. */
static void sum_groups(const struct reduction *reduction, float *values, size_t group)
{
    float spare[MAX_LANES / 2], *in = values, *out = spare;
    size_t count = reduction->walk.lanes;
    for (; group > 1; group /= 2) {
        count /= 2;
        add_pairs(out, in, count);
        round_sums(reduction, out, count);
        float *done = out;
        out = in;
        in = done;
    }
    store_floats(BELAY_FLOAT, values, in, count);
}

/* A NaN beats every number. Of equals, the first stays. */
static bool beats(const struct reduction *reduction, float value, float best)
{
    return !isnan(best) && !(reduction->kind == BELAY_REDUCE_MAX ? value <= best : value >= best);
}

/* The core remembers the best that the call has found. */
static struct extreme find_extreme(struct reduction *reduction, const struct repeat *repeat,
                                   size_t first, size_t count)
{
    size_t best = first;
    while (!repeat->enabled[best])
        best++;
    float value = repeat->values[best];
    for (size_t i = best + 1; i < first + count; i++)
        if (unlikely(beats(reduction, repeat->values[i], value))) {
            value = repeat->values[i];
            best = i;
        }
    struct registers *registers = &reduction->core->registers;
    if (!reduction->has_extreme || beats(reduction, value, registers->last_extreme)) {
        registers->last_extreme = value;
        registers->last_extreme_index = (uint32_t)(repeat->number * reduction->walk.lanes + best);
    }
    reduction->has_extreme = true;
    return (struct extreme){value, best};
}

static size_t result_size(const struct reduction *reduction)
{
    size_t size = type_size(reduction->type);
    return reduction->layout == BELAY_VALUE_ONLY   ? size
           : reduction->layout == BELAY_INDEX_ONLY ? sizeof(uint32_t)
                                                   : 2 * size;
}

static void write_result(const struct reduction *reduction, uint64_t offset, struct extreme result)
{
    unsigned width = 8 * (unsigned)type_size(reduction->type);
    uint64_t value = real_to_bits(dtype_of(reduction->type), result.value);
    uint64_t bits = reduction->layout == BELAY_VALUE_ONLY         ? value
                    : reduction->layout == BELAY_INDEX_ONLY       ? result.index
                    : reduction->layout == BELAY_VALUE_THEN_INDEX ? value | result.index << width
                                                                  : result.index | value << width;
    size_t size = result_size(reduction);
    memcpy(local_bytes(reduction->core, &reduction->vector->dst, offset, size, BELAY_UNIT_V,
                       BELAY_WRITE),
           &bits, size);
}

/* The count form adds the repeats' sums in order. The repeat form adds them as a tree. */
static float sum_everything(struct reduction *reduction)
{
    uint32_t form = reduction->vector->lanes.form;
    bool in_order = form == BELAY_LANES_COUNT || form == BELAY_LANES_COUNT_OR_KEPT;
    float subtrees[64];
    size_t depth = 0;
    struct repeat repeat;
    for (uint64_t count = 1; next_repeat(reduction, &repeat); count++) {
        sum_groups(reduction, repeat.values, reduction->walk.lanes);
        float sum = repeat.values[0];
        for (int joins = in_order ? (int)depth : __builtin_ctzll(count); joins > 0; joins--)
            sum = add(reduction, subtrees[--depth], sum);
        subtrees[depth++] = sum;
    }
    float sum = subtrees[--depth];
    while (depth)
        sum = add(reduction, subtrees[--depth], sum);
    if (in_order)
        reduction->core->registers.last_sum = sum;
    return sum;
}

static struct extreme extreme_of_everything(struct reduction *reduction)
{
    const struct registers *registers = &reduction->core->registers;
    for (struct repeat repeat; next_repeat(reduction, &repeat);)
        find_extreme(reduction, &repeat, 0, reduction->walk.lanes);
    return (struct extreme){registers->last_extreme, registers->last_extreme_index};
}

/* A group with no enabled lane writes nothing. */
static void reduce_groups(struct reduction *reduction, size_t group)
{
    size_t groups = reduction->walk.lanes / group, size = result_size(reduction);
    struct repeat repeat;
    while (next_repeat(reduction, &repeat)) {
        if (reduction->kind == BELAY_REDUCE_SUM)
            sum_groups(reduction, repeat.values, group);
        uint64_t first = repeat.number * (uint64_t)reduction->vector->dst.repeat_stride * groups;
        for (size_t i = 0; i < groups; i++)
            if (memchr(repeat.enabled + i * group, true, group))
                write_result(reduction, (first + i) * size,
                             reduction->kind == BELAY_REDUCE_SUM
                                 ? (struct extreme){repeat.values[i], 0}
                                 : find_extreme(reduction, &repeat, i * group, group));
    }
}

void belay_reduce(const struct belay_vector *vector, enum belay_reduction kind,
                  enum belay_reduction_scope scope, enum belay_result_layout layout)
{
    struct reduction reduction = {
        .core = core_enter(&vector->call),
        .vector = vector,
        .type = vector->a.type,
        .kind = kind,
        .layout = kind == BELAY_REDUCE_SUM ? BELAY_VALUE_ONLY : layout,
    };
    if (is_cube_core(reduction.core))
        return;
    walk_begin(&reduction.walk, reduction.core, vector,
               WALK_A | WALK_BY_REPEAT | (scope == BELAY_REDUCE_ALL ? WALK_TOTALS : 0));
    if (!(reduction.has_run = walk_next(&reduction.walk)))
        return;
    size_t lanes = reduction.walk.lanes;
    size_t group = scope == BELAY_REDUCE_EACH_PAIR    ? 2
                   : scope == BELAY_REDUCE_EACH_BLOCK ? UB_BLOCK / type_size(reduction.type)
                                                      : lanes;
    local_check_start(reduction.core, &vector->dst, "destination",
                      MIN(UB_BLOCK, lanes / group * result_size(&reduction)));
    if (scope != BELAY_REDUCE_ALL)
        reduce_groups(&reduction, group);
    else if (kind == BELAY_REDUCE_SUM)
        write_result(&reduction, 0, (struct extreme){sum_everything(&reduction), 0});
    else
        write_result(&reduction, 0, extreme_of_everything(&reduction));
}

float belay_last_sum(const struct belay_call *call)
{
    return core_enter(call)->registers.last_sum;
}

float belay_last_extreme(const struct belay_call *call, uint32_t *index)
{
    const struct registers *registers = &core_enter(call)->registers;
    *index = registers->last_extreme_index;
    return registers->last_extreme;
}
