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

static inline void philox_refill(struct philox *state)
{
    uint32_t *word = memcpy(state->block, state->counter, sizeof(state->block));
    uint32_t key[2] = {(uint32_t)state->key, (uint32_t)(state->key >> 32)};
    for (int round = 0; round < 10; round++) {
        uint64_t low = UINT64_C(0xd2511f53) * word[0], high = UINT64_C(0xcd9e8d57) * word[2];
        word[0] = (uint32_t)(high >> 32) ^ word[1] ^ key[0];
        word[1] = (uint32_t)high;
        word[2] = (uint32_t)(low >> 32) ^ word[3] ^ key[1];
        word[3] = (uint32_t)low;
        key[0] += 0x9e3779b9;
        key[1] += 0xbb67ae85;
    }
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
