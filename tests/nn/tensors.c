#include "nn/tensors.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

aclrtStream stream;
enum layout layout;
int64_t batch = 3;

/* Every float reads it as NaN, so a stray read shows too. */
enum {
    GAP = 0xff
};

/* Memory that stays reachable, so that no test needs to free it. */
static void *keep(size_t size)
{
    static struct kept {
        struct kept *next;
        max_align_t bytes[];
    } *volatile all;
    struct kept *block = calloc(1, sizeof(*block) + size);
    assert_non_null(block);
    block->next = all;
    all = block;
    return block->bytes;
}

void open_device(void)
{
    assert_ok(aclInit(NULL));
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
}

void for_each_layout(void (*body)(void))
{
    open_device();
    for (layout = DENSE; layout <= TRANSPOSED; layout++)
        body();
    layout = DENSE;
    batch = 0;
    body();
}

/* Elements, by their definitions and with no help from the library. */

static size_t size_of(aclDataType dtype)
{
    return dtype == ACL_BF16 ? 2 : aclDataTypeSize(dtype);
}

static double decode_half(uint16_t bits, int fraction_bits)
{
    const int top = 0x7fff >> fraction_bits, exponent = (bits & 0x7fff) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1), scale = top / 2 + fraction_bits;
    double value = ldexp(fraction + (1 << fraction_bits), exponent - scale);
    if (exponent == 0)
        value = ldexp(fraction, 1 - scale);
    if (exponent == top)
        value = fraction ? NAN : INFINITY;
    return bits >> 15 ? -value : value;
}

/* The value must be one that the type holds. Magnitudes are ordered as their bits are. */
static uint16_t encode_half(double value, int fraction_bits)
{
    if (isnan(value))
        return 0x7fff;
    uint16_t bits = 0;
    for (uint16_t bit = 0x4000; bit; bit >>= 1)
        bits |= decode_half(bits | bit, fraction_bits) <= fabs(value) ? bit : 0;
    return bits | (signbit(value) ? 0x8000 : 0);
}

#define PLAIN_TYPES(X)                                                                             \
    X(ACL_FLOAT, float)                                                                            \
    X(ACL_DOUBLE, double)                                                                          \
    X(ACL_INT8, int8_t)                                                                            \
    X(ACL_INT16, int16_t)                                                                          \
    X(ACL_INT32, int32_t)                                                                          \
    X(ACL_INT64, int64_t)                                                                          \
    X(ACL_UINT8, uint8_t)                                                                          \
    X(ACL_UINT16, uint16_t)                                                                        \
    X(ACL_UINT32, uint32_t)                                                                        \
    X(ACL_UINT64, uint64_t)                                                                        \
    X(ACL_BOOL, uint8_t)

static void encode(aclDataType dtype, void *array, int64_t at, double value)
{
    switch (dtype) {
#define X(name, type)                                                                              \
    case name: ((type *)array)[at] = (type)value; break;
        PLAIN_TYPES(X)
#undef X
    case ACL_INT4: ((uint8_t *)array)[at / 2] &= ~((~(int)value & 15) << at % 2 * 4); break;
    default: ((uint16_t *)array)[at] = encode_half(value, dtype == ACL_BF16 ? 7 : 10);
    }
}

static double decode(aclDataType dtype, const void *array, int64_t at)
{
    switch (dtype) {
#define X(name, type)                                                                              \
    case name: return (double)((const type *)array)[at];
        PLAIN_TYPES(X)
#undef X
    default: return decode_half(((const uint16_t *)array)[at], dtype == ACL_BF16 ? 7 : 10);
    }
}

/* Relative to 1 + |expected|: a unit in the last place for the short floats; 0 for integers. */
static double tolerance(aclDataType dtype)
{
    switch (dtype) {
    case ACL_DOUBLE: return 1e-13;
    case ACL_FLOAT: return 2e-6;
    case ACL_FLOAT16: return 0x1p-10;
    case ACL_BF16: return 0x1p-7;
    default: return 0;
    }
}

void index_of(const struct tensor *tensor, int64_t position, int64_t index[MAX_RANK])
{
    for (int axis = tensor->shape.rank; axis--; position /= tensor->shape.dims[axis])
        index[axis] = position % tensor->shape.dims[axis];
}

