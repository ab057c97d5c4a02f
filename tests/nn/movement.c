/* Operators that move, fill and pick elements. */
#include "aclnnop/aclnn_arange.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_constant_pad_nd.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_fill_scalar.h"
#include "aclnnop/aclnn_gather_v2.h"
#include "aclnnop/aclnn_index_copy.h"
#include "aclnnop/aclnn_index_fill_tensor.h"
#include "aclnnop/aclnn_index_select.h"
#include "aclnnop/aclnn_permute.h"
#include "aclnnop/aclnn_reflection_pad1d.h"
#include "aclnnop/aclnn_repeat.h"
#include "aclnnop/aclnn_repeat_interleave.h"
#include "aclnnop/aclnn_roll.h"
#include "aclnnop/aclnn_slice.h"
#include "aclnnop/aclnn_tril.h"
#include "aclnnop/aclnn_triu.h"
#include "aclnnop/aclnn_zero.h"
#include "nn/tensors.h"

static const aclDataType dtypes[] = {ACL_FLOAT,  ACL_FLOAT16, ACL_BF16,  ACL_DOUBLE, ACL_INT8,
                                     ACL_INT16,  ACL_INT32,   ACL_INT64, ACL_UINT8,  ACL_UINT16,
                                     ACL_UINT32, ACL_UINT64,  ACL_BOOL};

OPERATOR_TEST(aclnnCast)
{
    for (size_t from = 0; from < COUNT(dtypes); from++) {
        const struct tensor *x =
            tensor_in(dtypes[from], SHAPE(batch, 41), 0, dtypes[from] == ACL_BOOL ? 1 : 7);
        for (size_t to = 0; to < COUNT(dtypes); to++) {
            const struct tensor *y = tensor(dtypes[to], x->shape);
            RUN(aclnnCast, INPUT(x), y->dtype, OUTPUT(y));
            EXPECT(y, y->dtype == ACL_BOOL ? x->values[flat] != 0
                      : to >= 4            ? trunc(x->values[flat])
                                           : x->values[flat]);
        }
        REFUSED("must have complex64", aclnnCast, INPUT(x), ACL_COMPLEX64, OUTPUT(x));
    }
}

static const struct {
    aclDataType from, to;
    double value, result;
} casts[] = {
    {ACL_FLOAT, ACL_FLOAT16, 2049, 2048},
    {ACL_FLOAT, ACL_FLOAT16, 2051, 2052},
    {ACL_FLOAT, ACL_FLOAT16, 65520, INFINITY},
    {ACL_FLOAT, ACL_FLOAT16, 0x3p-25, 0x1p-23},
    {ACL_FLOAT, ACL_BF16, 257, 256},
    {ACL_FLOAT, ACL_BF16, 259, 260},
    {ACL_DOUBLE, ACL_FLOAT16, 2049 + 0x1p-30, 2050},
    {ACL_DOUBLE, ACL_FLOAT16, 65520 - 0x1p-30, 65504},
    {ACL_DOUBLE, ACL_BF16, -259 + 0x1p-30, -258},
    {ACL_DOUBLE, ACL_BF16, 0x1p-134 + 0x1p-170, 0x1p-133},
    {ACL_FLOAT, ACL_INT32, -2.75, -2},
    {ACL_FLOAT, ACL_INT32, 1e20, INT32_MAX},
    {ACL_FLOAT, ACL_INT64, -1e30, -0x1p63},
    {ACL_FLOAT, ACL_INT32, NAN, 0},
    {ACL_FLOAT, ACL_UINT8, -1, 0},
    {ACL_INT32, ACL_INT8, 200, -56},
    {ACL_UINT64, ACL_DOUBLE, 0x1p63, 0x1p63},
    {ACL_DOUBLE, ACL_BOOL, 1e-300, 1},
};

/* Eleven elements take both the vector code and the scalar code that follows it. */
TEST_ROWS(cast_rounding, casts)
{
    open_device();
    const struct tensor *x = tensor(row->from, SHAPE(11)), *y = tensor(row->to, x->shape);
    for (int64_t i = 0; i < x->count; i++)
        x->values[i] = row->value;
    upload(x);
    RUN(aclnnCast, INPUT(x), row->to, OUTPUT(y));
    const double *results = download(y);
    for (int64_t i = 0; i < y->count; i++)
        assert_true(results[i] == row->result);
}

