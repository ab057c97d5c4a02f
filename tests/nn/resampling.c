/* Resizing and grid sampling, with their gradients. */
#include "aclnnop/aclnn_affine_grid.h"
#include "aclnnop/aclnn_grid_sampler2d.h"
#include "aclnnop/aclnn_grid_sampler2d_backward.h"
#include "aclnnop/aclnn_grid_sampler3d.h"
#include "aclnnop/aclnn_grid_sampler3d_backward.h"
#include "aclnnop/aclnn_upsample_bicubic2d_aa.h"
#include "aclnnop/aclnn_upsample_bicubic2d_aa_grad.h"
#include "aclnnop/aclnn_upsample_bicubic_2d.h"
#include "aclnnop/aclnn_upsample_bicubic_2d_backward.h"
#include "aclnnop/aclnn_upsample_bilinear2d_aa.h"
#include "aclnnop/aclnn_upsample_bilinear2d_aa_backward.h"
#include "aclnnop/aclnn_upsample_bilinear_2d.h"
#include "aclnnop/aclnn_upsample_bilinear_2d_backward.h"
#include "aclnnop/aclnn_upsample_bilinear_2d_backward_v2.h"
#include "aclnnop/aclnn_upsample_linear_1d.h"
#include "aclnnop/aclnn_upsample_linear_1d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_1d.h"
#include "aclnnop/aclnn_upsample_nearest_1d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_1d_v2.h"
#include "aclnnop/aclnn_upsample_nearest_2d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_2d_v2.h"
#include "aclnnop/aclnn_upsample_nearest_3d.h"
#include "aclnnop/aclnn_upsample_nearest_3d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_exact1d.h"
#include "aclnnop/aclnn_upsample_nearest_exact1d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_exact2d.h"
#include "aclnnop/aclnn_upsample_nearest_exact2d_backward.h"
#include "aclnnop/aclnn_upsample_nearest_exact3d.h"
#include "aclnnop/aclnn_upsample_nearest_exact3d_backward.h"
#include "aclnnop/aclnn_upsample_trilinear_3d.h"
#include "aclnnop/aclnn_upsample_trilinear_3d_backward.h"
#include "nn/tensors.h"

/* How much each of three outputs takes from each of two inputs. The cubic ones are PyTorch's. */
typedef const double weights[3][2];
static weights nearest = {{1, 0}, {1, 0}, {0, 1}}, centred = {{1, 0}, {0, 1}, {0, 1}};
static weights linear = {{1, 0}, {0.5, 0.5}, {0, 1}};
static weights cubic = {{1.08680556, -0.08680556}, {0.5, 0.5}, {-0.08680556, 1.08680556}};
static weights smooth_cubic = {{1.06578947, -0.06578947}, {0.5, 0.5}, {-0.06578947, 1.06578947}};

/* Images of `rank` spatial dimensions, of which only the last is longer than 1. */
static const struct tensor *images(int rank, int64_t width)
{
    struct shape shape = SHAPE(batch, 2, 1, 1, 1);
    shape.rank = rank + 2;
    shape.dims[rank + 1] = width;
    return tensor(ACL_FLOAT, shape);
}

static aclIntArray *wider(int rank)
{
    return rank == 1 ? INTS(3) : rank == 2 ? INTS(1, 3) : INTS(1, 1, 3);
}

#define FORWARD(name, rank, table, ...)                                                            \
    do {                                                                                           \
        const struct tensor *x = images(rank, 2), *y = images(rank, 3);                            \
        RUN(name, INPUT(x), wider(rank), __VA_ARGS__, OUTPUT(y));                                  \
        EXPECT(y, SUM(j, 2, (table)[flat % 3][j] * x->values[flat / 3 * 2 + j]));                  \
    } while (0)

#define BACKWARD(name, rank, table, ...)                                                           \
    do {                                                                                           \
        const struct tensor *dx = images(rank, 2), *dy = images(rank, 3);                          \
        RUN(name, INPUT(dy), wider(rank), int_array(dx->shape), __VA_ARGS__, OUTPUT(dx));          \
        EXPECT(dx, SUM(j, 3, (table)[j][flat % 2] * dy->values[flat / 2 * 3 + j]));                \
    } while (0)

OPERATOR_TEST(upsampling_by_the_nearest_cell)
{
    const struct tensor *row = images(1, 2), *longer = images(1, 3);
    RUN(aclnnUpsampleNearest1d, INPUT(row), INTS(3), OUTPUT(longer));
    EXPECT(longer, AT(row, i[0], i[1], i[2] / 2));
    FORWARD(aclnnUpsampleNearest1dV2, 1, centred, 1);
    FORWARD(aclnnUpsampleNearest2dV2, 2, nearest, -1, -1);
    FORWARD(aclnnUpsampleNearest3d, 3, nearest, 0, 0, 0);
    FORWARD(aclnnUpsampleNearestExact1d, 1, centred, 0);
    FORWARD(aclnnUpsampleNearestExact2d, 2, centred, 0, 0);
    FORWARD(aclnnUpsampleNearestExact3d, 3, centred, 0, 0, 0);
    BACKWARD(aclnnUpsampleNearest1dBackward, 1, nearest, -1);
    BACKWARD(aclnnUpsampleNearest2dBackward, 2, nearest, -1, -1);
    BACKWARD(aclnnUpsampleNearest3dBackward, 3, nearest, 0, 0, 0);
    BACKWARD(aclnnUpsampleNearestExact1dBackward, 1, centred, 0);
    BACKWARD(aclnnUpsampleNearestExact2dBackward, 2, centred, 0, 0);
    BACKWARD(aclnnUpsampleNearestExact3dBackward, 3, centred, 0, 0, 0);
}

