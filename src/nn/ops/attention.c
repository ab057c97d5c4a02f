/*
 * Attention, a block of keys at a time with a running softmax, so that the whole matrix of scores
 * never exists. The heads that share a key head are taken together, as further rows of queries.
 */
#include "operators/attention.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "tensor/elements.h"
#include "tensor/gemm.h"
#include "tensor/softmax.h"

enum {
    ROW_BLOCK = 128,
    KEY_BLOCK = 256,
    MAX_HEAD_SIZE = 512,
};

enum attention_operand {
    QUERY,
    KEY,
    VALUE,
    SHIFT,
    MASK,
    OUTPUT,
    LOG_SUM,
    OPERANDS
};

enum layout {
    BSH,
    BSND,
    BNSD,
    LAYOUTS
};

struct attention {
    enum layout layout;
    int64_t heads, key_heads;
    float scale;
    struct ints query_lengths, key_lengths;
    struct view views[OPERANDS];
};

/* How many queries and keys count, in one batch. */
struct lengths {
    int64_t queries, keys;
};

static struct attention attention_of(const struct attention_arguments *a, enum layout layout)
{
    return (struct attention){layout,
                              a->numHeads,
                              a->numKeyValueHeads ? a->numKeyValueHeads : a->numHeads,
                              (float)a->scaleValue,
                              a->actualSeqLengths,
                              a->actualSeqLengthsKv,
                              {*a->query, a->key.values[0], a->value.values[0], *a->pseShift,
                               *a->attenMask, *a->attentionOut, *a->softmaxLse}};
}

static int64_t length_of(struct ints lengths, int64_t batch, int64_t whole)
{
    return lengths.count ? lengths.values[batch % lengths.count] : whole;
}

static struct lengths lengths_of(const struct attention *attention, int64_t batch)
{
    const int axis = attention->layout == BNSD ? 2 : 1;
    return (struct lengths){
        length_of(attention->query_lengths, batch, attention->views[QUERY].dims[axis]),
        length_of(attention->key_lengths, batch, attention->views[KEY].dims[axis])};
}

/* As [B, N, S, D]. */
static struct view by_heads(struct view view, enum layout layout, int64_t heads)
{
    if (layout == BSH)
        view = view_split(view, 2, heads);
    return layout == BNSD ? view : view_move(view, 2, 1);
}

/* With one query, the rows of a mask of rank 2 are batches. */
static struct view with_query_axis(struct view view, const struct view *scores)
{
    return view.rank == 2 && scores->dims[2] == 1 ? view_insert(view, 1, 1) : view;
}

/* A shift or a mask as [B, N, Sq, Skv]. It may have come larger, and a mask with fewer axes. */
static struct view by_scores(struct view view, const struct view *scores)
{
    view = with_query_axis(view, scores);
    if (view.rank == 3)
        view = view_insert(view, 1, 1);
    if (view.rank >= 2) {
        view = view_narrow(view, view.rank - 2, 0, min64(view_dim(&view, -2), scores->dims[2]));
        view = view_narrow(view, view.rank - 1, 0, scores->dims[3]);
    }
    return view_broadcast(view, scores, 0);
}

struct attention_pass {
    const struct attention *attention;
    /* [B, key head, S, D] for keys and values; the others have the heads of a group after that. */
    struct view views[OPERANDS];
    int64_t rows, blocks; /* for one key head */
    int64_t head_size, value_size;
};

/* One piece of work, and its scratch memory. */
struct block {
    struct view views[OPERANDS]; /* for one key head */
    struct lengths lengths;
    int64_t first_row, rows;
    float *queries, *panel, *scores, *results, *line;
    struct running {
        float largest;
        double sum; /* of exp(score - largest) */
    } *running;
};

static void adjust_scores(const struct attention_pass *pass, const struct block *block, int64_t row,
                          int64_t first_key, int64_t count, float *scores)
{
    const int64_t at = (block->first_row + row) * block->views[KEY].dims[0] + first_key;
    floats_scale(scores, pass->attention->scale, count);
    if (view_present(&block->views[SHIFT])) {
        const float *shift = elements_read(&block->views[SHIFT], at, count, ACL_FLOAT, block->line);
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            scores[i] += shift[i];
    }
    if (view_present(&block->views[MASK])) {
        const struct view *mask = &block->views[MASK];
        const uint8_t *excluded = elements_read(mask, at, count, mask->dtype, block->line);
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            scores[i] = excluded[i] ? -INFINITY : scores[i];
    }
}

