#include "ascendc/core/elements.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "base/vmath.h"

const char *type_name(enum belay_type type)
{
    return type == BELAY_OPAQUE ? "an unknown type" : dtype_name(dtype_of(type));
}

const float *as_floats(enum belay_type type, const void *in, size_t count, float *buffer)
{
    if (type == BELAY_FLOAT)
        return in;
    if (is_real(type))
        (type == BELAY_HALF ? vmath_f16_to_float : vmath_bf16_to_float)(buffer, in, count);
    else
        convert(buffer, ACL_FLOAT, in, dtype_of(type), (int64_t)count);
    return buffer;
}

void store_floats(enum belay_type type, void *out, const float *in, size_t count)
{
    if (type != BELAY_FLOAT)
        (type == BELAY_HALF ? vmath_f16_from_float : vmath_bf16_from_float)(out, in, count);
    else if (out != in)
        memmove(out, in, count * sizeof *in);
}

int64_t integer_from_bits(enum belay_type type, uint64_t bits)
{
    unsigned unused = 64 - 8 * (unsigned)type_size(type);
    return is_signed_integer(type) ? (int64_t)(bits << unused) >> unused
                                   : (int64_t)(bits << unused >> unused);
}

SIMD_FUNCTION(fill_words, (char *out, uint64_t word, size_t count), (out, word, count))
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        ((loose_word *)out)[i] = word;
}

void fill_elements(void *out, uint64_t bits, size_t size, size_t count)
{
    uint64_t word = load_bits(&bits, size);
    for (size_t width = size; width < sizeof word; width *= 2)
        word |= word << 8 * width;
    size_t bytes = size * count, tail = bytes % sizeof word;
    fill_words(out, word, bytes / sizeof word);
    memcpy((char *)out + bytes - tail, &word, tail);
}

#define DEFINE_SETTLE(name, type)                                                                  \
    static bool name(type *results, size_t count, type infinity, bool saturates)                   \
    {                                                                                              \
        const type sign = (type)1 << (8 * sizeof(type) - 1);                                       \
        type largest = 0;                                                                          \
        SIMD_REDUCE(max, largest)                                                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            largest = MAX(largest, (type)(results[i] & ~sign));                                    \
        for (size_t i = 0; saturates && largest >= infinity && i < count; i++) {                   \
            type magnitude = results[i] & ~sign;                                                   \
            if (magnitude >= infinity)                                                             \
                results[i] = magnitude == infinity ? results[i] - 1 : 0;                           \
        }                                                                                          \
        return largest >= infinity;                                                                \
    }
typedef uint32_t __attribute__((may_alias)) float_word;
DEFINE_SETTLE(settle_narrow, uint16_t)
DEFINE_SETTLE(settle_wide, float_word)

void settle_results(const struct core *core, enum belay_type type, void *results, size_t count)
{
    const struct grid *grid = core->block->grid;
    bool saturates =
        type == BELAY_FLOAT ? grid->saturates : !(core->registers.control & CONTROL_KEEPS_INFINITY);
    if (likely(!saturates && !grid->detects_overflow) || !is_real(type))
        return;
    uint32_t infinity = (uint32_t)real_to_bits(dtype_of(type), INFINITY);
    bool overflowed = type == BELAY_FLOAT
                          ? settle_wide(results, count, infinity, saturates)
                          : settle_narrow(results, count, (uint16_t)infinity, saturates);
    if (overflowed && grid->detects_overflow)
        grid->device->overflowed = 1;
}
