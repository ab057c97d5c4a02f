#include "nn/base/attention_rules.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tensor/copy.h"

enum {
    MAX_HEAD_SIZE = 512,
    MAX_BATCHES = 65536,
    TRIANGLE = 2048, /* the size of the fixed mask that stands for a band */
};

#define UNLIMITED (INT64_C(1) << 50)

enum sparse_mode {
    MASK_IN_BAND,
    MASK_ALONE,
    CAUSAL_FROM_START,
    CAUSAL_FROM_END,
    BAND,
    MASK_WITH_PREFIX,
    CAUSAL_WITH_PREFIX,
};

/* B is the batch, S the step and N the head, of size D. H is N * D. T is every batch's steps. */
static const struct attention_layout {
    const char *name;
    int rank;
    int head_axis, step_axis;
    bool merges_heads, is_packed;
} layouts[] = {
    {"BSH", 3, 2, 1, true, false}, {"BNSD", 4, 1, 2, false, false}, {"BSND", 4, 2, 1, false, false},
    {"SBH", 3, 2, 0, true, false}, {"TND", 3, 1, 0, false, true},   {"NTD", 3, 0, 1, false, true},
};

static const struct attention_layout *const bsh = &layouts[0], *const bnsd = &layouts[1];

/* As [B, N, S, D]. A packed tensor is one batch. */
static struct view by_heads(struct view view, const struct attention_layout *layout, int64_t heads)
{
    if (layout->merges_heads)
        view = view_split(view, 2, heads);
    if (layout->is_packed)
        view = view_insert(view, 0, 1);
    else if (!layout->step_axis)
        view = view_move(view, 1, 0);
    return layout->head_axis < layout->step_axis ? view : view_move(view, 2, 1);
}

static const struct attention_layout *layout_of(const struct attention_shape *shape,
                                                enum attention_operand operand)
{
    if (operand == OUTPUT || operand == D_OUTPUT)
        return shape->output_layout;
    return attention_is_of_keys(operand) ? shape->key_layout : shape->layout;
}

static bool is_given(const struct view *view)
{
    return view && view_present(view);
}

static bool covers_scores(enum attention_operand operand)
{
    return operand == SHIFT || operand == MASK || operand == D_SHIFT;
}

static bool is_of_rows(enum attention_operand operand)
{
    return operand >= ROW_LARGEST && operand <= ROW_LOG_SUM;
}

/* Whether the mask only stands for a band, and is not read. */
static bool mask_is_symbolic(const struct attention_call *call)
{
    return is_given(call->views[MASK]) && call->sparse_mode >= CAUSAL_FROM_START &&
           call->sparse_mode != MASK_WITH_PREFIX;
}

/* A shift or a mask with four axes. With one query, the rows of a mask of rank 2 are batches. */
static struct view with_all_axes(struct view view, const struct attention_shape *shape)
{
    if (view.rank == 2)
        view = view_insert(view, shape->queries == 1 && !shape->layout->is_packed, 1);
    return view.rank == 3 ? view_insert(view, 1, 1) : view;
}

/* Where a sequence lies among the steps of its batch. */
struct steps {
    int64_t first, count;
};

static struct steps steps_of(struct ints lengths, bool cumulative, int64_t sequence, int64_t whole)
{
    if (!cumulative)
        return (struct steps){0, lengths.count ? lengths.values[sequence % lengths.count] : whole};
    const int64_t first = sequence ? lengths.values[sequence - 1] : 0;
    /* Zeros may pad the list. */
    return (struct steps){first, max64(0, lengths.values[sequence] - first)};
}

static struct steps queries_of(const struct attention_call *call,
                               const struct attention_shape *shape, int64_t sequence)
{
    return steps_of(call->query_lengths, shape->layout->is_packed, sequence,
                    call->views[QUERY]->dims[shape->layout->step_axis]);
}

static struct steps keys_of(const struct attention_call *call, const struct attention_shape *shape,
                            int64_t sequence)
{
    return steps_of(call->key_lengths, shape->key_layout->is_packed, sequence,
                    call->views[KEY]->dims[shape->key_layout->step_axis]);
}

/* Planning. */

