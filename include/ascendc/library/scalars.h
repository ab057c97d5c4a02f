// Constants, scalar functions, and the control register.
#pragma once

#include "builtins.h"
#include "copy.h"
#include "elementwise.h"

// Profiling marks and hints, which have no effect on results.
#define TRACE_START(...)
#define TRACE_STOP(...)
#define PRELOAD(...)

// As with min and max, any other function of the name wins.
template <class... T, std::enable_if_t<sizeof...(T) == 1 && (std::is_signed_v<T> && ...), int> = 0>
BELAY_INLINE constexpr auto(abs)(T... value)
{
    return ((value <= 0 ? 0 - value : value), ...);
}

template <class... T,
          std::enable_if_t<sizeof...(T) == 1 && (std::is_arithmetic_v<T> && ...), int> = 0>
BELAY_INLINE constexpr auto(sqrt)(T... value)
{
    using Real = std::conditional_t<(std::is_same_v<T, float> && ...), float, double>;
    return static_cast<Real>(__builtin_sqrt(static_cast<double>(value)...));
}

template <class... T,
          std::enable_if_t<sizeof...(T) == 1 && (std::is_integral_v<T> && ...), int> = 0>
BELAY_INLINE constexpr int64_t clz(T... value)
{
    return ((value ? __builtin_clzll(static_cast<uint64_t>(value)) : 64), ...);
}

inline void set_mask_count(BELAY_SITE)
{
    AscendC::SetMaskCount(site);
}

namespace belay
{

template <int first, int last>
inline constexpr uint64_t bitRange = ~uint64_t{0} >> (63 - last) & ~uint64_t{0} << first;

// A tie goes to even unless the mode says otherwise. `below` and `above` are the neighbours of
// `value`, or both equal to it.
constexpr bool RoundsUp(AscendC::RoundMode mode, double value, double below, double above,
                        bool belowIsEven)
{
    using AscendC::RoundMode;
    switch (mode) {
    case RoundMode::CAST_FLOOR: return false;
    case RoundMode::CAST_CEIL: return true;
    case RoundMode::CAST_TRUNC: return value < 0;
    case RoundMode::CAST_ODD: return belowIsEven;
    default:
        if (value - below != above - value)
            return value - below > above - value;
        return mode == RoundMode::CAST_ROUND ? value > 0 : !belowIsEven;
    }
}

inline int32_t RoundToInteger(float value, AscendC::RoundMode mode)
{
    if (!(value > -0x1p31F && value < 0x1p31F))
        return value > 0 ? INT32_MAX : value < 0 ? INT32_MIN : 0;
    const auto whole = static_cast<int32_t>(value);
    const int32_t below = whole - (whole > double{value});
    return below +
           (below != double{value} && RoundsUp(mode, value, below, below + 1.0, below % 2 == 0));
}

inline half RoundToHalf(float value, AscendC::RoundMode mode)
{
    const half nearest = value;
    if (float{nearest} == value || value != value || mode <= AscendC::RoundMode::CAST_RINT)
        return nearest;
    const bool isBelow = nearest < value;
    const half other =
        FromBits<half>(isBelow == (value > 0) ? nearest.bits + 1U : nearest.bits - 1U);
    const half below = isBelow ? nearest : other, above = isBelow ? other : nearest;
    return RoundsUp(mode, value, below, above, below.bits % 2 == 0) ? above : below;
}

} // namespace belay

namespace AscendC
{

inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint32_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0}, MASK_PLACEHOLDER_LIST[2] = {};
inline constexpr int32_t K_MAX_DIM = 8, NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr uint32_t TOTAL_UB_SIZE = (belay::npuArch == 2201  ? 192
                                           : belay::npuArch > 3000 ? 248
                                                                   : 256)
                                          << 10;
inline constexpr uint32_t TMP_UB_OFFSET = (belay::npuArch == 2201 ? 184 : 248) << 10;
inline constexpr uint32_t F32_NEG_INF = 0xFF800000;

namespace Std
{
using ::abs, ::max, ::min, ::sqrt;
} // namespace Std

