// Each load against its formula, bit for bit, and with nothing else of the destination changed.
#include "cube_support.h"

constexpr size_t SIZE = 32 << 10;
constexpr int ROUNDS = 6;

// The source is the start of L1, and also in GM. The destination begins as noise.
template <class T>
struct Load {
    TPosition to;
    Bytes source = noise(SIZE), expected = noise(SIZE), before = expected;
    GlobalTensor<T> gm = upload<T>(source);

    explicit Load(TPosition position) : to(position) {}

    void expect(size_t dst, size_t src) { set_bits<T>(expected, dst, bits_at<T>(source, src)); }

    template <class Call>
    void check(Call call)
    {
        Bytes got(SIZE);
        on_cube([&] {
            DataCopy(at<T>(TPosition::A1), gm, SIZE * 8 / belay::bitsOf<T>);
            settle();
            const auto dst = at<T>(to, to == TPosition::B1 ? 8 * SIZE : 0);
            memcpy(static_cast<void *>(dst.data), before.data(), SIZE);
            call(dst, at<T>(TPosition::A1));
            memcpy(got.data(), dst.data, SIZE);
        });
        assert_memory_equal(got.data(), expected.data(), SIZE);
    }
};

template <class T>
static void check_rows_to_fractals()
{
    Load<T> load(TPosition::B1);
    Nd2NzParams p(pick(1, 2), pick(1, 20), pick(1, 50), 1500, pick(50, 70), pick(40, 44),
                  pick(1, 2), 320 * C0<T>);
    for (size_t b = 0; b < p.ndNum; b++)
        for (size_t r = 0; r < p.nValue; r++)
            for (size_t c = 0; c < up(p.dValue, C0<T>); c++) {
                const size_t to = b * p.dstNzMatrixStride +
                                  (c / C0<T> * p.dstNzC0Stride + r * p.dstNzNStride) * C0<T> +
                                  c % C0<T>;
                load.expect(to, b * p.srcNdMatrixStride + r * p.srcDValue + c);
                if (c >= p.dValue)
                    set_bits<T>(load.expected, to, 0);
            }
    load.check([&](auto dst, auto) { DataCopy(dst, load.gm, p); });
}

TEST(rows_become_fractals_with_zeros_after_each)
{
    for (int i = 0; i < ROUNDS; i++) {
        check_rows_to_fractals<int8_t>();
        check_rows_to_fractals<half>();
        check_rows_to_fractals<float>();
    }
}

TEST(a_vector_core_turns_fractals_into_rows_and_back)
{
    const Matrix matrix(19, 37);
    const auto rows = upload<half>(matrix.plain<half>()), back = device_tensor<half>(19 * 40);
    assert_ok(run(1, [&] {
        DataCopy(ub<half>(0, 4096), rows, Nd2NzParams(1, 19, 37, 0, 37, 32, 1, 0));
        settle();
        DataCopy(back, ub<half>(0, 4096), Nz2NdParamsFull(1, 19, 37, 1, 32, 40, 1));
    }));
    assert_holds(back,
                 matrix.into<half>(Bytes(19 * 80), [](size_t r, size_t c) { return r * 40 + c; }));
}

TEST(blocks_go_to_l1_and_back_with_gaps)
{
    const Bytes source = noise(1024);
    const auto in = upload(source), out = device_tensor<uint8_t>(1024);
    on_cube([&] {
        DataCopy(at<uint8_t>(TPosition::A1), in, {3, 2, 1, 4});
        settle();
        DataCopy(out, at<uint8_t>(TPosition::A1), {3, 2, 4, 3});
    });
    Bytes expected(1024);
    for (size_t i = 0; i < 3; i++)
        memcpy(&expected[i * 160], &source[i * 96], 64);
    assert_holds(out, expected);
}

