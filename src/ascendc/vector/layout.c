/* Transposes, broadcasts and padding: calls that move elements without looking at them. */
#include <string.h>

#include "ascendc/vector/rows.h"
#include "tensor/transpose.h"

enum {
    FRACTAL = 16,
    PLAIN_TRANSPOSE = 7,
    LIST = 16, /* blocks on each side of TransDataTo5HD */
};

/* A copy, so that the destination may overlap it. */
static const char *source_of(struct core *core, const struct belay_vector *vector, uint64_t count)
{
    size_t size = vector->a.bits / 8;
    const void *elements = row_bytes(core, &vector->a, 0, count, BELAY_READ);
    return memcpy(rows_scratch(core, count, size), elements, count * size);
}

static char *zeroed_destination(struct core *core, const struct belay_vector *vector,
                                uint64_t count)
{
    return memset(row_bytes(core, &vector->dst, 0, count, BELAY_WRITE), 0,
                  count * vector->dst.bits / 8);
}

void belay_transpose(const struct belay_vector *vector, uint32_t matrices, uint32_t rows,
                     uint32_t columns)
{
    struct core *core = core_enter(&vector->call);
    if (is_cube_core(core))
        return;
    uint64_t size = vector->a.bits / 8, area = times(rows, columns), count = times(matrices, area);
    const char *in = source_of(core, vector, count);
    char *out = row_bytes(core, &vector->dst, 0, count, BELAY_WRITE);
    for (uint64_t at = 0; at < count * size; at += area * size)
        transpose(out + at, rows, in + at, columns, rows, columns, size);
}

/* The three ways in which the heads of an attention layer are laid out as matrices. */
struct heads {
    enum {
        MATRIX_PER_HEAD,  /* [B, N, S, D] */
        MATRIX_PER_TOKEN, /* [B, S, N, D] */
        MATRIX_PER_BATCH, /* [B, S, N * D] */
    } order;
    bool is_nz;
};

struct cell {
    uint64_t matrix, row, column;
};

static struct cell cell_of(struct heads heads, const uint32_t shape[4], const uint64_t at[4])
{
    uint64_t b = at[0], n = at[1], s = at[2], d = at[3];
    return heads.order == MATRIX_PER_HEAD    ? (struct cell){b * shape[1] + n, s, d}
           : heads.order == MATRIX_PER_TOKEN ? (struct cell){b * shape[2] + s, n, d}
                                             : (struct cell){b, s, n * shape[3] + d};
}

/* One past the last cell on each axis, with the padding. No extent of `shape` is 0. */
static struct cell extents_of(struct heads heads, const uint32_t shape[4])
{
    struct cell last =
        cell_of(heads, shape, (uint64_t[]){shape[0] - 1, shape[1] - 1, shape[2] - 1, shape[3] - 1});
    uint64_t unit = heads.is_nz ? FRACTAL : 1;
    return (struct cell){last.matrix + 1, align_up(last.row + 1, unit),
                         align_up(last.column + 1, unit)};
}

static uint64_t index_of(struct cell cell, struct cell extents, bool is_nz)
{
    uint64_t within =
        is_nz ? (cell.column / FRACTAL * extents.row + cell.row) * FRACTAL + cell.column % FRACTAL
              : cell.row * extents.column + cell.column;
    return cell.matrix * extents.row * extents.column + within;
}

static uint64_t volume_of(struct cell extents)
{
    return times(extents.matrix, times(extents.row, extents.column));
}

void belay_transpose_heads(const struct belay_vector *vector, unsigned type,
                           const uint32_t shape[4])
{
    static const struct heads sides[][2] = {
        {{MATRIX_PER_HEAD, true}, {MATRIX_PER_TOKEN, false}},
        {{MATRIX_PER_HEAD, true}, {MATRIX_PER_TOKEN, true}},
        {{MATRIX_PER_BATCH, true}, {MATRIX_PER_HEAD, true}},
        {{MATRIX_PER_BATCH, true}, {MATRIX_PER_HEAD, false}},
        {{MATRIX_PER_HEAD, true}, {MATRIX_PER_BATCH, false}},
        {{MATRIX_PER_HEAD, true}, {MATRIX_PER_BATCH, true}},
    };
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    if (type == PLAIN_TRANSPOSE && shape[0] && shape[1]) {
        belay_transpose(vector, 1, shape[0], shape[1]);
        return;
    }
    if (type < 1 || type > PLAIN_TRANSPOSE)
        core_fault(core, "is given TransposeType %u, which this form of the call does not take",
                   type);
    if (!shape[0] || !shape[1] || !shape[2] || !shape[3])
        core_fault(core, "has an empty tiling; fill it with GetTransposeTilingInfo");
    struct heads from = sides[type - 1][0], to = sides[type - 1][1];
    struct cell from_extents = extents_of(from, shape), to_extents = extents_of(to, shape);
    size_t size = vector->a.bits / 8;
    const char *in = source_of(core, vector, volume_of(from_extents));
    char *out = zeroed_destination(core, vector, volume_of(to_extents));
    for (uint64_t at[4] = {0}; at[0] < shape[0];) {
        memcpy(out + size * index_of(cell_of(to, shape, at), to_extents, to.is_nz),
               in + size * index_of(cell_of(from, shape, at), from_extents, from.is_nz), size);
        for (int axis = 3; ++at[axis] == shape[axis] && axis > 0; axis--)
            at[axis] = 0;
    }
}

