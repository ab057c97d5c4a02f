/* The loops of a matrix product for the vectors that every processor has: NEON or SSE2. */
#include "base/float16.h"

#define KERNELS gemm_portable
#define TARGET
#define LANES 4L

typedef float vector __attribute__((vector_size(16)));

#ifdef __aarch64__

#include <arm_neon.h>

#define VECTORS 4

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return vfmaq_f32(sum, a, b);
}

static inline vector load_f16(const void *from)
{
    float16x4_t halves;
    memcpy(&halves, from, sizeof(halves));
    return vcvt_f32_f16(halves);
}

#else

#define VECTORS 2

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return sum + a * b;
}

static inline vector load_f16(const void *from)
{
    uint16_t halves[LANES];
    memcpy(halves, from, sizeof(halves));
    return (vector){f16_to_float(halves[0]), f16_to_float(halves[1]), f16_to_float(halves[2]),
                    f16_to_float(halves[3])};
}

#endif

static inline vector load_bf16(const void *from)
{
    typedef uint32_t words __attribute__((vector_size(16)));
    uint16_t __attribute__((vector_size(8))) halves;
    memcpy(&halves, from, sizeof(halves));
    return (vector)(__builtin_convertvector(halves, words) << 16);
}

#include "tensor/gemm_template.h"
