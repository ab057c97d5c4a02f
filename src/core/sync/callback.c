#include "core/sync/callback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/user_tsan.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/stream/holdback.h"
#include "core/stream/wait.h"

enum {
    MAX_SUBSCRIBED_THREADS = 1024
};

struct mailbox {
    struct list due;
    atomic_uint due_count;
    /* Subscribed streams, tasks, deliveries and its thread. It lasts until the last has gone. */
    atomic_uint users;

    /* A subscribed thread's. */
    struct list link;
    uint64_t thread;
    struct device *device;
    unsigned streams;
    unsigned attendants; /* calls of aclrtProcessReport in progress */
    bool given_up_on;    /* see let_threads_arrive */

    /* A context's. */
    struct context *context;
    pthread_cond_t posted;
    bool busy, closing;
};

/* One run of one callback. A blocking one is shared by its mailbox and its parked task. */
struct delivery {
    struct list link;
    aclrtCallback function;
    void *argument;
    struct mailbox *mailbox;
    unsigned users;
    atomic_bool done;
    struct waitlist waiters;
    void *note;
};

struct callback_task {
    struct task task;
    aclrtCallback function;
    void *argument;
    struct mailbox *mailbox;
    bool blocks;
};

/* Guards all of the above, and the streams' subscriptions. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list subscribers = LIST_INIT(subscribers);
static unsigned running_callbacks;
static atomic_uint subscriber_count, busy_threads;

static struct mailbox *create_mailbox(void)
{
    struct mailbox *mailbox = calloc(1, sizeof(*mailbox));
    if (mailbox) {
        list_init(&mailbox->due);
        list_init(&mailbox->link);
        mailbox->posted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    }
    return mailbox;
}

static void release_mailbox_locked(struct mailbox *mailbox)
{
    /* A thread that is waiting here may find itself the only user left. */
    if (--mailbox->users) {
        wait_wake_all();
        return;
    }
    subscriber_count -= !mailbox->context;
    list_remove(&mailbox->link);
    pthread_cond_destroy(&mailbox->posted);
    free(mailbox);
}

static void release_delivery_locked(struct delivery *delivery)
{
    if (--delivery->users)
        return;
    observe(forgotten, &delivery->note);
    release_mailbox_locked(delivery->mailbox);
    free(delivery);
}

static void set_busy_locked(struct mailbox *mailbox, bool busy)
{
    busy_threads += (unsigned)(busy - mailbox->busy);
    mailbox->busy = busy;
}

static unsigned busy_host_function_threads(void)
{
    return busy_threads;
}

/* Whether some callback is running, or due for a thread that is there to run it. */
static bool are_being_served(void)
{
    pthread_mutex_lock(&mutex);
    bool served = busy_threads || running_callbacks;
    list_for_each (struct mailbox, mailbox, &subscribers, link)
        served |= mailbox->attendants && mailbox->due_count;
    pthread_mutex_unlock(&mutex);
    return served;
}

/* Drops the mutex while each callback runs. */
static void run_due_locked(struct mailbox *mailbox)
{
    for (struct delivery *delivery;
         (delivery = list_first(struct delivery, &mailbox->due, link));) {
        list_remove(&delivery->link);
        mailbox->due_count--;
        running_callbacks++;
        pthread_mutex_unlock(&mutex);

        observe(acquired, &delivery->note);
        user_tsan_look_back();
        delivery->function(delivery->argument);
        user_tsan_look_away();
        observe(released, &delivery->note);
        delivery->done = true;
        waitlist_wake(&delivery->waiters);

        pthread_mutex_lock(&mutex);
        running_callbacks--;
        release_delivery_locked(delivery);
    }
}

/* The task. */

static struct delivery *post(const struct callback_task *task)
{
    struct mailbox *mailbox = task->mailbox;
    struct delivery *delivery = malloc(sizeof(*delivery));
    if (!delivery)
        return NULL;
    *delivery = (struct delivery){
        .function = task->function, .argument = task->argument, .mailbox = mailbox, .users = 2};
    observe(released, &delivery->note);

