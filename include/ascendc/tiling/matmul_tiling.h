// Host code's way to a TCubeTiling. It compiles as C++11, as host projects may ask.
#pragma once

#include <cstdio>
#include <cstring>
#include <iostream> // sources count on these
#include <map>
#include <string>
#include <vector>

#include "../kernel_tiling/kernel_tiling.h"
#include "belay/cube_library.h"
#include "platform/platform_ascendc.h"

namespace optiling
{

class TCubeTiling
{
public:
#define BELAY_FIELD(name)                                                                          \
    void set_##name(int32_t value) { fields.name = value; }                                        \
    int32_t get_##name() const { return fields.name; }
    BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD

    size_t GetDataSize() const { return sizeof fields; }

    void SaveToBuffer(void *buffer, size_t capacity) const
    {
        if (buffer && capacity >= sizeof fields)
            std::memcpy(buffer, &fields, sizeof fields);
        else
            std::fprintf(stderr, "belay: SaveToBuffer needs a buffer of %zu bytes\n",
                         sizeof fields);
    }

    AscendC::tiling::TCubeTiling fields;
};

} // namespace optiling

namespace matmul_tiling
{

enum class TPosition {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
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
enum class DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_BF16 = 27,
    DT_UNDEFINED = 28,
    DT_INT4 = 29,
    DT_BFLOAT16 = 33,
};
enum class MatrixTraverse {
    NOSET,
    FIRSTM,
    FIRSTN
};
enum class DequantType {
    SCALAR,
    TENSOR
};
enum class ScheduleType {
    INNER_PRODUCT,
    OUTER_PRODUCT,
    N_BUFFER_33
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cacheUB = false,
                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool vectorToNZ = false)
        : mmConfigType(type), enableL1CacheUB(cacheUB), scheduleType(schedule), traverse(order),
          enVecND2NZ(vectorToNZ)
    {
    }

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// Each setter returns 0. GetTiling returns 0, or says on standard error why it returns -1.
class MatmulApiTilingBase
{
public:
    MatmulApiTilingBase() : request()
    {
        request.cores = 1;
        request.a_bits = request.b_bits = 32;
        request.l0a_size = request.l0b_size = 64 << 10;
        request.l0c_size = 128 << 10;
    }

    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC &chip)
        : MatmulApiTilingBase()
    {
        chip.GetCoreMemSize(platform_ascendc::CoreMemType::L0_A, request.l0a_size);
        chip.GetCoreMemSize(platform_ascendc::CoreMemType::L0_B, request.l0b_size);
        chip.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, request.l0c_size);
    }

    int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false)
    {
        return Set({&request.a_bits}, {BitsOf(type)});
    }

    int32_t SetBType(TPosition, CubeFormat, DataType type, bool = false)
    {
        return Set({&request.b_bits}, {BitsOf(type)});
    }

    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb)
    {
        return Set({&tiling.M, &tiling.N, &tiling.Ka, &tiling.Kb}, {m, n, ka, kb});
    }

    int32_t SetShape(int32_t m, int32_t n, int32_t k)
    {
        return Set({&request.m.size, &request.n.size, &request.k.size}, {m, n, k});
    }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        return Set({&request.m.base, &request.n.base, &request.k.base}, {m, n, k});
    }

    int32_t EnableBias(bool hasBias = false) { return Set({&tiling.isBias}, {hasBias}); }
    int32_t SetBias(bool hasBias = false) { return EnableBias(hasBias); }
    int32_t SetBatchNum(int32_t count) { return Set({&tiling.BatchNum}, {count}); }
    int32_t SetTraverse(MatrixTraverse order)
    {
        return Set({&tiling.iterateOrder}, {order == MatrixTraverse::FIRSTN});
    }

