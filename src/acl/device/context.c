#include "core/stream/context.h"

#include "core/process/error.h"

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId)
{
    if (!context)
        return fail_null(context);
    struct device *device;
    struct context *created;
    aclError err = device_lookup(deviceId, &device);
    if (!err)
        err = device_create_context(device, &created);
    if (!err)
        *context = created->object.handle;
    return err;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    if (!context)
        return fail_null(context);
    struct context *found = object_find(&context_type, context);
    if (!found)
        return object_refuse(&context_type, context, ACL_ERROR_RT_CONTEXT_NULL);
    if (found->is_primary)
        return fail(ACL_ERROR_RT_CONTEXT_NULL,
                    "this is the default context of device %d, which only aclrtResetDevice ends",
                    found->device->id);
    return device_destroy_context(found);
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    if (!context)
        return fail_null(context);
    struct context *found = object_find(&context_type, context);
    if (!found)
        return object_refuse(&context_type, context, ACL_ERROR_RT_PARAM_INVALID);
    if (!found->live)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the context ended when device %d was reset; call aclrtSetDevice",
                    found->device->id);
    context_bind(found);
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context)
{
    if (!context)
        return fail_null(context);
    struct context *current;
    aclError err = context_current(&current);
    if (!err)
        *context = current->object.handle;
    return unrecorded(err);
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream)
{
    if (!stream)
        return fail_null(stream);
    struct context *context;
    aclError err = context_current(&context);
    if (!err)
        *stream = context->default_stream;
    return err;
}

aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t *flags, int32_t *active)
{
    if (!active)
        return fail_null(active);
    if (flags)
        return fail(ACL_ERROR_INVALID_PARAM, "flags is reserved; pass a null pointer");
    struct device *device;
    aclError err = device_lookup(deviceId, &device);
    if (!err)
        *active = device->primary_count > 0;
    return err;
}
