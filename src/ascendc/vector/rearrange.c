/* Vector instructions that make indices, or move elements by them. */
#include <math.h>
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/vector/lanes.h"

enum {
    BLOCKS_PER_REPEAT = REPEAT_BYTES / UB_BLOCK,
    SORT_GROUP = 32,
};

static const void *source(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                          uint64_t size)
{
    return local_bytes(core, tensor, offset, size, BELAY_UNIT_V, BELAY_READ);
}

static void *destination(struct core *core, const struct belay_vector *vector, uint64_t offset,
                         uint64_t size)
{
    return local_bytes(core, &vector->dst, offset, size, BELAY_UNIT_V, BELAY_WRITE);
}

/* NULL on a cube core. */
static struct core *enter(const struct belay_vector *vector)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return NULL;
    local_check_start(core, &vector->dst, "destination", UB_BLOCK);
    local_check_start(core, &vector->a, "source", UB_BLOCK);
    if (vector->b.bits && !vector->b_is_scalar)
        local_check_start(core, &vector->b, "second source", UB_BLOCK);
    return core;
}

void belay_create_index(const struct belay_vector *vector)
{
    enum belay_type type = vector->dst.type;
    size_t size = type_size(type);
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    struct walk walk;
    for (walk_begin(&walk, core, vector, WALK_DST); walk_next(&walk);) {
        char *out = walk_access(&walk).dst;
        for (uint64_t i = walk.position; i < walk.position + walk.count; i++, out += size) {
            uint64_t bits =
                is_real(type)
                    ? real_to_bits(dtype_of(type),
                                   real_from_bits(dtype_of(type), vector->scalar) + (float)i)
                    : vector->scalar + i;
            memcpy(out, &bits, size);
        }
    }
}

void belay_broadcast_blocks(const struct belay_vector *vector)
{
    struct core *core = enter(vector);
    if (!core)
        return;
    size_t size = vector->a.bits / 8, group = BLOCKS_PER_REPEAT * size;
    for (size_t repeat = 0; repeat < (size_t)vector->lanes.repeats; repeat++) {
        char elements[BLOCKS_PER_REPEAT * sizeof(uint64_t)];
        memcpy(elements, source(core, &vector->a, repeat * group, group), group);
        for (size_t i = 0; i < BLOCKS_PER_REPEAT; i++) {
            size_t block =
                repeat * (size_t)vector->dst.repeat_stride + i * (size_t)vector->dst.block_stride;
            fill_elements(destination(core, vector, block * UB_BLOCK, UB_BLOCK),
                          load_bits(elements + i * size, size), size, UB_BLOCK / size);
        }
    }
}

static void move_by_offsets(const struct belay_vector *vector, bool gathers)
{
    struct core *core = enter(vector);
    if (!core)
        return;
    size_t size = vector->a.bits / 8;
    struct walk walk;
    for (walk_begin(&walk, core, vector, gathers ? WALK_DST : WALK_A); walk_next(&walk);) {
        const char *offsets = source(core, &vector->b, walk.position * sizeof(uint32_t),
                                     walk.count * sizeof(uint32_t));
        struct run run = walk_access(&walk);
        for (size_t i = 0; i < walk.count; i++) {
            uint32_t offset = (uint32_t)(vector->scalar + load_bits(offsets + i * sizeof(uint32_t),
                                                                    sizeof(uint32_t)));
            if (offset & (size - 1))
                core_fault(core,
                           "has the offset %u at index %llu; offsets count bytes, and must be "
                           "multiples of the element size, %zu",
                           offset, (unsigned long long)walk.position + i, size);
            if (gathers)
                memmove((char *)run.dst + i * size, source(core, &vector->a, offset, size), size);
            else
                memmove(destination(core, vector, offset, size), (const char *)run.a + i * size,
                        size);
        }
    }
}

void belay_gather(const struct belay_vector *vector)
{
    move_by_offsets(vector, true);
}

void belay_scatter(const struct belay_vector *vector)
{
    move_by_offsets(vector, false);
}

