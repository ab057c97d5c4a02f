/* Indexing, searching, padding, and the operators on lists of pieces. */
#include "aclnnop/aclnn_bincount.h"
#include "aclnnop/aclnn_channel_shuffle.h"
#include "aclnnop/aclnn_chunk_cat.h"
#include "aclnnop/aclnn_coalesce_sparse.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_embedding_bag.h"
#include "aclnnop/aclnn_embedding_dense_backward.h"
#include "aclnnop/aclnn_flip.h"
#include "aclnnop/aclnn_gather.h"
#include "aclnnop/aclnn_histc.h"
#include "aclnnop/aclnn_index.h"
#include "aclnnop/aclnn_index_add.h"
#include "aclnnop/aclnn_index_put_impl.h"
#include "aclnnop/aclnn_isin.h"
#include "aclnnop/aclnn_isin_tensor_scalar.h"
#include "aclnnop/aclnn_masked_scatter.h"
#include "aclnnop/aclnn_masked_select.h"
#include "aclnnop/aclnn_nonzero_v2.h"
#include "aclnnop/aclnn_one_hot.h"
#include "aclnnop/aclnn_pad2d_backward.h"
#include "aclnnop/aclnn_put.h"
#include "aclnnop/aclnn_repeat_interleave.h"
#include "aclnnop/aclnn_repeat_interleave_grad.h"
#include "aclnnop/aclnn_replication_pad2d.h"
#include "aclnnop/aclnn_scatter.h"
#include "aclnnop/aclnn_scatter_nd_update.h"
#include "aclnnop/aclnn_scatter_reduce.h"
#include "aclnnop/aclnn_searchsorted.h"
#include "aclnnop/aclnn_split_with_size.h"
#include "aclnnop/aclnn_stack.h"
#include "aclnnop/aclnn_take.h"
#include "aclnnop/aclnn_unfold_grad.h"
#include "nn/tensors.h"

#define LONGS(...) tensor_of(ACL_INT64, SHAPE(COUNT(VALUES(__VA_ARGS__))), VALUES(__VA_ARGS__))
#define INDEX(tensor, ...) ((int64_t)AT(tensor, __VA_ARGS__))

static struct tensor *colon(aclDataType dtype)
{
    struct tensor *member = tensor(dtype, SHAPE(0));
    member->handle =
        aclCreateTensor((int64_t[]){0}, 1, dtype, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
    return member;
}

OPERATOR_TEST(gather_and_scatter)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(3, 5, 4));
    const struct tensor *index = tensor_in(ACL_INT64, SHAPE(batch, 6, 2), 0, 4);
    const struct tensor *part = tensor(ACL_FLOAT, index->shape), *y = tensor(ACL_FLOAT, x->shape);
#define SENT(term)                                                                                 \
    (batch && i[2] < 2 ? SUM(j, 6, INDEX(index, i[0], j, i[2]) == i[1] ? (term) : 0) : 0)
    RUN(aclnnScatter, INPUT(x), 1, INPUT(index), INPUT(part), 1, OUTPUT(y));
    EXPECT(y, x->values[flat] + SENT(AT(part, i[0], j, i[2])));
    RUN(aclnnScatterReduce, INPUT(x), 1, INPUT(index), INPUT(part), 5, false, OUTPUT(y));
    EXPECT(y, SENT(1) > 0 ? SENT(AT(part, i[0], j, i[2])) / SENT(1) : x->values[flat]);
    RUN(aclnnGather, INPUT(x), 1, INPUT(index), OUTPUT(part));
    EXPECT(part, AT(x, i[0], INDEX(index, i[0], i[1], i[2]), i[2]));
    REFUSED("reduce is 3", aclnnScatter, INPUT(x), 1, INPUT(index), INPUT(part), 3, OUTPUT(y));
}

TEST(a_scatter_reads_its_source_before_it_writes)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(3));
    RUN(aclnnScatter, INPUT(x), 0, INPUT(LONGS(1, 2, 0)), INPUT(x), 0, OUTPUT(x));
    EXPECT(x, x->values[(flat + 2) % 3]);
}

OPERATOR_TEST(indices_for_several_axes)
{
    struct tensor *rows = tensor_in(ACL_INT64, SHAPE(batch, 1), -4, 3), *columns = LONGS(4, 0);
    const struct tensor *x = tensor(ACL_INT16, SHAPE(4, 3, 5));
    const struct tensor *y = tensor(ACL_INT16, SHAPE(batch, 2, 3));
    RUN(aclnnIndex, INPUT(x), LIST(rows, colon(ACL_INT16), columns), OUTPUT(y));
    EXPECT(y, AT(x, (INDEX(rows, i[0], 0) + 4) % 4, i[2], INDEX(columns, i[1])));
    const struct tensor *added = tensor(ACL_INT16, SHAPE(5));
    RUN(aclnnIndexPutImpl, INPUT(x), LIST(colon(ACL_INT16), LONGS(1, -2)), INPUT(added), true,
        false);
    EXPECT(x, x->values[flat] + (i[1] == 1) * 2 * AT(added, i[2]));
}

