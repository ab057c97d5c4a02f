/* Copies between GM and UB, and atomic updates of GM. */
#include <string.h>

#include "ascendc/check/contents.h"
#include "ascendc/core/access.h"
#include "ascendc/core/elements.h"
#include "ascendc/core/streaming.h"

enum {
    MAX_PIECES = 4095,
    MAX_PIECE_BYTES = (1 << 21) - 1,
};

/* Atomics. */

static uint64_t combine(const struct core *core, enum belay_atomic_operation operation,
                        enum belay_type type, uint64_t old, uint64_t value, uint64_t expected)
{
    if (operation == BELAY_ATOMIC_EXCHANGE)
        return value;
    if (operation == BELAY_ATOMIC_COMPARE_EXCHANGE)
        return old == expected ? value : old;
    bool is_greater;
    if (is_real(type)) {
        float a = real_from_bits(dtype_of(type), old), b = real_from_bits(dtype_of(type), value);
        if (operation == BELAY_ATOMIC_ADD) {
            uint64_t sum = real_to_bits(dtype_of(type), a + b);
            _Alignas(uint64_t) char bytes[sizeof sum];
            memcpy(bytes, &sum, sizeof sum);
            settle_results(core, type, bytes, 1);
            return load_bits(bytes, sizeof sum);
        }
        is_greater = b > a;
    } else {
        if (operation == BELAY_ATOMIC_ADD)
            return old + value;
        is_greater = is_signed_integer(type)
                         ? integer_from_bits(type, value) > integer_from_bits(type, old)
                         : value > old;
    }
    return is_greater == (operation == BELAY_ATOMIC_MAX) ? value : old;
}

/* Returns what the element held before. */
static uint64_t update(const struct core *core, enum belay_atomic_operation operation,
                       enum belay_type type, void *element, uint64_t value, uint64_t expected)
{
#define UPDATE_AS(word)                                                                            \
    {                                                                                              \
        _Atomic word *target = element;                                                            \
        word old = load_relaxed(target);                                                           \
        while (!atomic_compare_exchange_weak(                                                      \
            target, &old, (word)combine(core, operation, type, old, value, expected)))             \
            continue;                                                                              \
        return old;                                                                                \
    }
    switch (type_size(type)) {
    case 1: UPDATE_AS(uint8_t)
    case 2: UPDATE_AS(uint16_t)
    case 4: UPDATE_AS(uint32_t)
    default: UPDATE_AS(uint64_t)
    }
#undef UPDATE_AS
}

static void check_global_start(struct core *core, const void *address, size_t element_size)
{
    size_t alignment = MIN(element_size & -element_size, sizeof(uint64_t));
    if (unlikely(alignment && (uintptr_t)address & (alignment - 1)))
        core_fault(core, "has a GM address that is not a multiple of the element size, %zu bytes",
                   alignment);
}

uint64_t belay_atomic(const struct belay_call *call, enum belay_atomic_operation operation,
                      const struct belay_operand *target, uint64_t value, uint64_t expected)
{
    struct core *core = core_enter(call);
    size_t size = type_size(target->type);
    check_global_start(core, target->data, size);
    void *element =
        global_bytes(core, target->data, size, BELAY_UNIT_S, BELAY_WRITE | ACCESS_IS_ATOMIC, NULL);
    return update(core, operation, target->type, element, value, expected);
}

static void update_each(struct core *core, char *out, const char *in, size_t size)
{
    const struct registers *registers = &core->registers;
    size_t step = type_size(registers->atomic_type);
    check_global_start(core, out, step);
    for (size_t at = 0; at + step <= size; at += step)
        update(core, registers->atomic_operation, registers->atomic_type, out + at,
               load_bits(in + at, step), 0);
}

/* Copies. */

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
        update_each(core, out, in, size);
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

void belay_copy_elements(const struct belay_copy *copy)
{
    struct core *core = core_enter(&copy->call);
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
    if (!check_copy(core, copy, copy->length))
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
