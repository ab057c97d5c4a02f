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

/* A count that is negative, or too large for the type, shifts every bit out. */
WRAPPING_KERNELS(shifted_left, (x, bits), bits < 8 * sizeof(x) ? x << bits : 0)
FORMULA_OF(shifted_left, (x, bits), INTEGER_FORMS(shifted_left))

#define SIGN_PLACE ((element)(8 * sizeof(element) - 1))

INTEGER_KERNELS(shifted_right, (x, bits), x >> (bits >= 0 && bits < SIGN_PLACE ? bits : SIGN_PLACE))
FORMULA_OF(shifted_right, (x, bits), INTEGER_FORMS(shifted_right))
