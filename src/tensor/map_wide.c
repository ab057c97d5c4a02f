#include "tensor/map_wide.h"

#include <string.h>

#ifdef __x86_64__

void wide_finish(map_kernel *kernel, size_t size, void *out, const void *xs, const void *ys,
                 const union number *constants, int64_t count)
{
    const size_t rest = count % WIDE_GROUP * size, done = count * size - rest;
    /* Bytes of 0x3c are an ordinary number in every type, and in every function's domain. */
    float padded[2][WIDE_GROUP];
    memset(padded, 0x3c, sizeof(padded));
    memcpy(padded[0], (const char *)xs + done, rest);
    memcpy(padded[1], (const char *)ys + done, rest);
    kernel(padded[0], padded[0], padded[1], constants, WIDE_GROUP, false);
    memcpy((char *)out + done, padded[0], rest);
}

#endif