/* Turns scores into weights, and rescales what the row has gathered to match them. */
static void weigh_scores(struct running *running, float *scores, int64_t count, float *result,
                         int64_t size)
{
    const float largest = fmaxf(running->largest, floats_max(scores, count));
    const float shift = largest == -INFINITY ? 0 : largest;
    const float decay = expf(running->largest - shift);
    running->sum = running->sum * decay + floats_exp_shifted(scores, scores, shift, count);
    running->largest = largest;
    floats_scale(result, decay, size);
}

static void attend(const struct attention_pass *pass, const struct block *block)
{
    const int64_t rows = block->rows, size = pass->value_size;
    const float *queries = elements_read(&block->views[QUERY], block->first_row * pass->head_size,
                                         rows * pass->head_size, ACL_FLOAT, block->queries);
    memset(block->results, 0, rows * size * sizeof(float));
    for (int64_t row = 0; row < rows; row++)
        block->running[row] = (struct running){-INFINITY, 0};

    for (int64_t first = 0; first < block->lengths.keys; first += KEY_BLOCK) {
        const int64_t count = min64(KEY_BLOCK, block->lengths.keys - first);
        const struct view keys = view_transpose(view_narrow(block->views[KEY], 0, first, count));
        gemm(block->scores, count, matrix_dense(queries, rows, pass->head_size),
             matrix_read(keys, block->panel), false);
        for (int64_t row = 0; row < rows; row++) {
            float *scores = block->scores + row * count;
            adjust_scores(pass, block, row, first, count, scores);
            weigh_scores(&block->running[row], scores, count, block->results + row * size, size);
        }
        gemm(block->results, size, matrix_dense(block->scores, rows, count),
             matrix_read(view_narrow(block->views[VALUE], 0, first, count), block->panel), true);
    }
}

static void write_results(const struct attention_pass *pass, const struct block *block)
{
    const int64_t size = pass->value_size, queries = block->views[QUERY].dims[1];
    for (int64_t row = 0; row < block->rows; row++) {
        const struct running running = block->running[row];
        const bool attends =
            running.sum != 0 && (block->first_row + row) % queries < block->lengths.queries;
        if (attends)
            floats_scale(block->results + row * size, (float)(1 / running.sum), size);
        else
            memset(block->results + row * size, 0, size * sizeof(float));
        block->line[row] = attends ? running.largest + (float)log(running.sum) : -INFINITY;
    }
    elements_write(&block->views[OUTPUT], block->first_row * size, block->rows * size, ACL_FLOAT,
                   block->results);
    if (view_present(&block->views[LOG_SUM]))
        elements_write(&block->views[LOG_SUM], block->first_row, block->rows, ACL_FLOAT,
                       block->line);
}

static size_t scratch_size(int64_t width)
{
    return ROW_BLOCK * sizeof(struct running) +
           ((2 * ROW_BLOCK + KEY_BLOCK) * width + (ROW_BLOCK + 1) * KEY_BLOCK) * sizeof(float);
}

static void attend_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct attention_pass *pass = context;
    const int64_t width = max64(pass->head_size, pass->value_size);
    struct block block = {.running = scratch};
    block.line = (float *)(block.running + ROW_BLOCK);
    block.scores = block.line + KEY_BLOCK;
    block.queries = block.scores + ROW_BLOCK * KEY_BLOCK;
    block.results = block.queries + ROW_BLOCK * width;
    block.panel = block.results + ROW_BLOCK * width;
    for (int64_t item = begin; item < end; item++) {
        const int64_t head = item / pass->blocks;
        for (int i = 0; i < OPERANDS; i++)
            block.views[i] = view_inner(pass->views[i], pass->views[i].rank - 2, head);
        block.lengths = lengths_of(pass->attention, head / pass->attention->key_heads);
        block.first_row = item % pass->blocks * ROW_BLOCK;
        block.rows = min64(ROW_BLOCK, pass->rows - block.first_row);
        attend(pass, &block);
        write_results(pass, &block);
    }
}

/* Reports the part of each input that lies within the sequences. */
static void touch_inputs(struct job *job, const struct attention *attention,
                         const struct view views[OPERANDS])
{
    for (int64_t batch = 0; batch < views[QUERY].dims[0]; batch++) {
        const struct lengths lengths = lengths_of(attention, batch);
        for (int i = QUERY; i <= MASK; i++) {
            struct view part = view_select(views[i], 0, batch);
            part = view_narrow(part, 1, 0, i == KEY || i == VALUE ? lengths.keys : lengths.queries);
            if (i == SHIFT || i == MASK)
                part = view_narrow(part, 2, 0, lengths.keys);
            job_touch(job, &part, TOUCH_READ);
        }
    }
}

