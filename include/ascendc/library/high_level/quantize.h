// Quantisation: between reals and small integers.
#pragma once

#include "forms.h"

namespace AscendC
{

// It only repeats the arguments as constants.
struct AscendQuantConfig {
    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

enum DeQuantMode {
    DEQUANT_WITH_SINGLE_ROW,
    DEQUANT_WITH_MULTI_ROW,
};

struct DequantParams {
    uint32_t m = 0, n = 0, calCount = 0;
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

} // namespace AscendC

namespace belay
{

struct Factor : belay_coefficient {
    template <class T>
    Factor(Local<T> given) : belay_coefficient{given.Operand(), 0}
    {
    }

    template <class N, std::enable_if_t<std::is_convertible_v<N, float>, int> = 0>
    Factor(N given) : belay_coefficient{{}, static_cast<float>(given)}
    {
    }
};

template <class T>
void Quantize(const belay_call *call, Local<int8_t> dst, Local<T> src, Factor scale, Factor offset,
              uint32_t period, uint32_t count)
{
    BELAY_REQUIRE_REAL(T);
    const belay_scaling scaling{dst.Operand(), src.Operand(), scale, offset};
    belay_quantize(call, &scaling, count, period);
}

template <class D>
void Dequantize(const belay_call *call, Local<D> dst, Local<int32_t> src, Factor scale,
                const AscendC::DequantParams &params, AscendC::DeQuantMode mode)
{
    BELAY_REQUIRE_TYPE("AscendDequant", D, (types::of<half, bfloat16_t, float>));
    const uint32_t length = params.calCount;
    const bool folds = mode == AscendC::DEQUANT_WITH_SINGLE_ROW && params.m == 1 && length &&
                       length == PaddedToBlocks<D>(length) && params.n % length == 0;
    const belay_matrix shape{folds ? params.n / length : params.m, length,
                             folds ? length : params.n};
    const belay_scaling scaling{dst.Operand(), src.Operand(), scale, {}};
    belay_dequantize(call, &scaling, &shape);
}

// With no stated shape, the scales are as many groups as their tensor holds.
template <class T>
uint32_t GroupsOf(Local<T> scale, const AscendC::AntiQuantShapeInfo &stated, bool isTransposed,
                  uint32_t n)
{
    if (const uint32_t groups = isTransposed ? stated.scaleWidth : stated.scaleHeight)
        return groups;
    if (scale.shapeInfo.shapeDim == 2)
        return scale.shapeInfo.shape[isTransposed];
    return n ? scale.GetSize() / n : 1;
}

template <class In, class Out>
void ExpandWeights(const belay_call *call, Local<Out> dst, Local<In> src, Factor offset,
                   Factor scale, uint32_t k, uint32_t groups, bool isTransposed)
{
    BELAY_REQUIRE_TYPE("AscendAntiQuant", In, (types::of<int8_t, int4b_t>));
    BELAY_REQUIRE_TYPE("AscendAntiQuant", Out, (types::of<half, bfloat16_t>));
    const belay_scaling scaling{dst.Operand(), src.Operand(), scale, offset};
    belay_expand_weights(call, &scaling, k, k ? src.GetSize() / k : 0, groups, isTransposed);
}

} // namespace belay

namespace AscendC
{

#define BELAY_QUANT(PARAMETERS, period, count)                                                     \
    BELAY_FORMS(AscendQuant,                                                                       \
                (class T, bool isReuseSource = false,                                              \
                 const AscendQuantConfig &config = ASCEND_QUANT_DEFAULT_CFG),                      \
                (belay::Local<int8_t> dst, belay::Local<T> src),                                   \
                (BELAY_LIST PARAMETERS, BELAY_SITE),                                               \
                belay::Quantize(call, dst, src, scale, offset, period, count);)
BELAY_QUANT((float scale, float offset), 0, src.GetSize())
BELAY_QUANT((float scale, float offset, uint32_t count), 0, count)
BELAY_QUANT((belay::Local<T> scale, belay::Scalar<T> offset), scale.GetSize(), src.GetSize())
BELAY_QUANT((belay::Local<T> scale, belay::Scalar<T> offset, uint32_t period, uint32_t count),
            period, count)
BELAY_QUANT((belay::Local<T> scale, belay::Local<T> offset), scale.GetSize(), src.GetSize())
BELAY_QUANT((belay::Local<T> scale, belay::Local<T> offset, uint32_t period, uint32_t,
             uint32_t count),
            period, count)
#undef BELAY_QUANT

BELAY_FORMS(AscendDequant, (class D, class S, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW),
            (belay::Local<D> dst, belay::Local<int32_t> src, belay::Local<S> scale),
            (const DequantParams &params, BELAY_SITE),
            belay::Dequantize(call, dst, src, scale, params, mode);)

BELAY_FORMS(AscendDequant,
            (class D, class S, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW,
             class = std::enable_if_t<std::is_convertible_v<S, float>>),
            (belay::Local<D> dst, belay::Local<int32_t> src, S scale),
            (const DequantParams &params, BELAY_SITE), {
                const float factor = std::is_same_v<S, uint64_t>
                                         ? belay::FromBits<float>(belay::ToBits(scale))
                                         : static_cast<float>(scale);
                belay::Dequantize(call, dst, src, factor, params, mode);
            })

#define BELAY_ANTI_QUANT(FACTORS, offset, groups)                                                  \
    BELAY_FORMS(AscendAntiQuant, (class In, class Out, bool isTransposed),                         \
                (belay::Local<Out> dst, belay::Local<In> src, BELAY_LIST FACTORS),                 \
                (uint32_t k, [[maybe_unused]] const AntiQuantShapeInfo &shape = {}, BELAY_SITE),   \
                belay::ExpandWeights(call, dst, src, offset, scale, k, groups, isTransposed);)
#define BELAY_GROUPS belay::GroupsOf(scale, shape, isTransposed, k ? src.GetSize() / k : 0)
BELAY_ANTI_QUANT((belay::Local<Out> offset, belay::Local<Out> scale), offset, BELAY_GROUPS)
BELAY_ANTI_QUANT((belay::Local<Out> scale), 0, BELAY_GROUPS)
BELAY_ANTI_QUANT((belay::Scalar<Out> offset, belay::Scalar<Out> scale), offset, 1)
BELAY_ANTI_QUANT((belay::Scalar<Out> scale), 0, 1)
#undef BELAY_GROUPS
#undef BELAY_ANTI_QUANT

} // namespace AscendC
