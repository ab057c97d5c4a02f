// Reductions of a matrix, running sums, masks and quantisation, against plain loops.
#include "arrays.h"

template <class T, class Combine>
static void expect_folds(LocalTensor<T> rows, LocalTensor<T> columns, LocalTensor<T> x,
                         const uint32_t shape[2], const Combine &combine, bool averages = false)
{
    EACH(axis, 2) EACH(kept, shape[axis])
    {
        const auto element = [&](uint32_t i) {
            return at(x, (axis ? i : kept) * padded<T>(shape[1]) + (axis ? kept : i));
        };
        double result = element(0);
        for (uint32_t i = 1; i < shape[!axis]; i++)
            result = combine(result, element(i));
        expect(axis ? columns : rows, kept, averages ? result / shape[!axis] : result);
    }
}

#define CHECK(Type, Name, low, high, formula, averages)                                            \
    for (Arrays arrays; arrays.another(3);) {                                                      \
        const uint32_t shape[] = {2 + arrays.below(9), 2 + arrays.below(40)};                      \
        const auto x = arrays.random<Type>(shape[0] * padded<Type>(shape[1]), low, high);          \
        const auto rows = arrays.blank<Type>(shape[0]), columns = arrays.blank<Type>(shape[1]);    \
        Name<Type, Pattern::Reduce::AR>(rows, x, shape, true);                                     \
        Name<Type, Pattern::Reduce::RA, true>(columns, x, arrays.blank<uint8_t>(32), shape, true); \
        expect_folds(                                                                              \
            rows, columns, x, shape, [](double a, double b) { return formula; }, averages);        \
    }

KERNEL_TEST(rows_and_columns_are_reduced){
    CHECK(float, ReduceSum, -4, 4, a + b, false) CHECK(float, ReduceMean, -4, 4, a + b, true)
        CHECK(float, ReduceProd, 0.5, 1.5, a *b, false)
            CHECK(half, ReduceMax, -4, -1, std::fmax(a, b), false)
                CHECK(float, ReduceMin, 1, 4, std::fmin(a, b), false)
                    CHECK(uint8_t, ReduceAny, 0, 1.05, a || b, false)
                        CHECK(uint8_t, ReduceAll, 0, 20, a &&b, false)}

REAL_TEST(sums_running_sums_and_progressions)
{
    static constexpr CumSumConfig down{false, false, true};
    for (Arrays arrays; arrays.another(4);) {
        const uint32_t rows = 1 + arrays.below(5), n = 1 + arrays.below(40), pitch = padded<T>(n);
        const auto x = arrays.random<T>(rows * pitch, -1, 1), y = arrays.blank<T>(rows * pitch),
                   last = arrays.blank<T>(pitch);
        const auto along = [&](uint32_t r, uint32_t count) {
            return total(count, [&](uint32_t i) { return at(x, r * pitch + i); });
        };
        Sum(y, x, SumParams{rows, pitch, n});
        EACH(r, rows) expect(y, r, along(r, n));
        Mean(y, x, MeanParams{rows, pitch, n});
        EACH(r, rows) expect(y, r, along(r, n) / n);
        CumSum(y, last, x, CumSumInfo{rows, pitch});
        EACH(i, rows * pitch) expect(y, i, along(i / pitch, i % pitch + 1));
        CumSum<T, down>(y, last, x, CumSumInfo{rows, pitch});
        EACH(i, rows * pitch)
        expect(y, i,
               total(i / pitch + 1, [&](uint32_t r) { return at(x, r * pitch + i % pitch); }));
        EACH(i, pitch) expect(last, i, at(y, (rows - 1) * pitch + i));
        Arange(y, -3, 0.25, n);
        EACH(i, n) expect(y, i, 0.25 * i - 3);
    }
}