OPERATOR_TEST(an_empty_index_into_int64_is_no_colon)
{
    const struct tensor *x = tensor(ACL_INT64, SHAPE(2, 3));
    RUN(aclnnIndexPutImpl, INPUT(x), LIST(colon(ACL_INT64)), INPUT(LONGS(9)), false, false);
    EXPECT(x, x->values[flat]);
    RUN(aclnnIndexPutImpl, INPUT(x), LIST(colon(ACL_INT64), LONGS(1)), INPUT(LONGS(9)), false,
        false);
    EXPECT(x, i[1] == 1 ? 9 : x->values[flat]);
}

OPERATOR_TEST(the_shape_of_the_values_tells_a_colon_from_an_empty_index)
{
    const struct tensor *x = tensor(ACL_INT64, SHAPE(2, 3));
    struct tensor *with_memory = tensor(ACL_INT64, SHAPE(0));
    with_memory->handle = describe(x, ACL_INT64, ACL_FORMAT_ND, SHAPE(0), (int64_t[]){1}, 0);
    const struct tensor *column = tensor(ACL_INT64, SHAPE(2, 1));
    RUN(aclnnIndex, INPUT(x), LIST(with_memory, LONGS(1)), INPUT(column));
    EXPECT(column, AT(x, i[0], 1));
    RUN(aclnnIndexPutImpl, INPUT(x), LIST(LONGS(1), colon(ACL_INT64)), INPUT(LONGS(7, 8, 9)), false,
        false);
    EXPECT(x, i[0] == 1 ? 7 + i[1] : x->values[flat]);
    REFUSED("out has shape [0, 5]", aclnnIndex, x->handle, LIST(colon(ACL_INT64), LONGS(1)),
            tensor(ACL_INT64, SHAPE(0, 5))->handle);
}

TEST(a_bfloat16_sum_at_a_repeated_index_is_rounded_once)
{
    open_device();
    const struct tensor *x = tensor_of(ACL_BF16, SHAPE(2), VALUES(3, 0));
    RUN(aclnnIndexPutImpl, INPUT(x), LIST(tensor_in(ACL_INT64, SHAPE(4096), 1, 1)),
        INPUT(tensor_of(ACL_BF16, SHAPE(1), VALUES(1))), true, false);
    EXPECT(x, flat ? 4096 : 3);
}

TEST(an_output_that_overlaps_itself_gets_a_repeatable_result)
{
    open_device();
    enum {
        WIDTH = 1 << 16,
        ROWS = 16
    };
    const struct tensor *x = tensor_in(ACL_INT32, SHAPE(WIDTH + ROWS - 1), 0, 0);
    aclTensor *windows =
        describe(x, ACL_INT32, ACL_FORMAT_ND, SHAPE(ROWS, WIDTH), (int64_t[]){1, 1}, 0);
    const struct tensor *numbers = tensor_in(ACL_INT32, SHAPE(ROWS, WIDTH), 0, 1000);
    RUN(aclnnInplaceCopy, windows, numbers->handle);
    const double *first = download(x);
    for (int round = 0; round < 4; round++) {
        RUN(aclnnInplaceCopy, windows, numbers->handle);
        EXPECT(x, first[flat]);
    }
}

OPERATOR_TEST(slices_and_flat_positions)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(3, 2)), *y = tensor(ACL_FLOAT, x->shape);
    const struct tensor *rows = tensor(ACL_FLOAT, SHAPE(2, 2)), *two = tensor(ACL_FLOAT, SHAPE(2));
    RUN(aclnnIndexAdd, INPUT(x), 0, INPUT(LONGS(2, 2)), INPUT(rows), real(-2), OUTPUT(y));
    EXPECT(y, x->values[flat] - (i[0] == 2) * 2 * SUM(j, 2, AT(rows, j, i[1])));
    RUN(aclnnTake, INPUT(x), INPUT(LONGS(-1, 2)), OUTPUT(two));
    EXPECT(two, x->values[flat ? 2 : 5]);
    RUN(aclnnInplacePut, INPUT(x), INPUT(LONGS(5, 2)), OUTPUT(two), true);
    EXPECT(x, x->values[flat] * (flat == 2 || flat == 5 ? 2 : 1));
    upload(x);
    RUN(aclnnScatterNdUpdate, INPUT(x), INPUT(tensor_of(ACL_INT32, SHAPE(2, 1), VALUES(1, 0))),
        OUTPUT(rows));
    EXPECT(x, i[0] < 2 ? AT(rows, 1 - i[0], i[1]) : x->values[flat]);
}

