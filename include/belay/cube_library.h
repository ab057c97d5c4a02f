/*
 * The C half of Ascend C's cube library. belay/kernel_library.h explains the terms and the rules
 * for change. A fractal is 512 bytes: 16 rows of one block.
 *
 * The compiler driver takes a kernel that can reach a `belay_cube_` function to need a cube core.
 * On a vector core those functions do nothing, as on hardware.
 */
#ifndef BELAY_CUBE_LIBRARY_H
#define BELAY_CUBE_LIBRARY_H

#include "belay/kernel_library.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A call and its two tensors. Their memories decide which unit carries it out. */
struct belay_transfer {
    struct belay_call call;
    struct belay_operand dst, src;
};

/* Matrices that change between rows and fractals. The steps are in the units of the call made. */
struct belay_reshaping {
    uint32_t matrices, rows, columns;
    uint32_t plain_matrix_step, plain_pitch;
    uint32_t fractal_column_step, fractal_row_step, fractal_matrix_step;
};

void belay_copy_to_fractals(const struct belay_transfer *transfer,
                            const struct belay_reshaping *shape);
void belay_copy_from_fractals(const struct belay_transfer *transfer,
                              const struct belay_reshaping *shape);

void belay_cube_fill(const struct belay_transfer *transfer, uint32_t runs, uint32_t length,
                     uint32_t gap, uint64_t value);
void belay_fill_global(const struct belay_transfer *transfer, uint64_t count, uint64_t value);

/* Loads. */

struct belay_load {
    uint32_t first, repeats, src_step, dst_gap, dst_part_gap;
    bool backwards, transposes;
};

void belay_cube_load(const struct belay_transfer *transfer, const struct belay_load *load);
void belay_cube_load_squares(const struct belay_transfer *transfer, const struct belay_load *load);
void belay_cube_load_sparse(const struct belay_transfer *transfer,
                            const struct belay_operand *indices, const struct belay_load *load);

struct belay_image {
    uint16_t height, width;
    uint8_t left, right, top, bottom; /* padding */
};

struct belay_unfolding {
    uint32_t channels;
    uint32_t columns, rows, first_column, first_row; /* the window of the unfolded matrix */
    uint32_t stride_w, stride_h, filter_w, filter_h, dilation_w, dilation_h;
    bool transposes;
    bool second_image; /* which of the core's two descriptions applies */
};

void belay_cube_describe_image(const struct belay_call *call, bool second,
                               const struct belay_image *image);
void belay_cube_unfold(const struct belay_transfer *transfer, const struct belay_unfolding *how);

enum belay_cube_setting {
    BELAY_CUBE_PAD_VALUE,
    BELAY_CUBE_BOUNDARY,
    BELAY_CUBE_REPEAT,       /* the step, then the count from bit 16, and the mode from bit 24 */
    BELAY_CUBE_MATRICES,     /* the count, the source step and the destination step: 16 bits each */
    BELAY_CUBE_QUANTISATION, /* a Fixpipe parameter */
    BELAY_CUBE_SCALES,       /* the host's address of a table of them */
    BELAY_CUBE_CLEAR_UNIT_FLAGS,
    BELAY_CUBE_SETTINGS,
};

void belay_set_cube_mode(const struct belay_call *call, enum belay_cube_setting setting,
                         uint64_t value);

/* Multiplying and storing. */

struct belay_mmad {
    struct belay_call call;
    struct belay_operand c, a, b, bias; /* `bias` is all zero if there is none */
    uint32_t m, n, k;
    uint8_t unit_flag;
    bool starts_from_zero, starts_from_table, aligns_k, is_sparse;
};

void belay_cube_mmad(const struct belay_mmad *mmad);

/* The values of QuantMode_t. */
enum belay_quantisation {
    BELAY_KEEP,
    BELAY_FLOAT_TO_HALF,
    BELAY_FLOAT_TO_BFLOAT16,
    BELAY_INT_TO_HALF,
    BELAY_INT_TO_HALF_BY_COLUMN,
    BELAY_FLOAT_TO_BYTE,
    BELAY_FLOAT_TO_BYTE_BY_COLUMN,
    BELAY_INT_TO_BYTE,
    BELAY_INT_TO_BYTE_BY_COLUMN,
};

