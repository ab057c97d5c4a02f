/* The product that Mmad and Matmul share, of factors in rows or in fractals. */
#pragma once

#include "ascendc/cube/memories.h"

/*
 * A matrix as lines, which are its rows or, if `by_columns`, its columns. Lines come in bands of
 * 16, and are cut into blocks. The steps count elements.
 */
struct factor {
    const char *bytes;
    enum belay_type type;
    int64_t band_step, line_step, block_step;
    bool by_columns;
};

static inline uint32_t factor_bits(enum belay_type type)
{
    return type == BELAY_INT4 ? 4 : type == BELAY_INT8 ? 8 : type == BELAY_FLOAT ? 32 : 16;
}

static inline int64_t factor_width(enum belay_type type)
{
    return 8 * UB_BLOCK / factor_bits(type);
}

/* The byte that holds an element. */
static inline int64_t factor_offset(const struct factor *factor, int64_t line, int64_t along)
{
    int64_t width = factor_width(factor->type);
    return (line / FRACTAL_ROWS * factor->band_step + line % FRACTAL_ROWS * factor->line_step +
            along / width * factor->block_step + along % width) *
           factor_bits(factor->type) / 8;
}

/* Plain lines, `pitch` apart. */
static inline struct factor factor_in_lines(enum belay_type type, int64_t pitch, bool by_columns)
{
    return (struct factor){NULL, type, FRACTAL_ROWS * pitch, pitch, factor_width(type), by_columns};
}

/* NZ, or by columns ZN: the first block of every line, then the second of each. */
static inline struct factor factor_in_fractals(enum belay_type type, int64_t lines, bool by_columns)
{
    int64_t width = factor_width(type);
    return (struct factor){NULL,
                           type,
                           FRACTAL_ROWS * width,
                           width,
                           (int64_t)align_up(lines, FRACTAL_ROWS) * width,
                           by_columns};
}

/* The part of a product to compute. */
struct extent {
    int64_t top, rows, left, columns, first_term, terms;
};

/* Sets the sums, or adds to them. Their rows are `columns` apart, and they are integers if the
 * factors are. It uses the cube's `part` as scratch. */
void multiply(struct cube *cube, union sums *sums, const struct factor *a, const struct factor *b,
              const struct extent *extent, bool adds);

/* Puts rows of sums into L0C's layout. They add to what is there, or to a row of `bias`, or
 * neither. */
void store_sums(void *c, const void *sums, size_t rows, size_t columns, bool adds, const void *bias,
                bool are_reals);
