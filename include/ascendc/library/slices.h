// Copies of slices of a tensor.
#pragma once

#include "belay/kernel_high_level.h"
#include "tensor.h"

namespace AscendC
{

struct SliceInfo {
    SliceInfo() = default;
    constexpr SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks,
                        uint32_t extent = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(extent)
    {
    }

    uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
};

} // namespace AscendC

namespace belay
{

struct Slices {
    Slices(const AscendC::SliceInfo *infos, uint32_t rank, const AscendC::ShapeInfo &shape)
    {
        for (uint32_t i = 0; i < rank && i < 8; i++)
            items[i] = {infos[i].startIndex, infos[i].endIndex, infos[i].stride, infos[i].burstLen,
                        infos[i].shapeValue ? infos[i].shapeValue : shape.shape[i]};
    }

    belay_slice items[8];
};

} // namespace belay

namespace AscendC
{

#define BELAY_COPY_SLICES(Dst, Src)                                                                \
    template <class T>                                                                             \
    void DataCopy(belay::Dst<T> dst, belay::Src<T> src, const SliceInfo *dstSlices,                \
                  const SliceInfo *srcSlices, uint32_t rank = 1, BELAY_SITE)                       \
    {                                                                                              \
        const belay_copy copy{*site.As("DataCopy"), dst.Operand(), src.Operand(), 0, 0, 0, 0};     \
        belay_copy_slices(&copy, belay::Slices(dstSlices, rank, dst.shapeInfo).items,              \
                          belay::Slices(srcSlices, rank, src.shapeInfo).items, rank);              \
    }
BELAY_COPY_SLICES(Local, Global)
BELAY_COPY_SLICES(Global, Local)
#undef BELAY_COPY_SLICES

} // namespace AscendC
