// For host code: how large a temporary each high-level call needs. Here none uses its temporary, so
// every answer is one small size that InitBuffer accepts. An NPU needs more.
#pragma once

#include "vector_tiling.h"

namespace belay
{

inline constexpr uint32_t temporarySize = 256;

inline bool AnswerSizes(uint32_t &most, uint32_t &least)
{
    most = least = temporarySize;
    return true;
}

} // namespace belay

namespace AscendC
{

enum class SortType {
    RADIX_SORT,
    MERGE_SORT,
};

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};

#define BELAY_SHAPE const ge::Shape &
#define BELAY_CHIP const platform_ascendc::PlatformAscendC &
#define BELAY_SIZES uint32_t &most, uint32_t &least
#define BELAY_RANGE(Name, ...)                                                                     \
    inline bool Get##Name##TmpSize(__VA_ARGS__)                                                    \
    {                                                                                              \
        return belay::AnswerSizes(most, least);                                                    \
    }
#define BELAY_ONE_SIZE(Name, ...)                                                                  \
    inline uint32_t Get##Name##TmpSize(__VA_ARGS__)                                                \
    {                                                                                              \
        return belay::temporarySize;                                                               \
    }
#define BELAY_USUAL(Name) BELAY_RANGE(Name##MaxMin, BELAY_SHAPE, uint32_t, bool, BELAY_SIZES)
#define BELAY_SHORT(Name) BELAY_RANGE(Name##MaxMin, BELAY_SHAPE, uint32_t, BELAY_SIZES)
#define BELAY_REDUCTION(Name)                                                                      \
    BELAY_RANGE(Reduce##Name##MaxMin, BELAY_SHAPE, ge::DataType, ReducePattern, bool, bool,        \
                BELAY_SIZES)
