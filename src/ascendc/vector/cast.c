/*
 * Cast. Every conversion widens to double, rounds to the destination's grid in the mode asked for,
 * and stores what is by then exact. Nearest-even casts among real types take a shorter way.
 */
#include <math.h>
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/vector/lanes.h"
#include "base/simd.h"

enum {
    EXACT = 1 << BELAY_ROUND_DEFAULT,
    FIVE = 1 << BELAY_ROUND_EVEN | 1 << BELAY_ROUND_FLOOR | 1 << BELAY_ROUND_CEIL |
           1 << BELAY_ROUND_AWAY | 1 << BELAY_ROUND_TRUNCATE,
    ANY = EXACT | FIVE | 1 << BELAY_ROUND_ODD,
};

/* The rounding modes that the hardware has, by source and destination. */
static const uint8_t modes[BELAY_OPAQUE + 1][BELAY_OPAQUE + 1] = {
    [BELAY_INT4] = {[BELAY_HALF] = EXACT},
    [BELAY_INT8] = {[BELAY_HALF] = EXACT},
    [BELAY_UINT8] = {[BELAY_HALF] = EXACT},
    [BELAY_INT16] = {[BELAY_FLOAT] = EXACT, [BELAY_HALF] = EXACT | FIVE},
    [BELAY_INT32] = {[BELAY_INT16] = EXACT,
                     [BELAY_INT64] = EXACT,
                     [BELAY_FLOAT] = EXACT | FIVE,
                     [BELAY_HALF] = ANY},
    [BELAY_INT64] = {[BELAY_INT32] = EXACT, [BELAY_FLOAT] = FIVE},
    [BELAY_HALF] = {[BELAY_FLOAT] = EXACT,
                    [BELAY_INT4] = EXACT | FIVE,
                    [BELAY_INT8] = EXACT | FIVE,
                    [BELAY_UINT8] = EXACT | FIVE,
                    [BELAY_INT16] = FIVE,
                    [BELAY_INT32] = FIVE},
    [BELAY_BFLOAT16] = {[BELAY_FLOAT] = EXACT, [BELAY_INT32] = FIVE},
    [BELAY_FLOAT] = {[BELAY_HALF] = ANY,
                     [BELAY_INT16] = FIVE,
                     [BELAY_INT32] = FIVE,
                     [BELAY_INT64] = FIVE,
                     [BELAY_BFLOAT16] = FIVE,
                     [BELAY_FLOAT] = FIVE},
};

static void check_conversion(struct core *core, enum belay_type from, enum belay_type to,
                             enum belay_rounding rounding)
{
    static const char *const names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    unsigned allowed = modes[from][to];
    if (core_arch(core) == 3510 && from != BELAY_OPAQUE && to != BELAY_OPAQUE)
        allowed = ANY;
    if (!allowed)
        core_fault(core, "cannot convert %s to %s on this chip; go through another type",
                   type_name(from), type_name(to));
    if (rounding >= countof(names))
        core_fault(core, "is given the unknown RoundMode %u", rounding);
    if (!(allowed >> rounding & 1))
        core_fault(core, "cannot convert %s to %s with CAST_%s on this chip; CAST_%s would do",
                   type_name(from), type_name(to), names[rounding], names[__builtin_ctz(allowed)]);
}

/* Bits that a double cannot hold are kept as one sticky bit, so that rounding still sees them. */
static double widen_integer(uint64_t magnitude, bool negative)
{
    if (magnitude >> 53)
        magnitude = (magnitude | ((magnitude & 0x7FF) + 0x7FF)) & ~UINT64_C(0x7FF);
    return negative ? -(double)magnitude : (double)magnitude;
}

/* `nibble` is 1 if the first 4-bit element is the high half of its byte. */
SIMD_FUNCTION(load,
              (enum belay_type type, double *out, const void *in, size_t nibble, size_t count),
              (type, out, in, nibble, count))
{
    float buffer[CHUNK];
    if (is_real(type)) {
        const float *floats = as_floats(type, in, count, buffer);
        SIMD_LOOP
        for (size_t i = 0; i < count; i++)
            out[i] = floats[i];
    }
    for (size_t i = 0; type == BELAY_INT4 && i < count; i++) {
        int bits = ((const uint8_t *)in)[(nibble + i) / 2] >> (nibble + i) % 2 * 4 & 15;
        out[i] = (bits ^ 8) - 8;
    }
#define X(name, integer, unsigned_type, low, high)                                                 \
    if (type == (name)) {                                                                          \
        const integer *values = in;                                                                \
        SIMD_LOOP                                                                                  \
        for (size_t i = 0; i < count; i++) {                                                       \
            bool negative = (low) && !(values[i] > 0 || values[i] == 0);                           \
            out[i] = sizeof(integer) < 8                                                           \
                         ? (double)values[i]                                                       \
                         : widen_integer(negative ? -(uint64_t)values[i] : (uint64_t)values[i],    \
                                         negative);                                                \
        }                                                                                          \
    }
    INTEGER_TYPES(X)
#undef X
}

