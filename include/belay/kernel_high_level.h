/*
 * The C half of the calls that work on whole rows or matrices: sorting, transposes, and the
 * high-level library. What belay/kernel_library.h says about layouts holds here too.
 *
 * An operand that a call does not have is all zero. Counts and pitches are in elements.
 */
#ifndef BELAY_KERNEL_HIGH_LEVEL_H
#define BELAY_KERNEL_HIGH_LEVEL_H

#include "belay/kernel_library.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct belay_matrix {
    uint32_t rows, columns;
    uint32_t pitch; /* from the start of one row to that of the next */
};

/* A tensor, or if that is absent, one number that stands for every element. */
struct belay_coefficient {
    struct belay_operand tensor;
    float scalar;
};

/* Ends the kernel with a fault. `why` continues a sentence that names the call. */
__attribute__((noreturn)) void belay_refuse(const struct belay_call *call, const char *why);

/* Sorting. A record is a score and a 32-bit index in 8 bytes. */

/* As belay_sort32, but all the repeats make one list. */
void belay_sort(const struct belay_vector *vector);
/* From the records in `a`, the scores go to `dst` and the indices to `b`. */
void belay_split_records(const struct belay_vector *vector);

struct belay_merge {
    struct belay_operand dst, lists[4];
    uint16_t lengths[4];
    uint16_t valid; /* a bit for each list */
    bool stops_early;
    int32_t repeats;
};

void belay_merge_lists(const struct belay_call *call, const struct belay_merge *merge);
/* How many records the latest merge took from a list. */
uint16_t belay_merged_count(const struct belay_call *call, unsigned list);

struct belay_ranking {
    struct belay_operand values, indices, src, src_indices, finished;
    struct belay_matrix shape;
    int32_t k;
    bool is_largest, is_small;
};

void belay_top_k(const struct belay_call *call, const struct belay_ranking *top);

/* Layout. Each of these moves `a` to `dst`, and ignores the lanes. */

void belay_transpose(const struct belay_vector *vector, uint32_t matrices, uint32_t rows,
                     uint32_t columns);
/* `type` is a TransposeType from 1 to 7. `shape` is B, N, S and D, or for the last H and W. */
void belay_transpose_heads(const struct belay_vector *vector, unsigned type,
                           const uint32_t shape[4]);
/* Between NCDHW, whose extents `shape` gives, and NDC1HWC0 or FRACTAL_Z_3D. */
void belay_group_channels(const struct belay_vector *vector, const uint32_t shape[5],
                          bool is_fractal, bool undoes);
/* Each extent of `from` is 1, or that of the result. */
void belay_broadcast(const struct belay_vector *vector, const struct belay_matrix *from,
                     uint32_t rows, uint32_t columns);

/* Each row moves into one of `pitch`, after `left` copies of `scalar`. More are put at `right_at`.
 */
struct belay_padded_rows {
    struct belay_matrix from;
    uint32_t pitch, left, right_at, right;
};

void belay_pad_rows(const struct belay_vector *vector, const struct belay_padded_rows *padded);

struct belay_block_lists {
    const uint64_t *dst, *src; /* 16 addresses in UB */
    uint32_t element_size, repeats, dst_stride, src_stride;
    bool dst_high_half, src_high_half;
};

void belay_transpose_blocks(const struct belay_call *call, const struct belay_block_lists *lists);
void belay_read_addresses(const struct belay_call *call, const struct belay_operand *list,
                          uint64_t addresses[16]);

struct belay_slice {
    uint32_t first, last, gap, blocks, extent;
};

/* The slices of each side have `rank` entries, the innermost first. */
void belay_copy_slices(const struct belay_copy *copy, const struct belay_slice *dst,
                       const struct belay_slice *src, uint32_t rank);

/* Along rows and columns. */

enum belay_summary {
    BELAY_SUMMARY_SUM,
    BELAY_SUMMARY_MEAN,
    BELAY_SUMMARY_PRODUCT,
    BELAY_SUMMARY_MAX,
    BELAY_SUMMARY_MIN,
    BELAY_SUMMARY_ANY,
    BELAY_SUMMARY_ALL,
};

void belay_summarize(const struct belay_vector *vector, const struct belay_matrix *shape,
                     enum belay_summary summary, bool each_row);
/* `b`, if there is one, gets the last row of the result. */
void belay_running_sum(const struct belay_vector *vector, const struct belay_matrix *shape,
                       bool each_row);
