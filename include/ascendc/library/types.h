// Element types, and what the other headers need to know about them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "belay/kernel_library.h"
#include "belay/qualifiers.h"

// Becomes part of its caller, and so has its loads and stores checked if that is device code.
#define BELAY_INLINE __attribute__((always_inline))

// Base classes have a namespace to themselves, or argument-dependent lookup would show a kernel's
// own calls every function in `belay`.
namespace belay::bases
{

// A 16-bit IEEE-style float. Not every supported compiler has one built in.
template <int exponentBits>
struct Float16 {
    uint16_t bits;

    Float16() = default;

    template <class N, std::enable_if_t<std::is_convertible_v<N, double>, int> = 0>
    BELAY_INLINE constexpr Float16(N value) : bits(Narrow(static_cast<double>(value)))
    {
    }

    BELAY_INLINE constexpr operator float() const
    {
        const uint32_t exponent = (bits & infinity) >> fractionBits;
        const uint32_t fraction = bits & fractionMask;
        const uint32_t wideExponent = (bits & infinity) == infinity ? 255 : exponent + 127 - bias;
        const uint32_t wide = wideExponent << 23 | fraction << (23 - fractionBits);
        const float magnitude = exponent == 0 && bias != 127
                                    ? static_cast<float>(fraction) * 0x1p-24F
                                    : __builtin_bit_cast(float, wide);
        return bits & 0x8000 ? -magnitude : magnitude;
    }

    BELAY_INLINE constexpr Float16 &operator+=(float other) { return *this = float{*this} + other; }
    BELAY_INLINE constexpr Float16 &operator-=(float other) { return *this = float{*this} - other; }
    BELAY_INLINE constexpr Float16 &operator*=(float other) { return *this = float{*this} * other; }
    BELAY_INLINE constexpr Float16 &operator/=(float other) { return *this = float{*this} / other; }

private:
    static constexpr int fractionBits = 15 - exponentBits;
    static constexpr int bias = (1 << (exponentBits - 1)) - 1;
    static constexpr uint32_t fractionMask = (1U << fractionBits) - 1;
    static constexpr uint32_t infinity = 0x7FFF & ~fractionMask;

    // To nearest, ties to even. A carry out of the fraction steps the exponent, as it should.
    static constexpr uint16_t Narrow(double value)
    {
        const auto wide = __builtin_bit_cast(uint64_t, value);
        const auto sign = static_cast<uint16_t>(wide >> 48 & 0x8000);
        const int exponent = static_cast<int>(wide >> 52 & 0x7FF) - 1023 + bias;
        if (__builtin_isnan(value))
            return static_cast<uint16_t>(sign | infinity | 1U << (fractionBits - 1));
        if (exponent > 2 * bias)
            return static_cast<uint16_t>(sign | infinity);
        if (exponent < -fractionBits)
            return sign;
        const int dropped = 52 - fractionBits + (exponent < 1 ? 1 - exponent : 0);
        const uint64_t one = 1;
        const uint64_t significand = (wide & ((one << 52) - 1)) | one << 52;
        const uint64_t odd = significand >> dropped & 1;
        const uint64_t rounded = (significand + (one << (dropped - 1)) - 1 + odd) >> dropped;
        const auto base = static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << fractionBits;
        return static_cast<uint16_t>(sign | (base + rounded));
    }
};

} // namespace belay::bases

struct half : belay::bases::Float16<5> {
    half() = default;

    template <class N, std::enable_if_t<std::is_convertible_v<N, double>, int> = 0>
    BELAY_INLINE constexpr half(N value) : Float16(value)
    {
    }
};

struct bfloat16_t : belay::bases::Float16<8> {
    bfloat16_t() = default;

    template <class N, std::enable_if_t<std::is_convertible_v<N, double>, int> = 0>
    BELAY_INLINE constexpr bfloat16_t(N value) : Float16(value)
    {
    }
};

namespace AscendC
{

// Tensors pack two of these into a byte.
struct int4b_t {
    int8_t pair;
};

using ::bfloat16_t;
using ::half;

} // namespace AscendC

using AscendC::int4b_t;
using float16_t = half;
using float32_t = float;