static int64_t place_of(const struct tensor *tensor, int64_t position)
{
    int64_t index[MAX_RANK], place = tensor->offset;
    index_of(tensor, position, index);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        place += index[axis] * tensor->strides[axis];
    return place;
}

double element(const struct tensor *tensor, const int64_t *index, int rank)
{
    int64_t position = 0;
    index += rank - tensor->shape.rank;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        const int64_t size = tensor->shape.dims[axis];
        position = position * size + (size == 1 ? 0 : index[axis]);
    }
    assert_in_range(position, 0, tensor->count - 1);
    return tensor->values[position];
}

void upload(const struct tensor *tensor)
{
    char *image = memset(keep(tensor->bytes), GAP, tensor->bytes);
    for (int64_t position = 0; position < tensor->count; position++)
        encode(tensor->dtype, image, place_of(tensor, position), tensor->values[position]);
    assert_ok(aclrtMemcpy(tensor->device, tensor->bytes, image, tensor->bytes,
                          ACL_MEMCPY_HOST_TO_DEVICE));
}

double *download(const struct tensor *tensor)
{
    const size_t size = size_of(tensor->dtype);
    unsigned char *image = keep(tensor->bytes);
    double *values = keep(tensor->count * sizeof(*values));
    assert_ok(aclrtMemcpy(image, tensor->bytes, tensor->device, tensor->bytes,
                          ACL_MEMCPY_DEVICE_TO_HOST));
    for (int64_t position = 0; position < tensor->count; position++) {
        const int64_t place = place_of(tensor, position);
        values[position] = decode(tensor->dtype, image, place);
        memset(image + place * size, GAP, size);
    }
    for (size_t at = 0; at < tensor->bytes; at++) {
        if (image[at] != GAP)
            fail_msg("byte %zu, which is not the tensor's, was written", at);
    }
    return values;
}

void check_element(const struct tensor *tensor, int64_t position, double got, double expected,
                   const char *file, int line)
{
    if (got == expected || (isnan(got) && isnan(expected)) ||
        (isfinite(expected) &&
         fabs(got - expected) <= tolerance(tensor->dtype) * (1 + fabs(expected))))
        return;
    print_error("element %" PRId64 " is %.12g, not %.12g (dtype %d, layout %d)\n", position, got,
                expected, tensor->dtype, layout);
    _fail(file, line);
}

aclTensor *describe(const struct tensor *tensor, aclDataType dtype, aclFormat format,
                    struct shape shape, const int64_t *strides, int64_t offset)
{
    aclTensor *handle = aclCreateTensor(shape.dims, shape.rank, dtype, strides, offset, format,
                                        shape.dims, shape.rank, tensor->device);
    assert_non_null(handle);
    return handle;
}

