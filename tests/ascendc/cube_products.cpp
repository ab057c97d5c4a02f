// Mmad and Fixpipe, on operands that the host has laid out by the formulas.
#include "cube_support.h"

constexpr TPosition L1 = TPosition::A1, L0A = TPosition::A2, L0B = TPosition::B2,
                    L0C = TPosition::CO1;
constexpr size_t SIZE = 32 << 10;

template <class T>
using SumOf = typename GetMmDstType<T>::Type;

// The padding is noise, which no sum may include.
template <class T>
struct Factors {
    Matrix a, b;
    GlobalTensor<T> left, right;

    Factors(size_t m, size_t n, size_t k, int most = 7, bool aligns_k = false)
        : a(m, k, most), b(k, n, most)
    {
        left = upload<T>(a.into<T>(noise(SIZE), [&](size_t r, size_t c) {
            return m == 1 ? c : zz(r, c, aligns_k ? up(k, 16) : k, C0<T>);
        }));
        right = upload<T>(
            b.into<T>(noise(SIZE), [&](size_t r, size_t c) { return nz(c, r, n, C0<T>); }));
    }

    MmadParams load() const
    {
        LoadData(at<T>(L0A), left, {0, SIZE / 512, 1, 0, 0, false, 0});
        LoadData(at<T>(L0B), right, {0, SIZE / 512, 1, 0, 0, false, 0});
        settle();
        return MmadParams(a.rows, b.columns, a.columns, 0, false, true);
    }

    void multiply() const
    {
        Mmad(at<SumOf<T>>(L0C), at<T>(L0A), at<T>(L0B), load());
        settle();
    }

    FixpipeParamsV220 rows() const
    {
        return FixpipeParamsV220(b.columns, a.rows, up(a.rows, 16), b.columns, false);
    }
};

enum Start {
    ZERO,
    SUMS,
    BIAS,
    TABLE,
    STARTS
};

template <class T>
static void check_mmad(size_t m, size_t n, size_t k, Start start, int most = 7)
{
    using S = SumOf<T>;
    const bool aligns_k = pick(0, 1);
    const Factors<T> f(m, n, k, most, aligns_k);
    const Matrix bias(1, 64);
    const auto biasGm = upload<S>(bias.plain<S>()), out = device_tensor<S>(up(m * n, 8));
    on_cube([&] {
        const auto table = at<S>(TPosition::C2, start == BIAS ? 128 : 0);
        DataCopy(at<S>(L1), biasGm, 64);
        MmadParams p = f.load();
        DataCopy(table, at<S>(L1), 64);
        p.kDirectionAlign = aligns_k;
        if (start == SUMS)
            Mmad(at<S>(L0C), at<T>(L0A), at<T>(L0B), p);
        settle();
        p.cmatrixInitVal = start == ZERO;
        p.cmatrixSource = start == TABLE;
        if (start == BIAS)
            Mmad(at<S>(L0C), at<T>(L0A), at<T>(L0B), table, p);
        else
            Mmad(at<S>(L0C), at<T>(L0A), at<T>(L0B), p);
        settle();
        Fixpipe(out, at<S>(L0C), f.rows());
    });
    Matrix expected = product(f.a, f.b, start >= BIAS ? &bias : nullptr);
    for (double &value : expected.values)
        value *= start == SUMS ? 2 : 1;
    assert_holds(out, expected.plain<S>());
}

TEST(mmad_sums_exactly_k_terms_of_every_type)
{
    for (int i = 0; i < 2 * STARTS; i++) {
        const size_t m = i == 1 ? 1 : pick(2, 50), n = pick(1, 60), k = pick(1, 100);
        const auto start = static_cast<Start>(i % STARTS);
        check_mmad<half>(m, n, k, start);
        check_mmad<bfloat16_t>(m, n, k, start);
        check_mmad<float>(m, n, k, start);
        check_mmad<int8_t>(m, n, k, start, 127);
        check_mmad<int4b_t>(m, n, k, start);
    }
    check_mmad<half>(16, 16, 1000, ZERO);
}

