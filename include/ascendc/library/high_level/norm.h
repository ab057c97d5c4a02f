// Layer and RMS normalisation, their gradients, and Welford's running variance.
#pragma once

#include "forms.h"

namespace AscendC
{

struct LayerNormPara {
    uint32_t aLength = 0, rLength = 0, rLengthWithPadding = 0;
};

struct NormalizePara {
    uint32_t aLength = 0, rLength = 0, rLengthWithPadding = 0;
};

struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};

struct WelfordUpdateConfig {
    bool isInplace = false;
};

struct WelfordUpdateParam {
    uint32_t rnLength = 0, abLength = 0, abComputeLength = 0;
    float nRec = 0;
};

struct WelfordFinalizePara {
    uint32_t rnLength = 0, abLength = 0, headCount = 0, headCountLength = 0;
    uint32_t tailCount = 0, tailCountLength = 0;
    float abRec = 0, rRec = 0;
};

inline constexpr LayerNormConfig LNCFG_NORM{};
inline constexpr NormalizeConfig NLCFG_NORM{};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG{};

} // namespace AscendC

namespace belay
{

struct Norm : belay_norm {
    template <class T>
    Norm(Local<T> to, Local<T> from, belay_matrix rows, float eps) : belay_norm{}
    {
        BELAY_REQUIRE_REAL(T);
        shape = rows;
        epsilon = eps;
        dst = to.Operand();
        x = from.Operand();
    }

    template <class Tiling>
    static belay_matrix Rows(const Tiling &tiling)
    {
        return {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength};
    }

    template <class T>
    Norm &With(belay_operand belay_norm::*role, Local<T> tensor, bool isWanted = true)
    {
        if (isWanted)
            this->*role = tensor.Operand();
        return *this;
    }

    template <class T, class Config = AscendC::LayerNormConfig>
    Norm &Affine(Local<T> gains, Local<T> biases, const Config &config = {})
    {
        return With(&Norm::gamma, gains, !config.isNoGamma)
            .With(&Norm::beta, biases, !config.isNoBeta);
    }

    template <class T>
    Norm &Moments(Local<T> means, Local<T> variances)
    {
        return With(&Norm::mean, means).With(&Norm::variance, variances);
    }

    void Run(const belay_call *call, belay_norm_kind kind) const
    {
        belay_run_norm(call, this, kind);
    }
};

using Floats = Local<float>;

inline belay_welford Welford(Floats mean, Floats spread, Floats inMean, Floats inSpread,
                             uint32_t count, float reciprocal)
{
    return {mean.Operand(), spread.Operand(), inMean.Operand(), inSpread.Operand(),
            count,          reciprocal};
}

} // namespace belay

