/*
 * The compiler driver includes this, and has the compiler instrument the loads and stores of
 * device code as it would for a sanitizer. The lines below send those calls to the runtime
 * instead. They rename references in this object only, so a real sanitizer elsewhere in the program
 * is left alone.
 */
#ifndef BELAY_RAW_ACCESSES_H
#define BELAY_RAW_ACCESSES_H

#define BELAY_ROUTE(from, to) __asm__(".set " #from ", belay_raw_" #to);

/* A call into another library costs several times the check, so optimised code has its own copy. */
#ifdef __OPTIMIZE__
#include "raw_windows.h"

/* A file with no device code need not be linked with the runtime. */
#pragma weak belay_raw_windows
#pragma weak belay_raw_judge

#define BELAY_DEFINE_CHECK(use, size, writes)                                                      \
    static void belay_near_##use##size(const void *) __asm__("belay_raw_near_" #use "_" #size);    \
    __attribute__((used, aligned(64))) static void belay_near_##use##size(const void *address)     \
    {                                                                                              \
        if (__builtin_expect(!belay_raw_is_cleared(address, size, writes), 0))                     \
            belay_raw_judge(address, size, writes, __builtin_return_address(0));                   \
    }
#define BELAY_ROUTE_CHECK(from, to) BELAY_ROUTE(from, near_##to)
#else
#define BELAY_DEFINE_CHECK(use, size, writes)
#define BELAY_ROUTE_CHECK BELAY_ROUTE
#endif

#ifdef __clang__
#define BELAY_ROUTE_SIZE(size)                                                                     \
    BELAY_DEFINE_CHECK(read, size, false)                                                          \
    BELAY_DEFINE_CHECK(write, size, true)                                                          \
    BELAY_ROUTE_CHECK(__asan_load##size##_noabort, read_##size)                                    \
    BELAY_ROUTE_CHECK(__asan_store##size##_noabort, write_##size)
BELAY_ROUTE(__asan_loadN_noabort, read)
BELAY_ROUTE(__asan_storeN_noabort, write)
BELAY_ROUTE(__asan_handle_no_return, ignore)
#if __clang_major__ >= 15
BELAY_ROUTE(__asan_memcpy, copy)
BELAY_ROUTE(__asan_memmove, copy)
BELAY_ROUTE(__asan_memset, fill)
#else
BELAY_ROUTE(memcpy, copy)
BELAY_ROUTE(memmove, copy)
BELAY_ROUTE(memset, fill)
#endif
#else
#define BELAY_ROUTE_SIZE(size)                                                                     \
    BELAY_DEFINE_CHECK(read, size, false)                                                          \
    BELAY_DEFINE_CHECK(write, size, true)                                                          \
    BELAY_ROUTE_CHECK(__tsan_read##size, read_##size)                                              \
    BELAY_ROUTE_CHECK(__tsan_write##size, write_##size)                                            \
    BELAY_ROUTE_CHECK(__tsan_unaligned_read##size, read_##size)                                    \
    BELAY_ROUTE_CHECK(__tsan_unaligned_write##size, write_##size)
BELAY_ROUTE(__tsan_read_range, read)
BELAY_ROUTE(__tsan_write_range, write)
BELAY_ROUTE(__tsan_init, ignore)
BELAY_ROUTE(__tsan_func_entry, ignore)
BELAY_ROUTE(__tsan_func_exit, ignore)
BELAY_ROUTE(__tsan_vptr_read, ignore)
BELAY_ROUTE(__tsan_vptr_update, ignore)
BELAY_ROUTE(__tsan_atomic_signal_fence, ignore)
BELAY_ROUTE(__tsan_atomic_thread_fence, fence)

#define BELAY_ROUTE_ATOMIC(bits, name) BELAY_ROUTE(__tsan_atomic##bits##_##name, name##_##bits)
#define BELAY_ROUTE_ATOMICS(bits)                                                                  \
    BELAY_ROUTE_ATOMIC(bits, load)                                                                 \
    BELAY_ROUTE_ATOMIC(bits, exchange)                                                             \
    BELAY_ROUTE_ATOMIC(bits, fetch_add)                                                            \
    BELAY_ROUTE_ATOMIC(bits, fetch_sub)                                                            \
    BELAY_ROUTE_ATOMIC(bits, fetch_and)                                                            \
    BELAY_ROUTE_ATOMIC(bits, fetch_or)                                                             \
    BELAY_ROUTE_ATOMIC(bits, fetch_xor)                                                            \
    BELAY_ROUTE(__tsan_atomic##bits##_store, exchange_##bits)                                      \
    BELAY_ROUTE(__tsan_atomic##bits##_compare_exchange_weak, compare_exchange_##bits)              \
    BELAY_ROUTE(__tsan_atomic##bits##_compare_exchange_strong, compare_exchange_##bits)
BELAY_ROUTE_ATOMICS(8)
BELAY_ROUTE_ATOMICS(16)
BELAY_ROUTE_ATOMICS(32)
BELAY_ROUTE_ATOMICS(64)
#undef BELAY_ROUTE_ATOMICS
#undef BELAY_ROUTE_ATOMIC
#endif

BELAY_ROUTE_SIZE(1)
BELAY_ROUTE_SIZE(2)
BELAY_ROUTE_SIZE(4)
BELAY_ROUTE_SIZE(8)
BELAY_ROUTE_SIZE(16)

#undef BELAY_ROUTE_SIZE
#undef BELAY_ROUTE_CHECK
#undef BELAY_DEFINE_CHECK
#undef BELAY_ROUTE

#endif
