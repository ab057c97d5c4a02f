#include "tensor/product.h"

#include "base/simd.h"
#include "base/vmath.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/gemm.h"

enum {
    /* Large enough that converting and packing a tile costs little beside multiplying it. */
    TILE = 1024,
    TILE_DEPTH = 512,
    /* Tiles shrink, down to this size, until every worker has one. */
    MIN_TILE = 96,
    /* With so few rows, the cost is that of reading b, which then goes straight to dot products. */
    THIN_ROWS = 4,
    THIN_TILE = 128,
};

struct product_pass {
    struct product product;
    int64_t m, n, k;
    int64_t tile_m, tile_n, tile_k;
    int64_t tiles_m, tiles_n;
};

/* One piece of work: the rows of a and the columns of b that make a tile of c. */
struct tile {
    struct view a, b, c;
    int64_t first_column;
};

static struct tile find_tile(const struct product_pass *pass, int64_t item)
{
    const int64_t column = item % pass->tiles_n * pass->tile_n;
    const int64_t row = item / pass->tiles_n % pass->tiles_m * pass->tile_m;
    const int64_t batch = item / pass->tiles_n / pass->tiles_m;
    const int64_t rows = min64(pass->tile_m, pass->m - row);
    const int64_t columns = min64(pass->tile_n, pass->n - column);
    const struct view c = view_narrow(view_inner(pass->product.c, 2, batch), 0, row, rows);
    return (struct tile){
        .a = view_narrow(view_inner(pass->product.a, 2, batch), 0, row, rows),
        .b = view_narrow(view_inner(pass->product.b, 2, batch), 1, column, columns),
        .c = view_narrow(c, 1, column, columns),
        .first_column = column,
    };
}

SIMD_FUNCTION(scale_groups,
              (float *values, int64_t count, int64_t skipped, int64_t group, const float *scales,
               const float *offsets),
              (values, count, skipped, group, scales, offsets))
{
    for (int64_t g = 0, start = 0; start < count; g++) {
        const int64_t end = min64(count, (g + 1) * group - skipped);
        const float scale = scales[g], offset = offsets ? offsets[g] : 0;
        SIMD_LOOP
        for (int64_t i = start; i < end; i++)
            values[i] = (values[i] + offset) * scale;
        start = end;
    }
}

/*
 * Turns the integers of rows [first, first + count) of a column of b into weights. The pass holds
 * the scale and the offset transposed. `scratch` has room for 2 * count floats.
 */
static void dequantize(const struct product *product, float *values, int64_t column, int64_t first,
                       int64_t count, float *scratch)
{
    const int64_t first_group = first / product->group;
    const int64_t groups = (first + count - 1) / product->group - first_group + 1;
    const int64_t at = column * product->scale.dims[1] + first_group;
    float *scales = scratch, *offsets = view_present(&product->offset) ? scratch + count : NULL;
    elements_load(&product->scale, at, groups, ACL_FLOAT, scales);
    if (offsets)
        elements_load(&product->offset, at, groups, ACL_FLOAT, offsets);
    scale_groups(values, count, first % product->group, product->group, scales, offsets);
}

static void multiply_thin_tiles(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct product_pass *pass = context;
    const int64_t m = pass->m, k = pass->k;
    float *results = scratch, *a_buffer = results + m * THIN_TILE, *weights = a_buffer + m * k;
    for (int64_t item = begin; item < end; item++) {
        const struct tile tile = find_tile(pass, item);
        const struct view a_view = view_compact(tile.a), b = view_transpose(tile.b);
        const float *a = elements_read(&a_view, 0, m * k, ACL_FLOAT, a_buffer);
        const int64_t columns = b.dims[0];
        for (int64_t column = 0; column < columns; column++) {
            const uint16_t *halves = elements_in_place(&b, column * k, k, ACL_FLOAT16, NULL);
            const float *floats =
                halves ? NULL : elements_read(&b, column * k, k, ACL_FLOAT, weights);
            if (pass->product.group)
                dequantize(&pass->product, weights, tile.first_column + column, 0, k, weights + k);
            for (int64_t row = 0; row < m; row++)
                results[row * columns + column] = halves ? vmath_dot_f16(a + row * k, halves, k)
                                                         : vmath_dot(a + row * k, floats, k);
        }
        elements_write(&tile.c, 0, m * columns, ACL_FLOAT, results);
    }
}

