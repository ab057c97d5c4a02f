// The Matmul object and its tiling.
#include "tiling/tiling_api.h" // before cmocka defines `fail`, which <iostream> uses

#include "cube_support.h"
#include "lib/matmul_intf.h"

namespace host = matmul_tiling;

constexpr CubeFormat ND = CubeFormat::ND, NZ = CubeFormat::NZ;

template <class T, CubeFormat format = ND, LayoutMode layout = LayoutMode::NONE>
using Gm = MatmulType<TPosition::GM, format, T, true, layout>;

static TCubeTiling tiles(int m, int n, int k, int base_m = 16, int base_n = 32)
{
    TCubeTiling t;
    t.M = t.singleCoreM = m;
    t.N = t.singleCoreN = n;
    t.Ka = t.Kb = t.singleCoreK = k;
    t.baseM = base_m;
    t.baseN = base_n;
    t.baseK = 16;
    return t;
}

template <class T>
static GlobalTensor<T> stored(const Matrix &x, CubeFormat format, bool transposed)
{
    const size_t rows = transposed ? x.columns : x.rows, columns = x.rows + x.columns - rows;
    return upload<T>(
        x.into<T>(noise(up(rows, 16) * up(columns, 64) * sizeof(T)), [&](size_t r, size_t c) {
            if (transposed)
                std::swap(r, c);
            return format == NZ ? nz(r, c, rows, C0<T>) : r * columns + c;
        }));
}

template <class T, class C, CubeFormat in, CubeFormat out>
static void check_product(bool transposes_a, bool transposes_b)
{
    using S = typename GetMmDstType<T>::Type;
    const size_t m = pick(1, 50), n = out == NZ ? 16 * pick(1, 4) : pick(1, 70), k = pick(1, 90);
    const Matrix a(m, k), b(k, n), bias(1, n);
    const auto left = stored<T>(a, in, transposes_a), right = stored<T>(b, in, transposes_b);
    const auto biasGm = upload<S>(bias.plain<S>());
    const size_t pitch = out == CubeFormat::ND_ALIGN ? up(n, C0<C>) : n;
    const auto c = upload<C>(Bytes(m * pitch * sizeof(C), 1));
    const TCubeTiling tiling = tiles(m, n, k, 16 * pick(1, 2), 16 * pick(1, 3));
    on_cube([&] {
        MatmulImpl<Gm<T, in>, Gm<T, in>, Gm<C, out>, Gm<S>> mm;
        mm.Init(&tiling);
        mm.SetTensorA(left, transposes_a);
        mm.SetTensorB(right, transposes_b);
        mm.SetBias(biasGm);
        mm.IterateAll(c);
        mm.End();
    });
    assert_holds(
        c, product(a, b, &bias).into<C>(Bytes(m * pitch * sizeof(C)), [&](size_t r, size_t col) {
            return out == NZ ? col / 16 * m * 16 + r * 16 + col % 16 : r * pitch + col;
        }));
}

TEST(matmul_takes_every_type_format_and_transpose)
{
    for (int i = 0; i < 8; i++) {
        check_product<half, float, ND, ND>(i & 1, i & 2);
        check_product<half, half, NZ, NZ>(i & 1, i & 2);
        check_product<bfloat16_t, bfloat16_t, ND, CubeFormat::ND_ALIGN>(i & 1, i & 2);
        check_product<float, float, NZ, ND>(i & 1, i & 2);
        check_product<int8_t, int32_t, ND, NZ>(i & 1, i & 2);
        check_product<int4b_t, int32_t, NZ, ND>(i & 1, i & 2);
    }
}

using Plain = MatmulImpl<Gm<half>, Gm<half>, Gm<float>>;

struct Problem {
    Matrix a, b, c;
    GlobalTensor<half> left, right;
    GlobalTensor<float> out = device_tensor<float>(16 << 10);
    TCubeTiling tiling;

    Problem(int m, int n, int k)
        : a(m, k), b(k, n), c(product(a, b)), left(upload<half>(a.plain<half>())),
          right(upload<half>(b.plain<half>())), tiling(tiles(m, n, k, 16, 16))
    {
    }

    template <class Object>
    void open(Object &mm) const
    {
        mm.Init(&tiling);
        mm.SetTensorA(left);
        mm.SetTensorB(right);
    }