static const struct attention_layout *find_layout(const char *name, size_t length)
{
    for (size_t i = 0; i < countof(layouts); i++) {
        if (strlen(layouts[i].name) == length && !strncmp(name, layouts[i].name, length))
            return &layouts[i];
    }
    return NULL;
}

/* "BNSD_BSND" gives the output a layout of its own. */
static bool require_layouts(struct plan *plan, const struct attention_call *call,
                            struct attention_shape *shape)
{
    const size_t length = strcspn(call->layout, "_");
    const char *output = call->layout[length] ? call->layout + length + 1 : call->layout;
    shape->layout = shape->key_layout = find_layout(call->layout, length);
    shape->output_layout = find_layout(output, strlen(output));
    if (is_given(call->block_table))
        shape->key_layout = call->views[KEY]->rank == 3 ? bsh : bnsd;
    if (shape->layout && shape->output_layout &&
        shape->layout->is_packed == shape->output_layout->is_packed)
        return plan_ok(plan);
    plan_refuse(plan, "inputLayout is \"%.20s\", but must be BSH, SBH, BSND, BNSD, TND or NTD",
                call->layout);
    return false;
}

static bool require_head_counts(struct plan *plan, const struct attention_call *call,
                                struct attention_shape *shape)
{
    shape->heads = call->heads;
    shape->key_heads = call->key_heads;
    if (!shape->key_heads && call->heads > 0) {
        const int axis = shape->layout->head_axis;
        const int64_t size = view_dim(call->views[QUERY], axis) / call->heads;
        shape->key_heads = view_dim(call->views[KEY], axis) / max64(1, size);
    }
    return REQUIRE(plan,
                   shape->heads > 0 && shape->key_heads > 0 && shape->heads % shape->key_heads == 0,
                   "%" PRId64 " heads cannot share %" PRId64 " key and value heads", shape->heads,
                   shape->key_heads);
}

static struct view require_heads(struct plan *plan, const struct attention_call *call,
                                 const struct attention_shape *shape,
                                 enum attention_operand operand)
{
    const struct view *view = call->views[operand];
    const struct attention_layout *layout = layout_of(shape, operand);
    const int64_t heads = attention_is_of_keys(operand) ? shape->key_heads : shape->heads;
    const int64_t size = view_dim(view, layout->head_axis);
    if (!require_rank(plan, view, layout->rank, layout->rank) ||
        !REQUIRE(plan, layout->merges_heads ? size % heads == 0 : size == heads,
                 "%s has shape %s, which does not hold %" PRId64 " heads", view->name,
                 view_shape_text(view).text, heads))
        return *view;
    const struct view arranged = by_heads(*view, layout, heads);
    REQUIRE(plan, arranged.dims[3] >= 1 && arranged.dims[3] <= MAX_HEAD_SIZE,
            "the heads of %s have size %" PRId64 ", but must have size 1 to %d", view->name,
            arranged.dims[3], MAX_HEAD_SIZE);
    return arranged;
}

static void require_lengths(struct plan *plan, struct ints lengths, bool cumulative,
                            int64_t sequences, int64_t most)
{
    REQUIRE(plan, lengths.count >= sequences || (!cumulative && lengths.count <= 1),
            "%s has %" PRId64 " values for %" PRId64 " batches",
            lengths.name ? lengths.name : "a list of lengths", lengths.count, sequences);
    require_ints_within(plan, lengths, 0, most);
    for (int64_t i = 1; cumulative && i < lengths.count && plan_ok(plan); i++)
        REQUIRE(plan,
                lengths.values[i] >= lengths.values[i - 1] ||
                    (!lengths.values[i] && (i + 1 == lengths.count || !lengths.values[i + 1])),
                "%s must be cumulative, but falls to %" PRId64, lengths.name, lengths.values[i]);
}

/* Returns how many keys a sequence can have. */
static int64_t require_pages(struct plan *plan, const struct attention_call *call,
                             const struct attention_shape *shape, int64_t page_size)
{
    const struct view *table = call->block_table;
    require_dtype(plan, table, ACL_INT32);
    require_rank(plan, table, 2, 2);
    REQUIRE(plan, view_dim(table, 0) >= shape->sequences && call->key_lengths.count,
            "paged attention needs a row of %s and a key length for each of %" PRId64 " batches",
            table->name, shape->sequences);
    REQUIRE(plan, call->block_size == page_size && page_size > 0 && page_size <= ATTRIBUTE_MAX,
            "blockSize is %" PRId64 ", but the blocks of key have %" PRId64 " steps",
            call->block_size, page_size);
    return plan_ok(plan) ? min64(table->dims[1], ATTRIBUTE_MAX) * page_size : 0;
}

