/* Element-wise arithmetic. 16-bit reals are computed as floats, and rounded once. */
#include <math.h>
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/vector/functions.h"
#include "ascendc/vector/lanes.h"
#include "ascendc/vector/rows.h"
#include "base/simd.h"
#include "base/vmath.h"

#define EACH(expression)                                                                           \
    SIMD_LOOP                                                                                      \
    for (size_t i = 0; i < count; i++)                                                             \
        out[i] = (__typeof__(*out))(expression);

/* It wraps. A negative exponent gives the quotient, rounded towards zero. */
static uint64_t integer_power(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
        result *= bits & 1 ? square : 1;
    return result;
}

/* Sums and products wrap, so they are taken in an unsigned type no narrower than int. */
#define DEFINE_INTEGER_LOOPS(name, type, unsigned_type, low, high)                                 \
    SIMD_FUNCTION(loops_##type,                                                                    \
                  (enum belay_operation operation, void *results, const void *first,               \
                   const void *second, size_t count),                                              \
                  (operation, results, first, second, count))                                      \
    {                                                                                              \
        typedef __typeof__((unsigned_type)0 + 0U) wrapping;                                        \
        const type *a = first, *b = second;                                                        \
        type *out = results;                                                                       \
        const unsigned_type last_bit = 8 * sizeof(type) - 1;                                       \
        const unsigned_type shift = b ? (unsigned_type)b[0] : 0;                                   \
        switch (operation) {                                                                       \
        case BELAY_ADD: EACH((wrapping)a[i] + (wrapping)b[i]) break;                               \
        case BELAY_SUB: EACH((wrapping)a[i] - (wrapping)b[i]) break;                               \
        case BELAY_MUL: EACH((wrapping)a[i] * (wrapping)b[i]) break;                               \
        case BELAY_MAX: EACH(MAX(a[i], b[i])) break;                                               \
        case BELAY_MIN: EACH(MIN(a[i], b[i])) break;                                               \
        case BELAY_AND: EACH(a[i] & b[i]) break;                                                   \
        case BELAY_OR: EACH(a[i] | b[i]) break;                                                    \
        case BELAY_XOR: EACH(a[i] ^ b[i]) break;                                                   \
        case BELAY_NEGATE: EACH(-(wrapping)a[i]) break;                                            \
        case BELAY_NOT: EACH(~a[i]) break;                                                         \
        case BELAY_RELU: EACH(a[i] > 0 ? a[i] : 0) break;                                          \
        case BELAY_ABS: EACH(a[i] > 0 || !(low) ? (wrapping)a[i] : -(wrapping)a[i]) break;         \
        case BELAY_SHIFT_LEFT: EACH(shift > last_bit ? 0 : (wrapping)a[i] << shift) break;         \
        case BELAY_SHIFT_RIGHT:                                                                    \
            EACH(shift > last_bit ? a[i] >> last_bit >> 1 : a[i] >> shift) break;                  \
        case BELAY_SHIFT_RIGHT_ROUNDED:                                                            \
            EACH(!shift                 ? a[i]                                                     \
                 : shift > last_bit + 1 ? 0                                                        \
                                        : (a[i] >> (shift - 1) >> 1) + (a[i] >> (shift - 1) & 1))  \
            break;                                                                                 \
        case BELAY_ADD_RELU: EACH(MAX((type)((wrapping)a[i] + (wrapping)b[i]), (type)0)) break;    \
        case BELAY_SUB_RELU: EACH(MAX((type)((wrapping)a[i] - (wrapping)b[i]), (type)0)) break;    \
        case BELAY_POWER: EACH(integer_power((int64_t)a[i], (int64_t)b[i])) break;                 \
        case BELAY_POWER_OF_SCALAR: EACH(integer_power((int64_t)b[i], (int64_t)a[i])) break;       \
        default: break;                                                                            \
        }                                                                                          \
    }
INTEGER_TYPES(DEFINE_INTEGER_LOOPS)

typedef void integer_loops(enum belay_operation, void *, const void *, const void *, size_t);
static integer_loops *const loops_by_type[] = {
#define X(name, type, unsigned_type, low, high) [name] = loops_##type,
    INTEGER_TYPES(X)
#undef X
};

static inline float relu(float x)
{
    return x <= 0 ? 0 : x;
}

/* The product of two floats is exact as a double, so every compiler and CPU gives the same bits. */
static inline float multiply_add(float a, float b, float c)
{
    return (float)((double)a * b + c);
}

