#include "tensor/map_wide.h"

#include <string.h>

#ifdef __x86_64__

void wide_finish(map_kernel *kernel, size_t size, void *out, const struct map_input *in,
                 int input_count, int64_t count)
{
    const size_t rest = count % WIDE_GROUP * size, done = count * size - rest;
    float padded[1 + MAP_MAX_INPUTS][WIDE_GROUP];
    struct map_input group[MAP_MAX_INPUTS];
    for (int i = 0; i < input_count; i++) {
        group[i] = in[i];
        if (in[i].repeats)
            continue;
        /* Bytes of 0x3c are an ordinary number in every type, and in every function's domain. */
        memset(padded[1 + i], 0x3c, sizeof(padded[0]));
        group[i].array = memcpy(padded[1 + i], (const char *)in[i].array + done, rest);
    }
    kernel(padded[0], group, WIDE_GROUP, false);
    memcpy((char *)out + done, padded[0], rest);
}

#endif
