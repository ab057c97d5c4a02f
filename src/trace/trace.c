#include "trace/trace.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory/region.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "trace/summary.h"

/* Where a record, a notify or the like last signalled, for the arrows to whoever waited. */
struct signal {
    void **carrier;
    struct moment moment;
};

static pthread_mutex_t signals_mutex = PTHREAD_MUTEX_INITIALIZER;
static void *signals; /* a tsearch tree */
static trace_listener *_Atomic kernel_listener;
static _Atomic int64_t allocated[OPTIONS_MAX_DEVICES]; /* bytes, as the program asked for them */

/* What the call in progress has touched itself, as a blocking copy does. */
static _Thread_local struct traffic call_traffic;

struct moment trace_now(void)
{
    const struct stream *stream = this_thread->running;
    struct track track = stream ? (struct track){stream->device->id, (uint32_t)stream->id}
                                : (struct track){TRACK_HOST, this_thread->id};
    return (struct moment){track, clock_now()};
}

static void finish_slice(struct slice *slice, struct traffic *traffic, const struct moment *cause)
{
    slice->duration = MAX(clock_now(), slice->start.time + 1) - slice->start.time;
    slice->bytes_read = atomic_exchange(&traffic->read, 0);
    slice->bytes_written = atomic_exchange(&traffic->written, 0);
    timeline_slice(slice, cause);
    summary_add(slice);
}

static void call_began(const struct call *call)
{
    (void)call;
    this_thread->call->trace_began = clock_now();
}

static void call_ended(const struct call *call, aclError result)
{
    if (!call->trace_began) /* it began as this observer was being added */
        return;
    struct slice slice = {
        .start = {{TRACK_HOST, this_thread->id}, call->trace_began},
        .category = "call",
        .name = call->info->name,
        .result = result,
    };
    finish_slice(&slice, &call_traffic, NULL);
}

/* A stored task runs many times, long after its call, so it gets no arrow from there. */
static void task_created(struct stream *stream, struct task *task)
{
    task->trace_note = stream->mode == STREAM_QUEUES ? clock_now() : 0;
}

static void task_began(struct stream *stream, struct task *task)
{
    (void)task;
    if (!stream->trace_began)
        stream->trace_began = clock_now();
}

static void task_ended(struct stream *stream, struct task *task, aclError result)
{
    if (!stream->trace_began)
        return;
    char phrase[256];
    struct slice slice = {
        .start = {{stream->device->id, (uint32_t)stream->id}, stream->trace_began},
        .category = "task",
        .name = task->call ? task->call : task->type->name,
        .detail = task_describe(task, phrase, sizeof(phrase)),
        .task_id = task->id,
        .result = result,
    };
    bool is_operator = strncmp(slice.name, "aclnn", strlen("aclnn")) == 0;
    bool is_kernel = task->type->model_type == ACL_MODEL_RI_TASK_KERNEL;
    if (is_operator) {
        slice.category = "operator";
    } else if (is_kernel) {
        slice.category = "kernel";
        slice.detail = slice.name;
        slice.name = phrase;
    }
    struct moment queued = {{TRACK_HOST, task->thread_id}, task->trace_note};
    finish_slice(&slice, &stream->traffic, queued.time ? &queued : NULL);
    stream->trace_began = 0;

    trace_listener *listener = kernel_listener;
    if (listener && (is_operator || is_kernel))
        listener(stream, task, &slice);
}

static void accessed(const struct access *access)
{
    uint64_t bytes = access->flags & ACCESS_UNSEEN ? 0 : access->size;
    for (unsigned i = 0; i < access->rank; i++)
        bytes *= access->dimensions[i].count;
    struct stream *stream = this_thread ? this_thread->running : NULL;
    struct traffic *traffic = stream ? &stream->traffic : &call_traffic;
    atomic_fetch_add_explicit(access->flags & ACCESS_WRITE ? &traffic->written : &traffic->read,
                              bytes, memory_order_relaxed);
}

