#include "ascendc/vector/lanes.h"

#include <string.h>

#include "ascendc/check/contents.h"
#include "ascendc/check/hazards.h"

enum {
    MAX_RUN = 1 << 24 /* more than UB holds, so a longer run would fault anyway */
};

static const char *const roles[] = {"destination", "first source", "second source"};

/* Operand 0, 1 or 2, or NULL if the walk does not cover it. */
static const struct belay_operand *operand_of(const struct walk *walk, unsigned index)
{
    const struct belay_vector *vector = walk->vector;
    const struct belay_operand *operand = index == 0   ? &vector->dst
                                          : index == 1 ? &vector->a
                                                       : &vector->b;
    bool is_tensor = operand->bits && !(index == 2 && vector->b_is_scalar);
    return is_tensor && walk->flags & 1U << index ? operand : NULL;
}

/* Returns whether the instruction has the count form, in which strides play no part. */
static bool resolve_mask(struct walk *walk)
{
    struct core *core = walk->core;
    struct registers *registers = &core->registers;
    const struct belay_lanes *lanes = &walk->vector->lanes;
    bool has_count = lanes->form == BELAY_LANES_COUNT || lanes->form == BELAY_LANES_COUNT_OR_KEPT;
    if (has_count && (lanes->form == BELAY_LANES_COUNT || !registers->counter_mode)) {
        if ((int64_t)lanes->mask[0] < 0)
            core_fault(core, "is given the negative count %lld", (long long)lanes->mask[0]);
        walk->end = lanes->mask[0];
        registers->counter_mode = false;
        memset(registers->mask, 0xFF, sizeof registers->mask);
        return true;
    }
    if (lanes->form == BELAY_LANES_LENGTH && !registers->counter_mode) {
        core_set_mask_length(core, lanes->mask[0]);
    } else if (lanes->form == BELAY_LANES_LENGTH || lanes->form == BELAY_LANES_BITS) {
        core_set_mask_length(core, 0);
        memcpy(registers->mask, lanes->mask, sizeof lanes->mask);
    }
    if (registers->counter_mode) {
        walk->end = (uint32_t)registers->mask[0];
        return has_count;
    }
    walk->end = (uint64_t)MAX(lanes->repeats, 0) * walk->lanes;
    memcpy(walk->mask, registers->mask, sizeof walk->mask);
    for (uint32_t lane = 0; lane < walk->lanes && !(walk->flags & WALK_UNMASKED); lane += 32)
        walk->is_masked |= (uint32_t)(walk->mask[lane / 64] >> lane % 64) != UINT32_MAX;
    return false;
}

void walk_begin(struct walk *walk, struct core *core, const struct belay_vector *vector,
                unsigned flags)
{
    *walk = (struct walk){.core = core, .vector = vector, .flags = flags, .is_packed = true};
    uint32_t widest = 8;
    for (unsigned i = 0; i < 3; i++)
        if (operand_of(walk, i))
            widest = MAX(widest, operand_of(walk, i)->bits);
    walk->split = walk->lanes = REPEAT_BYTES * 8 / widest;

    bool has_count = resolve_mask(walk);
    if (flags & WALK_UNMASKED)
        walk->end -= walk->end % walk->lanes;
    for (unsigned i = 0; i < 3 && walk->end; i++) {
        const struct belay_operand *operand = operand_of(walk, i);
        if (!operand)
            continue;
        local_check_start(core, operand, roles[i], UB_BLOCK);
        if (has_count)
            continue;
        if (operand->block_stride != 1)
            walk->split = MIN(walk->split, UB_BLOCK * 8 / operand->bits);
        walk->is_packed &=
            operand->block_stride == 1 &&
            (int64_t)operand->repeat_stride * UB_BLOCK * 8 == (int64_t)walk->lanes * operand->bits;
    }
    if (walk->is_packed && !walk->is_masked && !(flags & WALK_BY_REPEAT))
        walk->split = MAX_RUN;
}

/* The first lane from `lane` on whose mask bit equals `enabled`, or else `limit`. */
static uint32_t find_lane(const struct walk *walk, uint32_t lane, uint32_t limit, bool enabled)
{
    for (; lane < limit; lane = (lane | 63) + 1) {
        uint64_t word = (enabled ? walk->mask[lane / 64] : ~walk->mask[lane / 64]) >> lane % 64;
        if (word)
            return MIN(limit, lane + (uint32_t)__builtin_ctzll(word));
    }
    return limit;
}

