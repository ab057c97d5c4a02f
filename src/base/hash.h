/* FNV-1a, which spots accidents and is no defence against design. Stored files depend on it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t state, const void *data, size_t size)
{
    for (const unsigned char *byte = data; size > 0; size--)
        state = (state ^ *byte++) * 0x100000001b3;
    return state;
}