    pthread_mutex_lock(&mutex);
    mailbox->users++;
    list_append(&mailbox->due, &delivery->link);
    mailbox->due_count++;
    if (mailbox->context) {
        set_busy_locked(mailbox, true);
        pthread_cond_signal(&mailbox->posted);
    }
    pthread_mutex_unlock(&mutex);
    wait_wake_all();
    return delivery;
}

static aclError run_callback(struct task *header, struct stream *stream)
{
    const struct callback_task *task = (struct callback_task *)header;
    if (!stream->scratch)
        stream->scratch = post(task);
    struct delivery *delivery = stream->scratch;
    if (!delivery)
        return task_fail(stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory");
    if (task->blocks) {
        if (!delivery->done)
            return stream_park(stream, &delivery->waiters, FOREVER, 0);
        stream_end_parking(stream);
        observe(acquired, &delivery->note);
    }
    pthread_mutex_lock(&mutex);
    release_delivery_locked(delivery);
    pthread_mutex_unlock(&mutex);
    return ACL_SUCCESS;
}

/* A callback that has begun cannot be stopped; one that has not is withdrawn. */
static void cancel_callback(struct task *task, struct stream *stream)
{
    (void)task;
    struct delivery *delivery = stream->scratch;
    pthread_mutex_lock(&mutex);
    if (!list_is_empty(&delivery->link)) {
        list_remove(&delivery->link);
        delivery->mailbox->due_count--;
        delivery->users--;
    }
    release_delivery_locked(delivery);
    pthread_mutex_unlock(&mutex);
}

static void release_callback(struct task *task)
{
    pthread_mutex_lock(&mutex);
    release_mailbox_locked(((struct callback_task *)task)->mailbox);
    pthread_mutex_unlock(&mutex);
}

static void describe_callback(const struct task *task, char *text, size_t size)
{
    const struct mailbox *mailbox = ((const struct callback_task *)task)->mailbox;
    if (mailbox->context)
        snprintf(text, size, "a host function");
    else
        snprintf(text, size, "a callback for thread %#llx to run in aclrtProcessReport",
                 (unsigned long long)mailbox->thread);
}

static const struct task_type callback_task = {
    .name = "HOSTFUNC_CALLBACK",
    .is_gate = true,
    .size = sizeof(struct callback_task),
    .run = run_callback,
    .cancel = cancel_callback,
    .release = release_callback,
    .describe = describe_callback,
};

/* Unlocks the mutex. */
static aclError submit_and_unlock(struct stream *stream, struct mailbox *mailbox, aclError err,
                                  struct callback_task *task)
{
    if (!err)
        mailbox->users++;
    pthread_mutex_unlock(&mutex);
    task->task = (struct task){&callback_task, .quick = true};
    task->mailbox = mailbox;
    return err ? err : stream_submit(stream, &task->task, NULL, 0);
}

/* Subscribed threads. */

static struct mailbox *find_subscriber_locked(uint64_t thread)
{
    list_for_each (struct mailbox, mailbox, &subscribers, link)
        if (mailbox->thread == thread)
            return mailbox;
    return NULL;
}

static aclError check_no_host_function(const struct stream *stream)
{
    if (!stream->had_host_function)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_STREAM_SUBSCRIBE,
                "stream %d has had an aclrtLaunchHostFunc, so it cannot use a subscribed thread",
                stream->id);
}

static aclError subscribe_locked(struct stream *stream, uint64_t thread, enum subscription kind)
{
    aclError err = check_no_host_function(stream);
    if (err)
        return err;
    if (stream->subscribers[kind])
        return fail(ACL_ERROR_RT_STREAM_SUBSCRIBE, "stream %d is already subscribed to a thread",
                    stream->id);
    struct mailbox *mailbox = find_subscriber_locked(thread);
    if (mailbox && mailbox->streams && mailbox->device != stream->device)
        return fail(ACL_ERROR_RT_THREAD_SUBSCRIBE,
                    "the thread already serves device %d, and a thread serves only one",
                    mailbox->device->id);
    if (!mailbox) {
        if (subscriber_count == MAX_SUBSCRIBED_THREADS)
            return fail(ACL_ERROR_RT_INTERNAL_ERROR, "at most %d threads can be subscribed",
                        MAX_SUBSCRIBED_THREADS);
        mailbox = create_mailbox();
        if (!mailbox)
            return fail_no_memory();
        mailbox->thread = thread;
        list_append(&subscribers, &mailbox->link);
        subscriber_count++;
    }
    mailbox->device = stream->device;
    mailbox->streams++;
    mailbox->users++;
    stream->subscribers[kind] = mailbox;
    return ACL_SUCCESS;
}

