// What a Matmul object's type says. Most of a configuration only tunes speed on an NPU.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"

enum class CubeFormat {
    ND,
    NZ,
    ZN,
    ZZ,
    NN,
    ND_ALIGN,
    SCALAR,
    VECTOR,
    ROW_MAJOR = ND,
    COLUMN_MAJOR = 8
};
enum class LayoutMode {
    NONE,
    BSNGD,
    SBNGD,
    BNGS1S2,
    NORMAL
};
enum class IterateOrder {
    ORDER_M,
    ORDER_N,
    UNDEF
};
enum class BatchMode {
    NONE,
    BATCH_LESS_THAN_L1,
    BATCH_LARGE_THAN_L1,
    SINGLE_LARGE_THAN_L1
};
enum class ScheduleType {
    INNER_PRODUCT,
    OUTER_PRODUCT
};
enum class MatmulConfigMode {
    CONFIG_NORM,
    CONFIG_MDL,
    CONFIG_SPECIALMDL,
    CONFIG_IBSHARE
};

// Kernels fill this by position, so the order is fixed.
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false;
    bool doIBShareNorm = false, doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint32_t iterateMode = 255;
    bool enableReuse = true, enableUBReuse = false, enableL1CacheUB = false;
    bool intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false;
    bool isPartialOutput = false, enableMixDualMaster = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, isCO1Shared = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0;

    constexpr void ApplyTo(MatmulConfig &config) const
    {
        config.singleCoreM = singleCoreM;
        config.singleCoreN = singleCoreN;
        config.singleCoreK = singleCoreK;
        config.basicM = basicM;
        config.basicN = basicN;
        config.basicK = basicK;
    }
};

struct MatmulBatchParams {
    bool isNBatch = false;
    BatchMode batchMode = BatchMode::NONE;
    bool isBiasBatch = true;

    constexpr void ApplyTo(MatmulConfig &config) const
    {
        config.isNBatch = isNBatch;
        config.batchMode = batchMode;
        config.isBiasBatch = isBiasBatch;
    }
};

struct MatmulQuantParams {
    bool isPerTensor = false, hasAntiQuantOffset = false;

    constexpr void ApplyTo(MatmulConfig &config) const
    {
        config.isPerTensor = isPerTensor;
        config.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};

struct MatmulBiasParams {
    bool enableSetBias = true;

    constexpr void ApplyTo(MatmulConfig &config) const { config.enableSetBias = enableSetBias; }
};

struct MatmulFuncParams {
    bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false;
    bool enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false;

    constexpr void ApplyTo(MatmulConfig &config) const
    {
        config.intrinsicsCheck = intrinsicsCheck;
        config.enVecND2NZ = enVecND2NZ;
        config.enableDoubleCache = enableDoubleCache;
        config.enableL1CacheUB = enableL1CacheUB;
        config.doMTE2Preload = doMTE2Preload;
        config.iterateOrder = iterateOrder;
        config.scheduleType = scheduleType;
        config.enableReuse = enableReuse;
        config.enableUBReuse = enableUBReuse;
        config.isPartialOutput = isPartialOutput;
        config.isA2B2Shared = isA2B2Shared;
        config.isEnableChannelSplit = isEnableChannelSplit;
        config.enableKdimReorderLoad = enableKdimReorderLoad;
    }
};

template <MatmulConfigMode mode, class... Parts>
constexpr MatmulConfig GetMMConfig(const Parts &...parts)
{
    MatmulConfig config;
    config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
    config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
    config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
    config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
    (parts.ApplyTo(config), ...);
    return config;
}

constexpr MatmulConfig GetNormalConfig(bool check = false, bool isNBatch = false,
                                       bool vectorToNZ = false,
                                       BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool reuse = true, IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                                       bool unitFlag = true, bool dualMaster = false)
{
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
        MatmulFuncParams{check, vectorToNZ, false, false, 0, order, schedule, reuse},
        MatmulBatchParams{isNBatch, batchMode});
    config.enUnitFlag = unitFlag;
    config.enableMixDualMaster = dualMaster;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool check = false, bool isNBatch = false, uint32_t preload = 0,
                                    bool vectorToNZ = false, bool perTensor = false,
                                    bool hasOffset = false, bool unitFlag = false,
                                    bool reuse = true, bool reuseUB = true, bool cacheUB = false,
                                    bool dualMaster = false, bool reorderK = false)
{
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(
        MatmulFuncParams{check, vectorToNZ, false, cacheUB, preload, IterateOrder::UNDEF,
                         ScheduleType::INNER_PRODUCT, reuse, reuseUB, false, false, false,
                         reorderK},
        MatmulBatchParams{isNBatch}, MatmulQuantParams{perTensor, hasOffset});
    config.enUnitFlag = unitFlag;
    config.enableMixDualMaster = dualMaster;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool check = false, bool isNBatch = false,
                                           uint32_t preload = 0, bool vectorToNZ = false,
                                           bool perTensor = false, bool hasOffset = false)
{
    MatmulConfig config = GetMDLConfig(check, isNBatch, preload, vectorToNZ, perTensor, hasOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool check = false, bool isNBatch = false,
                                            bool vectorToNZ = false,
                                            BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool doubleCache = false, bool unitFlag = true)
{
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>(
        MatmulFuncParams{check, vectorToNZ, doubleCache}, MatmulBatchParams{isNBatch, batchMode});
    config.enUnitFlag = unitFlag;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m = 0, uint32_t n = 0, uint32_t k = 0,
                                      bool check = false, bool isNBatch = false,
                                      BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1)
{
    MatmulConfig config = GetNormalConfig(check, isNBatch, false, batchMode);
    MatmulShapeParams{0, 0, 0, m, n, k}.ApplyTo(config);
    config.doNorm = false;
    config.doBasicBlock = true;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                              CFG_IBSHARE_NORM = GetIBShareNormConfig();

// A field other than -1 overrides the tiling that the kernel is given.
struct MatmulApiStaticTiling {
#define BELAY_FIELD(name) int32_t name = -1;
    BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC
{

template <class A = void, class B = void, class C = void, class Bias = void>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig &config, int32_t = 0)
{
    const auto given = [](uint32_t size) { return size ? static_cast<int32_t>(size) : -1; };
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    tiling.baseM = given(config.basicM);
    tiling.baseN = given(config.basicN);
    tiling.baseK = given(config.basicK);
    tiling.M = tiling.singleCoreM = given(config.singleCoreM);
    tiling.N = tiling.singleCoreN = given(config.singleCoreN);
    tiling.Ka = tiling.Kb = tiling.singleCoreK = given(config.singleCoreK);
    return tiling;
}

} // namespace AscendC
