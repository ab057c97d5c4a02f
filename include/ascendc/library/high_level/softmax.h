// The softmax family. The shape decides what is done; the tiling is not read.
#pragma once

#include "forms.h"

namespace AscendC
{

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375F;
};

enum class SoftmaxMode {
    SOFTMAX_NORMAL,
    SOFTMAX_OUTPUT_WITHOUT_BRC,
};

struct SoftmaxConfig {
    constexpr SoftmaxConfig(bool checks, uint32_t rows = 0, uint32_t columns = 0,
                            SoftmaxMode output = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks), oriSrcM(rows), oriSrcK(columns), mode(output)
    {
    }

    bool isCheckTiling;
    uint32_t oriSrcM, oriSrcK;
    SoftmaxMode mode;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{true};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo &shape, uint32_t, uint32_t,
                                                 uint32_t, bool = false, bool = false, bool = false,
                                                 bool = false)
{
    SoftMaxTiling tiling;
    tiling.srcM = shape.srcM;
    tiling.srcK = shape.srcK;
    tiling.srcSize = shape.srcM * shape.srcK;
    return tiling;
}

} // namespace AscendC

namespace belay
{

struct Softmax : belay_softmax {
    template <class T>
    Softmax(Local<T> to, Local<T> from, AscendC::SoftMaxShapeInfo info, bool isNz) : belay_softmax{}
    {
        BELAY_REQUIRE_REAL(T);
        if (info.srcM == 0 || info.srcK == 0)
            info = Flatten(from.shapeInfo);
        shape = {info.oriSrcM, info.oriSrcK, info.srcK};
        fractal_rows = isNz ? info.srcM : 0;
        dst = to.Operand();
        src = from.Operand();
    }

    template <class S>
    Softmax &With(Local<S> sums, Local<S> maxima)
    {
        sum = sums.Operand();
        max = maxima.Operand();
        return *this;
    }

    template <class T, class S>
    Softmax &Updating(bool updates, Local<T> decays, Local<S> sums, Local<S> maxima)
    {
        if (updates) {
            decay = decays.Operand();
            in_sum = sums.Operand();
            in_max = maxima.Operand();
        }
        return *this;
    }

    void Run(const belay_call *call, belay_softmax_kind kind) const
    {
        belay_run_softmax(call, this, kind);
    }

private:
    static AscendC::SoftMaxShapeInfo Flatten(const AscendC::ShapeInfo &info)
    {
        AscendC::SoftMaxShapeInfo flat{1, 0, 1, 0};
        for (uint8_t i = 0; i < info.shapeDim; i++) {
            flat.srcM *= i ? flat.srcK : 1;
            flat.srcK = info.shape[i];
        }
        for (uint8_t i = 0; i < info.originalShapeDim; i++) {
            flat.oriSrcM *= i ? flat.oriSrcK : 1;
            flat.oriSrcK = info.originalShape[i];
        }
        return flat;
    }
};

} // namespace belay

