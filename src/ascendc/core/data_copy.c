/* Copies between GM and UB. */
#include <string.h>

#include "ascendc/check/contents.h"
#include "ascendc/core/access.h"
#include "ascendc/core/atomics.h"
#include "ascendc/core/elements.h"
#include "ascendc/core/streaming.h"
#include "ascendc/cube/memories.h"

enum {
    MAX_PIECES = 4095,
    MAX_PIECE_BYTES = (1 << 21) - 1,
};

static void *global_piece(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                          size_t size, enum belay_unit unit, unsigned access, const void *local)
{
    const void *address = tensor->data ? (const void *)((uintptr_t)tensor->data + offset) : NULL;
    void *bytes = global_bytes(core, address, size, unit, access, local);
    if (unlikely(core->hazards) && tensor->room && offset + size > align_up(tensor->room, UB_BLOCK))
        core_finding(core, FINDING_MISUSE,
                     "%s past the size that SetGlobalBuffer gave its tensor, out of bounds",
                     access & BELAY_WRITE ? "writes" : "reads");
    return bytes;
}

static void move_in(struct core *core, const struct belay_copy *copy, uint64_t to, uint64_t from,
                    size_t size)
{
    char *out = local_bytes(core, &copy->dst, to, size, BELAY_UNIT_MTE2, BELAY_WRITE);
    const char *in = global_piece(core, &copy->src, from, size, BELAY_UNIT_MTE2, BELAY_READ, out);
    if (is_worth_streaming(copy->src.data, size))
        stream_tile_in(out, in, size);
    else
        memmove(out, in, size);
}

static void move_out(struct core *core, const struct belay_copy *copy, uint64_t to, uint64_t from,
                     size_t size)
{
    bool is_atomic = core->registers.atomic_operation;
    const char *in = local_bytes(core, &copy->src, from, size, BELAY_UNIT_MTE3, BELAY_READ);
    char *out = global_piece(core, &copy->dst, to, size, BELAY_UNIT_MTE3,
                             BELAY_WRITE | (is_atomic ? ACCESS_IS_ATOMIC : 0), in);
    if (unlikely(core->contents))
        contents_export(core, in, size);
    if (unlikely(is_atomic))
        update_atomically(core, core->registers.atomic_operation, core->registers.atomic_type, out,
                          in, size);
    else if (is_worth_streaming(copy->dst.data, size))
        stream_tile_out(core, out, in, size);
    else
        memmove(out, in, size);
}

static void move_within(struct core *core, const struct belay_copy *copy, uint64_t to,
                        uint64_t from, size_t size)
{
    const char *in = local_bytes(core, &copy->src, from, size, BELAY_UNIT_V, BELAY_READ);
    char *out =
        local_bytes(core, &copy->dst, to, size, BELAY_UNIT_V, BELAY_WRITE | ACCESS_KEEPS_CONTENTS);
    if (unlikely(core->contents))
        contents_copy(core, out, in, size);
    memmove(out, in, size);
}

static void move_piece(struct core *core, const struct belay_copy *copy, uint64_t to, uint64_t from,
                       size_t size)
{
    if (copy->src.is_global)
        move_in(core, copy, to, from, size);
    else if (copy->dst.is_global)
        move_out(core, copy, to, from, size);
    else
        move_within(core, copy, to, from, size);
}

/* Returns whether there is anything to copy. */
static bool check_copy(struct core *core, const struct belay_copy *copy, uint64_t length)
{
    if (!copy->pieces || !length)
        return false;
    if (copy->pieces > MAX_PIECES)
        core_fault(core, "has a blockCount of %u, but the most is %d", copy->pieces, MAX_PIECES);
    const struct belay_operand *sides[] = {&copy->dst, &copy->src};
    for (size_t i = 0; i < countof(sides); i++)
        if (sides[i]->is_global)
            check_global_start(core, sides[i]->data,
                               sides[i]->type == BELAY_OPAQUE ? 1 : sides[i]->bits / 8);
        else
            local_check_start(core, sides[i], i == 0 ? "destination" : "source", UB_BLOCK);
    return true;
}

static bool involves_cube(const struct core *core)
{
    return is_cube_core(core) || core->registers.uses_cube;
}