OPERATOR_TEST(masks)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(2, 3)), *y = tensor(ACL_FLOAT16, SHAPE(6));
    const struct tensor *mask = tensor_of(ACL_BOOL, SHAPE(3), VALUES(1, 0, 1));
    RUN(aclnnInplaceMaskedScatter, INPUT(x), INPUT(mask), INPUT(y));
    EXPECT(x, i[1] == 1 ? x->values[flat] : y->values[i[0] * 2 + i[1] / 2]);
    upload(x);
    RUN(aclnnMaskedSelect, INPUT(x), INPUT(mask), OUTPUT(y));
    EXPECT(y, flat < 4 ? AT(x, flat / 2, flat % 2 * 2) : y->values[flat]);
}

TEST(aclnnNonzeroV2_packs_its_rows)
{
    open_device();
    const struct tensor *at = tensor(ACL_INT64, SHAPE(2, 4));
    RUN(aclnnNonzeroV2, INPUT(tensor_of(ACL_FLOAT, SHAPE(2, 2), VALUES(0, 1, NAN, 2))), OUTPUT(at));
    EXPECT(at, flat < 6 ? VALUES(0, 1, 1, 1, 0, 1)[flat] : at->values[flat]);
}

OPERATOR_TEST(embeddings)
{
    const struct tensor *grad = tensor(ACL_BF16, SHAPE(4, 5)), *y = tensor(ACL_BF16, grad->shape);
    const struct tensor *index = LONGS(3, 0, 3, 1);
    RUN(aclnnEmbeddingDenseBackward, OUTPUT(grad), INPUT(index), 4, 1, true, OUTPUT(y));
    EXPECT(y, i[0] == 3 ? (AT(grad, 0, i[1]) + AT(grad, 2, i[1])) / 2 : !i[0] * AT(grad, 1, i[1]));

    const struct tensor *bags = tensor(ACL_BF16, SHAPE(2, 5)), *sizes = LONGS(0, 0);
    const struct tensor *owners = LONGS(7, 7, 7, 7), *winners = tensor(ACL_INT64, bags->shape);
    RUN(aclnnEmbeddingBag, INPUT(grad), INPUT(index), INPUT(LONGS(0, 2)), false, 2, false, NULL,
        false, 1, OUTPUT(bags), OUTPUT(owners), OUTPUT(sizes), OUTPUT(winners));
    EXPECT(bags, fmax(AT(grad, 3, i[1]), AT(grad, 3 * i[0], i[1])));
    EXPECT(winners, !i[0] && AT(grad, 0, i[1]) > AT(grad, 3, i[1]) ? 0 : 3);
    EXPECT(owners, flat >= 2);
    EXPECT(sizes, flat ? 1 : 2);

    const struct tensor *hot = tensor(ACL_INT64, SHAPE(3, 4));
    RUN(aclnnOneHot, INPUT(index), 3, INPUT(LONGS(5)), INPUT(LONGS(-1)), 0, OUTPUT(hot));
    EXPECT(hot, INDEX(index, i[1]) == i[0] ? 5 : -1);
}

OPERATOR_TEST(aclnnCoalesceSparse)
{
    const struct tensor *values = tensor(ACL_FLOAT, SHAPE(3)), *sums = tensor(ACL_FLOAT, SHAPE(2));
    const struct tensor *merged = LONGS(0, 0);
    RUN(aclnnCoalesceSparse, INPUT(LONGS(4, 8)), INPUT(LONGS(1, 0, 1)), INPUT(LONGS(8, 4, 8)),
        INPUT(values), OUTPUT(merged), OUTPUT(sums));
    EXPECT(merged, flat ? 8 : 4);
    EXPECT(sums, flat ? AT(values, 0) + AT(values, 2) : AT(values, 1));
}

