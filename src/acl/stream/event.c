/* Events: which calls each kind accepts. */
#include "core/sync/event.h"

#include "acl/memory/share.h"
#include "core/graph/capture.h"
#include "core/graph/external_event.h"
#include "core/graph/link.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"
#include "core/sync/ipc_event.h"

enum {
    UNNAMED_FLAG = 0x4, /* accepted, and without effect */
    MIXABLE_FLAGS =
        ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE | UNNAMED_FLAG,
};

/* In this family, "not supported" stays out of the last-error slot. */
static aclError unsupported(const char *reason)
{
    return unrecorded(fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s", reason));
}

static aclError create(aclrtEvent *handle, enum event_kind kind, uint32_t flags)
{
    struct context *context;
    struct event *event;
    aclError err = context_current(&context);
    if (!err)
        err = event_create(context, kind, flags, &event);
    if (!err)
        *handle = event->object.handle;
    return err;
}

static bool is_mix(uint32_t flags)
{
    return flags && !(flags & ~(uint32_t)MIXABLE_FLAGS);
}

static aclError refuse_flags(uint32_t flags, const char *loners)
{
    return fail(ACL_ERROR_RT_PARAM_INVALID,
                "flag %#x is not allowed; give any of ACL_EVENT_SYNC, _CAPTURE_STREAM_PROGRESS "
                "and _TIME_LINE, or %s alone",
                flags, loners);
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    return event ? create(event, EVENT_PLAIN, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE)
                 : fail_null(event);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    if (!event)
        return fail_null(event);
    if (!is_mix(flag) && flag != ACL_EVENT_EXTERNAL && flag != ACL_EVENT_DEVICE_USE_ONLY)
        return refuse_flags(flag, "_EXTERNAL or _DEVICE_USE_ONLY");
    return create(event, EVENT_FLAG, flag);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    if (!event)
        return fail_null(event);
    if (flag == ACL_EVENT_IPC)
        return ipc_event_create(NULL, event);
    return is_mix(flag) ? create(event, EVENT_EX, flag) : refuse_flags(flag, "_IPC");
}

aclError aclrtDestroyEvent(aclrtEvent handle)
{
    struct event *event;
    aclError err = object_lookup(&event_type, handle, &event);
    return err ? err : object_retire(&event->object);
}

/* Tasks. */

static aclError lookup_pair(aclrtEvent event_handle, aclrtStream stream_handle,
                            struct event **event, struct stream **stream)
{
    aclError err = object_lookup(&event_type, event_handle, event);
    if (!err)
        err = stream_lookup(stream_handle, stream);
    if (!err && unlikely((*event)->flags == ACL_EVENT_DEVICE_USE_ONLY))
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "a DEVICE_USE_ONLY event cannot be recorded, awaited or reset by the host");
    return err;
}

static aclError check_stream_takes(const struct stream *stream, const struct event *event)
{
    aclError err = stream_check_current(stream);
    if (!err && event->shared && stream->mode != STREAM_QUEUES)
        err = unsupported("an IPC event cannot be captured, or stored in a model");
    if (!err && unlikely(stream->mode == STREAM_STORES) && event->kind != EVENT_FLAG)
        err = unsupported("a model can store only events from aclrtCreateEventWithFlag");
    if (!err && unlikely(stream->mode == STREAM_CAPTURES) && event->kind != EVENT_EX &&
        event->flags != ACL_EVENT_EXTERNAL)
        err = unsupported("a capture takes only events from aclrtCreateEventExWithFlag, which fork "
                          "and join streams, and ACL_EVENT_EXTERNAL ones");
    return err;
}

/* The first record of an event fixes the flag of all its records, and the first wait of its waits.
 */
static aclError check_use_flag(const struct event *event, atomic_uint *fixed, uint32_t flag)
{
    if (flag && (event->kind != EVENT_EX || event->flags != ACL_EVENT_SYNC))
        return unsupported("the EXTERNAL flag needs an event from aclrtCreateEventExWithFlag with "
                           "ACL_EVENT_SYNC alone");
    if (flag && !chip_has(runtime.chip, FEATURE_EXTERNAL_EVENT_FLAGS))
        return unrecorded(runtime_require(FEATURE_EXTERNAL_EVENT_FLAGS));
    unsigned first = load_relaxed(fixed);
    if (first == flag + 1 || (!first && atomic_compare_exchange_strong(fixed, &first, flag + 1)) ||
        first == flag + 1)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID,
                "the event was first used with the %s flag, and cannot change to the other",
                flag ? "DEFAULT" : "EXTERNAL");
}

static aclError refuse_use_flag(uint32_t flag)
{
    return fail(ACL_ERROR_INVALID_PARAM, "flag %#x is neither DEFAULT nor EXTERNAL", flag);
}

static bool is_link(const struct event *event, const struct stream *stream)
{
    return unlikely(stream->mode == STREAM_CAPTURES) && event->kind == EVENT_EX;
}