TEST(integer_sums_are_exact_beyond_a_floats_precision)
{
    const auto ones = upload<int8_t>(Bytes(SIZE, 127));
    const auto out = device_tensor<int32_t>(256);
    on_cube([&] {
        LoadData(at<int8_t>(L0A), ones, {0, 64, 1, 0, 0, false, 0});
        LoadData(at<int8_t>(L0B), ones, {0, 64, 1, 0, 0, false, 0});
        settle();
        Mmad(at<int32_t>(L0C), at<int8_t>(L0A), at<int8_t>(L0B), {16, 16, 2047, 3, false, true});
        Fixpipe(out, at<int32_t>(L0C), {16, 16, 16, 16, false, NoQuant, 0, 1, 0, 0, 3});
    });
    assert_int_equal(fetch(out, 255), 127 * 127 * 2047);
}

TEST(sums_that_were_given_no_place_are_at_the_start_of_l0c)
{
    const Factors<half> f(16, 32, 16);
    const auto unplaced = device_tensor<float>(16 * 32), placed = device_tensor<float>(16 * 32);
    on_cube([&] {
        const LocalTensor<float> sums;
        Mmad(sums, at<half>(L0A), at<half>(L0B), f.load());
        settle();
        Fixpipe(unplaced, sums, f.rows());
        Fixpipe(placed, at<float>(L0C), f.rows());
    });
    assert_holds(unplaced, product(f.a, f.b).plain<float>());
    assert_holds(placed, product(f.a, f.b).plain<float>());
}

TEST(a_bias_of_halves_widens)
{
    const Factors<half> f(16, 64, 16);
    const Matrix bias(1, 64);
    const auto biasGm = upload<half>(bias.plain<half>());
    const auto out = device_tensor<float>(16 * 64);
    on_cube([&] {
        DataCopy(at<half>(L1), biasGm, 64);
        MmadParams p = f.load();
        DataCopy(at<float>(TPosition::C2), at<half>(L1), {1, 2, 0, 0});
        settle();
        p.cmatrixInitVal = false;
        Mmad(at<float>(L0C), at<half>(L0A), at<half>(L0B), at<float>(TPosition::C2), p);
        settle();
        Fixpipe(out, at<float>(L0C), f.rows());
    });
    assert_holds(out, product(f.a, f.b, &bias).plain<float>());
}

TEST(sparse_weights_pick_their_columns)
{
    const Factors<int8_t> f(20, 32, 128);
    const Matrix weights(64, 32);
    Matrix dense(128, 32, 0);
    Bytes indices(512);
    for (size_t q = 0; q < 64; q++)
        for (size_t n = 0; n < 32; n++) {
            const size_t x = pick(0, 2), place = nz(n, q, 32, 32);
            indices[place / 4] |= static_cast<uint8_t>(x << place % 4 * 2);
            dense(4 * (q / 2) + q % 2 + x, n) += weights(q, n);
        }
    const auto packed = upload<int8_t>(
        weights.into<int8_t>(Bytes(2048), [](size_t r, size_t c) { return nz(c, r, 32, 32); }));
    const auto indicesGm = upload(indices);
    const auto out = device_tensor<int32_t>(20 * 32);
    on_cube([&] {
        DataCopy(at<int8_t>(L1), packed, 2048);
        DataCopy(at<uint8_t>(L1, 2048), indicesGm, 512);
        const MmadParams p = f.load();
        LoadDataWithSparse(at<int8_t>(L0B), at<int8_t>(L1), at<uint8_t>(L1, 2048),
                           {0, 4, 0, 0, 0, false, 0});
        settle();
        MmadWithSparse(at<int32_t>(L0C), at<int8_t>(L0A), at<int8_t>(L0B), p);
        settle();
        Fixpipe(out, at<int32_t>(L0C), f.rows());
    });
    assert_holds(out, product(f.a, dense).plain<int32_t>());
}

struct Scale {
    float factor = pick(1, 64) / 32.0F;
    int offset = pick(0, 40) - 20, shift = pick(0, 2);