aclError callbacks_subscribe(struct stream *stream, uint64_t thread, enum subscription kind)
{
    pthread_mutex_lock(&mutex);
    aclError err = subscribe_locked(stream, thread, kind);
    pthread_mutex_unlock(&mutex);
    return err;
}

static void unsubscribe_locked(struct stream *stream, enum subscription kind)
{
    struct mailbox *mailbox = stream->subscribers[kind];
    if (!mailbox)
        return;
    stream->subscribers[kind] = NULL;
    mailbox->streams--;
    release_mailbox_locked(mailbox);
}

aclError callbacks_unsubscribe(struct stream *stream, uint64_t thread, enum subscription kind)
{
    pthread_mutex_lock(&mutex);
    aclError err = check_no_host_function(stream);
    if (!err && !stream->subscribers[kind])
        err = fail(ACL_ERROR_RT_STREAM_SUBSCRIBE, "stream %d is not subscribed", stream->id);
    if (!err && stream->subscribers[kind]->thread != thread)
        err = fail(ACL_ERROR_RT_THREAD_SUBSCRIBE, "stream %d is subscribed to another thread",
                   stream->id);
    if (!err)
        unsubscribe_locked(stream, kind);
    pthread_mutex_unlock(&mutex);
    return err;
}

static void forget_stream(struct stream *stream)
{
    pthread_mutex_lock(&mutex);
    unsubscribe_locked(stream, SUBSCRIBE_REPORTS);
    unsubscribe_locked(stream, SUBSCRIBE_HOST_FUNCTIONS);
    pthread_mutex_unlock(&mutex);
}

aclError callback_launch(struct stream *stream, aclrtCallback function, void *argument, bool blocks)
{
    struct callback_task task = {.function = function, .argument = argument, .blocks = blocks};
    pthread_mutex_lock(&mutex);
    struct mailbox *mailbox = stream->subscribers[SUBSCRIBE_REPORTS];
    if (!mailbox)
        mailbox = stream->subscribers[SUBSCRIBE_HOST_FUNCTIONS];
    aclError err = check_no_host_function(stream);
    if (!err && !mailbox)
        err = fail(ACL_ERROR_RT_STREAM_NO_CB_REG,
                   "no thread serves stream %d; call aclrtSubscribeReport first", stream->id);
    return submit_and_unlock(stream, mailbox, err, &task);
}

static bool nobody_is_late(void *gives_up)
{
    bool any_is_late = false;
    pthread_mutex_lock(&mutex);
    list_for_each (struct mailbox, mailbox, &subscribers, link) {
        bool is_late = mailbox->due_count && !mailbox->attendants && !mailbox->given_up_on &&
                       mailbox->thread != (uint64_t)pthread_self();
        mailbox->given_up_on |= is_late && *(bool *)gives_up;
        any_is_late |= is_late;
    }
    pthread_mutex_unlock(&mutex);
    return !any_is_late;
}

/*
 * After a wait, programs tell their threads to stop. One that has callbacks due gets a bounded time
 * to enter callbacks_process, unless it has outlasted that before.
 */
static void let_threads_arrive(void)
{
    if (likely(!load_relaxed(&subscriber_count)) || holdback_is_on())
        return;
    if (!wait_grace(nobody_is_late, &(bool){false}, GRACE_PERIOD))
        nobody_is_late(&(bool){true});
}

struct report_wait {
    struct wait wait;
    struct mailbox *mailbox;
};

static bool has_news(struct wait *wait, bool will_sleep)
{
    (void)will_sleep;
    const struct mailbox *mailbox = container_of(wait, struct report_wait, wait)->mailbox;
    return mailbox->due_count || mailbox->users == 1;
}

