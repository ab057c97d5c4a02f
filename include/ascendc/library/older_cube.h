// How older chips take sums out of L0C. Sources for Atlas A2 keep these calls in branches that it
// never runs, so they must compile. One that does run is a fault.
#pragma once

#include "belay/kernel_high_level.h"
#include "cube_products.h"

enum pad_t {
    PAD_NONE,
};

namespace AscendC
{

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
};

enum DeqScale : uint8_t {
    DEQ_NONE,
    VDEQ16,
};

struct DataCopyEnhancedParams {
    DataCopyEnhancedParams() = default;
    constexpr DataCopyEnhancedParams(BlockMode mode, DeqScale scale, uint64_t value, uint8_t,
                                     bool relu, pad_t, uint64_t)
        : blockMode(mode), deqScale(scale), deqValue(value), isRelu(relu)
    {
    }

    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DEQ_NONE;
    uint64_t deqValue = 0;
    bool isRelu = false;
};

template <class T>
struct FixpipeParams {
    FixpipeParams() = default;
    constexpr FixpipeParams(uint16_t, uint16_t, uint16_t, uint32_t) {}

    struct {
        bool nz2ndEn;
        uint16_t ndNum, srcNdStride, dstNdStride, originalNSize;
    } nz2ndParams{};
    struct {
        QuantMode_t preQuantMode;
        uint64_t deqScalar = 0;
    } quantParams{};
};

template <class D, class S>
void DataCopy(belay::Local<D>, belay::Local<S>, const DataCopyParams &,
              const DataCopyEnhancedParams &, BELAY_SITE)
{
    belay_refuse(site.As("DataCopy"), "takes DataCopyEnhancedParams, which Belay does not run");
}

template <class Dst, class S>
void Fixpipe(const Dst &, belay::Local<S>, const FixpipeParams<S> &, BELAY_SITE)
{
    belay_refuse(site.As("Fixpipe"),
                 "takes FixpipeParams, which Belay does not run; use FixpipeParamsV220");
}

template <class Dst, class S>
void Fixpipe(const Dst &dst, belay::Local<S> src, belay::Local<uint64_t>,
             const FixpipeParams<S> &params, BELAY_SITE)
{
    Fixpipe(dst, src, params, site);
}

} // namespace AscendC
