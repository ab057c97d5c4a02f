/*
 * The Matmul object. Whichever core makes a call computes it at once, straight from the operands:
 * no messages pass between cores, and L1 and L0 stay as they are.
 */
#include <string.h>

#include "ascendc/check/hazards.h"
#include "ascendc/core/elements.h"
#include "ascendc/cube/output.h"
#include "ascendc/cube/product.h"

void belay_matmul_serve(const struct belay_call *call, const void *workspace)
{
    struct core *core = core_enter(call);
    if (!workspace && !core->registers.system_workspace)
        core_fault(core, "has no system workspace, through which the vector cores reach the cube "
                         "core; pass one, or define HAVE_WORKSPACE");
    cube_of(core)->registers.serves_matmul = true;
}

void belay_cube_open_matmul(const struct belay_call *call)
{
    cube_enter(call);
}

/* NULL if the call is not this core's to carry out. The object orders its own work. */
static struct core *enter(const struct belay_call *call, const struct belay_matmul *matmul)
{
    struct core *core = core_enter(call);
    if (matmul->is_served == is_cube_core(core) || (matmul->is_shared && core->block->sub_index))
        return NULL;
    if (matmul->base_m < 1 || matmul->base_n < 1 || (matmul->is_sliced && matmul->base_k < 1))
        core_fault(core, "has no base sizes; call Init or REGIST_MATMUL_OBJ with a tiling first");
    if (align_up(matmul->base_m, FRACTAL_ROWS) * align_up(matmul->base_n, FRACTAL_ROWS) > MAX_SUMS)
        core_fault(core, "has tiles of %d by %d, but L0C holds %d sums", matmul->base_m,
                   matmul->base_n, MAX_SUMS);
    if (matmul->m < 0 || matmul->n < 0 || matmul->k < 1)
        core_fault(core, "has the single-core shape %d, %d, %d", matmul->m, matmul->n, matmul->k);
    if (!matmul->a.tensor.bits || !matmul->b.tensor.bits)
        core_fault(core, "comes before SetTensorA or SetTensorB");
    hazards_barrier(core, BELAY_UNIT_ALL);
    return core;
}

static int64_t pieces(int64_t size, int64_t piece)
{
    return (size + piece - 1) / piece;
}

static enum belay_type sum_type(const struct belay_matmul *matmul)
{
    return is_real(matmul->a.tensor.type) ? BELAY_FLOAT : BELAY_INT32;
}

/* Each object keeps its latest tile until several others have taken a turn. */
static union sums *tile_of(struct core *core, const struct belay_matmul *matmul, bool must_exist)
{
    struct cube *cube = cube_of(core);
    for (size_t i = 0; i < MATMUL_TILES; i++)
        if (cube->registers.tile_owners[i] == matmul && (matmul->rows || !must_exist))
            return &cube->tiles[i];
    if (must_exist)
        core_fault(core, "finds no tile; an Iterate that returned true must come first");
    size_t slot = cube->registers.next_tile++ % MATMUL_TILES;
    cube->registers.tile_owners[slot] = matmul;
    return &cube->tiles[slot];
}

/* Moves on to the next tile. Tiles go in groups of columns, and within a group row by row; or else
 * the same with rows and columns swapped. */
static bool advance(struct belay_matmul *matmul, struct extent *out)
{
    int64_t down = pieces(matmul->m, matmul->base_m), across = pieces(matmul->n, matmul->base_n);
    int64_t slices = matmul->is_sliced ? pieces(matmul->k, matmul->base_k) : 1;
    int64_t grouped = matmul->goes_across ? down : across, other = down + across - grouped;
    int64_t step = MAX(1, matmul->goes_across ? matmul->step_m : matmul->step_n);
    while (matmul->next / slices < down * across) {
        int64_t tile = matmul->next / slices, slice = matmul->next++ % slices;
        int64_t first = tile / (step * other) * step, width = MIN(step, grouped - first);
        int64_t within = tile - first * other, outer = within / width,
                inner = first + within % width;
        int64_t row = matmul->goes_across ? inner : outer, column = inner + outer - row;
        if ((row - column) * matmul->triangle > 0)
            continue;
        int64_t depth = matmul->is_sliced ? matmul->base_k : matmul->k;
        matmul->top = (int32_t)(row * matmul->base_m);
        matmul->left = (int32_t)(column * matmul->base_n);
        matmul->rows = MIN(matmul->base_m, matmul->m - matmul->top);
        matmul->columns = MIN(matmul->base_n, matmul->n - matmul->left);
        *out =
            (struct extent){matmul->top,     matmul->rows,  matmul->left,
                            matmul->columns, slice * depth, MIN(depth, matmul->k - slice * depth)};
        return true;
    }
    return false;
}

