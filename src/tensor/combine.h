/* Folding one array into another of the same type. */
#pragma once

#include "tensor/dtype.h"

enum combination {
    COMBINE_SUM, /* integers wrap */
    COMBINE_MAX,
    COMBINE_MIN,
    COMBINE_REPLACE,
};

/* to[i] = to[i] combined with from[i], for FLOATS, int8, int16, int32 and uint32. */
void combine(enum combination how, aclDataType dtype, void *to, const void *from, size_t count);