struct tensor *tensor_of(aclDataType dtype, struct shape shape, const double *values)
{
    struct tensor *tensor = keep(sizeof(*tensor));
    *tensor = (struct tensor){
        .dtype = dtype, .shape = shape, .count = 1, .offset = layout == GAPPED ? 3 : 0};
    int64_t stride = layout == GAPPED ? 2 : 1;
    for (int step = 0; step < shape.rank; step++) {
        const int axis = layout == TRANSPOSED ? step : shape.rank - 1 - step;
        tensor->strides[axis] = stride;
        stride = stride * shape.dims[axis] + (layout == GAPPED);
        tensor->count *= shape.dims[axis];
    }
    tensor->bytes = (tensor->offset + stride + 4) * (dtype == ACL_INT4 ? 1 : size_of(dtype));
    tensor->values = keep(tensor->count * sizeof(double));
    assert_ok(aclrtMalloc((void **)&tensor->device, tensor->bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    tensor->handle = describe(tensor, dtype, ACL_FORMAT_ND, shape, tensor->strides, tensor->offset);
    if (values) {
        memcpy(tensor->values, values, tensor->count * sizeof(double));
        upload(tensor);
    }
    return tensor;
}

struct tensor *tensor_in(aclDataType dtype, struct shape shape, double least, double most)
{
    static unsigned seed = 1;
    const double step = tolerance(dtype) ? 1.0 / 16 : 1;
    struct tensor *tensor = tensor_of(dtype, shape, NULL);
    for (int64_t position = 0; position < tensor->count; position++)
        tensor->values[position] =
            least + rand_r(&seed) % ((int)((most - least) / step) + 1) * step;
    upload(tensor);
    return tensor;
}

struct tensor *tensor(aclDataType dtype, struct shape shape)
{
    switch (dtype) {
    case ACL_BOOL: return tensor_in(dtype, shape, 0, 1);
    case ACL_UINT8:
    case ACL_UINT16:
    case ACL_UINT32:
    case ACL_UINT64: return tensor_in(dtype, shape, 0, 7);
    default: return tensor_in(dtype, shape, -3, 3);
    }
}

/* Spoiling. Each attempt counts the faults that its arguments could have, and commits one. */

enum fault {
    NO_FAULT,
    MISSING,
    DESTROYED,
    NO_DTYPE,
    RANK_TOO_HIGH,
    WRONG_SHAPE
};

static struct {
    int chosen, counted; /* `chosen` is 0 outside RUN */
    enum fault committed;
} spoiling;

static bool commits(enum fault fault)
{
    if (!spoiling.chosen || ++spoiling.counted != spoiling.chosen)
        return false;
    spoiling.committed = fault;
    return true;
}

void start_spoiling(void)
{
    spoiling.chosen = 1;
}

bool spoiled_attempt(aclnnStatus status, const char *file, int line)
{
    const enum fault fault = spoiling.committed;
    const bool as_expected =
        fault == NO_FAULT  ? status == ACLNN_SUCCESS
        : fault == MISSING ? status == ACLNN_ERR_PARAM_NULLPTR
                           : status == ACLNN_ERR_PARAM_INVALID ||
                                 (fault == WRONG_SHAPE && status == ACLNN_ERR_INNER_TILING_ERROR);
    const char *message = aclGetRecentErrMsg();
    if (!as_expected || (fault && !message)) {
        print_error("status %d at attempt %d, with fault %d: %s\n", status, spoiling.chosen, fault,
                    message ? message : "no message");
        _fail(file, line);
    }
    spoiling.chosen = fault ? spoiling.chosen + 1 : 0;
    spoiling.counted = 0;
    spoiling.committed = NO_FAULT;
    return fault;
}

aclTensor *argument(const struct tensor *tensor, bool required, bool shape_is_checked)
{
    if (!tensor || (required && commits(MISSING)))
        return NULL;
    struct shape shape = tensor->shape;
    if (commits(DESTROYED)) {
        aclTensor *handle = describe(tensor, tensor->dtype, ACL_FORMAT_ND, shape, NULL, 0);
        assert_ok(aclDestroyTensor(handle));
        return handle;
    }
    if (commits(NO_DTYPE))
        return describe(tensor, ACL_DT_UNDEFINED, ACL_FORMAT_ND, shape, NULL, 0);
    if (commits(RANK_TOO_HIGH))
        shape = SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1);
    else if (shape_is_checked && shape.rank && commits(WRONG_SHAPE))
        shape.dims[0] += 2;
    else
        return tensor->handle;
    return describe(tensor, tensor->dtype, ACL_FORMAT_ND, shape, NULL, 0);
}

static aclScalar *scalar(void *value, aclDataType dtype)
{
    aclScalar *handle = aclCreateScalar(value, dtype);
    if (commits(DESTROYED))
        assert_ok(aclDestroyScalar(handle));
    return commits(MISSING) ? NULL : handle;
}

aclScalar *real(double value)
{
    return scalar(&value, ACL_DOUBLE);
}

aclScalar *whole(int64_t value)
{
    return scalar(&value, ACL_INT64);
}

aclIntArray *int_array(struct shape values)
{
    aclIntArray *handle = aclCreateIntArray(values.dims, values.rank);
    if (commits(DESTROYED))
        assert_ok(aclDestroyIntArray(handle));
    return commits(MISSING) ? NULL : handle;
}

aclTensorList *tensor_list(struct tensor *const *members, size_t count)
{
    const aclTensor **handles = keep(count * sizeof(*handles));
    for (size_t i = 0; i < count; i++)
        handles[i] = INPUT(members[i]);
    return commits(MISSING) ? NULL : aclCreateTensorList(handles, count);
}

void delete_array(int64_t *values)
{
    void (*release)(void *);
    *(void **)&release = dlsym(RTLD_DEFAULT, "_ZdaPv");
    (release ? release : free)(values);
}
