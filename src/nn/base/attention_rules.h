/* What the attention operators share: layouts, lengths, masks, and the sequences that those give.
 */
#pragma once

#include "nn/base/plan.h"
#include "tensor/attention.h"

/* An operator's arguments, under common names. */
struct attention_call {
    const char *layout;
    int64_t heads, key_heads; /* with no `key_heads`, the key's shape tells */
    /* NULL or absent if not given. The ROW operands are [B, N, S, 1] or, if packed, [T, N, 1]. */
    const struct view *views[ATTENTION_OPERANDS];
    bool rows_by_head; /* packed ROW operands are dense, and each sequence's part is [N, S] */
    struct ints query_lengths, key_lengths, prefixes;
    int64_t sparse_mode, before, after, inner_precise;
    /* In training a shift may have one row, and the band limits a mask in sparse mode 0. */
    bool training;
    const struct view *block_table;
    int64_t block_size;
};

/* What a plan has found out. */
struct attention_shape {
    const struct attention_layout *layout, *output_layout, *key_layout;
    int64_t heads, key_heads, head_size, value_size;
    int64_t sequences, queries, keys; /* the last two are for the longest */
    int64_t scores;                   /* in all */
    struct view rows;                 /* the shape of the ROW operands */
    bool is_padded;                   /* some steps belong to no sequence */
};

/* Checks all but the ROW operands and D_SHIFT. */
struct attention_shape require_attention(struct plan *plan, const struct attention_call *call);

/*
 * For the job, which may fail here. The caller adds the scales, dropout and sinks. It clears the
 * steps of the results that belong to no sequence.
 */
struct attention attention_of(struct job *job, const struct attention_call *call,
                              const struct attention_shape *shape);
