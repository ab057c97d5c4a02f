/* Scalars, arrays and lists, and what all descriptors share. */
#include "nn/base/descriptor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "acl/device/config.h"
#include "aclnn/aclnn_base.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

const struct object_type scalar_type = {.name = "scalar", .can_leak = true};
const struct object_type int_array_type = {.name = "integer array", .can_leak = true};
const struct object_type tensor_list_type = {.name = "tensor list", .can_leak = true};
const struct object_type float_array_type = {.name = "float array", .can_leak = true};
const struct object_type bool_array_type = {.name = "bool array", .can_leak = true};
const struct object_type scalar_list_type = {.name = "scalar list", .can_leak = true};

aclnnStatus descriptor_lookup(const struct object_type *type, const void *handle, void *out)
{
    void *object = object_find(type, handle);
    memcpy(out, &object, sizeof(object));
    if (!handle)
        return fail(ACLNN_ERR_PARAM_NULLPTR, "the %s is NULL", type->name);
    return object ? ACLNN_SUCCESS : object_refuse(type, handle, ACLNN_ERR_PARAM_INVALID);
}

aclnnStatus descriptor_destroy(const struct object_type *type, const void *handle)
{
    if (!handle)
        return ACLNN_SUCCESS;
    struct object *object;
    if (!descriptor_lookup(type, handle, &object) && !object_retire(object))
        return ACLNN_SUCCESS;
    report_finding(FINDING_USE_AFTER_FREE, "%s; on an NPU, destroying it corrupts the host's heap",
                   error_latest());
    return ACLNN_ERR_PARAM_INVALID;
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType)
{
    struct scalar_object *scalar = NULL;
    if (!value)
        fail_null_nn(value);
    else if (!(scalar = object_create(&scalar_type, sizeof(*scalar))))
        fail_no_memory();
    if (!scalar)
        return NULL;
    scalar->scalar.dtype = dataType;
    memcpy(&scalar->scalar.value, value, dtype_size(dataType));
    return scalar->object.handle;
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar)
{
    return descriptor_destroy(&scalar_type, scalar);
}

static void *create_array(const struct object_type *type, const void *value, uint64_t size,
                          size_t item_size)
{
    struct array *array = NULL;
    if (size && !value)
        fail_null_nn(value);
    else if (size > DESCRIPTOR_MAX_COUNT)
        fail(ACLNN_ERR_PARAM_INVALID, "size is %" PRIu64 ", which no array has", size);
    else if (!(array = object_create(type, sizeof(*array) + size * item_size)))
        fail_no_memory();
    if (!array)
        return NULL;
    array->count = size;
    if (size)
        memcpy(array->items, value, size * item_size);
    return array->object.handle;
}

static aclnnStatus get_size(const struct object_type *type, const void *handle, uint64_t *size)
{
    if (!size)
        return fail_null_nn(size);
    struct array *array;
    const aclnnStatus status = descriptor_lookup(type, handle, &array);
    if (!status)
        *size = array->count;
    return status;
}

/* `member_type` is NULL for an array of numbers. */
static aclnnStatus destroy_array(const struct object_type *type, const void *handle,
                                 const struct object_type *member_type)
{
    const struct array *list = object_find(type, handle);
    aclnnStatus status = descriptor_destroy(type, handle);
    if (status || !list || !member_type)
        return status;
    for (size_t i = 0; i < list->count; i++) {
        if (descriptor_destroy(member_type, list->items[i].handle))
            status = fail(ACLNN_ERR_PARAM_INVALID,
                          "member %zu is no live %s; a list owns its members, so destroy only the "
                          "list",
                          i, member_type->name);
    }
    return status;
}

#define DEFINE_ARRAY(Name, item, type, member_type)                                                \
    acl##Name *aclCreate##Name(item const *value, uint64_t size)                                   \
    {                                                                                              \
        return create_array(&(type), value, size, sizeof(item));                                   \
    }                                                                                              \
    aclnnStatus aclGet##Name##Size(const acl##Name *array, uint64_t *size)                         \
    {                                                                                              \
        return get_size(&(type), array, size);                                                     \
    }                                                                                              \
    aclnnStatus aclDestroy##Name(const acl##Name *array)                                           \
    {                                                                                              \
        return destroy_array(&(type), array, member_type);                                         \
    }

DEFINE_ARRAY(IntArray, int64_t, int_array_type, NULL)
DEFINE_ARRAY(FloatArray, float, float_array_type, NULL)
DEFINE_ARRAY(BoolArray, bool, bool_array_type, NULL)
DEFINE_ARRAY(TensorList, const aclTensor *, tensor_list_type, &tensor_type)
DEFINE_ARRAY(ScalarList, const aclScalar *, scalar_list_type, &scalar_type)

aclnnStatus aclnnInit(const char *configPath)
{
    struct config_text text;
    if (config_read(configPath, &text))
        return ACLNN_ERR_PARAM_INVALID;
    json_t *options;
    const aclError err = config_load(&text, ACLNN_ERR_PARAM_INVALID, &options);
    free(text.bytes);
    json_decref(options);
    return err ? fail(err, "cannot use the config file %s", configPath) : ACLNN_SUCCESS;
}

aclnnStatus aclnnFinalize(void)
{
    return ACLNN_SUCCESS;
}
