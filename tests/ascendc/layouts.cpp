// Transposes, broadcasts, padding and slices, against their index formulas.
#include "tiling/tiling_api.h"

#include "arrays.h"

KERNEL_TEST(a_square_is_transposed_in_place)
{
    const auto x = ub<int16_t>(0, 256);
    CreateVecIndex(x, 0, 256);
    Transpose(x, x);
    EACH(i, 256) expect(x, i, i % 16 * 16 + (i >> 4));
}

template <class T>
static void check_images()
{
    for (Arrays arrays; arrays.another(3);) {
        const auto n = uint16_t(1 + arrays.below(3)), c = uint16_t(1 + arrays.below(19));
        const uint32_t count = n * c * 64U;
        const auto x = arrays.random<T>(count, -90, 90), y = arrays.blank<T>(count),
                   back = arrays.blank<T>(count);
        Transpose(y, x, {}, {n, c, 2, 32, TransposeType::TRANSPOSE_NCHW2NHWC});
        Transpose(back, y, {}, {n, c, 2, 32, TransposeType::TRANSPOSE_NHWC2NCHW});
        EACH(i, count)
        {
            expect(y, (i / 64 / c * 64 + i % 64) * c + i / 64 % c, at(x, i));
            expect(back, i, at(x, i));
        }
    }
}

template <class T>
static void check_block_lists(bool high)
{
    constexpr uint32_t width = 32 / sizeof(T), columns = sizeof(T) == 1 ? 16 : width;
    Arrays arrays;
    const auto x = arrays.random<T>(32 * width, -90, 90), y = arrays.blank<T>(32 * width);
    LocalTensor<T> from[16], to[16];
    const auto addresses = arrays.blank<uint64_t>(32);
    EACH(i, 16)
    {
        from[i] = x[2 * i * width];
        to[i] = y[i * width];
        addresses.SetValue(i, to[i].GetPhyAddr());
        addresses.SetValue(16 + i, from[i].GetPhyAddr());
    }
    if (high)
        TransDataTo5HD<T>(addresses, addresses[16], {true, true, 2, 16, 1});
    else
        TransDataTo5HD(to, from, {false, false, 2, 16, 1});
    const uint32_t skipped = high && sizeof(T) == 1 ? 16 : 0, pitch = sizeof(T) == 1 ? 32 : 16;
    EACH(r, 2)
    EACH(i, 16)
    EACH(j, columns)
    expect(y, 16 * r * width + j * pitch + skipped + i, at(x, (2 * i + r) * width + skipped + j));
}

KERNEL_TEST(transposes_of_each_element_size)
{
    check_images<int8_t>();
    check_images<half>();
    check_images<float>();
    for (const bool high : {false, true}) {
        check_block_lists<int8_t>(high);
        check_block_lists<int16_t>(high);
        check_block_lists<float>(high);
    }
}

static uint32_t nz(uint32_t matrix, uint32_t row, uint32_t column, uint32_t rows, uint32_t columns)
{
    rows = AlignUp(rows, 16U);
    return matrix * rows * AlignUp(columns, 16U) + (column / 16 * rows + row) * 16 + column % 16;
}

KERNEL_TEST(transposes_of_attention_heads)
{
    Arrays arrays;
    EACH(type, 6)
    {
        arrays.another(6);
        const uint32_t B = 2, N = 1 + arrays.below(3), S = 1 + arrays.below(18),
                       D = 1 + arrays.below(20);
        const auto x = arrays.random<int16_t>(6144, -999, 999), y = arrays.blank<int16_t>(18432);
        ConfusionTransposeTiling tiling;
        GetTransposeTilingInfo(ge::Shape({B, N, S, D}), 0, 2, type + 1, tiling);
        Transpose(y, x, TransposeType(type + 1), tiling);
        EACH(b, B) EACH(n, N) EACH(s, S) EACH(d, D)
        {
            const uint32_t by_head = nz(b * N + n, s, d, S, D),
                           by_batch = nz(b, s, n * D + d, S, N * D);
            const uint32_t tokens_first = ((b * S + s) * N + n) * D + d;
            const uint32_t places[] = {tokens_first, nz(b * S + s, n, d, N, D),
                                       by_head,      ((b * N + n) * S + s) * D + d,
                                       tokens_first, by_batch};
            expect(y, places[type], at(x, type == 2 || type == 3 ? by_batch : by_head));
        }
    }
    const auto x = arrays.random(512), y = arrays.blank(512);
    ConfusionTransposeTiling tiling;
    GetConfusionTransposeTilingInfo(ge::Shape({16, 32}), 0, 4, 7, tiling);
    ConfusionTranspose(y, x, TransposeType::TRANSPOSE_ND2ND_ONLY, tiling);
    EACH(i, 512) expect(y, i % 32 * 16 + i / 32, at(x, i));
}

