/*
 * The compiler driver includes this, and has the compiler instrument the loads and stores of
 * device code as it would for a sanitizer. The lines below send those calls to the runtime
 * instead. They rename references in this object only, so a real sanitizer elsewhere in the program
 * is left alone.
 */
#ifndef BELAY_RAW_ACCESSES_H
#define BELAY_RAW_ACCESSES_H

#define BELAY_ROUTE(from, to) __asm__(".set " #from ", belay_raw_" #to);

#ifdef __clang__
#define BELAY_ROUTE_SIZE(size)                                                                     \
    BELAY_ROUTE(__asan_load##size##_noabort, read_##size)                                          \
    BELAY_ROUTE(__asan_store##size##_noabort, write_##size)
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
    BELAY_ROUTE(__tsan_read##size, read_##size)                                                    \
    BELAY_ROUTE(__tsan_write##size, write_##size)                                                  \
    BELAY_ROUTE(__tsan_unaligned_read##size, read_##size)                                          \
    BELAY_ROUTE(__tsan_unaligned_write##size, write_##size)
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
#undef BELAY_ROUTE

#endif
