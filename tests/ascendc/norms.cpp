// Normalisation and its host tiling, against formulas in double.
#include "tiling/tiling_api.h"

#include "arrays.h"

constexpr double eps = 0.125;

template <class T>
struct Batch {
    explicit Batch(Arrays &arrays)
        : rows(2 * (1 + arrays.below(3))), columns(1 + arrays.below(70)), pitch(padded<T>(columns)),
          x(arrays.random<T>(rows * pitch)), other(arrays.random<T>(rows * pitch, -1, 1)),
          y(arrays.blank<T>(rows * pitch)), gamma(arrays.random<T>(pitch, -1, 1)),
          beta(arrays.random<T>(pitch)), mean(arrays.blank<T>(rows)),
          variance(arrays.blank<T>(rows)), stored({2, rows / 2, pitch}),
          real({2, rows / 2, columns}), both({2, rows / 2, pitch, columns})
    {
    }

    template <class Term>
    double average(const Term &term) const
    {
        return total(columns, term) / columns;
    }

    // Of alpha * x + weight * other.
    template <class S>
    void expect_layer_norm(LocalTensor<S> means, LocalTensor<S> spreads, bool is_rstd,
                           double alpha = 1, double weight = 0) const
    {
        EACH(r, rows)
        {
            const auto in = [&](uint32_t i) {
                return alpha * at(x, r * pitch + i) + weight * at(other, r * pitch + i);
            };
            const double m = average(in),
                         v = average([&](uint32_t i) { return std::pow(in(i)-m, 2); });
            expect(means, r, m);
            expect(spreads, r, is_rstd ? 1 / std::sqrt(v + eps) : v);
            EACH(i, columns)
            expect(y, r * pitch + i, (in(i)-m) / std::sqrt(v + eps) * at(gamma, i) + at(beta, i));
        }
        Duplicate(y, 0, rows * pitch);
    }

    uint32_t rows, columns, pitch;
    LocalTensor<T> x, other, y, gamma, beta, mean, variance;
    ge::Shape stored, real, both;
};

REAL_TEST(rms_norm)
{
    for (Arrays arrays; arrays.another(4);) {
        const Batch<T> b(arrays);
        RmsNormTiling tiling;
        assert(GetRmsNormTilingInfo(b.stored, b.real, 256, sizeof(T), tiling));
        RmsNorm(b.y, b.x, b.gamma, eps, tiling);
        EACH(r, b.rows)
        {
            const auto x = b.x[r * b.pitch];
            const double square = b.average([&](uint32_t i) { return at(x, i) * at(x, i); });
            EACH(i, b.columns)
            expect(b.y, r * b.pitch + i, at(x, i) * at(b.gamma, i) / std::sqrt(square + eps));
        }
    }
}

REAL_TEST(layer_norm_in_each_form)
{
    static constexpr LayerNormConfig with_variance{false, false, false, false};
    for (Arrays arrays; arrays.another(4);) {
        const Batch<T> b(arrays);
        optiling::LayerNormTiling tiling;
        GetLayerNormNDTilingInfo(b.both, 256, sizeof(T), false, tiling);
        LayerNorm(b.y, b.mean, b.variance, b.x, b.gamma, b.beta, eps, tiling);
        b.expect_layer_norm(b.mean, b.variance, false);

        DeepNormTiling deep;
        assert(GetDeepNormTilingInfo(b.stored, b.real, 256, sizeof(T), false, false, deep));
        DeepNorm(b.y, b.mean, b.variance, b.x, b.other, b.beta, b.gamma, 0.5, eps, deep);
        b.expect_layer_norm(b.mean, b.variance, false, 0.5, 1);

        const auto mean = arrays.blank(b.rows), spread = arrays.blank(b.rows),
                   rstd = arrays.blank(b.rows);
        const LayerNormPara shape{b.rows, b.columns, b.pitch};
        LayerNorm(b.y, mean, spread, b.x, b.gamma, b.beta, eps, shape, LayerNormSeparateTiling());
        b.expect_layer_norm(mean, spread, true);
        LayerNorm<T, T, false, with_variance>(b.y, mean, spread, b.x, b.gamma, b.beta, eps, shape,
                                              LayerNormSeparateTiling());
        b.expect_layer_norm(mean, spread, false);
        Normalize(b.y, rstd, mean, spread, b.x, b.gamma, b.beta, eps, {b.rows, b.columns, b.pitch});
        b.expect_layer_norm(mean, rstd, true);
    }
}

