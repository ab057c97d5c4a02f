/*
 * Lets a memory pool tell Belay's checker about the blocks that it carves out of its allocations,
 * so that a block used after its return to the pool, or overrun, is found.
 *
 * The header stands alone and may be copied into a project. It needs no library (before glibc 2.34,
 * -ldl), and its functions do nothing on real CANN or when the checker is off.
 */
#ifndef BELAY_BELAY_H
#define BELAY_BELAY_H

#include <dlfcn.h>
#include <stddef.h>

/* The events of the library's belay_pool_event. Their numbers never change. */
enum belay_pool_event_kind {
    BELAY_POOL_ALLOCATED = 1,
    BELAY_POOL_FREED = 2,
    BELAY_POOL_FREED_ON_STREAM = 3
};

static inline void belay_pool_tell(int event, const void *block, size_t size, void *stream)
{
    typedef void function(int event, const void *block, size_t size, void *stream);
    static function *receiver;
    static int is_looked_up;

    /* A pool has memory to hand out, so the runtime is loaded by now. */
    if (!__atomic_load_n(&is_looked_up, __ATOMIC_ACQUIRE)) {
        void *library = dlopen("libbelay.so", RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            __atomic_store_n(&receiver,
                             __extension__(function *) dlsym(library, "belay_pool_event"),
                             __ATOMIC_RELAXED);
        __atomic_store_n(&is_looked_up, 1, __ATOMIC_RELEASE);
    }
    function *tell = __atomic_load_n(&receiver, __ATOMIC_RELAXED);
    if (tell)
        tell(event, block, size, stream);
    __asm__ __volatile__(""); /* a tail call would drop the pool's own line from reports */
}

/* The pool hands out `block`. `size` counts all that its user may touch, padding included. */
static inline void belay_pool_allocated(const void *block, size_t size)
{
    belay_pool_tell(BELAY_POOL_ALLOCATED, block, size, NULL);
}

/* The block is back, and any stream may be given it next: all work on it must have finished. */
static inline void belay_pool_freed(const void *block)
{
    belay_pool_tell(BELAY_POOL_FREED, block, 0, NULL);
}

/* The block is back, but work that is queued on `stream`, an aclrtStream, may still use it. */
static inline void belay_pool_freed_on_stream(const void *block, void *stream)
{
    belay_pool_tell(BELAY_POOL_FREED_ON_STREAM, block, 0, stream);
}

#endif