static const struct {
    aclDataType dtype;
} short_types[] = {{ACL_FLOAT16}, {ACL_BF16}, {ACL_INT8}, {ACL_UINT8}, {ACL_FLOAT}};

static const struct tensor *cast_to(const struct tensor *x, aclDataType dtype)
{
    const struct tensor *y = tensor(dtype, x->shape);
    RUN(aclnnCast, INPUT(x), dtype, OUTPUT(y));
    return y;
}

/* Doubles hold every value exactly, and none of the shortcuts between short types serves them. */
TEST_ROWS(every_short_value_is_cast_as_its_double_is, short_types)
{
    enum {
        PATTERNS = (1 << 16) + 5
    };
    static uint16_t bits[2 * PATTERNS];
    for (size_t i = 0; i < COUNT(bits); i++)
        bits[i] = (uint16_t)(i * 40503);
    open_device();
    const struct tensor *x = tensor(row->dtype, SHAPE(PATTERNS));
    const size_t size = PATTERNS * aclDataTypeSize(x->dtype);
    assert_ok(aclrtMemcpy(x->device, size, bits, size, ACL_MEMCPY_HOST_TO_DEVICE));
    const struct tensor *doubles = cast_to(x, ACL_DOUBLE);
    for (size_t to = 0; to < COUNT(short_types); to++) {
        if (aclDataTypeSize(x->dtype) == 1 && aclDataTypeSize(short_types[to].dtype) == 1)
            continue; /* integers wrap, where doubles saturate */
        const double *got = download(cast_to(x, short_types[to].dtype));
        const double *expected = download(cast_to(doubles, short_types[to].dtype));
        for (int64_t i = 0; i < PATTERNS; i++) {
            if (isnan(expected[i]) ? !isnan(got[i]) : got[i] != expected[i])
                fail_msg("%a gives %a, not %a", download(x)[i], got[i], expected[i]);
        }
    }
}

OPERATOR_TEST(aclnnInplaceCopy)
{
    const struct tensor *to = tensor(ACL_FLOAT, SHAPE(batch, 4, 5));
    const struct tensor *from = tensor(ACL_INT16, SHAPE(4, 1));
    RUN(aclnnInplaceCopy, INPUT(to), OUTPUT(from));
    EXPECT(to, element(from, i, 3));
    REFUSED("must have", aclnnInplaceCopy, INPUT(from), INPUT(to));
}

OPERATOR_TEST(aclnnInplaceFillScalar_aclnnInplaceZero)
{
    for (size_t type = 0; type < COUNT(dtypes); type++) {
        const struct tensor *x = tensor(dtypes[type], SHAPE(batch, 33));
        RUN(aclnnInplaceFillScalar, INPUT(x), real(1));
        EXPECT(x, 1);
        RUN(aclnnInplaceZero, INPUT(x));
        EXPECT(x, 0);
    }
    const struct tensor *x = tensor(ACL_FLOAT16, NO_DIMS);
    RUN(aclnnInplaceFillScalar, INPUT(x), real(-INFINITY));
    EXPECT(x, -INFINITY);
}

OPERATOR_TEST(aclnnArange)
{
    const struct tensor *reals = tensor(ACL_FLOAT, SHAPE(batch, 400));
    RUN(aclnnArange, real(1), real(1 + 100.0 * batch), real(0.25), OUTPUT(reals));
    EXPECT(reals, 1 + flat / 4.0);
    const struct tensor *integers = tensor(ACL_INT64, SHAPE(4));
    RUN(aclnnArange, whole(5), whole(-5), whole(-3), OUTPUT(integers));
    EXPECT(integers, 5 - 3 * flat);
    REFUSED("does not lead", aclnnArange, whole(0), whole(4), whole(0), OUTPUT(integers));
    REFUSED("does not lead", aclnnArange, whole(0), whole(4), whole(-1), OUTPUT(integers));
}

/* In float32 the range is 29 steps long, and in float64 a little more. */
TEST(a_range_of_float32_may_be_counted_in_float32)
{
    open_device();
    aclScalar *start = aclCreateScalar(&(float){1.9F}, ACL_FLOAT);
    aclScalar *end = aclCreateScalar(&(float){4.8F}, ACL_FLOAT);
    aclScalar *step = aclCreateScalar(&(float){0.1F}, ACL_FLOAT);
    for (int64_t count = 29; count <= 30; count++) {
        const struct tensor *out = tensor(ACL_FLOAT, SHAPE(count));
        RUN(aclnnArange, start, end, step, INPUT(out));
        EXPECT(out, 1.9 + flat / 10.0);
    }
    REFUSED("28 elements", aclnnArange, start, end, step, INPUT(tensor(ACL_FLOAT, SHAPE(28))));
}

