/* Operators on sliding windows. */
#include "aclnnop/aclnn_avgpool2d.h"
#include "aclnnop/aclnn_convolution.h"
#include "aclnnop/aclnn_im2col.h"
#include "aclnnop/aclnn_max_pool.h"
#include "aclnnop/aclnn_upsample_nearest_2d.h"
#include "nn/tensors.h"

static bool inside(const struct tensor *image, int64_t y, int64_t x)
{
    return y >= 0 && y < image->shape.dims[2] && x >= 0 && x < image->shape.dims[3];
}

static double pixel(const struct tensor *image, int64_t n, int64_t c, int64_t y, int64_t x)
{
    return inside(image, y, x) ? AT(image, n, c, y, x) : 0;
}

OPERATOR_TEST(aclnnIm2col)
{
    /* Kernel 2 x 3, dilation 2 x 1, padding 1 x 2 and stride 1 x 2 give 6 x 5 windows. */
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(batch, 2, 6, 7));
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(batch, 12, 30));
    RUN(aclnnIm2col, INPUT(x), INTS(2, 3), INTS(2, 1), INTS(1, 2), INTS(1, 2), OUTPUT(y));
    EXPECT(y,
           pixel(x, i[0], i[1] / 6, i[2] / 5 - 1 + i[1] / 3 % 2 * 2, i[2] % 5 * 2 - 2 + i[1] % 3));
    REFUSED("does not fit", aclnnIm2col, INPUT(x), INTS(9, 3), INTS(1), INTS(0), INTS(1),
            OUTPUT(y));
    REFUSED("stride[0] is 0", aclnnIm2col, INPUT(x), INTS(2), INTS(1), INTS(0), INTS(0), OUTPUT(y));
}

OPERATOR_TEST(aclnnConvolution)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, 17, 35));
    const struct tensor *w = tensor(ACL_FLOAT, SHAPE(6, 2, 3, 2)),
                        *bias = tensor(ACL_FLOAT, SHAPE(6));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 6, 9, 33));
    RUN(aclnnConvolution, INPUT(x), INPUT(w), OPTIONAL(bias), INTS(2, 1), INTS(1, 0), INTS(1, 2),
        false, NULL, 2, OUTPUT(y), 0);
    EXPECT(y, AT(bias, i[1]) + SUM(c, 2,
                                   SUM(t, 6,
                                       AT(w, i[1], c, t / 2, t % 2) *
                                           pixel(x, i[0], i[1] / 3 * 2 + c, 2 * i[2] - 1 + t / 2,
                                                 i[3] + t % 2 * 2))));
    REFUSED("input has 4 channels, but weight takes 2", aclnnConvolution, INPUT(x), INPUT(w), NULL,
            INTS(1), INTS(0), INTS(1), false, NULL, 1, OUTPUT(y), 0);
    REFUSED("into 4 groups", aclnnConvolution, INPUT(x), INPUT(w), NULL, INTS(1), INTS(0), INTS(1),
            false, NULL, 4, OUTPUT(y), 0);
}

OPERATOR_TEST(convolution_in_three_dimensions)
{
    const struct tensor *x = tensor(ACL_BF16, SHAPE(batch, 35, 3, 3, 4));
    const struct tensor *w = tensor(ACL_BF16, SHAPE(1, 35, 2, 2, 2));
    const struct tensor *y = tensor(ACL_BF16, SHAPE(batch, 1, 2, 2, 3));
    RUN(aclnnConvolution, INPUT(x), INPUT(w), NULL, INTS(1), INTS(0), INTS(1), false, NULL, 1,
        OUTPUT(y), 0);
    EXPECT(y, SUM(c, 35,
                  SUM(t, 8,
                      w->values[c * 8 + t] *
                          AT(x, i[0], c, i[2] + t / 4, i[3] + t / 2 % 2, i[4] + t % 2))));
}

OPERATOR_TEST(transposed_convolution)
{
    /* Stride 3, padding 1, dilation 2 and output padding 1: 4 * 3 - 2 + 2 * 3 + 1 + 1 cells. */
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, 5)),
                        *w = tensor(ACL_FLOAT, SHAPE(4, 3, 4));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 6, 18));
    RUN(aclnnConvolution, INPUT(x), INPUT(w), NULL, INTS(3), INTS(1), INTS(2), true, INTS(1), 2,
        OUTPUT(y), 0);
    EXPECT(y, SUM(c, 2,
                  SUM(l, 5,
                      SUM(t, 4,
                          l * 3 - 1 + t * 2 != i[2] ? 0
                                                    : AT(x, i[0], i[1] / 3 * 2 + c, l) *
                                                          AT(w, i[1] / 3 * 2 + c, i[1] % 3, t)))));
}

OPERATOR_TEST(aclnnAvgPool2d)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2, 6, 5));
    /* Rounding up adds a fourth row of windows, two thirds of which lie in the padded image. */
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 2, 4, 3));
    if (!batch) {
        REFUSED("must not be empty", aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(1), true,
                true, 0, 0, OUTPUT(y));
        return;
    }
