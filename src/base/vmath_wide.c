#include "base/vmath_wide.h"

#ifdef __x86_64__

SIMD_WIDE void vmath_apply_mixed(enum vmath_function function, __m256 *x)
{
    /* A masked softmax is half minus infinities. */
    if (function == VMATH_EXP) {
        wide_any_exp(x);
        return;
    }
    float general[WIDE_GROUP];
    __m256 inside[WIDE_VECTORS];
    memcpy(general, x, sizeof(general));
    vmath_apply(function, general, general, WIDE_GROUP);
    EACH_VECTOR (k)
        inside[k] = wide_is_inside(function, wide_reach(function, x[k]));
    wide_evaluate(function, x);
    EACH_VECTOR (k)
        x[k] = _mm256_blendv_ps(_mm256_loadu_ps(general + k * WIDE_LANES), x[k], inside[k]);
}

#endif
