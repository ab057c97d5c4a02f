// The tiling of a matrix product, which host code works out and a kernel reads.
#pragma once

#include <cstdint>

#include "vector_tiling.h"

// clang-format off
#define BELAY_CUBE_TILING_FIELDS(X)                                                                \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM)     \
    X(baseN) X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength)             \
    X(iterateOrder) X(shareMode) X(shareL1Size) X(shareL0CSize) X(shareUbSize) X(batchM) X(batchN) \
    X(singleBatchM) X(singleBatchN) X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB)      \
    X(dbL0A) X(dbL0B) X(dbL0C)                                                                     \
    X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD)                \
    X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD)                \
    X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2)              \
    X(BatchNum) X(mxTypePara)
// clang-format on

namespace AscendC
{
namespace tiling
{

struct TCubeTiling {
#define BELAY_FIELD(name) int32_t name = 0;
    BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
};

} // namespace tiling
} // namespace AscendC

using AscendC::tiling::TCubeTiling;