bool walk_next(struct walk *walk)
{
    walk->position += walk->count;
    while (walk->position < walk->end) {
        uint32_t lane = walk->position & (walk->lanes - 1);
        uint32_t skipped = walk->is_masked ? find_lane(walk, lane, walk->lanes, true) - lane : 0;
        if (skipped) {
            walk->position += skipped;
            continue;
        }
        uint64_t to_split = walk->split - (walk->position & (walk->split - 1));
        walk->count = (uint32_t)MIN(to_split, walk->end - walk->position);
        if (walk->is_masked)
            walk->count = find_lane(walk, lane, lane + walk->count, false) - lane;
        return true;
    }
    return false;
}

struct span {
    uint64_t offset, size;
};

static struct span span_of(const struct walk *walk, const struct belay_operand *operand)
{
    uint64_t bit = walk->position * operand->bits;
    if (!walk->is_packed) {
        int64_t repeat = (int64_t)(walk->position / walk->lanes);
        int64_t within = (int64_t)(walk->position % walk->lanes * operand->bits);
        const int64_t block_bits = 8 * (int64_t)UB_BLOCK;
        int64_t block =
            repeat * operand->repeat_stride + within / block_bits * operand->block_stride;
        bit = (uint64_t)(block * block_bits + within % block_bits);
    }
    return (struct span){(uint64_t)((int64_t)bit >> 3),
                         (bit % 8 + (uint64_t)walk->count * operand->bits + 7) / 8};
}

/*
 * In place is fine, and so is a cast whose results never catch up with its unread input. Any other
 * overlap makes the result depend on the order in which the hardware happens to work.
 */
static void check_overlap(const struct walk *walk, const char *source, size_t source_size,
                          const char *role)
{
    struct core *core = walk->core;
    struct span span = span_of(walk, &walk->vector->dst);
    uintptr_t dst = (uintptr_t)walk->vector->dst.data + span.offset, src = (uintptr_t)source;
    bool overlaps = dst < src + source_size && src < dst + span.size;
    bool is_safe = span.size > source_size ? dst + span.size <= src + source_size : dst == src;
    if (overlaps && !is_safe)
        core_mistake(core, "has a destination that overlaps its %s without coinciding with it",
                     role);
    else if (!overlaps && hazards_just_written(core->hazards, (uint32_t)(source - core->ub),
                                               (uint32_t)source_size))
        core_mistake(core, "reads as its %s what an earlier repeat of the same call wrote", role);
}

struct run walk_access(const struct walk *walk)
{
    const struct belay_vector *vector = walk->vector;
    bool follows_contents = unlikely(walk->core->contents) && walk->flags & WALK_COMPUTES &&
                            vector->dst.bits >= 8 && vector->a.bits >= 8;
    unsigned writing = BELAY_WRITE | (follows_contents ? ACCESS_KEEPS_CONTENTS : 0);
    void *bytes[3] = {NULL};
    for (unsigned i = 3; i-- > 0;) { /* the sources are read first */
        const struct belay_operand *operand = operand_of(walk, i);
        if (!operand)
            continue;
        struct span span = span_of(walk, operand);
        bytes[i] = local_bytes(walk->core, operand, span.offset, span.size, BELAY_UNIT_V,
                               i == 0 ? writing : BELAY_READ);
        if (unlikely(walk->core->hazards) && i > 0 && operand_of(walk, 0))
            check_overlap(walk, bytes[i], span.size, roles[i]);
    }
    if (unlikely(walk->core->contents) && walk->flags & WALK_TOTALS)
        contents_use(walk->core, bytes[1], (size_t)walk->count * vector->a.bits / 8);
    if (follows_contents)
        contents_compute(walk->core, (struct lane_bytes){bytes[0], vector->dst.bits / 8},
                         (struct lane_bytes){bytes[1], vector->a.bits / 8},
                         (struct lane_bytes){bytes[2], vector->b.bits / 8}, walk->count);
    return (struct run){bytes[0], bytes[1], bytes[2]};
}
