/* DataCopy to and from L1 and the two tables, changes between rows and fractals, and fills. */
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/cube/memories.h"

enum {
    MAX_MATRICES = 4095,
    MAX_FRACTAL_STEP = 16384,
};

/* The sizes are those of one unit of each field of DataCopyParams, in bytes. */
static const struct route {
    enum memory from, to;
    enum belay_unit unit;
    uint32_t length, src_gap, dst_gap;
} routes[] = {
    {MEMORY_GM, MEMORY_L1, BELAY_UNIT_MTE2, 32, 32, 32},
    {MEMORY_L1, MEMORY_GM, BELAY_UNIT_MTE3, 32, 32, 32},
    {MEMORY_UB, MEMORY_L1, BELAY_UNIT_MTE3, 32, 32, 32},
    {MEMORY_L1, MEMORY_BIAS, BELAY_UNIT_MTE1, 64, 32, 64},
    {MEMORY_L1, MEMORY_SCALES, BELAY_UNIT_FIX, 128, 32, 128},
};

static const struct route *find_route(struct core *core, enum memory from, enum memory to)
{
    for (size_t i = 0; i < countof(routes); i++)
        if (routes[i].from == from && routes[i].to == to)
            return &routes[i];
    core_fault(core, "has no route from %s to %s", memory_name(from), memory_name(to));
}

/* Whether this core carries out a copy between these memories. */
static bool is_own_route(struct core *core, enum memory from, enum memory to)
{
    if (is_cube_core(core))
        return from != MEMORY_UB && to != MEMORY_UB;
    return to == MEMORY_UB || (to == MEMORY_L1 && cube_of(core)->registers.serves_matmul);
}

static void widen_bias(struct core *core, const struct belay_transfer *transfer, uint64_t to,
                       uint64_t from, size_t size)
{
    const char *in = tensor_bytes(core, &transfer->src, from, size, BELAY_UNIT_MTE1, BELAY_READ);
    void *out = tensor_bytes(core, &transfer->dst, to, 2 * size, BELAY_UNIT_MTE1, BELAY_WRITE);
    as_floats(BELAY_HALF, in, size / 2, out);
}

bool cube_takes_copy(struct core *core, const struct belay_copy *copy, bool counts_elements)
{
    enum memory from = memory_of(core, &copy->src), to = memory_of(core, &copy->dst);
    if (((IN(UB) | IN(GM)) >> from & (IN(UB) | IN(GM)) >> to) & 1)
        return is_cube_core(core);
    const struct route *route = find_route(core, from, to);
    bool widens = copy->dst.bits != copy->src.bits;
    if (widens && to != MEMORY_BIAS)
        core_fault(core, "converts half to float only on the way to the bias table");
    uint64_t units = counts_elements ? (uint64_t)copy->length * copy->src.bits / 8 / route->length
                                     : copy->length;
    if (!is_own_route(core, from, to) || !units || !copy->pieces)
        return true;

    require_memory(core, &copy->src, "source", 1U << from, route->src_gap);
    require_memory(core, &copy->dst, "destination", 1U << to, route->dst_gap);
    const struct belay_transfer transfer = {copy->call, copy->dst, copy->src};
    uint64_t size = units * route->length;
    for (uint64_t i = 0; i < copy->pieces; i++) {
        uint64_t in = i * (size + (uint64_t)copy->src_gap * route->src_gap);
        uint64_t out = i * ((size << widens) + (uint64_t)copy->dst_gap * route->dst_gap);
        if (widens)
            widen_bias(core, &transfer, out, in, size);
        else
            tensor_move(core, &transfer, out, in, size, route->unit);
    }
    return true;
}

/* Cuts a row into blocks, `step` bytes apart, and fills the last with zeros. */
static void scatter_row(struct core *core, const struct belay_operand *dst, uint64_t to,
                        uint64_t step, const char *row, size_t size, enum belay_unit unit)
{
    size_t whole = size / UB_BLOCK, blocks = (size + UB_BLOCK - 1) / UB_BLOCK;
    /* Only the checker needs to hear of each block. */
    for (size_t i = core->hazards ? 1 : blocks - 1; i < blocks; i++)
        tensor_bytes(core, dst, to + i * step, UB_BLOCK, unit, BELAY_WRITE);
    char *out = tensor_bytes(core, dst, to, UB_BLOCK, unit, BELAY_WRITE);
    for (size_t i = 0; i < whole; i++)
        memcpy(out + i * step, row + i * UB_BLOCK, UB_BLOCK);
    if (whole < blocks) {
        memset(out + whole * step, 0, UB_BLOCK);
        memcpy(out + whole * step, row + whole * UB_BLOCK, size % UB_BLOCK);
    }
}

