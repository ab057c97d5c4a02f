/* The float functions of vmath.h that AVX2 computes sooner in doubles than SLEEF does in floats. */
#pragma once

#include <stdbool.h>

#include "base/vmath.h"

/* Returns false, having done nothing, for any other function or processor. */
bool vmath_through_doubles(enum vmath_function function, float *out, const float *x, size_t count);