namespace AscendC
{

#define BELAY_OPTIONS                                                                              \
    bool isReuseSource = false, bool isBasicBlock = false, bool isNz = false,                      \
         const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG, class S = T
#define BELAY_STATISTICS                                                                           \
    belay::Local<T> dst, belay::Local<S> sum, belay::Local<S> max, belay::Local<T> src
#define BELAY_SHAPE const SoftMaxShapeInfo &shape = {}, BELAY_SITE

BELAY_FORMS(SoftMax, (class T, BELAY_OPTIONS), (BELAY_STATISTICS),
            (const SoftMaxTiling &, BELAY_SHAPE),
            belay::Softmax(dst, src, shape, isNz).With(sum, max).Run(call, BELAY_SOFTMAX);)

BELAY_FORMS(SoftMax,
            (class T, bool isReuseSource = false, bool isBasicBlock = false,
             const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG),
            (belay::Local<T> dst, belay::Local<T> src), (const SoftMaxTiling &, BELAY_SHAPE),
            belay::Softmax(dst, src, shape, false).Run(call, BELAY_SOFTMAX);)

BELAY_FORMS(
    SimpleSoftMax, (class T, BELAY_OPTIONS), (BELAY_STATISTICS),
    (const SoftMaxTiling &, BELAY_SHAPE),
    belay::Softmax(dst, src, shape, isNz).With(sum, max).Run(call, BELAY_SOFTMAX_FROM_STATISTICS);)

BELAY_FORM(LogSoftMax, (class T, bool isReuseSource = false, bool isNz = false, class S = T),
           (BELAY_STATISTICS, belay::Local<uint8_t>, const LogSoftMaxTiling &, BELAY_SHAPE),
           belay::Softmax(dst, src, shape, isNz).With(sum, max).Run(call, BELAY_SOFTMAX_LOG);)

BELAY_FORMS(SoftmaxFlashV2, (class T, bool isUpdate = false, BELAY_OPTIONS),
            (BELAY_STATISTICS, belay::Local<T> expMax, belay::Local<S> inSum,
             belay::Local<S> inMax),
            (const SoftMaxTiling &, BELAY_SHAPE), {
                belay::Softmax softmax(dst, src, shape, isNz);
                softmax.has_packed_statistics =
                    config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
                softmax.With(sum, max)
                    .Updating(isUpdate, expMax, inSum, inMax)
                    .Run(call, BELAY_SOFTMAX_FLASH);
            })

BELAY_FORMS(SoftmaxFlashV3,
            (class T, class S, bool isUpdate = false, bool isReuseSource = false,
             bool isBasicBlock = false, bool isNz = false,
             const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG),
            (belay::Local<T> dst, belay::Local<S> mean, belay::Local<S> sum, belay::Local<S> max,
             belay::Local<T> src, belay::Local<T> expMax, belay::Local<S> inMean,
             belay::Local<S> inSum, belay::Local<S> inMax),
            (const SoftMaxTiling &, const SoftMaxParams &params, BELAY_SITE), {
                belay::Softmax softmax(
                    dst, src, {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK}, isNz);
                softmax.mean = mean.Operand();
                softmax.in_mean = isUpdate ? inMean.Operand() : belay_operand{};
                softmax.round = params.loopCnt;
                softmax.alpha = params.alpha;
                softmax.With(sum, max)
                    .Updating(isUpdate, expMax, inSum, inMax)
                    .Run(call, BELAY_SOFTMAX_FLASH);
            })

BELAY_FORMS(SoftmaxGrad, (class T, bool isReuseSource = false, bool isNz = false),
            (belay::Local<T> dst, belay::Local<T> gradient, belay::Local<T> src),
            (const SoftMaxTiling &, bool isFront = false, BELAY_SHAPE), {
                belay::Softmax softmax(dst, src, shape, isNz);
                softmax.gradient = gradient.Operand();
                softmax.Run(call, isFront ? BELAY_SOFTMAX_GRADIENT_SUM : BELAY_SOFTMAX_GRADIENT);
            })

BELAY_FORMS(SoftmaxGradFront, (class T, bool isBasicBlock = false, bool isNz = false),
            (belay::Local<T> dst, belay::Local<T> gradient, belay::Local<T> src),
            (const SoftMaxTiling &, BELAY_SHAPE), {
                belay::Softmax softmax(dst, src, shape, isNz);
                softmax.gradient = gradient.Operand();
                softmax.Run(call, BELAY_SOFTMAX_GRADIENT_SUM);
            })

#undef BELAY_OPTIONS
#undef BELAY_STATISTICS
#undef BELAY_SHAPE

template <class T, class S, bool isNz = false, uint8_t step = 0>
bool AdjustSoftMaxRes(belay::Local<T> result, belay::Local<S> maxima, uint32_t from,
                      belay::Scalar<T> to, const SoftMaxShapeInfo &shape, BELAY_SITE)
{
    belay::Softmax softmax(result, result, {shape.srcM, shape.srcK, shape.srcM, shape.srcK}, isNz);
    softmax.max = maxima.Operand();
    softmax.has_packed_statistics = step != 0;
    return belay_replace_rows(site.As("AdjustSoftMaxRes"), &softmax, from, to);
}

} // namespace AscendC