OPERATOR_TEST(aclnnPermute)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 70, 45));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(45, batch, 70));
    RUN(aclnnPermute, INPUT(x), INTS(-1, 0, 1), OUTPUT(y));
    EXPECT(y, AT(x, i[1], i[2], i[0]));
    REFUSED("dimension 0 twice", aclnnPermute, INPUT(x), INTS(2, 0, 0), OUTPUT(y));
    REFUSED("dims has 2 values", aclnnPermute, INPUT(x), INTS(1, 0), OUTPUT(y));

    const struct tensor *square = tensor(ACL_INT8, SHAPE(9, 9));
    RUN(aclnnPermute, INPUT(square), INTS(1, 0), OUTPUT(square));
    EXPECT(square, AT(square, i[1], i[0]));
}

OPERATOR_TEST(aclnnSlice)
{
    const struct tensor *x = tensor(ACL_INT32, SHAPE(batch, 10, 2));
    const struct tensor *y = tensor(ACL_INT32, SHAPE(batch, 3, 2));
    RUN(aclnnSlice, INPUT(x), 1, -8, INT64_MAX, 3, OUTPUT(y));
    EXPECT(y, AT(x, i[0], 2 + 3 * i[1], i[2]));
    REFUSED("step is 0", aclnnSlice, INPUT(x), 1, 0, 3, 0, OUTPUT(y));
    REFUSED("no dimension 3", aclnnSlice, INPUT(x), 3, 0, 3, 1, OUTPUT(y));
}

OPERATOR_TEST(aclnnRepeat)
{
    const struct tensor *x = tensor(ACL_BF16, SHAPE(2, 3));
    const struct tensor *y = tensor(ACL_BF16, SHAPE(batch, 4, 9));
    RUN(aclnnRepeat, INPUT(x), INTS(batch, 2, 3), OUTPUT(y));
    EXPECT(y, AT(x, i[1] % 2, i[2] % 3));
    REFUSED("repeats has 1 values", aclnnRepeat, INPUT(x), INTS(2), OUTPUT(y));
    REFUSED("must have", aclnnRepeat, INPUT(x), INTS(1, INT64_MAX, INT64_MAX), OUTPUT(y));
}

OPERATOR_TEST(aclnnRepeatInterleaveIntWithDim)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 2, 3));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(batch, 8, 3));
    RUN(aclnnRepeatInterleaveIntWithDim, INPUT(x), 4, 1, 8, OUTPUT(y));
    EXPECT(y, AT(x, i[0], i[1] / 4, i[2]));
    REFUSED("outputSize is 7", aclnnRepeatInterleaveIntWithDim, INPUT(x), 4, 1, 7, OUTPUT(y));
}

OPERATOR_TEST(aclnnCat)
{
    struct tensor *a = tensor(ACL_FLOAT16, SHAPE(2, batch, 4)), *none = tensor(ACL_FLOAT, SHAPE(0));
    struct tensor *b = tensor(ACL_INT32, SHAPE(2, 5, 4)), *wide = tensor(ACL_INT32, SHAPE(2, 5, 5));
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(2, batch + 5, 4));
    RUN(aclnnCat, LIST(none, a, b), -2, OUTPUT(y));
    EXPECT(y, i[1] < batch ? element(a, i, 3) : AT(b, i[0], i[1] - batch, i[2]));
    REFUSED("tensors[1] is [2, 5, 5]", aclnnCat, LIST(a, wide), 1, OUTPUT(y));
    REFUSED("dtype int4", aclnnCat, LIST(tensor(ACL_INT4, y->shape)), 1, OUTPUT(y));
    REFUSED("tensors is empty", aclnnCat, tensor_list(NULL, 0), 1, OUTPUT(y));
}