REAL_TEST(masks_of_bytes_and_of_bits)
{
    for (Arrays arrays; arrays.another(3);) {
        const uint32_t rows = 1 + arrays.below(4), n = 16 * (1 + arrays.below(4)), wide = n + 32;
        const auto x = arrays.random<T>(rows * n), y = arrays.blank<T>(rows * n);
        const auto words = arrays.random<int16_t>(rows * wide, 0, 2);
        const auto bytes = arrays.random<uint8_t>(rows * wide, 0, 2),
                   bits = arrays.random<uint8_t>(rows * n / 8, 0, 256);
        Select(y, x, 7, words, bits, {rows, n, wide});
        EACH(i, rows * n) expect(y, i, words.GetValue(i / n * wide + i % n) ? 7 : at(x, i));
        SelectWithBytesMask(y, 7, x, bytes, bits, {rows, n, n});
        EACH(i, rows * n) expect(y, i, bytes.GetValue(i) ? at(x, i) : 7);
        DropOut(y, x, bytes, 0.8F, {rows, n, wide});
        EACH(i, rows * n) expect(y, i, at(x, i) * at(bytes, i / n * wide + i % n) / 0.8);
        DropOut(y, x, bits, 0.8F, {rows, n, n / 8});
        EACH(i, rows * n) expect(y, i, at(x, i) * (bits.GetValue(i / 8) >> i % 8 & 1) / 0.8);
    }
}

static double quantized(half x, half scale, half offset)
{
    return std::fmin(127, std::fmax(-128, std::nearbyint(double(half(half(x * scale) + offset)))));
}

REAL_TEST(quantisation_is_done_in_half)
{
    for (Arrays arrays; arrays.another(3);) {
        const uint32_t n = 64 * (1 + arrays.below(12));
        const auto x = arrays.random<T>(n), scale = arrays.random<T>(64, 0, 50),
                   offset = arrays.random<T>(64);
        const auto y = arrays.blank<int8_t>(n);
        AscendQuant(y, x, 40.1F, 0.3F, n - 3);
        EACH(i, n) expect(y, i, i < n - 3 ? quantized(at(x, i), 40.1F, 0.3F) : Arrays::untouched);
        AscendQuant(y, x, scale, offset);
        EACH(i, n) expect(y, i, quantized(at(x, i), at(scale, i % 64), at(offset, i % 64)));
        AscendQuant(y, x, scale, T(2), 32, n);
        EACH(i, n) expect(y, i, quantized(at(x, i), at(scale, i % 32), 2));
    }
}

KERNEL_TEST(dequantisation)
{
    Arrays arrays;
    const auto x = arrays.random<int32_t>(72, -999, 999);
    const auto scale = arrays.random(24), y = arrays.blank(72);
    AscendDequant(y, x, scale, {1, 72, 8});
    EACH(i, 72) expect(y, i, at(x, i) * at(scale, i % 8));
    AscendDequant<float, float, DEQUANT_WITH_MULTI_ROW>(y, x, 0.5F, {1, 72, 8});
    EACH(i, 72) expect(y, i, at(x, i) * (i < 8 ? 0.5 : at(scale, i % 8)));
    const auto halves = arrays.blank<half>(96);
    AscendDequant(halves, x, scale.ReinterpretCast<uint64_t>(), {3, 24, 11});
    EACH(r, 3) EACH(i, 11) expect(halves, 32 * r + i, at(x, 24 * r + i) * at(scale, 2 * i));
}

KERNEL_TEST(weights_are_expanded_in_groups)
{
    Arrays arrays;
    const uint32_t k = 64, n = 32;
    const auto w = arrays.random<int8_t>(k * n, -128, 127);
    const auto offset = arrays.random<half>(2 * n), scale = arrays.random<half>(2 * n),
               y = arrays.blank<half>(k * n);
    const auto wanted = [&](uint32_t i, uint32_t j) {
        return half(at(w, i) + at(offset, j)) * at(scale, j);
    };
    AscendAntiQuant<int8_t, half, false>(y, w, offset, scale, k, {2, n, 2, n});
    EACH(i, k * n) expect(y, i, wanted(i, i / n / 32 * n + i % n));
    AscendAntiQuant<int8_t, half, true>(y, w, offset, scale, k, {n, 2, n, 2});
    EACH(i, k * n) expect(y, i, wanted(i, i / 32));
    const auto wide = arrays.blank<bfloat16_t>(2 * k * n);
    AscendAntiQuant<int4b_t, bfloat16_t, false>(wide, w.ReinterpretCast<int4b_t>(), 1, 0.5, k);
    EACH(i, 2 * k * n)
    expect(wide, i, 0.5 * (1 + (int8_t(uint8_t(w.GetValue(i / 2)) << (i % 2 ? 0 : 4)) >> 4)));
}