/* `scalar` is the first element. */
void belay_progression(const struct belay_vector *vector, uint64_t step);
/* `b` is the mask. Where it is nonzero, or with `keeps_at_zero` zero, `dst` gets `a` times
 * `factor`, and elsewhere `scalar`. A pitch below the number of columns counts bytes of bits. */
void belay_keep_masked(const struct belay_vector *vector, const struct belay_matrix *mask,
                       bool keeps_at_zero, float factor);

/* Truth values, and pairs of tensors. These take the count form. */

enum belay_predicate {
    BELAY_BOTH,
    BELAY_EITHER,
    BELAY_ONLY_ONE,
    BELAY_IS_ZERO,
    BELAY_IS_NAN,
    BELAY_IS_INFINITE,
    BELAY_IS_FINITE,
};

void belay_test(const struct belay_vector *vector, enum belay_predicate predicate);
/* `a_scalar` stands in for an absent `a`, and `scalar` for an absent `b`. */
void belay_where(const struct belay_vector *vector, const struct belay_operand *takes_a,
                 uint64_t a_scalar);
void belay_interleave(const struct belay_vector *vector, const struct belay_operand *second_dst,
                      bool undoes);

/* Softmax. */

enum belay_softmax_kind {
    BELAY_SOFTMAX,
    BELAY_SOFTMAX_FROM_STATISTICS,
    BELAY_SOFTMAX_LOG,
    BELAY_SOFTMAX_FLASH, /* it updates if there is an `in_max`, and shifts if there is a `mean` */
    BELAY_SOFTMAX_GRADIENT,
    BELAY_SOFTMAX_GRADIENT_SUM,
};

struct belay_softmax {
    struct belay_matrix shape;
    uint32_t fractal_rows; /* in NZ format the stored rows, and otherwise 0 */
    bool has_packed_statistics;
    struct belay_operand dst, src, gradient;
    struct belay_operand sum, max, mean, decay;
    struct belay_operand in_sum, in_max, in_mean;
    uint32_t round;
    float alpha;
};

void belay_run_softmax(const struct belay_call *call, const struct belay_softmax *softmax,
                       enum belay_softmax_kind kind);
/* Fills each row of `dst` whose `max` has these bits. Returns whether there was one. */
bool belay_replace_rows(const struct belay_call *call, const struct belay_softmax *softmax,
                        uint32_t bits, float value);

/* Normalisation. */

enum belay_norm_kind {
    BELAY_NORM_RMS,
    BELAY_NORM_LAYER, /* with an `other`, of alpha * x + other */
    BELAY_NORM_FROM_STATISTICS,
    BELAY_NORM_GRADIENT,           /* `other` is the result's gradient */
    BELAY_NORM_PARAMETER_GRADIENT, /* likewise; it writes `gamma` and `beta` */
};

struct belay_norm {
    struct belay_matrix shape;
    float epsilon;
    struct belay_operand dst, x, gamma, beta;
    struct belay_operand mean, variance, rstd;
    struct belay_operand other, normalized;
    float alpha;
};

void belay_run_norm(const struct belay_call *call, const struct belay_norm *norm,
                    enum belay_norm_kind kind);

struct belay_welford {
    struct belay_operand mean, spread, in_mean, in_spread;
    uint32_t count;
    float reciprocal;
};

/* Elements from `count` up to `copied_end` pass through unchanged. */
void belay_welford_update(const struct belay_call *call, const struct belay_welford *welford,
                          const struct belay_operand *x, uint32_t copied_end);
/* Without `counts`, the first `head_length` parts are of `head` samples, and the rest of `tail`. */
void belay_welford_finish(const struct belay_call *call, const struct belay_welford *welford,
                          const struct belay_operand *counts, uint32_t head_length, uint32_t head,
                          uint32_t tail);

/* Quantisation. */

struct belay_scaling {
    struct belay_operand dst, src;
    struct belay_coefficient scale, offset;
};

/* The factors repeat every `period` elements. */
void belay_quantize(const struct belay_call *call, const struct belay_scaling *scaling,
                    uint32_t count, uint32_t period);
void belay_dequantize(const struct belay_call *call, const struct belay_scaling *scaling,
                      const struct belay_matrix *shape);
/* The source is k by n, or if transposed n by k, and each group of the k has its own factors. */
void belay_expand_weights(const struct belay_call *call, const struct belay_scaling *scaling,
                          uint32_t k, uint32_t n, uint32_t groups, bool is_transposed);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
