/* The gradients of convolutions, and their special forms. */
#include "aclnnop/aclnn_convolution.h"
#include "aclnnop/aclnn_convolution_backward.h"
#include "aclnnop/aclnn_im2col_backward.h"
#include "nn/tensors.h"

static double pixel(const struct tensor *image, int64_t n, int64_t c, int64_t y, int64_t x)
{
    const bool inside = y >= 0 && y < image->shape.dims[2] && x >= 0 && x < image->shape.dims[3];
    return inside ? AT(image, n, c, y, x) : 0;
}

/* The element of a response whose window starts at (y, x), if there is one. */
static double response(const struct tensor *image, int64_t n, int64_t c, int64_t y, int64_t x,
                       int64_t stride)
{
    return y % stride || x % stride ? 0 : pixel(image, n, c, y / stride, x / stride);
}

static void check_gradients(int64_t size, int64_t kernel, int64_t stride, int64_t groups)
{
    const int64_t pad = kernel / 2, outputs = (size - 1) / stride + 1, each = 4 / groups;
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, size, size));
    const struct tensor *w = tensor(ACL_FLOAT, SHAPE(4, each, kernel, kernel));
    const struct tensor *dy = tensor(ACL_FLOAT, SHAPE(batch, 4, outputs, outputs));
    const struct tensor *dx = tensor(ACL_FLOAT, x->shape), *dw = tensor(ACL_FLOAT, w->shape);
    const struct tensor *db = tensor(ACL_FLOAT, SHAPE(4));
    aclBoolArray *all = aclCreateBoolArray((bool[]){true, true, true}, 3);
    RUN(aclnnConvolutionBackward, INPUT(dy), INPUT(x), INPUT(w), NULL, INTS(stride), INTS(pad),
        INTS(1), false, NULL, (int)groups, all, 0, OUTPUT(dx), OUTPUT(dw), OUTPUT(db));
    assert_ok(aclDestroyBoolArray(all));
    const int64_t positions = outputs * outputs;
    EXPECT(dx, SUM(f, each,
                   SUM(t, kernel * kernel,
                       AT(w, i[1] / each * each + f, i[1] % each, t / kernel, t % kernel) *
                           response(dy, i[0], i[1] / each * each + f, i[2] + pad - t / kernel,
                                    i[3] + pad - t % kernel, stride))));
    EXPECT(dw, SUM(n, batch,
                   SUM(p, positions,
                       AT(dy, n, i[0], p / outputs, p % outputs) *
                           pixel(x, n, i[0] / each * each + i[1], p / outputs * stride - pad + i[2],
                                 p % outputs * stride - pad + i[3]))));
    EXPECT(db, SUM(n, batch, SUM(p, positions, AT(dy, n, i[0], p / outputs, p % outputs))));
}

OPERATOR_TEST(aclnnConvolutionBackward)
{
    check_gradients(11, 3, 1, 1);
    check_gradients(7, 3, 2, 2);
    check_gradients(5, 1, 1, 2);
    check_gradients(28, 3, 1, 4);
}

OPERATOR_TEST(aclnnConvDepthwise2d)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(batch, 2, 6, 5));
    const struct tensor *w = tensor(ACL_FLOAT16, SHAPE(4, 1, 3, 3)),
                        *bias = tensor(ACL_FLOAT16, SHAPE(4));
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(batch, 4, 6, 5));
    RUN(aclnnConvDepthwise2d, INPUT(x), INPUT(w), INTS(3, 3), OPTIONAL(bias), INTS(1), INTS(1),
        INTS(1), OUTPUT(y), 0);
    EXPECT(y,
           AT(bias, i[1]) + SUM(t, 9,
                                w->values[i[1] * 9 + t] *
                                    pixel(x, i[0], i[1] / 2, i[2] - 1 + t / 3, i[3] - 1 + t % 3)));
}

OPERATOR_TEST(aclnnConvTbc)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(5, batch, 2)),
                        *w = tensor(ACL_FLOAT, SHAPE(3, 2, 4));
    const struct tensor *bias = tensor(ACL_FLOAT, SHAPE(4)),
                        *y = tensor(ACL_FLOAT, SHAPE(3, batch, 4));
    RUN(aclnnConvTbc, INPUT(x), INPUT(w), OUTPUT(bias), 0, OUTPUT(y), 0);
    EXPECT(y, AT(bias, i[2]) + SUM(t, 3, SUM(c, 2, AT(w, t, c, i[2]) * AT(x, i[0] + t, i[1], c))));

    const struct tensor *dx = tensor(ACL_FLOAT, x->shape), *dw = tensor(ACL_FLOAT, w->shape);
    upload(y);
    const struct tensor *db = tensor(ACL_FLOAT, bias->shape);
    RUN(aclnnConvTbcBackward, INPUT(y), INPUT(x), INPUT(w), INPUT(bias), 0, 0, OUTPUT(dx),
        OUTPUT(dw), OUTPUT(db));
    EXPECT(dx,
           SUM(t, 3,
               SUM(f, 4,
                   i[0] >= t && i[0] - t < 3 ? AT(w, t, i[2], f) * AT(y, i[0] - t, i[1], f) : 0)));
    EXPECT(dw, SUM(t, 3, SUM(n, batch, AT(y, t, n, i[2]) * AT(x, t + i[0], n, i[1]))));
    EXPECT(db, SUM(t, 3, SUM(n, batch, AT(y, t, n, i[0]))));
}

OPERATOR_TEST(aclnnIm2colBackward)
{
    const struct tensor *columns = tensor(ACL_FLOAT, SHAPE(batch, 4, 5));
    const struct tensor *image = tensor(ACL_FLOAT, SHAPE(batch, 2, 1, 6));
    RUN(aclnnIm2colBackward, INPUT(columns), INTS(1, 6), INTS(1, 2), INTS(1), INTS(0), INTS(1),
        OUTPUT(image));
    EXPECT(image, (i[3] < 5 ? AT(columns, i[0], 2 * i[1], i[3]) : 0) +
                      (i[3] ? AT(columns, i[0], 2 * i[1] + 1, i[3] - 1) : 0));
}