static void describe_report_wait(const struct wait *wait, char *text, size_t size)
{
    (void)wait;
    snprintf(text, size, "a callback to become due");
}

static aclError refuse_unsubscribed(void)
{
    return fail(ACL_ERROR_RT_THREAD_SUBSCRIBE,
                "no stream is subscribed to this thread; its id is the value of pthread_self()");
}

aclError callbacks_process(uint64_t timeout)
{
    pthread_mutex_lock(&mutex);
    struct mailbox *mailbox = find_subscriber_locked((uint64_t)pthread_self());
    if (mailbox) {
        mailbox->users++;
        mailbox->attendants++;
    }
    pthread_mutex_unlock(&mutex);
    if (!mailbox)
        return refuse_unsubscribed();

    struct report_wait wait = {
        {has_news, describe_report_wait, .timeout = timeout, .patient = true, .for_host = true},
        mailbox};
    enum wait_result result = wait_for(&wait.wait);

    pthread_mutex_lock(&mutex);
    bool any = mailbox->due_count;
    run_due_locked(mailbox);
    mailbox->attendants--;
    release_mailbox_locked(mailbox);
    pthread_mutex_unlock(&mutex);
    if (any)
        return ACL_SUCCESS;
    if (result == WAIT_HUNG)
        return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    if (result == WAIT_OVER && timeout == FOREVER)
        return refuse_unsubscribed();
    return fail(ACL_ERROR_RT_REPORT_TIMEOUT, "no callback became due in time");
}

/* A context's own thread. */

static void host_function_main(void *argument)
{
    struct mailbox *mailbox = argument;
    struct context *context = mailbox->context;
    context_bind(context);
    object_release(&context->object);

    pthread_mutex_lock(&mutex);
    for (;;) {
        run_due_locked(mailbox);
        set_busy_locked(mailbox, false);
        if (mailbox->closing)
            break;
        pthread_cond_wait(&mailbox->posted, &mutex);
    }
    release_mailbox_locked(mailbox);
    pthread_mutex_unlock(&mutex);
}

static aclError start_host_function_thread_locked(struct context *context)
{
    if (context->closing)
        return fail(ACL_ERROR_RT_CONTEXT_NULL, "another thread is destroying the current context");
    struct mailbox *mailbox = create_mailbox();
    if (!mailbox)
        return fail_no_memory();
    mailbox->context = context;
    mailbox->users = 1;
    object_retain(&context->object);
    int error = thread_spawn_with_record("belay-hostfunc", host_function_main, mailbox);
    if (error) {
        object_release(&context->object);
        free(mailbox);
        return fail(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL,
                    "cannot start a thread for host functions: %s", spawn_explain(error));
    }
    context->host_functions = mailbox;
    return ACL_SUCCESS;
}

aclError host_function_launch(struct stream *stream, aclrtHostFunc function, void *argument)
{
    struct callback_task task = {.function = function, .argument = argument, .blocks = true};
    struct context *context = stream->context;
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    struct mailbox *subscriber = stream->subscribers[SUBSCRIBE_HOST_FUNCTIONS];
    if (!subscriber && stream->subscribers[SUBSCRIBE_REPORTS])
        err =
            fail(ACL_ERROR_RT_STREAM_SUBSCRIBE,
                 "stream %d is subscribed to a thread; use aclrtLaunchCallback on it", stream->id);
    if (err || subscriber)
        return submit_and_unlock(stream, subscriber, err, &task);
    if (!context->host_functions)
        err = start_host_function_thread_locked(context);
    stream->had_host_function |= !err;
    return submit_and_unlock(stream, context->host_functions, err, &task);
}

static void forget_context(struct context *context)
{
    pthread_mutex_lock(&mutex);
    if (context->host_functions) {
        context->host_functions->closing = true;
        pthread_cond_signal(&context->host_functions->posted);
    }
    context->host_functions = NULL;
    pthread_mutex_unlock(&mutex);
}

const struct extension callback_extension = {
    .wait_ended = let_threads_arrive,
    .close_stream = forget_stream,
    .close_context = forget_context,
    .is_working = are_being_served,
    .busy_threads = busy_host_function_threads,
};
