/* The functions of <math.h>, element by element. Integers are computed as float32. */
#include <complex.h>

#include "tensor/map_kernel.h"

/* A function that <math.h> and <complex.h> both have, given its expression for float32. */
#define FUNCTION(function, KIND, expression)                                                       \
    KIND##_KERNELS(function, (x), expression) F64_KERNEL(function, (x), function(x))               \
        C128_KERNEL(function, (x), c##function(x)) FORMULA_OF(                                     \
            function, (x), KIND##_FORMS(function), .f64 = function##_f64, .c128 = function##_c128)

FUNCTION(exp, VMATH, (x, t, VMATH_EXP))
FUNCTION(log, VMATH, (x, t, VMATH_LOG))
FUNCTION(cos, VMATH, (x, t, VMATH_COS))
FUNCTION(sin, VMATH, (x, t, VMATH_SIN))
FUNCTION(sqrt, FLOAT, SQRT(x))
FLOAT_KERNELS(rsqrt, (x), 1 / SQRT(x))
F64_KERNEL(rsqrt, (x), 1 / sqrt(x))
C128_KERNEL(rsqrt, (x), 1 / csqrt(x))
FORMULA_OF(rsqrt, (x), FIELD_FORMS(rsqrt))
FORMULA(tanh, VMATH, (x), (x, t, VMATH_TANH))
