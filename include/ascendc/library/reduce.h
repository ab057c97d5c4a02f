// Reductions: of a whole tensor, of each repeat, of each block and of each pair.
#pragma once

#include "lanes.h"

namespace AscendC
{

enum class ReduceType : uint8_t {
    SUM,
    MAX,
    MIN,
};

enum class ReduceOrder : uint8_t {
    ORDER_VALUE_INDEX,
    ORDER_INDEX_VALUE,
    ORDER_ONLY_VALUE,
    ORDER_ONLY_INDEX,
};

} // namespace AscendC

namespace belay
{

struct ReductionStrides {
    int32_t dstRepeat = 1, srcBlock = 1, srcRepeat = 8;
};

template <class T, class U>
void Reduce(Vector vector, AscendC::ReduceType type, belay_reduction_scope scope, Local<T> dst,
            Local<U> src, ReductionStrides strides,
            AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE)
{
    BELAY_REQUIRE_TYPE("A reduction", U, (types::of<half, float>));
    vector.dst = dst.Operand(1, strides.dstRepeat);
    vector.a = src.Operand(strides.srcBlock, strides.srcRepeat);
    belay_reduce(&vector, static_cast<belay_reduction>(type), scope,
                 static_cast<belay_result_layout>(order));
}

// Whole-tensor reductions loop over repeats themselves, so theirs is not an 8-bit field.
template <class T>
Vector ManyRepeats(const belay_call *call, const Mask &mask, int32_t repeat)
{
    Vector vector(call, mask, true, bitsOf<T>, 0);
    vector.lanes.repeats = repeat;
    return vector;
}

constexpr AscendC::ReduceOrder WithIndex(bool index)
{
    return index ? AscendC::ReduceOrder::ORDER_VALUE_INDEX : AscendC::ReduceOrder::ORDER_ONLY_VALUE;
}

} // namespace belay

