/* Products that are added to another tensor, products of vectors, and the edges of the engine. */
#include "aclnnop/aclnn_addbmm.h"
#include "aclnnop/aclnn_addmm.h"
#include "aclnnop/aclnn_addmv.h"
#include "aclnnop/aclnn_addr.h"
#include "aclnnop/aclnn_baddbmm.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "aclnnop/aclnn_dot.h"
#include "aclnnop/aclnn_linalg_cross.h"
#include "aclnnop/aclnn_matmul.h"
#include "nn/tensors.h"

OPERATOR_TEST(aclnnAddmm)
{
    const struct tensor *a = tensor(ACL_FLOAT, SHAPE(5 * batch, 7)),
                        *b = tensor(ACL_FLOAT, SHAPE(7, 19));
    const struct tensor *bias = tensor(ACL_FLOAT, SHAPE(19)),
                        *c = tensor(ACL_FLOAT, SHAPE(5 * batch, 19));
    RUN(aclnnAddmm, INPUT(bias), INPUT(a), INPUT(b), real(0.5), whole(-2), OUTPUT(c), 0);
    EXPECT(c, 0.5 * AT(bias, i[1]) - 2 * SUM(k, 7, AT(a, i[0], k) * AT(b, k, i[1])));
    upload(c);
    RUN(aclnnInplaceAddmm, INPUT(c), INPUT(a), INPUT(b), real(3), real(1), 0);
    EXPECT(c, 3 * c->values[flat] + SUM(k, 7, AT(a, i[0], k) * AT(b, k, i[1])));

    const struct tensor *ignored = tensor_of(ACL_FLOAT, SHAPE(1), VALUES(NAN));
    RUN(aclnnAddmmWeightNz, INPUT(ignored), INPUT(a), INPUT(b), real(0), real(2), OUTPUT(c), 0);
    EXPECT(c, 2 * SUM(k, 7, AT(a, i[0], k) * AT(b, k, i[1])));
    REFUSED("which do not broadcast", aclnnAddmm, INPUT(a), INPUT(a), INPUT(b), real(1), real(1),
            OUTPUT(c), 0);
}

OPERATOR_TEST(aclnnBaddbmm)
{
    const struct tensor *a = tensor(ACL_FLOAT16, SHAPE(batch, 4, 5));
    const struct tensor *b = tensor(ACL_FLOAT16, SHAPE(batch, 5, 6));
    const struct tensor *self = tensor(ACL_FLOAT16, SHAPE(4, 1));
    const struct tensor *each = tensor(ACL_FLOAT16, SHAPE(batch, 4, 6));
    RUN(aclnnBaddbmm, INPUT(self), INPUT(a), INPUT(b), real(2), real(1), OUTPUT(each), 0);
    EXPECT(each, 2 * AT(self, i[1], 0) + SUM(k, 5, AT(a, i[0], i[1], k) * AT(b, i[0], k, i[2])));
    RUN(aclnnBatchMatMulWeightNz, INPUT(a), INPUT(b), OUTPUT(each), 0);
    EXPECT(each, SUM(k, 5, AT(a, i[0], i[1], k) * AT(b, i[0], k, i[2])));

    const struct tensor *all = tensor(ACL_FLOAT16, SHAPE(4, 6));
    RUN(aclnnAddbmm, INPUT(self), INPUT(a), INPUT(b), real(2), real(1), OUTPUT(all), 0);
    EXPECT(all,
           2 * AT(self, i[0], 0) + SUM(n, batch, SUM(k, 5, AT(a, n, i[0], k) * AT(b, n, k, i[1]))));
}

OPERATOR_TEST(aclnnAddmv)
{
    const aclDataType dtypes[] = {ACL_FLOAT, ACL_INT32, ACL_DOUBLE};
    for (size_t t = 0; t < COUNT(dtypes); t++) {
        const struct tensor *matrix = tensor(dtypes[t], SHAPE(5, batch));
        const struct tensor *x = tensor(dtypes[t], SHAPE(batch)), *y = tensor(dtypes[t], SHAPE(5));
        const struct tensor *out = tensor(dtypes[t], SHAPE(5));
        RUN(aclnnAddmv, INPUT(y), INPUT(matrix), INPUT(x), whole(2), whole(3), OUTPUT(out), 0);
        EXPECT(out, 3 * AT(y, i[0]) + 2 * SUM(k, batch, AT(matrix, i[0], k) * AT(x, k)));
        const aclScalar *two = whole(2), *three = whole(3); /* RUN cannot leave these out */
        RUN(aclnnInplaceAddr, INPUT(matrix), INPUT(y), INPUT(x), NULL, two);
        EXPECT(matrix, matrix->values[flat] + 2 * AT(y, i[0]) * AT(x, i[1]));
        RUN(aclnnAddr, INPUT(x), INPUT(y), INPUT(x), three, NULL, OUTPUT(matrix));
        EXPECT(matrix, 3 * AT(x, i[1]) + AT(y, i[0]) * AT(x, i[1]));
    }
}

OPERATOR_TEST(aclnnDot)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(1100 * batch)),
                        *y = tensor(ACL_FLOAT, SHAPE(1100 * batch));
    const struct tensor *out = tensor(ACL_FLOAT, NO_DIMS);
    RUN(aclnnDot, INPUT(x), INPUT(y), OUTPUT(out));
    EXPECT(out, SUM(k, x->count, x->values[k] * y->values[k]));
}

OPERATOR_TEST(aclnnLinalgCross)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(3, batch)),
                        *y = tensor(ACL_FLOAT, SHAPE(3, 1));
    const struct tensor *out = tensor(ACL_FLOAT, SHAPE(3, batch));
    RUN(aclnnLinalgCross, INPUT(x), INPUT(y), -2, OUTPUT(out));
    EXPECT(out, AT(x, (i[0] + 1) % 3, i[1]) * AT(y, (i[0] + 2) % 3, 0) -
                    AT(x, (i[0] + 2) % 3, i[1]) * AT(y, (i[0] + 1) % 3, 0));
}

/* Each size ends within a strip, a panel or a block, in each type and each pair of layouts. */
TEST(products_of_awkward_sizes_are_exact)
{
    static const int64_t sizes[][3] = {{1, 37, 50},  {5, 70, 35},  {16, 300, 33}, {18, 17, 1},
                                       {17, 41, 9},  {51, 23, 6},  {22, 263, 5},  {20, 19, 261},
                                       {2, 3, 3100}, {2, 3100, 3}, {110, 17, 5},  {40, 2, 21}};
    static const aclDataType dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};
    open_device();
    for (size_t trial = 0; trial < 9 * COUNT(sizes); trial++) {
        const int64_t m = sizes[trial / 9][0], n = sizes[trial / 9][1], k = sizes[trial / 9][2];
        const aclDataType dtype = dtypes[(trial + trial / 3 + trial / 9) % 3];
        layout = trial % 3;
        const struct tensor *a = tensor(dtype, SHAPE(m, k));
        layout = trial / 3 % 3;
        const struct tensor *b = tensor(dtype, SHAPE(k, n)), *c = tensor(ACL_FLOAT, SHAPE(m, n));
        RUN(aclnnMatmulWeightNz, INPUT(a), INPUT(b), OUTPUT(c), 0);
        EXPECT(c, SUM(j, k, a->values[i[0] * k + j] * b->values[j * n + i[1]]));
    }
}