/* A range of rows or of columns, and how many the matrix has. */
struct side {
    int64_t first, count;
    int64_t all;
};

/* Checks the bytes of a factor that one tile uses. */
static struct factor read_factor(struct core *core, const struct belay_factor *given,
                                 struct side rows, struct side columns)
{
    const struct belay_operand *tensor = &given->tensor;
    require_memory(core, tensor, "operand", IN(GM) | IN(UB) | IN(L1), UB_BLOCK);
    bool by_columns = given->is_transposed && given->format != BELAY_FORMAT_VECTOR;
    bool in_fractals =
        given->format == BELAY_FORMAT_FRACTALS || memory_of(core, tensor) == MEMORY_L1;
    struct side lines = by_columns ? columns : rows, along = by_columns ? rows : columns;
    struct factor factor = in_fractals ? factor_in_fractals(tensor->type, lines.all, by_columns)
                                       : factor_in_lines(tensor->type, along.all, by_columns);
    int64_t width = factor_width(tensor->type), last = along.first + along.count - 1;
    int64_t runs = in_fractals ? last / width - along.first / width + 1 : lines.count;
    for (int64_t i = 0; i < runs; i++) {
        int64_t begin = in_fractals
                            ? factor_offset(&factor, lines.first, (along.first / width + i) * width)
                            : factor_offset(&factor, lines.first + i, along.first);
        int64_t size = in_fractals ? lines.count * UB_BLOCK
                                   : factor_offset(&factor, lines.first + i, last) - begin +
                                         MAX(1, tensor->bits / 8);
        const char *bytes = tensor_bytes(core, tensor, (uint64_t)begin, (uint64_t)size,
                                         BELAY_UNIT_MTE2, BELAY_READ);
        factor.bytes = (const char *)((uintptr_t)bytes - (uintptr_t)begin);
    }
    return factor;
}

static void start_from_bias(struct core *core, const struct belay_matmul *matmul, union sums *tile)
{
    size_t size = matmul->bias.bits / 8, count = (size_t)matmul->columns;
    const char *bias = tensor_bytes(core, &matmul->bias, (uint64_t)matmul->left * size,
                                    count * size, BELAY_UNIT_MTE2, BELAY_READ);
    convert(tile, dtype_of(sum_type(matmul)), bias, dtype_of(matmul->bias.type), (int64_t)count);
    for (size_t row = 1; row < (size_t)matmul->rows; row++)
        memcpy(&tile->reals[row * count], tile, count * sizeof(float));
}

static void compute(struct core *core, const struct belay_matmul *matmul, const struct extent *e,
                    union sums *tile, bool adds)
{
    /* An operand in a core's own memory has the single-core shape. */
    bool whole_a = matmul->a.tensor.is_global, whole_b = matmul->b.tensor.is_global;
    const struct factor a = read_factor(
        core, &matmul->a, (struct side){e->top, e->rows, whole_a ? matmul->whole_m : matmul->m},
        (struct side){e->first_term, e->terms, whole_a ? matmul->whole_ka : matmul->k});
    const struct factor b =
        read_factor(core, &matmul->b,
                    (struct side){e->first_term, e->terms, whole_b ? matmul->whole_kb : matmul->k},
                    (struct side){e->left, e->columns, whole_b ? matmul->whole_n : matmul->n});
    bool has_bias = matmul->bias.bits && !adds && e->first_term == 0;
    if (has_bias)
        start_from_bias(core, matmul, tile);
    multiply(core->cube, tile, &a, &b, e, adds || has_bias);
}

