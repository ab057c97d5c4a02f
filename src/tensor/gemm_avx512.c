/* The loops of a matrix product for AVX-512, which has 32 registers. */
#include "base/simd.h"

#ifdef __x86_64__

#include <immintrin.h>

#define KERNELS gemm_avx512
#define TARGET __attribute__((target("avx512f,fma")))
#define LANES 16L
#define VECTORS 4
#define multiply_add _mm512_fmadd_ps

typedef float vector __attribute__((vector_size(64)));

TARGET static inline vector load_f16(const void *from)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

TARGET static inline vector load_bf16(const void *from)
{
    return (vector)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16);
}

#include "tensor/gemm_template.h"

#endif
