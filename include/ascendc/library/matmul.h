// The Matmul object: one core's share of a matrix product, tile by tile.
#pragma once

#include "buffers.h"
#include "builtins.h"
#include "cube_products.h"
#include "matmul_config.h"

namespace AscendC
{

template <TPosition position, CubeFormat cubeFormat, class Element, bool mayTranspose = false,
          LayoutMode layoutMode = LayoutMode::NONE, bool isShared = false,
          TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = cubeFormat;
    static constexpr bool isTrans = mayTranspose, ibShare = isShared;
    static constexpr LayoutMode layout = layoutMode;
};

template <auto out = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr bool isEmpty = out == nullptr && copyA == nullptr && copyB == nullptr;
};

namespace Impl
{
inline constexpr int32_t QUEUE_DEPTH = 1;

namespace Detail
{
#define BELAY_POLICY(Name, side)                                                                   \
    template <const auto &, class...>                                                              \
    struct Name {                                                                                  \
        static constexpr int8_t triangle = side;                                                   \
    };
BELAY_POLICY(MatmulPolicy, 0)
BELAY_POLICY(NBuffer33MatmulPolicy, 0)
BELAY_POLICY(TrianUpperMatmulPolicy, 1)
BELAY_POLICY(TrianLowerMatmulPolicy, -1)
#undef BELAY_POLICY
} // namespace Detail
} // namespace Impl

} // namespace AscendC

namespace belay::bases
{

constexpr MatmulApiStaticTiling FixedBy(const MatmulApiStaticTiling &tiling)
{
    return tiling;
}

constexpr MatmulApiStaticTiling FixedBy(const MatmulConfig &config)
{
    MatmulApiStaticTiling tiling = AscendC::GetMatmulApiTiling(config);
    tiling.M = tiling.N = tiling.Ka = tiling.Kb = -1;
    return tiling;
}

template <class Type>
constexpr belay_format FormatOf()
{
    constexpr CubeFormat format = Type::format;
    static_assert(format == CubeFormat::ND || format == CubeFormat::NZ ||
                      format == CubeFormat::ND_ALIGN || format == CubeFormat::VECTOR,
                  "Matmul takes the formats ND, NZ, ND_ALIGN and VECTOR on this chip");
    return format == CubeFormat::NZ         ? BELAY_FORMAT_FRACTALS
           : format == CubeFormat::ND_ALIGN ? BELAY_FORMAT_ALIGNED_ROWS
           : format == CubeFormat::VECTOR   ? BELAY_FORMAT_VECTOR
                                            : BELAY_FORMAT_ROWS;
}

inline belay_operand Later(belay_operand tensor, uint64_t count)
{
    const uint64_t bytes = count * tensor.bits / 8;
    tensor.data = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(tensor.data) + bytes);
    tensor.room = bytes < tensor.room ? static_cast<uint32_t>(tensor.room - bytes) : 0;
    return tensor;
}

constexpr bool IsInterleaved(LayoutMode layout)
{
    return layout == LayoutMode::BSNGD || layout == LayoutMode::SBNGD;
}

// Under BSNGD and SBNGD the matrices of a batch are interleaved. `heads` is N times G.
constexpr belay_batching Batching(LayoutMode layout, int64_t b, int64_t heads, int64_t d)
{
    return layout == LayoutMode::BSNGD   ? belay_batching{d, heads * d}
           : layout == LayoutMode::SBNGD ? belay_batching{d, b * heads * d}
                                         : belay_batching{0, 0};
}

// `isServed` if vector cores make the calls, and a cube core would serve them on hardware.
template <bool isServed, class A, class B, class C, class Bias, const auto &config, class Callbacks,
          int8_t triangle>
class Product
{
    static constexpr MatmulApiStaticTiling fixed = FixedBy(config);
    using Result = typename C::T;

public:
    static constexpr bool isDualMaster = fixed.cfg.enableMixDualMaster;