static void measure_sequences(struct plan *plan, const struct attention_call *call,
                              struct attention_shape *shape, const struct view *q,
                              const struct view *k)
{
    const bool packed = shape->layout->is_packed, paged = is_given(call->block_table);
    shape->sequences = packed ? call->query_lengths.count : q->dims[0];
    REQUIRE(plan, !packed || shape->sequences, "layout %s needs the lengths of the sequences",
            shape->layout->name);
    REQUIRE(plan, shape->sequences <= MAX_BATCHES, "there are more than %d batches", MAX_BATCHES);
    const int64_t most_keys = paged ? require_pages(plan, call, shape, k->dims[2]) : k->dims[2];
    require_lengths(plan, call->query_lengths, packed, shape->sequences, q->dims[2]);
    require_lengths(plan, call->key_lengths, packed && !paged, shape->sequences, most_keys);
    shape->queries = packed ? 0 : q->dims[2];
    shape->keys = packed || paged ? 0 : k->dims[2];
    int64_t queries = 0, keys = 0;
    double scores = 0;
    for (int64_t i = 0; i < shape->sequences && plan_ok(plan); i++) {
        const int64_t rows = queries_of(call, shape, i).count,
                      columns = keys_of(call, shape, i).count;
        shape->queries = max64(shape->queries, rows);
        shape->keys = max64(shape->keys, columns);
        scores += (double)shape->heads * (double)rows * (double)columns;
        queries += rows;
        keys += paged ? 0 : columns;
    }
    if (REQUIRE(plan, scores < 0x1p53 && shape->keys < UNLIMITED, "there are too many scores"))
        shape->scores = (int64_t)scores;
    shape->is_padded =
        queries < q->dims[0] * q->dims[2] || (call->training && keys < k->dims[0] * k->dims[2]);
}

static void require_cover(struct plan *plan, const struct attention_call *call,
                          const struct attention_shape *shape, enum attention_operand operand)
{
    const struct view *view = call->views[operand];
    if (!is_given(view) || !require_rank(plan, view, operand == MASK ? 2 : 4, 4))
        return;
    const struct view all = with_all_axes(*view, shape);
    const struct view scores = SHAPE(shape->sequences, shape->heads, shape->queries, shape->keys);
    const bool one_row = operand == SHIFT && call->training && all.dims[2] == 1;
    REQUIRE(plan,
            (all.dims[0] == 1 || all.dims[0] == shape->sequences) &&
                (all.dims[1] == shape->heads || (operand == MASK && all.dims[1] == 1)) &&
                (all.dims[2] >= shape->queries || one_row) && all.dims[3] >= shape->keys,
            "%s has shape %s, which does not cover the scores, of shape %s", view->name,
            view_shape_text(view).text, view_shape_text(&scores).text);
}

static void require_masks(struct plan *plan, const struct attention_call *call,
                          const struct attention_shape *shape)
{
    const struct view *mask = call->views[MASK];
    const int last_mode = call->training ? CAUSAL_WITH_PREFIX : BAND;
    REQUIRE(plan, call->sparse_mode >= 0 && call->sparse_mode <= last_mode,
            "sparseMode is %" PRId64 ", but only 0 to %d are implemented", call->sparse_mode,
            last_mode);
    REQUIRE(plan, !is_given(call->views[SHIFT]) || !shape->layout->is_packed,
            "a shift is not implemented for layout %s", shape->layout->name);
    require_cover(plan, call, shape, SHIFT);
    if (!mask_is_symbolic(call)) {
        require_cover(plan, call, shape, MASK);
        return;
    }
    const bool prefixed = call->sparse_mode == CAUSAL_WITH_PREFIX;
    const int rows = prefixed ? TRIANGLE * 3 / 2 : TRIANGLE;
    REQUIRE(plan, view_count(mask) == rows * TRIANGLE && view_dim(mask, -1) == TRIANGLE,
            "%s has shape %s, but sparseMode %" PRId64 " takes the fixed mask of [%d, %d]",
            mask->name, view_shape_text(mask).text, call->sparse_mode, rows, TRIANGLE);
    REQUIRE(plan, !prefixed || call->prefixes.count == shape->sequences,
            "sparseMode 6 needs a prefix for each of %" PRId64 " batches", shape->sequences);
}

