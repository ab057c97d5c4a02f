#include "base/simd.h"

#ifdef __x86_64__

#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif

bool simd_wide;

__attribute__((constructor)) static void detect_processor(void)
{
#ifdef CPU_FEATURE_ACTIVE
    simd_wide = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C);
#else
    /* Every processor with these two also has F16C. */
    __builtin_cpu_init();
    simd_wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
}

#endif
