/* Conversion of values from one element type to another. */
#pragma once

#include "base/float16.h"
#include "tensor/dtype.h"

/*
 * Converts between aligned arrays that do not overlap. The types are equal or both CONVERTIBLE.
 * Floats round to nearest even; floats become integers by truncating and saturating, and NaN
 * becomes 0; integers wrap; a complex number becomes real by losing its imaginary part.
 */
void convert(void *out, aclDataType to, const void *in, aclDataType from, int64_t count);

/* What `convert` calls for two different types, or NULL if it goes by way of a third. */
typedef void converter(void *out, const void *in, int64_t count);
converter *convert_directly(aclDataType to, aclDataType from);

/* One element of a type in FLOATS, from and to its bits. */

static inline float real_from_bits(aclDataType dtype, uint64_t bits)
{
    if (dtype == ACL_FLOAT)
        return float_from_bits((uint32_t)bits);
    return dtype == ACL_BF16 ? bf16_to_float((uint16_t)bits) : f16_to_float((uint16_t)bits);
}

static inline uint64_t real_to_bits(aclDataType dtype, float value)
{
    if (dtype == ACL_FLOAT)
        return float_bits(value);
    return dtype == ACL_BF16 ? bf16_from_float(value) : f16_from_float(value);
}

/* Room for one value of any type. */
union number {
    float f32;
    double f64;
    int32_t i32;
    int64_t i64;
    double _Complex c128;
};

struct scalar {
    aclDataType dtype; /* ACL_DT_UNDEFINED for an optional scalar that was not given */
    union number value;
};

#define SCALAR_ABSENT ((struct scalar){.dtype = ACL_DT_UNDEFINED})
#define SCALAR_ZERO ((struct scalar){.dtype = ACL_INT64})

/* A type that is not CONVERTIBLE, on either side, gives all zero bits. */
struct scalar scalar_as(struct scalar scalar, aclDataType dtype);

static inline double scalar_double(struct scalar scalar)
{
    return scalar_as(scalar, ACL_DOUBLE).value.f64;
}

static inline bool scalar_present(const struct scalar *scalar)
{
    return scalar->dtype != ACL_DT_UNDEFINED;
}

static inline struct scalar scalar_of_int64(int64_t value)
{
    return (struct scalar){.dtype = ACL_INT64, .value.i64 = value};
}

static inline struct scalar scalar_of_double(double value)
{
    return (struct scalar){.dtype = ACL_DOUBLE, .value.f64 = value};
}