REAL_TEST(layer_norm_gradients)
{
    for (Arrays arrays; arrays.another(4);) {
        const Batch<T> b(arrays);
        const auto mean = arrays.random<T>(b.rows, -1, 1),
                   variance = arrays.random<T>(b.rows, 1, 4);
        const auto normalized = arrays.blank<T>(b.rows * b.pitch), dy = b.other;
        LayerNormGradTiling tiling;
        GetLayerNormGradNDTilingInfo(b.both, 256, sizeof(T), false, tiling);
        LayerNormGrad(b.y, normalized, dy, b.x, variance, mean, b.gamma, eps, tiling);
        EACH(r, b.rows)
        {
            const double root = std::sqrt(at(variance, r) + eps);
            const auto n = [&](uint32_t i) {
                return (at(b.x, r * b.pitch + i) - at(mean, r)) / root;
            };
            const auto d = [&](uint32_t i) { return at(dy, r * b.pitch + i) * at(b.gamma, i); };
            const double of_d = b.average(d),
                         of_both = b.average([&](uint32_t i) { return d(i) * n(i); });
            EACH(i, b.columns)
            {
                expect(normalized, r * b.pitch + i, n(i));
                expect(b.y, r * b.pitch + i, (d(i) - of_d - n(i) * of_both) / root);
            }
        }
        LayerNormGradBetaTiling sums;
        GetLayerNormGradBetaNDTilingInfo(b.both, 256, sizeof(T), false, sums);
        LayerNormGradBeta(b.gamma, b.beta, normalized, dy, sums);
        EACH(i, b.columns)
        {
            expect(b.beta, i, total(b.rows, [&](uint32_t r) { return at(dy, r * b.pitch + i); }));
            expect(b.gamma, i, total(b.rows, [&](uint32_t r) {
                       return at(dy, r * b.pitch + i) * at(normalized, r * b.pitch + i);
                   }));
        }
    }
}

REAL_TEST(welford_gives_the_mean_and_the_variance)
{
    for (const uint32_t tail : {0, 5}) {
        Arrays arrays;
        const uint32_t count = 3 * 16 + tail;
        const auto x = arrays.random<T>(64);
        const auto means = arrays.random(16, 0, 0), spreads = arrays.random(16, 0, 0);
        EACH(step, 4)
        WelfordUpdate(means, spreads, means, spreads, x[16 * step],
                      {1, 16, step < 3 ? 16 : tail, 1.0F / float(step + 1)});
        const double m = total(count, [&](uint32_t i) { return at(x, i); }) / count;
        const double v =
            total(count, [&](uint32_t i) { return std::pow(at(x, i) - m, 2); }) / count;
        const WelfordFinalizePara params{
            3, 16, 4, tail, tail ? 3U : 0, tail ? 16 - tail : 0, 1.0F / 16, 1.0F / float(count)};
        const auto out = arrays.blank(32);
        const auto counts = arrays.blank<int32_t>(16);
        EACH(i, 16) counts.SetValue(i, 3 + (i < tail));
        WelfordFinalize(out, out[8], means, spreads, params);
        WelfordFinalize(out[16], out[24], means, spreads, counts, params);
        EACH(i, 4) expect(out, 8 * i, i % 2 ? v : m);
    }
}

namespace optiling
{
BEGIN_TILING_DATA_DEF(Mixed)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF_ARR(uint16_t, 2, pair);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Operator, Mixed)
} // namespace optiling

TEST(a_host_tiling_is_saved_as_the_kernels_plain_struct)
{
    static_assert(sizeof(SoftMaxTiling) == 64 && sizeof(RmsNormTiling) == 48 &&
                  sizeof(LayerNormTiling) == 104 && sizeof(LayerNormSeparateTiling) == 104 &&
                  sizeof(LayerNormGradTiling) == 120 && sizeof(LayerNormGradBetaTiling) == 80 &&
                  sizeof(DeepNormTiling) == 104 && sizeof(TopkTiling) == 112 &&
                  sizeof(PadTiling) == 104 && sizeof(UnPadTiling) == 32 &&
                  sizeof(ConfusionTransposeTiling) == 72);
    optiling::Mixed host;
    const uint16_t pair[] = {3, 4};
    host.set_pair(pair);
    host.set_scale(0.5F);
    uint32_t most = 0, least = 0;
    GetSigmoidMaxMinTmpSize(ge::Shape({8}), 4, false, most, least);
    assert(least > 0 && most >= least);
    SoftMaxTilingFunc(ge::Shape({2, 4, 64}), 4, GetSoftMaxMinTmpSize(ge::Shape({8}), 4, false),
                      host.softmax);
    struct {
        uint8_t flag;
        uint16_t pair[2];
        alignas(8) SoftMaxTiling softmax;
        float scale;
    } plain{1, {}, {}, 0};
    assert_int_equal(host.GetDataSize(), 80);
    host.SaveToBuffer(&plain, sizeof plain);
    assert(plain.flag == 0 && plain.pair[1] == 4 && plain.scale == 0.5F && plain.softmax.srcM == 8);
    assert(host.softmax.get_srcK() == 64 && IsBasicBlockInSoftMax(host.softmax));
    const auto *chip = platform_ascendc::PlatformAscendCManager::GetInstance("Ascend310P3");
    assert(chip->GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P);
    TopkTiling top;
    assert(TopKTilingFunc(*chip, 64, 1, 5, 4, false, TopKMode::TOPK_NORMAL, true, top));
    assert(!TopKTilingFunc(*chip, 64, 1, 65, 4, false, TopKMode::TOPK_NORMAL, true, top));
}

TEST(a_norm_needs_its_tiling)
{
    assert_refused("was the tiling filled in?",
                   RmsNorm(ub(0), ub(256), ub(512), 1, RmsNormTiling()));
}
