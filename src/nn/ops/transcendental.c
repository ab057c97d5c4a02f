/* The functions of <math.h> and their relatives. Integers are computed as float32. */
#include <complex.h>

#include "tensor/map_kernel.h"

/* A function of vmath.h, given its value for a complex x. */
#define FUNCTION(name, NAME, KIND, of_complex)                                                     \
    KIND##_KERNELS(name, (x), (LET(y, NAME, x), y)) C128_KERNEL(name, (x), of_complex)             \
        FORMULA_OF(name, (x), KIND##_FORMS(name), .c128 = name##_c128)

FUNCTION(exp, EXP, ALL_FUSED, cexp(x))
FUNCTION(exp2, EXP2, MATHS, cexp(x *M_LN2))
FUNCTION(log, LOG, ALL_FUSED, clog(x))
FUNCTION(log1p, LOG1P, MATHS, clog(1 + x))
FUNCTION(log2, LOG2, MATHS, clog(x) / M_LN2)
FUNCTION(log10, LOG10, MATHS, clog(x) / M_LN10)
FUNCTION(sin, SIN, ALL_FUSED, csin(x))
FUNCTION(cos, COS, ALL_FUSED, ccos(x))
FUNCTION(tan, TAN, MATHS, ctan(x))
FUNCTION(asin, ASIN, MATHS, casin(x))
FUNCTION(acos, ACOS, MATHS, cacos(x))
FUNCTION(atan, ATAN, MATHS, catan(x))
FUNCTION(sinh, SINH, MATHS, csinh(x))
FUNCTION(cosh, COSH, MATHS, ccosh(x))
FUNCTION(asinh, ASINH, MATHS, casinh(x))
FUNCTION(acosh, ACOSH, MATHS, cacosh(x))
FUNCTION(atanh, ATANH, MATHS, catanh(x))

FORMULA(expm1, ALL_FUSED, (x), (LET(y, EXPM1, x), y))
FORMULA(tanh, FUSED, (x), (LET(y, TANH, x), y))
FORMULA(erfc, MATHS, (x), (LET(y, ERFC, x), y))
FORMULA(atan2, MATHS, (y, x), (LET(angle, ATAN2, y, x), angle))

#define HALF_TURNS (x * REAL_CONSTANT(M_PI))

FORMULA(sinc, ALL_FUSED, (x), (LET(s, SIN, HALF_TURNS), WHEN(x == 0, 1, s / HALF_TURNS)))
FORMULA(x_log_y, ALL_FUSED, (x, y), (LET(l, LOG, y), WHEN((x == 0) & (y == y), 0, (x * l))))

/* A negative `eps` stands for none. */
#define CHANCE WHEN(eps < 0, x, WHEN(x < eps, eps, AT_MOST(x, 1 - eps)))

FORMULA(logit, FUSED, (x, eps), (LET(l, LOG, CHANCE / (1 - CHANCE)), l))

/* In the base whose natural logarithm is `unit`. Equal infinities have no difference. */
FORMULA(log_of_sum, ALL_FUSED, (x, y, unit),
        (LET(e, EXP, WHEN(x == y, 0, -ABS(x - y)) * unit), LET(l, LOG1P, e),
         AT_LEAST(x, y) + l / unit))

/* The error function and its inverse, from least-squares fits that are good to float32. */

/* The terms start with the constant one. */
#define POLYNOMIAL(degree, t, terms) DEGREE_##degree(t, terms)
#define DEGREE_2(t, a, b, c) ((a) + (t) * ((b) + (t) * (c)))
#define DEGREE_4(t, a, b, ...) DEGREE_2(t, a, b, DEGREE_2(t, __VA_ARGS__))
#define DEGREE_6(t, a, b, ...) DEGREE_2(t, a, b, DEGREE_4(t, __VA_ARGS__))
#define DEGREE_8(t, a, b, ...) DEGREE_2(t, a, b, DEGREE_6(t, __VA_ARGS__))

/* erf(x) / x - 1 in x^2, up to 1; and then log(erfc(x)) + x^2. SLEEF's is several times slower. */
#define ERF_CENTRE                                                                                 \
    0.128379166F, -0.376126269F, 0.112835975F, -0.0268543288F, 0.00518931194F, -0.000801885499F,   \
        7.88249711e-05F
#define ERF_TAIL                                                                                   \
    -0.849605523F, -0.638966206F, 0.156873243F, -0.0414619432F, 0.00981660523F, -0.0017650675F,    \
        0.000167904428F
#define ERF_SIZE AT_MOST(ABS(x), 4)

FUSED_KERNELS(erf, (x),
              (LET(tail, EXP, POLYNOMIAL(6, ERF_SIZE - 1, ERF_TAIL) - ERF_SIZE * ERF_SIZE),
               WHEN(ABS(x) < 1, x + x * POLYNOMIAL(6, (x * x), ERF_CENTRE), COPYSIGN(1 - tail, x))))
F64_MATHS_KERNEL(erf, (x), (LET(y, ERF, x), y))
FORMULA_OF(erf, (x), ALL_FUSED_FORMS(erf))

/* erfinv(x) / x in w = -log(1 - x^2), up to 5; and then in the root of w. */
#define ERFINV_CENTRE                                                                              \
    1.50140942F, 0.246640744F, -0.00417767872F, -0.00125372984F, 0.000218577377F,                  \
        -4.38963458e-06F, -3.52223598e-06F, 3.43073464e-07F, 2.79895125e-08F
#define ERFINV_TAIL                                                                                \
    2.83297697F, 1.00167421F, 0.00943662762F, -0.00762497193F, 0.00575490433F, -0.00366289687F,    \
        0.00131499342F, 8.96789718e-05F, -0.000175494997F

FORMULA(erfinv, FUSED, (x),
        (LET(l, LOG, (1 - x) * (1 + x)),
         x *WHEN(l > -5, POLYNOMIAL(8, -l - 2.5F, ERFINV_CENTRE),
                 WHEN(ABS(x) == 1, INFINITY, POLYNOMIAL(8, SQRT(-l) - 3, ERFINV_TAIL)))))
