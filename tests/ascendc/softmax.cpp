// The softmax family, against its formulas in double.
#include "arrays.h"

// A seeded matrix whose rows have a tail.
template <class T>
struct Scores {
    explicit Scores(Arrays &arrays)
        : rows(1 + arrays.below(6)), columns(1 + arrays.below(90)), pitch(AlignUp(columns, 16U)),
          shape{rows, pitch, rows, columns}, x(arrays.random<T>(rows * pitch)),
          y(arrays.blank<T>(rows * pitch)), sum(arrays.blank(8 * rows)), max(arrays.blank(8 * rows))
    {
    }

    uint32_t index(uint32_t r, uint32_t i) const
    {
        return is_nz ? (i / 16 * rows + r) * 16 + i % 16 : r * pitch + i;
    }

    double most(uint32_t r) const
    {
        double best = -INFINITY;
        EACH(i, columns) best = std::fmax(best, at(x, index(r, i)));
        return best;
    }

    double power(uint32_t r, uint32_t i, double base) const
    {
        return std::exp(at(x, index(r, i)) - base);
    }

    double powers(uint32_t r, double base) const
    {
        return total(columns, [&](uint32_t i) { return power(r, i, base); });
    }

    void expect_softmax(double (*then)(double) = std::fabs) const
    {
        EACH(r, rows)
        {
            const double best = most(r), all = powers(r, best);
            EACH(i, columns) expect(y, index(r, i), then(power(r, i, best) / all));
            EACH(lane, 8)
            {
                expect(max, 8 * r + lane, best);
                expect(sum, 8 * r + lane, all);
            }
        }
        Duplicate(y, 0, rows * pitch);
    }

    uint32_t rows, columns, pitch;
    SoftMaxShapeInfo shape;
    LocalTensor<T> x, y;
    LocalTensor<float> sum, max;
    bool is_nz = false;
};

REAL_TEST(softmax_in_each_form)
{
    for (Arrays arrays; arrays.another(4);) {
        Scores<T> s(arrays);
        const auto tmp = arrays.blank<uint8_t>(32);
        SoftMax<T>(s.y, s.sum, s.max, s.x, tmp, {}, s.shape);
        s.expect_softmax();
        SimpleSoftMax(s.y, s.sum, s.max, s.x, SoftMaxTiling(), s.shape);
        s.expect_softmax();
        const uint32_t stored[] = {1, s.rows, s.pitch}, real[] = {1, s.rows, s.columns};
        s.x.SetShapeInfo({3, stored, 3, real, DataFormat::ND});
        SoftMax(s.y, s.x, SoftMaxTiling());
        s.expect_softmax();
        LogSoftMax(s.y, s.sum, s.max, s.x, tmp, {}, s.shape);
        s.expect_softmax(std::log10);
        s.is_nz = true;
        SoftMax<T, false, false, true>(s.y, s.sum, s.max, s.x, tmp, {}, s.shape);
        s.expect_softmax();
    }
}