#define BELAY_EACH_END(Name, ...)                                                                  \
    BELAY_ONE_SIZE(Name##Min, __VA_ARGS__) BELAY_ONE_SIZE(Name##Max, __VA_ARGS__)

// clang-format off
BELAY_USUAL(Sigmoid) BELAY_USUAL(Sin) BELAY_USUAL(Cos) BELAY_USUAL(Tan) BELAY_USUAL(Asin)
BELAY_USUAL(Acos) BELAY_USUAL(Atan) BELAY_USUAL(Sinh) BELAY_USUAL(Cosh) BELAY_USUAL(Tanh)
BELAY_USUAL(Asinh) BELAY_USUAL(Acosh) BELAY_USUAL(Atanh) BELAY_USUAL(Erf) BELAY_USUAL(Erfc)
BELAY_USUAL(Lgamma) BELAY_USUAL(Digamma) BELAY_USUAL(Log) BELAY_USUAL(Log2) BELAY_USUAL(Log10)
BELAY_USUAL(Floor) BELAY_USUAL(Ceil) BELAY_USUAL(Trunc) BELAY_USUAL(Frac) BELAY_USUAL(Sign)
BELAY_USUAL(Fmod) BELAY_USUAL(Xor) BELAY_USUAL(GeGLU) BELAY_USUAL(ReGlu) BELAY_USUAL(Clamp)
BELAY_USUAL(Exp) BELAY_USUAL(Axpy) BELAY_USUAL(LayerNorm) BELAY_USUAL(LayerNormGrad)
BELAY_USUAL(LayerNormGradBeta) BELAY_USUAL(WelfordFinalize) BELAY_USUAL(DropOut)
BELAY_SHORT(Gelu) BELAY_SHORT(AscendQuant) BELAY_SHORT(AscendDequant) BELAY_SHORT(Quantize)
BELAY_SHORT(Dequantize) BELAY_SHORT(Pad)
BELAY_REDUCTION(Sum) BELAY_REDUCTION(Mean) BELAY_REDUCTION(Max) BELAY_REDUCTION(Min)
BELAY_REDUCTION(Prod) BELAY_REDUCTION(Any) BELAY_REDUCTION(All)
    // clang-format on

    BELAY_RANGE(Silu, BELAY_SHAPE, uint32_t, bool,
                BELAY_SIZES) BELAY_RANGE(Swish, BELAY_SHAPE, uint32_t, bool, BELAY_SIZES)
        BELAY_RANGE(SwiGLUMaxMin, BELAY_SHAPE, uint32_t, BELAY_SIZES,
                    bool) BELAY_RANGE(PowerMaxMin, BELAY_SHAPE, BELAY_SHAPE, bool, uint32_t, bool,
                                      BELAY_SIZES) BELAY_RANGE(RoundMaxMin, BELAY_CHIP, BELAY_SHAPE,
                                                               uint32_t, bool, BELAY_SIZES)
            BELAY_RANGE(UnPadMaxMin, BELAY_CHIP, BELAY_SHAPE, uint32_t, BELAY_SIZES) BELAY_RANGE(
                BroadCastMaxMin, BELAY_CHIP, BELAY_SHAPE, BELAY_SHAPE, uint32_t, bool,
                BELAY_SIZES) BELAY_RANGE(CumSumMaxMin, BELAY_SHAPE, uint32_t, bool, bool,
                                         BELAY_SIZES) BELAY_RANGE(SumMaxMin, uint32_t, uint32_t,
                                                                  bool, BELAY_SIZES)
                BELAY_RANGE(MeanMaxMin, uint32_t, uint32_t, uint32_t, bool,
                            BELAY_SIZES) BELAY_RANGE(ArangeMaxMin, BELAY_SIZES)
                    BELAY_RANGE(ArithProgressionMaxMin, BELAY_SIZES) BELAY_RANGE(
                        SelectMaxMin, BELAY_SHAPE, BELAY_SHAPE, uint32_t, BELAY_SHAPE, uint32_t,
                        bool,
                        BELAY_SIZES) BELAY_RANGE(SelectWithBytesMaskMaxMin,
                                                 BELAY_SHAPE, BELAY_SHAPE, uint32_t,
                                                 BELAY_SHAPE, uint32_t, bool, BELAY_SIZES)
                        BELAY_RANGE(AscendAntiQuantMaxMin, BELAY_SHAPE, BELAY_SHAPE, bool,
                                    ge::DataType, ge::DataType,
                                    BELAY_SIZES) BELAY_RANGE(AntiQuantizeMaxMin,
                                                             BELAY_SHAPE, BELAY_SHAPE, bool,
                                                             ge::DataType, ge::DataType,
                                                             BELAY_SIZES)
                            BELAY_RANGE(TransposeMaxMin, BELAY_SHAPE, uint32_t, uint32_t,
                                        BELAY_SIZES) BELAY_RANGE(ConfusionTransposeMaxMin,
                                                                 BELAY_SHAPE, uint32_t, uint32_t,
                                                                 BELAY_SIZES)
                                BELAY_RANGE(SortMaxMin, BELAY_SHAPE, ge::DataType, ge::DataType,
                                            bool, const SortConfig &, BELAY_SIZES)
                                    BELAY_RANGE(TopKMaxMin, BELAY_CHIP, int32_t,
                                                int32_t, bool, bool, TopKMode, bool, uint32_t,
                                                BELAY_SIZES) BELAY_RANGE(RmsNormMaxMin,
                                                                         BELAY_SHAPE, uint32_t,
                                                                         BELAY_SIZES, bool = false)
                                        BELAY_RANGE(LayerNormMaxMin, BELAY_SHAPE, uint32_t, bool,
                                                    bool, bool,
                                                    BELAY_SIZES) BELAY_RANGE(NormalizeMaxMin,
                                                                             BELAY_SHAPE, uint32_t,
                                                                             uint32_t, bool, bool,
                                                                             bool, BELAY_SIZES)
                                            BELAY_RANGE(DeepNormMaxMin, BELAY_SHAPE, uint32_t, bool,
                                                        bool, BELAY_SIZES)
                                                BELAY_RANGE(WelfordUpdateMaxMin, BELAY_SHAPE,
                                                            uint32_t, uint32_t, bool, bool,
                                                            BELAY_SIZES) BELAY_EACH_END(Gelu,
                                                                                        BELAY_SHAPE,
                                                                                        uint32_t)
                                                    BELAY_EACH_END(
                                                        SoftMax, BELAY_SHAPE, uint32_t,
                                                        bool) BELAY_EACH_END(LogSoftMax,
                                                                             BELAY_SHAPE, uint32_t,
                                                                             bool)
                                                        BELAY_EACH_END(DropOut, BELAY_SHAPE,
                                                                       uint32_t, bool)
                                                            BELAY_EACH_END(SoftMaxGrad, BELAY_SHAPE,
                                                                           uint32_t, bool, bool)
                                                                BELAY_EACH_END(SoftMaxFlashV2,
                                                                               BELAY_SHAPE,
                                                                               uint32_t, uint32_t,
                                                                               bool, bool = false,
                                                                               bool = false)
                                                                    BELAY_ONE_SIZE(Sort, BELAY_CHIP,
                                                                                   uint32_t,
                                                                                   uint32_t)
                                                                        BELAY_ONE_SIZE(Concat,
                                                                                       BELAY_CHIP,
                                                                                       uint32_t,
                                                                                       uint32_t)

#undef BELAY_SHAPE
#undef BELAY_CHIP
#undef BELAY_SIZES
#undef BELAY_RANGE
#undef BELAY_ONE_SIZE
#undef BELAY_USUAL
#undef BELAY_SHORT
#undef BELAY_REDUCTION
#undef BELAY_EACH_END

} // namespace AscendC
