/* Ascend 950's calls that give or take truth values, and those that interleave two tensors. */
#include <math.h>
#include <string.h>

#include "ascendc/vector/rows.h"
#include "tensor/transpose.h"

static bool holds(enum belay_predicate predicate, float a, float b)
{
    switch (predicate) {
    case BELAY_BOTH: return a != 0 && b != 0;
    case BELAY_EITHER: return a != 0 || b != 0;
    case BELAY_ONLY_ONE: return (a != 0) != (b != 0);
    case BELAY_IS_ZERO: return a == 0;
    case BELAY_IS_NAN: return isnan(a);
    case BELAY_IS_INFINITE: return isinf(a);
    default: return isfinite(a);
    }
}

void belay_test(const struct belay_vector *vector, enum belay_predicate predicate)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint32_t count = (uint32_t)vector->lanes.mask[0];
    float *a = row_from(core, &vector->a, count, 0), *b = row_from(core, &vector->b, count, 0);
    for (uint32_t i = 0; i < count; i++)
        a[i] = holds(predicate, a[i], b[i]);
    row_store(core, &vector->dst, 0, count, a);
}

void belay_where(const struct belay_vector *vector, const struct belay_operand *takes_a,
                 uint64_t a_scalar)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    size_t count = (uint32_t)vector->lanes.mask[0], size = vector->dst.bits / 8;
    const uint8_t *flags = row_bytes(core, takes_a, 0, count, BELAY_READ);
    const char *a = vector->a.bits ? row_bytes(core, &vector->a, 0, count, BELAY_READ) : NULL;
    const char *b = vector->b.bits ? row_bytes(core, &vector->b, 0, count, BELAY_READ) : NULL;
    char *out = row_bytes(core, &vector->dst, 0, count, BELAY_WRITE);
    for (size_t i = 0; i < count; i++) {
        const char *from = flags[i] ? a : b;
        uint64_t bits = from       ? load_bits(from + i * size, size)
                        : flags[i] ? a_scalar
                                   : vector->scalar;
        memcpy(out + i * size, &bits, size);
    }
}

void belay_interleave(const struct belay_vector *vector, const struct belay_operand *second_dst,
                      bool undoes)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    size_t count = (uint32_t)vector->lanes.mask[0], size = vector->dst.bits / 8;
    char *in = rows_scratch(core, 2 * count, size), *out = rows_scratch(core, 2 * count, size);
    memcpy(in, row_bytes(core, &vector->a, 0, count, BELAY_READ), count * size);
    memcpy(in + count * size, row_bytes(core, &vector->b, 0, count, BELAY_READ), count * size);
    int64_t rows = undoes ? (int64_t)count : 2, columns = undoes ? 2 : (int64_t)count;
    transpose(out, rows, in, columns, rows, columns, size);
    memcpy(row_bytes(core, &vector->dst, 0, count, BELAY_WRITE), out, count * size);
    memcpy(row_bytes(core, second_dst, 0, count, BELAY_WRITE), out + count * size, count * size);
}