REAL_TEST(flash_softmax_carries_its_statistics_on)
{
    static constexpr SoftmaxConfig packed{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
    for (Arrays arrays; arrays.another(4);) {
        const Scores<T> first(arrays);
        Scores<T> second = first;
        second.x = arrays.random<T>(first.rows * first.pitch);
        const auto decay = arrays.blank<T>(16 * first.rows), y = first.y;
        const auto sum = first.sum, max = first.max;
        const SoftMaxTiling tiling = SoftMaxFlashV2TilingFunc(first.shape, 2, 4, 0);
        SoftmaxFlashV2<T>(y, sum, max, first.x, decay, sum, max, tiling, first.shape);
        SoftmaxFlashV2<T, true>(y, sum, max, second.x, decay, sum, max, tiling, first.shape);
        EACH(r, first.rows)
        {
            const double best = std::fmax(first.most(r), second.most(r));
            expect(max, 8 * r + 7, best);
            expect(sum, 8 * r + 7, first.powers(r, best) + second.powers(r, best));
            expect(decay, r * 32 / sizeof(T) + 7, std::exp(first.most(r) - best));
            EACH(i, first.columns) expect(y, first.index(r, i), second.power(r, i, best));
        }
        SoftmaxFlashV2<T, false, false, false, false, packed>(y, sum, max, first.x, decay, sum, max,
                                                              tiling, first.shape);
        EACH(r, first.rows) expect(sum, r, first.powers(r, first.most(r)));
    }
}

KERNEL_TEST(flash_softmax_with_a_shift)
{
    Arrays arrays;
    const uint32_t K = 640;
    const auto y = arrays.blank<half>(K), decay = arrays.blank<half>(16),
               x = arrays.random<half>(K);
    const auto mean = arrays.blank(8), sum = arrays.blank(8), max = arrays.blank(8);
    const auto old_mean = arrays.random(8, 0.1, 0.2), old_sum = arrays.random(8, 5, 9),
               old_max = arrays.random(8, 3, 4);
    SoftmaxFlashV3<half, float, true>(y, mean, sum, max, x, decay, old_mean, old_sum, old_max,
                                      SoftMaxTiling(), {1, K, 1, K, 3});
    const double c = 15, g = total(K, [&](uint32_t i) { return at(x, i); }) / K;
    const double m = (g + 2 * at(old_mean, 0)) / 3,
                 earlier = at(old_max, 0) + c * (at(old_mean, 0) - m);
    double shifted[K], best = earlier;
    EACH(j, 8)
    {
        const double part = total(
            K, [&](uint32_t i) { return (i < 512 ? i / 64 : i % 64 / 8) == j ? at(x, i) : 0; });
        for (uint32_t i = j * K / 8; i < (j + 1) * K / 8; i++) {
            shifted[i] = at(x, i) - c * (g - part * 8 / K) + c * (g - m);
            best = std::fmax(best, shifted[i]);
        }
    }
    EACH(i, K) expect(y, i, std::exp(shifted[i] - best));
    expect(mean, 0, m);
    expect(max, 0, best);
    expect(sum, 0, std::exp(earlier - best) * at(old_sum, 0) + total(K, [&](uint32_t i) {
                       return std::exp(shifted[i] - best);
                   }));
}

REAL_TEST(softmax_gradients_and_adjustment)
{
    for (Arrays arrays; arrays.another(3);) {
        Scores<T> s(arrays);
        s.x = arrays.random<T>(s.rows * s.pitch, 0, 0.2);
        const auto dy = arrays.random<T>(s.rows * s.pitch), front = arrays.blank<T>(16 * s.rows);
        SoftmaxGrad(s.y, dy, s.x, SoftMaxTiling(), false, s.shape);
        SoftmaxGradFront(front, dy, s.x, SoftMaxTiling(), s.shape);
        EACH(r, s.rows)
        {
            const double dot = total(s.columns, [&](uint32_t i) {
                return at(dy, s.index(r, i)) * at(s.x, s.index(r, i));
            });
            expect(front, r * 32 / sizeof(T) + 3, dot);
            EACH(i, s.columns)
            expect(s.y, s.index(r, i), (at(dy, s.index(r, i)) - dot) * at(s.x, s.index(r, i)));
        }
        assert(!AdjustSoftMaxRes(s.y, s.max, F32_NEG_INF, 5, s.shape));
        s.max.SetValue(8 * (s.rows - 1), -INFINITY);
        Duplicate(s.y, 1, s.rows * s.pitch);
        assert(AdjustSoftMaxRes(s.y, s.max, F32_NEG_INF, 5, s.shape));
        EACH(i, s.rows * s.pitch) expect(s.y, i, i / s.pitch == s.rows - 1 ? 5 : 1);
    }
}

TEST(softmax_needs_a_shape)
{
    assert_refused("has no shape", SoftMax(ub(0), ub(256), SoftMaxTiling()));
}