    // `order` lists the tiles, as ten times the row plus the column. Each is packed, 256 apart.
    Bytes packed(const std::vector<size_t> &order) const
    {
        Bytes bytes(64 << 10);
        for (size_t i = 0; i < order.size(); i++) {
            const size_t top = order[i] / 10 * 16, start = order[i] % 10 * 16;
            const size_t width = std::min<size_t>(16, c.columns - start);
            for (size_t r = top; r < std::min(top + 16, c.rows); r++)
                for (size_t n = 0; n < width; n++)
                    set_value<float>(bytes, i * 256 + (r - top) * width + n, c(r, start + n));
        }
        return bytes;
    }
};

template <class Object>
static void check_order(int order, int step, const std::vector<size_t> &expected)
{
    Problem p(20, 40, 24);
    p.tiling.iterateOrder = order;
    p.tiling.stepM = p.tiling.stepN = step;
    on_cube([&] {
        Object mm;
        p.open(mm);
        for (uint32_t i = 0; mm.Iterate(); i++)
            mm.GetTensorC(p.out[i * 256], 0, true);
    });
    assert_holds(p.out, p.packed(expected));
}

template <template <const auto &, class...> class Policy>
using WithPolicy =
    MatmulImpl<Gm<half>, Gm<half>, Gm<float>, Gm<float>, CFG_MDL, MatmulCallBackFunc<>, Policy>;

TEST(tiles_come_in_the_order_that_the_tiling_and_policy_say)
{
    check_order<Plain>(0, 1, {0, 10, 1, 11, 2, 12});
    check_order<Plain>(1, 1, {0, 1, 2, 10, 11, 12});
    check_order<Plain>(0, 2, {0, 1, 10, 11, 2, 12});
    check_order<Plain>(1, 2, {0, 10, 1, 11, 2, 12});
    check_order<WithPolicy<Impl::Detail::TrianUpperMatmulPolicy>>(0, 1, {0, 1, 11, 2, 12});
    check_order<WithPolicy<Impl::Detail::TrianLowerMatmulPolicy>>(0, 1, {0, 10, 11});
}

static constexpr MatmulConfig sliced = [] {
    MatmulConfig config =
        GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{16, 16, 40, 16, 16, 16});
    config.isPartialOutput = true;
    return config;
}();
static constexpr MatmulApiStaticTiling fixed =
    GetMatmulApiTiling<Gm<half>, Gm<half>, Gm<float>>(sliced);

TEST(k_can_be_split_by_partial_sums_atomics_slices_or_in_l0c)
{
    for (int way = 0; way < 3; way++) {
        const Problem p(16, 16, 40);
        on_cube([&] {
            Plain mm;
            p.open(mm);
            for (uint32_t first : {0, 24}) {
                mm.SetTensorA(p.left[first]);
                mm.SetTensorB(p.right[first * 16]);
                mm.SetTail(-1, -1, first ? 16 : 24);
                if (way == 0)
                    mm.Iterate(first != 0);
                else if (way == 1)
                    mm.IterateAll(p.out, 1);
                else
                    mm.Iterate(first != 0, at<float>(TPosition::CO1));
            }
            settle();
            if (way == 0)
                mm.GetTensorC(p.out);
            if (way == 2)
                Fixpipe(p.out, at<float>(TPosition::CO1), {16, 16, 16, 16, false});
        });
        assert_holds(p.out, p.c.plain<float>());
    }
    const Problem p(16, 16, 40);
    int slices = 0;
    on_cube([&] {
        MatmulImpl<Gm<half>, Gm<half>, Gm<float>, Gm<float>, fixed> mm;
        mm.Init(nullptr);
        mm.SetTensorA(p.left);
        mm.SetTensorB(p.right);
        for (; mm.Iterate(); slices++)
            mm.GetTensorC(p.out, 1);
    });
    assert_int_equal(slices, 3);
    assert_holds(p.out, p.c.plain<float>());
}

TEST(matmul_dequantises_by_one_scale_or_by_column)
{
    const Matrix a(20, 33), b(33, 40);
    const auto left = upload<int8_t>(a.plain<int8_t>()), right = upload<int8_t>(b.plain<int8_t>());
    Bytes parameters(320);
    for (size_t n = 0; n < 40; n++)
        set_value<float>(parameters, 2 * n, (n + 1) / 8.0);
    const auto scales = upload<uint64_t>(parameters);
    for (bool by_column : {false, true}) {
        const auto out = device_tensor<half>(800);
        const TCubeTiling tiling = tiles(20, 40, 33);
        on_cube([&] {
            MatmulImpl<Gm<int8_t>, Gm<int8_t>, Gm<half>, Gm<int32_t>> mm;
            mm.Init(&tiling);
            mm.SetTensorA(left);
            mm.SetTensorB(right);
            by_column ? mm.SetQuantVector(scales) : mm.SetQuantScalar(belay::ToBits(0.125F));
            mm.IterateAll(out);
        });
        Matrix c = product(a, b);
        for (size_t i = 0; i < 800; i++)
            c.values[i] *= (by_column ? i % 40 + 1 : 1) / 8.0;
        assert_holds(out, c.plain<half>());
    }
}