namespace AscendC
{

BELAY_FORMS(RmsNorm, (class T, bool isBasicBlock = false),
            (belay::Local<T> dst, belay::Local<T> src, belay::Local<T> gamma),
            (belay::Scalar<T> epsilon, const RmsNormTiling &tiling, BELAY_SITE), {
                belay::Norm norm(dst, src, belay::Norm::Rows(tiling), epsilon);
                norm.With(&belay_norm::gamma, gamma).Run(call, BELAY_NORM_RMS);
            })

BELAY_FORMS(LayerNorm, (class T, bool isReuseSource = false),
            (belay::Local<T> dst, belay::Local<T> mean, belay::Local<T> variance, belay::Local<T> x,
             belay::Local<T> gamma, belay::Local<T> beta),
            (belay::Scalar<T> epsilon, const LayerNormTiling &tiling, BELAY_SITE), {
                belay::Norm norm(dst, x, belay::Norm::Rows(tiling), epsilon);
                norm.Affine(gamma, beta).Moments(mean, variance).Run(call, BELAY_NORM_LAYER);
            })

BELAY_FORMS(LayerNorm,
            (class U, class T, bool isReuseSource = false,
             const LayerNormConfig &config = LNCFG_NORM),
            (belay::Local<T> dst, belay::Floats mean, belay::Floats spread, belay::Local<T> x,
             belay::Local<U> gamma, belay::Local<U> beta, float epsilon),
            (const LayerNormPara &rows, const LayerNormSeparateTiling &, BELAY_SITE), {
                belay::Norm(dst, x, {rows.aLength, rows.rLength, rows.rLengthWithPadding}, epsilon)
                    .Affine(gamma, beta, config)
                    .With(&belay_norm::mean, mean, !config.isOnlyOutput)
                    .With(config.isOutputRstd ? &belay_norm::rstd : &belay_norm::variance, spread,
                          !config.isOnlyOutput)
                    .Run(call, BELAY_NORM_LAYER);
            })

BELAY_FORMS(Normalize,
            (class U, class T, bool isReuseSource = false,
             const NormalizeConfig &config = NLCFG_NORM),
            (belay::Local<T> dst, belay::Floats rstd, belay::Floats mean, belay::Floats variance,
             belay::Local<T> x, belay::Local<U> gamma, belay::Local<U> beta),
            (float epsilon, const NormalizePara &rows, BELAY_SITE), {
                static_assert(config.reducePattern == ReducePattern::AR,
                              "Normalize works only along rows");
                belay::Norm(dst, x, {rows.aLength, rows.rLength, rows.rLengthWithPadding}, epsilon)
                    .Affine(gamma, beta, config)
                    .Moments(mean, variance)
                    .With(&belay_norm::rstd, rstd, !config.isOnlyOutput)
                    .Run(call, BELAY_NORM_FROM_STATISTICS);
            })

BELAY_FORMS(DeepNorm, (class T, bool isReuseSource = false, bool isBasicBlock = false),
            (belay::Local<T> dst, belay::Local<T> mean, belay::Local<T> variance, belay::Local<T> x,
             belay::Local<T> gx, belay::Local<T> beta, belay::Local<T> gamma),
            (belay::Scalar<T> alpha, belay::Scalar<T> epsilon, const DeepNormTiling &tiling,
             BELAY_SITE),
            {
                belay::Norm norm(dst, x, belay::Norm::Rows(tiling), epsilon);
                norm.alpha = alpha;
                norm.Affine(gamma, beta)
                    .Moments(mean, variance)
                    .With(&belay_norm::other, gx)
                    .Run(call, BELAY_NORM_LAYER);
            })

BELAY_FORMS(LayerNormGrad, (class T, bool isReuseSource = false),
            (belay::Local<T> dx, belay::Local<T> normalized, belay::Local<T> dy, belay::Local<T> x,
             belay::Local<T> variance, belay::Local<T> mean, belay::Local<T> gamma),
            (belay::Scalar<T> epsilon, const LayerNormGradTiling &tiling, BELAY_SITE), {
                belay::Norm(dx, x, belay::Norm::Rows(tiling), epsilon)
                    .Moments(mean, variance)
                    .With(&belay_norm::gamma, gamma)
                    .With(&belay_norm::other, dy)
                    .With(&belay_norm::normalized, normalized)
                    .Run(call, BELAY_NORM_GRADIENT);
            })

BELAY_FORMS(LayerNormGradBeta, (class T, bool isReuseSource = false),
            (belay::Local<T> dGamma, belay::Local<T> dBeta, belay::Local<T> normalized,
             belay::Local<T> dy),
            (const LayerNormGradBetaTiling &tiling, BELAY_SITE), {
                belay::Norm(dGamma, dy, belay::Norm::Rows(tiling), 0)
                    .Affine(dGamma, dBeta)
                    .With(&belay_norm::other, dy)
                    .With(&belay_norm::normalized, normalized)
                    .Run(call, BELAY_NORM_PARAMETER_GRADIENT);
            })

#define BELAY_MOMENTS                                                                              \
    belay::Floats mean, belay::Floats spread, belay::Floats inMean, belay::Floats inSpread

BELAY_FORMS(WelfordUpdate,
            (class T, class U = float, bool isReuseSource = false,
             const WelfordUpdateConfig &config = WFUPDATE_DEFAULT_CFG),
            (BELAY_MOMENTS, belay::Local<T> x), (const WelfordUpdateParam &params, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                const belay_welford welford = belay::Welford(mean, spread, inMean, inSpread,
                                                             params.abComputeLength, params.nRec);
                const belay_operand samples = x.Operand();
                belay_welford_update(call, &welford, &samples,
                                     config.isInplace ? params.abLength : 0);
            })

BELAY_FORMS(WelfordFinalize, (bool isReuseSource = false), (BELAY_MOMENTS),
            (const WelfordFinalizePara &params, BELAY_SITE), {
                const belay_welford welford =
                    belay::Welford(mean, spread, inMean, inSpread, params.abLength, params.rRec);
                const belay_operand none{};
                const bool isEven = params.tailCount == 0 || params.tailCountLength == 0;
                belay_welford_finish(call, &welford, &none,
                                     isEven ? params.abLength : params.headCountLength,
                                     isEven ? params.rnLength : params.headCount, params.tailCount);
            })

BELAY_FORMS(WelfordFinalize, (bool isReuseSource = false),
            (BELAY_MOMENTS, belay::Local<int32_t> counts),
            (const WelfordFinalizePara &params, BELAY_SITE), {
                const belay_welford welford =
                    belay::Welford(mean, spread, inMean, inSpread, params.abLength, params.rRec);
                const belay_operand weights = counts.Operand();
                belay_welford_finish(call, &welford, &weights, 0, 0, 0);
            })

#undef BELAY_MOMENTS

} // namespace AscendC
