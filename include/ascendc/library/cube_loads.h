// Bringing operands to the cube unit: into L1, and from there to L0A, L0B and the bias table.
#pragma once

#include "builtins.h"
#include "copy.h"
#include "cube_params.h"

namespace belay
{

template <class Dst, class Src>
belay_transfer Transfer(const belay_call *call, const Dst &dst, const Src &src)
{
    static_assert(sizeof(Dst) != 0 && npuArch == 2201,
                  "Belay runs the cube unit only of Atlas A2 and A3 (dav-2201)");
    return {*call, dst.Operand(), src.Operand()};
}

template <class Dst, class Src>
void CopyToFractals(Site site, const Dst &dst, const Src &src, const AscendC::Nd2NzParams &p)
{
    const belay_transfer transfer = Transfer(site.As("DataCopy"), dst, src);
    const belay_reshaping shape{p.ndNum,     p.nValue,        p.dValue,       p.srcNdMatrixStride,
                                p.srcDValue, p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride};
    belay_copy_to_fractals(&transfer, &shape);
}

template <class Dst, class Src>
void Load(Site site, const Dst &dst, const Src &src, const AscendC::LoadData2DParams &p)
{
    const belay_transfer transfer = Transfer(site.As("LoadData"), dst, src);
    const belay_load load{p.startIndex,    p.repeatTimes, p.srcStride, p.dstGap, 0,
                          p.addrMode != 0, p.ifTranspose};
    belay_cube_load(&transfer, &load);
}

} // namespace belay

namespace AscendC
{

inline constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, DEFAULT_C0_SIZE = 32, PAD_SIZE = 4;
inline constexpr uint32_t TOTAL_L1_SIZE = 512 << 10, TOTAL_L0A_SIZE = 64 << 10,
                          TOTAL_L0B_SIZE = 64 << 10, TOTAL_L0C_SIZE = 128 << 10;

// Kernels define these names too. As with DivCeil, theirs win.
template <class A, class... B>
constexpr auto CeilDiv(A a, B... b)
{
    return AscendC::DivCeil(a, b...);
}

template <class A, class... B>
constexpr auto CeilAlign(A a, B... b)
{
    return AscendC::AlignUp(a, b...);
}

template <class T>
struct SizeOfBits : std::integral_constant<uint32_t, belay::bitsOf<T>> {
};

#define BELAY_FROM(Src)                                                                            \
    template <class T>                                                                             \
    void DataCopy(belay::Local<T> dst, belay::Src<T> src, const Nd2NzParams &params, BELAY_SITE)   \
    {                                                                                              \
        belay::CopyToFractals(site, dst, src, params);                                             \
    }                                                                                              \
    template <class T>                                                                             \
    void LoadData(belay::Local<T> dst, belay::Src<T> src, const LoadData2DParams &params,          \
                  BELAY_SITE)                                                                      \
    {                                                                                              \
        belay::Load(site, dst, src, params);                                                       \
    }
BELAY_FROM(Global)
BELAY_FROM(Local)
#undef BELAY_FROM

template <class T>
void DataCopy(belay::Global<T> dst, belay::Local<T> src, const Nz2NdParamsFull &p, BELAY_SITE)
{
    const belay_transfer transfer = belay::Transfer(site.As("DataCopy"), dst, src);
    const belay_reshaping shape{p.ndNum,      p.nValue,     p.dValue, p.dstNdMatrixStride,
                                p.dstDStride, p.srcNStride, 1,        p.srcNdMatrixStride};
    belay_copy_from_fractals(&transfer, &shape);
}

// A bias of halves widens on its way to the bias table.
template <class D, class S,
          std::enable_if_t<std::is_same_v<D, float> && std::is_same_v<S, half>, int> = 0>
void DataCopy(belay::Local<D> dst, belay::Local<S> src, const DataCopyParams &params, BELAY_SITE)
{
    const belay_copy copy = belay::Copy(site.As("DataCopy"), dst, src, params);
    belay_copy_blocks(&copy);
}

template <class T>
void LoadDataWithTranspose(belay::Local<T> dst, belay::Local<T> src,
                           const LoadData2dTransposeParams &p, BELAY_SITE)
{
    const belay_transfer transfer = belay::Transfer(site.As("LoadDataWithTranspose"), dst, src);
    const belay_load load{p.startIndex, p.repeatTimes,   p.srcStride, p.dstGap,
                          p.dstFracGap, p.addrMode != 0, true};
    belay_cube_load_squares(&transfer, &load);
}

template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(belay::Local<T> dst, belay::Local<T> src, belay::Local<U> indices,
                        const LoadData2DParams &p, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("LoadDataWithSparse", T, belay::types::of<int8_t>);
    const belay_transfer transfer = belay::Transfer(site.As("LoadDataWithSparse"), dst, src);
    const belay_operand table = indices.Operand();
    const belay_load load{p.startIndex, p.repeatTimes, 1, 0, 0, false, false};
    belay_cube_load_sparse(&transfer, &table, &load);
}

// Unfolding an image.

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode mode,
                       BELAY_SITE)
{
    const belay_image image{height, width, pads[0], pads[1], pads[2], pads[3]};
    belay_cube_describe_image(site.As("SetFmatrix"), mode == FmatrixMode::FMATRIX_RIGHT, &image);
}

inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4], BELAY_SITE)
{
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT, site);
}

template <class T>
void SetLoadDataPaddingValue(T value, BELAY_SITE)
{
    belay_set_cube_mode(site.As("SetLoadDataPaddingValue"), BELAY_CUBE_PAD_VALUE,
                        belay::ToBits(value));
}

inline void SetLoadDataBoundary(uint32_t bytes, BELAY_SITE)
{
    belay_set_cube_mode(site.As("SetLoadDataBoundary"), BELAY_CUBE_BOUNDARY, bytes);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam &p, BELAY_SITE)
{
    belay_set_cube_mode(site.As("SetLoadDataRepeat"), BELAY_CUBE_REPEAT,
                        p.repeatStride | uint64_t{p.repeatTime} << 16 |
                            uint64_t{p.repeatMode} << 24);
}

template <class T, const IsResetLoad3dConfig &config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(belay::Local<T> dst, belay::Local<T> src, const LoadData3DParamsV2<U> &p, BELAY_SITE)
{
    if (config.isSetFMatrix)
        SetFmatrix(p.l1H, p.l1W, p.padList, static_cast<FmatrixMode>(p.fMatrixCtrl), site);
    if (config.isSetPadding)
        SetLoadDataPaddingValue(p.padValue, site);
    const belay_transfer transfer = belay::Transfer(site.As("LoadData"), dst, src);
    const belay_unfolding how{p.channelSize,
                              p.kExtension,
                              p.mExtension,
                              p.kStartPt,
                              p.mStartPt,
                              p.strideW,
                              p.strideH,
                              p.filterW + 256U * p.filterSizeW,
                              p.filterH + 256U * p.filterSizeH,
                              p.dilationFilterW,
                              p.dilationFilterH,
                              p.enTranspose,
                              p.fMatrixCtrl};
    belay_cube_unfold(&transfer, &how);
}

template <class T>
void LoadData(belay::Local<T> dst, belay::Local<T> src, const LoadData3DParamsV2Pro &p, BELAY_SITE)
{
    const auto window = [&](int i) {
        return static_cast<uint32_t>(p.extConfig >> 16 * i & 0xFFFF);
    };
    const auto filter = [&](int i) {
        return static_cast<uint32_t>(p.filterConfig >> 8 * i & 0xFF);
    };
    const belay_transfer transfer = belay::Transfer(site.As("LoadData"), dst, src);
    const belay_unfolding how{p.channelSize,
                              window(0),
                              window(1),
                              window(2),
                              window(3),
                              filter(0),
                              filter(1),
                              filter(2) + 256U * p.filterSizeW,
                              filter(3) + 256U * p.filterSizeH,
                              filter(4),
                              filter(5),
                              p.enTranspose,
                              p.fMatrixCtrl};
    belay_cube_unfold(&transfer, &how);
}

// Filling.

#define BELAY_FILL_LOCAL(Name)                                                                     \
    template <class T, class U = T>                                                                \
    void Name(belay::Local<T> dst, const InitConstValueParams<U> &p, BELAY_SITE)                   \
    {                                                                                              \
        static_assert(sizeof(T) == sizeof(U), "the value must have the tensor's type");            \
        const belay_transfer transfer = belay::Transfer(site.As(#Name), dst, dst);                 \
        belay_cube_fill(&transfer, p.repeatTimes, p.blockNum, p.dstGap,                            \
                        belay::ToBits(p.initValue));                                               \
    }
BELAY_FILL_LOCAL(Fill)
BELAY_FILL_LOCAL(InitConstValue)
#undef BELAY_FILL_LOCAL

#define BELAY_FILL_GLOBAL(Name)                                                                    \
    template <class T>                                                                             \
    void Name(belay::Global<T> dst, uint64_t count, belay::Scalar<T> value = {}, BELAY_SITE)       \
    {                                                                                              \
        const belay_transfer transfer{*site.As(#Name), dst.Operand(), {}};                         \
        belay_fill_global(&transfer, count, belay::ToBits(value));                                 \
    }
BELAY_FILL_GLOBAL(Fill)
BELAY_FILL_GLOBAL(InitGlobalMemory)
BELAY_FILL_GLOBAL(InitOutput)
#undef BELAY_FILL_GLOBAL

} // namespace AscendC
