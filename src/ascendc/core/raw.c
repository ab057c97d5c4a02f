/* Where belay/raw_accesses.h sends the calls of instrumented code, which may be host code. */
#include <string.h>

#include "ascendc/core/access.h"
#include "belay/launch_abi.h"

BELAY_EXPORT void belay_raw_judge(const void *address, size_t size, bool writes, const void *pc)
{
    raw_access(address, size, writes ? BELAY_WRITE : BELAY_READ, pc);
}

#define NOTE(address, size, access)                                                                \
    (belay_raw_is_cleared((address), (size), BELAY_WRITE & (access))                               \
         ? (void)0                                                                                 \
         : raw_access((address), (size), (access), __builtin_return_address(0)))

BELAY_EXPORT void belay_raw_read(const void *address, size_t size)
{
    NOTE(address, size, BELAY_READ);
}

BELAY_EXPORT void belay_raw_write(const void *address, size_t size)
{
    NOTE(address, size, BELAY_WRITE);
}

#define DEFINE_SIZE(size)                                                                          \
    BELAY_EXPORT void belay_raw_read_##size(const void *address)                                   \
    {                                                                                              \
        NOTE(address, size, BELAY_READ);                                                           \
    }                                                                                              \
    BELAY_EXPORT void belay_raw_write_##size(const void *address)                                  \
    {                                                                                              \
        NOTE(address, size, BELAY_WRITE);                                                          \
    }
DEFINE_SIZE(1)
DEFINE_SIZE(2)
DEFINE_SIZE(4)
DEFINE_SIZE(8)
DEFINE_SIZE(16)

BELAY_EXPORT void *belay_raw_copy(void *to, const void *from, size_t size)
{
    NOTE(from, size, BELAY_READ);
    NOTE(to, size, BELAY_WRITE);
    return memmove(to, from, size);
}

BELAY_EXPORT void *belay_raw_fill(void *to, int byte, size_t size)
{
    NOTE(to, size, BELAY_WRITE);
    return memset(to, byte, size);
}

BELAY_EXPORT void belay_raw_ignore(void) {}

/*
 * g++ turns atomic operations into calls too, so they have to be carried out here. The strongest
 * order serves for any that was asked for.
 */

BELAY_EXPORT void belay_raw_fence(void)
{
    /* TSan, with which this library may be built, does not support real fences. */
    static _Atomic int word;
    atomic_fetch_add(&word, 1);
}

#define DEFINE_UPDATE(bits, name)                                                                  \
    BELAY_EXPORT uint##bits##_t belay_raw_##name##_##bits(_Atomic uint##bits##_t *target,          \
                                                          uint##bits##_t value)                    \
    {                                                                                              \
        NOTE(target, sizeof value, BELAY_WRITE | ACCESS_IS_ATOMIC);                                \
        return atomic_##name(target, value);                                                       \
    }

#define DEFINE_ATOMICS(bits)                                                                       \
    DEFINE_UPDATE(bits, exchange)                                                                  \
    DEFINE_UPDATE(bits, fetch_add)                                                                 \
    DEFINE_UPDATE(bits, fetch_sub)                                                                 \
    DEFINE_UPDATE(bits, fetch_and)                                                                 \
    DEFINE_UPDATE(bits, fetch_or)                                                                  \
    DEFINE_UPDATE(bits, fetch_xor)                                                                 \
    BELAY_EXPORT uint##bits##_t belay_raw_load_##bits(_Atomic uint##bits##_t *target)              \
    {                                                                                              \
        NOTE(target, sizeof *target, BELAY_UNKNOWN_USE);                                           \
        return *target;                                                                            \
    }                                                                                              \
    BELAY_EXPORT bool belay_raw_compare_exchange_##bits(                                           \
        _Atomic uint##bits##_t *target, uint##bits##_t *expected, uint##bits##_t value)            \
    {                                                                                              \
        NOTE(target, sizeof value, BELAY_WRITE | ACCESS_IS_ATOMIC);                                \
        return atomic_compare_exchange_strong(target, expected, value);                            \
    }
DEFINE_ATOMICS(8)
DEFINE_ATOMICS(16)
DEFINE_ATOMICS(32)
DEFINE_ATOMICS(64)
