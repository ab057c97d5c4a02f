/* The three-dimensional LoadData. It unfolds an image into the matrix that a convolution needs: a
 * row for each position of the filter, and a block for each of its taps and groups of channels. */
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/cube/memories.h"

struct unfolding {
    struct core *core;
    const struct belay_unfolding *how;
    struct belay_image image;
    struct belay_operand l1; /* all of it */
    uint64_t start, boundary;
    int64_t positions_across;
    char padding[UB_BLOCK];
};

void belay_cube_describe_image(const struct belay_call *call, bool second,
                               const struct belay_image *image)
{
    cube_of(core_enter(call))->registers.images[second] = *image;
}

/* One block of the unfolded matrix, in L1. NULL if it lies outside the image. */
static const char *find_block(const struct unfolding *u, int64_t row, int64_t block)
{
    const struct belay_unfolding *how = u->how;
    int64_t taps = (int64_t)how->filter_w * how->filter_h, tap = block % taps;
    int64_t h = row / u->positions_across * how->stride_h + tap / how->filter_w * how->dilation_h -
                u->image.top;
    int64_t w = row % u->positions_across * how->stride_w + tap % how->filter_w * how->dilation_w -
                u->image.left;
    if (h < 0 || h >= u->image.height || w < 0 || w >= u->image.width)
        return NULL;
    uint64_t at =
        u->start + (uint64_t)((block / taps * u->image.height + h) * u->image.width + w) * UB_BLOCK;
    return tensor_bytes(u->core, &u->l1, u->boundary ? at % u->boundary : at, UB_BLOCK,
                        BELAY_UNIT_MTE1, BELAY_READ);
}

/* Puts a block's elements a block apart, which transposes it; or else copies it. */
static void put_block(char *out, const char *in, size_t size, bool transposes)
{
    if (!transposes)
        memcpy(out, in, UB_BLOCK);
    else if (size == 2)
        for (size_t i = 0; i < UB_BLOCK / 2; i++)
            memcpy(out + i * UB_BLOCK, in + 2 * i, 2);
    else
        for (size_t i = 0; i < UB_BLOCK / 4; i++)
            memcpy(out + i * UB_BLOCK, in + 4 * i, 4);
}

static struct unfolding prepare(struct core *core, const struct belay_transfer *transfer,
                                const struct belay_unfolding *how)
{
    const struct cube_registers *registers = &cube_of(core)->registers;
    char *l1 = memory_start(core, MEMORY_L1);
    struct unfolding u = {.core = core,
                          .how = how,
                          .image = registers->images[how->second_image],
                          .l1 = {.data = l1},
                          .start = (uint64_t)((char *)transfer->src.data - l1),
                          .boundary = registers->settings[BELAY_CUBE_BOUNDARY]};
    if (!how->stride_w || !how->stride_h || !how->filter_w || !how->filter_h || !how->dilation_w ||
        !how->dilation_h)
        core_fault(core, "has a stride, a filter size or a dilation of 0");
    int64_t spare = u.image.width + u.image.left + u.image.right -
                    (int64_t)how->dilation_w * (how->filter_w - 1) - 1;
    if (spare < 0 || !u.image.height)
        core_fault(core, "has an image of %u by %u, which is smaller than its filter",
                   u.image.height, u.image.width);
    uint32_t width = block_elements(&transfer->src);
    if (how->channels % width && how->filter_w * how->filter_h > 1)
        core_fault(core, "has %u channels; Belay unfolds only whole blocks of %u", how->channels,
                   width);
    if (how->first_column % width)
        core_fault(core, "has a kStartPt of %u, which is not a multiple of %u", how->first_column,
                   width);
    u.positions_across = spare / how->stride_w + 1;
    size_t size = MAX(1, transfer->src.bits / 8);
    fill_elements(u.padding, registers->settings[BELAY_CUBE_PAD_VALUE], size, UB_BLOCK / size);
    return u;
}

void belay_cube_unfold(const struct belay_transfer *transfer, const struct belay_unfolding *how)
{
    struct core *core = cube_enter(&transfer->call);
    if (!core || !how->rows || !how->columns)
        return;
    require_memory(core, &transfer->src, "source", IN(L1), UB_BLOCK);
    bool is_b = require_memory(core, &transfer->dst, "destination", IN(L0A) | IN(L0B), FRACTAL) ==
                MEMORY_L0B;
    bool transposes = is_b || how->transposes;
    size_t size = transfer->src.bits / 8, width = block_elements(&transfer->src);
    if (transposes && size < 2)
        core_fault(core, "needs elements of two or four bytes to transpose, or to load L0B");
    const struct unfolding u = prepare(core, transfer, how);

    /* The result is one or more windows, joined downwards or across. */
    uint64_t repeat = core->cube->registers.settings[BELAY_CUBE_REPEAT];
    size_t step = repeat & 0xFFFF, windows = MAX(1, repeat >> 16 & 0xFF);
    bool across = repeat >> 24 & 1;
    size_t window_rows = align_up(how->rows, is_b ? width : FRACTAL_ROWS);
    size_t window_blocks = align_up(how->columns, width) / width;
    size_t rows = window_rows * (across ? 1 : windows);
    size_t blocks = window_blocks * (across ? windows : 1);
    size_t columns = align_up(blocks * width, transposes ? FRACTAL_ROWS : width);
    char *out = tensor_bytes(core, &transfer->dst, 0, rows * columns / width * UB_BLOCK,
                             BELAY_UNIT_MTE1, BELAY_WRITE);

    for (size_t row = 0; row < rows; row++)
        for (size_t block = 0; block < blocks; block++) {
            const char *in =
                find_block(&u,
                           (int64_t)(how->first_row + row % window_rows +
                                     row / window_rows * step * FRACTAL_ROWS),
                           (int64_t)(how->first_column / width + block % window_blocks +
                                     block / window_blocks * step));
            size_t column = block * width, at;
            if (is_b)
                at = (row / width * columns + column) * UB_BLOCK + row % width * size;
            else if (transposes)
                at = (column / FRACTAL_ROWS * rows + row) / width * FRACTAL +
                     column % FRACTAL_ROWS * UB_BLOCK + row % width * size;
            else
                at =
                    (row / FRACTAL_ROWS * blocks + block) * FRACTAL + row % FRACTAL_ROWS * UB_BLOCK;
            put_block(out + at, in ? in : u.padding, size, transposes);
            if (in && core->hazards)
                put_block(out + at + SHADOW_DISTANCE, in + SHADOW_DISTANCE, size, transposes);
        }
}