/* Rows [first, first + count) of a tile's b. `buffer` has room for two more columns. */
static struct matrix read_weights(const struct product *product, const struct tile *tile,
                                  int64_t first, int64_t count, float *buffer)
{
    const struct view panel = view_narrow(tile->b, 0, first, count);
    if (!product->group)
        return matrix_read(panel, buffer);
    const struct view by_columns = view_transpose(panel);
    const int64_t columns = panel.dims[1];
    elements_load(&by_columns, 0, columns * count, ACL_FLOAT, buffer);
    for (int64_t column = 0; column < columns; column++)
        dequantize(product, buffer + column * count, tile->first_column + column, first, count,
                   buffer + columns * count);
    return (struct matrix){buffer, count, columns, count, true};
}

static void multiply_tiles(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct product_pass *pass = context;
    float *c_buffer = scratch, *a_buffer = c_buffer + pass->tile_m * pass->tile_n;
    float *b_buffer = a_buffer + pass->tile_m * pass->tile_k;
    for (int64_t item = begin; item < end; item++) {
        const struct tile tile = find_tile(pass, item);
        const int64_t rows = tile.c.dims[0], columns = tile.c.dims[1];
        float *c = tile.c.strides[0] >= columns
                       ? elements_in_place(&tile.c, 0, columns, ACL_FLOAT, c_buffer)
                       : c_buffer;
        for (int64_t first = 0; first < pass->k; first += pass->tile_k) {
            const int64_t count = min64(pass->tile_k, pass->k - first);
            gemm(c, c == c_buffer ? columns : tile.c.strides[0],
                 matrix_read(view_narrow(tile.a, 1, first, count), a_buffer),
                 read_weights(&pass->product, &tile, first, count, b_buffer), first > 0);
        }
        if (c == c_buffer)
            elements_write(&tile.c, 0, rows * columns, ACL_FLOAT, c);
    }
}

static void choose_tiles(struct product_pass *pass, int64_t batches, bool thin, int64_t workers)
{
    int64_t down = divide_up(pass->m, TILE), across = divide_up(pass->n, thin ? THIN_TILE : TILE);
    /* A few tiles should divide evenly among the workers; among many, one more hardly counts. */
    while (batches * down * across % workers && batches * down * across < 4 * workers) {
        const int64_t height = pass->m / (down + 1), width = pass->n / (across + 1);
        if (max64(height, width) < MIN_TILE)
            break;
        *(height > width ? &down : &across) += 1;
    }
    pass->tile_m = divide_up(pass->m, down);
    pass->tile_n = divide_up(pass->n, across);
    pass->tile_k = divide_up(pass->k, divide_up(pass->k, TILE_DEPTH));
    pass->tiles_m = divide_up(pass->m, pass->tile_m);
    pass->tiles_n = divide_up(pass->n, pass->tile_n);
}

void product_run(struct job *job, struct product product)
{
    product.a = view_broadcast(product.a, &product.c, 2);
    product.b = view_broadcast(product.b, &product.c, 2);
    if (product.group) {
        product.scale = view_transpose(product.scale);
        product.offset = view_transpose(product.offset);
    } else if (view_dim(&product.c, -1) <= THIN_ROWS && view_dim(&product.c, -2) > THIN_ROWS) {
        /* Make the thin side the left one: transpose the whole equation. */
        product = (struct product){.a = view_transpose(product.b),
                                   .b = view_transpose(product.a),
                                   .c = view_transpose(product.c)};
    }
    struct product_pass pass = {.product = product,
                                .m = view_dim(&product.c, -2),
                                .n = view_dim(&product.c, -1),
                                .k = view_dim(&product.a, -1)};
    if (!pass.k) {
        copy_fill(job, product.c, SCALAR_ZERO);
        return;
    }
    const int64_t batches = view_count_axes(&product.c, 0, product.c.rank - 2);
    const bool thin = pass.m <= THIN_ROWS && product.b.strides[product.b.rank - 2] == 1;
    choose_tiles(&pass, batches, thin, job->threads);

    const int64_t scratch =
        thin ? pass.m * THIN_TILE + (pass.m + 3) * pass.k
             : pass.tile_m * pass.tile_n + (pass.tile_m + pass.tile_n + 2) * pass.tile_k;
    job_spread(job, batches * pass.tiles_m * pass.tiles_n,
               divide_up(pass.tile_m, THIN_ROWS) * pass.tile_n * min64(pass.k, INT32_MAX),
               scratch * sizeof(float), thin ? multiply_thin_tiles : multiply_tiles, &pass);
}
