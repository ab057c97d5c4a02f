/* The functions of <math.h>, element by element. Integers are computed as float32. */
#include <complex.h>
#include <math.h>

#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_sqrt.h"
#include "aclnnop/aclnn_tanh.h"
#include "base/vmath.h"
#include "nn/map.h"

#define INEXACT (ALL_FLOATS | COMPLEXES)

#define LIBRARY_KERNEL(name, function)                                                             \
    static void name##_f32 MAP_PARAMETERS                                                          \
    {                                                                                              \
        (void)ys, (void)constants;                                                                 \
        vmath_apply(function, out, xs, count);                                                     \
    }

/* The formula of a function that <math.h> and <complex.h> both have, given its float kernel. */
#define FUNCTION_FORMULA(name, function, input_types)                                              \
    F64_KERNEL(name, function(x))                                                                  \
    C128_KERNEL(name, c##function(x))                                                              \
    static const struct formula name = {.f32 = name##_f32,                                         \
                                        .f64 = name##_f64,                                         \
                                        .c128 = name##_c128,                                       \
                                        .inputs = (input_types),                                   \
                                        .outputs = INEXACT};

LIBRARY_KERNEL(exponential, VMATH_EXP)
FUNCTION_FORMULA(exponential, exp, INEXACT | DTYPE(ACL_INT64) | BOOLEAN)
UNARY_OPERATOR(aclnnExp, exponential, self, aclTensor, out)
IN_PLACE_OPERATOR(aclnnInplaceExp, exponential, selfRef)

LIBRARY_KERNEL(logarithm, VMATH_LOG)
FUNCTION_FORMULA(logarithm, log, NUMBERS)
UNARY_OPERATOR(aclnnLog, logarithm, self, aclTensor, out)

LIBRARY_KERNEL(cosine, VMATH_COS)
FUNCTION_FORMULA(cosine, cos, NUMBERS)
UNARY_OPERATOR(aclnnCos, cosine, input, aclTensor, out)
IN_PLACE_OPERATOR(aclnnInplaceCos, cosine, inputRef)

LIBRARY_KERNEL(sine, VMATH_SIN)
FUNCTION_FORMULA(sine, sin, NUMBERS)
UNARY_OPERATOR(aclnnSin, sine, self, aclTensor, out)

static const struct formula float_sine = {.f32 = sine_f32, .inputs = FLOATS};
IN_PLACE_OPERATOR(aclnnInplaceSin, float_sine, selfRef)

F32_KERNEL(root, sqrtf(x))
FUNCTION_FORMULA(root, sqrt, NUMBERS)
UNARY_OPERATOR(aclnnSqrt, root, self, aclTensor, out)

LIBRARY_KERNEL(hyperbolic_tangent, VMATH_TANH)
static const struct formula hyperbolic_tangent = {
    .f32 = hyperbolic_tangent_f32, .inputs = FLOATS | INTEGERS | BOOLEAN, .outputs = FLOATS};
UNARY_OPERATOR(aclnnTanh, hyperbolic_tangent, self, aclTensor, out)