    void Init(const TCubeTiling *given, AscendC::TPipe * = nullptr, [[maybe_unused]] BELAY_SITE)
    {
        static_assert(sizeof(A) != 0 && npuArch == 2201,
                      "Belay runs the cube unit only of Atlas A2 and A3 (dav-2201)");
        static_assert(Callbacks::isEmpty, "Belay does not run Matmul's callbacks yet");
        static_assert(std::is_same_v<typename A::T, typename B::T>, "A and B must have one type");
        BELAY_REQUIRE_TYPE("Matmul", typename A::T, types::factors);
        if constexpr (!isServed)
            belay_cube_open_matmul(site.As("Init"));
        if (given)
            tiling = *given;
#define BELAY_FIELD(name) tiling.name = fixed.name == -1 ? tiling.name : fixed.name;
        BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
        state = {};
        state.is_served = isServed && !isDualMaster;
        state.is_shared = A::ibShare && B::ibShare;
        state.is_sliced = fixed.cfg.isPartialOutput;
        state.splits_channels = fixed.cfg.isEnableChannelSplit;
        state.triangle = triangle;
        state.c_format = FormatOf<C>();
        state.base_m = tiling.baseM;
        state.base_n = tiling.baseN;
        state.base_k = tiling.baseK;
        state.step_m = tiling.stepM;
        state.step_n = tiling.stepN;
        state.goes_across = fixed.cfg.iterateOrder == IterateOrder::UNDEF
                                ? tiling.iterateOrder == 1
                                : fixed.cfg.iterateOrder == IterateOrder::ORDER_N;
        SetOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb);
        SetSingleShape(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
    }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0)
    {
        state.whole_m = m;
        state.whole_n = n;
        state.whole_ka = ka;
        state.whole_kb = kb;
        state.whole_kc = kc;
    }

    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1)
    {
        state.m = m == -1 ? state.m : m;
        state.n = n == -1 ? state.n : n;
        state.k = k == -1 ? state.k : k;
        Restart();
    }

    template <template <class> class Tensor>
    void SetTensorA(const Tensor<typename A::T> &a, bool isTransposed = false)
    {
        state.a = {a.Operand(), FormatOf<A>(), isTransposed};
        Restart();
    }

    template <template <class> class Tensor>
    void SetTensorB(const Tensor<typename B::T> &b, bool isTransposed = false)
    {
        state.b = {b.Operand(), FormatOf<B>(), isTransposed};
        Restart();
    }

    template <template <class> class Tensor>
    void SetBias(const Tensor<typename Bias::T> &bias)
    {
        state.bias = bias.Operand();
    }

    void DisableBias() { state.bias = {}; }
    void ClearBias() { DisableBias(); }
    void SetQuantVector(Global<uint64_t> scales) { state.scales = scales.Operand(); }
    void SetQuantScalar(uint64_t parameter)
    {
        state.parameter = parameter;
        state.scales = {};
    }

    // The asynchronous form only starts the tiles; each is computed when it is fetched.
    template <bool sync = true>
    bool Iterate(bool partialSum = false, BELAY_SITE)
    {
        if constexpr (sync || !isServed)
            return belay_matmul_next(site.As("Iterate"), &state, partialSum);
        const bool wasStarted = isStarted;
        isStarted = true;
        return !wasStarted;
    }

    template <bool = true, class Sum>
    bool Iterate(bool partialSum, Local<Sum> c, BELAY_SITE)
    {
        const belay_operand sums = c.Operand();
        return belay_matmul_next_into(site.As("Iterate"), &state, partialSum, &sums);
    }

    template <bool = true, template <class> class Tensor>
    void GetTensorC(const Tensor<Result> &c, uint8_t atomic = 0, bool sequential = false,
                    BELAY_SITE)
    {
        if (isStarted && !belay_matmul_next(site.As("GetTensorC"), &state, false))
            state.rows = 0;
        const belay_product_store store{c.Operand(), atomic,
                                        sequential || (isStarted && !c.Operand().is_global)};
        belay_matmul_store(site.As("GetTensorC"), &state, &store);
    }

    template <bool = true>
    void GetTensorC(Global<Result> c, Local<Result> local, uint8_t atomic = 0,
                    bool sequential = false, BELAY_SITE)
    {
        GetTensorC(c, atomic, sequential, site);
        const belay_product_store store{local.Operand(), 0, sequential};
        belay_matmul_store(site.As("GetTensorC"), &state, &store);
    }

    template <bool = true>
    AscendC::GlobalTensor<Result> GetTensorC(uint8_t atomic = 0, bool = false, BELAY_SITE)
    {
        const auto tile = workspace[fetched++ * uint64_t(state.base_m) * uint64_t(state.base_n)];
        GetTensorC(tile, atomic, true, site);
        return tile;
    }

    template <bool = true, template <class> class Tensor>
    void IterateAll(const Tensor<Result> &c, uint8_t atomic = 0, bool sequential = false,
                    bool = false, bool isFake = false, BELAY_SITE)
    {
        const belay_product_store store{c.Operand(), atomic, sequential};
        if (!isFake)
            belay_matmul_all(site.As("IterateAll"), &state, &store);
    }

    template <class T>
    void SetWorkspace(Global<T> space)
    {
        SetWorkspace(space.GetPhyAddr(), 0);
    }

    template <class T>
    void SetWorkspace(const T *space, int)
    {
        workspace.SetGlobalBuffer(reinterpret_cast<Result *>(const_cast<T *>(space)));
    }

    // Batches.

    void SetBatchNum(uint32_t aCount, uint32_t bCount)
    {
        batchA = aCount;
        batchB = bCount;
    }

    template <bool = true, bool = false, template <class> class Tensor, bool served = isServed,
              std::enable_if_t<served, int> = 0>
    void IterateBatch(const Tensor<Result> &c, uint32_t aCount, uint32_t bCount, bool sequential,
                      uint32_t aStep = 0, uint32_t bStep = 0, uint32_t cStep = 0,
                      bool partialSum = false, uint8_t atomic = 0, BELAY_SITE)
    {
        SetBatchNum(aCount, bCount);
        RunBatch(site, {c.Operand(), atomic, sequential}, partialSum, {aStep, bStep, cStep});
    }

    template <template <class> class Tensor, bool served = isServed,
              std::enable_if_t<!served, int> = 0>
    void IterateBatch(const Tensor<Result> &c, bool partialSum, uint8_t atomic, bool sequential,
                      uint32_t aStep = 0, uint32_t bStep = 0, uint32_t cStep = 0, BELAY_SITE)
    {
        RunBatch(site, {c.Operand(), atomic, sequential}, partialSum, {aStep, bStep, cStep});
    }

    // Several batches, one after another, into the workspace.
    template <bool = true, bool = false>
    void IterateNBatch(uint32_t loops, uint32_t aCount, uint32_t bCount, bool sequential,
                       BELAY_SITE)
    {
        static_assert(A::format != CubeFormat::NZ && B::format != CubeFormat::NZ &&
                          C::format == CubeFormat::ND,
                      "Belay runs IterateNBatch only on ND matrices");
        const belay_factor a = state.a, b = state.b;
        const belay_operand bias = state.bias;
        const uint64_t m = state.m, n = state.n, k = state.k, count = max(aCount, bCount);
        SetBatchNum(aCount, bCount);
        for (uint64_t i = 0; i < loops; i++) {
            state.a.tensor = Later(
                a.tensor, i * aCount * (IsInterleaved(A::layout) ? tiling.ALayoutInfoD : m * k));
            state.b.tensor = Later(
                b.tensor, i * bCount * (IsInterleaved(B::layout) ? tiling.BLayoutInfoD : k * n));
            state.bias = Later(bias, fixed.cfg.isBiasBatch ? i * count * n : 0);
            const uint64_t step = IsInterleaved(C::layout) && !sequential ? n : m * n;
            RunBatch(site, {workspace[i * count * step].Operand(), 0, sequential}, false,
                     {0, 0, 0});
        }
        state.a = a;
        state.b = b;
        state.bias = bias;
    }

    template <bool = true>
    AscendC::GlobalTensor<Result> GetBatchTensorC(uint32_t aCount, uint32_t bCount, bool = false)
    {
        return workspace[fetched++ * max(aCount, bCount) * uint64_t(state.m) * uint64_t(state.n)];
    }

    template <bool = true>
    void GetBatchTensorC(Local<Result> c, uint32_t aCount, uint32_t bCount, bool = false,
                         BELAY_SITE)
    {
        const uint32_t size = max(aCount, bCount) * uint32_t(state.m * state.n) * sizeof(Result);
        AscendC::PipeBarrier<PIPE_ALL>(site);
        CopyBytes(site, c, GetBatchTensorC(aCount, bCount),
                  AscendC::DataCopyExtParams(1, size, 0, 0, 0));
        AscendC::PipeBarrier<PIPE_ALL>(site);
    }

    // Every result is ready when its call returns, and none depends on these.
    void WaitGetTensorC() {}
    void WaitIterateAll() {}
    void WaitIterateBatch() {}
    void End() {}
    void SetHF32(bool = false, int32_t = 0) {}
    void SetLocalWorkspace(Local<uint8_t>) {}
    void SetSubBlockIdx(uint8_t) {}
    void SetUserDefInfo(uint64_t) {}
    void SetSelfDefineData(uint64_t) {}

    belay_matmul state{};

