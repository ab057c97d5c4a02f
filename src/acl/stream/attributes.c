/* What can be read from, and set on, a stream. */
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/stream.h"

aclError aclrtStreamGetId(aclrtStream handle, int32_t *streamId)
{
    if (!streamId)
        return fail_null(streamId);
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (!err)
        *streamId = stream->id;
    return err;
}

static aclError lookup_with_context(aclrtStream handle, struct stream **out)
{
    aclError err = stream_lookup(handle, out);
    return err ? err : context_require();
}

aclError aclrtStreamGetPriority(aclrtStream handle, uint32_t *priority)
{
    if (!priority)
        return fail_null(priority);
    struct stream *stream;
    aclError err = lookup_with_context(handle, &stream);
    if (!err)
        *priority = stream->priority;
    return err;
}

aclError aclrtStreamGetFlags(aclrtStream handle, uint32_t *flags)
{
    if (!flags)
        return fail_null(flags);
    struct stream *stream;
    aclError err = lookup_with_context(handle, &stream);
    if (!err)
        *flags = stream->flags;
    return err;
}

static aclError set_failure_mode(aclrtStream handle, uint64_t mode)
{
    if (!handle && (chip_is(CHIP_310P) || (!context_peek() && runtime.default_device < 0)))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the stream is NULL, which needs a current context and is refused on a 310P");
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    if (err)
        return err;
    if (stream->model || stream->flags & ACL_STREAM_DEVICE_USE_ONLY)
        return fail(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "a stream that is bound to a model, or is DEVICE_USE_ONLY, has no failure mode");

    bool stops = mode & ACL_STOP_ON_FAILURE;
    if (stream->stops_on_failure && (!stops || stream->context->failure))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "stream %d is set to stop on failure, which cannot be changed", stream->id);
    if (stops == stream->stops_on_failure)
        return ACL_SUCCESS;
    err = stream_check_current(stream);
    if (!err)
        stream->stops_on_failure = stream->context->stops_on_failure = true;
    return err;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode)
{
    return set_failure_mode(stream, mode);
}

static aclError check_switch(uint32_t value, aclError code)
{
    return value <= 1 ? ACL_SUCCESS : fail(code, "a switch is 0 or 1, not %u", value);
}

static aclError check_settable(const struct stream *stream)
{
    aclError err = stream_check_current(stream);
    return err ? err : stream_check_not_capturing(stream);
}

static aclError set_overflow_switch(struct stream *stream, uint32_t on, aclError bad_value)
{
    aclError err = check_switch(on, bad_value);
    if (!err)
        err = check_settable(stream);
    if (!err)
        stream->detects_overflow = on;
    return err;
}

static aclError get_overflow_switch(const struct stream *stream, uint32_t *out)
{
    aclError err = stream_check_current(stream);
    if (!err)
        *out = chip_is(CHIP_310P) || stream->detects_overflow;
    return err;
}

aclError aclrtSetStreamOverflowSwitch(aclrtStream handle, uint32_t flag)
{
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : set_overflow_switch(stream, flag, ACL_ERROR_INVALID_PARAM);
}

aclError aclrtGetStreamOverflowSwitch(aclrtStream handle, uint32_t *flag)
{
    if (!flag)
        return fail_null(flag);
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : get_overflow_switch(stream, flag);
}

static aclError lookup_for_attribute(aclrtStream handle, aclrtStreamAttr attribute,
                                     const aclrtStreamAttrValue *value, struct stream **out)
{
    if (!value)
        return fail_null(value);
    if (!handle && attribute == ACL_STREAM_ATTR_PRIORITY)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the stream is NULL; the default one has no priority");
    aclError err = stream_lookup(handle, out);
    if (!err && (attribute < ACL_STREAM_ATTR_FAILURE_MODE || attribute > ACL_STREAM_ATTR_PRIORITY))
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtStreamAttr", attribute);
    if (!err && attribute == ACL_STREAM_ATTR_PRIORITY)
        err = runtime_require(FEATURE_STREAM_PRIORITY);
    return err;
}

aclError aclrtSetStreamAttribute(aclrtStream handle, aclrtStreamAttr stmAttrType,
                                 aclrtStreamAttrValue *value)
{
    if (value && stmAttrType == ACL_STREAM_ATTR_FAILURE_MODE)
        return set_failure_mode(handle, value->failureMode);
    struct stream *stream;
    aclError err = lookup_for_attribute(handle, stmAttrType, value, &stream);
    if (err)
        return err;

    switch (stmAttrType) {
    case ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK:
        return set_overflow_switch(stream, value->overflowSwitch, ACL_ERROR_RT_PARAM_INVALID);
    case ACL_STREAM_ATTR_USER_CUSTOM_TAG:
        err = check_settable(stream);
        if (!err && !chip_is(CHIP_310P))
            stream->custom_tag = value->userCustomTag;
        return err;
    case ACL_STREAM_ATTR_CACHE_OP_INFO:
        err = check_switch(value->cacheOpInfoSwitch, ACL_ERROR_RT_PARAM_INVALID);
        if (!err)
            stream->caches_op_info = value->cacheOpInfoSwitch;
        return err;
    default:
        stream->set_priority = stream_clamp_priority(value->streamPriority);
        return ACL_SUCCESS;
    }
}

aclError aclrtGetStreamAttribute(aclrtStream handle, aclrtStreamAttr stmAttrType,
                                 aclrtStreamAttrValue *value)
{
    struct stream *stream;
    aclError err = lookup_for_attribute(handle, stmAttrType, value, &stream);
    if (err)
        return err;

    switch (stmAttrType) {
    case ACL_STREAM_ATTR_FAILURE_MODE: value->failureMode = stream->stops_on_failure; break;
    case ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK:
        err = get_overflow_switch(stream, &value->overflowSwitch);
        break;
    case ACL_STREAM_ATTR_USER_CUSTOM_TAG:
        err = stream_check_current(stream);
        if (!err)
            value->userCustomTag = stream->custom_tag;
        break;
    case ACL_STREAM_ATTR_CACHE_OP_INFO:
        value->cacheOpInfoSwitch = stream->caches_op_info && stream->mode == STREAM_CAPTURES;
        break;
    default: value->streamPriority = stream->set_priority; break;
    }
    return err;
}