/* The values are whole numbers, or for a real type already on its grid. */
SIMD_FUNCTION(store,
              (enum belay_type type, void *out, const double *in, size_t nibble, size_t count),
              (type, out, in, nibble, count))
{
    float buffer[CHUNK];
    if (is_real(type)) {
        SIMD_LOOP
        for (size_t i = 0; i < count; i++)
            buffer[i] = (float)in[i];
        store_floats(type, out, buffer, count);
    }
    for (size_t i = 0; type == BELAY_INT4 && i < count; i++) {
        uint8_t *byte = (uint8_t *)out + (nibble + i) / 2;
        unsigned shift = (nibble + i) % 2 * 4;
        int value = isnan(in[i]) ? 0 : (int)MAX(-8, MIN(7, in[i]));
        *byte = (uint8_t)((*byte & ~(15U << shift)) | ((unsigned)value & 15) << shift);
    }
#define X(name, integer, unsigned_type, low, high)                                                 \
    if (type == (name)) {                                                                          \
        SIMD_LOOP                                                                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            ((integer *)out)[i] = isnan(in[i])              ? 0                                    \
                                  : in[i] >= (double)(high) ? (high)                               \
                                  : in[i] <= (double)(low)  ? (low)                                \
                                                            : (integer)in[i];                       \
    }
    INTEGER_TYPES(X)
#undef X
}

/* The spacing of a type's values is a power of two: this much of the value's own, or the least. */
struct spacing {
    double relative, least;
};

static struct spacing spacing_of(enum belay_type from, enum belay_type to)
{
    if (to == from || !is_real(to))
        return (struct spacing){0, 1};
    if (to == BELAY_HALF)
        return (struct spacing){0x1p-10, 0x1p-24};
    return to == BELAY_FLOAT ? (struct spacing){0x1p-23, 0x1p-149}
                             : (struct spacing){0x1p-7, 0x1p-133};
}

static inline double leading_power_of_two(double value)
{
    union {
        double real;
        uint64_t bits;
    } number = {value};
    number.bits &= UINT64_C(0x7FF) << 52;
    return number.real;
}

SIMD_FUNCTION(round_to_grid,
              (double *values, size_t count, struct spacing spacing, enum belay_rounding rounding),
              (values, count, spacing, rounding))
{
#define ROUND_EACH(expression)                                                                     \
    SIMD_LOOP                                                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
        double value = values[i];                                                                  \
        double step = MAX(leading_power_of_two(value) * spacing.relative, spacing.least);          \
        double x = value / step;                                                                   \
        values[i] = isfinite(value) ? copysign((expression) * step, value) : value;                \
    }
    switch (rounding) {
    case BELAY_ROUND_DEFAULT:
    case BELAY_ROUND_EVEN: ROUND_EACH(rint(x)) break;
    case BELAY_ROUND_FLOOR: ROUND_EACH(floor(x)) break;
    case BELAY_ROUND_CEIL: ROUND_EACH(ceil(x)) break;
    case BELAY_ROUND_TRUNCATE: ROUND_EACH(trunc(x)) break;
    case BELAY_ROUND_AWAY: ROUND_EACH(trunc(x) + trunc(2 * (x - trunc(x)))) break;
    /* Between two even numbers this is the odd one; at an even number it is that number. */
    case BELAY_ROUND_ODD: ROUND_EACH(floor(x / 2) + ceil(x / 2)) break;
    }
#undef ROUND_EACH
}

static void cast_run(struct core *core, const struct belay_vector *vector,
                     enum belay_rounding rounding, void *out, const void *in, size_t nibble,
                     size_t count)
{
    enum belay_type from = vector->a.type, to = vector->dst.type;
    if (is_real(from) && is_real(to) && from != to && rounding <= BELAY_ROUND_EVEN) {
        /* Always through the buffer, since kernels cast in place. */
        float buffer[CHUNK];
        const float *floats = as_floats(from, in, count, buffer);
        if (floats != buffer)
            memcpy(buffer, floats, count * sizeof *floats);
        store_floats(to, out, buffer, count);
    } else {
        double values[CHUNK];
        load(from, values, in, nibble, count);
        if (from == BELAY_INT32 && to == BELAY_HALF) {
            rounding = BELAY_ROUND_EVEN;
            for (size_t i = 0; i < count; i++)
                values[i] *= core->registers.dequantisation_scale;
        }
        round_to_grid(values, count, spacing_of(from, to), rounding);
        store(to, out, values, nibble, count);
    }
    settle_results(core, to, out, count);
}

void belay_cast(const struct belay_vector *vector, enum belay_rounding rounding)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    check_conversion(core, vector->a.type, vector->dst.type, rounding);
    struct walk walk;
    for (walk_begin(&walk, core, vector, WALK_ALL | WALK_COMPUTES); walk_next(&walk);) {
        struct run run = walk_access(&walk);
        for (size_t done = 0; done < walk.count; done += CHUNK)
            cast_run(core, vector, rounding, (char *)run.dst + done * vector->dst.bits / 8,
                     (const char *)run.a + done * vector->a.bits / 8, walk.position % 2,
                     MIN(walk.count - done, CHUNK));
    }
}
