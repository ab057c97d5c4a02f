/* Operators that make values: series, and random numbers. */
#include "aclnnop/aclnn_bernoulli.h"
#include "aclnnop/aclnn_eye.h"
#include "aclnnop/aclnn_fill_diagonal.h"
#include "aclnnop/aclnn_fill_tensor.h"
#include "aclnnop/aclnn_linspace.h"
#include "aclnnop/aclnn_logspace.h"
#include "aclnnop/aclnn_multinomial.h"
#include "aclnnop/aclnn_normal.h"
#include "aclnnop/aclnn_random.h"
#include "aclnnop/aclnn_randperm.h"
#include "aclnnop/aclnn_range.h"
#include "aclnnop/aclnn_sim_thread_exponential.h"
#include "aclnnop/aclnn_uniform.h"
#include "nn/tensors.h"

OPERATOR_TEST(series_and_diagonals)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(5));
    RUN(aclnnLinspace, real(1), whole(3), 5, OUTPUT(x));
    EXPECT(x, 1 + 0.5 * (double)flat);
    RUN(aclnnLogSpace, real(-1), real(3), 5, 2, OUTPUT(x));
    EXPECT(x, exp2((double)flat - 1));
    const struct tensor *powers = tensor(ACL_INT64, SHAPE(2));
    RUN(aclnnLogSpace, real(4.3), real(0), 2, 5, OUTPUT(powers));
    EXPECT(powers, flat ? 1 : 625);
    RUN(aclnnRange, whole(9), whole(1), whole(-2), OUTPUT(x));
    EXPECT(x, 9 - 2 * (double)flat);
    RUN(aclnnInplaceFillTensor, INPUT(x), INPUT(tensor_of(ACL_INT8, NO_DIMS, VALUES(-7))));
    EXPECT(x, -7);
    const struct tensor *tall = tensor(ACL_INT32, SHAPE(6, batch));
    RUN(aclnnEye, 6, batch, OUTPUT(tall));
    EXPECT(tall, i[0] == i[1]);
    RUN(aclnnInplaceFillDiagonal, INPUT(tall), whole(4), true);
    EXPECT(tall, 4 * (i[0] % 4 == i[1]));
}

enum {
    DRAWS = 20000
};

/* The mean and the variance must be within five standard errors of a normal variable's. */
static void expect_moments(const struct tensor *x, double mean, double variance)
{
    const double *got = download(x);
    assert_true(fabs(SUM(j, DRAWS, got[j]) / DRAWS - mean) < 5 * sqrt(variance / DRAWS));
    assert_true(fabs(SUM(j, DRAWS, pow(got[j] - mean, 2)) / DRAWS / variance - 1) <
                5 * sqrt(2.0 / DRAWS));
}

TEST(random_numbers_have_their_distributions)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(DRAWS));
    RUN(aclnnInplaceUniform, INPUT(x), -1, 5, 1, 0);
    expect_moments(x, 2, 3);
    RUN(aclnnInplaceNormal, INPUT(x), 3, 2, 1, 0);
    expect_moments(x, 3, 4);
    RUN(aclnnInplaceRandom, INPUT(x), -2, 3, 1, 0);
    expect_moments(x, 0, 2);
    RUN(aclnnInplaceBernoulli, INPUT(x), real(0.25), 1, 0);
    expect_moments(x, 0.25, 0.1875);
    RUN(aclnnSimThreadExponential, INPUT(x), DRAWS, 4, 1, 0);
    expect_moments(x, 0.25, 0.0625);
    const struct tensor *drawn = tensor(ACL_INT64, SHAPE(DRAWS));
    RUN(aclnnMultinomial, INPUT(tensor_of(ACL_FLOAT, SHAPE(4), VALUES(0, 3, 0, 1))), DRAWS, true, 1,
        0, OUTPUT(drawn));
    expect_moments(drawn, 1.5, 0.75);
}

TEST(a_coarse_uniform_number_stays_below_its_bound)
{
    open_device();
    const struct tensor *x = tensor(ACL_BF16, SHAPE(DRAWS));
    RUN(aclnnInplaceUniform, INPUT(x), 0, 1, 1, 0);
    const double *got = download(x);
    assert_true(SUM(j, DRAWS, got[j] >= 0 && got[j] < 1) == DRAWS);
}

OPERATOR_TEST(the_seed_and_the_offset_alone_decide)
{
    const struct tensor *x = tensor(ACL_DOUBLE, SHAPE(batch, 100)),
                        *y = tensor(ACL_DOUBLE, SHAPE(300));
    RUN(aclnnInplaceUniform, INPUT(y), 0, 1, 7, 24);
    const double *first = download(y);
    RUN(aclnnInplaceUniformTensor, INPUT(x), 0, 1, INPUT(tensor_of(ACL_INT64, SHAPE(1), VALUES(7))),
        INPUT(tensor_of(ACL_INT64, SHAPE(1), VALUES(12))), 12);
    EXPECT(x, first[flat]);
    RUN(aclnnInplaceUniform, INPUT(y), 0, 1, 7, 36);
    const double *next = download(y);
    assert_true(SUM(j, 300, SUM(k, 300, first[j] == next[k])) == 0);
}

TEST(draws_without_replacement_take_each_once)
{
    open_device();
    const struct tensor *order = tensor(ACL_INT64, SHAPE(100));
    for (int round = 0; round < 2; round++) {
        if (round)
            RUN(aclnnRandperm, 100, 1, 0, OUTPUT(order));
        else
            RUN(aclnnMultinomial, INPUT(tensor_in(ACL_FLOAT, SHAPE(100), 1, 2)), 100, false, 1, 0,
                OUTPUT(order));
        const double *got = download(order);
        for (int value = 0; value < 100; value++)
            assert_true(SUM(j, 100, got[j] == value) == 1);
        assert_true(SUM(j, 100, got[j] == (double)j) < 10);
    }
}

TEST(weights_that_give_no_chances_fault_the_task)
{
    open_device();
    const struct tensor *weights = tensor_of(ACL_FLOAT, SHAPE(2, 2), VALUES(1, 1, 1, NAN));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnMultinomial, &executor, INPUT(weights), 1, false, 1, 0,
                   OUTPUT(tensor(ACL_INT64, SHAPE(2, 1)))));
    assert_ok(aclnnMultinomial(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "row 1 of self gives no chances");
}

TEST(random_whole_numbers_are_not_rounded_out_of_their_range)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(500));
    /* Here float16 has only the multiples of 4. */
    RUN(aclnnInplaceRandom, INPUT(x), 4097, 4104, 1, 0);
    EXPECT(x, 4100);
    RUN(aclnnInplaceRandom, INPUT(x), -4103, -4096, 1, 0);
    EXPECT(x, -4100);
}