namespace belay
{

constexpr int npuArch = __NPU_ARCH__;

// Keeps a parameter out of deduction, so that `Adds(halves, halves, 1.0, n)` converts its scalar.
template <class T>
using Scalar = typename std::enable_if<true, T>::type;

template <class T>
inline constexpr uint32_t bitsOf = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

template <class T>
constexpr belay_type TypeOf()
{
    using Plain = std::remove_cv_t<T>;
    if (std::is_integral_v<Plain>)
        return static_cast<belay_type>(2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<Plain>);
    return std::is_same_v<Plain, float>        ? BELAY_FLOAT
           : std::is_same_v<Plain, half>       ? BELAY_HALF
           : std::is_same_v<Plain, bfloat16_t> ? BELAY_BFLOAT16
           : std::is_same_v<Plain, int4b_t>    ? BELAY_INT4
                                               : BELAY_OPAQUE;
}

template <class T>
uint64_t ToBits(const T &value)
{
    static_assert(sizeof(T) <= sizeof(uint64_t), "a scalar operand has at most 8 bytes");
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <class T>
T FromBits(uint64_t bits)
{
    T value;
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof(T));
    return value;
}

// Sets of element types, a bit for each belay_type.
namespace types
{
template <class... T>
constexpr unsigned of = ((1U << TypeOf<T>()) | ...);

constexpr unsigned bits16 = of<int16_t, uint16_t>;
constexpr unsigned bits32 = of<int32_t, uint32_t>;
constexpr unsigned newerIntegers =
    npuArch == 3510 ? of<int8_t, uint8_t, int64_t, uint64_t> | bits16 | bits32 : 0;
constexpr unsigned reals = of<half, float> | (npuArch == 3510 ? of<bfloat16_t> : 0);
constexpr unsigned numbers = reals | of<int16_t, int32_t> | newerIntegers;
constexpr unsigned bitwise = bits16 | newerIntegers;
constexpr unsigned shiftable = bitwise | bits32;
constexpr unsigned movable = shiftable | of<half, bfloat16_t, float>;
} // namespace types

template <class D, class S> // NOLINTNEXTLINE(misc-redundant-expression): D may be S.
constexpr bool canCast = (bitsOf<D> != 4 && bitsOf<S> != 4) || (npuArch != 1001 && npuArch != 2002);

#define BELAY_REQUIRE_TYPE(name, T, set)                                                           \
    static_assert((belay::types::of<T> & (set)) != 0,                                              \
                  name " does not take this element type on this chip")

__attribute__((noinline)) inline const void *Caller()
{
    __asm__ volatile(""); // or the compiler would merge calls
    return __builtin_return_address(0);
}

// The place of a call in the user's source, which a default argument fills in.
class Site
{
public:
    // Not trivial, so that it is made where the callee will read it. Copying it would stall the
    // CPU.
    constexpr Site(const Site &other) : call(other.call) {} // NOLINT(modernize-use-equals-default)
    Site &operator=(const Site &) = default;

#ifdef __clang__ // which wrongly takes some default arguments to be always constant
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wconstant-evaluated"
#endif
    static constexpr Site
    Here(const char *file = __builtin_FILE(), uint32_t line = __builtin_LINE(),
         const void *pc = __builtin_is_constant_evaluated() ? nullptr : Caller())
    {
        return Site({nullptr, file, line, pc});
    }
#ifdef __clang__
#pragma clang diagnostic pop
#endif

    constexpr const belay_call *As(const char *name)
    {
        call.name = name;
        return &call;
    }

private:
    constexpr explicit Site(const belay_call &place) : call(place) {}
    belay_call call;
};

#define BELAY_SITE belay::Site site = belay::Site::Here()

// Operators cannot have default arguments, so an operand carries the site instead.
template <class T>
struct Located {
    template <class From, std::enable_if_t<std::is_convertible_v<From, T>, int> = 0>
    BELAY_INLINE constexpr Located(const From &from, Site at = Site::Here())
        : value(static_cast<T>(from)), site(at)
    {
    }
    T value;
    Site site;
};

// Wraps as the hardware's 8-bit fields do, and lets the checker know when it did.
constexpr uint8_t Wrap8(int64_t value, const char *what, const belay_call *call)
{
    if (value < 0 || value > UINT8_MAX)
        belay_note_wrapped(call, what, value);
    return static_cast<uint8_t>(value);
}

} // namespace belay
