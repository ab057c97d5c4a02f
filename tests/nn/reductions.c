/* Reductions, scans and sorting. */
#include "aclnnop/aclnn_all.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_aminmax_dim.h"
#include "aclnnop/aclnn_cummax.h"
#include "aclnnop/aclnn_cumprod.h"
#include "aclnnop/aclnn_embedding_renorm.h"
#include "aclnnop/aclnn_equal.h"
#include "aclnnop/aclnn_kthvalue.h"
#include "aclnnop/aclnn_linalg_vector_norm.h"
#include "aclnnop/aclnn_logsumexp.h"
#include "aclnnop/aclnn_median.h"
#include "aclnnop/aclnn_min_dim.h"
#include "aclnnop/aclnn_prod.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_renorm.h"
#include "aclnnop/aclnn_sort.h"
#include "aclnnop/aclnn_topk.h"
#include "aclnnop/aclnn_trace.h"
#include "aclnnop/aclnn_unique2.h"
#include "aclnnop/aclnn_unique_consecutive.h"
#include "aclnnop/aclnn_var_mean.h"
#include "nn/tensors.h"

/* The first row of a matrix in which a column, times `sign`, is largest. */
static int64_t best_row(const struct tensor *x, int64_t matrix, int64_t column, double sign)
{
    int64_t best = 0;
    for (int64_t row = 0; row < x->shape.dims[x->shape.rank - 2]; row++) {
        if (sign * AT(x, matrix, row, column) > sign * AT(x, matrix, best, column))
            best = row;
    }
    return best;
}

OPERATOR_TEST(reductions_down_the_columns)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 41, 9));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 9)), *z = tensor(ACL_FLOAT, y->shape);
    const struct tensor *at = tensor(ACL_INT64, y->shape);
    RUN(aclnnVarMean, INPUT(x), INTS(1), 1, false, OUTPUT(y), OUTPUT(z));
    EXPECT(z, SUM(j, 41, AT(x, i[0], j, i[1])) / 41);
    EXPECT(y, (SUM(j, 41, pow(AT(x, i[0], j, i[1]), 2)) -
               pow(SUM(j, 41, AT(x, i[0], j, i[1])), 2) / 41) /
                  40);
    RUN(aclnnLogSumExp, INPUT(x), INTS(1), false, OUTPUT(y));
    EXPECT(y, log(SUM(j, 41, exp(AT(x, i[0], j, i[1])))));
    RUN(aclnnLinalgVectorNorm, INPUT(x), real(3), INTS(1), false, ACL_FLOAT, OUTPUT(y));
    EXPECT(y, cbrt(SUM(j, 41, pow(fabs(AT(x, i[0], j, i[1])), 3))));
    RUN(aclnnMinDim, INPUT(x), 1, false, OUTPUT(y), OUTPUT(at));
    EXPECT(at, best_row(x, i[0], i[1], -1));
    RUN(aclnnAminmaxDim, INPUT(x), -2, false, OUTPUT(y), OUTPUT(z));
    EXPECT(y, AT(x, i[0], best_row(x, i[0], i[1], -1), i[1]));
    EXPECT(z, AT(x, i[0], best_row(x, i[0], i[1], 1), i[1]));
}

TEST(long_columns_are_reduced_in_segments)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(1100, 130));
    const struct tensor *sums = tensor(ACL_FLOAT, SHAPE(130)), *at = tensor(ACL_INT32, SHAPE(130));
    RUN(aclnnReduceSum, INPUT(x), INTS(0), false, ACL_FLOAT, OUTPUT(sums));
    EXPECT(sums, SUM(j, 1100, AT(x, j, i[0])));
    RUN(aclnnMinDim, INPUT(x), 0, false, OUTPUT(tensor(ACL_FLOAT16, SHAPE(130))), OUTPUT(at));
    EXPECT(at, best_row(x, 0, i[0], -1));
}

OPERATOR_TEST(reductions_of_integers)
{
    const struct tensor *x = tensor(ACL_INT16, SHAPE(batch, 2));
    const struct tensor *y = tensor(ACL_INT64, SHAPE(batch)), *yes = tensor(ACL_BOOL, y->shape);
    RUN(aclnnProdDim, INPUT(x), 1, false, ACL_INT64, OUTPUT(y));
    EXPECT(y, AT(x, i[0], 0) * AT(x, i[0], 1));
    RUN(aclnnAll, INPUT(x), INTS(1), false, OUTPUT(yes));
    EXPECT(yes, AT(x, i[0], 0) != 0 && AT(x, i[0], 1) != 0);
    const struct tensor *one = tensor(ACL_INT64, NO_DIMS);
    RUN(aclnnTrace, INPUT(x), OUTPUT(one));
    EXPECT(one, batch ? AT(x, 0, 0) + AT(x, 1, 1) : 0);
    REFUSED("dimension 0 of self is empty", aclnnAmax, INPUT(tensor(ACL_INT64, SHAPE(0))), INTS(0),
            false, OUTPUT(one));
}

OPERATOR_TEST(aclnnEqual)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 5)), *same = tensor(ACL_BOOL, SHAPE(1));
    RUN(aclnnEqual, INPUT(x), INPUT(tensor_of(ACL_BF16, x->shape, x->values)), OUTPUT(same));
    EXPECT(same, true);
    RUN(aclnnEqual, INPUT(x), INPUT(tensor_in(ACL_FLOAT, x->shape, 4, 5)), OUTPUT(same));
    EXPECT(same, !batch);
    RUN(aclnnEqual, INPUT(x), INPUT(tensor_of(ACL_FLOAT, SHAPE(5, batch), x->values)),
        OUTPUT(same));
    EXPECT(same, false);
}

