/*
 * Whatever the arguments, an operator either refuses them with a message or runs within the memory
 * that they describe. An input is an operator's name and a space, or two bytes that choose one; and
 * then each argument in turn.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"

/* This program is linked with the runtime's objects, where public functions have these names. */
#define PUBLIC(name)                                                                               \
    __extension__({                                                                                \
        extern __typeof__(name) belay_gate_##name; /* NOLINT(readability-redundant-declaration) */ \
        belay_gate_##name;                                                                         \
    })

#include "support/operator_list.h"

enum {
    MAX_RANK = 9,
    MAX_MEMBERS = 3,
    MAX_OBJECTS = (MAX_MEMBERS + 1) * MAX_PARAMETERS,
    MAX_ELEMENTS = 4096, /* in a tensor, and in the memory that it spans */
};

static struct trial {
    const uint8_t *data, *end;
    /* A tensor starts as a copy of the one before, since operators want them alike. */
    aclDataType dtype;
    int rank;
    int64_t dims[MAX_RANK];
    /* What must be released. */
    struct owned {
        void *block;
        const aclTensor *tensor;
        aclScalar *scalar;
        aclIntArray *ints;
        aclFloatArray *floats;
        aclBoolArray *bools;
        aclTensorList *tensors;
        aclScalarList *scalars;
    } owned[MAX_OBJECTS];
    int count;
} trial;

static uint8_t byte(void)
{
    return trial.data < trial.end ? *trial.data++ : 0;
}

static int64_t number(void)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, 32, 33, 64, 70};
    const uint8_t choice = byte();
    return choice >= 248 ? extremes[choice - 248] : choice >= 224 ? -1 - choice % 4 : choice % 6;
}

static aclDataType dtype(void)
{
    return byte() % (ACL_INT4 + 1);
}

static aclTensor *make_tensor(dtype_set dtypes)
{
    const uint8_t changes = byte();
    if (changes & 1)
        trial.dtype = dtype();
    else if (!dtype_in(trial.dtype, dtypes))
        trial.dtype = __builtin_ctzll(dtypes);
    if (changes & 2)
        trial.rank = byte() % (MAX_RANK + 1);
    for (int i = 0; i < (changes >> 2 & 3); i++)
        trial.dims[byte() % MAX_RANK] = number();

    /* A tensor that is too large gets no memory, and faults if it is run. */
    int64_t strides[MAX_RANK];
    double count = 1, lowest = 0, highest = 0;
    for (int axis = trial.rank; axis--;) {
        strides[axis] = changes & 16                        ? number()
                        : count < 0 || count > MAX_ELEMENTS ? 1
                                                            : (int64_t)count;
        const double reach =
            trial.dims[axis] ? ((double)trial.dims[axis] - 1) * (double)strides[axis] : 0;
        *(reach < 0 ? &lowest : &highest) += reach;
        count *= (double)trial.dims[axis];
    }
    void **block = &trial.owned[trial.count++].block;
    const bool small = count <= MAX_ELEMENTS && highest - lowest < MAX_ELEMENTS;
    if (small) {
        const size_t size = PUBLIC(aclDataTypeSize)(trial.dtype);
        const size_t bytes = (size_t)(highest - lowest + 1) * (size ? size : 1);
        assert(!PUBLIC(aclrtMalloc)(block, bytes, ACL_MEM_MALLOC_NORMAL_ONLY));
        assert(!PUBLIC(aclrtMemset)(*block, bytes, changes & 32 ? byte() : 0, bytes));
    }
    return PUBLIC(aclCreateTensor)(trial.dims, trial.rank, trial.dtype, strides,
                                   small ? (int64_t)-lowest : 0,
                                   changes & 64 ? ACL_FORMAT_NHWC : ACL_FORMAT_ND, NULL, 0,
                                   small && changes & 128 ? trial.owned[0].block : *block);
}

static struct owned *own(void)
{
    return &trial.owned[trial.count++];
}

static aclScalar *make_scalar(void)
{
    int64_t whole = number();
    double real = (double)whole / 2;
    return byte() & 1 ? PUBLIC(aclCreateScalar)(&whole, ACL_INT64)
                      : PUBLIC(aclCreateScalar)(&real, ACL_DOUBLE);
}

static void *make_list(const struct listed_parameter *parameter)
{
    const void *members[MAX_MEMBERS];
    const int count = 1 + byte() % MAX_MEMBERS;
    for (int i = 0; i < count; i++)
        members[i] = parameter->dtypes ? (void *)make_tensor(parameter->dtypes) : make_scalar();
    if (parameter->dtypes)
        return own()->tensors = PUBLIC(aclCreateTensorList)((const aclTensor **)members, count);
    return own()->scalars = PUBLIC(aclCreateScalarList)((const aclScalar **)members, count);
}

