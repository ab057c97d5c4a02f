/* Factorisations and distances. */
#include "aclnnop/aclnn_cdist.h"
#include "aclnnop/aclnn_cdist_backward.h"
#include "aclnnop/aclnn_inverse.h"
#include "aclnnop/aclnn_linalg_cholesky.h"
#include "aclnnop/aclnn_linalg_qr.h"
#include "aclnnop/aclnn_pdist.h"
#include "aclnnop/aclnn_slogdet.h"
#include "aclnnop/aclnn_svd.h"
#include "nn/tensors.h"

/* Copies of a positive definite matrix. Its Cholesky factor is `factor`, and its determinant 16. */
static const double factor[2][2] = {{2, 0}, {1, 2}};

static const struct tensor *definite(void)
{
    return tensor_of(ACL_DOUBLE, SHAPE(batch, 2, 2), VALUES(4, 2, 2, 5, 4, 2, 2, 5, 4, 2, 2, 5));
}

OPERATOR_TEST(aclnnInverse)
{
    const struct tensor *x =
        tensor_of(ACL_FLOAT16, SHAPE(batch, 2, 2), VALUES(1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4));
    const struct tensor *y = tensor(ACL_FLOAT16, x->shape);
    RUN(aclnnInverse, INPUT(x), OUTPUT(y));
    EXPECT(y, VALUES(-2, 1, 1.5, -0.5)[flat % 4]);
}

OPERATOR_TEST(aclnnLinalgCholesky)
{
    const struct tensor *x = definite(), *y = tensor(ACL_DOUBLE, x->shape);
    RUN(aclnnLinalgCholesky, INPUT(x), false, OUTPUT(y));
    EXPECT(y, factor[i[1]][i[2]]);
    RUN(aclnnLinalgCholesky, INPUT(x), true, OUTPUT(y));
    EXPECT(y, factor[i[2]][i[1]]);
}

OPERATOR_TEST(aclnnSlogdet)
{
    const struct tensor *x =
        tensor_of(ACL_FLOAT, SHAPE(batch, 2, 2), VALUES(4, 2, 2, 5, 1, 2, 3, 4, 1, 2, 2, 4));
    const struct tensor *sign = tensor(ACL_FLOAT, SHAPE(batch)),
                        *logarithm = tensor(ACL_FLOAT, SHAPE(batch));
    RUN(aclnnSlogdet, INPUT(x), OUTPUT(sign), OUTPUT(logarithm));
    EXPECT(sign, VALUES(1, -1, 0)[flat]);
    EXPECT(logarithm, log(VALUES(16, 2, 0)[flat]));
}

OPERATOR_TEST(aclnnLinalgQr)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, 3));
    const struct tensor *q = tensor(ACL_FLOAT, SHAPE(batch, 4, 4)),
                        *r = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnLinalgQr, INPUT(x), 1, OUTPUT(q), OUTPUT(r));
    const double *found = download(q);
    EXPECT(r, i[1] > i[2] ? 0 : SUM(k, 4, found[i[0] * 16 + k * 4 + i[1]] * AT(x, i[0], k, i[2])));
    const double *triangle = download(r);
    EXPECT(x, SUM(k, 4, found[i[0] * 16 + i[1] * 4 + k] * triangle[i[0] * 12 + k * 3 + i[2]]));
}

OPERATOR_TEST(aclnnSvd)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2, 3)),
                        *s = tensor(ACL_FLOAT, SHAPE(batch, 2));
    const struct tensor *u = tensor(ACL_FLOAT, SHAPE(batch, 2, 2)),
                        *v = tensor(ACL_FLOAT, SHAPE(batch, 3, 2));
    RUN(aclnnSvd, INPUT(x), false, true, OUTPUT(s), OUTPUT(u), OUTPUT(v));
    const double *left = download(u), *values = download(s), *right = download(v);
    EXPECT(x, SUM(k, 2,
                  left[i[0] * 4 + i[1] * 2 + k] * values[i[0] * 2 + k] *
                      right[i[0] * 6 + i[2] * 2 + k]));
}

TEST(a_singular_matrix_fails_its_task)
{
    stay_unchecked();
    open_device();
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(2, 2), VALUES(1, 2, 2, 4));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnInverse, &executor, x->handle, x->handle));
    assert_ok(aclnnInverse(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "matrix 0 of self is singular");
}

OPERATOR_TEST(aclnnCdist)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2, 3)),
                        *y = tensor(ACL_FLOAT, SHAPE(9, 3));
    const struct tensor *d = tensor(ACL_FLOAT, SHAPE(batch, 2, 9)),
                        *dx = tensor(ACL_FLOAT, x->shape);
#define GAP(other, k) (AT(x, i[0], i[1], k) - AT(y, other, k))
#define DISTANCE(other) cbrt(SUM(k, 3, pow(fabs(GAP(other, k)), 3)))
    RUN(aclnnCdist, INPUT(x), INPUT(y), 3, 0, OUTPUT(d));
    EXPECT(d, DISTANCE(i[2]));
    const struct tensor *g = tensor(ACL_FLOAT, d->shape);
    RUN(aclnnCdistBackward, OUTPUT(g), INPUT(x), INPUT(y), OUTPUT(d), 3, OUTPUT(dx));
    EXPECT(dx, SUM(j, 9,
                   AT(g, i[0], i[1], j) * GAP(j, i[2]) * fabs(GAP(j, i[2])) / pow(DISTANCE(j), 2)));
}

OPERATOR_TEST(aclnnPdist)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(3, batch)), *d = tensor(ACL_FLOAT, SHAPE(3));
    RUN(aclnnPdist, INPUT(x), 2, OUTPUT(d));
    EXPECT(d, sqrt(SUM(k, batch, pow(AT(x, flat / 2, k) - AT(x, flat ? 2 : 1, k), 2))));
}

TEST(the_largest_difference_gets_its_gradient_though_the_distance_was_rounded)
{
    open_device();
    const struct tensor *x = tensor_of(ACL_BF16, SHAPE(1, 2), VALUES(128, 1));
    const struct tensor *y = tensor_of(ACL_BF16, SHAPE(1, 2), VALUES(0.0625, 0));
    const struct tensor *distance = tensor_of(ACL_BF16, SHAPE(1, 1), VALUES(128));
    const struct tensor *gradient = tensor_of(ACL_BF16, SHAPE(1, 1), VALUES(3));
    const struct tensor *out = tensor(ACL_BF16, x->shape);
    RUN(aclnnCdistBackward, INPUT(gradient), INPUT(x), INPUT(y), INPUT(distance), INFINITY,
        OUTPUT(out));
    EXPECT(out, flat ? 0 : 3);
}
