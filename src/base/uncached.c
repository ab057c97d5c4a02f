#include "base/uncached.h"

#include <string.h>

#include "base/compiler.h"

#ifdef __x86_64__

#include <emmintrin.h>

enum {
    STEP = 4 * CACHE_LINE,
    READ_AHEAD = 4 * STEP
};

static void stream_step(char *out, const char *in)
{
    for (size_t at = 0; at < STEP; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)in + READ_AHEAD + at));
    for (size_t at = 0; at < STEP; at += sizeof(__m128i))
        _mm_stream_si128((void *)(out + at), _mm_loadu_si128((const void *)(in + at)));
}

/* Two halves advance together, which keeps more of the memory's banks busy. */
void begin_uncached_copy(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    size_t head = MIN(-(uintptr_t)out % CACHE_LINE, size);
    size_t half = (size - head) / 2 / STEP * STEP, tail = head + 2 * half;
    memcpy(out, in, head);
    for (size_t at = head; at < head + half; at += STEP) {
        stream_step(out + at, in + at);
        stream_step(out + at + half, in + at + half);
    }
    memcpy(out + tail, in + tail, size - tail);
}

void finish_uncached_copies(void)
{
    _mm_sfence();
}

#else

/* Arm's cores notice such a run of writes by themselves. */
void begin_uncached_copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

void finish_uncached_copies(void) {}

#endif

void copy_uncached(void *to, const void *from, size_t size)
{
    begin_uncached_copy(to, from, size);
    finish_uncached_copies();
}