static aclError record(aclrtEvent event_handle, aclrtStream stream_handle, uint32_t flag)
{
    struct event *event;
    struct stream *stream;
    aclError err = lookup_pair(event_handle, stream_handle, &event, &stream);
    if (!err && flag > ACL_EVENT_RECORD_EXTERNAL)
        err = refuse_use_flag(flag);
    if (!err)
        err = check_use_flag(event, &event->record_flag, flag);
    if (!err)
        err = check_stream_takes(stream, event);
    if (err)
        return err;
    if (event->shared)
        return ipc_event_record(event, stream);
    if (flag)
        return external_event_record(event, stream);
    return is_link(event, stream) ? link_record(event, stream) : event_record(event, stream);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    return record(event, stream, ACL_EVENT_RECORD_DEFAULT);
}

aclError aclrtRecordEventWithFlag(aclrtEvent event, aclrtStream stream, uint32_t flag)
{
    return record(event, stream, flag);
}

static aclError stream_wait_event(aclrtStream stream_handle, aclrtEvent event_handle,
                                  uint64_t timeout, uint32_t flag)
{
    struct event *event;
    struct stream *stream;
    aclError err = lookup_pair(event_handle, stream_handle, &event, &stream);
    if (!err)
        err = check_use_flag(event, &event->wait_flag, flag);
    if (!err && !(event->flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC)))
        err = unsupported("a stream can wait only for an event created with ACL_EVENT_SYNC");
    if (!err)
        err = check_stream_takes(stream, event);
    if (err)
        return err;
    if (event->shared)
        return ipc_event_wait(event, stream);
    if (flag)
        return external_event_wait(event, stream);
    if (is_link(event, stream) || unlikely(event->capture))
        return link_wait(event, stream, chip_is(CHIP_310P) ? FOREVER : timeout);
    if (unlikely(chip_is(CHIP_310P))) {
        /* A 310P has no timeouts, and silently skips a wait for another device's event. */
        timeout = FOREVER;
        if (event->context->device != stream->device)
            return ACL_SUCCESS;
    }
    return event_wait(event, stream, timeout);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    return stream_wait_event(stream, event, runtime.wait_timeout, ACL_EVENT_WAIT_DEFAULT);
}

aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t timeout)
{
    if (!event)
        return fail_null_rt(event);
    if (timeout < 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the timeout is in seconds, with 0 for none, not %d", timeout);
    return stream_wait_event(stream, event, timeout_from_seconds((uint32_t)timeout),
                             ACL_EVENT_WAIT_DEFAULT);
}

aclError aclrtStreamWaitEventWithFlag(aclrtStream stream, aclrtEvent event, uint32_t timeout,
                                      uint32_t flag)
{
    if (flag > ACL_EVENT_WAIT_EXTERNAL)
        return refuse_use_flag(flag);
    if (flag && timeout)
        return fail(ACL_ERROR_INVALID_PARAM, "an EXTERNAL wait takes no timeout; pass 0");
    uint64_t limit = timeout == UINT32_MAX ? runtime.wait_timeout : timeout_from_seconds(timeout);
    return stream_wait_event(stream, event, limit, flag);
}

aclError aclrtResetEvent(aclrtEvent event_handle, aclrtStream stream_handle)
{
    struct event *event;
    struct stream *stream;
    aclError err = lookup_pair(event_handle, stream_handle, &event, &stream);
    if (!err && event->kind != EVENT_PLAIN && !event_is_latch(event))
        err = unsupported("only an event from aclrtCreateEventWithFlag with ACL_EVENT_SYNC or "
                          "ACL_EVENT_EXTERNAL needs a reset");
    if (!err)
        err = check_stream_takes(stream, event);
    return err ? err : event_reset(event, stream);
}

/* Waits and queries of the host. */

static aclError lookup_for_host(aclrtEvent handle, struct event **out)
{
    aclError err = object_lookup(&event_type, handle, out);
    if (!err && (*out)->flags == ACL_EVENT_EXTERNAL)
        err = unsupported("the host cannot wait for, query or time an ACL_EVENT_EXTERNAL event");
    return err ? err : capture_check_event_wait(*out);
}

static aclError synchronize(aclrtEvent handle, int32_t timeout)
{
    struct event *event;
    uint64_t limit;
    aclError err = lookup_for_host(handle, &event);
    if (!err)
        err = wait_parse_timeout(timeout, ACL_ERROR_RT_PARAM_INVALID, &limit);
    if (!err && event->kind == EVENT_FLAG && event_peek(event).stored)
        err = fail(ACL_ERROR_RT_PARAM_INVALID,
                   "the event was last recorded in a model, where the host cannot wait for it");
    if (err)
        return err;
    return event->shared ? ipc_event_synchronize(event, limit) : event_synchronize(event, limit);
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    return synchronize(event, -1);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)
{
    return synchronize(event, timeout);
}

static aclError query(aclrtEvent handle, const void *status, bool takes_ex, struct event **event,
                      struct event_status *out)
{
    if (!status)
        return fail_null(status);
    aclError err = lookup_for_host(handle, event);
    if (!err && !takes_ex && (*event)->kind == EVENT_EX)
        err =
            unsupported("an event from aclrtCreateEventExWithFlag has only aclrtQueryEventStatus");
    if (err)
        return err;
    if ((*event)->shared) {
        *out = (struct event_status){.recorded = true};
        return ipc_event_query(*event, &out->complete);
    }
    *out = event_query(*event);
    return context_report_failure((*event)->context);
}

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus *status)
{
    struct event *event;
    struct event_status known;
    aclError err = query(handle, status, true, &event, &known);
    if (err)
        return err;
    bool complete = known.recorded ? known.complete : event->kind == EVENT_EX;
    *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEvent(aclrtEvent handle, aclrtEventStatus *status)
{
    struct event *event;
    struct event_status known;
    aclError err = query(handle, status, false, &event, &known);
    if (!err)
        *status = known.recorded && !known.complete ? ACL_EVENT_STATUS_NOT_READY
                                                    : ACL_EVENT_STATUS_COMPLETE;
    return err;
}

aclError aclrtQueryEventWaitStatus(aclrtEvent handle, aclrtEventWaitStatus *status)
{
    struct event *event;
    struct event_status known;
    aclError err = query(handle, status, false, &event, &known);
    if (!err)
        *status =
            known.has_waits ? ACL_EVENT_WAIT_STATUS_NOT_READY : ACL_EVENT_WAIT_STATUS_COMPLETE;
    return err;
}

static aclError check_recorded(struct event *event)
{
    if (event->shared)
        return unsupported("an IPC event keeps no time");
    if (event_peek(event).recorded)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_INTERNAL_ERROR, "the event has never been recorded");
}