private:
    void Restart()
    {
        state.next = 0;
        fetched = 0;
        isStarted = false;
    }

    void RunBatch(Site &site, const belay_product_store &store, bool partialSum,
                  const uint32_t (&steps)[3])
    {
        const TCubeTiling &t = tiling;
        belay_batch batch{
            batchA,
            batchB,
            Batching(A::layout, t.ALayoutInfoB, t.ALayoutInfoN * t.ALayoutInfoG, t.ALayoutInfoD),
            Batching(B::layout, t.BLayoutInfoB, t.BLayoutInfoN * t.BLayoutInfoG, t.BLayoutInfoD),
            Batching(C::layout, t.CLayoutInfoB, t.CLayoutInfoN * t.CLayoutInfoG, t.CLayoutInfoS2),
            !fixed.cfg.isBiasBatch,
            partialSum};
        batch.a.step = steps[0] ? steps[0] : batch.a.step;
        batch.b.step = steps[1] ? steps[1] : batch.b.step;
        batch.c.step = steps[2] ? steps[2] : batch.c.step;
        belay_matmul_batch(site.As("IterateBatch"), &state, &batch, &store);
    }

    TCubeTiling tiling;
    AscendC::GlobalTensor<Result> workspace;
    uint64_t fetched = 0;
    uint32_t batchA = 1, batchB = 1;
    bool isStarted = false;
};

