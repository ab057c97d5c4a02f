#include "base/vmath_wide.h"

#include "base/vmath_wide_pow.h"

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

SIMD_WIDE void vmath_pow_mixed(__m256 *power, const __m256 *x, const __m256 *y)
{
    float general[WIDE_GROUP];
    vmath_pow(general, (const float *)x, (const float *)y, WIDE_GROUP);
    /* SLEEF's NaN has every bit set, and would carry into its sign if rounded to bfloat16. */
    SIMD_LOOP
    for (int i = 0; i < WIDE_GROUP; i++)
        general[i] = isnan(general[i]) ? NAN : general[i];
    EACH_VECTOR (k)
        power[k] = _mm256_blendv_ps(_mm256_loadu_ps(general + k * WIDE_LANES), power[k],
                                    wide_is_common_power(x[k], y[k]));
}

#endif