struct attention_shape require_attention(struct plan *plan, const struct attention_call *call)
{
    const struct view *const *views = call->views;
    struct attention_shape shape = {0};
    plan->operation->uses_cube = true;
    REQUIRE(plan, call->inner_precise >= 0 && call->inner_precise <= 3,
            "innerPrecise is %" PRId64 ", but must be 0 to 3", call->inner_precise);
    if (!require_layouts(plan, call, &shape) || !require_head_counts(plan, call, &shape))
        return shape;
    const struct view q = require_heads(plan, call, &shape, QUERY);
    const struct view k = require_heads(plan, call, &shape, KEY);
    const struct view v = require_heads(plan, call, &shape, VALUE);
    const struct view out = require_heads(plan, call, &shape, OUTPUT);
    if (!REQUIRE(plan,
                 (k.dims[0] == q.dims[0] || is_given(call->block_table)) &&
                     k.dims[3] == q.dims[3] && v.dims[0] == k.dims[0] && v.dims[2] == k.dims[2] &&
                     view_same_shape(&out, &SHAPE(q.dims[0], q.dims[1], q.dims[2], v.dims[3])),
                 "the shapes of query %s, key %s, value %s and %s %s do not agree",
                 view_shape_text(views[QUERY]).text, view_shape_text(views[KEY]).text,
                 view_shape_text(views[VALUE]).text, views[OUTPUT]->name,
                 view_shape_text(views[OUTPUT]).text))
        return shape;
    static const enum attention_operand gradients[][2] = {
        {D_OUTPUT, OUTPUT}, {D_QUERY, QUERY}, {D_KEY, KEY}, {D_VALUE, VALUE}};
    for (size_t i = 0; i < countof(gradients) && is_given(views[D_OUTPUT]); i++) {
        const struct view *gradient = views[gradients[i][0]], *model = views[gradients[i][1]];
        require_shape(plan, gradient, model);
        require_rank(plan, gradient, model->rank, model->rank);
    }
    shape.head_size = q.dims[3];
    shape.value_size = v.dims[3];
    shape.rows = shape.layout->is_packed ? SHAPE(q.dims[2], shape.heads, 1)
                                         : SHAPE(q.dims[0], shape.heads, q.dims[2], 1);
    measure_sequences(plan, call, &shape, &q, &k);
    require_masks(plan, call, &shape);
    return shape;
}

/* Running. */

/* An operand as [B, N, S, D], or absent. */
static struct view arrange(const struct attention_call *call, const struct attention_shape *shape,
                           enum attention_operand operand)
{
    const struct view *view = call->views[operand];
    if (!is_given(view) || (operand == MASK && mask_is_symbolic(call)))
        return VIEW_ABSENT;
    if (covers_scores(operand))
        return view_broadcast(with_all_axes(*view, shape),
                              &SHAPE(shape->sequences, shape->heads, shape->queries, shape->keys),
                              0);
    if (!is_of_rows(operand))
        return by_heads(*view, layout_of(shape, operand),
                        attention_is_of_keys(operand) ? shape->key_heads : shape->heads);
    const struct view rows = view_broadcast(*view, &shape->rows, 0);
    return shape->layout->is_packed ? view_insert(view_move(rows, 1, 0), 0, 1) : rows;
}

static void set_band(struct attention_sequence *sequence, const struct attention_call *call,
                     int64_t index)
{
    const int64_t mode = is_given(call->views[MASK]) ? call->sparse_mode : MASK_ALONE;
    const int64_t lead = mode > CAUSAL_FROM_START ? sequence->keys - sequence->queries : 0;
    sequence->before = sequence->after = UNLIMITED;
    sequence->prefix = mode == CAUSAL_WITH_PREFIX ? call->prefixes.values[index] : 0;
    if (mode == BAND || (mode == MASK_IN_BAND && call->training)) {
        sequence->before = clamp64(call->before, -UNLIMITED, UNLIMITED) - lead;
        sequence->after = clamp64(call->after, -UNLIMITED, UNLIMITED) + lead;
    } else if (mask_is_symbolic(call)) {
        sequence->after = lead;
    }
}