OPERATOR_TEST(upsampling_by_linear_interpolation)
{
    FORWARD(aclnnUpsampleLinear1d, 1, linear, false, -1);
    FORWARD(aclnnUpsampleBilinear2d, 2, linear, true, 0, 0);
    FORWARD(aclnnUpsampleBilinear2dAA, 2, linear, false, 0, 0);
    FORWARD(aclnnUpsampleTrilinear3d, 3, linear, false, 0, 0, 0);
    BACKWARD(aclnnUpsampleLinear1dBackward, 1, linear, false, 0);
    BACKWARD(aclnnUpsampleBilinear2dBackward, 2, linear, true, 0, 0);
    BACKWARD(aclnnUpsampleBilinear2dBackwardV2, 2, linear, false, 0, 0);
    BACKWARD(aclnnUpsampleBilinear2dAABackward, 2, linear, false, 0, 0);
    BACKWARD(aclnnUpsampleTrilinear3dBackward, 3, linear, false, 0, 0, 0);
}

OPERATOR_TEST(upsampling_by_cubic_interpolation)
{
    FORWARD(aclnnUpsampleBicubic2d, 2, cubic, false, 0, 0);
    FORWARD(aclnnUpsampleBicubic2dAA, 2, smooth_cubic, false, 0, 0);
    BACKWARD(aclnnUpsampleBicubic2dBackward, 2, cubic, false, 0, 0);
    BACKWARD(aclnnUpsampleBicubic2dAAGrad, 2, smooth_cubic, false, 0, 0);
}

/* With aligned corners and two cells in a row, a coordinate g takes (1 + g) / 2 of the second. */
static void check_grid_sampler(int rank)
{
    const struct tensor *x = images(rank, 2), *y = images(rank, 1);
    struct shape points = SHAPE(batch, 1, 1, 1, 1);
    points.rank = rank + 2;
    points.dims[rank + 1] = rank;
    const struct tensor *grid = tensor_in(ACL_FLOAT, points, -0.875, 0.875);
#define TAKEN(image, cell) ((1 + ((cell) ? 1 : -1) * grid->values[(image) * rank]) / 2)
    if (rank == 2)
        RUN(aclnnGridSampler2D, INPUT(x), INPUT(grid), 0, 1, true, OUTPUT(y));
    else
        RUN(aclnnGridSampler3D, INPUT(x), INPUT(grid), 0, 2, true, OUTPUT(y));
    EXPECT(y, SUM(j, 2, TAKEN(i[0], j) * x->values[2 * flat + j]));

    const struct tensor *dy = images(rank, 1), *dx = images(rank, 2),
                        *dgrid = tensor(ACL_FLOAT, points);
    aclBoolArray *both = aclCreateBoolArray((bool[]){true, true}, 2);
    if (rank == 2)
        RUN(aclnnGridSampler2DBackward, INPUT(dy), INPUT(x), INPUT(grid), 0, 0, true, both,
            OUTPUT(dx), OUTPUT(dgrid));
    else
        RUN(aclnnGridSampler3DBackward, INPUT(dy), INPUT(x), INPUT(grid), 0, 0, true, both,
            OUTPUT(dx), OUTPUT(dgrid));
    assert_ok(aclDestroyBoolArray(both));
    EXPECT(dx, TAKEN(i[0], flat % 2) * dy->values[flat / 2]);
    EXPECT(dgrid,
           flat % rank
               ? 0
               : SUM(c, 2,
                     dy->values[2 * i[0] + c] *
                         (x->values[4 * i[0] + 2 * c + 1] - x->values[4 * i[0] + 2 * c]) / 2));
}

OPERATOR_TEST(grid_sampling)
{
    check_grid_sampler(2);
    check_grid_sampler(3);
}

OPERATOR_TEST(aclnnAffineGrid)
{
    const struct tensor *theta = tensor(ACL_FLOAT, SHAPE(batch, 2, 3));
    const struct tensor *grid = tensor(ACL_FLOAT, SHAPE(batch, 3, 5, 2));
    RUN(aclnnAffineGrid, INPUT(theta), INTS(batch, 1, 3, 5), true, OUTPUT(grid));
    EXPECT(grid, AT(theta, i[0], i[3], 0) * (i[2] / 2.0 - 1) +
                     AT(theta, i[0], i[3], 1) * (i[1] - 1) + AT(theta, i[0], i[3], 2));
}
