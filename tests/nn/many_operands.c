/* Operators with three inputs, with lists, and with a shape that depends on the data. */
#include <stdlib.h>

#include "aclnnop/aclnn_addcmul.h"
#include "aclnnop/aclnn_foreach_lerp_scalar.h"
#include "aclnnop/aclnn_nonzero.h"
#include "aclnnop/aclnn_s_where.h"
#include "nn/tensors.h"

static const aclDataType reals[] = {ACL_FLOAT,  ACL_FLOAT16, ACL_BF16,
                                    ACL_DOUBLE, ACL_INT32,   ACL_INT64};

OPERATOR_TEST(aclnnSWhere)
{
    for (size_t t = 0; t < COUNT(reals); t++) {
        const struct tensor *condition = tensor_in(ACL_BOOL, SHAPE(batch, 1, 37), 0, 1);
        const struct tensor *yes = tensor(reals[t], SHAPE(2, 37)),
                            *no = tensor(reals[t], SHAPE(batch, 2, 1));
        const struct tensor *out = tensor(reals[t], SHAPE(batch, 2, 37));
        RUN(aclnnSWhere, INPUT(condition), INPUT(yes), INPUT(no), OUTPUT(out));
        EXPECT(out, element(element(condition, i, 3) ? yes : no, i, 3));
    }
}

OPERATOR_TEST(aclnnInplaceAddcmul)
{
    for (size_t t = 0; t < COUNT(reals); t++) {
        const struct tensor *self = tensor(reals[t], SHAPE(batch, 2, 37));
        const struct tensor *a = tensor(reals[t], SHAPE(37)), *b = tensor(reals[t], SHAPE(2, 1));
        RUN(aclnnInplaceAddcmul, INPUT(self), INPUT(a), INPUT(b), whole(3));
        EXPECT(self, self->values[flat] + 3 * element(a, i, 3) * element(b, i, 3));
        upload(self);
        RUN(aclnnInplaceAddcmul, INPUT(self), INPUT(self), INPUT(self), whole(-1));
        EXPECT(self, self->values[flat] * (1 - self->values[flat]));
    }
}

OPERATOR_TEST(aclnnForeachLerpScalar)
{
    struct tensor *from[3], *to[3], *out[3];
    for (int m = 0; m < 3; m++) {
        from[m] = tensor(reals[m], SHAPE(batch, 20 * m + 1));
        to[m] = tensor(reals[m], from[m]->shape);
        out[m] = tensor(reals[m], from[m]->shape);
    }
    aclTensorList *starts = tensor_list(from, 3), *ends = tensor_list(to, 3);
    RUN(aclnnForeachLerpScalar, starts, ends, real(0.25), tensor_list(out, 3));
    RUN(aclnnForeachLerpScalar, starts, ends, real(0.75), starts);
    for (int m = 0; m < 3; m++) {
        EXPECT(out[m], 0.75 * from[m]->values[flat] + 0.25 * to[m]->values[flat]);
        EXPECT(from[m], 0.25 * from[m]->values[flat] + 0.75 * to[m]->values[flat]);
    }
    REFUSED("x2 has 2 members", aclnnForeachLerpScalar, starts, tensor_list(to, 2), real(1),
            starts);
}

TEST(a_list_is_read_before_it_is_written)
{
    open_device();
    struct tensor *a = tensor(ACL_FLOAT, SHAPE(50)), *b = tensor(ACL_FLOAT, SHAPE(50));
    RUN(aclnnForeachLerpScalar, LIST(a, b), LIST(a, b), real(0), LIST(b, a));
    EXPECT(a, b->values[flat]);
    EXPECT(b, a->values[flat]);
}

static void check_nonzero(const struct tensor *self)
{
    const int rank = self->shape.rank;
    const struct tensor *out = tensor(ACL_INT64, SHAPE(self->count, rank));
    RUN(aclnnNonzero, INPUT(self), OUTPUT(out));
    const double *got = download(out);
    int64_t found = 0, index[MAX_RANK];
    for (int64_t flat = 0; flat < self->count; flat++) {
        index_of(self, flat, index);
        for (int axis = 0; axis < rank && self->values[flat]; axis++)
            assert_int_equal(got[found * rank + axis], index[axis]);
        found += self->values[flat] != 0;
    }
    int64_t *dims;
    uint64_t count;
    assert_ok(aclGetViewShape(out->handle, &dims, &count));
    assert_int_equal(count, 2);
    assert_int_equal(dims[0], found);
    assert_int_equal(dims[1], rank);
    delete_array(dims);
}

OPERATOR_TEST(aclnnNonzero)
{
    check_nonzero(tensor_in(ACL_BOOL, SHAPE(batch, 5, 2000), 0, 1));
    check_nonzero(tensor_in(ACL_INT32, SHAPE(batch, 7), -1, 1));
    check_nonzero(tensor_of(ACL_FLOAT16, SHAPE(4), VALUES(0, NAN, -0.0, 0.5)));
    check_nonzero(tensor_of(ACL_FLOAT, NO_DIMS, VALUES(0)));
    check_nonzero(tensor_of(ACL_FLOAT, NO_DIMS, VALUES(2)));
}
