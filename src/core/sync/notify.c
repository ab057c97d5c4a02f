#include "core/sync/notify.h"

#include <stdio.h>

#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/holdback.h"
#include "core/sync/shared_signal.h"

struct notify_task {
    struct task task;
    struct notify *notify; /* retained */
    int mode;
    uint32_t value;
    bool clears;
    uint64_t timeout;
};

static void finish_notify(struct object *object)
{
    struct notify *notify = (struct notify *)object;
    observe(signal_forgotten, &notify->note);
    signal_close(notify->shared);
    id_pool_give(&notify->device->notify_ids, notify->id);
}

const struct object_type notify_type = {.name = "notify", .finish = finish_notify};
const struct object_type count_notify_type = {.name = "counting notify", .finish = finish_notify};

aclError notify_create(const struct object_type *type, struct device *device, struct notify **out)
{
    unsigned limit = runtime.chip->family->max_notifies;
    int id = id_pool_take(&device->notify_ids, limit);
    if (id < 0)
        return fail(ACL_ERROR_RT_NO_NOTIFY_RESOURCE, "all %u notifies of device %d are in use",
                    limit, device->id);
    struct notify *notify = object_create(type, sizeof(*notify));
    if (!notify) {
        id_pool_give(&device->notify_ids, id);
        return fail_no_memory();
    }
    notify->device = device;
    notify->id = id;
    *out = notify;
    return ACL_SUCCESS;
}

void notify_clear(struct notify *notify)
{
    observe(signal_changed, &notify->note, 0, false);
    notify->value = 0;
    if (notify->shared)
        signal_take(notify->shared);
}

bool notify_share(struct notify *notify, struct shared_signal *signal)
{
    if (!atomic_compare_exchange_strong(&notify->shared, &(struct shared_signal *){NULL}, signal))
        return false;
    /* A wait that is parked already must begin to poll. */
    waitlist_wake(&notify->waiters);
    return true;
}

static aclError record_shared(struct notify *notify)
{
    signal_release_order();
    signal_set(notify->shared);
    waitlist_wake(&notify->waiters);
    return ACL_SUCCESS;
}

static aclError wait_shared(const struct notify_task *task, struct stream *stream)
{
    struct notify *notify = task->notify;
    if (signal_take(notify->shared)) {
        signal_acquire_order();
        return ACL_SUCCESS;
    }
    if (signal_is_abandoned(notify->shared))
        return task_fail(stream, ACL_ERROR_RT_IPC_ERROR,
                         "every process that could record the shared notify has ended");
    return stream_park(stream, &notify->waiters, task->timeout, PARK_POLLED | PARK_EXTERNAL);
}

static uint32_t updated(const struct notify_task *task, uint32_t counter)
{
    switch (task->mode) {
    case ACL_RT_CNT_NOTIFY_RECORD_ADD_MODE: return counter + task->value;
    case ACL_RT_CNT_NOTIFY_RECORD_BIT_OR_MODE: return counter | task->value;
    case ACL_RT_CNT_NOTIFY_RECORD_BIT_AND_MODE: return counter & task->value;
    default: return task->value;
    }
}

static aclError run_record(struct task *header, struct stream *stream)
{
    (void)stream;
    const struct notify_task *task = (struct notify_task *)header;
    struct notify *notify = task->notify;
    if (notify->shared)
        return record_shared(notify);
    uint32_t counter = notify->value;
    do
        observe(signal_changed, &notify->note, updated(task, counter),
                task->mode != ACL_RT_CNT_NOTIFY_RECORD_SET_VALUE_MODE);
    while (!atomic_compare_exchange_strong(&notify->value, &counter, updated(task, counter)));
    waitlist_wake(&notify->waiters);
    return ACL_SUCCESS;
}

static bool passes(const void *wait, uint64_t counter)
{
    const struct notify_task *task = wait;
    switch (task->mode) {
    case ACL_RT_CNT_NOTIFY_WAIT_LESS_MODE: return counter < task->value;
    case ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE: return counter == task->value;
    case ACL_RT_CNT_NOTIFY_WAIT_BIGGER_MODE: return counter > task->value;
    case ACL_RT_CNT_NOTIFY_WAIT_BIGGER_OR_EQUAL_MODE: return counter >= task->value;
    default: return (counter & task->value) == task->value;
    }
}

static aclError run_wait(struct task *header, struct stream *stream)
{
    const struct notify_task *task = (struct notify_task *)header;
    struct notify *notify = task->notify;
    uint32_t counter = notify->value;
    /* A record from before the export is still in `value`. */
    if (notify->shared && !counter)
        return wait_shared(task, stream);
    do {
        if (!passes(task, counter))
            return stream_park(stream, &notify->waiters, task->timeout, 0);
    } while (task->clears && !atomic_compare_exchange_weak(&notify->value, &counter, 0));

    observe(signal_passed, &notify->note, &(struct signal_test){passes, task});
    if (task->clears)
        observe(signal_changed, &notify->note, 0, false);
    /* Another wait for a counter may be content with zero. */
    if (task->clears && notify->object.type == &count_notify_type)
        waitlist_wake(&notify->waiters);
    return ACL_SUCCESS;
}

static void release(struct task *task)
{
    object_release(&((struct notify_task *)task)->notify->object);
}

static void describe(const struct task *task, char *text, size_t size)
{
    const struct notify *notify = ((const struct notify_task *)task)->notify;
    snprintf(text, size, "%s %s %d", task->type->run == run_wait ? "a wait for" : "a record of",
             notify->object.type->name, notify->id);
}

static void describe_obstacle(const struct task *task, char *text, size_t size)
{
    const struct notify *notify = ((const struct notify_task *)task)->notify;
    if (notify->object.type == &count_notify_type)
        snprintf(text, size, "which stands at %u", notify->value);
    else
        snprintf(text, size, "which no record has set since it was last cleared");
}

static const struct task_type record_task = {
    .name = "NOTIFY_RECORD",
    .size = sizeof(struct notify_task),
    .run = run_record,
    .release = release,
    .describe = describe,
};

static const struct task_type wait_task = {
    .name = "NOTIFY_WAIT",
    .is_gate = true,
    .size = sizeof(struct notify_task),
    .raises_exception = true,
    .run = run_wait,
    .release = release,
    .describe = describe,
    .describe_obstacle = describe_obstacle,
};

aclError notify_record(struct notify *notify, struct stream *stream, aclrtCntNotifyRecordMode mode,
                       uint32_t value)
{
    struct notify_task task = {{&record_task, .quick = true}, notify, mode, .value = value};
    object_retain(&notify->object);
    aclError err = stream_submit(stream, &task.task, NULL, 0);
    if (notify->shared)
        holdback_release_all();
    return err;
}

aclError notify_wait(struct notify *notify, struct stream *stream, aclrtCntNotifyWaitMode mode,
                     uint32_t value, bool clears, uint64_t timeout)
{
    struct notify_task task = {{&wait_task, .quick = true}, notify, mode, value, clears, timeout};
    object_retain(&notify->object);
    return stream_submit(stream, &task.task, NULL, 0);
}

int notify_task_id(const struct task *task)
{
    bool has_notify = task->type == &record_task || task->type == &wait_task;
    return has_notify ? ((const struct notify_task *)task)->notify->id : -1;
}
