#include "tensor/combine.h"

#include "base/compiler.h"
#include "base/float16.h"

#define COMBINE(type, wide, widen, narrow)                                                         \
    for (size_t i = 0; i < count; i++) {                                                           \
        const wide old = widen(((type *)to)[i]), new = widen(((const type *)from)[i]);             \
        ((type *)to)[i] = narrow(how == COMBINE_SUM   ? old + new                                  \
                                 : how == COMBINE_MAX ? MAX(old, new)                              \
                                 : how == COMBINE_MIN ? MIN(old, new)                              \
                                                      : new);                                      \
    }

void combine(enum combination how, aclDataType dtype, void *to, const void *from, size_t count)
{
    switch (dtype) {
    case ACL_INT8: COMBINE(int8_t, int64_t, (int64_t), (int8_t)) break;
    case ACL_INT16: COMBINE(int16_t, int64_t, (int64_t), (int16_t)) break;
    case ACL_INT32: COMBINE(int32_t, int64_t, (int64_t), (int32_t)) break;
    case ACL_UINT32: COMBINE(uint32_t, int64_t, (int64_t), (uint32_t)) break;
    case ACL_FLOAT16: COMBINE(uint16_t, float, f16_to_float, f16_from_float) break;
    case ACL_BF16: COMBINE(uint16_t, float, bf16_to_float, bf16_from_float) break;
    default: COMBINE(float, float, (float), (float)) break;
    }
}