static void *make_array(const char *kind)
{
    int64_t ints[MAX_RANK];
    float floats[MAX_RANK];
    bool bools[MAX_RANK];
    const int count = byte() % (MAX_RANK + 1);
    for (int i = 0; i < count; i++) {
        ints[i] = number();
        floats[i] = (float)ints[i] / 2;
        bools[i] = ints[i] & 1;
    }
    if (!strcmp(kind, "floats"))
        return own()->floats = PUBLIC(aclCreateFloatArray)(floats, count);
    if (!strcmp(kind, "bools"))
        return own()->bools = PUBLIC(aclCreateBoolArray)(bools, count);
    return own()->ints = PUBLIC(aclCreateIntArray)(ints, count);
}

static union argument make_argument(const struct listed_parameter *parameter)
{
    static char *const texts[] = {"BSH", "BSND", "BNSD", "TND", "SBH", "none", "mean", "sum", ""};
    const char *kind = parameter->kind;
    if (parameter->is_optional && !(byte() & 1))
        return (union argument){NULL};
    if (!strcmp(kind, "tensor")) {
        aclTensor *tensor = make_tensor(parameter->dtypes);
        own()->tensor = tensor;
        return (union argument){tensor};
    }
    if (!strcmp(kind, "scalar"))
        return (union argument){own()->scalar = make_scalar()};
    if (!strcmp(kind, "tensors") || !strcmp(kind, "scalars"))
        return (union argument){make_list(parameter)};
    if (!strcmp(kind, "ints") || !strcmp(kind, "floats") || !strcmp(kind, "bools"))
        return (union argument){make_array(kind)};
    if (!strcmp(kind, "text"))
        return (union argument){texts[byte() % (sizeof(texts) / sizeof(*texts))]};
    if (!strcmp(kind, "float") || !strcmp(kind, "double"))
        return (union argument){.real = (double)number() / 2};
    return (union argument){.integer = !strcmp(kind, "aclDataType") ? dtype() : number()};
}

static const struct listed_operator *choose_operator(void)
{
    const size_t count = sizeof(listed_operators) / sizeof(*listed_operators);
    for (const struct listed_operator *each = listed_operators; each < listed_operators + count;
         each++) {
        const size_t length = strlen(each->name);
        if ((size_t)(trial.end - trial.data) > length && trial.data[length] == ' ' &&
            !memcmp(trial.data, each->name, length)) {
            trial.data += length + 1;
            return each;
        }
    }
    const unsigned high = byte();
    return &listed_operators[(high << 8 | byte()) % count];
}

static aclnnStatus try_operator(const struct listed_operator *chosen)
{
    union argument given[MAX_PARAMETERS];
    for (size_t i = 0; i < chosen->parameter_count; i++)
        given[i] = make_argument(&chosen->parameters[i]);
    uint64_t size;
    aclOpExecutor *executor;
    void **workspace = &own()->block;
    const aclnnStatus status = chosen->plan(given, &size, &executor);
    assert(status || !size || !PUBLIC(aclrtMalloc)(workspace, size, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert(status || !chosen->launch(*workspace, size, executor, NULL));
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool opened;
    if (!opened) {
        assert(!PUBLIC(aclrtSetDevice)(0));
        /* Windows over padding alone can be made to take any time. */
        assert(!PUBLIC(aclrtSetOpExecuteTimeOutWithMs)(100));
        opened = true;
    }
    trial = (struct trial){data, data + size, .rank = 2, .dims = {2, 2, 2, 2, 2, 2, 2, 2, 2}};
    const aclnnStatus status = try_operator(choose_operator());
    const aclError fault = PUBLIC(aclrtSynchronizeStream)(NULL);
    assert(!(status || fault) || PUBLIC(aclGetRecentErrMsg)());
    for (const struct owned *owned = trial.owned; owned < trial.owned + trial.count; owned++) {
        assert(!owned->block || !PUBLIC(aclrtFree)(owned->block));
        assert(!PUBLIC(aclDestroyTensor)(owned->tensor));
        assert(!PUBLIC(aclDestroyScalar)(owned->scalar));
        assert(!PUBLIC(aclDestroyIntArray)(owned->ints));
        assert(!PUBLIC(aclDestroyFloatArray)(owned->floats));
        assert(!PUBLIC(aclDestroyBoolArray)(owned->bools));
        assert(!PUBLIC(aclDestroyTensorList)(owned->tensors));
        assert(!PUBLIC(aclDestroyScalarList)(owned->scalars));
    }
    return 0;
}