void belay_copy_elements(const struct belay_copy *copy)
{
    struct core *core = core_enter(&copy->call);
    if (unlikely(involves_cube(core)) && cube_takes_copy(core, copy, true))
        return;
    uint64_t asked = (uint64_t)copy->length * copy->dst.bits / 8,
             size = asked & -(uint64_t)UB_BLOCK;
    if (unlikely(size != asked))
        core_mistake(core,
                     "copies only %llu of its %u elements, because it moves whole blocks of 32 "
                     "bytes; %s",
                     (unsigned long long)size * 8 / copy->dst.bits, copy->length,
                     advice_on_tails(core_arch(core)));
    if (check_copy(core, copy, size))
        move_piece(core, copy, 0, 0, size);
}

void belay_copy_blocks(const struct belay_copy *copy)
{
    struct core *core = core_enter(&copy->call);
    if ((unlikely(involves_cube(core)) && cube_takes_copy(core, copy, false)) ||
        !check_copy(core, copy, copy->length))
        return;
    uint64_t size = (uint64_t)copy->length * UB_BLOCK;
    for (uint64_t i = 0; i < copy->pieces; i++)
        move_piece(core, copy, i * (size + (uint64_t)copy->dst_gap * UB_BLOCK),
                   i * (size + (uint64_t)copy->src_gap * UB_BLOCK), size);
}

/* A piece arrives as left padding, data, right padding, and filler to the end of its last block. */
static void pad_piece(struct core *core, const struct belay_copy *copy,
                      const struct belay_padding *padding, uint64_t to, size_t left, size_t whole)
{
    size_t size = MAX(1, copy->dst.bits / 8), after = left + copy->length;
    char *piece = local_bytes(core, &copy->dst, to, whole, BELAY_UNIT_MTE2,
                              BELAY_WRITE | ACCESS_KEEPS_CONTENTS);
    if (size > sizeof(uint64_t) || size & (size - 1))
        return; /* no padding value has such a type, and filler is arbitrary */
    uint64_t value = !padding->left && !padding->right ? load_bits(piece, size)
                     : padding->has_value              ? padding->value
                                                       : core->registers.pad_value;
    fill_elements(piece, value, size, left / size);
    fill_elements(piece + after, value, size, (whole - after) / size);
    if (unlikely(core->contents)) {
        bool is_chosen = padding->has_value || core->registers.has_pad_value;
        contents_set(core, piece, left, is_chosen);
        contents_set(core, piece + after, whole - after, is_chosen);
    }
}

void belay_copy_bytes(const struct belay_copy *copy, const struct belay_padding *padding)
{
    struct core *core = core_enter(&copy->call);
    if (is_cube_core(core) && memory_of(core, &copy->dst) != MEMORY_L1)
        return;
    if (!check_copy(core, copy, copy->length))
        return;
    size_t size = MAX(1, copy->dst.bits / 8);
    size_t left = padding->left * size, right = padding->right * size;
    if (copy->length > MAX_PIECE_BYTES || copy->length % size)
        core_fault(core,
                   "has a blockLen of %u, but that counts bytes, must be a multiple of the "
                   "element size (%zu) and is at most %d",
                   copy->length, size, MAX_PIECE_BYTES);
    if (left > UB_BLOCK || right > UB_BLOCK)
        core_fault(core, "pads with %zu bytes on one side, but the most is 32", MAX(left, right));

    bool inbound = copy->src.is_global;
    size_t whole = align_up(left + copy->length + right, UB_BLOCK);
    uint64_t local_step = whole + (uint64_t)(inbound ? copy->dst_gap : copy->src_gap) * UB_BLOCK;
    uint64_t global_step = (uint64_t)copy->length + (inbound ? copy->src_gap : copy->dst_gap);
    for (uint64_t i = 0; i < copy->pieces; i++) {
        if (!inbound) {
            move_piece(core, copy, i * global_step, i * local_step, copy->length);
            continue;
        }
        move_piece(core, copy, i * local_step + left, i * global_step, copy->length);
        if (whole != copy->length)
            pad_piece(core, copy, padding, i * local_step, left, whole);
    }
}
