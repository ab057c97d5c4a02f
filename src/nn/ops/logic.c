/* Logic on truth values and on the bits of integers. */
#include "tensor/map_kernel.h"

/* Defines formula_bitwise_NAME and formula_logical_NAME, which agree on bools. */
#define CONNECTIVE(name, inputs, of_bits, of_truths)                                               \
    WRAPPING_KERNELS(name, inputs, of_bits)                                                        \
    BYTE_KERNEL(name, inputs, of_bits)                                                             \
    BOOLEAN_KERNEL(name, inputs, of_truths)                                                        \
    FORMULA_OF(bitwise_##name, inputs, INTEGER_FORMS(name), .bytes = name##_bytes,                 \
               .boolean = name##_boolean)                                                          \
    FORMULA_OF(logical_##name, inputs, .boolean = name##_boolean, .is_logical = true)

CONNECTIVE(and, (x, y), (x & y), (x != 0) & (y != 0))
CONNECTIVE(or, (x, y), x | y, (x | y) != 0)
CONNECTIVE(xor, (x, y), x ^ y, (x != 0) != (y != 0))
CONNECTIVE(not, (x), ~x, x == 0)

/* The count is compared with the width: one that is negative or too large shifts every bit out. */
WRAPPING_KERNELS(shifted_left, (x, bits), bits < 8 * sizeof(x) ? x << bits : 0)
BYTE_KERNEL(shifted_left, (x, bits), (uint32_t)x << MIN(bits, 31))
FORMULA_OF(shifted_left, (x, bits), INTEGER_FORMS(shifted_left), .bytes = shifted_left_bytes,
           .compares = true)

#define SIGN_PLACE ((element)(8 * sizeof(element) - 1))

INTEGER_KERNELS(shifted_right, (x, bits), x >> (bits >= 0 && bits < SIGN_PLACE ? bits : SIGN_PLACE))
/* At the top of 32 bits, or gcc narrows the shift to one that vectors lack. */
KERNEL(shifted_right_i8, int8_t, (x, bits), x * (1 << 24) >> MIN((uint8_t)bits, 7) >> 24)
KERNEL(shifted_right_u8, uint8_t, (x, bits), (uint32_t)x << 24 >> MIN(bits, 8) >> 24)
FORMULA_OF(shifted_right, (x, bits), INTEGER_FORMS(shifted_right), .i8 = shifted_right_i8,
           .u8 = shifted_right_u8)