#define TOTAL SUM(t, 9, pixel(x, i[0], i[1], 2 * i[2] - 1 + t / 3, 2 * i[3] - 1 + t % 3))
    RUN(aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(1), true, true, 0, 0, OUTPUT(y));
    EXPECT(y, TOTAL / (i[2] == 3 ? 6 : 9));
    RUN(aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(1), true, false, 0, 0, OUTPUT(y));
    EXPECT(y, TOTAL / SUM(t, 9, inside(x, 2 * i[2] - 1 + t / 3, 2 * i[3] - 1 + t % 3)));
    RUN(aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(1), true, false, 5, 0, OUTPUT(y));
    EXPECT(y, TOTAL / 5);
#undef TOTAL
    const struct tensor *tiles = tensor(ACL_FLOAT, SHAPE(batch, 2, 3, 1));
    RUN(aclnnAvgPool2d, INPUT(x), INTS(2, 4), int_array(NO_DIMS), INTS(0), false, true, 0, 0,
        OUTPUT(tiles));
    EXPECT(tiles, SUM(t, 8, pixel(x, i[0], i[1], 2 * i[2] + t / 4, t % 4)) / 8);
    REFUSED("padding of 2 is too much", aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(2), true,
            true, 0, 0, OUTPUT(y));
}

static double window_max(const struct tensor *x, int64_t plane, int64_t top, int64_t left)
{
    double largest = -INFINITY;
    for (int64_t y = top < 0 ? 0 : top; y < top + 2; y++) {
        for (int64_t column = left; column < left + 3 && column < 6; column++)
            largest = fmax(largest, AT(x, plane, y, column));
    }
    return largest;
}

OPERATOR_TEST(aclnnMaxPool)
{
    const struct tensor *x = tensor_in(ACL_FLOAT16, SHAPE(batch, 5, 6), -4, -1);
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(batch, 3, 5));
    RUN(aclnnMaxPool, INPUT(x), INTS(2, 3), INTS(2, 1), 0, INTS(1, 0, 0, 1), INTS(1), 0, OUTPUT(y));
    EXPECT(y, window_max(x, i[0], 2 * i[1] - 1, i[2]));
    REFUSED("dilations[0] is 2", aclnnMaxPool, INPUT(x), INTS(2), INTS(2), 0, INTS(0), INTS(2), 0,
            OUTPUT(y));
    REFUSED("autoPad", aclnnMaxPool, INPUT(x), INTS(2), INTS(2), 1, INTS(0), INTS(1), 0, OUTPUT(y));
}

TEST(rounding_up_admits_a_window_larger_than_the_image)
{
    open_device();
    const struct tensor *x = tensor_of(ACL_FLOAT, SHAPE(1, 2, 2), VALUES(1, 2, 3, 6));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(1, 1, 1));
    RUN(aclnnMaxPool, INPUT(x), INTS(3), INTS(2), 0, INTS(0), INTS(1), 1, OUTPUT(y));
    EXPECT(y, 6);
    RUN(aclnnAvgPool2d, INPUT(x), INTS(3), INTS(2), INTS(0), true, true, 0, 0, OUTPUT(y));
    EXPECT(y, 3);
    REFUSED("does not fit", aclnnMaxPool, INPUT(x), INTS(3), INTS(2), 0, INTS(0), INTS(1), 0,
            OUTPUT(y));
    REFUSED("does not fit", aclnnMaxPool, INPUT(x), INTS(4), INTS(2), 0, INTS(0), INTS(1), 1,
            OUTPUT(y));
}

static aclTensor *channels_last(const struct tensor *image)
{
    return describe(image, image->dtype, ACL_FORMAT_NHWC, image->shape, image->strides,
                    image->offset);
}

OPERATOR_TEST(aclnnUpsampleNearest2d)
{
    const struct tensor *x = tensor(ACL_UINT8, SHAPE(batch, 2, 3, 7));
    const struct tensor *y = tensor(ACL_UINT8, SHAPE(batch, 2, 8, 4));
    const struct tensor *z = tensor(ACL_UINT8, SHAPE(batch, 8, 4, 7));
    if (!batch) {
        REFUSED("must not be empty", aclnnUpsampleNearest2d, INPUT(x), INTS(8, 4), OUTPUT(y));
        return;
    }
    RUN(aclnnUpsampleNearest2d, INPUT(x), INTS(8, 4), OUTPUT(y));
    EXPECT(y, AT(x, i[0], i[1], i[2] * 3 / 8, i[3] * 7 / 4));
    RUN(aclnnUpsampleNearest2d, channels_last(x), INTS(8, 4), channels_last(z));
    EXPECT(z, AT(x, i[0], i[1] * 2 / 8, i[2] * 3 / 4, i[3]));
}
