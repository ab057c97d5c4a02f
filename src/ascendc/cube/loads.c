/* LoadData and its relatives, which move whole fractals to where Mmad reads them. */
#include <string.h>

#include "ascendc/cube/memories.h"

enum {
    MAX_SQUARE = 4 * FRACTAL,
    INDEX_BYTES = FRACTAL / 4, /* two bits for each element of a sparse fractal */
};

/* With constant arguments, so that each size gets its own loop. */
static inline __attribute__((always_inline)) void
transpose_as(char *restrict out, const char *restrict in, size_t side, size_t size)
{
    /* Rows that are wider than a block continue in the next fractal. */
    size_t width = MIN(side, UB_BLOCK / size);
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            memcpy(out + (column / width * side * width + row * width + column % width) * size,
                   in + (row / width * side * width + column * width + row % width) * size, size);
}

static void transpose_nibbles(char *out, const char *in)
{
    const size_t side = 2 * UB_BLOCK;
    memset(out, 0, MAX_SQUARE);
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++) {
            unsigned nibble = (uint8_t)in[(column * side + row) / 2] >> row % 2 * 4 & 15;
            ((uint8_t *)out)[(row * side + column) / 2] |= (uint8_t)(nibble << column % 2 * 4);
        }
}

static void transpose_square(char *out, const char *in, uint32_t bits)
{
    switch (bits) {
    case 4: transpose_nibbles(out, in); break;
    case 8: transpose_as(out, in, 32, 1); break;
    case 16: transpose_as(out, in, 16, 2); break;
    default: transpose_as(out, in, 16, 4);
    }
}

/* A negative result wraps, and so counts back from the tensor's start. */
static uint64_t source_index(const struct belay_load *load, uint64_t repeat)
{
    return load->first + (load->backwards ? -repeat : repeat) * load->src_step;
}

static void load_transposed(struct core *core, const struct belay_transfer *transfer,
                            const struct belay_load *load)
{
    uint32_t bits = transfer->src.bits, parts = bits == 16 ? 1 : bits == 4 ? 4 : 2;
    require_memory(core, &transfer->src, "source", IN(L1), UB_BLOCK);
    require_memory(core, &transfer->dst, "destination", IN(L0B) | (bits == 4 ? 0 : IN(L0A)),
                   FRACTAL);
    uint64_t size = (uint64_t)parts * FRACTAL;
    for (uint64_t i = 0; i < load->repeats; i++) {
        const char *in = tensor_bytes(core, &transfer->src, source_index(load, i) * size, size,
                                      BELAY_UNIT_MTE1, BELAY_READ);
        char *out[MAX_SQUARE / FRACTAL], square[MAX_SQUARE];
        for (uint64_t part = 0; part < parts; part++) {
            uint64_t fractal = i * (1 + load->dst_gap) + part * (1 + load->dst_part_gap);
            out[part] = tensor_bytes(core, &transfer->dst, fractal * FRACTAL, FRACTAL,
                                     BELAY_UNIT_MTE1, BELAY_WRITE);
        }
        for (size_t plane = 0; plane < planes_end(core); plane += SHADOW_DISTANCE) {
            transpose_square(square, in + plane, bits);
            for (size_t part = 0; part < parts; part++)
                memcpy(out[part] + plane, square + part * FRACTAL, FRACTAL);
        }
    }
}

void belay_cube_load_squares(const struct belay_transfer *transfer, const struct belay_load *load)
{
    struct core *core = cube_enter(&transfer->call);
    if (core && load->repeats)
        load_transposed(core, transfer, load);
}

void belay_cube_load(const struct belay_transfer *transfer, const struct belay_load *load)
{
    struct core *core = cube_enter(&transfer->call);
    if (!core || !load->repeats)
        return;
    if (load->transposes) {
        if (transfer->src.bits != 16)
            core_fault(core, "transposes only two-byte elements; use LoadDataWithTranspose");
        load_transposed(core, transfer, load);
        return;
    }
    bool is_global = transfer->src.is_global;
    require_memory(core, &transfer->src, "source", IN(L1) | IN(GM), UB_BLOCK);
    require_memory(core, &transfer->dst, "destination",
                   IN(L0A) | IN(L0B) | (is_global ? IN(L1) : 0),
                   memory_of(core, &transfer->dst) == MEMORY_L1 ? UB_BLOCK : FRACTAL);
    for (uint64_t i = 0; i < load->repeats; i++)
        tensor_move(core, transfer, i * (1 + load->dst_gap) * FRACTAL,
                    source_index(load, i) * FRACTAL, FRACTAL,
                    is_global ? BELAY_UNIT_MTE2 : BELAY_UNIT_MTE1);
}

void belay_cube_load_sparse(const struct belay_transfer *transfer,
                            const struct belay_operand *indices, const struct belay_load *load)
{
    struct core *core = cube_enter(&transfer->call);
    if (!core || !load->repeats)
        return;
    require_memory(core, &transfer->src, "source", IN(L1), UB_BLOCK);
    require_memory(core, indices, "indices", IN(L1), UB_BLOCK);
    require_memory(core, &transfer->dst, "destination", IN(L0B), FRACTAL);
    uint64_t first = load->first, count = load->repeats;
    tensor_move(core, transfer, 0, first * FRACTAL, count * FRACTAL, BELAY_UNIT_MTE1);
    memcpy(core->cube->sparse_indices +
               ((char *)transfer->dst.data - memory_start(core, MEMORY_L0B)) / 4,
           tensor_bytes(core, indices, first * INDEX_BYTES, count * INDEX_BYTES, BELAY_UNIT_MTE1,
                        BELAY_READ),
           count * INDEX_BYTES);
}