constexpr int16_t GetDataBlockSizeInBytes()
{
    return 32;
}

// Like DivCeil, these give way to a kernel's own function of the name.
template <class A, class... B, std::enable_if_t<std::is_convertible_v<A, uint32_t>, int> = 0>
constexpr uint32_t Ceil(A a, B... b)
{
    return AscendC::DivCeil(static_cast<uint32_t>(a), static_cast<uint32_t>(b)...);
}

template <class A, class... B>
constexpr uint32_t ConstCeil(A a, B... b)
{
    return AscendC::Ceil(a, b...);
}

constexpr float ToFloat(const bfloat16_t &value)
{
    return value;
}

constexpr bfloat16_t ToBfloat16(float value)
{
    return value;
}

constexpr float Cast(const bfloat16_t &value)
{
    return value;
}

constexpr bfloat16_t Cast(float value)
{
    return value;
}

template <class S, class D, RoundMode mode>
D Cast(S value)
{
    static_assert(std::is_same_v<S, float>, "a scalar cast names its source first, which is float");
    BELAY_REQUIRE_TYPE("A scalar cast", D, (belay::types::of<half, int32_t>));
    if constexpr (std::is_same_v<D, half>)
        return belay::RoundToHalf(value, mode);
    else
        return belay::RoundToInteger(value, mode);
}

template <class S, class D, RoundMode mode>
D ScalarCast(S value)
{
    return Cast<S, D, mode>(value);
}

#define BELAY_BIT_FUNCTION(Name, OlderName, result)                                                \
    template <int bit = 1>                                                                         \
    constexpr int64_t Name(uint64_t value)                                                         \
    {                                                                                              \
        const uint64_t ones = bit ? value : ~value;                                                \
        return result;                                                                             \
    }                                                                                              \
    template <int bit = 1>                                                                         \
    constexpr int64_t OlderName(uint64_t value)                                                    \
    {                                                                                              \
        return Name<bit>(value);                                                                   \
    }
BELAY_BIT_FUNCTION(GetBitCount, ScalarGetCountOfValue, __builtin_popcountll(ones))
BELAY_BIT_FUNCTION(GetSFFValue, ScalarGetSFFValue, ones ? __builtin_ctzll(ones) : -1)
BELAY_BIT_FUNCTION(CountLeadingZero, ScalarCountLeadingZero, ones ? __builtin_clzll(ones) : 64)
#undef BELAY_BIT_FUNCTION

inline void ICachePreLoad(int64_t) {}
inline void OOMCheckAddrRange(const volatile void *, uint64_t) {}

template <int first, int last>
void SetCtrlSpr(int64_t value, BELAY_SITE)
{
    belay_set_mode(site.As("SetCtrlSpr"), BELAY_MODE_CONTROL, static_cast<uint64_t>(value) << first,
                   belay::bitRange<first, last>);
}

template <int first, int last>
int64_t GetCtrlSpr(BELAY_SITE)
{
    const auto bits =
        static_cast<uint64_t>(belay_query(site.As("GetCtrlSpr"), BELAY_QUERY_CONTROL));
    return static_cast<int64_t>((bits & belay::bitRange<first, last>) >> first);
}

template <int first, int last>
void ResetCtrlSpr(BELAY_SITE)
{
    SetCtrlSpr<first, last>(
        belay_query(site.As("ResetCtrlSpr"), BELAY_QUERY_FIRST_CONTROL) >> first, site);
}

struct AscendCUtils {
    static void SetOverflow(uint64_t keepsInfinity, BELAY_SITE)
    {
        SetCtrlSpr<48, 48>(keepsInfinity != 0, site);
    }

    template <class T>
    static void SetMask(int32_t length, BELAY_SITE)
    {
        SetVectorMask<T>(length, site);
    }

    template <class T>
    static void SetMask(uint64_t high, uint64_t low, BELAY_SITE)
    {
        SetVectorMask<T>(high, low, site);
    }

    static void ResetMask(BELAY_SITE) { AscendC::ResetMask(site); }
};

} // namespace AscendC