/* Where the latest tile goes in C, or with `is_sequential` where it goes by itself. */
static void place_tile(const struct belay_matmul *matmul, const struct belay_product_store *store,
                       struct output_plan *plan)
{
    uint64_t size = store->tensor.bits / 8;
    uint64_t rows = (uint64_t)(store->tensor.is_global ? matmul->whole_m : matmul->m);
    uint64_t pitch = (uint64_t)(matmul->whole_kc ? matmul->whole_kc : matmul->whole_n);
    if (store->is_sequential)
        pitch = (uint64_t)matmul->columns;
    if (store->is_sequential || matmul->splits_channels)
        rows = align_up(store->is_sequential ? (uint64_t)matmul->rows : rows, FRACTAL_ROWS);
    plan->all_columns = store->is_sequential ? pitch : (uint64_t)matmul->n;
    if (matmul->c_format == BELAY_FORMAT_FRACTALS) {
        plan->group = output_group(&store->tensor, matmul->splits_channels);
        plan->step = rows * plan->group * size;
    } else {
        plan->step =
            align_up(pitch * size, matmul->c_format == BELAY_FORMAT_ALIGNED_ROWS ? UB_BLOCK : 1);
    }
}

static void store_tile(struct core *core, const struct belay_matmul *matmul,
                       const struct belay_product_store *store, uint64_t start)
{
    const union sums *tile = tile_of(core, matmul, true);
    require_memory(core, &store->tensor, "result", IN(GM) | IN(UB) | IN(L1), UB_BLOCK);
    if (store->atomic > BELAY_ATOMIC_MIN)
        core_fault(core, "is given %u as its atomic mode, but the modes are 0 to 3", store->atomic);
    uint64_t parameters[MAX_OUTPUT_COLUMNS], size = store->tensor.bits / 8;
    size_t columns = (size_t)matmul->columns;
    struct output_plan plan = {
        .tensor = &store->tensor,
        .unit = memory_of(core, &store->tensor) == MEMORY_UB ? BELAY_UNIT_MTE2 : BELAY_UNIT_FIX,
        .atomic = store->atomic,
        .atomic_type = store->tensor.type,
        .sum_type = sum_type(matmul),
        .quantisation =
            quantisation_between(core, sum_type(matmul), store->tensor.type, matmul->scales.bits),
        .parameter = matmul->parameter,
        .start = start,
    };
    if (has_parameter_per_column(plan.quantisation))
        plan.parameters = memcpy(parameters,
                                 tensor_bytes(core, &matmul->scales, (uint64_t)matmul->left * 8,
                                              columns * 8, BELAY_UNIT_MTE2, BELAY_READ),
                                 columns * 8);
    place_tile(matmul, store, &plan);

    uint64_t top = store->is_sequential ? 0 : (uint64_t)matmul->top;
    uint64_t left = store->is_sequential ? 0 : (uint64_t)matmul->left,
             end = (left + columns) * size;
    bool pads = matmul->c_format == BELAY_FORMAT_ALIGNED_ROWS && !store->atomic &&
                end < plan.step && plan.step - end < UB_BLOCK;
    for (size_t row = 0; row < (size_t)matmul->rows; row++) {
        output_row(core, &plan, top + row, left, &tile->reals[row * columns], columns);
        if (pads)
            tensor_store(core, plan.tensor, start + (top + row) * plan.step + end,
                         (char[UB_BLOCK]){0}, plan.step - end, plan.unit, BELAY_ATOMIC_NONE,
                         BELAY_OPAQUE);
    }
}

static bool compute_next(struct core *core, struct belay_matmul *matmul, bool adds)
{
    struct extent extent;
    union sums *tile = tile_of(core, matmul, adds);
    if (!advance(matmul, &extent))
        return false;
    compute(core, matmul, &extent, tile, adds);
    return true;
}

bool belay_matmul_next(const struct belay_call *call, struct belay_matmul *matmul, bool adds)
{
    struct core *core = enter(call, matmul);
    return core && compute_next(core, matmul, adds);
}

void belay_matmul_store(const struct belay_call *call, const struct belay_matmul *matmul,
                        const struct belay_product_store *store)
{
    struct core *core = enter(call, matmul);
    if (core)
        store_tile(core, matmul, store, 0);
}

bool belay_matmul_next_into(const struct belay_call *call, struct belay_matmul *matmul, bool adds,
                            const struct belay_operand *c)
{
    struct core *core = enter(call, matmul);
    struct belay_operand bias = matmul->bias;
    if (adds)
        matmul->bias.bits = 0;
    bool has_tile = core && compute_next(core, matmul, false);
    matmul->bias = bias;
    if (!has_tile)
        return false;
    require_memory(core, c, "result", IN(L0C), SUM_FRACTAL);
    const float *tile = tile_of(core, matmul, true)->reals;
    size_t rows = align_up(matmul->rows, FRACTAL_ROWS), columns = (size_t)matmul->columns;
    void *sums = tensor_bytes(core, c, 0, rows * align_up(columns, FRACTAL_ROWS) * sizeof *tile,
                              BELAY_UNIT_M, BELAY_WRITE);
    store_sums(sums, tile, (size_t)matmul->rows, columns, adds, NULL,
               sum_type(matmul) == BELAY_FLOAT);
    return true;
}

