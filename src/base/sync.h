/* Spinlocks, futexes and threads. A lock that is held across anything slow is a pthread mutex. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

#define load_relaxed(object) atomic_load_explicit((object), memory_order_relaxed)
#define load_acquire(object) atomic_load_explicit((object), memory_order_acquire)
#define store_relaxed(object, value) atomic_store_explicit((object), (value), memory_order_relaxed)
#define store_release(object, value) atomic_store_explicit((object), (value), memory_order_release)

/* For a few instructions that never block. Zero is unlocked. */
struct spinlock {
    atomic_bool held;
};

void spin_lock_contended(struct spinlock *lock);

static inline void spin_lock(struct spinlock *lock)
{
    if (unlikely(atomic_exchange(&lock->held, true)))
        spin_lock_contended(lock);
}

static inline void spin_unlock(struct spinlock *lock)
{
    store_release(&lock->held, false);
}

/* Sleeps while `*word` is `expected`, until woken or until `deadline`. May return early. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void futex_wake_one(_Atomic uint32_t *word);
void futex_wake_all(_Atomic uint32_t *word);
/* For a word in memory that processes share. This one wakes all. */
void futex_wait_shared(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void futex_wake_shared(_Atomic uint32_t *word);

/*
 * Starts a detached thread that leaves asynchronous signals to the program's own threads.
 * Returns an errno value.
 */
int spawn_thread(const char *name, void (*run)(void *), void *argument);
const char *spawn_explain(int error);
