// Vector instructions that move elements about: indices, broadcasts and gathers.
#pragma once

#include "lanes.h"

namespace AscendC
{

template <class T>
void CreateVecIndex(belay::Local<T> dst, belay::Scalar<T> first, uint32_t count, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("CreateVecIndex", T, belay::types::numbers);
    belay::Vector vector(site.As("CreateVecIndex"), count);
    vector.dst = dst.Operand();
    belay_create_index(&vector.WithScalar(first));
}

template <class T>
void CreateVecIndex(belay::Local<T> dst, belay::Scalar<T> first, BELAY_REPEATS,
                    uint16_t blockStride, int64_t repeatStride, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("CreateVecIndex", T, belay::types::numbers);
    belay::Vector vector(site.As("CreateVecIndex"), mask, true, belay::bitsOf<T>, repeat);
    vector.dst = dst.Operand(blockStride, belay::Wrap8(repeatStride, "a stride", &vector.call));
    belay_create_index(&vector.WithScalar(first));
}

struct BrcbRepeatParams {
    BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(uint16_t dstBlk, uint16_t dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep)
    {
    }

    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

template <class T>
void Brcb(belay::Local<T> dst, belay::Local<T> src, int64_t repeat, const BrcbRepeatParams &strides,
          BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Brcb", T, belay::types::movable);
    belay::Vector vector(site.As("Brcb"), 0, false, belay::bitsOf<T>, repeat);
    vector.dst = dst.Operand(strides.dstBlkStride, strides.dstRepStride);
    vector.a = src.Operand();
    belay_broadcast_blocks(&vector);
}

template <class T>
void Gather(belay::Local<T> dst, belay::Local<T> src, belay::Local<uint32_t> offsets, uint32_t base,
            uint32_t count, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Gather", T, belay::types::movable);
    belay::Vector vector(site.As("Gather"), count);
    vector.scalar = base;
    belay_gather(&vector.Binary(dst, src, offsets));
}

template <class T>
void Gather(belay::Local<T> dst, belay::Local<T> src, belay::Local<uint32_t> offsets, uint32_t base,
            BELAY_REPEATS, uint16_t dstRepStride, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Gather", T, belay::types::movable);
    belay::Vector vector(site.As("Gather"), mask, true, belay::bitsOf<T>, repeat);
    vector.scalar = base;
    vector.Binary(dst, src, offsets).dst.repeat_stride = dstRepStride;
    belay_gather(&vector);
}

template <class T>
void Scatter(belay::Local<T> dst, belay::Local<T> src, belay::Local<uint32_t> offsets,
             uint32_t base, uint32_t count, BELAY_SITE)
{
    static_assert(sizeof(T) != 0 && belay::npuArch != 2201, "this chip has no Scatter");
    BELAY_REQUIRE_TYPE("Scatter", T, belay::types::movable);
    belay::Vector vector(site.As("Scatter"), count);
    vector.scalar = base;
    belay_scatter(&vector.Binary(dst, src, offsets));
}

struct GatherMaskParams {
    GatherMaskParams() = default;
    constexpr GatherMaskParams(uint8_t srcBlk, uint16_t repeats, uint16_t srcRep,
                               uint8_t patternRep)
        : src0BlockStride(srcBlk), repeatTimes(repeats), src0RepeatStride(srcRep),
          src1RepeatStride(patternRep)
    {
    }

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

} // namespace AscendC

namespace belay
{

template <class T>
uint64_t GatherMask(Vector &vector, Local<T> dst, Local<T> src, bool counter, uint32_t mask,
                    const AscendC::GatherMaskParams &params)
{
    BELAY_REQUIRE_TYPE("GatherMask", T, types::movable);
    vector.lanes.repeats = params.repeatTimes;
    vector.dst = dst.Operand();
    vector.a = src.Operand(params.src0BlockStride, params.src0RepeatStride);
    return belay_gather_mask(&vector, counter ? mask : 256 / sizeof(T));
}

} // namespace belay

namespace AscendC
{

template <class T, class U>
void GatherMask(belay::Local<T> dst, belay::Local<T> src, belay::Local<U> pattern, bool counter,
                uint32_t mask, const GatherMaskParams &params, uint64_t &kept, BELAY_SITE)
{
    belay::Vector vector(site.As("GatherMask"), 0);
    vector.b = pattern.Operand(1, params.src1RepeatStride);
    kept = belay::GatherMask(vector, dst, src, counter, mask, params);
}

template <class T>
void GatherMask(belay::Local<T> dst, belay::Local<T> src, uint8_t pattern, bool counter,
                uint32_t mask, const GatherMaskParams &params, uint64_t &kept, BELAY_SITE)
{
    belay::Vector vector(site.As("GatherMask"), 0);
    kept = belay::GatherMask(vector.WithScalar(pattern), dst, src, counter, mask, params);
}

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    constexpr GatherRepeatParams(uint8_t dstBlk, uint8_t dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep)
    {
    }

    uint8_t dstBlkStride = 1, dstRepStride = 8;
};

template <class T>
void Gatherb(belay::Local<T> dst, belay::Local<T> src, belay::Local<uint32_t> offsets,
             int64_t repeat, const GatherRepeatParams &strides, BELAY_SITE)
{
    belay::Vector vector(site.As("Gatherb"), 0, false, belay::bitsOf<T>, repeat);
    vector.Binary(dst, src, offsets).dst = dst.Operand(strides.dstBlkStride, strides.dstRepStride);
    belay_gather_blocks(&vector);
}

} // namespace AscendC
