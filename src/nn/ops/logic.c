/* Logic on truth values and on the bits of integers. */
#include "tensor/map_kernel.h"

/* Defines formula_bitwise_NAME and formula_logical_NAME, which agree on bools. */
#define CONNECTIVE(name, inputs, of_bits, of_truths)                                               \
    WRAPPING_KERNELS(name, inputs, of_bits)                                                        \
    BOOLEAN_KERNEL(name, inputs, of_truths)                                                        \
    FORMULA_OF(bitwise_##name, inputs, INTEGER_FORMS(name), .boolean = name##_boolean)             \
    FORMULA_OF(logical_##name, inputs, .boolean = name##_boolean, .is_logical = true)

CONNECTIVE(and, (x, y), (x & y), (x != 0) & (y != 0))
CONNECTIVE(or, (x, y), x | y, (x | y) != 0)
CONNECTIVE(xor, (x, y), x ^ y, (x != 0) != (y != 0))
CONNECTIVE(not, (x), ~x, x == 0)
