#include "core/sync/value.h"

#include <stdio.h>
#include <string.h>

#include "base/user_tsan.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"

/* A value write wakes the waits on its word at once. Other stores are found by polling. */
static struct waitlist *watchers_of(const void *address)
{
    static struct waitlist watchers[251];
    return &watchers[(uintptr_t)address % countof(watchers)];
}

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
    waitlist_wake(watchers_of(task->address));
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

static aclError run_wait(struct task *header, struct stream *stream)
{
    const struct value_task *task = (struct value_task *)header;
    void *word;
    aclError err = operand_view(stream, task->address, sizeof(uint64_t), ACCESS_READ, &word);
    if (err)
        return err;

    bool is_shared = region_find(task->address)->flags & (REGION_IMPORTED | REGION_EXPORTED);
    if (!passes(task, load_word(word))) {
        return stream_park(stream, watchers_of(task->address), FOREVER,
                           PARK_POLLED | (is_shared ? PARK_EXTERNAL : 0));
    }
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
    .describe_obstacle = describe_obstacle,
};
