/* Arrays of each element type, to and from the wider types in which arithmetic is done. */
#pragma once

#include "ascendc/core/core.h"
#include "tensor/convert.h"

enum {
    CHUNK = 512 /* elements converted at a time, on the stack */
};

/* The name, the C type, its unsigned twin, and its range. */
#define INTEGER_TYPES(X)                                                                           \
    X(BELAY_INT8, int8_t, uint8_t, INT8_MIN, INT8_MAX)                                             \
    X(BELAY_UINT8, uint8_t, uint8_t, 0, UINT8_MAX)                                                 \
    X(BELAY_INT16, int16_t, uint16_t, INT16_MIN, INT16_MAX)                                        \
    X(BELAY_UINT16, uint16_t, uint16_t, 0, UINT16_MAX)                                             \
    X(BELAY_INT32, int32_t, uint32_t, INT32_MIN, INT32_MAX)                                        \
    X(BELAY_UINT32, uint32_t, uint32_t, 0, UINT32_MAX)                                             \
    X(BELAY_INT64, int64_t, uint64_t, INT64_MIN, INT64_MAX)                                        \
    X(BELAY_UINT64, uint64_t, uint64_t, 0, UINT64_MAX)

static inline bool is_real(enum belay_type type)
{
    return type == BELAY_FLOAT || type == BELAY_HALF || type == BELAY_BFLOAT16;
}

static inline bool is_signed_integer(enum belay_type type)
{
    return type <= BELAY_UINT64 && type % 2 == 0;
}

const char *type_name(enum belay_type type);

static inline aclDataType dtype_of(enum belay_type type)
{
    static const aclDataType dtypes[] = {
        [BELAY_INT8] = ACL_INT8,     [BELAY_UINT8] = ACL_UINT8,   [BELAY_INT16] = ACL_INT16,
        [BELAY_UINT16] = ACL_UINT16, [BELAY_INT32] = ACL_INT32,   [BELAY_UINT32] = ACL_UINT32,
        [BELAY_INT64] = ACL_INT64,   [BELAY_UINT64] = ACL_UINT64, [BELAY_FLOAT] = ACL_FLOAT,
        [BELAY_HALF] = ACL_FLOAT16,  [BELAY_BFLOAT16] = ACL_BF16, [BELAY_INT4] = ACL_INT4,
        [BELAY_OPAQUE] = ACL_UINT8};
    return dtypes[type];
}

/* A pair of int4 counts as one element. */
static inline size_t type_size(enum belay_type type)
{
    return MAX(dtype_size(dtype_of(type)), 1);
}

/* The result is `in` itself if that holds floats, and otherwise `buffer`. */
const float *as_floats(enum belay_type type, const void *in, size_t count, float *buffer);
/* For real types. */
void store_floats(enum belay_type type, void *out, const float *in, size_t count);

int64_t integer_from_bits(enum belay_type type, uint64_t bits);

static inline uint64_t load_bits(const void *from, size_t size)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, from, size);
    return bits;
}

/* Repeats an element of 1, 2, 4 or 8 bytes. */
void fill_elements(void *out, uint64_t bits, size_t size, size_t count);

/* After arithmetic: records an overflow, and in saturation mode makes the results finite. */
void settle_results(const struct core *core, enum belay_type type, void *results, size_t count);
