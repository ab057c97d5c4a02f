/* Attention for training, and paged attention. tests/torch has the other variants. */
#include "aclnnop/aclnn_flash_attention_score.h"
#include "aclnnop/aclnn_flash_attention_score_grad.h"
#include "aclnnop/aclnn_incre_flash_attention_v4.h"
#include "nn/tensors.h"

#define SMALL(dtype, ...) tensor_in(dtype, SHAPE(__VA_ARGS__), -1, 1)

enum {
    HEADS = 2,
    QUERIES = 5,
    KEYS = 7,
    SIZE = 3,
    BEFORE = 2, /* the band */
    AFTER = 1,
};

/* Two heads share a key head. */
struct problem {
    const struct tensor *q, *k, *v, *dy, *shift, *mask, *bits;
};

static double weight(const struct problem *p, int64_t b, int64_t n, int64_t i, int64_t j)
{
    if (j < i - BEFORE || j > i + AFTER || AT(p->mask, i, j))
        return 0;
    return exp((SUM(d, SIZE, AT(p->q, b, n, i, d) * AT(p->k, b, 0, j, d)) + AT(p->shift, n, i, j)) /
               2);
}

static double output(const struct problem *p, int64_t b, int64_t n, int64_t i, int64_t d)
{
    double total = 0, result = 0;
    for (int64_t j = 0; j < KEYS; j++) {
        const int64_t bit = ((b * HEADS + n) * QUERIES + i) * KEYS + j;
        total += weight(p, b, n, i, j);
        if ((int)p->bits->values[bit / 8] >> bit % 8 & 1)
            result += 2 * weight(p, b, n, i, j) * AT(p->v, b, 0, j, d);
    }
    return total ? result / total : 0;
}

/* The slope of the sum of output * dy over one batch, for one element of an input. */
static double slope(const struct problem *p, int64_t b, double *input)
{
    const double given = *input, nudge = 1e-5;
    double difference = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        *input = given + sign * nudge;
        difference += sign * SUM(n, HEADS,
                                 SUM(i, QUERIES,
                                     SUM(d, SIZE, output(p, b, n, i, d) * AT(p->dy, b, n, i, d))));
    }
    *input = given;
    return difference / (2 * nudge);
}

OPERATOR_TEST(flash_attention_and_its_gradients)
{
    const struct shape of_queries = SHAPE(batch, HEADS, QUERIES, SIZE),
                       of_keys = SHAPE(batch, 1, KEYS, SIZE);
    const struct problem p = {
        tensor_in(ACL_FLOAT, of_queries, -1, 1),   tensor_in(ACL_FLOAT, of_keys, -1, 1),
        tensor_in(ACL_FLOAT, of_keys, -1, 1),      tensor_in(ACL_FLOAT, of_queries, -1, 1),
        SMALL(ACL_FLOAT, 1, HEADS, QUERIES, KEYS), tensor(ACL_BOOL, SHAPE(QUERIES, KEYS)),
        tensor_in(ACL_UINT8, SHAPE(32), 0, 255)};
    const struct tensor *largest = SMALL(ACL_FLOAT, batch, HEADS, QUERIES, 8),
                        *sums = tensor(ACL_FLOAT, largest->shape);
    const struct tensor *y = tensor(ACL_FLOAT, of_queries), *dq = tensor(ACL_FLOAT, of_queries);
    const struct tensor *dk = tensor(ACL_FLOAT, of_keys), *dv = tensor(ACL_FLOAT, of_keys);
    const struct tensor *d_shift = tensor(ACL_FLOAT, p.shift->shape);
#define MASKS p.shift->handle, p.bits->handle, NULL, p.mask->handle
#define OPTIONS(layout, sparse_mode) NULL, 0.5, 0.5, BEFORE, AFTER, HEADS, layout, 0, sparse_mode
    RUN(aclnnFlashAttentionScore, INPUT(p.q), INPUT(p.k), INPUT(p.v), MASKS, OPTIONS("BNSD", 0),
        OUTPUT(largest), OUTPUT(sums), NULL, OUTPUT(y));
    EXPECT(y, output(&p, i[0], i[1], i[2], i[3]));
    RUN(aclnnFlashAttentionScoreGrad, INPUT(p.q), INPUT(p.k), INPUT(p.v), INPUT(p.dy), MASKS,
        largest->handle, sums->handle, NULL, y->handle, OPTIONS("BNSD", 0), OUTPUT(dq), OUTPUT(dk),
        OUTPUT(dv), OPTIONAL(d_shift));
    EXPECT(dq, slope(&p, i[0], &p.q->values[flat]));
    EXPECT(dk, slope(&p, i[0], &p.k->values[flat]));
    EXPECT(dv, slope(&p, i[0], &p.v->values[flat]));
    EXPECT(d_shift, SUM(b, batch, slope(&p, b, &p.shift->values[flat])));

    REFUSED("fixed mask of [2048, 2048]", aclnnFlashAttentionScore, INPUT(p.q), INPUT(p.k),
            INPUT(p.v), MASKS, OPTIONS("BNSD", 2), OUTPUT(largest), OUTPUT(sums), NULL, OUTPUT(y));
    REFUSED("\"TND\"", aclnnFlashAttentionScore, INPUT(p.q), INPUT(p.k), INPUT(p.v), MASKS,
            OPTIONS("TND", 0), OUTPUT(largest), OUTPUT(sums), NULL, OUTPUT(y));
}

#define PAGED(keys)                                                                                \
    INPUT(q), LIST(k), LIST(v), NULL, NULL, keys, NULL, NULL, NULL, NULL, NULL, NULL, NULL,        \
        table->handle, NULL, 1, 0.5, "BSH", 1, 2, 0, OUTPUT(y)

TEST(paged_attention_reads_the_blocks_that_its_table_names)
{
    stay_unchecked();
    open_device();
    struct tensor *q = SMALL(ACL_FLOAT16, 1, 1, 4), *y = SMALL(ACL_FLOAT16, 1, 1, 4);
    struct tensor *k = SMALL(ACL_FLOAT16, 3, 2, 4), *v = SMALL(ACL_FLOAT16, 3, 2, 4);
    const struct tensor *table = tensor_of(ACL_INT32, SHAPE(1, 3), VALUES(2, 0, 3));
    const aclIntArray *three = INTS(3);
    RUN(aclnnIncreFlashAttentionV4, PAGED(three));
#define STEP(cache, j, d) AT(cache, (j) < 2 ? 2 : 0, (j) % 2, d)
#define WEIGHT(j) exp(SUM(d, 4, AT(q, d) * STEP(k, j, d)) / 2)
    EXPECT(y, SUM(j, 3, WEIGHT(j) * STEP(v, j, flat)) / SUM(j, 3, WEIGHT(j)));

    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnIncreFlashAttentionV4, &executor, PAGED(INTS(5))));
    assert_ok(aclnnIncreFlashAttentionV4(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_AICORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "blocktable[0, 2] is 3, but key has 3 blocks");
}