TEST(load_data_moves_and_transposes_fractals)
{
    for (int round = 0; round < 4 * ROUNDS; round++) {
        Load<half> load(round % 2 ? TPosition::A2 : TPosition::B2);
        const bool from_gm = round % 3 == 0;
        LoadData2DParams p(pick(21, 30), pick(1, 8), pick(0, 3), 0, pick(0, 3),
                           !from_gm && pick(0, 1), pick(0, 1));
        for (int i = 0; i < p.repeatTimes; i++)
            for (size_t e = 0; e < 256; e++)
                load.expect(i * (1 + p.dstGap) * 256 + e,
                            (p.startIndex + (p.addrMode ? -i : i) * p.srcStride) * 256 +
                                (p.ifTranspose ? e % 16 * 16 + e / 16 : e));
        load.check(
            [&](auto dst, auto l1) { from_gm ? LoadData(dst, load.gm, p) : LoadData(dst, l1, p); });
    }
}

template <class T>
static void check_squares(size_t side, size_t parts)
{
    Load<T> load(TPosition::B2);
    LoadData2dTransposeParams p(pick(0, 3), pick(1, 3), pick(1, 2), pick(0, 1), pick(5, 7));
    const size_t fractal = 16 * C0<T>;
    const auto part = [&](size_t r, size_t c) { return r / 16 + c / C0<T>; };
    const auto within = [&](size_t r, size_t c) { return r % 16 * C0<T> + c % C0<T>; };
    for (size_t i = 0; i < p.repeatTimes; i++)
        for (size_t r = 0; r < side; r++)
            for (size_t c = 0; c < side; c++)
                load.expect((i * (1 + p.dstGap) + part(r, c) * (1 + p.dstFracGap)) * fractal +
                                within(r, c),
                            ((p.startIndex + i * p.srcStride) * parts + part(c, r)) * fractal +
                                within(c, r));
    load.check([&](auto dst, auto l1) { LoadDataWithTranspose(dst, l1, p); });
}

TEST(squares_of_every_width_are_transposed)
{
    for (int i = 0; i < ROUNDS; i++) {
        check_squares<int4b_t>(64, 4);
        check_squares<int8_t>(32, 2);
        check_squares<half>(16, 1);
        check_squares<float>(16, 2);
    }
}

template <class T>
static uint32_t unfolded(const Bytes &image, const LoadData3DParamsV2<T> &p, int row, int column)
{
    const int c0 = C0<T>, tap = column / c0 % (p.filterH * p.filterW);
    const int across =
        (p.l1W + p.padList[0] + p.padList[1] - p.dilationFilterW * (p.filterW - 1) - 1) /
            p.strideW +
        1;
    const int h = row / across * p.strideH + tap / p.filterW * p.dilationFilterH - p.padList[2];
    const int w = row % across * p.strideW + tap % p.filterW * p.dilationFilterW - p.padList[0];
    if (h < 0 || w < 0 || h >= p.l1H || w >= p.l1W)
        return static_cast<uint32_t>(belay::ToBits(p.padValue));
    const int group = column / c0 / (p.filterH * p.filterW);
    return bits_at<T>(image, ((group * p.l1H + h) * p.l1W + w) * c0 + column % c0);
}

template <class T>
static void check_unfolding(TPosition to, bool transposes, bool uses_registers)
{
    Load<T> load(to);
    const auto small = [](int least, int most) { return static_cast<uint8_t>(pick(least, most)); };
    const uint8_t pads[4] = {small(0, 2), small(0, 2), small(0, 2), small(0, 2)};
    const LoadData3DParamsV2<T> p(pads, pick(6, 9), pick(6, 9), 6 * C0<T>,
                                  up(16 * pick(1, 2), C0<T>), 16 * pick(1, 3), C0<T> * pick(0, 2),
                                  pick(0, 5), small(1, 2), small(1, 2), small(1, 3), small(1, 3),
                                  small(1, 2), small(1, 2), transposes, false, T(5));
    for (size_t r = 0; r < p.mExtension; r++)
        for (size_t c = 0; c < p.kExtension; c++)
            set_bits<T>(load.expected,
                        to == TPosition::B2 ? nz(c, r, p.kExtension, C0<T>)
                        : transposes        ? zz(c, r, p.mExtension, C0<T>)
                                            : zz(r, c, p.kExtension, C0<T>),
                        unfolded(load.source, p, p.mStartPt + r, p.kStartPt + c));
    load.check([&](auto dst, auto l1) {
        if (!uses_registers)
            return LoadData(dst, l1, p);
        SetFmatrix(p.l1H, p.l1W, pads, FmatrixMode::FMATRIX_RIGHT);
        SetLoadDataPaddingValue(p.padValue);
        SetLoadDataRepeat({1, static_cast<uint8_t>(p.mExtension / 16), 0});
        const uint16_t window[] = {p.kExtension, 16, p.kStartPt, p.mStartPt};
        const uint8_t filter[8] = {p.strideW, p.strideH,         p.filterW,
                                   p.filterH, p.dilationFilterW, p.dilationFilterH};
        LoadData3DParamsV2Pro packed(p.channelSize, transposes, false, false, false, true, 0, 0);
        memcpy(&packed.extConfig, window, 8);
        memcpy(&packed.filterConfig, filter, 8);
        LoadData(dst, l1, packed);
    });
}

