#include "tensor/convert_wide.h"

#include <string.h>

#include "tensor/map_wide.h"

#ifdef __x86_64__

WIDE_PLAIN_INLINE __m128i eight_bytes(const void *from, int k)
{
    return _mm_loadl_epi64((const void *)((const char *)from + k * WIDE_LANES));
}

WIDE_PLAIN_INLINE void load_i8(__m256 *group, const int8_t *from)
{
    EACH_VECTOR (k)
        group[k] = _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(eight_bytes(from, k)));
}

WIDE_PLAIN_INLINE void load_u8(__m256 *group, const uint8_t *from)
{
    EACH_VECTOR (k)
        group[k] = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(eight_bytes(from, k)));
}

/* Unlike wide_load_bf16 and wide_store_bf16, these keep the elements in order. */

WIDE_PLAIN_INLINE void load_bf16(__m256 *group, const uint16_t *from)
{
    EACH_VECTOR (k) {
        const __m128i halves = _mm_loadu_si128((const __m128i_u *)from + k);
        group[k] = (__m256)((wide_bits)_mm256_cvtepu16_epi32(halves) << 16);
    }
}

WIDE_PLAIN_INLINE void store_bf16(uint16_t *to, const __m256 *group)
{
    __m256i rounded[WIDE_VECTORS];
    EACH_VECTOR (k) {
        /* Rounding could carry a NaN's payload into its sign. */
        const wide_bits bits = (wide_bits)group[k];
        const wide_bits is_number = (wide_bits)_mm256_cmp_ps(group[k], group[k], _CMP_ORD_Q);
        rounded[k] = (__m256i)((bits + (is_number & (0x7fff + (bits >> 16 & 1)))) >> 16);
        if (k % 2)
            wide_put(
                to + (k - 1) * WIDE_LANES,
                _mm256_permute4x64_epi64(_mm256_packus_epi32(rounded[k - 1], rounded[k]), 0xd8),
                false);
    }
}

WIDE_PLAIN_INLINE void store_f16(uint16_t *to, const __m256 *group)
{
    wide_store_f16(to, group, false);
}

/* Packing saturates. A float too large for int32 would become its least value, and so would NaN. */
WIDE_PLAIN_INLINE void store_bytes(void *to, const __m256 *group, bool is_signed)
{
    __m256i whole[WIDE_VECTORS];
    EACH_VECTOR (k) {
        const __m256 number =
            _mm256_and_ps(group[k], _mm256_cmp_ps(group[k], group[k], _CMP_ORD_Q));
        whole[k] = _mm256_cvttps_epi32(_mm256_min_ps(number, _mm256_set1_ps(UINT8_MAX)));
    }
    const __m256i low = _mm256_packs_epi32(whole[0], whole[1]),
                  high = _mm256_packs_epi32(whole[2], whole[3]);
    const __m256i bytes =
        is_signed ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
    wide_put(to, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)),
             false);
}

WIDE_PLAIN_INLINE void store_i8(int8_t *to, const __m256 *group)
{
    store_bytes(to, group, true);
}

WIDE_PLAIN_INLINE void store_u8(uint8_t *to, const __m256 *group)
{
    store_bytes(to, group, false);
}

/* Converts fewer elements than a group has. The sizes are in bytes. */
static void convert_rest(converter *convert_group, void *out, size_t out_size, const void *in,
                         size_t in_size)
{
    float padded[WIDE_GROUP] = {0}, results[WIDE_GROUP];
    memcpy(padded, in, in_size);
    convert_group(results, padded, WIDE_GROUP);
    memcpy(out, results, out_size);
}

/* clang-format off */
#define PAIRS(X)                                                                                   \
    X(ACL_BF16, uint16_t, store_bf16, ACL_FLOAT16, uint16_t, wide_load_f16)                        \
    X(ACL_BF16, uint16_t, store_bf16, ACL_INT8, int8_t, load_i8)                                   \
    X(ACL_BF16, uint16_t, store_bf16, ACL_UINT8, uint8_t, load_u8)                                 \
    X(ACL_FLOAT16, uint16_t, store_f16, ACL_BF16, uint16_t, load_bf16)                             \
    X(ACL_FLOAT16, uint16_t, store_f16, ACL_INT8, int8_t, load_i8)                                 \
    X(ACL_FLOAT16, uint16_t, store_f16, ACL_UINT8, uint8_t, load_u8)                               \
    X(ACL_INT8, int8_t, store_i8, ACL_FLOAT, float, wide_load_f32)                                 \
    X(ACL_INT8, int8_t, store_i8, ACL_FLOAT16, uint16_t, wide_load_f16)                            \
    X(ACL_INT8, int8_t, store_i8, ACL_BF16, uint16_t, load_bf16)                                   \
    X(ACL_UINT8, uint8_t, store_u8, ACL_FLOAT, float, wide_load_f32)                               \
    X(ACL_UINT8, uint8_t, store_u8, ACL_FLOAT16, uint16_t, wide_load_f16)                          \
    X(ACL_UINT8, uint8_t, store_u8, ACL_BF16, uint16_t, load_bf16)
/* clang-format on */

#define X(to, to_type, store, from, from_type, load)                                               \
    WIDE_PLAIN static void load##_##store(void *out, const void *in, int64_t count)                \
    {                                                                                              \
        const int64_t rest = count % WIDE_GROUP, done = count - rest;                              \
        for (int64_t at = 0; at < done; at += WIDE_GROUP) {                                        \
            __m256 group[WIDE_VECTORS];                                                            \
            load(group, (const from_type *)in + at);                                               \
            store((to_type *)out + at, group);                                                     \
        }                                                                                          \
        if (rest)                                                                                  \
            convert_rest(load##_##store, (to_type *)out + done, rest * sizeof(to_type),            \
                         (const from_type *)in + done, rest * sizeof(from_type));                  \
    }
PAIRS(X)
#undef X

#define PAIR(to, from) ((to) << 8 | (from))

converter *convert_wide(aclDataType to, aclDataType from)
{
    if (!simd_wide)
        return NULL;
    switch (PAIR(to, from)) {
#define X(to, to_type, store, from, from_type, load)                                               \
    case PAIR(to, from): return load##_##store;
        PAIRS(X)
#undef X
    default: return NULL;
    }
}

#else

converter *convert_wide(aclDataType to, aclDataType from)
{
    (void)to, (void)from;
    return NULL;
}

#endif
