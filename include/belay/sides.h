/*
 * A file whose kernels may use a cube core is compiled twice, once for each kind of core, and
 * BELAY_SIDE says which. The driver then joins the two objects: see src/tools/cc/sides.h. A kernel
 * has the same key on both sides, and each side defines one function that is named by it.
 */
#ifndef BELAY_SIDES_H
#define BELAY_SIDES_H

#include "kernel_library.h"

#include <initializer_list>

namespace belay
{

constexpr uint64_t key_of(const char *signature, const char *file)
{
    uint64_t hash = 0;
    for (const char *text : {signature, file})
        for (; *text; text++)
            hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001B3;
    return hash;
}

#ifndef BELAY_SIDE

template <uint64_t Key, void (*Entry)(const void *)>
struct kernel_sides {
    static constexpr auto entry = Entry;
    static constexpr bool uses_vector() { return false; }
#ifdef __DAV_CUBE__
    static constexpr bool uses_cube() { return true; }
#else
    static constexpr bool uses_cube() { return false; }
#endif
};

#else

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-inline"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
/* Friends, because the kernel itself may be static, and these must be seen from the other side. */
template <uint64_t Key>
struct side_key {
    friend void run_on_cube_side(side_key, const void *args);
    friend void run_on_vector_side(side_key, const void *args);
};
#pragma GCC diagnostic pop

/* The driver overwrites this: bit 0 if the kernel has cube instructions, and bit 1 for vector ones.
 */
template <uint64_t Key>
inline volatile uint8_t side_contents = 0xFF;

template <uint64_t Key, void (*Entry)(const void *)>
struct kernel_sides {
#if BELAY_SIDE == 1
    __attribute__((used)) friend void run_on_cube_side(side_key<Key>, const void *args)
#else
    __attribute__((used)) friend void run_on_vector_side(side_key<Key>, const void *args)
#endif
    {
        Entry(args);
    }

    static void entry(const void *args)
    {
        if (belay_core_type == BELAY_CUBE_CORE)
            run_on_cube_side(side_key<Key>{}, args);
        else
            run_on_vector_side(side_key<Key>{}, args);
    }

    static bool uses_cube() { return side_contents<Key> & 1; }
    static bool uses_vector() { return side_contents<Key> & 2; }
};

#endif

} // namespace belay

#endif