    // The low bits of the factor are set, and must be ignored.
    uint64_t parameter(bool is_signed) const
    {
        return belay::ToBits(factor) | 0x1FFF | uint64_t(shift ? 15 + shift : 0) << 32 |
               uint64_t(offset & 0x1FF) << 37 | uint64_t(is_signed) << 46;
    }

    template <class D, class S>
    double apply(double sum) const
    {
        const double scaled =
            (std::is_integral_v<S> ? std::floor(sum / (1 << shift)) : sum) * factor;
        if (sizeof(D) > 1)
            return scaled;
        const double least = std::is_signed_v<D> ? -128 : 0;
        const double whole = std::fmin(std::fmax(std::nearbyint(scaled), -256), 255) + offset;
        return std::fmin(std::fmax(whole, least), least + 255);
    }
};

template <class D, class T>
static void check_fixpipe(QuantMode_t mode, bool by_column, bool in_rows, bool is_old_form)
{
    using S = SumOf<T>;
    const size_t m = pick(2, 40), n = in_rows ? pick(1, 80) : 16 * pick(1, 5);
    const Factors<T> f(m, n, 40);
    const bool relu = pick(0, 1), splits = !in_rows && std::is_same_v<D, float> && pick(0, 1);
    const size_t width = sizeof(D) == 1 ? 32 : splits ? 8 : 16;
    const uint32_t step = pick(0, 3) + (in_rows ? n : m * width * sizeof(D) / 32);
    const std::vector<Scale> scales(80);
    Bytes parameters(640);
    for (size_t c = 0; c < 80; c++) {
        const uint64_t parameter = scales[c].parameter(std::is_signed_v<D>);
        memcpy(&parameters[8 * c], &parameter, 8);
    }

    Matrix expected = product(f.a, f.b);
    for (size_t i = 0; i < m * n; i++) {
        double &value = expected.values[i];
        value = relu && value < 0 ? 0 : value;
        if (mode >= DEQF16)
            value = scales[by_column ? i % n : 0].apply<D, S>(value);
    }
    const Bytes before = noise(SIZE);
    const auto out = upload<D>(before);
    const auto scalesGm = upload<uint64_t>(parameters);
    on_cube([&] {
        const auto l1 = at<uint64_t>(L1), table = at<uint64_t>(TPosition::C2PIPE2GM);
        const uint64_t first = scales[0].parameter(std::is_signed_v<D>);
        DataCopy(l1, scalesGm, 80);
        f.multiply();
        const FixpipeParamsV220 p(n, m, up(m, 16), step, relu, mode, first, 1, 0, 0, 0, splits);
        if (is_old_form) {
            DataCopy(table, l1, 80);
            settle();
            SetFixPipeConfig(table);
            SetFixpipePreQuantFlag(first);
            SetFixpipeNz2ndFlag(1, 0, 0);
            DataCopy(out, at<S>(L0C),
                     DataCopyCO12DstParams(n, m, step, up(m, 16), mode, relu, splits, in_rows));
        } else if (in_rows) {
            Fixpipe(out, at<S>(L0C), l1, p);
        } else {
            Fixpipe<D, S, CFG_NZ>(out, at<S>(L0C), l1, p);
        }
    });
    assert_holds(out, expected.into<D>(before, [&](size_t r, size_t c) {
        const size_t own = c / width * width + width > n ? 16 : width;
        return in_rows ? r * step + c : c / width * step * 32 / sizeof(D) + r * own + c % width;
    }));
}

TEST(fixpipe_converts_and_quantises_in_both_layouts)
{
    for (int i = 0; i < 8; i++) {
        const bool in_rows = i & 1, is_old = i & 2, each = i & 4;
        check_fixpipe<float, half>(NoQuant, false, in_rows, is_old);
        check_fixpipe<int32_t, int8_t>(NoQuant, false, in_rows, is_old);
        check_fixpipe<half, half>(F322F16, false, in_rows, is_old);
        check_fixpipe<bfloat16_t, half>(F322BF16, false, in_rows, is_old);
        check_fixpipe<half, int8_t>(each ? VDEQF16 : DEQF16, each, in_rows, is_old);
        check_fixpipe<int8_t, half>(each ? VQF322B8_PRE : QF322B8_PRE, each, in_rows, is_old);
        check_fixpipe<uint8_t, int8_t>(each ? VREQ8 : REQ8, each, in_rows, is_old);
    }
}

