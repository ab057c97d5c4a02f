/*
 * The random numbers of every operator. A key names an endless sequence, any part of which can be
 * made by itself, so no result depends on how the work is shared.
 */
#pragma once

#include "tensor/view.h"

/*
 * PyTorch advances the offset by a few for each call, whatever its size. So the offset is no
 * position: keys that differ in either half give unrelated sequences.
 */
struct random_key {
    uint64_t seed, offset;
};

/*
 * The key of a running job. Under graph capture the seed and the offset come in tensors of one
 * element, which are added to the plain values. Either tensor may be absent.
 */
struct random_key random_key(const struct view *seed_tensor, const struct view *offset_tensor,
                             uint64_t seed, uint64_t offset);

/* Each of these makes `count` values of the sequence, from the `first`. */

void random_words(struct random_key key, int64_t first, int64_t count, uint32_t *out);
void random_long_words(struct random_key key, int64_t first, int64_t count, uint64_t *out);

/* Uniform in [0, 1). */
void random_floats(struct random_key key, int64_t first, int64_t count, float *out);
void random_doubles(struct random_key key, int64_t first, int64_t count, double *out);

/* With mean 0 and variance 1. */
void random_normals(struct random_key key, int64_t first, int64_t count, float *out);

/* A long word, scaled to [0, range). */
static inline uint64_t random_below(uint64_t word, uint64_t range)
{
    return (uint64_t)(__extension__((unsigned __int128)word * range >> 64));
}
