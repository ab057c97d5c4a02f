/* Philox4x32-10, the counter-based generator of Salmon and others (SC 2011). */
#pragma once

#include <stdint.h>
#include <string.h>

/* Start with `key` and `counter` set and the rest zero. Each block of four words adds 1 to it. */
struct philox {
    uint64_t key;
    uint32_t counter[4];
    uint32_t block[4];
    unsigned unused; /* words of `block` */
};

struct philox_block {
    uint32_t a, b, c, d;
};

/* The four random words that belong to a counter. A loop over counters can be vectorised. */
static inline struct philox_block philox_at(uint64_t key, struct philox_block x)
{
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
#pragma GCC unroll 10
    for (int round = 0; round < 10; round++) {
        const uint64_t low = UINT64_C(0xd2511f53) * x.a, high = UINT64_C(0xcd9e8d57) * x.c;
        x = (struct philox_block){(uint32_t)(high >> 32) ^ x.b ^ key_low, (uint32_t)high,
                                  (uint32_t)(low >> 32) ^ x.d ^ key_high, (uint32_t)low};
        key_low += 0x9e3779b9;
        key_high += 0xbb67ae85;
    }
    return x;
}

static inline void philox_refill(struct philox *state)
{
    struct philox_block block;
    memcpy(&block, state->counter, sizeof(block));
    block = philox_at(state->key, block);
    memcpy(state->block, &block, sizeof(block));
    for (int i = 0; i < 4 && ++state->counter[i] == 0; i++)
        continue;
    state->unused = 4;
}

static inline uint32_t philox_next(struct philox *state)
{
    if (!state->unused)
        philox_refill(state);
    return state->block[4 - state->unused--];
}