TEST(vector_cores_fetch_tiles_to_ub_or_the_workspace_and_use_their_own_operands)
{
    const Problem p(20, 24, 32);
    const auto other = device_tensor<float>(16 << 10), third = device_tensor<float>(480);
    int cubes_after = 0;
    on_all_cores(1, [&] {
        TPipe pipe;
        Matmul<Gm<half>, Gm<half>, MatmulType<TPosition::VECIN, ND, float>> mm;
        Matmul<MatmulType<TPosition::VECOUT, ND, half>, MatmulType<TPosition::TSCM, NZ, half>,
               Gm<float>>
            local;
        REGIST_MATMUL_OBJ(&pipe, p.out.GetPhyAddr(), mm, &p.tiling, local, &p.tiling);
        if (ASCEND_IS_AIC)
            cubes_after++;
        p.open(mm);
        mm.SetWorkspace(other);
        mm.Iterate<false>();
        for (uint32_t i = 0; i < 4 && GetSubBlockIdx() == 1; i++)
            mm.GetTensorC<false>();
        if (GetSubBlockIdx() == 1)
            return;
        for (uint32_t i = 0; i < 4; i++) {
            Duplicate(ub(0, 256), 0.0F, 256);
            mm.GetTensorC<false>(ub(0, 256));
            DataCopy(p.out[i * 256], ub(0, 256), 256);
            settle();
        }
        TSCM<TPosition::GM> queue;
        pipe.InitBuffer(queue, 1, 2048);
        const auto b = queue.AllocTensor<half>();
        DataCopy(b, p.right, Nd2NzParams(1, 32, 24, 0, 24, 32, 1, 0));
        DataCopy(ub<half>(0, 640), p.left, 640);
        local.SetTensorA(ub<half>(0, 640));
        local.SetTensorB(b);
        local.IterateAll(third);
    });
    assert_int_equal(cubes_after, 0);
    assert_holds(p.out, p.packed({0, 10, 1, 11}));
    assert_holds(other, p.packed({0, 10, 1, 11}));
    assert_holds(third, p.c.plain<float>());
}

template <LayoutMode layout>
static void check_batch()
{
    constexpr size_t m = 18, n = 20, k = 24;
    const auto place = [](size_t i, size_t count, size_t rows, size_t columns) {
        return [=](size_t r, size_t c) {
            return layout == LayoutMode::NORMAL ? (i * rows + r) * columns + c
                                                : (r * count + i) * columns + c;
        };
    };
    Bytes a(4 * m * k * 2), b(2 * k * n * 2), bias(4 * n * 4), c(4 * m * n * 4);
    const Matrix rights[2] = {{k, n}, {k, n}};
    for (size_t i = 0; i < 4; i++) {
        const Matrix left(m, k), row(1, n);
        a = left.into<half>(a, place(i, 4, m, k));
        b = rights[i / 2].into<half>(b, place(i / 2, 2, k, n));
        bias = row.into<float>(bias, place(i, 4, 1, n));
        c = product(left, rights[i / 2], &row).into<float>(c, place(i, 4, m, n));
    }
    host::BatchMatmulTiling planner;
    planner.SetOrgShape(m, n, k);
    planner.SetALayout(1, m, 2, 2, k);
    planner.SetBLayout(1, k, 2, 1, n);
    planner.SetCLayout(1, m, 2, 2, n);
    TCubeTiling tiling;
    assert_int_equal(planner.GetTiling(tiling), 0);
    const auto left = upload<half>(a), right = upload<half>(b);
    const auto biases = upload<float>(bias), out = device_tensor<float>(4 * m * n);
    on_cube([&] {
        MatmulImpl<Gm<half, ND, layout>, Gm<half, ND, layout>, Gm<float, ND, layout>> mm;
        mm.Init(&tiling);
        mm.SetTensorA(left);
        mm.SetTensorB(right);
        mm.SetBias(biases);
        mm.SetBatchNum(4, 2);
        mm.IterateBatch(out, false, 0, false);
    });
    assert_holds(out, c);
}

