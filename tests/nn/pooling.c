/* Pooling with its gradients, and unpooling. Every window here is a pair of cells in a row. */
#include "aclnnop/aclnn_adaptive_avg_pool2d.h"
#include "aclnnop/aclnn_adaptive_avg_pool2d_backward.h"
#include "aclnnop/aclnn_adaptive_avg_pool3d.h"
#include "aclnnop/aclnn_adaptive_avg_pool3d_backward.h"
#include "aclnnop/aclnn_adaptive_max_pool2d.h"
#include "aclnnop/aclnn_adaptive_max_pool2d_backward.h"
#include "aclnnop/aclnn_adaptive_max_pool3d.h"
#include "aclnnop/aclnn_adaptive_max_pool3d_backward.h"
#include "aclnnop/aclnn_avgpool2d_backward.h"
#include "aclnnop/aclnn_avgpool3d.h"
#include "aclnnop/aclnn_avgpool3d_backward.h"
#include "aclnnop/aclnn_max_pool2d_with_indices.h"
#include "aclnnop/aclnn_max_pool2d_with_indices_backward.h"
#include "aclnnop/aclnn_max_pool3d_with_argmax.h"
#include "aclnnop/aclnn_max_pool3d_with_argmax_backward.h"
#include "aclnnop/aclnn_max_unpool2d.h"
#include "aclnnop/aclnn_max_unpool3d.h"
#include "nn/tensors.h"

/* The 2-D operators take these as [N, C, H, W], and the 3-D ones as [C, D, H, W]. */
#define WIDE SHAPE(batch, 2, 3, 8)
#define NARROW SHAPE(batch, 2, 3, 4)
#define PAIRS_2D INTS(1, 2), INTS(1, 2), INTS(0)
#define PAIRS_3D INTS(1, 1, 2), INTS(1, 1, 2), INTS(0)

/* Runs an operator into a fresh `out`. */
#define CHECK(dimensions, expected, ...)                                                           \
    do {                                                                                           \
        const struct tensor *out = tensor(ACL_FLOAT, dimensions);                                  \
        RUN(__VA_ARGS__);                                                                          \
        EXPECT(out, expected);                                                                     \
    } while (0)

OPERATOR_TEST(average_pooling)
{
    const struct tensor *x = tensor(ACL_FLOAT, WIDE), *dy = tensor(ACL_FLOAT, NARROW);
#define MEAN ((x->values[2 * flat] + x->values[2 * flat + 1]) / 2)
    CHECK(NARROW, MEAN, aclnnAdaptiveAvgPool2d, INPUT(x), INTS(3, 4), OUTPUT(out));
    CHECK(NARROW, MEAN, aclnnAdaptiveAvgPool3d, INPUT(x), INTS(2, 3, 4), OUTPUT(out));
    CHECK(NARROW, MEAN / 2, aclnnAvgPool3d, INPUT(x), PAIRS_3D, false, true, 4, OUTPUT(out));
#define SHARE (dy->values[flat / 2] / 2)
    CHECK(WIDE, SHARE, aclnnAdaptiveAvgPool2dBackward, INPUT(dy), INPUT(x), OUTPUT(out));
    CHECK(WIDE, SHARE, aclnnAdaptiveAvgPool3dBackward, INPUT(dy), INPUT(x), OUTPUT(out));
    CHECK(WIDE, SHARE, aclnnAvgPool2dBackward, INPUT(dy), INPUT(x), PAIRS_2D, false, true, 0, 0,
          OUTPUT(out));
    CHECK(WIDE, SHARE, aclnnAvgPool3dBackward, INPUT(dy), INPUT(x), PAIRS_3D, false, true, 0,
          OUTPUT(out));
}

/* The position in x of the larger of a pair, or of the first of equals. */
static int64_t winner(const struct tensor *x, int64_t pair)
{
    return 2 * pair + (x->values[2 * pair + 1] > x->values[2 * pair]);
}

#define MAXIMUM (x->values[winner(x, flat)])
#define ROUTED (winner(x, flat / 2) == flat ? dy->values[flat / 2] : 0)

