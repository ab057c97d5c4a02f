#include "core/sync/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/user_tsan.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"

/* A parked wait. Stores that nobody announces, such as a running kernel's, are found by polling. */
struct watcher {
    struct list link;
    struct value_task wait;
    int device;
    atomic_bool has_passed;
    struct waitlist waiters;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list watchers = LIST_INIT(watchers);

/* Hardware does not check the alignment, so a word that lacks it is copied instead. */
static bool is_aligned(const void *word)
{
    return (uintptr_t)word % sizeof(uint64_t) == 0;
}

/* The word is meant to be stored to meanwhile, by copies and kernels that use no atomics. */
static NO_TSAN uint64_t load_word(const void *word)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    return *(const volatile unaligned_word *)word;
}

/* What was stored before the word must be seen after it. TSan is shown the order, not the load. */
static NO_TSAN void acquire_word(void *word)
{
    if (is_aligned(word))
        (void)atomic_load((const _Atomic uint64_t *)word);
    if (tsan_is_loaded())
        __tsan_acquire(word);
}

static aclError run_write(struct task *header, struct stream *stream)
{
    const struct value_task *task = (struct value_task *)header;
    void *word;
    aclError err = operand_view(stream, task->address, sizeof(uint64_t), ACCESS_WRITE, &word);
    if (err)
        return err;
    observe(word_changed, task->address, load_word(word), task->value);
    if (is_aligned(word))
        atomic_store((_Atomic uint64_t *)word, task->value);
    else
        memcpy(word, &task->value, sizeof(task->value));
    return ACL_SUCCESS;
}

static bool passes(const void *wait, uint64_t word)
{
    const struct value_task *task = wait;
    switch (task->test) {
    case ACL_STREAM_WAIT_VALUE_GEQ: return (int64_t)(word - task->value) >= 0;
    case ACL_STREAM_WAIT_VALUE_EQ: return word == task->value;
    case ACL_STREAM_WAIT_VALUE_AND: return word & task->value;
    default: return ~(word | task->value);
    }
}

static bool passes_now(const struct watcher *watcher)
{
    const void *address = watcher->wait.address;
    struct region_text why;
    return !region_check(watcher->device, address, sizeof(uint64_t), REGION_BY_TASK | REGION_READ,
                         &why) &&
           passes(&watcher->wait, load_word(region_device_view(region_find(address), address)));
}

/* Hardware watches the word, so a wait passes on a value that the very next task overwrites. */
static void look_at_words(void)
{
    pthread_mutex_lock(&mutex);
    list_for_each (struct watcher, watcher, &watchers, link) {
        if (!watcher->has_passed && passes_now(watcher)) {
            watcher->has_passed = true;
            waitlist_wake(&watcher->waiters);
        }
    }
    pthread_mutex_unlock(&mutex);
}

static struct watcher *start_watching(const struct value_task *wait, const struct stream *stream)
{
    struct watcher *watcher = calloc(1, sizeof(*watcher));
    if (!watcher)
        return NULL;
    watcher->wait = *wait;
    watcher->device = stream->device->id;
    pthread_mutex_lock(&mutex);
    list_append(&watchers, &watcher->link);
    store_watchers.look = look_at_words;
    store_watchers.count++;
    pthread_mutex_unlock(&mutex);
    return watcher;
}

static void stop_watching(struct task *task, struct stream *stream)
{
    (void)task;
    struct watcher *watcher = stream->scratch;
    if (!watcher)
        return;
    stream_end_parking(stream);
    pthread_mutex_lock(&mutex);
    list_remove(&watcher->link);
    store_watchers.count--;
    pthread_mutex_unlock(&mutex);
    free(watcher);
    stream->scratch = NULL;
}

static aclError run_wait(struct task *header, struct stream *stream)
{
    const struct value_task *task = (struct value_task *)header;
    struct watcher *watcher = stream->scratch;
    void *word;
    aclError err = operand_view(stream, task->address, sizeof(uint64_t), ACCESS_READ, &word);
    bool is_shared =
        !err && region_find(task->address)->flags & (REGION_IMPORTED | REGION_EXPORTED);
    if (!err && !(watcher && watcher->has_passed) && !passes(task, load_word(word))) {
        if (!watcher && !(stream->scratch = watcher = start_watching(task, stream)))
            return task_fail(stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory");
        return stream_park(stream, &watcher->waiters, FOREVER,
                           PARK_POLLED | (is_shared ? PARK_EXTERNAL : 0));
    }
    stop_watching(header, stream);
    if (err)
        return err;
    acquire_word(word);
    observe(word_passed, task->address, &(struct signal_test){passes, task});
    if (is_shared)
        observe(heard_from_outside, stream);
    return ACL_SUCCESS;
}

static void describe_obstacle(const struct task *header, char *text, size_t size)
{
    static const char *const tests[] = {"reach", "equal", "share a set bit with",
                                        "share a clear bit with"};
    const struct value_task *task = (const struct value_task *)header;
    snprintf(text, size, "which needs the word at %p to %s %#llx", task->address, tests[task->test],
             (unsigned long long)task->value);
}

const struct task_type value_write_task = {
    .name = "MEM_WRITE_VALUE",
    .size = sizeof(struct value_task),
    .model_type = ACL_MODEL_RI_TASK_VALUE_WRITE,
    .run = run_write,
};

const struct task_type value_wait_task = {
    .name = "MEM_WAIT_VALUE",
    .is_gate = true,
    .size = sizeof(struct value_task),
    .model_type = ACL_MODEL_RI_TASK_VALUE_WAIT,
    .run = run_wait,
    .cancel = stop_watching,
    .describe_obstacle = describe_obstacle,
};