static aclError read_time(struct event *event, bool must_be_valid, uint64_t *out)
{
    struct event_status known = event_query(event);
    *out = known.time;
    if (!must_be_valid)
        return ACL_SUCCESS;
    if (!(event->flags & ACL_EVENT_TIME_LINE))
        return fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                    "the event keeps no time; create it with ACL_EVENT_TIME_LINE");
    if (!known.complete)
        return fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                    "the event's record has not been reached; call aclrtSynchronizeEvent first");
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    if (!ms || !endEvent)
        return ms ? fail_null(endEvent) : fail_null(ms);
    struct event *start, *end;
    uint64_t from, to;
    aclError err = lookup_for_host(startEvent, &start);
    if (!err)
        err = lookup_for_host(endEvent, &end);
    if (!err)
        err = check_recorded(start);
    if (!err)
        err = check_recorded(end);
    /* A 950 checks nothing more, and answers with whatever it has. */
    if (!err)
        err = read_time(start, !chip_is(CHIP_950), &from);
    if (!err)
        err = read_time(end, !chip_is(CHIP_950), &to);
    if (!err)
        *ms = (float)((double)(int64_t)(to - from) / MILLISECOND);
    return err;
}

aclError aclrtEventGetTimestamp(aclrtEvent handle, uint64_t *timestamp)
{
    if (!timestamp)
        return fail_null(timestamp);
    struct event *event;
    uint64_t time;
    aclError err = lookup_for_host(handle, &event);
    if (!err)
        err = check_recorded(event);
    if (!err)
        err = read_time(event, true, &time);
    if (!err)
        *timestamp = time / MICROSECOND;
    return err;
}

aclError aclrtGetEventId(aclrtEvent handle, uint32_t *eventId)
{
    if (!eventId)
        return fail_null(eventId);
    struct event *event;
    aclError err = object_lookup(&event_type, handle, &event);
    if (err)
        return err;
    if (event->shared)
        return unsupported("an IPC event has no id");
    bool has_id = event->kind == EVENT_FLAG
                      ? event_is_latch(event) || event->flags == ACL_EVENT_DEVICE_USE_ONLY
                      : event->flags & ACL_EVENT_SYNC && event_peek(event).recorded;
    int id = has_id ? event_id(event) : -1;
    if (id < 0)
        return fail(
            ACL_ERROR_RT_INTERNAL_ERROR,
            "the event has no id: it lacks ACL_EVENT_SYNC, or gets one when it is recorded");
    *eventId = (uint32_t)id;
    return ACL_SUCCESS;
}

aclError aclrtGetEventAvailNum(uint32_t *eventCount)
{
    if (!eventCount)
        return fail_null(eventCount);
    struct context *context;
    aclError err = context_current(&context);
    if (err)
        return err;
    unsigned limit = runtime.chip->family->max_events, used = context->device->event_slots;
    *eventCount = limit - MIN(used, limit);
    return ACL_SUCCESS;
}
