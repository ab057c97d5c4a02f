/*
 * The words that Ascend C adds to C++, and the macros that name the target. Under the compiler
 * driver they are left for its rewriter; under a plain compiler (CPU mode) they vanish.
 */
#ifndef BELAY_QUALIFIERS_H
#define BELAY_QUALIFIERS_H

#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the language's names. */
#ifdef __BELAY_DRIVER__
#define __global__ __global__
#define __aicore__ __aicore__
#define __host__ __host__
#define __gm__ __gm__
#define __ubuf__ __ubuf__
/* Each `call` is applied to the enclosing kernel's belay::kernel_traits. */
#define BELAY_TRAIT(call) __belay_trait__(call)
#define __kfc_workspace__ __kfc_workspace__
#else
#define __global__
#define __aicore__
#define __host__
#define __gm__
#define __ubuf__
#define BELAY_TRAIT(call)
#define __kfc_workspace__
#endif

#define __vector__ BELAY_TRAIT(on_cores(0, 1))
#define __cube__ BELAY_TRAIT(on_cores(1, 0))
#define __mix__(cube, vector) BELAY_TRAIT(mixed(cube, vector))
#define __schedmode__(mode) BELAY_TRAIT(scheduled(mode))
#define KERNEL_TASK_TYPE_DEFAULT(type) BELAY_TRAIT(typed(::belay::task_type::type))
#ifdef __CCE_KT_TEST__ /* where the key is no constant, and SetKernelMode chooses the cores */
#define KERNEL_TASK_TYPE(key, type)
#else
#define KERNEL_TASK_TYPE(key, type)                                                                \
    BELAY_TRAIT(keyed(TILING_KEY_VAR == (key), ::belay::task_type::type))
#endif

#ifndef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))
#endif

#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__

/* Sources repeat this definition, which is legal only if even its spaces are the same. */
/* clang-format off */
#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif
/* clang-format on */

#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif

#if __NPU_ARCH__ == 1001
#define BELAY_CCE_AICORE 100
#define __DAV_C100__ 1
#elif __NPU_ARCH__ == 2002
#define BELAY_CCE_AICORE 200
#define __DAV_M200__ 1
#elif __NPU_ARCH__ == 2201 && defined(__DAV_CUBE__)
#define BELAY_CCE_AICORE 220
#define __DAV_C220_CUBE__ 1
#elif __NPU_ARCH__ == 2201
#define BELAY_CCE_AICORE 220
#define __DAV_VEC__ 1
#define __DAV_C220_VEC__ 1
#elif __NPU_ARCH__ == 3002
#define BELAY_CCE_AICORE 300
#define __DAV_M300__ 1
#elif __NPU_ARCH__ == 3510
#define BELAY_CCE_AICORE 310
#define __DAV_C310__ 1
#ifndef __DAV_CUBE__
#define __DAV_VEC__ 1
#endif
#else
#error "__NPU_ARCH__ must be 1001, 2002, 2201, 3002 or 3510"
#endif

#ifndef __CCE_AICORE__
#define __CCE_AICORE__ BELAY_CCE_AICORE
#endif
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

#ifdef __cplusplus
namespace belay
{
/* In CPU mode the key is chosen at run time, by ICPU_SET_TILING_KEY. */
inline uint64_t tiling_key;
} // namespace belay
#endif

#ifndef TILING_KEY_VAR
#if defined(__BELAY_DRIVER__) && !defined(__CCE_KT_TEST__)
#define TILING_KEY_VAR 0
#else
#define TILING_KEY_VAR (::belay::tiling_key)
#endif
#endif

#endif