TEST(images_unfold_into_either_factor)
{
    for (int i = 0; i < ROUNDS; i++) {
        check_unfolding<int8_t>(TPosition::A2, false, i % 2);
        for (bool transposes : {false, true})
            for (TPosition to : {TPosition::A2, TPosition::B2}) {
                check_unfolding<half>(to, transposes, i % 2);
                check_unfolding<float>(to, transposes, i % 2);
            }
    }
}

TEST(an_unfolding_wraps_at_the_boundary)
{
    Load<half> load(TPosition::A2);
    for (size_t i = 0; i < 512; i++)
        load.expect(i, (i + 128) % 256);
    load.check([&](auto dst, auto l1) {
        const uint8_t pads[4] = {};
        SetLoadDataBoundary(512);
        LoadData(dst, l1[128],
                 LoadData3DParamsV2<half>(pads, 1, 32, 16, 16, 32, 0, 0, 1, 1, 1, 1, 1, 1, false,
                                          false, 0));
    });
}

TEST(fills_count_blocks_in_l1_and_fractals_in_l0)
{
    for (TPosition to : {TPosition::B1, TPosition::A2, TPosition::B2}) {
        Load<half> load(to);
        const size_t unit = to == TPosition::B1 ? 16 : 256;
        for (size_t run = 0; run < 3; run++)
            for (size_t i = 0; i < 2 * unit; i++)
                set_value<half>(load.expected, run * 7 * unit + i, 1.5);
        load.check([&](auto dst, auto) { Fill(dst, {3, 2, 5, half(1.5)}); });
    }
    const auto gm = device_tensor<float>(3000);
    assert_ok(run(1, [&] { Fill(gm[1], 2500, 2.0F); }));
    Bytes expected(12000);
    for (size_t i = 1; i <= 2500; i++)
        set_value<float>(expected, i, 2);
    assert_holds(gm, expected);
}

TEST(each_memory_counts_from_zero_and_tensors_can_be_made_by_hand)
{
    const Bytes source = noise(64);
    const auto in = upload(source), out = device_tensor<uint8_t>(64);
    std::vector<uint64_t> offsets;
    on_cube([&] {
        TPipe pipe;
        TBuf<TPosition::A1> a1;
        TQue<TPosition::B1, 1> b1;
        TBuf<TPosition::A2> a2;
        pipe.InitBuffer(a1, 1024);
        pipe.InitBuffer(a2, 512);
        pipe.InitBuffer(b1, 1, 64);
        const auto queued = b1.AllocTensor<uint8_t>();
        LocalMemAllocator<Hardware::L0C> allocator;
        allocator.Alloc<float>(256);
        offsets = {a2.Get<half>().GetPhyAddr(), queued.GetPhyAddr(),
                   allocator.Alloc<float>(256).GetPhyAddr(), queued[32].address_.bufferAddr};
        DataCopy(queued, in, 64);
        settle();
        LocalTensor<uint8_t> late, whole;
        late.InitBuffer(1024, 64);
        late.address_.logicPos = static_cast<uint8_t>(TPosition::C1);
        whole.SetAddr({64, 1024, static_cast<uint8_t>(TPosition::A1)});
        DataCopy(out, whole, 32);
        DataCopy(out[32], late[32], 32);
    });
    assert_true(offsets == (std::vector<uint64_t>{0, 1024, 1024, 1056}));
    assert_holds(out, source);
}
