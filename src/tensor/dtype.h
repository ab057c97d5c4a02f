/* Element types: their sizes and names, sets of them, and how two combine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"

/* The values are NumPy's letters. */
enum dtype_kind {
    DTYPE_BOOL = 'b',
    DTYPE_SIGNED = 'i',
    DTYPE_UNSIGNED = 'u',
    DTYPE_REAL = 'f',
    DTYPE_COMPLEX = 'c',
    DTYPE_OPAQUE = 'V', /* Belay only moves it */
};

enum {
    DTYPE_LIMIT = 64 /* above every aclDataType */
};

/* All zeros for a type that Belay does not know. */
extern const struct dtype_info {
    const char *name;
    unsigned bits;
    enum dtype_kind kind;
} dtype_table[DTYPE_LIMIT];

typedef uint64_t dtype_set;

#define DTYPE(dtype) ((dtype_set)1 << (dtype))

#define HALVES (DTYPE(ACL_FLOAT16) | DTYPE(ACL_BF16))
#define FLOATS (DTYPE(ACL_FLOAT) | HALVES)
#define ALL_FLOATS (FLOATS | DTYPE(ACL_DOUBLE))
#define INDICES (DTYPE(ACL_INT32) | DTYPE(ACL_INT64))
#define INTEGERS (INDICES | DTYPE(ACL_INT8) | DTYPE(ACL_UINT8) | DTYPE(ACL_INT16))
#define WIDE_UNSIGNED (DTYPE(ACL_UINT16) | DTYPE(ACL_UINT32) | DTYPE(ACL_UINT64))
#define BOOLEAN DTYPE(ACL_BOOL)
#define COMPLEXES (DTYPE(ACL_COMPLEX64) | DTYPE(ACL_COMPLEX128))
#define REALS (ALL_FLOATS | INTEGERS)
#define NUMBERS (REALS | BOOLEAN | COMPLEXES)
#define CONVERTIBLE (NUMBERS | WIDE_UNSIGNED)
/* Every type of whole bytes. Those that are not CONVERTIBLE can only be moved. */
#define MOVABLE                                                                                    \
    (CONVERTIBLE | DTYPE(ACL_COMPLEX32) | DTYPE(ACL_HIFLOAT8) | DTYPE(ACL_FLOAT8_E5M2) |           \
     DTYPE(ACL_FLOAT8_E4M3FN) | DTYPE(ACL_FLOAT8_E8M0))

/* `dtype` may be any number that a caller passed. */
static inline bool dtype_in(aclDataType dtype, dtype_set set)
{
    return (unsigned)dtype < DTYPE_LIMIT && (set & DTYPE(dtype));
}

static inline unsigned dtype_bits(aclDataType dtype)
{
    return (unsigned)dtype < DTYPE_LIMIT ? dtype_table[dtype].bits : 0;
}

/* In bytes; 0 unless the type is MOVABLE. */
static inline size_t dtype_size(aclDataType dtype)
{
    return dtype_bits(dtype) / 8;
}

const char *dtype_name(aclDataType dtype);

struct dtype_text {
    char text[200];
};

struct dtype_text dtype_set_text(dtype_set set);

/* The type in which two tensors combine, or ACL_DT_UNDEFINED if there is none. */
aclDataType dtype_promote(aclDataType a, aclDataType b);
aclDataType dtype_promote_scalar(aclDataType tensor, aclDataType scalar);

/* The type in which arithmetic on `dtype` is done: float, double, int64 or complex128. */
aclDataType dtype_working(aclDataType dtype);

/* The same for long sums and comparisons, where float gives way to double. */
aclDataType dtype_widest(aclDataType dtype);
