// Transposes, broadcasts and padding.
#pragma once

#include "../traits.h"
#include "forms.h"

namespace AscendC
{

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
    TransposeParamsExt() = default;
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type)
    {
    }

    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <class T>
void Transpose(belay::Local<T> dst, belay::Local<T> src, BELAY_SITE)
{
    static_assert(sizeof(T) == 2, "this form of Transpose takes only 2-byte elements");
    belay_transpose(&belay::Vector(site.As("Transpose"), 0).Unary(dst, src), 1, 16, 16);
}

template <class T>
void Transpose(belay::Local<T> dst, belay::Local<T> src, belay::Local<uint8_t>,
               const TransposeParamsExt &params, BELAY_SITE)
{
    const belay::Vector vector = belay::Between(site.As("Transpose"), dst, src);
    const uint32_t area = uint32_t{params.hSize} * params.wSize;
    if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC)
        belay_transpose(&vector, params.nSize, params.cSize, area);
    else if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW)
        belay_transpose(&vector, params.nSize, area, params.cSize);
    else if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16 && sizeof(T) == 2)
        belay_transpose(&vector, 1, 16, 16);
    else
        belay_refuse(&vector.call, "takes NCHW2NHWC, NHWC2NCHW, or with 2-byte elements ND2ND_B16");
}

#define BELAY_TILED_TRANSPOSE(Name)                                                                \
    BELAY_FORMS(                                                                                   \
        Name, (class T), (belay::Local<T> dst, belay::Local<T> src),                               \
        (TransposeType type, const ConfusionTransposeTiling &tiling, BELAY_SITE),                  \
        const uint32_t shape[] = {tiling.param0, tiling.param1, tiling.param2, tiling.param3};     \
        belay_transpose_heads(&belay::Vector(call, 0).Unary(dst, src),                             \
                              static_cast<unsigned>(type), shape);)
BELAY_TILED_TRANSPOSE(Transpose)
BELAY_TILED_TRANSPOSE(ConfusionTranspose)
#undef BELAY_TILED_TRANSPOSE

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRep,
                                   uint16_t srcRep)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep),
          srcRepStride(srcRep)
    {
    }

    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

template <class T>
void TransDataTo5HD(const uint64_t *dst, const uint64_t *src, const TransDataTo5HDParams &params,
                    BELAY_SITE)
{
    static_assert(sizeof(T) <= 4, "TransDataTo5HD takes elements of 1, 2 or 4 bytes");
    const belay_block_lists lists{dst,
                                  src,
                                  sizeof(T),
                                  params.repeatTimes,
                                  params.dstRepStride,
                                  params.srcRepStride,
                                  params.dstHighHalf,
                                  params.srcHighHalf};
    belay_transpose_blocks(site.As("TransDataTo5HD"), &lists);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> *dst, const LocalTensor<T> *src,
                    const TransDataTo5HDParams &params, BELAY_SITE)
{
    uint64_t to[16], from[16];
    for (int i = 0; i < 16; i++) {
        to[i] = dst[i].GetPhyAddr();
        from[i] = src[i].GetPhyAddr();
    }
    TransDataTo5HD<T>(to, from, params, site);
}

template <class T>
void TransDataTo5HD(belay::Local<uint64_t> dst, belay::Local<uint64_t> src,
                    const TransDataTo5HDParams &params, BELAY_SITE)
{
    uint64_t addresses[2][16];
    const belay_operand lists[] = {dst.Operand(), src.Operand()};
    for (int i = 0; i < 2; i++)
        belay_read_addresses(site.As("TransDataTo5HD"), &lists[i], addresses[i]);
    TransDataTo5HD<T>(addresses[0], addresses[1], params, site);
}

#define BELAY_BROADCAST(Name)                                                                      \
    BELAY_FORMS(Name, (class T, int32_t rank, int32_t axis, bool isReuseSource = false),           \
                (belay::Local<T> dst, belay::Local<T> src, const uint32_t dstShape[],              \
                 const uint32_t srcShape[]),                                                       \
                (BELAY_SITE),                                                                      \
                static_assert(rank == 1 || rank == 2, #Name " takes one or two dimensions");       \
                const belay_matrix from{rank == 2 ? srcShape[0] : 1, srcShape[rank - 1], 0};       \
                belay_broadcast(&belay::Vector(call, 0).Unary(dst, src), &from,                    \
                                rank == 2 ? dstShape[0] : 1, dstShape[rank - 1]);)
BELAY_BROADCAST(Broadcast)
BELAY_BROADCAST(BroadCast)
#undef BELAY_BROADCAST

struct PadParams {
    PadParams() = default;
    constexpr PadParams(uint16_t left, uint16_t right, int32_t value)
        : leftPad(left), rightPad(right), padValue(value)
    {
    }

    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};

struct UnPadParams {
    UnPadParams() = default;
    constexpr UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}

    uint16_t leftPad = 0, rightPad = 0;
};

