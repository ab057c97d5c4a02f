#include "tensor/random.h"

#include <math.h>

#include "base/philox.h"
#include "base/simd.h"
#include "base/vmath.h"
#include "tensor/elements.h"

enum {
    /* A sequence is made in groups: the first words of LANES counters, then their second words...
     */
    LANES = 64,
    GROUP = 4 * LANES,
};

static uint64_t value_of(const struct view *tensor)
{
    uint64_t value = 0;
    if (view_present(tensor)) {
        const struct view compact = view_compact(*tensor);
        elements_load(&compact, 0, min64(1, view_count(tensor)), ACL_UINT64, &value);
    }
    return value;
}

struct random_key random_key(const struct view *seed_tensor, const struct view *offset_tensor,
                             uint64_t seed, uint64_t offset)
{
    return (struct random_key){seed + value_of(seed_tensor), offset + value_of(offset_tensor)};
}

SIMD_FUNCTION(make_words, (struct random_key key, uint64_t group, uint32_t *out), (key, group, out))
{
    const uint64_t first = group * LANES;
    SIMD_LOOP
    for (int i = 0; i < LANES; i++) {
        const struct philox_block block = philox_at(
            key.seed, (struct philox_block){(uint32_t)first + i, (uint32_t)(first >> 32),
                                            (uint32_t)key.offset, (uint32_t)(key.offset >> 32)});
        out[i] = block.a;
        out[i + LANES] = block.b;
        out[i + 2 * LANES] = block.c;
        out[i + 3 * LANES] = block.d;
    }
}

/* These fill `out` with one group of values of four bytes. */
typedef void group_maker(struct random_key key, uint64_t group, void *out);

static void word_group(struct random_key key, uint64_t group, void *out)
{
    uint32_t words[GROUP];
    make_words(key, group, words);
    memcpy(out, words, sizeof(words));
}

SIMD_FUNCTION(float_group, (struct random_key key, uint64_t group, void *out), (key, group, out))
{
    uint32_t words[GROUP];
    make_words(key, group, words);
    SIMD_LOOP
    for (int i = 0; i < GROUP; i++)
        ((float *)out)[i] = (float)(int32_t)(words[i] >> 8) * 0x1p-24F;
}

/* The method of Box and Muller: a radius and an angle give two values. */
SIMD_FUNCTION(normal_group, (struct random_key key, uint64_t group, void *out), (key, group, out))
{
    enum {
        PAIRS = GROUP / 2
    };
    uint32_t words[GROUP];
    float chances[PAIRS], logarithms[PAIRS], angles[PAIRS], *values = out;
    make_words(key, group, words);
    SIMD_LOOP
    for (int i = 0; i < PAIRS; i++) {
        chances[i] = ((float)(int32_t)(words[i] >> 1) + 0.5F) * 0x1p-31F;
        angles[i] = (float)(int32_t)words[PAIRS + i] * (float)(M_PI * 0x1p-31);
    }
    vmath_apply(VMATH_LOG, logarithms, chances, PAIRS);
    vmath_apply(VMATH_COS, values, angles, PAIRS);
    vmath_apply(VMATH_SIN, values + PAIRS, angles, PAIRS);
    SIMD_LOOP
    for (int i = 0; i < PAIRS; i++) {
        const float radius = sqrtf(-2 * logarithms[i]);
        values[i] *= radius;
        values[PAIRS + i] *= radius;
    }
}

static void make_range(group_maker *make, struct random_key key, int64_t first, int64_t count,
                       void *out)
{
    for (int64_t done = 0, length; done < count; done += length) {
        const int64_t group = (first + done) / GROUP, skipped = (first + done) % GROUP;
        float whole[GROUP], *to = (float *)out + done;
        length = min64(GROUP - skipped, count - done);
        make(key, group, length == GROUP ? to : whole);
        if (length < GROUP)
            memcpy(to, whole + skipped, length * sizeof(*to));
    }
}

void random_words(struct random_key key, int64_t first, int64_t count, uint32_t *out)
{
    make_range(word_group, key, first, count, out);
}

void random_long_words(struct random_key key, int64_t first, int64_t count, uint64_t *out)
{
    make_range(word_group, key, 2 * first, 2 * count, out);
}

void random_floats(struct random_key key, int64_t first, int64_t count, float *out)
{
    make_range(float_group, key, first, count, out);
}

void random_doubles(struct random_key key, int64_t first, int64_t count, double *out)
{
    make_range(word_group, key, 2 * first, 2 * count, out);
    for (int64_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, &out[i], sizeof(word));
        out[i] = (double)(int64_t)(word >> 11) * 0x1p-53;
    }
}

void random_normals(struct random_key key, int64_t first, int64_t count, float *out)
{
    make_range(normal_group, key, first, count, out);
}
