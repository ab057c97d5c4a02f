/* Passes the order of streams on to the program's ThreadSanitizer. */
#include "check/order/user_tsan.h"

#include "base/user_tsan.h"
#include "core/process/hooks.h"
#include "core/stream/stream.h"

/* A stream has two keys, so that threads which merely queue on it are not ordered by that. */

static void task_created(struct stream *stream, struct task *task)
{
    (void)task;
    user_tsan_release(&stream->submitted);
}

static void task_began(struct stream *stream, struct task *task)
{
    (void)task;
    user_tsan_acquire(&stream->submitted);
    user_tsan_acquire(&stream->completed);
}

static void task_ended(struct stream *stream, struct task *task, aclError result)
{
    (void)task, (void)result;
    user_tsan_release(&stream->completed);
}

static void synchronized(struct stream *stream, uint64_t count)
{
    (void)count;
    user_tsan_acquire(&stream->completed);
}

/* A parked task may go on on another thread, which must first catch up with its stream. */
static void release(const void *key)
{
    if (this_thread->running)
        user_tsan_acquire(&this_thread->running->completed);
    user_tsan_release(key);
}

static void released(void **note)
{
    release(note);
}

static void acquired(void **note)
{
    user_tsan_acquire(note);
}

static void signal_changed(void **note, uint64_t value, bool accumulates)
{
    (void)value, (void)accumulates;
    release(note);
}

static void signal_passed(void **note, const struct signal_test *test)
{
    (void)test;
    user_tsan_acquire(note);
}

static void word_changed(const void *address, uint64_t from, uint64_t to)
{
    (void)from, (void)to;
    release(address);
}

static void word_passed(const void *address, const struct signal_test *test)
{
    (void)test;
    user_tsan_acquire(address);
}

void user_tsan_start(void)
{
    static const struct observer observer = {
        .task_created = task_created,
        .task_began = task_began,
        .task_ended = task_ended,
        .synchronized = synchronized,
        .released = released,
        .acquired = acquired,
        .signal_changed = signal_changed,
        .signal_passed = signal_passed,
        .word_changed = word_changed,
        .word_passed = word_passed,
    };
    if (user_tsan_present())
        observer_add(&observer);
}