TEST(cat_promotes_its_members_before_it_converts_them)
{
    open_device();
    struct tensor *integer = tensor_of(ACL_INT32, SHAPE(1), VALUES(2049));
    struct tensor *half = tensor_of(ACL_FLOAT16, SHAPE(1), VALUES(0.5));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(2));
    RUN(aclnnCat, LIST(integer, half), 0, OUTPUT(y));
    EXPECT(y, flat ? 0.5 : 2048);
}

TEST(cat_of_many_members)
{
    open_device();
    struct tensor *members[300];
    for (size_t i = 0; i < COUNT(members); i++)
        members[i] = tensor(ACL_FLOAT, SHAPE(2));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(2 * COUNT(members)));
    const aclTensorList *list = tensor_list(members, COUNT(members));
    RUN(aclnnCat, list, 0, OUTPUT(y));
    EXPECT(y, members[flat / 2]->values[flat % 2]);
}

OPERATOR_TEST(aclnnConstantPadNd)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, batch, 5));
    const struct tensor *y = tensor(ACL_FLOAT, SHAPE(2, batch + 3, 6));
    RUN(aclnnConstantPadNd, INPUT(x), INTS(-2, 3, 1, 2), real(9), OUTPUT(y));
    EXPECT(y, i[1] >= 1 && i[1] <= batch && i[2] < 3 ? AT(x, i[0], i[1] - 1, i[2] + 2) : 9);
    REFUSED("needs a pair", aclnnConstantPadNd, INPUT(x), INTS(1), real(9), OUTPUT(y));
}

OPERATOR_TEST(aclnnReflectionPad1d)
{
    const struct tensor *x = tensor(ACL_INT16, SHAPE(batch, 4));
    const struct tensor *y = tensor(ACL_INT16, SHAPE(batch, 9));
    RUN(aclnnReflectionPad1d, INPUT(x), INTS(3, 2), OUTPUT(y));
    EXPECT(y, AT(x, i[0], (int64_t)VALUES(3, 2, 1, 0, 1, 2, 3, 2, 1)[i[1]]));
    REFUSED("padding[0] is 4", aclnnReflectionPad1d, INPUT(x), INTS(4, 1), OUTPUT(y));
}

OPERATOR_TEST(aclnnRoll)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(5, batch, 7)),
                        *y = tensor(ACL_FLOAT, x->shape);
    RUN(aclnnRoll, INPUT(x), INTS(-1, 9), INTS(0, -1), OUTPUT(y));
    EXPECT(y, AT(x, (i[0] + 1) % 5, i[1], (i[2] + 5) % 7));
    RUN(aclnnRoll, INPUT(x), INTS(1), INTS(0), OUTPUT(x));
    EXPECT(x, AT(x, (i[0] + 4) % 5, i[1], i[2]));
    REFUSED("shifts has 1 values", aclnnRoll, INPUT(x), INTS(1), INTS(0, 1), OUTPUT(y));
}

OPERATOR_TEST(aclnnTril_aclnnTriu_aclnnInplaceTriu)
{
    static const int64_t diagonals[] = {INT64_MIN, -2, 0, 1, 6, INT64_MAX};
    for (const int64_t *d = diagonals; d < diagonals + COUNT(diagonals); d++) {
        const struct tensor *x = tensor(ACL_FLOAT, SHAPE(batch, 4, 6));
        const struct tensor *y = tensor(ACL_FLOAT, x->shape);
        RUN(aclnnTril, INPUT(x), *d, OUTPUT(y));
        EXPECT(y, i[2] - i[1] <= *d ? x->values[flat] : 0);
        RUN(aclnnTriu, INPUT(x), *d, OUTPUT(y));
        EXPECT(y, i[2] - i[1] >= *d ? x->values[flat] : 0);
        RUN(aclnnInplaceFillScalar, INPUT(y), real(-INFINITY));
        RUN(aclnnInplaceTriu, INPUT(y), *d);
        EXPECT(y, i[2] - i[1] >= *d ? -INFINITY : 0);
    }
    REFUSED("rank 1", aclnnInplaceTriu, INPUT(tensor(ACL_FLOAT, SHAPE(4))), 0);
}

OPERATOR_TEST(aclnnGatherV2)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(2, 6, 40));
    const struct tensor *index = tensor_in(ACL_INT32, SHAPE(batch, 4), 0, 5);
    const struct tensor *y = tensor(ACL_FLOAT16, SHAPE(2, batch, 4, 40));
    RUN(aclnnGatherV2, INPUT(x), 1, INPUT(index), OUTPUT(y));
    EXPECT(y, AT(x, i[0], (int64_t)AT(index, i[1], i[2]), i[3]));
}