TEST(batches_follow_one_another_or_interleave)
{
    check_batch<LayoutMode::NORMAL>();
    check_batch<LayoutMode::BSNGD>();
    check_batch<LayoutMode::SBNGD>();
}

TEST(vector_cores_run_several_batches_into_the_workspace)
{
    const Matrix a(4 * 16, 24), b(24, 8);
    const Bytes once = b.plain<half>();
    Bytes twice = once;
    twice.insert(twice.end(), once.begin(), once.end());
    const auto left = upload<half>(a.plain<half>()), right = upload<half>(twice);
    const auto space = device_tensor<float>(512), out = device_tensor<float>(512);
    const TCubeTiling tiling = tiles(16, 8, 24);
    on_all_cores(1, [&] {
        TPipe pipe;
        Matmul<Gm<half>, Gm<half>, Gm<float>> mm;
        REGIST_MATMUL_OBJ(&pipe, space.GetPhyAddr(), mm, &tiling);
        if (GetSubBlockIdx() == 1)
            return;
        mm.SetTensorA(left);
        mm.SetTensorB(right);
        mm.SetWorkspace(space);
        mm.IterateNBatch<false>(2, 2, 1, false);
        for (uint32_t i = 0; i < 2; i++) {
            mm.GetBatchTensorC<false>(ub(0, 256), 2, 1);
            DataCopy(out[i * 256], ub(0, 256), 256);
        }
    });
    assert_holds(out, product(a, b).plain<float>());
    static_assert(CeilDiv(17, 16) == 2 && CeilAlign(17, 16) == 32 &&
                  SizeOfBits<int4b_t>::value == 4);
}

static TCubeTiling plan(int m, int n, int k, int cores, int base_m = -1, int base_n = -1,
                        int64_t code = 0)
{
    host::MultiCoreMatmulTiling planner(*platform_ascendc::PlatformAscendCManager::GetInstance());
    planner.SetAType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    planner.SetBType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    planner.SetDim(cores);
    planner.SetOrgShape(m, n, k);
    planner.SetFixSplit(base_m, base_n);
    optiling::TCubeTiling saved;
    assert_true(planner.GetTiling(saved) == code);
    TCubeTiling tiling;
    assert_int_equal(saved.GetDataSize(), 200);
    saved.SaveToBuffer(&tiling, sizeof tiling);
    return tiling;
}

TEST(tilings_make_the_choices_that_programs_rely_on)
{
    const auto sizes = [](const TCubeTiling &t) {
        return std::vector<int>{t.singleCoreM, t.singleCoreN, t.baseM, t.baseN, t.baseK};
    };
    assert_true(sizes(plan(512, 512, 128, 2)) == (std::vector<int>{256, 512, 128, 256, 64}));
    assert_true(sizes(plan(512, 128, 128, 2, 128, 64)) ==
                (std::vector<int>{512, 64, 128, 64, 128}));
    assert_true(sizes(plan(1024, 640, 256, 2, 256, 128)) ==
                (std::vector<int>{512, 640, 256, 128, 64}));
    assert_true(sizes(plan(64, 64, 64, 20)) == (std::vector<int>{64, 64, 64, 64, 64}));
    assert_true(sizes(plan(128, 128, 512, 1)) == (std::vector<int>{128, 128, 128, 128, 128}));
    const TCubeTiling many = plan(640, 1024, 512, 48);
    assert_true(many.usedCoreNum == 40 && many.baseM == many.singleCoreM &&
                many.baseN == many.singleCoreN);
    plan(64, 64, 64, 1, 128, 64, -1);
    plan(512, 512, 64, 1, 256, 256, -1);
    plan(0, 64, 64, 1, -1, -1, -1);
}

TEST(tilings_cover_the_product_and_fit_the_memories)
{
    for (int i = 0; i < 300; i++) {
        const int m = pick(1, 3000), n = pick(1, 3000), k = pick(1, 3000), cores = pick(1, 48);
        const TCubeTiling t = plan(m, n, k, cores);
        assert_true(t.M == m && t.N == n && t.Ka == k && t.Kb == k && t.singleCoreK == k);
        assert_int_equal(t.usedCoreNum, DivCeil(m, t.singleCoreM) * DivCeil(n, t.singleCoreN));
        assert_true(t.usedCoreNum <= cores && (t.baseM | t.baseN | t.baseK) % 16 == 0);
        assert_true(t.baseM * t.baseK * 2 * t.dbL0A <= 65536 &&
                    t.baseN * t.baseK * 2 * t.dbL0B <= 65536);
        assert_in_range(t.baseM * t.baseN * 4, 1, 131072);
    }
}