OPERATOR_TEST(renorms_shrink_only_long_rows)
{
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(3, 2), VALUES(3, 4, 0, 1, 0, 8));
    const struct tensor *y = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnRenorm, INPUT(x), real(2), 0, real(2), OUTPUT(y));
    EXPECT(y, VALUES(1.2, 1.6, 0, 1, 0, 2)[flat]);
    RUN(aclnnEmbeddingRenorm, INPUT(x), INPUT(tensor_of(ACL_INT32, SHAPE(2), VALUES(2, 2))), 2, 2);
    EXPECT(x, VALUES(3, 4, 0, 1, 0, 2)[flat]);
}

OPERATOR_TEST(running_products_and_extremes)
{
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(5, 1), VALUES(2, -1, 2, NAN, 3));
    const struct tensor *y = tensor(ACL_FLOAT, x->shape), *at = tensor(ACL_INT64, x->shape);
    RUN(aclnnCumprod, INPUT(x), whole(0), ACL_FLOAT, OUTPUT(y));
    EXPECT(y, VALUES(2, -2, -4, NAN, NAN)[flat]);
    RUN(aclnnCummax, INPUT(x), 0, OUTPUT(y), OUTPUT(at));
    EXPECT(y, VALUES(2, 2, 2, NAN, NAN)[flat]);
    EXPECT(at, VALUES(0, 0, 2, 3, 3)[flat]);
}

/* Where a stable sort of the row puts the element at `position`. */
static double place_of(const struct tensor *x, int64_t row, double position, double direction)
{
    const double own = direction * AT(x, row, (int64_t)position);
    return SUM(j, x->shape.dims[1],
               direction * AT(x, row, j) < own ||
                   (direction * AT(x, row, j) == own && (double)j < position));
}

OPERATOR_TEST(sorting_and_selecting_are_stable)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 200));
    const struct tensor *y = tensor(ACL_FLOAT, x->shape), *at = tensor(ACL_INT64, x->shape);
    RUN(aclnnSort, INPUT(x), true, 1, false, OUTPUT(y), OUTPUT(at));
    const double *order = download(at);
    for (int64_t k = 0; k < at->count; k++)
        assert_true(place_of(x, k / 200, order[k], 1) == (double)(k % 200));
    EXPECT(y, AT(x, i[0], (int64_t)order[flat]));

    y = tensor(ACL_FLOAT, SHAPE(batch, 7)), at = tensor(ACL_INT64, y->shape);
    RUN(aclnnTopk, INPUT(x), 7, -1, true, true, OUTPUT(y), OUTPUT(at));
    const double *top = download(at);
    for (int64_t k = 0; k < at->count; k++)
        assert_true(place_of(x, k / 7, top[k], -1) == (double)(k % 7));
    REFUSED("k is 201", aclnnTopk, INPUT(x), 201, 1, true, true, OUTPUT(y), OUTPUT(at));

    y = tensor(ACL_FLOAT, SHAPE(batch)), at = tensor(ACL_INT64, y->shape);
    RUN(aclnnKthvalue, INPUT(x), 30, 1, false, OUTPUT(y), OUTPUT(at));
    EXPECT(at, order[i[0] * 200 + 29]);
    RUN(aclnnMedianDim, INPUT(x), 1, false, OUTPUT(y), OUTPUT(at));
    EXPECT(y, AT(x, i[0], (int64_t)order[i[0] * 200 + 99]));
}

/* An operator changes the descriptor of a shaped output, so each attempt needs a new one. */
static aclTensor *fresh(const struct tensor *t)
{
    return describe(t, t->dtype, ACL_FORMAT_ND, t->shape, t->strides, t->offset);
}

OPERATOR_TEST(unique_elements_and_slices)
{
    const struct tensor *x = tensor_of(ACL_INT32, SHAPE(3, 2), VALUES(7, -1, 7, -1, 0, 7));
    const struct tensor *values = tensor(ACL_INT32, SHAPE(6)),
                        *counts = tensor(ACL_INT64, SHAPE(6));
    const struct tensor *inverse = tensor(ACL_INT64, x->shape);
    RUN(aclnnUnique2, INPUT(x), true, true, true, fresh(values), OUTPUT(inverse), fresh(counts));
    EXPECT(values, flat < 3 ? VALUES(-1, 0, 7)[flat] : values->values[flat]);
    EXPECT(counts, flat < 3 ? VALUES(2, 1, 3)[flat] : counts->values[flat]);
    EXPECT(inverse, VALUES(2, 0, 2, 0, 1, 2)[flat]);

    values = tensor(ACL_INT32, x->shape), inverse = tensor(ACL_INT64, SHAPE(3));
    RUN(aclnnUniqueConsecutive, INPUT(x), true, false, 0, fresh(values), OUTPUT(inverse),
        INPUT(counts));
    EXPECT(values, flat < 4 ? VALUES(7, -1, 0, 7)[flat] : values->values[flat]);
    EXPECT(inverse, VALUES(0, 0, 1)[flat]);
}