static void run_attention(struct job *job)
{
    const struct attention given = attention_of(job->arguments, *(const enum layout *)job->state);
    const struct attention *attention = &given;
    struct attention_pass pass = {.attention = attention};
    struct view *views = pass.views;
    for (int i = 0; i < OPERANDS; i++) {
        views[i] = attention->views[i];
        if (i <= VALUE || i == OUTPUT)
            views[i] = by_heads(views[i], attention->layout,
                                i == KEY || i == VALUE ? attention->key_heads : attention->heads);
    }
    const int64_t batches = views[QUERY].dims[0], queries = views[QUERY].dims[2];
    const struct view scores = SHAPE(batches, attention->heads, queries, views[KEY].dims[2]);
    views[SHIFT] = by_scores(views[SHIFT], &scores);
    views[MASK] = by_scores(views[MASK], &scores);
    views[LOG_SUM] =
        view_broadcast(views[LOG_SUM], &SHAPE(batches, attention->heads, queries, 1), 0);
    if (job->observer)
        touch_inputs(job, attention, views);

    pass.head_size = views[KEY].dims[3];
    pass.value_size = views[VALUE].dims[3];
    pass.rows = attention->heads / attention->key_heads * queries;
    pass.blocks = divide_up(pass.rows, ROW_BLOCK);
    for (int i = 0; i < OPERANDS; i++) {
        if (i != KEY && i != VALUE)
            views[i] = view_split(views[i], 1, attention->key_heads);
    }
    job_spread(job, batches * attention->key_heads * pass.blocks,
               min64(pass.rows, ROW_BLOCK) * min64(scores.dims[3] + 1, INT32_MAX) * pass.head_size,
               scratch_size(max64(pass.head_size, pass.value_size)), attend_blocks, &pass);
}

/* Planning. */

static enum layout require_layout(struct plan *plan, const char *inputLayout)
{
    static const char *const names[LAYOUTS] = {[BSH] = "BSH", [BSND] = "BSND", [BNSD] = "BNSD"};
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        if (!strcmp(inputLayout, names[layout]))
            return layout;
    }
    plan_refuse(plan, "inputLayout is \"%.20s\", but only BSH, BSND and BNSD are implemented",
                inputLayout);
    return BSH;
}

static bool require_one_member(struct plan *plan, struct tensors list)
{
    return REQUIRE(plan, list.count == 1,
                   "%s has %" PRId64 " members, but only a list of one is implemented", list.name,
                   list.count);
}

static struct view require_heads(struct plan *plan, const struct view *view, enum layout layout,
                                 int64_t heads)
{
    const int rank = layout == BSH ? 3 : 4;
    const int64_t size = view_dim(view, layout == BNSD ? 1 : 2);
    if (!require_rank(plan, view, rank, rank) ||
        !REQUIRE(plan, layout == BSH ? size % heads == 0 : size == heads,
                 "%s has shape %s, which does not hold %" PRId64 " heads", view->name,
                 view_shape_text(view).text, heads))
        return *view;
    const struct view arranged = by_heads(*view, layout, heads);
    REQUIRE(plan, arranged.dims[3] >= 1 && arranged.dims[3] <= MAX_HEAD_SIZE,
            "the heads of %s have size %" PRId64 ", but must have size 1 to %d", view->name,
            arranged.dims[3], MAX_HEAD_SIZE);
    return arranged;
}

static void require_cover(struct plan *plan, const struct view *view, const struct view *scores,
                          bool is_mask)
{
    if (!view_present(view) || !require_rank(plan, view, is_mask ? 2 : 4, 4))
        return;
    const struct view shape = with_query_axis(*view, scores);
    const int64_t batches = shape.rank > 2 ? shape.dims[0] : 1;
    const int64_t heads = view->rank > 3 ? view->dims[1] : 1;
    REQUIRE(plan,
            (batches == 1 || batches == scores->dims[0]) &&
                (heads == scores->dims[1] || (is_mask && heads == 1)) &&
                view_dim(&shape, -2) >= scores->dims[2] && view_dim(view, -1) >= scores->dims[3],
            "%s has shape %s, which does not cover the scores, of shape %s", view->name,
            view_shape_text(view).text, view_shape_text(scores).text);
}

