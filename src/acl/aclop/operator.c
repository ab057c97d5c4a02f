/*
 * Operators of the old aclop kind, which Belay lacks. A program can prepare one, so that it gets as
 * far as the launch, whose refusal names the operator.
 */
#include "acl/acl_op_compiler.h"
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

static aclError refuse(const char *type)
{
    if (!type)
        return fail_null(opType);
    return fail(
        ACL_ERROR_OP_NOT_FOUND,
        "Belay lacks the operator %.100s, and all others of the old aclop kind. PyTorch asks for "
        "one when Belay lacks the aclnn operator too, or when jit_compile or "
        "allow_internal_format is on",
        type);
}

aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream)
{
    return refuse(opType);
}

aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                                  aclDataBuffer *inputs[], int numOutputs,
                                  aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                                  aclopAttr *attr, aclopEngineType engineType,
                                  aclopCompileType compileFlag, const char *opPath,
                                  aclrtStream stream)
{
    return refuse(opType);
}
