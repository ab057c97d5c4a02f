/*
 * The gradients of attention. The weights are computed again, from each row's statistics. One
 * thread takes a whole key head of a sequence, and so owns the sums for its keys and values.
 */
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "tensor/attention_tile.h"
#include "tensor/elements.h"
#include "tensor/softmax.h"
#include "tensor/sums.h"

struct backward_pass {
    const struct attention *attention;
    int64_t first_sequence;
    int64_t keys; /* of the longest sequence */
};

struct gradients {
    _Alignas(CACHE_LINE) float d_scores[TILE_ROWS * TILE_KEYS];
    float largest[TILE_ROWS], shares[TILE_ROWS]; /* weight = exp(score - largest) * share */
    float means[TILE_ROWS];                      /* of the weights' gradients, by weight */
    float *d_output, *output, *d_query, *d_key, *d_value;
};

static void load_rows(const struct attention_tile *tile, enum attention_operand operand,
                      int64_t size, float *out)
{
    elements_load(&tile->views[operand], tile->first_row * size, tile->rows * size, ACL_FLOAT, out);
}

static void start_rows(const struct attention_tile *tile, struct gradients *g)
{
    const struct attention *attention = tile->attention;
    const int64_t size = attention->value_size, sequence = tile->sequence - attention->sequences;
    load_rows(tile, OUTPUT, size, g->output);
    load_rows(tile, D_OUTPUT, size, g->d_output);
    load_rows(tile, ROW_LARGEST, 1, g->largest);
    load_rows(tile, ROW_SUM, 1, g->shares);
    memset(g->d_query, 0, tile->rows * attention->head_size * sizeof(float));
    for (int64_t row = 0; row < tile->rows; row++) {
        g->largest[row] = g->largest[row] == -INFINITY ? 0 : g->largest[row];
        g->shares[row] = g->shares[row] != 0 ? 1 / g->shares[row] : 0;
        g->means[row] =
            (float)floats_comoment(g->output + row * size, 0, g->d_output + row * size, 0, size);
        if (attention->d_sinks) {
            const int64_t head = tile_head(tile, row);
            attention->d_sinks[sequence * attention->heads + head] -=
                expf(attention->sinks[head] - g->largest[row]) * g->shares[row] * g->means[row];
        }
    }
}

SIMD_FUNCTION(through_softmax,
              (float *weights, float *gradients, int64_t count, float share, float mean),
              (weights, gradients, count, share, mean))
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++) {
        weights[i] *= share;
        gradients[i] = weights[i] * (gradients[i] - mean);
    }
}

/* Turns a row's scores into weights, and the gradients of those into gradients of the scores. */
static void differentiate_row(struct attention_tile *tile, struct gradients *g, int64_t row)
{
    const struct span seen = tile_adjust(tile, row);
    const int64_t count = seen.end - seen.begin;
    float *weights = tile->scores + row * tile->keys, *gradients = g->d_scores + row * tile->keys;
    floats_exp_shifted(weights + seen.begin, weights + seen.begin, g->largest[row], count);
    tile_drop(tile, row, seen, gradients);
    through_softmax(weights, gradients, tile->keys, g->shares[row], g->means[row]);
    tile_drop(tile, row, seen, weights);

    const struct view *d_shift = &tile->views[D_SHIFT];
    if (view_present(d_shift)) {
        const int64_t at = tile_position(tile, row, seen.begin);
        elements_load(d_shift, at, count, ACL_FLOAT, tile->line);
        floats_add(tile->line, gradients + seen.begin, tile->attention->shift_scale, count);
        elements_write(d_shift, at, count, ACL_FLOAT, tile->line);
    }
}

static void differentiate_rows(struct attention_tile *tile, struct gradients *g)
{
    const struct attention *attention = tile->attention;
    const int64_t rows = tile->rows, size = attention->head_size,
                  value_size = attention->value_size;
    const struct matrix d_output = matrix_dense(g->d_output, rows, value_size);
    start_rows(tile, g);
    while (tile_next_keys(tile)) {
        const struct matrix weights = matrix_dense(tile->scores, rows, tile->keys);
        const struct matrix d_scores = matrix_dense(g->d_scores, rows, tile->keys);
        gemm(g->d_scores, tile->keys, d_output, matrix_transpose(tile->value), false);
        for (int64_t row = 0; row < rows; row++)
            differentiate_row(tile, g, row);
        gemm(g->d_value + tile->first_key * value_size, value_size, matrix_transpose(weights),
             d_output, true);
        gemm(g->d_key + tile->first_key * size, size, matrix_transpose(d_scores), tile->query,
             true);
        gemm(g->d_query, size, d_scores, tile->key, true);
    }
    floats_scale(g->d_query, attention->scale, rows * size);
    elements_write(&tile->views[D_QUERY], tile->first_row * size, rows * size, ACL_FLOAT,
                   g->d_query);
}

static size_t scratch_size(const struct backward_pass *pass)
{
    const int64_t size = pass->attention->head_size, value_size = pass->attention->value_size;
    return tile_size(pass->attention) + sizeof(struct gradients) +
           (TILE_ROWS * (2 * value_size + size) + pass->keys * (size + value_size)) * sizeof(float);
}

static void differentiate_heads(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct backward_pass *pass = context;
    const struct attention *attention = pass->attention;
    const int64_t size = attention->head_size, value_size = attention->value_size;
    struct attention_tile *tile = scratch;
    struct gradients *g = (struct gradients *)((char *)scratch + tile_size(attention));
    g->d_output = (float *)(g + 1);
    g->output = g->d_output + TILE_ROWS * value_size;
    g->d_query = g->output + TILE_ROWS * value_size;
    g->d_key = g->d_query + TILE_ROWS * size;
    for (int64_t item = begin; item < end; item++) {
        tile_take_head(tile, attention, pass->first_sequence + item / attention->key_heads,
                       item % attention->key_heads);
        const int64_t keys = tile->sequence->keys;
        g->d_value = g->d_key + keys * size;
        memset(g->d_key, 0, keys * (size + value_size) * sizeof(float));
        for (int64_t first_row = 0; first_row < tile->all_rows; first_row += tile->rows) {
            tile_take_rows(tile, first_row);
            differentiate_rows(tile, g);
        }
        elements_write(&tile->views[D_KEY], 0, keys * size, ACL_FLOAT, g->d_key);
        elements_write(&tile->views[D_VALUE], 0, keys * value_size, ACL_FLOAT, g->d_value);
    }
}

void attention_backward(struct job *job, const struct attention *attention)
{
    struct backward_pass pass = {attention, 0, 0};
    int64_t queries = 0;
    for (int64_t i = 0; i < attention->count; i++) {
        pass.keys = max64(pass.keys, attention->sequences[i].keys);
        queries = max64(queries, attention->sequences[i].queries);
    }
    /* Sequences that may add to the same gradient of the shift take turns. */
    const bool in_turn = attention->count && view_present(&attention->sequences->views[D_SHIFT]);
    const int64_t together = in_turn ? 1 : attention->count;
    const int64_t cost =
        min64(queries, TILE_ROWS) * min64(pass.keys, TILE_KEYS) * attention->head_size;
    for (; pass.first_sequence < attention->count; pass.first_sequence += together)
        job_spread(job, together * attention->key_heads, cost, scratch_size(&pass),
                   differentiate_heads, &pass);
}
