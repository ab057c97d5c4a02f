/* Parts of formulas that an activation shares with its gradient. */
#pragma once

/* GELU's tanh form uses (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)). This is -2u, for an input `x`. */
#define GELU_EXPONENT (x * (GELU_SLOPE + GELU_SLOPE * GELU_CUBIC * (x * x)))
#define GELU_SLOPE ((float)(-M_2_SQRTPI * M_SQRT2))
#define GELU_CUBIC 0.044715F

#define FAST_GELU_SLOPE 1.702F

/* tanh(log(1 + e)), where e is exp(MISH_ARGUMENT(x)). Beyond 20, it is 1. */
#define MISH_GATE(e) ((e) * ((e) + 2) / ((e) * ((e) + 2) + 2))
#define MISH_ARGUMENT(x) AT_MOST(x, 20)