/* `old` is what the destination held. At most CHUNK elements. */
SIMD_FUNCTION(real_loops,
              (enum belay_operation operation, float *out, const float *a, const float *b,
               const float *old, float beta, size_t count),
              (operation, out, a, b, old, beta, count))
{
    switch (operation) {
    case BELAY_ADD: EACH(a[i] + b[i]) break;
    case BELAY_SUB: EACH(a[i] - b[i]) break;
    case BELAY_MUL: EACH(a[i] * b[i]) break;
    case BELAY_DIV: EACH(a[i] / b[i]) break;
    case BELAY_MAX: EACH(a[i] > b[i] || isnan(a[i]) ? a[i] : b[i]) break;
    case BELAY_MIN: EACH(a[i] < b[i] || isnan(a[i]) ? a[i] : b[i]) break;
    case BELAY_ADD_RELU: EACH(relu(a[i] + b[i])) break;
    case BELAY_SUB_RELU: EACH(relu(a[i] - b[i])) break;
    case BELAY_LEAKY_RELU: EACH(a[i] * (a[i] < 0 ? b[i] : 1)) break;
    case BELAY_MUL_ADD_DST: EACH(multiply_add(a[i], b[i], old[i])) break;
    case BELAY_FUSED_MUL_ADD: EACH(multiply_add(a[i], old[i], b[i])) break;
    case BELAY_MUL_ADD_RELU: EACH(relu(multiply_add(a[i], old[i], b[i]))) break;
    case BELAY_NEGATE: EACH(-a[i]) break;
    case BELAY_ABS: EACH(fabsf(a[i])) break;
    case BELAY_RELU: EACH(relu(a[i])) break;
    case BELAY_SQRT: EACH(sqrtf(a[i])) break;
    case BELAY_RSQRT: EACH(1 / sqrtf(a[i])) break;
    case BELAY_RECIPROCAL: EACH(1 / a[i]) break;
    case BELAY_EXP: vmath_apply(VMATH_EXP, out, a, count); break;
    case BELAY_LN: vmath_apply(VMATH_LOG, out, a, count); break;
    default: function_apply(operation, out, a, b, beta, count); break;
    }
}

/* A scalar operand, repeated: as floats for a real type, and otherwise as it is. */
union repeated_scalar {
    float reals[CHUNK];
    uint64_t integers[CHUNK];
};

static void compute_chunk(const struct core *core, const struct belay_vector *vector,
                          enum belay_operation operation, struct run run, size_t count,
                          const union repeated_scalar *scalar)
{
    enum belay_type type = vector->dst.type;
    if (type == vector->a.type && !is_real(type)) {
        loops_by_type[type](operation, run.dst, run.a, vector->b_is_scalar ? scalar : run.b, count);
        return;
    }
    float first[CHUNK], second[CHUNK], results[CHUNK];
    bool accumulates = operation == BELAY_MUL_ADD_DST || operation == BELAY_FUSED_MUL_ADD ||
                       operation == BELAY_MUL_ADD_RELU;
    float *out = type == BELAY_FLOAT ? run.dst : results;
    real_loops(operation, out, as_floats(vector->a.type, run.a, count, first),
               run.b ? as_floats(vector->b.type, run.b, count, second) : scalar->reals,
               accumulates ? as_floats(type, run.dst, count, results) : NULL,
               float_from_bits((uint32_t)vector->scalar), count);
    row_narrow(core, type, run.dst, out, count);
}

static void *advance(const void *elements, const struct belay_operand *operand, size_t count)
{
    return elements ? (char *)elements + count * operand->bits / 8 : NULL;
}

static void apply(struct core *core, const struct belay_vector *vector,
                  enum belay_operation operation)
{
    struct walk walk;
    walk_begin(&walk, core, vector, WALK_ALL | WALK_COMPUTES);
    size_t size = vector->dst.bits / 8;
    bool computes = operation != BELAY_FILL && operation != BELAY_MOVE;
    bool narrows = vector->dst.bits < vector->a.bits;
    if (computes && !narrows && is_real(vector->a.type) != is_real(vector->dst.type))
        core_fault(core, "cannot give %s results from %s sources", type_name(vector->dst.type),
                   type_name(vector->a.type));

    union repeated_scalar scalar;
    if (vector->b_is_scalar && computes) {
        enum belay_type type = vector->b.type;
        uint64_t bits = is_real(type) ? real_to_bits(dtype_of(BELAY_FLOAT),
                                                     real_from_bits(dtype_of(type), vector->scalar))
                                      : vector->scalar;
        fill_elements(&scalar, bits, is_real(type) ? sizeof(float) : size, MIN(walk.end, CHUNK));
    }
    while (walk_next(&walk)) {
        struct run run = walk_access(&walk);
        if (operation == BELAY_FILL)
            fill_elements(run.dst, vector->scalar, size, walk.count);
        else if (operation == BELAY_MOVE)
            memmove(run.dst, run.a, walk.count * size);
        for (size_t done = 0; computes && done < walk.count; done += CHUNK) {
            struct run chunk = {advance(run.dst, &vector->dst, done),
                                advance(run.a, &vector->a, done), advance(run.b, &vector->b, done)};
            compute_chunk(core, vector, operation, chunk, MIN(walk.count - done, CHUNK), &scalar);
        }
    }
}

/* The operand of one repeat, laid out so that its blocks run on past the usual eight. */
static struct belay_operand long_repeat(struct belay_operand operand, int32_t repeat)
{
    uint32_t offset = (uint32_t)(repeat * operand.repeat_stride * UB_BLOCK);
    operand.data = (void *)((uintptr_t)operand.data + offset);
    operand.room -= MIN(operand.room, offset);
    operand.repeat_stride = operand.block_stride * (REPEAT_BYTES / UB_BLOCK);
    return operand;
}

void belay_elementwise(const struct belay_vector *vector, enum belay_operation operation)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    if (likely(operation != BELAY_MOVE || !core->registers.counter_mode)) {
        apply(core, vector, operation);
        return;
    }
    /* Unlike other instructions, Copy takes the count to be that of each repeat. */
    for (int32_t repeat = 0; repeat < vector->lanes.repeats; repeat++) {
        struct belay_vector one = *vector;
        one.dst = long_repeat(vector->dst, repeat);
        one.a = long_repeat(vector->a, repeat);
        apply(core, &one, operation);
    }
}
