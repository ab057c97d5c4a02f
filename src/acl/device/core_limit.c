/* How many cores operators may use. Callers read these numbers to choose a block count. */
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/stream.h"

static uint32_t hardware_cores(aclrtDevResLimitType type)
{
    return type == ACL_RT_DEV_RES_CUBE_CORE ? runtime.chip->ai_cores : runtime.chip->vector_cores;
}

static aclError check_limit(aclrtDevResLimitType type, uint32_t value)
{
    if ((unsigned)type >= CORE_KINDS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtDevResLimitType", type);
    if (value > hardware_cores(type))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s has only %u cores of that kind, not %u",
                    runtime.chip->name, hardware_cores(type), value);
    return ACL_SUCCESS;
}

static aclError check_query(aclrtDevResLimitType type, const uint32_t *value)
{
    return value ? check_limit(type, 0) : fail_null(value);
}

static aclError find_open_device(int32_t id, struct device **out)
{
    aclError err = device_lookup(id, out);
    if (!err && !(*out)->open)
        err = fail(ACL_ERROR_RT_DEV_SETUP_ERROR, "device %d is not open; call aclrtSetDevice", id);
    return err;
}

aclError aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t *value)
{
    struct device *device;
    aclError err = check_query(type, value);
    if (!err)
        err = find_open_device(deviceId, &device);
    if (!err)
        *value = device->core_limits[type];
    return err;
}

aclError aclrtSetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t value)
{
    struct device *device;
    aclError err = check_limit(type, value);
    if (!err)
        err = find_open_device(deviceId, &device);
    if (!err)
        device->core_limits[type] = value;
    return err;
}

aclError aclrtResetDeviceResLimit(int32_t deviceId)
{
    struct device *device;
    aclError err = find_open_device(deviceId, &device);
    for (unsigned type = 0; type < CORE_KINDS && !err; type++)
        device->core_limits[type] = hardware_cores(type);
    return err;
}

aclError aclrtGetStreamResLimit(aclrtStream handle, aclrtDevResLimitType type, uint32_t *value)
{
    struct stream *stream;
    aclError err = check_query(type, value);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (err)
        return err;
    uint32_t own = stream->core_limits[type];
    *value = own ? own - 1 : stream->device->core_limits[type];
    return ACL_SUCCESS;
}

aclError aclrtSetStreamResLimit(aclrtStream handle, aclrtDevResLimitType type, uint32_t value)
{
    struct stream *stream;
    aclError err = check_limit(type, value);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (!err)
        stream->core_limits[type] = value + 1;
    return err;
}

aclError aclrtResetStreamResLimit(aclrtStream handle)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    for (unsigned type = 0; type < CORE_KINDS && !err; type++)
        stream->core_limits[type] = 0;
    return err;
}

aclError aclrtUseStreamResInCurrentThread(aclrtStream handle)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        this_thread->limits_stream = stream->object.handle;
    return err;
}

aclError aclrtUnuseStreamResInCurrentThread(aclrtStream handle)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err && this_thread->limits_stream == stream->object.handle)
        this_thread->limits_stream = NULL;
    return err;
}

aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t *value)
{
    aclError err = check_query(type, value);
    if (err)
        return err;
    const struct stream *stream = object_find(&stream_type, this_thread->limits_stream);
    uint32_t own = stream ? stream->core_limits[type] : 0;
    struct context *context;
    if (own)
        *value = own - 1;
    else if (!(err = context_current(&context)))
        *value = context->device->core_limits[type];
    return err;
}