OPERATOR_TEST(aclnnIndexSelect)
{
    const struct tensor *x = tensor(ACL_INT8, SHAPE(5, 6));
    const struct tensor *index = tensor_in(ACL_INT64, SHAPE(batch), 0, 4);
    const struct tensor *rows = tensor(ACL_INT8, SHAPE(batch, 6));
    RUN(aclnnIndexSelect, INPUT(x), 0, INPUT(index), OUTPUT(rows));
    EXPECT(rows, AT(x, (int64_t)AT(index, i[0]), i[1]));
    const struct tensor *column = tensor(ACL_INT8, SHAPE(5, 1));
    const struct tensor *two = tensor_of(ACL_INT32, NO_DIMS, VALUES(2));
    RUN(aclnnIndexSelect, INPUT(x), -1, INPUT(two), OUTPUT(column));
    EXPECT(column, AT(x, i[0], 2));
    REFUSED("index has dtype int8", aclnnIndexSelect, INPUT(x), 0, INPUT(x), OUTPUT(rows));
}

OPERATOR_TEST(aclnnInplaceIndexCopy)
{
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, 5, 1100));
    const struct tensor *index = tensor_of(ACL_INT64, SHAPE(batch), VALUES(4, 2, 0));
    const struct tensor *source = tensor(ACL_FLOAT, SHAPE(2, batch, 1100));
    RUN(aclnnInplaceIndexCopy, INPUT(x), 1, INPUT(index), OUTPUT(source));
    EXPECT(x, batch && i[1] % 2 == 0 ? AT(source, i[0], 2 - i[1] / 2, i[2]) : x->values[flat]);
}

OPERATOR_TEST(aclnnInplaceIndexFillTensor)
{
    const struct tensor *x = tensor(ACL_FLOAT16, SHAPE(batch, 5, 2));
    RUN(aclnnInplaceIndexFillTensor, INPUT(x), 1, INTS(1, -1, 1), real(8));
    EXPECT(x, i[1] == 1 || i[1] == 4 ? 8 : x->values[flat]);
    REFUSED("index[0] is 5", aclnnInplaceIndexFillTensor, INPUT(x), 1, INTS(5), real(8));
}

TEST(an_index_out_of_range_faults_the_task)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(5, 2)), *y = tensor(ACL_FLOAT, SHAPE(2, 2));
    const struct tensor *index = tensor_of(ACL_INT32, SHAPE(2), VALUES(0, 5));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnIndexSelect, &executor, INPUT(x), 0, INPUT(index), OUTPUT(y)));
    assert_ok(aclnnIndexSelect(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert_contains(aclGetRecentErrMsg(), "index[1] is 5, but dimension 0 of self has size 5");
    EXPECT(y, y->values[flat]);
}

/* A second mapping of one block stands in for a stream that races with the operator. */
TEST(an_index_that_changes_after_its_check_does_no_harm)
{
    const size_t size = 2 << 20;
    const aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_NORMAL,
                                             .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    aclrtDrvMemHandle block;
    struct tensor mappings[2];
    open_device();
    assert_ok(aclrtMallocPhysical(&block, size, &properties, 0));
    for (int i = 0; i < 2; i++) {
        assert_ok(aclrtReserveMemAddress((void **)&mappings[i].device, size, 0, NULL, 0));
        assert_ok(aclrtMapMem(mappings[i].device, size, 0, block, 0));
    }
    aclTensor *x = describe(&mappings[0], ACL_INT64, ACL_FORMAT_ND, SHAPE(2), NULL, 0);
    aclTensor *index = describe(&mappings[1], ACL_INT64, ACL_FORMAT_ND, SHAPE(2), NULL, 0);
    const struct tensor *source = tensor_of(ACL_INT64, SHAPE(2), VALUES(-0x1p58, 7));
    RUN(aclnnInplaceCopy, x, INPUT(tensor_of(ACL_INT64, SHAPE(2), VALUES(1, 0))));
    RUN(aclnnInplaceIndexCopy, x, 0, index, INPUT(source));
    RUN(aclnnInplaceCopy, INPUT(source), x);
    EXPECT(source, flat ? -0x1p58 : 7);
}
