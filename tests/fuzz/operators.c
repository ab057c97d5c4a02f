/*
 * Whatever the arguments, an operator either refuses them with a message or runs within the memory
 * that they describe. An input chooses the operator, then each argument in turn.
 */
#include <assert.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_arange.h"
#include "aclnnop/aclnn_argmax.h"
#include "aclnnop/aclnn_argsort.h"
#include "aclnnop/aclnn_avgpool2d.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_constant_pad_nd.h"
#include "aclnnop/aclnn_convolution.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_cumsum.h"
#include "aclnnop/aclnn_fused_infer_attention_score_v2.h"
#include "aclnnop/aclnn_gather_v2.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_group_norm.h"
#include "aclnnop/aclnn_im2col.h"
#include "aclnnop/aclnn_index_copy.h"
#include "aclnnop/aclnn_index_fill_tensor.h"
#include "aclnnop/aclnn_index_select.h"
#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_max_pool.h"
#include "aclnnop/aclnn_mean.h"
#include "aclnnop/aclnn_norm.h"
#include "aclnnop/aclnn_permute.h"
#include "aclnnop/aclnn_pow_tensor_tensor.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_reflection_pad1d.h"
#include "aclnnop/aclnn_repeat.h"
#include "aclnnop/aclnn_repeat_interleave.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "aclnnop/aclnn_roll.h"
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "aclnnop/aclnn_slice.h"
#include "aclnnop/aclnn_softmax.h"
#include "aclnnop/aclnn_softmax_cross_entropy_with_logits.h"
#include "aclnnop/aclnn_swi_glu.h"
#include "aclnnop/aclnn_triangular_solve.h"
#include "aclnnop/aclnn_tril.h"
#include "aclnnop/aclnn_triu.h"
#include "aclnnop/aclnn_upsample_nearest_2d.h"
#include "aclnnop/aclnn_weight_quant_batch_matmul_v2.h"

/* This program is linked with the runtime's objects, where the public functions have these names.
 */
#define PUBLIC(name)                                                                               \
    __extension__({                                                                                \
        extern __typeof__(name) belay_gate_##name; /* NOLINT(readability-redundant-declaration) */ \
        belay_gate_##name;                                                                         \
    })

enum {
    MAX_RANK = 9,
    MAX_ARGUMENTS = 32,
    MAX_ELEMENTS = 4096, /* in a tensor, and in the memory that it spans */
};

static struct trial {
    const uint8_t *data, *end;
    /* A tensor starts as a copy of the one before, since operators want them alike. */
    aclDataType dtype;
    int rank;
    int64_t dims[MAX_RANK];
    /* What must be released. */
    void *blocks[MAX_ARGUMENTS];
    const aclTensor *tensors[MAX_ARGUMENTS];
    aclScalar *scalars[MAX_ARGUMENTS];
    aclIntArray *arrays[MAX_ARGUMENTS];
    aclTensorList *lists[MAX_ARGUMENTS];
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

static aclTensor *make_tensor(void)
{
    const uint8_t changes = byte();
    if (changes & 1)
        trial.dtype = dtype();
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
    void **block = &trial.blocks[trial.count++];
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
                                   small && changes & 128 ? trial.blocks[0] : *block);
}

static aclTensor *tensor(void)
{
    aclTensor *handle = make_tensor();
    trial.tensors[trial.count++] = handle;
    return handle;
}

static aclTensor *optional(void)
{
    return byte() & 1 ? tensor() : NULL;
}

static aclTensorList *list(void)
{
    const aclTensor *members[3];
    const int count = 1 + byte() % 3;
    for (int i = 0; i < count; i++)
        members[i] = make_tensor();
    return trial.lists[trial.count++] = PUBLIC(aclCreateTensorList)(members, count);
}

static aclScalar *scalar(void)
{
    int64_t whole = number();
    double real = (double)whole / 2;
    return trial.scalars[trial.count++] = byte() & 1 ? PUBLIC(aclCreateScalar)(&whole, ACL_INT64)
                                                     : PUBLIC(aclCreateScalar)(&real, ACL_DOUBLE);
}

static aclIntArray *ints(void)
{
    int64_t values[MAX_RANK];
    const int count = byte() % (MAX_RANK + 1);
    for (int i = 0; i < count; i++)
        values[i] = number();
    return trial.arrays[trial.count++] = PUBLIC(aclCreateIntArray)(values, count);
}

static char *const layouts[] = {"BSH", "BSND", "BNSD"};

