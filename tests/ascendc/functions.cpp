// The high-level element-wise functions, the fused instructions, and scalar functions.
#include "arrays.h"

static double sigmoid(double x)
{
    return 1 / (1 + std::exp(-x));
}

static double gelu(double x)
{
    return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static double digamma(double x)
{
    return double(lgammal(x + 1e-6L) - lgammal(x - 1e-6L)) / 2e-6;
}

static double sign(double x)
{
    return (x > 0) - (x < 0);
}

template <class T, class Call, class Formula>
static void check(double low, double high, int line, const Call &call, const Formula &formula)
{
    for (Arrays arrays; arrays.another(2);) {
        const uint32_t n = 1 + arrays.below(700);
        const auto x = arrays.random<T>(n, low, high), y = arrays.random<T>(n, low, high);
        const auto out = arrays.blank<T>(n + 1);
        call(out, x, y, arrays.blank<uint8_t>(32), n);
        EACH(i, n) expect(out, i, formula(at(x, i), at(y, i)), line);
        expect(out, n, Arrays::untouched, line);
    }
}

#define CHECK(low, high, call, formula)                                                            \
    check<T>(                                                                                      \
        low, high, __LINE__,                                                                       \
        [](LocalTensor<T> out, LocalTensor<T> x, [[maybe_unused]] LocalTensor<T> y,                \
           [[maybe_unused]] LocalTensor<uint8_t> tmp, [[maybe_unused]] uint32_t n) { call; },      \
        [](double a, [[maybe_unused]] double b) { return formula; })

REAL_TEST(maths_functions)
{
    CHECK(-1.5, 1.5, Tan(out, x), std::tan(a));
    CHECK(-1, 1, Asin(out, x, n), std::asin(a));
    CHECK(-1, 1, Acos(out, x, tmp), std::acos(a));
    CHECK(-9, 9, Atan(out, x, tmp, n), std::atan(a));
    CHECK(-9, 9, Sinh(out, x), std::sinh(a));
    CHECK(-9, 9, Cosh(out, x), std::cosh(a));
    CHECK(-9, 9, Asinh(out, x), std::asinh(a));
    CHECK(1, 9, Acosh(out, x), std::acosh(a));
    CHECK(-0.9, 0.9, Atanh(out, x), std::atanh(a));
    CHECK(-3, 3, Erfc(out, x), std::erfc(a));
    CHECK(0.1, 30, Lgamma(out, x), std::lgamma(a));
    CHECK(0.1, 30, Digamma(out, x), digamma(a));
    CHECK(-2.9, -2.1, Digamma(out, x), digamma(a));
    CHECK(0.1, 99, Log2(out, x), std::log2(a));
    CHECK(0.1, 99, Log10(out, x), std::log10(a));
    CHECK(-5, 5, (Exp<T, 10>(out, x, tmp, n)), std::exp(a));
}

REAL_TEST(rounding_and_clamping)
{
    CHECK(-999, 999, Floor(out, x), std::floor(a));
    CHECK(-999, 999, Ceil(out, x), std::ceil(a));
    CHECK(-999, 999, Trunc(out, x), std::trunc(a));
    CHECK(-999, 999, Round(out, x), a - std::remainder(a, 1));
    CHECK(-9, 9, Frac(out, x), std::fmod(a, 1));
    CHECK(-9, 9, Sign(out, x), sign(a));
    CHECK(-9, -1, Fmod(out, x, y), std::fmod(a, b));
    CHECK(-9, 9, ClampMin(out, x, tmp, 2, n), std::fmax(a, 2));
    CHECK(-9, 9, ClampMax(out, x, 2, n), std::fmin(a, 2));
}

REAL_TEST(activations)
{
    CHECK(-6, 6, GeGLU(out, x, y), a * gelu(b));
    CHECK(-6, 6, ReGlu(out, x, y, tmp, n), a * std::fmax(b, 0));
    CHECK(-6, 6, SwiGLU(out, x, y, 1.5F, n), a * b * sigmoid(1.5 * b));
    CHECK(-6, 6, Swish(out, x, n, 0.5), a * sigmoid(0.5 * a));
    CHECK(-6, 6, (FasterGelu<T, true>(out, x, n)), a * sigmoid(1.702 * a));
    CHECK(-6, 6, FasterGeluV2(out, x, tmp, n),
          a * (0.5 +
               sign(a) *
                   (0.5 - 0.1444 * std::pow(std::fmin(0.7071 * std::fabs(a), 1.769) - 1.769, 2))));
    CHECK(-2, 2, Axpy(out, x, 3, tmp, n), Arrays::untouched + 3 * a);
    CHECK(-2, 2, MulAddRelu(out, x, y, n), std::fmax(0, Arrays::untouched * a + b));
}

KERNEL_TEST(exclusive_or)
{
    using T = int16_t;
    CHECK(-999, 999, Xor(out, x, y), int(a) ^ int(b));
}

KERNEL_TEST(arithmetic_that_narrows)
{
    const auto byte = [](double x) { return std::fmin(127, std::fmax(-128, std::nearbyint(x))); };
    for (Arrays arrays; arrays.another(4);) {
        const uint32_t n = 1 + arrays.below(600);
        const auto h = arrays.random<half>(n, -20, 20), g = arrays.random<half>(n, -20, 20);
        const auto s = arrays.random<int16_t>(n, -99, 99), t = arrays.random<int16_t>(n, -99, 99);
        const auto bytes = arrays.blank<int8_t>(n);
        MulCast(bytes, h, g, n);
        EACH(i, n) expect(bytes, i, byte(at(h, i) * at(g, i)));
        SubReluCast(bytes, s, t, n);
        EACH(i, n) expect(bytes, i, byte(std::fmax(0, at(s, i) - at(t, i))));

        const auto a = arrays.random(128), b = arrays.random(128);
        const auto halves = arrays.blank<half>(128);
        const uint32_t lanes = 1 + arrays.below(64);
        AddReluCast(halves, a, b, lanes, 2, {1, 1, 1, 4, 8, 8});
        EACH(i, 128)
        expect(halves, i, i % 64 < lanes ? std::fmax(0, at(a, i) + at(b, i)) : Arrays::untouched);
    }
}

KERNEL_TEST(selection_through_the_compare_register)
{
    Arrays arrays;
    const auto a = arrays.random(128), b = arrays.random(128), out = arrays.blank(128);
    const auto bits = arrays.random<uint8_t>(32, 0, 256);
    const auto is_set = [&](uint32_t i) { return bits.GetValue(i / 8) >> i % 8 & 1; };
    SetCmpMask(bits);
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(out, a, b, 2, {});
    EACH(i, 128) expect(out, i, at(is_set(i % 64) ? a : b, i));

    const auto address = arrays.blank<uint32_t>(8);
    address.SetValue(0, bits.GetPhyAddr());
    SetCmpMask(address);
    Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(out, a, b, 2, {});
    EACH(i, 128) expect(out, i, at(is_set(i) ? a : b, i));

    SetCmpMask(b);
    Select(out, bits, a, 2, {});
    EACH(i, 128) expect(out, i, is_set(i) ? at(a, i) : at(b, 0));
}

KERNEL_TEST(registers_that_reductions_leave)
{
    Arrays arrays;
    const auto x = arrays.random(192), out = arrays.blank(8);
    x.SetValue(150, 7);
    WholeReduceMax(out, x, 64, 3, 1, 1, 8);
    float value, index;
    GetReduceRepeatMaxMinSpr(value, index);
    assert(value == 7 && __builtin_bit_cast(uint32_t, index) == 150);
    RepeatReduceSum(out, x, 3, 20, 0, 1, 2, 8);
    EACH(r, 3) expect(out, 2 * r, total(20, [&](uint32_t i) { return at(x, 64 * r + i); }));
}

KERNEL_TEST(the_control_register_decides_whether_halves_saturate)
{
    const auto x = ub<half>(0), out = ub<half>(256);
    Duplicate(x, 60000, 16);
    const int64_t at_first = GetCtrlSpr<48, 48>();
    AscendCUtils::SetOverflow(0);
    Add(out, x, x, 16);
    assert(at(out, 0) == 65504);
    SetCtrlSpr<48, 48>(1);
    SetCtrlSpr<6, 8>(5);
    Add(out, x, x, 16);
    assert(std::isinf(at(out, 0)) && (GetCtrlSpr<7, 9>()) == 2);
    ResetCtrlSpr<6, 48>();
    assert((GetCtrlSpr<48, 48>()) == at_first && (GetCtrlSpr<6, 8>()) == 0);
}

template <RoundMode mode>
static void check_scalar_casts(double (*round)(double))
{
    for (double x = -9; x < 9; x += 0.25) {
        assert((ScalarCast<float, int32_t, mode>(float(x))) == round(x), "%f", x);
        // Above 1024, halves are the whole numbers.
        const double large = x + std::copysign(1024, x);
        assert((Cast<float, half, mode>(float(large))) == round(large), "%f", large);
    }
}

KERNEL_TEST(scalar_functions)
{
    check_scalar_casts<RoundMode::CAST_RINT>(std::nearbyint);
    check_scalar_casts<RoundMode::CAST_FLOOR>(std::floor);
    check_scalar_casts<RoundMode::CAST_CEIL>(std::ceil);
    check_scalar_casts<RoundMode::CAST_ROUND>(std::round);
    check_scalar_casts<RoundMode::CAST_TRUNC>(std::trunc);
    assert((ScalarCast<float, half, RoundMode::CAST_ODD>(1026.25F)) == 1027);
    assert((ScalarCast<float, int32_t, RoundMode::CAST_RINT>(1e20F)) == INT32_MAX);
    static_assert(Ceil(17, 8) == 3 && ConstCeil(16U, size_t{8}) == 2);
    static_assert(ToFloat(ToBfloat16(257)) == 256 && Cast(Cast(259.0F)) == 260);
    static_assert(GetBitCount<1>(0x70) == 3 && ScalarGetCountOfValue<0>(0x70) == 61);
    static_assert(GetSFFValue<1>(0x70) == 4 && GetSFFValue<0>(FULL_MASK) == -1);
    static_assert(CountLeadingZero(0x70) == 57 && CountLeadingZero(0) == 64);
    assert(Std::abs(-3) == 3 && Std::sqrt(6.25F) == 2.5F && Std::max(2, 5) == 5);
}

KERNEL_TEST(tuples_and_traits)
{
    constexpr auto triple = Std::make_tuple(1, 2.5F, 'c');
    static_assert(Std::get<1>(triple) == 2.5F && Std::tuple_size_v<decltype(triple)> == 3);
    static_assert(Std::is_same_v<Std::tuple_element_t<2, decltype(triple)>, char>);
    static_assert(Std::is_floating_point_v<half> && !Std::is_floating_point<int>::value);
    int number = 0;
    float real = 0;
    char letter = 0;
    Std::tie(number, real, letter) = triple;
    assert(number == 1 && real == 2.5F && letter == 'c');
    int other = 0;
    Std::tie(other) = Std::tie(number);
    assert(other == 1);
}
