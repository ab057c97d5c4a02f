/* The functions of <math.h>, element by element. Integers are computed as float32. */
#include <complex.h>
#include <math.h>

#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_sqrt.h"
#include "aclnnop/aclnn_tanh.h"
#include "tensor/map_kernel.h"

#define INEXACT (ALL_FLOATS | COMPLEXES)

/* The formula of a function that <math.h> and <complex.h> both have, given its float kernels. */
#define FUNCTION_FORMULA(name, FORMS, function, input_types)                                       \
    F64_KERNEL(name, function(x))                                                                  \
    C128_KERNEL(name, c##function(x))                                                              \
    static const struct formula name = {FORMS(name), .f64 = name##_f64, .c128 = name##_c128,       \
                                        .inputs = (input_types), .outputs = INEXACT};

VMATH_KERNELS(exponential, x, t, VMATH_EXP)
FUNCTION_FORMULA(exponential, VMATH_FORMS, exp, INEXACT | DTYPE(ACL_INT64) | BOOLEAN)
UNARY_OPERATOR(aclnnExp, exponential, self, aclTensor, out)
IN_PLACE_OPERATOR(aclnnInplaceExp, exponential, selfRef)

VMATH_KERNELS(logarithm, x, t, VMATH_LOG)
FUNCTION_FORMULA(logarithm, VMATH_FORMS, log, NUMBERS)
UNARY_OPERATOR(aclnnLog, logarithm, self, aclTensor, out)

VMATH_KERNELS(cosine, x, t, VMATH_COS)
FUNCTION_FORMULA(cosine, VMATH_FORMS, cos, NUMBERS)
UNARY_OPERATOR(aclnnCos, cosine, input, aclTensor, out)
IN_PLACE_OPERATOR(aclnnInplaceCos, cosine, inputRef)

VMATH_KERNELS(sine, x, t, VMATH_SIN)
FUNCTION_FORMULA(sine, VMATH_FORMS, sin, NUMBERS)
UNARY_OPERATOR(aclnnSin, sine, self, aclTensor, out)

static const struct formula float_sine = {VMATH_FORMS(sine), .inputs = FLOATS};
IN_PLACE_OPERATOR(aclnnInplaceSin, float_sine, selfRef)

FLOAT_KERNELS(root, SQRT(x))
FUNCTION_FORMULA(root, FLOAT_FORMS, sqrt, NUMBERS)
UNARY_OPERATOR(aclnnSqrt, root, self, aclTensor, out)

VMATH_KERNELS(hyperbolic_tangent, x, t, VMATH_TANH)
static const struct formula hyperbolic_tangent = {
    VMATH_FORMS(hyperbolic_tangent), .inputs = FLOATS | INTEGERS | BOOLEAN, .outputs = FLOATS};
UNARY_OPERATOR(aclnnTanh, hyperbolic_tangent, self, aclTensor, out)