OPERATOR_TEST(searching_and_counting)
{
    const struct tensor *sorted = LONGS(-2, 0, 0, 1, 3), *x = tensor(ACL_FLOAT, SHAPE(batch, 9));
    const struct tensor *at = tensor(ACL_INT32, x->shape), *found = tensor(ACL_BOOL, SHAPE(5));
    RUN(aclnnSearchSorted, INPUT(sorted), INPUT(x), true, true, NULL, OUTPUT(at));
    EXPECT(at, SUM(j, 5, AT(sorted, j) <= x->values[flat]));
    RUN(aclnnIsInTensorScalar, INPUT(sorted), real(0), false, true, OUTPUT(found));
    EXPECT(found, sorted->values[flat] != 0);
    found = tensor(ACL_BOOL, NO_DIMS);
    RUN(aclnnIsInScalarTensor, real(0.5), INPUT(sorted), false, false, OUTPUT(found));
    EXPECT(found, false);

    const struct tensor *bins = LONGS(9, 9, 9);
    RUN(aclnnHistc, INPUT(sorted), 3, real(0), real(0), OUTPUT(bins));
    EXPECT(bins, VALUES(1, 3, 1)[flat]);
    RUN(aclnnBincount, INPUT(LONGS(2, 0, 2)), NULL, 0, INPUT(bins));
    EXPECT(bins, VALUES(1, 0, 2)[flat]);
}

OPERATOR_TEST(padding_and_windows)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(batch, 2, 3));
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(batch, 3, 4));
    RUN(aclnnReflectionPad2dBackward, OUTPUT(y), INPUT(x), INTS(0, 1, 1, 0), OUTPUT(x));
    EXPECT(x, SUM(j, 3,
                  SUM(k, 4, (j != 1) == i[1] && (k == 3 ? 1 : k) == i[2] ? AT(y, i[0], j, k) : 0)));
    upload(x);
    RUN(aclnnReplicationPad2d, INPUT(x), INTS(2, -1, 0, 1), OUTPUT(y));
    EXPECT(y, AT(x, i[0], i[1] > 0, i[2] == 3));
    const struct tensor *line = tensor(ACL_FLOAT16, SHAPE(batch, 5));
    RUN(aclnnUnfoldGrad, OUTPUT(x), INTS(batch, 5), 1, 3, 2, OUTPUT(line));
    EXPECT(line, (i[1] < 3 ? AT(x, i[0], 0, i[1]) : 0) + (i[1] > 1 ? AT(x, i[0], 1, i[1] - 2) : 0));
}

OPERATOR_TEST(rearrangements)
{
    const struct tensor *x = tensor(ACL_INT8, SHAPE(batch, 6, 2)), *y = tensor(ACL_INT8, x->shape);
    RUN(aclnnFlip, INPUT(x), INTS(-1, 1), OUTPUT(y));
    EXPECT(y, AT(x, i[0], 5 - i[1], 1 - i[2]));
    RUN(aclnnChannelShuffle, INPUT(x), 2, OUTPUT(y));
    EXPECT(y, AT(x, i[0], i[1] % 2 * 3 + i[1] / 2, i[2]));
    RUN(aclnnRepeatInterleaveWithDim, INPUT(x), INPUT(LONGS(0, 2, 0, 0, 0, 4)), 1, 6, OUTPUT(y));
    EXPECT(y, AT(x, i[0], i[1] < 2 ? 1 : 5, i[2]));
    const struct tensor *grad = tensor(ACL_BF16, SHAPE(3, batch)),
                        *sums = tensor(ACL_BF16, SHAPE(2, batch));
    RUN(aclnnRepeatInterleaveGrad, INPUT(grad), INPUT(LONGS(0, 3)), 0, OUTPUT(sums));
    EXPECT(sums, i[0] ? SUM(j, 3, AT(grad, j, i[1])) : 0);
    y = tensor(ACL_INT8, SHAPE(batch * 24));
    RUN(aclnnRepeatInterleaveInt, INPUT(x), 2, batch * 24, OUTPUT(y));
    EXPECT(y, x->values[flat / 2]);
}

OPERATOR_TEST(lists_of_pieces)
{
    struct tensor *a = tensor(ACL_FLOAT, SHAPE(3, batch)), *b = tensor(ACL_FLOAT, a->shape);
    const struct tensor *both = tensor(ACL_FLOAT, SHAPE(3, 2, batch));
    RUN(aclnnStack, LIST(a, b), -2, OUTPUT(both));
    EXPECT(both, AT(i[1] ? b : a, i[0], i[2]));
    both = tensor(ACL_FLOAT, SHAPE(2, 4 * batch));
    RUN(aclnnChunkCat, LIST(a, b), 0, 2, OUTPUT(both));
    EXPECT(both, i[0] && i[1] % 6 >= 3 ? 0 : (i[1] < 6 ? a : b)->values[i[0] * 6 + i[1] % 6]);
    both = tensor(ACL_FLOAT, SHAPE(6, batch));
    RUN(aclnnSplitWithSize, INPUT(both), INTS(3, 3), 0, LIST(a, b));
    EXPECT(b, AT(both, i[0] + 3, i[1]));
}
