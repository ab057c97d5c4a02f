// Multiplying on the cube unit, and storing the sums.
#pragma once

#include "cube_loads.h"

namespace AscendC
{

template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<belay::bitsOf<T> <= 8, int32_t, float>;
};

} // namespace AscendC

namespace belay
{

namespace types
{
constexpr unsigned factors = of<half, bfloat16_t, float, int8_t, int4b_t>;
}

// Sums can only be in L0C, so a tensor that was never given a place means the start of it.
template <class T>
AscendC::LocalTensor<T> Sums(AscendC::LocalTensor<T> tensor)
{
    if (!tensor.Operand().data)
        tensor.SetAddr({0, 0, static_cast<uint8_t>(AscendC::TPosition::CO1)});
    return tensor;
}

template <class C, class A, class B>
void Multiply(const belay_call *call, Local<C> c, Local<A> a, Local<B> b, const belay_operand &bias,
              const AscendC::MmadParams &p, bool isSparse = false)
{
    BELAY_REQUIRE_TYPE("Mmad", A, types::factors);
    static_assert(std::is_same_v<A, B> &&
                      std::is_same_v<C, typename AscendC::GetMmDstType<A>::Type>,
                  "Mmad takes two factors of one type, and sums them in float or int32_t");
    const belay_transfer ends = Transfer(call, Sums(c), a);
    const belay_mmad mmad{*call,
                          ends.dst,
                          ends.src,
                          b.Operand(),
                          bias,
                          p.m,
                          p.n,
                          p.k,
                          p.unitFlag,
                          p.cmatrixInitVal && !p.isBias,
                          p.cmatrixSource,
                          p.kDirectionAlign,
                          isSparse};
    belay_cube_mmad(&mmad);
}

template <const AscendC::FixpipeConfig &config, class Dst, class Src>
void Store(Site site, const Dst &dst, const Src &src, const belay_operand &scales,
           const AscendC::FixpipeParamsV220 &p)
{
    static_assert(config.format != AscendC::CO2Layout::COLUMN_MAJOR && !config.isToUB,
                  "only Ascend 950 stores by columns, or to UB");
    const belay_transfer transfer = Transfer(site.As("Fixpipe"), dst, Sums(src));
    const belay_fixpipe how{scales,
                            p.nSize,
                            p.mSize,
                            p.srcStride,
                            p.dstStride,
                            p.ndNum,
                            p.srcNdStride,
                            p.dstNdStride,
                            p.quantPre,
                            p.deqScalar,
                            p.unitFlag,
                            p.reluEn,
                            config.format == AscendC::CO2Layout::ROW_MAJOR,
                            p.isChannelSplit,
                            false};
    belay_cube_fixpipe(&transfer, &how);
}

template <class Dst, class Src>
void Store(Site site, const Dst &dst, const Src &src, const AscendC::DataCopyCO12DstParams &p)
{
    const belay_transfer transfer = Transfer(site.As("DataCopy"), dst, Sums(src));
    const belay_fixpipe how{
        {}, p.nSize,    p.mSize,        p.srcStride, p.dstStride,    0,   0, 0, p.quantPre,
        0,  p.unitFlag, p.reluPre != 0, p.nz2ndEn,   p.channelSplit, true};
    belay_cube_fixpipe(&transfer, &how);
}

} // namespace belay

namespace AscendC
{

template <class C, class A, class B>
void Mmad(belay::Local<C> c, belay::Local<A> a, belay::Local<B> b, const MmadParams &params,
          BELAY_SITE)
{
    belay::Multiply(site.As("Mmad"), c, a, b, {}, params);
}

template <class C, class A, class B, class Bias>
void Mmad(belay::Local<C> c, belay::Local<A> a, belay::Local<B> b, belay::Local<Bias> bias,
          const MmadParams &params, BELAY_SITE)
{
    static_assert(std::is_same_v<Bias, C>, "a bias has the type of the sums");
    belay::Multiply(site.As("Mmad"), c, a, b, bias.Operand(), params);
}

template <class C = int32_t, class A = int8_t>
void MmadWithSparse(belay::Local<C> c, belay::Local<A> a, belay::Local<A> b,
                    const MmadParams &params, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("MmadWithSparse", A, belay::types::of<int8_t>);
    belay::Multiply(site.As("MmadWithSparse"), c, a, b, {}, params, true);
}

enum class HF32Mode {
    DISABLE,
    ENABLE,
};

enum class HF32TransMode {
    NEAREST_ZERO,
    NEAREST_EVEN,
};

// These trade accuracy for speed, or choose an order of work. Full accuracy is always allowed.
inline void SetHF32Mode(bool) {}
inline void SetHF32Mode(HF32Mode) {}
inline void SetHF32TransMode(bool) {}
inline void SetHF32TransMode(HF32TransMode) {}
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

#define BELAY_TO(Dst)                                                                              \
    template <class D, class S, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(belay::Dst<D> dst, belay::Local<S> src, const FixpipeParamsV220 &params,          \
                 BELAY_SITE)                                                                       \
    {                                                                                              \
        belay::Store<config>(site, dst, src, {}, params);                                          \
    }                                                                                              \
    template <class D, class S, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(belay::Dst<D> dst, belay::Local<S> src, belay::Local<uint64_t> scales,            \
                 const FixpipeParamsV220 &params, BELAY_SITE)                                      \
    {                                                                                              \
        belay::Store<config>(site, dst, src, scales.Operand(), params);                            \
    }                                                                                              \
    template <class D, class S>                                                                    \
    void DataCopy(belay::Dst<D> dst, belay::Local<S> src, const DataCopyCO12DstParams &params,     \
                  BELAY_SITE)                                                                      \
    {                                                                                              \
        belay::Store(site, dst, src, params);                                                      \
    }
BELAY_TO(Global)
BELAY_TO(Local)
#undef BELAY_TO

inline void SetFixpipeNz2ndFlag(uint16_t count, uint16_t srcStride, uint16_t dstStride, BELAY_SITE)
{
    belay_set_cube_mode(site.As("SetFixpipeNz2ndFlag"), BELAY_CUBE_MATRICES,
                        count | uint64_t{srcStride} << 16 | uint64_t{dstStride} << 32);
}

inline void SetFixpipePreQuantFlag(uint64_t parameter, BELAY_SITE)
{
    belay_set_cube_mode(site.As("SetFixpipePreQuantFlag"), BELAY_CUBE_QUANTISATION, parameter);
}

// This chip's ReLU takes no table, so one that is given goes unused.
#define BELAY_SET_SCALES(Name)                                                                     \
    template <class T, bool setRelu = false>                                                       \
    void Name(belay::Local<T> table, bool clearsUnitFlags = false, BELAY_SITE)                     \
    {                                                                                              \
        if (!setRelu)                                                                              \
            belay_set_cube_mode(site.As(#Name), BELAY_CUBE_SCALES,                                 \
                                reinterpret_cast<uintptr_t>(table.Operand().data));                \
        if (clearsUnitFlags)                                                                       \
            belay_set_cube_mode(site.As(#Name), BELAY_CUBE_CLEAR_UNIT_FLAGS, 0);                   \
    }                                                                                              \
    template <class T>                                                                             \
    void Name(belay::Local<T>, belay::Local<T> scales, bool clearsUnitFlags = false, BELAY_SITE)   \
    {                                                                                              \
        Name(scales, clearsUnitFlags, site);                                                       \
    }
BELAY_SET_SCALES(SetFixPipeConfig)
BELAY_SET_SCALES(SetFixPipeConfigImpl)
#undef BELAY_SET_SCALES

} // namespace AscendC
