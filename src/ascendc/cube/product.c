#include "ascendc/cube/product.h"

#include <string.h>

#include "ascendc/core/elements.h"
#include "base/simd.h"
#include "tensor/gemm.h"

/* No line is this long, so a reader's position splits into a line and a place on it. */
#define READER_PITCH (INT64_C(1) << 32)

enum {
    /* A float holds any sum of this many products of bytes exactly. */
    EXACT_TERMS = 1024,
};

static void read_nibbles(const struct factor *factor, int64_t line, int64_t along, int64_t count,
                         float *out)
{
    for (int64_t i = 0; i < count; i++) {
        uint8_t pair = (uint8_t)factor->bytes[factor_offset(factor, line, along + i)];
        bool is_high = (line * factor->line_step + along + i) % 2;
        out[i] = (float)(((pair >> 4 * is_high & 15) ^ 8) - 8);
    }
}

static void read_line(const void *source, int64_t first, int64_t count, float *out)
{
    const struct factor *factor = source;
    int64_t line = first / READER_PITCH, along = first % READER_PITCH;
    if (factor->type == BELAY_INT4) {
        read_nibbles(factor, line, along, count, out);
        return;
    }
    int64_t size = factor_bits(factor->type) / 8, step = factor->block_step * size;
    for (int64_t done = 0; done < count; done += CHUNK) {
        _Alignas(CACHE_LINE) char joined[CHUNK * sizeof(float) + UB_BLOCK];
        int64_t length = MIN(CHUNK, count - done);
        const char *in = factor->bytes + factor_offset(factor, line, along + done);
        if (step != UB_BLOCK) {
            int64_t skipped = (along + done) * size % UB_BLOCK;
            for (int64_t i = 0; i * UB_BLOCK < skipped + length * size; i++)
                memcpy(joined + i * UB_BLOCK, in - skipped + i * step, UB_BLOCK);
            in = joined + skipped;
        }
        convert(out + done, ACL_FLOAT, in, dtype_of(factor->type), length);
    }
}

static struct matrix as_matrix(const struct factor *factor)
{
    if (is_real(factor->type) && factor->block_step == factor_width(factor->type))
        return (struct matrix){.data = factor->bytes,
                               .pitch = factor->line_step,
                               .by_columns = factor->by_columns,
                               .dtype = dtype_of(factor->type)};
    return (struct matrix){
        .data = factor, .pitch = READER_PITCH, .by_columns = factor->by_columns, .read = read_line};
}

static void multiply_floats(float *out, const struct factor *a, const struct factor *b,
                            const struct extent *e, bool adds)
{
    gemm(out, e->columns, matrix_part(as_matrix(a), e->top, e->rows, e->first_term, e->terms),
         matrix_part(as_matrix(b), e->first_term, e->terms, e->left, e->columns), adds);
}

SIMD_FUNCTION(add_whole_floats, (uint32_t *sums, const float *part, size_t count),
              (sums, part, count))
{
    SIMD_LOOP
    for (size_t i = 0; i < count; i++)
        sums[i] += (uint32_t)(int32_t)part[i];
}

void multiply(struct cube *cube, union sums *sums, const struct factor *a, const struct factor *b,
              const struct extent *extent, bool adds)
{
    if (is_real(a->type)) {
        multiply_floats(sums->reals, a, b, extent, adds);
        return;
    }
    size_t count = (size_t)(extent->rows * extent->columns);
    if (!adds)
        memset(sums, 0, count * sizeof(int32_t));
    for (int64_t done = 0; done < extent->terms; done += EXACT_TERMS) {
        struct extent part = *extent;
        part.first_term += done;
        part.terms = MIN(EXACT_TERMS, extent->terms - done);
        multiply_floats(cube->part.reals, a, b, &part, false);
        add_whole_floats((uint32_t *)sums->integers, cube->part.reals, count);
    }
}

static inline void add_sums(void *out, const void *a, const void *b, size_t count, bool are_reals)
{
    if (are_reals) {
        SIMD_LOOP
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = ((const float *)a)[i] + ((const float *)b)[i];
    } else {
        SIMD_LOOP
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)out)[i] = ((const uint32_t *)a)[i] + ((const uint32_t *)b)[i];
    }
}

void store_sums(void *c, const void *sums, size_t rows, size_t columns, bool adds, const void *bias,
                bool are_reals)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column += FRACTAL_ROWS) {
            float *out = (float *)c + column * align_up(rows, FRACTAL_ROWS) + row * FRACTAL_ROWS;
            const float *in = (const float *)sums + row * columns + column;
            size_t count = MIN(FRACTAL_ROWS, columns - column);
            if (adds || bias)
                add_sums(out, in, adds ? out : (const float *)bias + column, count, are_reals);
            else
                memcpy(out, in, count * sizeof *in);
        }
}
