/* Compare and Select, which speak in one bit for each element, least significant first. */
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/vector/lanes.h"
#include "base/simd.h"

enum {
    REGISTER_BYTES = 16
};

#define EACH(expression)                                                                           \
    SIMD_LOOP                                                                                      \
    for (size_t i = 0; i < count; i++)                                                             \
        out[i] = (expression);

SIMD_FUNCTION(compare_floats,
              (enum belay_comparison comparison, uint8_t *out, const float *a, const float *b,
               size_t count),
              (comparison, out, a, b, count))
{
    switch (comparison) {
    case BELAY_LESS: EACH(a[i] < b[i]) break;
    case BELAY_GREATER: EACH(a[i] > b[i]) break;
    case BELAY_EQUAL: EACH(a[i] == b[i]) break;
    case BELAY_LESS_OR_EQUAL: EACH(a[i] <= b[i]) break;
    case BELAY_GREATER_OR_EQUAL: EACH(a[i] >= b[i]) break;
    case BELAY_NOT_EQUAL: EACH(a[i] != b[i]) break;
    }
}

/* A run here is whole blocks of at most one repeat, so its bits fill whole bytes. */
static void compare_run(const struct walk *walk, enum belay_comparison comparison, uint8_t *bits)
{
    const struct belay_vector *vector = walk->vector;
    enum belay_type type = vector->a.type;
    size_t count = walk->count;
    struct run run = walk_access(walk);
    _Alignas(UB_BLOCK) char scalar[REPEAT_BYTES];
    if (vector->b_is_scalar) {
        fill_elements(scalar, vector->scalar, type_size(type), count);
        run.b = scalar;
    }
    uint8_t out[MAX_LANES];
    if (is_real(type)) {
        float a[MAX_LANES], b[MAX_LANES];
        compare_floats(comparison, out, as_floats(type, run.a, count, a),
                       as_floats(type, run.b, count, b), count);
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] =
                !memcmp((const int32_t *)run.a + i, (const int32_t *)run.b + i, sizeof(int32_t));
    }
    /* The product gathers the low bit of each of eight bytes into the top byte. */
    for (size_t i = 0; i < count; i += 8)
        bits[i / 8] = (uint8_t)(load_bits(out + i, 8) * UINT64_C(0x0102040810204080) >> 56);
}

static void begin_comparison(struct walk *walk, struct core *core,
                             const struct belay_vector *vector, enum belay_comparison comparison)
{
    if (comparison > BELAY_NOT_EQUAL)
        core_fault(core, "is given the unknown CMPMODE %u", comparison);
    if (!is_real(vector->a.type) && comparison != BELAY_EQUAL)
        core_fault(core, "can compare int32 elements only with CMPMODE::EQ; Cast them to float");
    walk_begin(walk, core, vector, WALK_A | WALK_B | WALK_BY_REPEAT | WALK_UNMASKED);
}

void belay_compare(const struct belay_vector *vector, enum belay_comparison comparison)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    struct walk walk;
    begin_comparison(&walk, core, vector, comparison);
    if (vector->lanes.form == BELAY_LANES_COUNT && walk.end != vector->lanes.mask[0])
        core_mistake(core,
                     "compares only %llu of its %llu elements, because the count must fill "
                     "whole groups of 256 bytes",
                     (unsigned long long)walk.end, (unsigned long long)vector->lanes.mask[0]);
    if (walk.end)
        local_check_start(core, &vector->dst, "destination", UB_BLOCK);
    while (walk_next(&walk)) {
        uint8_t bits[MAX_LANES / 8];
        compare_run(&walk, comparison, bits);
        memcpy(local_bytes(core, &vector->dst, walk.position / 8, walk.count / 8, BELAY_UNIT_V,
                           BELAY_WRITE),
               bits, walk.count / 8);
    }
}

void belay_compare_to_register(const struct belay_vector *vector, enum belay_comparison comparison)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    struct walk walk;
    memset(core->registers.comparison, 0, sizeof core->registers.comparison);
    for (begin_comparison(&walk, core, vector, comparison); walk_next(&walk);)
        compare_run(&walk, comparison, core->registers.comparison + walk.position % walk.lanes / 8);
}

void belay_store_compare_register(const struct belay_vector *vector)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    local_check_start(core, &vector->dst, "destination", REGISTER_BYTES);
    memcpy(local_bytes(core, &vector->dst, 0, REGISTER_BYTES, BELAY_UNIT_V, BELAY_WRITE),
           core->registers.comparison, REGISTER_BYTES);
}

void belay_load_compare_register(const struct belay_vector *vector)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    local_check_start(core, &vector->a, "source", REGISTER_BYTES);
    memcpy(core->registers.comparison,
           local_bytes(core, &vector->a, 0, REGISTER_BYTES, BELAY_UNIT_V, BELAY_READ),
           REGISTER_BYTES);
}

/* `first` is the index of the run's first bit. */
SIMD_FUNCTION(select_elements,
              (struct run run, size_t size, const uint8_t *bits, size_t first, size_t count),
              (run, size, bits, first, count))
{
    uint8_t chosen[MAX_LANES];
    for (size_t i = 0; i < count; i++)
        chosen[i] = bits[(first + i) / 8] >> (first + i) % 8 & 1;
#define SELECT_IF_SIZE_IS_THAT_OF(type)                                                            \
    if (size == sizeof(type)) {                                                                    \
        typedef type __attribute__((may_alias)) element;                                           \
        const element *a = run.a, *b = run.b;                                                      \
        element *out = run.dst;                                                                    \
        EACH((a[i] & -(type)chosen[i]) | (b[i] & ((type)chosen[i] - 1)))                           \
    }
    SELECT_IF_SIZE_IS_THAT_OF(uint8_t)
    SELECT_IF_SIZE_IS_THAT_OF(uint16_t)
    SELECT_IF_SIZE_IS_THAT_OF(uint32_t)
    SELECT_IF_SIZE_IS_THAT_OF(uint64_t)
}

void belay_select(const struct belay_vector *vector, const struct belay_operand *bits,
                  enum belay_selection selection)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    if (selection > BELAY_SELECT_TENSOR ||
        (selection == BELAY_SELECT_SCALAR) != vector->b_is_scalar)
        core_fault(core, "needs VSEL_TENSOR_SCALAR_MODE when its second source is a scalar, and "
                         "one of the other two modes when it is a tensor");
    struct walk walk;
    walk_begin(&walk, core, vector, WALK_ALL | WALK_BY_REPEAT);
    if (!walk.end)
        return;
    if (bits)
        local_check_start(core, bits, "selection bits", UB_BLOCK);
    size_t size = vector->dst.bits / 8;
    _Alignas(UB_BLOCK) char scalar[REPEAT_BYTES];
    fill_elements(scalar, vector->scalar, size, walk.lanes);
    while (walk_next(&walk)) {
        size_t first =
            selection == BELAY_SELECT_SAME_BITS ? walk.position % walk.lanes : walk.position;
        const uint8_t *bytes =
            bits ? local_bytes(core, bits, first / 8, (first % 8 + walk.count + 7) / 8,
                               BELAY_UNIT_V, BELAY_READ)
                 : core->registers.comparison + first % walk.lanes / 8;
        struct run run = walk_access(&walk);
        if (vector->b_is_scalar)
            run.b = scalar;
        select_elements(run, size, bytes, first % 8, walk.count);
    }
    if (selection != BELAY_SELECT_SAME_BITS)
        local_clobber_scratch(core);
}
