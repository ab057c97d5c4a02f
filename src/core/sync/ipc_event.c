#include "core/sync/ipc_event.h"

#include <stdio.h>

#include "core/process/error.h"
#include "core/stream/holdback.h"
#include "core/sync/shared_signal.h"

#define LOST_RECORD                                                                                \
    "the process that recorded the shared event died, or destroyed it, before the record ran"

struct ticket_task {
    struct task task;
    struct event *event; /* retained */
    uint64_t ticket;
};

static aclError run_record(struct task *header, struct stream *stream)
{
    (void)stream;
    const struct ticket_task *task = container_of(header, struct ticket_task, task);
    signal_release_order();
    signal_complete_ticket(task->event->shared, task->ticket);
    waitlist_wake(&task->event->waiters);
    wait_wake_all();
    return ACL_SUCCESS;
}

static aclError run_wait(struct task *header, struct stream *stream)
{
    const struct ticket_task *task = container_of(header, struct ticket_task, task);
    switch (signal_ticket_state(task->event->shared, task->ticket)) {
    case TICKET_COMPLETE: signal_acquire_order(); return ACL_SUCCESS;
    case TICKET_LOST: return task_fail(stream, ACL_ERROR_RT_IPC_ERROR, LOST_RECORD);
    default:
        return stream_park(stream, &task->event->waiters, FOREVER, PARK_POLLED | PARK_EXTERNAL);
    }
}

static void release(struct task *task)
{
    object_release(&container_of(task, struct ticket_task, task)->event->object);
}

static void describe(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "%s shared event #%llu",
             task->type->run == run_wait ? "a wait for" : "a record of",
             (unsigned long long)((const struct ticket_task *)task)->event->object.serial);
}

static const struct task_type record_type = {.name = "EVENT_RECORD",
                                             .size = sizeof(struct ticket_task),
                                             .run = run_record,
                                             .release = release,
                                             .describe = describe};

static const struct task_type wait_type = {.name = "EVENT_WAIT",
                                           .is_gate = true,
                                           .size = sizeof(struct ticket_task),
                                           .run = run_wait,
                                           .release = release,
                                           .describe = describe};

static aclError submit(const struct task_type *type, struct event *event, uint64_t ticket,
                       struct stream *stream)
{
    struct ticket_task task = {{.type = type, .quick = true}, event, ticket};
    object_retain(&event->object);
    return stream_submit(stream, &task.task, NULL, 0);
}

aclError ipc_event_record(struct event *event, struct stream *stream)
{
    uint64_t ticket = signal_take_ticket(event->shared);
    if (!ticket)
        return fail(ACL_ERROR_RT_NO_EVENT_RESOURCE,
                    "thousands of records of the shared event have not run yet; wait for some");
    aclError err = submit(&record_type, event, ticket, stream);
    if (err) {
        signal_complete_ticket(event->shared, ticket);
        return err;
    }
    signal_publish_ticket(event->shared, ticket);
    holdback_release_all();
    return ACL_SUCCESS;
}

aclError ipc_event_wait(struct event *event, struct stream *stream)
{
    return submit(&wait_type, event, signal_latest_ticket(event->shared), stream);
}

static aclError conclude(struct event *event, enum ticket_state state)
{
    if (state == TICKET_LOST)
        return fail(ACL_ERROR_RT_IPC_ERROR, LOST_RECORD);
    if (state == TICKET_COMPLETE)
        signal_acquire_order();
    return context_report_failure(event->context);
}

aclError ipc_event_query(struct event *event, bool *complete)
{
    enum ticket_state state =
        signal_ticket_state(event->shared, signal_latest_ticket(event->shared));
    *complete = state == TICKET_COMPLETE;
    return conclude(event, state);
}

struct ticket_wait {
    struct wait wait;
    struct event *event;
    uint64_t ticket;
    unsigned device_aborts;
    enum ticket_state state;
};

static bool was_aborted(const struct ticket_wait *self)
{
    const struct device *device = self->event->context->device;
    return device->aborting || device->aborts != self->device_aborts;
}

static bool is_over(struct wait *wait, bool will_sleep)
{
    (void)will_sleep;
    struct ticket_wait *self = container_of(wait, struct ticket_wait, wait);
    self->state = signal_ticket_state(self->event->shared, self->ticket);
    return self->state != TICKET_PENDING || self->event->context->failure || was_aborted(self);
}

static void describe_wait(const struct wait *wait, char *text, size_t size)
{
    snprintf(text, size, "shared event #%llu, whose latest record has not run",
             (unsigned long long)((const struct ticket_wait *)wait)->event->object.serial);
}

aclError ipc_event_synchronize(struct event *event, uint64_t timeout)
{
    struct ticket_wait wait = {.wait = {.is_over = is_over,
                                        .describe = describe_wait,
                                        .timeout = timeout,
                                        .external = true},
                               .event = event,
                               .ticket = signal_latest_ticket(event->shared),
                               .device_aborts = event->context->device->aborts};
    enum wait_result result = wait_for(&wait.wait);
    if (result == WAIT_HUNG)
        return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    if (result == WAIT_EXPIRED)
        return fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT,
                    "the shared event's record has not been reached; the work goes on running");
    if (was_aborted(&wait))
        return fail(ACL_ERROR_RT_DEVICE_TASK_ABORT, "the tasks of device %d were aborted",
                    event->context->device->id);
    return conclude(event, wait.state);
}