BELAY_FORMS(Pad, (class T), (belay::Local<T> dst, belay::Local<T> src, const PadParams &params),
            (const PadTiling &tiling, BELAY_SITE), {
                BELAY_REQUIRE_TYPE("Pad", T, belay::types::movable);
                const uint32_t width = tiling.srcWidth;
                const bool isPacked = width != belay::PaddedToBlocks<T>(width);
                const uint32_t left = isPacked ? params.leftPad : 0;
                const belay_padded_rows rows{
                    {tiling.srcHeight, width, width},
                    belay::PaddedToBlocks<T>(isPacked ? left + width + params.rightPad : width),
                    left,
                    isPacked ? left + width : tiling.srcOriWidth,
                    params.rightPad};
                belay_pad_rows(&belay::Vector(call, 0).Unary(dst, src).WithScalar(
                                   static_cast<T>(params.padValue)),
                               &rows);
            })

BELAY_FORMS(UnPad, (class T), (belay::Local<T> dst, belay::Local<T> src, const UnPadParams &params),
            (const UnPadTiling &tiling, BELAY_SITE), {
                BELAY_REQUIRE_TYPE("UnPad", T, belay::types::movable);
                const uint32_t kept = tiling.srcWidth - params.rightPad;
                const belay_padded_rows rows{
                    {tiling.srcHeight, kept, tiling.srcWidth}, kept, 0, 0, 0};
                belay_pad_rows(&belay::Vector(call, 0).Unary(dst, src), &rows);
            })

template <class... T>
constexpr Std::tuple<T...> MakeShape(T... extents)
{
    return {extents...};
}

template <class... T>
constexpr Std::tuple<T...> MakeStride(T... strides)
{
    return {strides...};
}

template <class Extents, class Strides>
struct Layout {
    constexpr const Extents &GetShape() const { return shape; }
    constexpr const Strides &GetStride() const { return stride; }

    Extents shape;
    Strides stride;
};

template <class Extents, class Strides>
constexpr Layout<Extents, Strides> MakeLayout(const Extents &shape, const Strides &stride)
{
    return {shape, stride};
}

struct TransDataConfig {
    DataFormat srcFormat, dstFormat;
};

template <class Src, class Dst>
struct TransDataParams {
    Src srcLayout;
    Dst dstLayout;
};

} // namespace AscendC

namespace belay
{

template <class Shape, size_t... axes>
void GroupChannels(const Vector &vector, const Shape &plain, AscendC::DataFormat grouped,
                   bool undoes, std::index_sequence<axes...>)
{
    const uint32_t shape[] = {static_cast<uint32_t>(AscendC::Std::get<axes>(plain))...};
    belay_group_channels(&vector, shape, grouped == AscendC::DataFormat::FRACTAL_Z_3D, undoes);
}

} // namespace belay

namespace AscendC
{

BELAY_FORMS(
    TransData, (const TransDataConfig &config, class T, class Src, class Dst),
    (belay::Local<T> dst, belay::Local<T> src),
    (const TransDataParams<Src, Dst> &params, BELAY_SITE), {
        constexpr bool undoes = config.dstFormat == DataFormat::NCDHW;
        constexpr DataFormat grouped = undoes ? config.srcFormat : config.dstFormat;
        static_assert(
            sizeof(T) == 2 && grouped > DataFormat::NCDHW &&
                (undoes || config.srcFormat == DataFormat::NCDHW),
            "TransData converts 2-byte elements between NCDHW and NDC1HWC0 or FRACTAL_Z_3D");
        const auto sides =
            Std::make_tuple(params.srcLayout.GetShape(), params.dstLayout.GetShape());
        belay::GroupChannels(belay::Between(call, dst, src), Std::get<undoes>(sides), grouped,
                             undoes, std::make_index_sequence<5>());
    })

} // namespace AscendC