struct belay_fixpipe {
    struct belay_operand scales; /* all zero if there are none */
    uint32_t columns, rows, src_step, dst_step;
    uint32_t matrices, src_matrix_step, dst_matrix_step;
    uint32_t quantisation; /* enum belay_quantisation */
    uint64_t parameter;
    uint8_t unit_flag;
    bool relu, row_major, splits_channels;
    bool uses_modes; /* the core's settings replace `scales`, `parameter` and the matrices */
};

void belay_cube_fixpipe(const struct belay_transfer *transfer, const struct belay_fixpipe *how);

/* Flags between cores. */

void belay_cross_set(const struct belay_call *call, unsigned mode, unsigned unit, unsigned id);
void belay_cross_wait(const struct belay_call *call, unsigned id);

/* The Matmul object. */

enum belay_format {
    BELAY_FORMAT_ROWS,
    BELAY_FORMAT_FRACTALS,
    BELAY_FORMAT_ALIGNED_ROWS,
    BELAY_FORMAT_VECTOR,
};

/* Where one matrix of a batch lies: `step` elements after the last. 0 keeps the usual value. */
struct belay_batching {
    int64_t step, pitch;
};

struct belay_factor {
    struct belay_operand tensor;
    uint8_t format; /* enum belay_format */
    bool is_transposed;
};

struct belay_matmul {
    /* From the object's type. */
    bool is_served; /* vector cores make the calls, and otherwise a cube core */
    bool is_shared; /* a block's vector cores both call, and the first counts */
    bool is_sliced; /* each tile covers one slice of k */
    bool splits_channels;
    int8_t triangle;  /* 1 keeps the upper tiles, and -1 the lower */
    uint8_t c_format; /* enum belay_format */

    /* From the tiling, and the calls that change it. */
    int32_t whole_m, whole_n, whole_ka, whole_kb, whole_kc;
    int32_t m, n, k;
    int32_t base_m, base_n, base_k;
    int32_t step_m, step_n;
    bool goes_across;

    struct belay_factor a, b;
    struct belay_operand bias, scales; /* all zero if there are none */
    uint64_t parameter;

    /* The iteration. */
    int64_t next;                     /* the number of the next tile to try */
    int32_t top, left, rows, columns; /* of the latest */
};

/* Where results go. */
struct belay_product_store {
    struct belay_operand tensor;
    uint8_t atomic; /* enum belay_atomic_operation */
    bool is_sequential;
};

struct belay_batch {
    uint32_t a_count, b_count;
    struct belay_batching a, b, c;
    bool shares_bias, adds;
};

void belay_matmul_serve(const struct belay_call *call, const void *workspace);
void belay_cube_open_matmul(const struct belay_call *call);
bool belay_matmul_next(const struct belay_call *call, struct belay_matmul *matmul, bool adds);
void belay_matmul_store(const struct belay_call *call, const struct belay_matmul *matmul,
                        const struct belay_product_store *store);
/* Computes the next tile in the caller's L0C. */
bool belay_matmul_next_into(const struct belay_call *call, struct belay_matmul *matmul, bool adds,
                            const struct belay_operand *c);
void belay_matmul_all(const struct belay_call *call, struct belay_matmul *matmul,
                      const struct belay_product_store *store);
void belay_matmul_batch(const struct belay_call *call, struct belay_matmul *matmul,
                        const struct belay_batch *batch, const struct belay_product_store *store);

/* Tiling, for host code. */

/* One axis of a product. A size below 1 is left to the planner. */
struct belay_axis_request {
    int32_t size, share, base;
    int32_t alignment, least_share, most_share;
};

struct belay_plan_request {
    struct belay_axis_request m, n, k;
    int32_t cores;
    int32_t a_bits, b_bits;
    uint64_t l0a_size, l0b_size, l0c_size;
};

struct belay_plan {
    int32_t cores;
    int32_t share_m, share_n, share_k;
    int32_t base_m, base_n, base_k;
    int32_t a_buffers, b_buffers;
};

/* Returns NULL, or why no plan meets the request. */
const char *belay_plan_matmul(const struct belay_plan_request *request, struct belay_plan *plan);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