void belay_group_channels(const struct belay_vector *vector, const uint32_t shape[5],
                          bool is_fractal, bool undoes)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t batch = shape[0], channels = shape[1], depth = shape[2];
    uint64_t area = times(shape[3], shape[4]), padded_area = align_up(area, FRACTAL);
    uint64_t groups = align_up(channels, FRACTAL) / FRACTAL;
    uint64_t stored_batch = is_fractal ? align_up(batch, FRACTAL) : batch;
    uint64_t planes = area ? times(batch, times(channels, depth)) : 0;
    uint64_t plain_count = times(planes, padded_area);
    uint64_t grouped_count = times(times(stored_batch, depth), times(groups, area * FRACTAL));
    const uint16_t *in =
        (const void *)source_of(core, vector, undoes ? grouped_count : plain_count);
    uint16_t *out = (void *)zeroed_destination(core, vector, undoes ? plain_count : grouped_count);
    for (uint64_t plane = 0; plane < planes; plane++) {
        uint64_t n = plane / depth / channels, c = plane / depth % channels, d = plane % depth;
        for (uint64_t i = 0; i < area; i++) {
            uint64_t place = (d * groups + c / FRACTAL) * area + i;
            place = is_fractal ? place * stored_batch + n : n * depth * groups * area + place;
            uint64_t grouped = place * FRACTAL + c % FRACTAL, plain = plane * padded_area + i;
            out[undoes ? plain : grouped] = in[undoes ? grouped : plain];
        }
    }
}

void belay_broadcast(const struct belay_vector *vector, const struct belay_matrix *from,
                     uint32_t rows, uint32_t columns)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    size_t size = vector->a.bits / 8, width = from->columns * size;
    if ((from->rows != 1 && from->rows != rows) || (from->columns != 1 && from->columns != columns))
        core_fault(core, "cannot broadcast %u by %u elements to %u by %u", from->rows,
                   from->columns, rows, columns);
    if (from->rows < rows && from->columns > 1 && width % UB_BLOCK && core_arch(core) == 2201)
        core_fault(core, "repeats a row of %zu bytes, but on this chip it must be a multiple of 32",
                   width);
    const char *in = source_of(core, vector, times(from->rows, from->columns));
    char *out = row_bytes(core, &vector->dst, 0, times(rows, columns), BELAY_WRITE);
    for (size_t r = 0; columns && r < rows; r++, out += columns * size) {
        const char *row = in + r % from->rows * width;
        if (from->columns == columns)
            memcpy(out, row, width);
        else
            fill_elements(out, load_bits(row, size), size, columns);
    }
}

void belay_pad_rows(const struct belay_vector *vector, const struct belay_padded_rows *padded)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    const struct belay_matrix *from = &padded->from;
    size_t size = vector->a.bits / 8, rows = rows_in(core, from);
    if ((uint64_t)padded->left + from->columns > padded->pitch ||
        (uint64_t)padded->right_at + padded->right > padded->pitch)
        core_fault(core, "cannot fit its padding in rows of %u elements", padded->pitch);
    const char *in = source_of(core, vector, times(rows, from->pitch));
    char *out = row_bytes(core, &vector->dst, 0, times(rows, padded->pitch), BELAY_WRITE);
    for (size_t r = 0; r < rows; r++, out += padded->pitch * size) {
        fill_elements(out, vector->scalar, size, padded->left);
        memcpy(out + padded->left * size, in + r * from->pitch * size, from->columns * size);
        fill_elements(out + padded->right_at * size, vector->scalar, size, padded->right);
    }
}

/* An address is an offset in UB, unless the kernel made it from a pointer. */
static char *block_at(struct core *core, uint64_t address, uint64_t blocks, size_t offset,
                      size_t size, enum belay_access access)
{
    uintptr_t base = address < UB_MAX_SIZE ? (uintptr_t)core->ub : 0;
    struct belay_operand block = {.data = (void *)(base + address), .room = UB_MAX_SIZE, .bits = 8};
    return row_bytes(core, &block, blocks * UB_BLOCK + offset, size, access);
}

void belay_transpose_blocks(const struct belay_call *call, const struct belay_block_lists *lists)
{
    struct core *core = core_enter(call);
    if (is_cube_core(core))
        return;
    size_t size = lists->element_size, width = size == 1 ? UB_BLOCK / 2 : UB_BLOCK;
    size_t src_offset = size == 1 && lists->src_high_half ? width : 0;
    size_t dst_offset = size == 1 && lists->dst_high_half ? width : 0;
    for (uint64_t repeat = 0; repeat < lists->repeats; repeat++) {
        /* The hardware adds the strides even to a lone repeat. */
        uint64_t steps = lists->repeats == 1 ? 1 : repeat;
        char in[LIST * UB_BLOCK], out[LIST * UB_BLOCK];
        for (size_t i = 0; i < LIST; i++)
            memcpy(in + i * width,
                   block_at(core, lists->src[i], steps * lists->src_stride, src_offset, width,
                            BELAY_READ),
                   width);
        transpose(out, LIST, in, (int64_t)(width / size), LIST, (int64_t)(width / size), size);
        for (size_t i = 0; i < LIST; i++)
            memcpy(block_at(core, lists->dst[i], steps * lists->dst_stride, dst_offset, width,
                            BELAY_WRITE),
                   out + i * width, width);
    }
}

void belay_read_addresses(const struct belay_call *call, const struct belay_operand *list,
                          uint64_t addresses[16])
{
    struct core *core = core_enter(call);
    if (!is_cube_core(core))
        memcpy(addresses, row_bytes(core, list, 0, LIST, BELAY_READ), LIST * sizeof *addresses);
}