#define BELAY_LAYOUT(X, S, D)                                                                      \
    int32_t Set##X##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d)                  \
    {                                                                                              \
        return Set({&tiling.X##LayoutInfoB, &tiling.X##LayoutInfo##S, &tiling.X##LayoutInfoN,      \
                    &tiling.X##LayoutInfoG, &tiling.X##LayoutInfo##D},                             \
                   {b, s, n, g, d});                                                               \
    }
    BELAY_LAYOUT(A, S, D)
    BELAY_LAYOUT(B, S, D)
    BELAY_LAYOUT(C, S1, S2)
#undef BELAY_LAYOUT

    int32_t SetBatchInfoForNormal(int32_t aCount, int32_t bCount, int32_t m, int32_t n, int32_t k)
    {
        SetALayout(aCount, m, 1, 1, k);
        SetBLayout(bCount, n, 1, 1, k);
        return SetCLayout(aCount > bCount ? aCount : bCount, m, 1, 1, n);
    }

    // No plan here depends on these.
    int32_t SetCType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetBufferSpace(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
    int32_t SetDequantType(DequantType) { return 0; }
    int32_t SetSparse(bool = false) { return 0; }
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1,
                          int32_t = -1)
    {
        return 0;
    }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    void SetMatmulConfigParams(const MatmulConfigParams &) {}
    void SetMatmulConfigParams(int32_t = 1, bool = false,
                               ScheduleType = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse = MatrixTraverse::NOSET, bool = false)
    {
    }

    int32_t GetBaseM() const { return tiling.baseM; }
    int32_t GetBaseN() const { return tiling.baseN; }
    int32_t GetBaseK() const { return tiling.baseK; }

    int64_t GetTiling(optiling::TCubeTiling &out) { return GetTiling(out.fields); }
    int64_t GetTiling(AscendC::tiling::TCubeTiling &out)
    {
        TCubeTiling &t = tiling;
        belay_plan_request whole = request;
        Complete(whole.m.size, t.M);
        Complete(whole.n.size, t.N);
        Complete(whole.k.size, t.Ka);
        Complete(whole.k.size, t.Kb);
        belay_plan plan;
        if (const char *why = belay_plan_matmul(&whole, &plan)) {
            std::fprintf(stderr, "belay: GetTiling: %s\n", why);
            return -1;
        }
        Set({&t.usedCoreNum, &t.singleCoreM, &t.singleCoreN, &t.singleCoreK},
            {plan.cores, plan.share_m, plan.share_n, plan.share_k});
        Set({&t.baseM, &t.baseN, &t.baseK, &t.dbL0A, &t.dbL0B},
            {plan.base_m, plan.base_n, plan.base_k, plan.a_buffers, plan.b_buffers});
        t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0C = 1;
        t.batchM = t.batchN = t.singleBatchM = t.singleBatchN = 1;
        t.shareL1Size = (t.baseM * whole.a_bits + t.baseN * whole.b_bits) / 8 * t.baseK;
        t.shareL0CSize = t.baseM * t.baseN * 4;
        out = t;
        rowShares = (whole.m.size - 1) / t.singleCoreM + 1;
        columnShares = (whole.n.size - 1) / t.singleCoreN + 1;
        return 0;
    }

protected:
    static int32_t Set(std::initializer_list<int32_t *> fields,
                       std::initializer_list<int32_t> values)
    {
        const int32_t *value = values.begin();
        for (int32_t *field : fields)
            *field = *value++;
        return 0;
    }

    belay_plan_request request;
    TCubeTiling tiling;
    int32_t rowShares = 0, columnShares = 0;

private:
    // Either of SetShape and SetOrgShape stands in for the other.
    static void Complete(int32_t &part, int32_t &whole)
    {
        part = part > 0 ? part : whole;
        whole = whole > 0 ? whole : part;
    }

    static int32_t BitsOf(DataType type)
    {
        switch (type) {
        case DataType::DT_INT4: return 4;
        case DataType::DT_INT8: return 8;
        case DataType::DT_FLOAT16:
        case DataType::DT_BF16:
        case DataType::DT_BFLOAT16: return 16;
        case DataType::DT_FLOAT: return 32;
        default: return 0;
        }
    }
};

class MatmulApiTiling : public MatmulApiTilingBase
{
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase
{
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase
{
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return Set({&request.cores}, {cores}); }
    int32_t EnableMultiCoreSplitK(bool) { return 0; } // it allows, and only SetSingleShape demands

    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        return Set({&request.m.share, &request.n.share, &request.k.share}, {m, n, k});
    }

    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t)
    {
        return Set({&request.m.alignment, &request.n.alignment}, {m, n});
    }

    int32_t SetSingleRange(int32_t mostM = -1, int32_t mostN = -1, int32_t = -1,
                           int32_t leastM = -1, int32_t leastN = -1, int32_t = -1)
    {
        return Set({&request.m.most_share, &request.n.most_share, &request.m.least_share,
                    &request.n.least_share},
                   {mostM, mostN, leastM, leastN});
    }

    // These two return -1 until GetTiling has succeeded.
    int32_t GetSingleShape(int32_t &m, int32_t &n, int32_t &k) const
    {
        return rowShares
                   ? Set({&m, &n, &k}, {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK})
                   : -1;
    }

    int32_t GetCoreNum(int32_t &cores, int32_t &down, int32_t &across) const
    {
        return rowShares
                   ? Set({&cores, &down, &across}, {tiling.usedCoreNum, rowShares, columnShares})
                   : -1;
    }
};

} // namespace matmul_tiling
