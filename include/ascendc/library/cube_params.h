// The parameters of the cube unit's calls. Kernels often pass them as bare braced lists, whose
// length chooses the overload, so each constructor takes exactly the fields that CANN's does.
#pragma once

#include "belay/cube_library.h"
#include "types.h"

enum QuantMode_t {
    NoQuant = BELAY_KEEP,
    F322F16 = BELAY_FLOAT_TO_HALF,
    F322BF16 = BELAY_FLOAT_TO_BFLOAT16,
    DEQF16 = BELAY_INT_TO_HALF,
    VDEQF16 = BELAY_INT_TO_HALF_BY_COLUMN,
    QF322B8_PRE = BELAY_FLOAT_TO_BYTE,
    VQF322B8_PRE = BELAY_FLOAT_TO_BYTE_BY_COLUMN,
    REQ8 = BELAY_INT_TO_BYTE,
    VREQ8 = BELAY_INT_TO_BYTE_BY_COLUMN,
};

namespace AscendC
{

struct Nd2NzParams {
    Nd2NzParams() = default;
    constexpr Nd2NzParams(uint16_t count, uint16_t n, uint16_t d, uint16_t srcMatrix,
                          uint16_t srcPitch, uint16_t dstC0, uint16_t dstN, uint16_t dstMatrix)
        : ndNum(count), nValue(n), dValue(d), srcNdMatrixStride(srcMatrix), srcDValue(srcPitch),
          dstNzC0Stride(dstC0), dstNzNStride(dstN), dstNzMatrixStride(dstMatrix)
    {
    }

    uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    Nz2NdParamsFull() = default;
    constexpr Nz2NdParamsFull(uint16_t count, uint16_t n, uint16_t d, uint16_t srcMatrix,
                              uint16_t srcN, uint16_t dstPitch, uint16_t dstMatrix)
        : ndNum(count), nValue(n), dValue(d), srcNdMatrixStride(srcMatrix), srcNStride(srcN),
          dstDStride(dstPitch), dstNdMatrixStride(dstMatrix)
    {
    }

    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
    uint16_t dstDStride = 0, dstNdMatrixStride = 1;
};

struct LoadData2DParams {
    LoadData2DParams() = default;
    constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t stream,
                               uint16_t gap, bool transposes, uint8_t mode)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), sid(stream), dstGap(gap),
          ifTranspose(transposes), addrMode(mode)
    {
    }

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// Only Ascend 950 has a call that takes this, but sources for every chip name it.
struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct LoadData2dTransposeParams {
    LoadData2dTransposeParams() = default;
    constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride,
                                        uint16_t gap, uint16_t fractalGap, uint8_t mode = 0)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap),
          dstFracGap(fractalGap), addrMode(mode)
    {
    }

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};

template <class T>
struct LoadData3DParamsV2 {
    LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width,
                                 uint16_t channels, uint16_t k, uint16_t m, uint16_t kStart,
                                 uint16_t mStart, uint8_t stepW, uint8_t stepH, uint8_t tapsW,
                                 uint8_t tapsH, uint8_t dilationW, uint8_t dilationH,
                                 bool transposes, bool smallK, T pad, bool wideW = false,
                                 bool wideH = false, bool secondImage = false)
        : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width),
          channelSize(channels), kExtension(k), mExtension(m), kStartPt(kStart), mStartPt(mStart),
          strideW(stepW), strideH(stepH), filterW(tapsW), filterH(tapsH),
          dilationFilterW(dilationW), dilationFilterH(dilationH), enTranspose(transposes),
          enSmallK(smallK), padValue(pad), filterSizeW(wideW), filterSizeH(wideH),
          fMatrixCtrl(secondImage)
    {
    }

    uint8_t padList[4] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0;
    uint16_t kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1;
    uint8_t dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    LoadData3DParamsV2Pro() = default;
    constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transposes, bool smallK, bool wideW,
                                    bool wideH, bool secondImage, uint64_t window, uint64_t filter)
        : channelSize(channels), enTranspose(transposes), enSmallK(smallK), filterSizeW(wideW),
          filterSizeH(wideH), fMatrixCtrl(secondImage), extConfig(window), filterConfig(filter)
    {
    }

    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false;
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool setsImage = true, bool setsPadding = true)
        : isSetFMatrix(setsImage), isSetPadding(setsPadding)
    {
    }

    bool isSetFMatrix, isSetPadding;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t {
    FMATRIX_LEFT,
    FMATRIX_RIGHT,
};

struct LoadDataRepeatParam {
    LoadDataRepeatParam() = default;
    constexpr LoadDataRepeatParam(uint16_t stride, uint8_t repeats, uint8_t mode)
        : repeatStride(stride), repeatTime(repeats), repeatMode(mode)
    {
    }

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
};

template <class T>
struct InitConstValueParams {
    InitConstValueParams() = default;
    constexpr InitConstValueParams(uint16_t repeats, uint16_t length, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(length), dstGap(gap), initValue(value)
    {
    }

    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
};

struct MmadParams {
    MmadParams() = default;
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t terms, uint8_t flag,
                         bool fromTable, bool fromZero)
        : m(rows), n(columns), k(terms), unitFlag(flag), cmatrixSource(fromTable),
          cmatrixInitVal(fromZero)
    {
    }
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t terms, bool adds, int32_t, bool,
                         bool, bool)
        : m(rows), n(columns), k(terms), isBias(adds)
    {
    }

    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true, kDirectionAlign = false, isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

enum class CO2Layout : uint8_t {
    NZ,
    ROW_MAJOR,
    COLUMN_MAJOR,
};

struct FixpipeConfig {
    constexpr FixpipeConfig(CO2Layout layout, bool toUB = false) : format(layout), isToUB(toUB) {}

    CO2Layout format;
    bool isToUB;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst), reluEn(relu)
    {
    }
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu,
                                QuantMode_t mode, uint64_t parameter, uint16_t count,
                                uint16_t srcMatrix, uint16_t dstMatrix, uint8_t flag,
                                bool splits = false)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst), reluEn(relu), quantPre(mode),
          deqScalar(parameter), ndNum(count), srcNdStride(srcMatrix), dstNdStride(dstMatrix),
          unitFlag(flag), isChannelSplit(splits)
    {
    }

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

struct DataCopyCO12DstParams {
    DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst, uint16_t src,
                                    QuantMode_t mode, uint8_t relu, bool splits, bool toRows)
        : nSize(n), mSize(m), dstStride(dst), srcStride(src), quantPre(mode), reluPre(relu),
          channelSplit(splits), nz2ndEn(toRows)
    {
    }

    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
};

} // namespace AscendC