/* One of each family whose arguments are checked differently. */
#define OPERATORS(X)                                                                               \
    X(aclnnAdd, tensor(), tensor(), scalar(), tensor())                                            \
    X(aclnnArange, scalar(), scalar(), scalar(), tensor())                                         \
    X(aclnnArgMax, tensor(), number(), byte() & 1, tensor())                                       \
    X(aclnnArgsort, tensor(), number(), byte() & 1, tensor())                                      \
    X(aclnnAddRmsNorm, tensor(), tensor(), tensor(), 1e-5, tensor(), tensor(), tensor())           \
    X(aclnnAvgPool2d, tensor(), ints(), ints(), ints(), byte() & 1, byte() & 1, number(), 0,       \
      tensor())                                                                                    \
    X(aclnnCast, tensor(), dtype(), tensor())                                                      \
    X(aclnnCat, list(), number(), tensor())                                                        \
    X(aclnnClamp, tensor(), scalar(), scalar(), tensor())                                          \
    X(aclnnConstantPadNd, tensor(), ints(), scalar(), tensor())                                    \
    X(aclnnConvolution, tensor(), tensor(), optional(), ints(), ints(), ints(), byte() & 1,        \
      ints(), number(), tensor(), 0)                                                               \
    X(aclnnCumsum, tensor(), number(), dtype(), tensor())                                          \
    X(aclnnGatherV2, tensor(), number(), tensor(), tensor())                                       \
    X(aclnnGeGluV3, tensor(), number(), number(), byte() & 1, tensor(), tensor())                  \
    X(aclnnGroupNorm, tensor(), optional(), optional(), number(), number(), number(), number(),    \
      1e-5, tensor(), tensor(), tensor())                                                          \
    X(aclnnIm2col, tensor(), ints(), ints(), ints(), ints(), tensor())                             \
    X(aclnnIndexSelect, tensor(), number(), tensor(), tensor())                                    \
    X(aclnnInplaceCopy, tensor(), tensor())                                                        \
    X(aclnnInplaceIndexCopy, tensor(), number(), tensor(), tensor())                               \
    X(aclnnInplaceIndexFillTensor, tensor(), number(), ints(), scalar())                           \
    X(aclnnInplacePowTensorTensor, tensor(), tensor())                                             \
    X(aclnnInplaceTriu, tensor(), number())                                                        \
    X(aclnnLayerNorm, tensor(), ints(), optional(), optional(), 0, tensor(), optional(),           \
      optional())                                                                                  \
    X(aclnnMatmul, tensor(), tensor(), tensor(), 0)                                                \
    X(aclnnMaxPool, tensor(), ints(), ints(), 0, ints(), ints(), byte() & 1, tensor())             \
    X(aclnnMean, tensor(), ints(), byte() & 1, dtype(), tensor())                                  \
    X(aclnnNorm, tensor(), scalar(), ints(), byte() & 1, tensor())                                 \
    X(aclnnPermute, tensor(), ints(), tensor())                                                    \
    X(aclnnReduceSum, tensor(), ints(), byte() & 1, dtype(), tensor())                             \
    X(aclnnReflectionPad1d, tensor(), ints(), tensor())                                            \
    X(aclnnRepeat, tensor(), ints(), tensor())                                                     \
    X(aclnnRepeatInterleaveIntWithDim, tensor(), number(), number(), number(), tensor())           \
    X(aclnnRmsNorm, tensor(), tensor(), 0, tensor(), tensor())                                     \
    X(aclnnRoll, tensor(), ints(), ints(), tensor())                                               \
    X(aclnnRotaryPositionEmbedding, tensor(), tensor(), tensor(), number(), tensor())              \
    X(aclnnSlice, tensor(), number(), number(), number(), number(), tensor())                      \
    X(aclnnSoftmax, tensor(), number(), tensor())                                                  \
    X(aclnnSoftmaxCrossEntropyWithLogits, tensor(), tensor(), tensor(), tensor())                  \
    X(aclnnSwiGlu, tensor(), number(), tensor())                                                   \
    X(aclnnTriangularSolve, tensor(), tensor(), byte() & 1, byte() & 1, byte() & 1, tensor(),      \
      tensor())                                                                                    \
    X(aclnnTril, tensor(), number(), tensor())                                                     \
    X(aclnnUpsampleNearest2d, tensor(), ints(), tensor())                                          \
    X(aclnnWeightQuantBatchMatmulV2, tensor(), tensor(), tensor(), optional(), optional(),         \
      optional(), optional(), byte(), tensor())                                                    \
    X(aclnnFusedInferAttentionScoreV2, tensor(), list(), list(), optional(), optional(), ints(),   \
      ints(), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, number(), 1, 0, 0,                \
      layouts[byte() % 3], number(), 0, 0, 0, 0, byte() & 1, 0, 0, tensor(), optional())

#define X(name, ...)                                                                               \
    static aclnnStatus try_##name(void)                                                            \
    {                                                                                              \
        uint64_t size;                                                                             \
        aclOpExecutor *executor;                                                                   \
        const aclnnStatus status = PUBLIC(name##GetWorkspaceSize)(__VA_ARGS__, &size, &executor);  \
        assert(status || !PUBLIC(name)(NULL, size, executor, NULL));                               \
        return status;                                                                             \
    }
OPERATORS(X)
#undef X

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
#define X(name, ...) try_##name,
    static aclnnStatus (*const operators[])(void) = {OPERATORS(X)};
#undef X
    static bool opened;
    if (!opened) {
        assert(!PUBLIC(aclrtSetDevice)(0));
        /* Windows over padding alone can be made to take any time. */
        assert(!PUBLIC(aclrtSetOpExecuteTimeOutWithMs)(100));
        opened = true;
    }
    trial = (struct trial){data, data + size, .rank = 2, .dims = {2, 2, 2, 2, 2, 2, 2, 2, 2}};
    const aclnnStatus status = operators[byte() % (sizeof(operators) / sizeof(*operators))]();
    const aclError fault = PUBLIC(aclrtSynchronizeStream)(NULL);
    assert(!(status || fault) || PUBLIC(aclGetRecentErrMsg)());
    for (int i = 0; i < trial.count; i++) {
        assert(!trial.blocks[i] || !PUBLIC(aclrtFree)(trial.blocks[i]));
        assert(!PUBLIC(aclDestroyTensor)(trial.tensors[i]));
        assert(!PUBLIC(aclDestroyScalar)(trial.scalars[i]));
        assert(!PUBLIC(aclDestroyIntArray)(trial.arrays[i]));
        assert(!PUBLIC(aclDestroyTensorList)(trial.lists[i]));
    }
    return 0;
}
