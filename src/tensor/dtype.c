#include "tensor/dtype.h"

#include <stdio.h>

const struct dtype_info dtype_table[DTYPE_LIMIT] = {
    [ACL_FLOAT] = {"float32", 32, DTYPE_REAL},
    [ACL_FLOAT16] = {"float16", 16, DTYPE_REAL},
    [ACL_BF16] = {"bfloat16", 16, DTYPE_REAL},
    [ACL_DOUBLE] = {"float64", 64, DTYPE_REAL},
    [ACL_INT4] = {"int4", 4, DTYPE_SIGNED},
    [ACL_INT8] = {"int8", 8, DTYPE_SIGNED},
    [ACL_INT16] = {"int16", 16, DTYPE_SIGNED},
    [ACL_INT32] = {"int32", 32, DTYPE_SIGNED},
    [ACL_INT64] = {"int64", 64, DTYPE_SIGNED},
    [ACL_UINT1] = {"uint1", 1, DTYPE_UNSIGNED},
    [ACL_UINT8] = {"uint8", 8, DTYPE_UNSIGNED},
    [ACL_UINT16] = {"uint16", 16, DTYPE_UNSIGNED},
    [ACL_UINT32] = {"uint32", 32, DTYPE_UNSIGNED},
    [ACL_UINT64] = {"uint64", 64, DTYPE_UNSIGNED},
    [ACL_BOOL] = {"bool", 8, DTYPE_BOOL},
    [ACL_COMPLEX32] = {"complex32", 32, DTYPE_OPAQUE},
    [ACL_COMPLEX64] = {"complex64", 64, DTYPE_COMPLEX},
    [ACL_COMPLEX128] = {"complex128", 128, DTYPE_COMPLEX},
    [ACL_HIFLOAT8] = {"hifloat8", 8, DTYPE_OPAQUE},
    [ACL_FLOAT8_E5M2] = {"float8_e5m2", 8, DTYPE_OPAQUE},
    [ACL_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8, DTYPE_OPAQUE},
    [ACL_FLOAT8_E8M0] = {"float8_e8m0", 8, DTYPE_OPAQUE},
};

const char *dtype_name(aclDataType dtype)
{
    if (dtype == ACL_DT_UNDEFINED)
        return "ACL_DT_UNDEFINED";
    return dtype_bits(dtype) ? dtype_table[dtype].name : "unknown";
}

struct dtype_text dtype_set_text(dtype_set set)
{
    struct dtype_text out = {""};
    size_t length = 0;
    for (int dtype = 0; dtype < DTYPE_LIMIT && length < sizeof(out.text); dtype++) {
        if (dtype_in(dtype, set))
            length += (size_t)snprintf(out.text + length, sizeof(out.text) - length, "%s%s",
                                       length ? ", " : "", dtype_name(dtype));
    }
    return out;
}

enum dtype_class {
    CLASS_BOOL,
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_COMPLEX
};

static enum dtype_class class_of(aclDataType dtype)
{
    if (dtype_in(dtype, COMPLEXES))
        return CLASS_COMPLEX;
    if (dtype_in(dtype, ALL_FLOATS))
        return CLASS_FLOAT;
    return dtype == ACL_BOOL ? CLASS_BOOL : CLASS_INTEGER;
}

aclDataType dtype_promote(aclDataType a, aclDataType b)
{
    if (a == b)
        return a;
    if (!dtype_in(a, NUMBERS) || !dtype_in(b, NUMBERS))
        return ACL_DT_UNDEFINED;
    if ((DTYPE(a) | DTYPE(b)) == (DTYPE(ACL_COMPLEX64) | DTYPE(ACL_DOUBLE)))
        return ACL_COMPLEX128;
    if (class_of(a) != class_of(b))
        return class_of(a) > class_of(b) ? a : b;
    if (dtype_size(a) != dtype_size(b))
        return dtype_size(a) > dtype_size(b) ? a : b;
    /* int8 with uint8, or float16 with bfloat16: neither holds the other. */
    return class_of(a) == CLASS_INTEGER ? ACL_INT16 : ACL_FLOAT;
}

aclDataType dtype_promote_scalar(aclDataType tensor, aclDataType scalar)
{
    static const aclDataType defaults[] = {
        [CLASS_INTEGER] = ACL_INT64, [CLASS_FLOAT] = ACL_FLOAT, [CLASS_COMPLEX] = ACL_COMPLEX64};
    return class_of(scalar) > class_of(tensor) ? dtype_promote(tensor, defaults[class_of(scalar)])
                                               : tensor;
}

aclDataType dtype_working(aclDataType dtype)
{
    return dtype_in(dtype, FLOATS) ? ACL_FLOAT : dtype_widest(dtype);
}

aclDataType dtype_widest(aclDataType dtype)
{
    switch (class_of(dtype)) {
    case CLASS_COMPLEX: return ACL_COMPLEX128;
    case CLASS_FLOAT: return ACL_DOUBLE;
    default: return ACL_INT64;
    }
}