static void compute_all(struct core *core, struct belay_matmul *matmul,
                        const struct belay_product_store *store, uint64_t start)
{
    uint64_t tile_size =
        (uint64_t)matmul->base_m * (uint64_t)matmul->base_n * store->tensor.bits / 8;
    for (matmul->next = 0; compute_next(core, matmul, false);) {
        store_tile(core, matmul, store, start);
        start += store->is_sequential ? tile_size : 0;
    }
}

void belay_matmul_all(const struct belay_call *call, struct belay_matmul *matmul,
                      const struct belay_product_store *store)
{
    struct core *core = enter(call, matmul);
    if (core)
        compute_all(core, matmul, store, 0);
}

static void skip_elements(struct belay_operand *tensor, int64_t count)
{
    uint64_t size = (uint64_t)count * tensor->bits / 8;
    tensor->data = (void *)((uintptr_t)tensor->data + size);
    tensor->room -= (uint32_t)MIN(size, tensor->room);
}

/* The elements from one matrix of a batch to the next, if they follow one another. */
static int64_t matrix_size(const struct belay_factor *factor, int64_t rows, int64_t columns)
{
    if (factor->format != BELAY_FORMAT_FRACTALS)
        return rows * columns;
    return (int64_t)(align_up(factor->is_transposed ? columns : rows, FRACTAL_ROWS) *
                     align_up(factor->is_transposed ? rows : columns,
                              factor_width(factor->tensor.type)));
}

void belay_matmul_batch(const struct belay_call *call, struct belay_matmul *matmul,
                        const struct belay_batch *batch, const struct belay_product_store *store)
{
    struct core *core = enter(call, matmul);
    if (!core)
        return;
    if (batch->adds)
        core_fault(core, "asks for a partial sum, which Belay does not run in a batch");
    int64_t count = MAX(batch->a_count, batch->b_count);
    if (!batch->a_count || !batch->b_count || count % MIN(batch->a_count, batch->b_count))
        core_fault(core, "has batches of %u and %u, but one must be a multiple of the other",
                   batch->a_count, batch->b_count);
    const struct belay_matmul kept = *matmul;
    int32_t m = kept.m, n = kept.n, k = kept.k;
    int64_t a_step = batch->a.step ? batch->a.step : matrix_size(&kept.a, m, k);
    int64_t b_step = batch->b.step ? batch->b.step : matrix_size(&kept.b, k, n);
    bool is_packed = !batch->c.step || store->is_sequential;
    matmul->whole_m = kept.a.is_transposed && batch->a.pitch ? (int32_t)batch->a.pitch : m;
    matmul->whole_ka = !kept.a.is_transposed && batch->a.pitch ? (int32_t)batch->a.pitch : k;
    matmul->whole_kb = kept.b.is_transposed && batch->b.pitch ? (int32_t)batch->b.pitch : k;
    matmul->whole_n = !kept.b.is_transposed && batch->b.pitch ? (int32_t)batch->b.pitch : n;
    matmul->whole_kc = !is_packed && batch->c.pitch ? (int32_t)batch->c.pitch : n;

    struct belay_product_store whole = *store;
    whole.is_sequential = false;
    uint64_t size = store->tensor.bits / 8;
    uint64_t row_size =
        align_up((uint64_t)n * size, kept.c_format == BELAY_FORMAT_FRACTALS ? FRACTAL_ROWS * size
                                     : kept.c_format == BELAY_FORMAT_ROWS   ? 1
                                                                            : UB_BLOCK);
    uint64_t c_step = is_packed ? (uint64_t)m * row_size : (uint64_t)batch->c.step * size;
    for (int64_t i = 0; i < count; i++) {
        matmul->a = kept.a;
        matmul->b = kept.b;
        matmul->bias = kept.bias;
        skip_elements(&matmul->a.tensor, i / (count / batch->a_count) * a_step);
        skip_elements(&matmul->b.tensor, i / (count / batch->b_count) * b_step);
        skip_elements(&matmul->bias, batch->shares_bias ? 0 : i * n);
        compute_all(core, matmul, &whole, (uint64_t)i * c_step);
    }
    *matmul = kept;
}
