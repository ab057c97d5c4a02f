#include "core/stream/parallel.h"

#include "base/user_tsan.h"
#include "core/process/runtime.h"
#include "core/stream/workers.h"

/* Set in `helpers` by a caller that sleeps until they have left. */
#define CALLER_SLEEPS (UINT32_C(1) << 31)

/* Lives on the caller's stack. Helpers join only while it is listed. */
struct job {
    void (*body)(void *context, size_t index);
    void *context;
    size_t count;
    struct stream *stream;
    atomic_size_t next;
    _Atomic uint32_t helpers;
    unsigned vacancies; /* under the lock */
    struct list link;
};

static struct {
    _Alignas(CACHE_LINE) struct spinlock lock;
    struct list jobs;
    atomic_bool any;
} open = {.jobs = LIST_INIT(open.jobs)};

unsigned parallel_width(void)
{
    return runtime.options.threads;
}

bool parallel_has_work(void)
{
    return open.any;
}

static void close_locked(struct job *job)
{
    list_remove(&job->link);
    store_relaxed(&open.any, !list_is_empty(&open.jobs));
}

static void take_part(struct job *job)
{
    for (size_t index; (index = job->next++) < job->count;)
        job->body(job->context, index);
}

bool parallel_help(void)
{
    if (!parallel_has_work())
        return false;
    spin_lock(&open.lock);
    struct job *job = list_first(struct job, &open.jobs, link);
    if (job) {
        job->helpers++;
        if (--job->vacancies == 0)
            close_locked(job);
    }
    spin_unlock(&open.lock);
    if (!job)
        return false;

    scheduler_worker_occupied();
    this_thread->running = job->stream;
    user_tsan_acquire(&job->next);
    take_part(job);
    user_tsan_release(&job->helpers);
    this_thread->running = NULL;
    scheduler_worker_available();
    /* The job may be gone after the decrement, but a wake-up at a dead address is harmless. */
    if (job->helpers-- == (CALLER_SLEEPS | 1))
        futex_wake_all(&job->helpers);
    return true;
}

static void wait_for_helpers(struct job *job)
{
    for (struct spin spin = {0}; job->helpers && scheduler_spin(&spin);)
        continue;
    for (uint32_t seen;
         (seen = atomic_fetch_or(&job->helpers, CALLER_SLEEPS) | CALLER_SLEEPS) != CALLER_SLEEPS;)
        futex_wait(&job->helpers, seen, FOREVER);
}

void parallel_run(size_t count, void (*body)(void *context, size_t index), void *context)
{
    unsigned threads = (unsigned)MIN(count, parallel_width());
    if (threads <= 1) {
        for (size_t index = 0; index < count; index++)
            body(context, index);
        return;
    }

    struct job job = {body, context, count, .vacancies = threads - 1};
    job.stream = this_thread ? this_thread->running : NULL;
    user_tsan_release(&job.next);
    spin_lock(&open.lock);
    list_append(&open.jobs, &job.link);
    open.any = true;
    spin_unlock(&open.lock);
    scheduler_recruit(threads - 1);

    take_part(&job);
    spin_lock(&open.lock);
    close_locked(&job);
    spin_unlock(&open.lock);
    wait_for_helpers(&job);
    user_tsan_acquire(&job.helpers);
}