namespace AscendC
{

// The third operand is a temporary, which is left alone.
template <class T, bool isSetMask = true>
void ReduceSum(belay::Local<T> dst, belay::Local<T> src, belay::Local<T>, int32_t count, BELAY_SITE)
{
    belay::Reduce({site.As("ReduceSum"), count, isSetMask}, ReduceType::SUM, BELAY_REDUCE_ALL, dst,
                  src, {});
}

template <class T>
void ReduceSum(belay::Local<T> dst, belay::Local<T> src, belay::Local<T>, belay::Mask mask,
               int32_t repeat, int32_t srcRepStride, BELAY_SITE)
{
    belay::Reduce(belay::ManyRepeats<T>(site.As("ReduceSum"), mask, repeat), ReduceType::SUM,
                  BELAY_REDUCE_ALL, dst, src, {1, 1, srcRepStride});
}

#define BELAY_REDUCE_EXTREME(Name, type)                                                           \
    template <class T>                                                                             \
    void Name(belay::Local<T> dst, belay::Local<T> src, belay::Local<T>, int32_t count,            \
              bool index = false, BELAY_SITE)                                                      \
    {                                                                                              \
        belay::Reduce({site.As(#Name), count}, type, BELAY_REDUCE_ALL, dst, src, {},               \
                      belay::WithIndex(index));                                                    \
    }                                                                                              \
    template <class T>                                                                             \
    void Name(belay::Local<T> dst, belay::Local<T> src, belay::Local<T>, belay::Mask mask,         \
              int32_t repeat, int32_t srcRepStride, bool index = false, BELAY_SITE)                \
    {                                                                                              \
        belay::Reduce(belay::ManyRepeats<T>(site.As(#Name), mask, repeat), type, BELAY_REDUCE_ALL, \
                      dst, src, {1, 1, srcRepStride}, belay::WithIndex(index));                    \
    }
BELAY_REDUCE_EXTREME(ReduceMax, ReduceType::MAX)
BELAY_REDUCE_EXTREME(ReduceMin, ReduceType::MIN)
#undef BELAY_REDUCE_EXTREME

#define BELAY_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride

#define BELAY_REDUCE_REPEATS(Name, type, U, ...)                                                   \
    template <__VA_ARGS__, bool isSetMask = true>                                                  \
    void Name(belay::Local<T> dst, belay::Local<U> src, BELAY_REPEATS, BELAY_STRIDES,              \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, BELAY_SITE)                      \
    {                                                                                              \
        belay::Reduce(BELAY_REPEATED(#Name, U), type, BELAY_REDUCE_EACH_REPEAT, dst, src,          \
                      {dstRepStride, srcBlkStride, srcRepStride}, order);                          \
    }
BELAY_REDUCE_REPEATS(ReduceRepeat, type, U, ReduceType type, class T, class U)
BELAY_REDUCE_REPEATS(WholeReduceSum, ReduceType::SUM, T, class T)
BELAY_REDUCE_REPEATS(WholeReduceMax, ReduceType::MAX, T, class T)
BELAY_REDUCE_REPEATS(WholeReduceMin, ReduceType::MIN, T, class T)
#undef BELAY_REDUCE_REPEATS

// The older names take the repeat count before the mask.
#define BELAY_OLD_REPEATS int64_t repeat, belay::Mask mask
#define BELAY_REDUCE_GROUPS(Name, type, scope, LANES, U, ...)                                      \
    template <__VA_ARGS__, bool isSetMask = true>                                                  \
    void Name(belay::Local<T> dst, belay::Local<U> src, LANES, BELAY_STRIDES, BELAY_SITE)          \
    {                                                                                              \
        belay::Reduce(BELAY_REPEATED(#Name, U), type, BELAY_REDUCE_EACH_##scope, dst, src,         \
                      {dstRepStride, srcBlkStride, srcRepStride});                                 \
    }
BELAY_REDUCE_GROUPS(ReduceDataBlock, type, BLOCK, BELAY_REPEATS, U, ReduceType type, class T,
                    class U)
BELAY_REDUCE_GROUPS(ReducePairElem, type, PAIR, BELAY_REPEATS, U, ReduceType type, class T, class U)
BELAY_REDUCE_GROUPS(BlockReduceSum, ReduceType::SUM, BLOCK, BELAY_OLD_REPEATS, T, class T)
BELAY_REDUCE_GROUPS(BlockReduceMax, ReduceType::MAX, BLOCK, BELAY_OLD_REPEATS, T, class T)
BELAY_REDUCE_GROUPS(BlockReduceMin, ReduceType::MIN, BLOCK, BELAY_OLD_REPEATS, T, class T)
BELAY_REDUCE_GROUPS(PairReduceSum, ReduceType::SUM, PAIR, BELAY_OLD_REPEATS, T, class T)
#undef BELAY_REDUCE_GROUPS
#undef BELAY_OLD_REPEATS
#undef BELAY_STRIDES

template <class T, bool isSetMask = true>
void RepeatReduceSum(belay::Local<T> dst, belay::Local<T> src, int64_t repeat, int32_t mask,
                     int32_t /* unused */, int32_t srcBlkStride, int32_t dstRepStride,
                     int32_t srcRepStride, BELAY_SITE)
{
    belay::Reduce(BELAY_REPEATED("RepeatReduceSum", T), ReduceType::SUM, BELAY_REDUCE_EACH_REPEAT,
                  dst, src, {dstRepStride, srcBlkStride, srcRepStride});
}

// The index arrives as the bits of an integer, as it does in a reduction's result.
#define BELAY_LAST_EXTREME(Name)                                                                   \
    template <class T>                                                                             \
    void Name(T &value, T &index, BELAY_SITE)                                                      \
    {                                                                                              \
        uint32_t position;                                                                         \
        value = static_cast<T>(belay_last_extreme(site.As(#Name), &position));                     \
        index = belay::FromBits<T>(position);                                                      \
    }                                                                                              \
    template <class T>                                                                             \
    void Name(T &value, BELAY_SITE)                                                                \
    {                                                                                              \
        T index;                                                                                   \
        Name(value, index, site);                                                                  \
    }
BELAY_LAST_EXTREME(GetReduceRepeatMaxMinSpr)
BELAY_LAST_EXTREME(GetReduceMaxMinCount)
#undef BELAY_LAST_EXTREME

template <class T>
T GetReduceRepeatSumSpr(BELAY_SITE)
{
    return static_cast<T>(belay_last_sum(site.As("GetReduceRepeatSumSpr")));
}

template <class T>
T GetAccVal(BELAY_SITE)
{
    return GetReduceRepeatSumSpr<T>(site);
}

} // namespace AscendC