static void set_views(struct attention_sequence *sequence, const struct attention_call *call,
                      const struct attention_shape *shape, const struct view *whole, int64_t index)
{
    const bool packed = shape->layout->is_packed;
    const struct steps queries = queries_of(call, shape, index), keys = keys_of(call, shape, index);
    sequence->queries = queries.count;
    sequence->keys = keys.count;
    for (int i = 0; i < ATTENTION_OPERANDS; i++) {
        struct view *view = &sequence->views[i];
        const struct steps steps = attention_is_of_keys(i) ? keys : queries;
        if (!view_present(&whole[i])) {
            view->dtype = ACL_DT_UNDEFINED;
        } else if (covers_scores(i)) {
            *view = view_narrow(view_select(whole[i], 0, index), 1, 0, queries.count);
            *view = view_narrow(*view, 2, 0, keys.count);
        } else if (attention_is_of_keys(i) && is_given(call->block_table)) {
            *view = view_move(whole[i], 1, 0);
        } else if (is_of_rows(i) && packed && call->rows_by_head) {
            *view = view_dense(whole[i].base, ACL_FLOAT, &SHAPE(shape->heads, steps.count, 1));
            view->offset = steps.first * shape->heads;
        } else {
            *view = view_narrow(view_select(whole[i], 0, packed ? 0 : index), 1, steps.first,
                                steps.count);
        }
    }
}

/* Reads and checks the part of a row of the block table that holds so many keys. */
static const int32_t *read_pages(struct job *job, const struct attention_call *call, int64_t row,
                                 int64_t keys)
{
    const int64_t count = divide_up(keys, call->block_size), blocks = call->views[KEY]->dims[0];
    const struct view used = view_narrow(view_select(*call->block_table, 0, row), 0, 0, count);
    job_touch(job, &used, TOUCH_READ);
    /* A copy, which no racing stream can change after it has been checked. */
    int32_t *pages = job_allocate(job, count, sizeof(*pages));
    if (pages && count)
        copy_view(job, view_dense(pages, ACL_INT32, &used), used);
    for (int64_t i = 0; i < count && !job->failed; i++) {
        if (pages[i] < 0 || pages[i] >= blocks)
            job_fail(job, "%s[%" PRId64 ", %" PRId64 "] is %d, but key has %" PRId64 " blocks",
                     used.name, row, i, pages[i], blocks);
    }
    return pages;
}

static void clear_results(struct job *job, const struct view *whole)
{
    const bool backward = view_present(&whole[D_OUTPUT]);
    for (int i = backward ? D_QUERY : OUTPUT; i <= (backward ? D_VALUE : ROW_LOG_SUM); i++) {
        if (view_present(&whole[i]) && view_count(&whole[i]))
            copy_fill(job, whole[i], scalar_of_double(i == ROW_LOG_SUM ? -INFINITY : 0));
    }
}

struct attention attention_of(struct job *job, const struct attention_call *call,
                              const struct attention_shape *shape)
{
    struct attention_sequence *sequences = job_allocate(job, shape->sequences, sizeof(*sequences));
    struct view whole[ATTENTION_OPERANDS];
    for (int i = 0; i < ATTENTION_OPERANDS; i++)
        whole[i] = arrange(call, shape, i);
    if (shape->is_padded)
        clear_results(job, whole);
    for (int64_t i = 0, bits = 0; i < shape->sequences && !job->failed; i++) {
        struct attention_sequence *sequence = &sequences[i];
        set_views(sequence, call, shape, whole, i);
        set_band(sequence, call, i);
        sequence->pages =
            is_given(call->block_table) ? read_pages(job, call, i, sequence->keys) : NULL;
        sequence->first_bit = bits;
        bits += shape->heads * sequence->queries * sequence->keys;
    }
    return (struct attention){.sequences = sequences,
                              .count = job->failed ? 0 : shape->sequences,
                              .heads = shape->heads,
                              .key_heads = shape->key_heads,
                              .head_size = shape->head_size,
                              .value_size = shape->value_size};
}