TEST(fixpipe_stores_several_matrices_adds_atomically_and_reaches_l1)
{
    const Factors<half> f(16, 32, 16);
    const auto twice = device_tensor<float>(512);
    const auto copied = device_tensor<half>(512);
    on_cube([&] {
        f.multiply();
        SetAtomicAdd<float>();
        for (int i = 0; i < 2; i++)
            Fixpipe(twice, at<float>(L0C), {16, 16, 16, 16, false, NoQuant, 0, 2, 1, 256, 0});
        SetAtomicNone();
        Fixpipe<half, float, CFG_NZ>(at<half>(L1), at<float>(L0C),
                                     {32, 16, 16, 16, false, F322F16, 0, 1, 0, 0, 0});
        settle();
        DataCopy(copied, at<half>(L1), 512);
    });
    Matrix c = product(f.a, f.b);
    const auto place = [](size_t r, size_t n) { return nz(r, n, 16, 16); };
    assert_holds(copied, c.into<half>(Bytes(1024), place));
    for (double &value : c.values)
        value *= 2;
    assert_holds(twice, c.into<float>(Bytes(2048), place));
}

// Every core counts itself in before it sets a flag, so a wait that ends early sees too few.
TEST(flags_wait_for_every_core_of_their_mode)
{
    constexpr int BLOCKS = 3, ROUNDS = 20;
    int cubes[BLOCKS] = {}, vectors[BLOCKS] = {}, all[2] = {}, early = 0;
    const auto add = [](int &count) { __atomic_add_fetch(&count, 1, __ATOMIC_SEQ_CST); };
    const auto expect = [&](int &count, int least) {
        if (__atomic_load_n(&count, __ATOMIC_SEQ_CST) < least)
            add(early);
    };
    on_all_cores(BLOCKS, [&] {
        const bool is_cube = ASCEND_IS_AIC;
        const int64_t block = block_idx;
        for (int round = 1; round <= ROUNDS; round++) {
            add((is_cube ? cubes : vectors)[block]);
            CrossCoreSetFlag<2, PIPE_MTE3>(3);
            CrossCoreWaitFlag(3);
            expect((is_cube ? vectors : cubes)[block], is_cube ? 2 * round : round);
            if (!is_cube) {
                ffts_cross_core_sync(PIPE_MTE3, 1 | 1 << 4 | 4 << 8);
                wait_flag_dev(4);
                expect(vectors[block], 2 * round);
            }
            add(all[is_cube]);
            CrossCoreSetFlag<0, PIPE_MTE3>(5);
            WaitEvent(5 + 16);
            expect(all[is_cube], round * BLOCKS * (is_cube ? 1 : 2));
        }
    });
    assert_int_equal(early, 0);
    assert_int_equal(all[0] + all[1], 3 * BLOCKS * ROUNDS);
}

TEST(each_kind_of_core_ignores_the_others_calls)
{
    const Factors<half> f(16, 16, 16);
    const auto sums = device_tensor<float>(256), count = device_tensor<float>(8);
    on_all_cores(1, [&] {
        f.multiply();
        Duplicate(ub(0), 1.0F, 8);
        settle();
        SetAtomicAdd<float>();
        Fixpipe(sums, at<float>(L0C), f.rows());
        DataCopy(count, ub(0), 8);
        SetAtomicNone();
        if (ASCEND_IS_AIV)
            WaitFlag<HardEvent::M_FIX>(0);
        else
            WaitFlag<HardEvent::V_MTE3>(0);
    });
    assert_holds(sums, product(f.a, f.b).plain<float>());
    assert_true(fetch(count) == 2);
}