OPERATOR_TEST(max_pooling_in_two_dimensions)
{
    const struct tensor *x = tensor_in(ACL_FLOAT, WIDE, 0, 0.25), *dy = tensor(ACL_FLOAT, NARROW);
    const struct tensor *at = tensor(ACL_INT32, NARROW),
                        *mask = tensor(ACL_INT8, SHAPE(batch, 2, 2, 64));
    CHECK(NARROW, MAXIMUM, aclnnMaxPool2dWithMask, INPUT(x), PAIRS_2D, INTS(1), false, OUTPUT(out),
          OUTPUT(mask));
    CHECK(WIDE, ROUTED, aclnnMaxPool2dWithMaskBackward, INPUT(dy), INPUT(x), OUTPUT(mask), PAIRS_2D,
          INTS(1), false, OUTPUT(out));
    CHECK(NARROW, MAXIMUM, aclnnMaxPool2dWithIndices, INPUT(x), PAIRS_2D, INTS(1), false,
          OUTPUT(out), OUTPUT(at));
    EXPECT(at, winner(x, flat) % 24);
    CHECK(WIDE, ROUTED, aclnnMaxPool2dWithIndicesBackward, INPUT(dy), INPUT(x), OUTPUT(at),
          PAIRS_2D, INTS(1), false, OUTPUT(out));
    upload(at);
    CHECK(NARROW, MAXIMUM, aclnnAdaptiveMaxPool2d, INPUT(x), INTS(3, 4), OUTPUT(out), OUTPUT(at));
    CHECK(WIDE, ROUTED, aclnnAdaptiveMaxPool2dBackward, INPUT(dy), INPUT(x), OUTPUT(at),
          OUTPUT(out));
    CHECK(WIDE, ROUTED, aclnnMaxUnpool2d, INPUT(dy), OUTPUT(at), INTS(3, 8), OUTPUT(out));
}

OPERATOR_TEST(max_pooling_in_three_dimensions)
{
    const struct tensor *x = tensor_in(ACL_FLOAT, WIDE, 0, 0.25), *dy = tensor(ACL_FLOAT, NARROW);
    const struct tensor *at = tensor(ACL_INT64, NARROW);
    CHECK(NARROW, MAXIMUM, aclnnMaxPool3dWithArgmax, INPUT(x), PAIRS_3D, INTS(1), false,
          OUTPUT(out), OUTPUT(at));
    EXPECT(at, winner(x, flat) % 48);
    CHECK(WIDE, ROUTED, aclnnMaxPool3dWithArgmaxBackward, INPUT(dy), INPUT(x), OUTPUT(at), PAIRS_3D,
          INTS(1), false, OUTPUT(out));
    upload(at);
    CHECK(NARROW, MAXIMUM, aclnnAdaptiveMaxPool3d, INPUT(x), INTS(2, 3, 4), OUTPUT(out),
          OUTPUT(at));
    CHECK(WIDE, ROUTED, aclnnAdaptiveMaxPool3dBackward, INPUT(dy), INPUT(x), OUTPUT(at),
          OUTPUT(out));
    CHECK(WIDE, ROUTED, aclnnMaxUnpool3d, INPUT(dy), OUTPUT(at), INTS(2, 3, 8), INTS(1), INTS(0),
          OUTPUT(out));
}

TEST(unpooling_names_the_first_of_many_bad_indices)
{
    stay_unchecked();
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(256, 1, 1024));
    const struct tensor *at = tensor_in(ACL_INT64, x->shape, 0, 0);
    for (int64_t i = 32767; i < at->count; i++)
        at->values[i] = (double)i;
    upload(at);
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnMaxUnpool2d, &executor, x->handle, at->handle, INTS(1, 1024),
                   tensor(ACL_FLOAT, x->shape)->handle));
    assert_ok(aclnnMaxUnpool2d(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "element 32767 of indices is 32767,");
}

TEST(unpooling_names_an_index_that_is_out_of_range)
{
    stay_unchecked();
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(1, 1, 2)),
                        *out = tensor(ACL_FLOAT, SHAPE(1, 1, 4));
    const struct tensor *at = tensor_of(ACL_INT64, x->shape, VALUES(0, 4));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnMaxUnpool2d, &executor, x->handle, at->handle, INTS(1, 4), out->handle));
    assert_ok(aclnnMaxUnpool2d(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "element 1 of indices is 4, but a plane has 4 cells");
}