void belay_gather_blocks(const struct belay_vector *vector)
{
    struct core *core = enter(vector);
    if (!core)
        return;
    size_t block_stride = (size_t)MAX(vector->dst.block_stride, 1);
    for (size_t i = 0; i < (size_t)vector->lanes.repeats * BLOCKS_PER_REPEAT; i++) {
        uint32_t offset =
            *(const uint32_t *)source(core, &vector->b, i * sizeof offset, sizeof offset);
        if (offset % UB_BLOCK)
            core_fault(core,
                       "has the offset %u at index %zu; offsets count bytes, and must be "
                       "multiples of 32",
                       offset, i);
        size_t block = i / BLOCKS_PER_REPEAT * (size_t)vector->dst.repeat_stride +
                       i % BLOCKS_PER_REPEAT * block_stride;
        const void *from = source(core, &vector->a, offset, UB_BLOCK);
        memmove(destination(core, vector, block * UB_BLOCK, UB_BLOCK), from, UB_BLOCK);
    }
}

/* The pattern's bits for `count` elements from `first`, which is a multiple of a block's worth. */
static uint32_t pattern_bits(struct core *core, const struct belay_vector *vector, size_t repeat,
                             size_t first, size_t count)
{
    static const uint32_t numbered[] = {0x55555555, 0xAAAAAAAA, 0x11111111, 0x22222222,
                                        0x44444444, 0x88888888, 0xFFFFFFFF};
    if (vector->b_is_scalar)
        return numbered[vector->scalar - 1];
    size_t offset = repeat * (size_t)vector->b.repeat_stride * UB_BLOCK + first / 8;
    size_t size = (count + 7) / 8;
    return (uint32_t)load_bits(source(core, &vector->b, offset, size), size) >> first % 8;
}

uint64_t belay_gather_mask(const struct belay_vector *vector, uint32_t per_repeat)
{
    struct core *core = enter(vector);
    if (!core)
        return 0;
    if (vector->b_is_scalar && (vector->scalar < 1 || vector->scalar > 7))
        core_fault(core, "is given pattern %u, but the patterns are 1 to 7",
                   (unsigned)vector->scalar);
    size_t size = vector->a.bits / 8, per_block = UB_BLOCK / size, kept = 0;
    for (size_t repeat = 0; repeat < (size_t)vector->lanes.repeats; repeat++)
        for (size_t first = 0; first < per_repeat; first += per_block) {
            size_t count = MIN(per_block, per_repeat - first), chosen = 0;
            size_t block = repeat * (size_t)vector->a.repeat_stride +
                           first / per_block * (size_t)vector->a.block_stride;
            uint32_t bits = pattern_bits(core, vector, repeat, first, count);
            const char *in = source(core, &vector->a, block * UB_BLOCK, count * size);
            char packed[UB_BLOCK];
            for (size_t i = 0; i < count; i++)
                if (bits >> i & 1)
                    memcpy(packed + chosen++ * size, in + i * size, size);
            memcpy(destination(core, vector, kept * size, chosen * size), packed, chosen * size);
            kept += chosen;
        }
    return kept;
}

void belay_sort32(const struct belay_vector *vector)
{
    struct core *core = enter(vector);
    if (!core)
        return;
    enum belay_type type = vector->a.type;
    size_t size = type_size(type);
    for (size_t first = 0; first < (size_t)vector->lanes.repeats * SORT_GROUP;
         first += SORT_GROUP) {
        const char *scores = source(core, &vector->a, first * size, SORT_GROUP * size);
        const char *indices =
            source(core, &vector->b, first * sizeof(uint32_t), SORT_GROUP * sizeof(uint32_t));
        uint64_t records[SORT_GROUP];
        float keys[SORT_GROUP];
        /* By insertion, which keeps equal scores in their order. */
        for (size_t i = 0; i < SORT_GROUP; i++) {
            uint64_t score = load_bits(scores + i * size, size);
            float key = real_from_bits(dtype_of(type), score);
            size_t at = i;
            for (; at > 0 && (keys[at - 1] < key || (isnan(key) && !isnan(keys[at - 1]))); at--) {
                keys[at] = keys[at - 1];
                records[at] = records[at - 1];
            }
            keys[at] = key;
            records[at] = score | load_bits(indices + i * sizeof(uint32_t), sizeof(uint32_t)) << 32;
        }
        memcpy(destination(core, vector, first * sizeof *records, sizeof records), records,
               sizeof records);
    }
}