static void count_region(const struct region *region, int64_t sign)
{
    if (region->kind != REGION_DEVICE || region->flags & REGION_IMPORTED)
        return;
    int64_t change = sign * (int64_t)region->requested;
    int64_t total = atomic_fetch_add(&allocated[region->device], change) + change;
    timeline_memory(region->device, (uint64_t)MAX(total, 0));
}

static void region_created(struct region *region)
{
    count_region(region, 1);
}

static void region_freed(struct region *region)
{
    count_region(region, -1);
}

static void count_earlier_region(struct region *region, void *unused)
{
    (void)unused;
    count_region(region, 1);
}

static int compare_carriers(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct signal *)left)->carrier;
    uintptr_t b = (uintptr_t)((const struct signal *)right)->carrier;
    return (a > b) - (a < b);
}

static struct signal *find_signal_locked(void **carrier)
{
    struct signal **found = tfind(&(struct signal){.carrier = carrier}, &signals, compare_carriers);
    return found ? *found : NULL;
}

/* What `carrier` points at is the checker's, so only its address is used here. */
static void released(void **carrier)
{
    /* An arrow can start only inside a slice. */
    const struct stream *stream = this_thread->running;
    if (!timeline_is_open() || (stream && !stream->trace_began))
        return;
    pthread_mutex_lock(&signals_mutex);
    struct signal *signal = find_signal_locked(carrier);
    if (signal) {
        signal->moment = trace_now();
    } else if ((signal = malloc(sizeof(*signal)))) {
        *signal = (struct signal){carrier, trace_now()};
        if (!tsearch(signal, &signals, compare_carriers))
            free(signal);
    }
    pthread_mutex_unlock(&signals_mutex);
}

static void acquired(void **carrier)
{
    if (!timeline_is_open())
        return;
    pthread_mutex_lock(&signals_mutex);
    const struct signal *signal = find_signal_locked(carrier);
    struct moment from = signal ? signal->moment : (struct moment){0};
    pthread_mutex_unlock(&signals_mutex);
    if (!from.time)
        return;
    /* A stream of a model learns what started it just before its first task begins. */
    struct stream *stream = this_thread->running;
    if (stream && !stream->trace_began)
        stream->trace_began = clock_now();
    timeline_arrow(from, trace_now());
}

/* A reset ends no wait. */
static void signal_changed(void **carrier, uint64_t value, bool accumulates)
{
    if (value || accumulates)
        released(carrier);
}

static void signal_passed(void **carrier, const struct signal_test *test)
{
    (void)test;
    acquired(carrier);
}

static void forgotten(void **carrier)
{
    pthread_mutex_lock(&signals_mutex);
    struct signal *signal = find_signal_locked(carrier);
    if (signal)
        tdelete(signal, &signals, compare_carriers);
    pthread_mutex_unlock(&signals_mutex);
    free(signal);
}

static void add_observer(void)
{
    static const struct observer observer = {
        .call_began = call_began,
        .call_ended = call_ended,
        .region_created = region_created,
        .region_freed = region_freed,
        .task_created = task_created,
        .task_began = task_began,
        .task_ended = task_ended,
        .accessed = accessed,
        .released = released,
        .acquired = acquired,
        .forgotten = forgotten,
        .signal_changed = signal_changed,
        .signal_passed = signal_passed,
        .signal_forgotten = forgotten,
    };
    region_for_each(count_earlier_region, NULL);
    observer_add(&observer);
}

void trace_observe(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_observer);
}

void trace_set_listener(trace_listener *listener)
{
    kernel_listener = listener;
    trace_observe();
}

bool trace_start(char *why, size_t why_size)
{
    const char *path = runtime.options.trace;
    if (path && !timeline_open(TIMELINE_OPTION, path)) {
        int error = errno;
        snprintf(why, why_size, "cannot write the trace %s: %s", path,
                 error == ESPIPE ? "it must be a file, not a pipe or a terminal" : strerror(error));
        /* A wrong path is the user's to mend; a full disk is no reason to fail the program. */
        if (error != ENOSPC && error != EDQUOT && error != EFBIG)
            return false;
        fprintf(stderr, "belay: %s; the program goes on\n", why);
    }
    if (runtime.options.summary)
        summary_start();
    if (path || runtime.options.summary)
        trace_observe();
    return true;
}
