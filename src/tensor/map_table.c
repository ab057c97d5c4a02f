#include "tensor/map_table.h"

#include <string.h>

#ifdef __x86_64__

#include <emmintrin.h>

/* Loads set the pace, so one brings four indices. AVX2's gather is slower. */
#define LOOK_UP_FOUR(values, lane, four)                                                           \
    values = _mm_insert_epi16(values, (short)table[(uint16_t)(four)], lane);                       \
    values = _mm_insert_epi16(values, (short)table[(uint32_t)(four) >> 16], (lane) + 1);           \
    values = _mm_insert_epi16(values, (short)table[(uint16_t)((four) >> 32)], (lane) + 2);         \
    values = _mm_insert_epi16(values, (short)table[(four) >> 48], (lane) + 3)

static inline void look_up_line(__m128i_u *out, const uint16_t *x, const uint16_t *table,
                                bool streams)
{
    fetch_ahead(x, CACHE_LINE);
#pragma GCC unroll 4
    for (size_t part = 0; part < CACHE_LINE / sizeof(*out); part++) {
        uint64_t low, high;
        memcpy(&low, x + 8 * part, sizeof(low));
        memcpy(&high, x + 8 * part + 4, sizeof(high));
        __m128i values = _mm_setzero_si128();
        LOOK_UP_FOUR(values, 0, low);
        LOOK_UP_FOUR(values, 4, high);
        if (streams)
            _mm_stream_si128((__m128i *)out + part, values);
        else
            _mm_storeu_si128(out + part, values);
    }
}

#endif

void table_look_up(void *out, const struct map_input *in, int64_t count, bool streams)
{
    (void)streams;
    const uint16_t *x = in[0].array, *table = in[1].array;
    uint16_t *results = out;
    int64_t at = 0;
#ifdef __x86_64__
    for (const int64_t line = CACHE_LINE / sizeof(*x); at + line <= count; at += line)
        look_up_line((__m128i_u *)(results + at), x + at, table, streams);
#endif
    for (; at < count; at++)
        results[at] = table[x[at]];
}
