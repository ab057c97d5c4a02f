/* The inner loops of gemm.c, for one instruction set. gemm_template.h defines them. */
#pragma once

#include "tensor/gemm.h"

enum {
    /* A packed block of b fills half of a small L2 cache, and a strip of a a fifth of L1. */
    GEMM_BLOCK_DEPTH = 256,
    /* The lines of b that a thin product reads side by side. */
    GEMM_THIN_LINES = 4,
};

/* Up to GEMM_STRIP_ROWS rows of a. Spare pointers repeat a row. */
struct strip {
    const float *rows[GEMM_STRIP_ROWS];
    int64_t count, depth;
    int64_t step; /* from one element of a row to the next */
};

struct gemm_kernels {
    int64_t panel_columns;
    /* Lays a block of b out as panels, each of `panel_columns` and by rows. */
    void (*pack)(float *panels, const struct matrix *b);
    /* c = strip * panels, or c += that. */
    void (*multiply)(float *c, int64_t pitch, const struct strip *a, const float *panels,
                     int64_t columns, bool accumulate);
    /* c += a * b, where both lie in memory, and a is float32 and by rows. */
    void (*add_thin)(float *c, int64_t pitch, const struct matrix *a, const struct matrix *b);
};

extern const struct gemm_kernels gemm_portable, gemm_avx2, gemm_avx512;