template <DataFormat format>
static void check_channel_groups()
{
    static constexpr TransDataConfig forth{DataFormat::NCDHW, format},
        back{format, DataFormat::NCDHW};
    Arrays arrays;
    const uint32_t N = 3, C = 19, D = 2, area = 6;
    const auto x = arrays.random<half>(N * C * D * 16), y = arrays.blank<half>(6144),
               z = arrays.blank<half>(N * C * D * 16);
    Layout plain = MakeLayout(MakeShape(N, C, D, 2, 3), MakeStride());
    Layout grouped = MakeLayout(MakeShape(N, D, 2, 2, 3, 16), MakeStride());
    TransData<forth>(y, x, TransDataParams<decltype(plain), decltype(grouped)>{plain, grouped});
    TransData<back>(z, y, TransDataParams<decltype(grouped), decltype(plain)>{grouped, plain});
    EACH(n, N) EACH(c, C) EACH(d, D) EACH(i, area)
    {
        const uint32_t from = ((n * C + c) * D + d) * 16 + i;
        expect(y,
               format == DataFormat::NDC1HWC0
                   ? (((n * D + d) * 2 + c / 16) * area + i) * 16 + c % 16
                   : (((d * 2 + c / 16) * area + i) * 16 + n) * 16 + c % 16,
               at(x, from));
        expect(z, from, at(x, from));
    }
}

KERNEL_TEST(channels_go_into_groups_and_back)
{
    check_channel_groups<DataFormat::NDC1HWC0>();
    check_channel_groups<DataFormat::FRACTAL_Z_3D>();
}

REAL_TEST(broadcasts_and_padding)
{
    for (Arrays arrays; arrays.another(4);) {
        const uint32_t rows = 1 + arrays.below(9), width = 1 + 2 * arrays.below(20),
                       pitch = padded<T>(width);
        const auto x = arrays.random<T>(rows * pitch), y = arrays.blank<T>(rows * (pitch + 16));
        const uint32_t packed[] = {rows, width}, column[] = {rows, 1}, whole[] = {rows, pitch},
                       row[] = {1, pitch};
        Broadcast<T, 2, 1>(y, x, packed, column);
        EACH(i, rows * width) expect(y, i, at(x, i / width));
        BroadCast<T, 2, 0>(y, x, whole, row, arrays.blank<uint8_t>(32));
        EACH(i, rows * pitch) expect(y, i, at(x, i % pitch));
        Broadcast<T, 1, 0>(y, x, packed + 1, row);
        EACH(i, width) expect(y, i, at(x, 0));

        const ge::Shape narrow({rows, width}), wide({rows, pitch});
        PadTiling tiling;
        PadTilingFunc(narrow, narrow, 0, sizeof(T), tiling);
        Pad(y, x, {2, 3, -7}, tiling);
        EACH(r, rows)
        EACH(i, width + 5)
        expect(y, r * padded<T>(width + 5) + i, i - 2 < width ? at(x, r * width + i - 2) : -7);
        PadTilingFunc(wide, narrow, 0, sizeof(T), tiling);
        Pad(y, x, {0, 1, -7}, tiling);
        EACH(i, rows * pitch) expect(y, i, i % pitch == width ? -7 : at(x, i));
        UnPadTiling untiling;
        UnPadTilingFunc(wide, 0, sizeof(T), untiling);
        UnPad(y, x, {0, uint16_t(pitch - width)}, untiling);
        EACH(i, rows * width) expect(y, i, at(x, i / width * pitch + i % width));
    }
}

KERNEL_TEST(whole_blocks_are_gathered)
{
    Arrays arrays;
    const auto x = arrays.random(256), y = arrays.blank(256);
    const auto offsets = arrays.blank<uint32_t>(16);
    EACH(i, 16) offsets.SetValue(i, 32 * arrays.below(32));
    Gatherb(y, x, offsets, 2, {2, 16});
    EACH(i, 256)
    expect(y, i, i / 8 % 2 ? Arrays::untouched : at(x, offsets.GetValue(i / 16) / 4 + i % 8));
}

TEST(slices_are_copied_both_ways)
{
    const auto in = device_tensor<int32_t>(5 * 40), out = device_tensor<int32_t>(5 * 40);
    assert_ok(run(1, [&] {
        const auto all = ub<int32_t>(0, 200);
        auto part = ub<int32_t>(1024, 32);
        CreateVecIndex(all, 0, 200);
        PipeBarrier<PIPE_ALL>();
        DataCopy(in, all, 200);
        PipeBarrier<PIPE_ALL>();
        const uint32_t shape[] = {16, 2};
        part.SetShapeInfo({2, shape});
        const SliceInfo sparse[] = {{3, 23, 5, 1, 40}, {1, 4, 2, 1, 5}},
                        dense[] = {{0, 15, 0, 1}, {0, 1, 0, 1}};
        DataCopy(part, in, dense, sparse, 2);
        PipeBarrier<PIPE_ALL>();
        EACH(i, 32) expect(part, i, (1 + (i >> 4) * 3) * 40 + 3 + (i >> 3) % 2 * 13 + i % 8);
        DataCopy(out, part, sparse, dense, 2);
    }));
    EACH(i, 200)
    {
        const bool is_copied = i / 40 % 3 == 1 && (i % 40 - 3 < 8 || i % 40 - 16 < 8);
        assert_int_equal(fetch(out, i), is_copied ? i : 0);
    }
}

TEST(a_broadcast_row_must_be_whole_blocks)
{
    assert_refused("repeats a row of 12 bytes", const uint32_t to[] = {2, 3}, from[] = {1, 3};
                   Broadcast<float, 2, 0>(ub(0), ub(256), to, from));
}

TEST(a_huge_shape_is_refused_at_once)
{
    assert_refused("outside the",
                   Transpose(ub(0), ub(256), {},
                             {65535, 65535, 65535, 65535, TransposeType::TRANSPOSE_NCHW2NHWC}));
}
