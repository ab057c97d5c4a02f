/*
 * Operators of the old aclop kind, of which Belay has only Identity. A program can prepare any, so
 * that it gets as far as the launch, whose refusal names the operator.
 */
#include <string.h>

#include "acl/acl_op_compiler.h"
#include "acl/aclop/tensor_desc.h"
#include "acl/handle.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static const struct object_type attributes_type = {.name = "set of attributes", .can_leak = true};

aclopAttr *aclopCreateAttr(void)
{
    return handle_or_null(object_create(&attributes_type, sizeof(struct object)));
}

void aclopDestroyAttr(const aclopAttr *attr)
{
    if (attr)
        handle_destroy(&attributes_type, attr);
}

#define SETTER(Type, ...)                                                                          \
    aclError aclopSetAttr##Type(aclopAttr *attr, const char *attrName, __VA_ARGS__)                \
    {                                                                                              \
        struct object *found;                                                                      \
        return attrName ? object_lookup(&attributes_type, attr, &found) : fail_null(attrName);     \
    }

SETTER(Bool, uint8_t attrValue)
SETTER(Int, int64_t attrValue)
SETTER(Float, float attrValue)
SETTER(DataType, aclDataType attrValue)
SETTER(String, const char *attrValue)
SETTER(ListBool, int numValues, const uint8_t *values)
SETTER(ListInt, int numValues, const int64_t *values)
SETTER(ListFloat, int numValues, const float *values)
SETTER(ListListInt, int numLists, const int *numValues, const int64_t *const values[])

/* PyTorch changes a tensor's format with it. Between formats that only name axes, that is a copy.
 */
static aclError identity(const aclTensorDesc *from, const aclDataBuffer *input,
                         const aclTensorDesc *to, const aclDataBuffer *output, aclrtStream stream)
{
    if (!tensor_desc_is_plain(from) || !tensor_desc_is_plain(to))
        return fail(ACL_ERROR_OP_NOT_FOUND,
                    "Belay lacks the operator Identity for private formats such as FRACTAL_NZ; in "
                    "PyTorch, leave allow_internal_format off");
    const size_t bytes = aclGetTensorDescSize(to);
    if (aclGetTensorDescType(from) != aclGetTensorDescType(to) ||
        aclGetTensorDescSize(from) != bytes)
        return fail(ACL_ERROR_OP_OUTPUT_NOT_MATCH,
                    "the output of Identity must have its input's type and size");
    return bytes
               ? aclrtMemcpyAsync(aclGetDataBufferAddr(output), bytes, aclGetDataBufferAddr(input),
                                  bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, stream)
               : ACL_SUCCESS;
}

aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream)
{
    if (!opType)
        return fail_null(opType);
    if (strcmp(opType, "Identity") != 0)
        return fail(
            ACL_ERROR_OP_NOT_FOUND,
            "Belay lacks the operator %.100s, and nearly all others of the old aclop kind. PyTorch "
            "asks for one when Belay lacks the aclnn operator too, or when jit_compile or "
            "allow_internal_format is on",
            opType);
    if (numInputs != 1 || numOutputs != 1 || !inputDesc || !inputs || !outputDesc || !outputs)
        return fail(ACL_ERROR_INVALID_PARAM, "Identity takes one input and one output");
    return identity(*inputDesc, *inputs, *outputDesc, *outputs, stream);
}

aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                                  aclDataBuffer *inputs[], int numOutputs,
                                  aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                                  aclopAttr *attr, aclopEngineType engineType,
                                  aclopCompileType compileFlag, const char *opPath,
                                  aclrtStream stream)
{
    return aclopCompileAndExecute(opType, numInputs, (const aclTensorDesc *const *)inputDesc,
                                  (const aclDataBuffer *const *)inputs, numOutputs,
                                  (const aclTensorDesc *const *)outputDesc, outputs, attr,
                                  engineType, compileFlag, opPath, stream);
}
