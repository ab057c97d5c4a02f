// printf, assert and DumpTensor. In host code the first two behave as the C library's do.
#pragma once

// assert(c) passes nothing for its `...`, which -Wpedantic would report at every use.
#pragma GCC system_header

#include <cstdio> // now, because it undefines printf

#include "builtins.h"
#include "tensor.h"

namespace belay
{

// ASCENDC_DUMP may be defined as nothing, which leaves output on.
#if defined(ASCENDC_DUMP) && (0 - ASCENDC_DUMP - 1) == -1
#define BELAY_KERNELS_PRINT false
#else
#define BELAY_KERNELS_PRINT true
#endif

template <class T>
inline constexpr bool isReal =
    std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

// A kernel's printf formats by the type of the argument, not by what the format claims.
template <class T>
belay_print_argument PrintArgument(T value)
{
    if constexpr (isReal<T>) {
        return {BELAY_PRINT_REAL, sizeof(T), 0, static_cast<double>(value), nullptr};
    } else if constexpr (std::is_convertible_v<T, const char *>) {
        return {BELAY_PRINT_STRING, sizeof(void *), 0, 0, static_cast<const char *>(value)};
    } else if constexpr (std::is_pointer_v<T>) {
        return {BELAY_PRINT_POINTER, sizeof(void *), reinterpret_cast<uintptr_t>(value), 0,
                nullptr};
    } else {
        return {std::is_unsigned_v<T> ? BELAY_PRINT_UNSIGNED : BELAY_PRINT_SIGNED, sizeof(T),
                static_cast<uint64_t>(value), 0, nullptr};
    }
}

template <class T>
auto Promote(T value)
{
    if constexpr (isReal<T> && sizeof(T) == 2)
        return static_cast<double>(value);
    else
        return value;
}

template <class... Arguments>
[[noreturn]] void FailAssertion(belay_call call, const char *condition, const char *format,
                                Arguments... values)
{
    const belay_print_argument arguments[] = {PrintArgument(values)..., {}};
    const belay_text text{format, arguments, sizeof...(values)};
    belay_assertion_failed(&call, condition, &text);
}

// Internal linkage, since files of one program may differ in ASCENDC_DUMP.
template <class... Arguments>
static int belay_printf(const char *format, Arguments... values)
{
    if (belay_core_type == BELAY_NO_CORE)
        return belay_print_on_host(format, Promote(values)...);
    if (!BELAY_KERNELS_PRINT)
        return 0;
    const belay_print_argument arguments[] = {PrintArgument(values)..., {}};
    const belay_text text{format, arguments, sizeof...(values)};
    return belay_print(&text);
}

} // namespace belay

// A macro, because no overload can win against the C function when there is only a format.
#undef printf
#define printf(...) belay_printf(__VA_ARGS__)
#define PRINTF(...) belay_printf(__VA_ARGS__)

using belay::belay_printf;

namespace std // NOLINT(cert-dcl58-cpp): keeps std::printf spellable
{
using belay::belay_printf;
}

// <cassert> redefines assert each time it is included, but then calls this name.
#include <cassert>
#define __assert_fail belay_libc_assertion_failed // NOLINT(bugprone-reserved-identifier)

// A message begins with a string literal, which joins the empty one here.
#define BELAY_ASSERT(text, condition, ...)                                                         \
    (static_cast<bool>(condition) || (!BELAY_KERNELS_PRINT && belay_core_type != BELAY_NO_CORE)    \
         ? static_cast<void>(0)                                                                    \
         : belay::FailAssertion({__PRETTY_FUNCTION__, __FILE__, __LINE__, nullptr}, text,          \
                                "" __VA_ARGS__))

#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#define ascendc_assert(...) static_cast<void>(0)
#else
#define assert(condition, ...) BELAY_ASSERT(#condition, condition, __VA_ARGS__)
#define ascendc_assert(condition, ...) BELAY_ASSERT(#condition, condition, __VA_ARGS__)
#endif

#if defined(ASCENDC_CPU_DEBUG) && !defined(ASSERT)
#define ASSERT(condition) assert(condition)
#elif !defined(ASSERT)
#define ASSERT(...)
#endif

// These serve CPU mode. For a chip they vanish, arguments and all.
#ifdef ASCENDC_CPU_DEBUG
#define ASCENDC_ASSERT(condition, ...)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            __VA_ARGS__;                                                                           \
            belay::FailAssertion({__PRETTY_FUNCTION__, __FILE__, __LINE__, nullptr}, #condition,   \
                                 "");                                                              \
        }                                                                                          \
    } while (0)
#define ASCENDC_DEBUG_ASSERT(...) ASCENDC_ASSERT(__VA_ARGS__)
#define KERNEL_LOG(level, format, ...) belay_printf("[" #level "] " format "\n", ##__VA_ARGS__)
#else
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#endif

namespace AscendC
{

using belay::belay_printf;

template <class T, template <class> class Tensor>
static void DumpTensor(const Tensor<T> &tensor, uint32_t description, uint32_t count,
                       const ShapeInfo &shape = {}, BELAY_SITE)
{
    const belay_operand operand = tensor.Operand();
    if (BELAY_KERNELS_PRINT)
        belay_dump_tensor(site.As("DumpTensor"), &operand, description, count, shape.shape,
                          shape.shapeDim);
}

static inline void PrintTimeStamp(uint32_t id, BELAY_SITE)
{
    printf("desc_id is %u, timestamp is %ld\n", id, GetSystemCycle(site));
}

} // namespace AscendC