inline Site ThisLine(BELAY_SITE)
{
    return site;
}

inline void InitProducts(Site &) {}

template <class Object>
void InitProducts(Site &site, Object &object)
{
    object.Init(nullptr, nullptr, site);
}

template <class Object, class... Rest>
void InitProducts(Site &site, Object &object, const TCubeTiling *tiling, Rest &&...rest)
{
    object.Init(tiling, nullptr, site);
    InitProducts(site, rest...);
}

// Returns whether this core has no more to do.
template <bool isServed, class Object, class... Rest>
bool RegisterProducts(Site site, const void *workspace, Object &object, Rest &&...rest)
{
    if constexpr (isServed)
        belay_matmul_serve(site.As("REGIST_MATMUL_OBJ"), workspace);
    InitProducts(site, object, rest...);
    return !Object::isDualMaster && isServed == ASCEND_IS_AIC;
}

#ifdef ASCENDC_CUBE_ONLY
constexpr bool servesMatmul = false;
#else
constexpr bool servesMatmul = true;
#endif

} // namespace belay::bases

namespace AscendC
{

#define BELAY_PRODUCT(Name, isServed)                                                              \
    template <class A, class B, class C, class Bias = C, const auto &config = CFG_NORM,            \
              class Callbacks = MatmulCallBackFunc<nullptr, nullptr, nullptr>,                     \
              template <const auto &, class...> class Policy = Impl::Detail::MatmulPolicy>         \
    using Name = belay::bases::Product<isServed, A, B, C, Bias, config, Callbacks,                 \
                                       Policy<config>::triangle>;
BELAY_PRODUCT(MatmulImpl, false)
BELAY_PRODUCT(Matmul, belay::bases::servesMatmul)
#undef BELAY_PRODUCT

} // namespace AscendC

namespace matmul = AscendC;

#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                    \
    do {                                                                                           \
        static_cast<void>(pipe);                                                                   \
        const bool belayIsDone = belay::bases::RegisterProducts<belay::bases::servesMatmul>(       \
            belay::bases::ThisLine(), workspace, __VA_ARGS__);                                     \
        if (belayIsDone)                                                                           \
            return;                                                                                \
    } while (false)