/* Checks the operands against each other. Returns the shape of the scores. */
static struct view require_shapes(struct plan *plan, const struct attention *attention,
                                  const struct view views[OPERANDS])
{
    const enum layout layout = attention->layout;
    const struct view q = require_heads(plan, &views[QUERY], layout, attention->heads);
    const struct view k = require_heads(plan, &views[KEY], layout, attention->key_heads);
    const struct view v = require_heads(plan, &views[VALUE], layout, attention->key_heads);
    const struct view out = require_heads(plan, &views[OUTPUT], layout, attention->heads);
    const struct view scores = SHAPE(q.dims[0], q.dims[1], q.dims[2], k.dims[2]);
    REQUIRE(plan,
            k.dims[0] == q.dims[0] && k.dims[3] == q.dims[3] && v.dims[0] == q.dims[0] &&
                v.dims[2] == k.dims[2] &&
                view_same_shape(&out, &SHAPE(q.dims[0], q.dims[1], q.dims[2], v.dims[3])),
            "the shapes of query %s, key %s, value %s and attentionOut %s do not agree",
            view_shape_text(&views[QUERY]).text, view_shape_text(&views[KEY]).text,
            view_shape_text(&views[VALUE]).text, view_shape_text(&views[OUTPUT]).text);
    require_cover(plan, &views[SHIFT], &scores, false);
    require_cover(plan, &views[MASK], &scores, true);
    require_shape(plan, &views[LOG_SUM], &SHAPE(q.dims[0], q.dims[1], q.dims[2], 1));
    return scores;
}

static void require_lengths(struct plan *plan, struct ints lengths, int64_t batches, int64_t most)
{
    REQUIRE(plan, lengths.count <= 1 || lengths.count >= batches,
            "%s has %" PRId64 " values for %" PRId64 " batches", lengths.name, lengths.count,
            batches);
    require_ints_within(plan, lengths, 0, most);
}

static void refuse_what_is_missing(struct plan *plan, const struct attention_arguments *a)
{
    const struct view *const scales[] = {
        a->deqScale1,          a->quantScale1,         a->deqScale2,           a->quantScale2,
        a->quantOffset2,       a->antiquantScale,      a->antiquantOffset,     a->keyAntiquantScale,
        a->keyAntiquantOffset, a->valueAntiquantScale, a->valueAntiquantOffset};
    for (size_t i = 0; i < countof(scales); i++)
        REQUIRE(plan, !view_present(scales[i]), "quantised attention is not implemented");
    REQUIRE(plan, !view_present(a->blockTable),
            "paged attention (blockTableOptional) is not implemented");
    REQUIRE(plan, !view_present(a->queryPaddingSize) && !view_present(a->kvPaddingSize),
            "left padding is not implemented");
    REQUIRE(plan,
            !view_present(a->keySharedPrefix) && !view_present(a->valueSharedPrefix) &&
                !a->actualSharedPrefixLen.values,
            "shared prefixes are not implemented");
    REQUIRE(plan, a->sparseMode == 0 || a->sparseMode == 1,
            "sparseMode is %" PRId64 ", but only 0 and 1 are implemented; pass a whole mask",
            a->sparseMode);
}

/* preTokens and nextTokens only let hardware skip what the mask excludes. */
job_function *plan_attention(struct plan *plan, struct attention_arguments *a)
{
    if (!require_one_member(plan, a->key) || !require_one_member(plan, a->value))
        return NULL;
    const struct attention attention = attention_of(a, require_layout(plan, a->inputLayout));
    refuse_what_is_missing(plan, a);
    REQUIRE(plan, a->innerPrecise >= 0 && a->innerPrecise <= 3,
            "innerPrecise is %" PRId64 ", but must be 0 to 3", a->innerPrecise);
    REQUIRE(plan,
            attention.heads > 0 && attention.key_heads > 0 &&
                attention.heads % attention.key_heads == 0,
            "%" PRId64 " heads cannot share %" PRId64 " key and value heads", attention.heads,
            attention.key_heads);
    const struct view scores = require_shapes(plan, &attention, attention.views);
    const int64_t batches = scores.dims[0];
    REQUIRE(plan, batches <= UINT16_MAX + 1, "there are more than %d batches", UINT16_MAX + 1);
    require_lengths(plan, attention.query_lengths, batches, scores.dims[2]);
    require_lengths(plan, attention.key_lengths, batches, scores.dims[3]);
    plan->operation->uses_cube = true;
    PLAN_KEEP(plan, attention.layout);
    return run_attention;
}