void belay_copy_to_fractals(const struct belay_transfer *transfer,
                            const struct belay_reshaping *shape)
{
    struct core *core = core_enter(&transfer->call);
    if (!shape->matrices || !shape->rows || !shape->columns)
        return;
    enum memory from = memory_of(core, &transfer->src);
    enum memory to = require_memory(core, &transfer->dst, "destination",
                                    IN(L1) | (from == MEMORY_GM ? IN(UB) : 0), UB_BLOCK);
    if (!is_own_route(core, from, to))
        return;
    if (shape->matrices > MAX_MATRICES ||
        MAX(shape->rows, MAX(shape->fractal_column_step, shape->fractal_row_step)) >
            MAX_FRACTAL_STEP)
        core_fault(core, "takes an ndNum of at most %d, and an nValue and strides of at most %d",
                   MAX_MATRICES, MAX_FRACTAL_STEP);

    enum belay_unit unit = from == MEMORY_GM ? BELAY_UNIT_MTE2 : BELAY_UNIT_MTE3;
    uint64_t size = MAX(1, transfer->src.bits / 8), length = shape->columns * size;
    for (uint64_t i = 0; i < shape->matrices; i++)
        for (uint64_t row = 0; row < shape->rows; row++) {
            uint64_t in = (i * shape->plain_matrix_step + row * shape->plain_pitch) * size;
            uint64_t out =
                i * shape->fractal_matrix_step * size + row * shape->fractal_row_step * UB_BLOCK;
            scatter_row(core, &transfer->dst, out, (uint64_t)shape->fractal_column_step * UB_BLOCK,
                        tensor_bytes(core, &transfer->src, in, length, unit, BELAY_READ), length,
                        unit);
        }
}

void belay_copy_from_fractals(const struct belay_transfer *transfer,
                              const struct belay_reshaping *shape)
{
    struct core *core = core_enter(&transfer->call);
    if (!shape->matrices || !shape->rows || !shape->columns)
        return;
    enum memory from = require_memory(core, &transfer->src, "source", IN(UB) | IN(L1), UB_BLOCK);
    if (is_cube_core(core) != (from == MEMORY_L1))
        return;
    uint64_t size = MAX(1, transfer->src.bits / 8), group = FRACTAL_ROWS;
    for (uint64_t i = 0; i < shape->matrices; i++)
        for (uint64_t row = 0; row < shape->rows; row++)
            for (uint64_t column = 0; column < shape->columns; column += group) {
                uint64_t out = i * shape->plain_matrix_step + row * shape->plain_pitch + column;
                uint64_t in = i * shape->fractal_matrix_step * FRACTAL_ROWS * group +
                              column * shape->fractal_column_step + row * group;
                tensor_move(core, transfer, out * size, in * size,
                            MIN(group, shape->columns - column) * size, BELAY_UNIT_MTE3);
            }
}

void belay_cube_fill(const struct belay_transfer *transfer, uint32_t runs, uint32_t length,
                     uint32_t gap, uint64_t value)
{
    struct core *core = cube_enter(&transfer->call);
    if (!core || !runs || !length)
        return;
    const struct belay_operand *dst = &transfer->dst;
    bool is_l1 = memory_of(core, dst) == MEMORY_L1;
    uint64_t unit = is_l1 ? UB_BLOCK : FRACTAL, size = MAX(1, dst->bits / 8);
    require_memory(core, dst, "destination", IN(L1) | IN(L0A) | IN(L0B), unit);
    for (uint64_t i = 0; i < runs; i++)
        fill_elements(tensor_bytes(core, dst, i * (length + gap) * unit, length * unit,
                                   is_l1 ? BELAY_UNIT_MTE2 : BELAY_UNIT_MTE1, BELAY_WRITE),
                      value, size, length * unit / size);
}

void belay_fill_global(const struct belay_transfer *transfer, uint64_t count, uint64_t value)
{
    struct core *core = core_enter(&transfer->call);
    if (is_cube_core(core))
        return;
    uint64_t pattern[CHUNK], size = MAX(1, transfer->dst.bits / 8), most = sizeof pattern / size;
    fill_elements(pattern, value, size, most);
    for (uint64_t done = 0; done < count; done += most)
        tensor_store(core, &transfer->dst, done * size, pattern, MIN(most, count - done) * size,
                     BELAY_UNIT_MTE3, BELAY_ATOMIC_NONE, BELAY_OPAQUE);
}
