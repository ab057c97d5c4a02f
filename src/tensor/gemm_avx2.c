/* The loops of a matrix product for AVX2, which has 16 registers. */
#include "base/simd.h"

#ifdef __x86_64__

#include <immintrin.h>

#define KERNELS gemm_avx2
#define TARGET SIMD_WIDE
#define LANES 8L
#define VECTORS 2
#define multiply_add _mm256_fmadd_ps

typedef float vector __attribute__((vector_size(32)));

TARGET static inline vector load_f16(const void *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

TARGET static inline vector load_bf16(const void *from)
{
    return (vector)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)), 16);
}

#include "tensor/gemm_template.h"

#endif
