// Sorting and merging records of a score and an index, and TopK.
#pragma once

#include "high_level/forms.h"

namespace belay
{

template <class T>
Vector Records(const belay_call *call, Local<T> dst, Local<T> src, Local<uint32_t> indices,
               int32_t repeat)
{
    BELAY_REQUIRE_TYPE("Sorting", T, (types::of<half, float>));
    Vector vector(call, 0, false, bitsOf<T>, 0);
    vector.lanes.repeats = repeat;
    return vector.Binary(dst, src, indices);
}

} // namespace belay

namespace AscendC
{

template <class T>
constexpr uint32_t GetSortLen(uint32_t records)
{
    return records * static_cast<uint32_t>(8 / sizeof(T));
}

template <class T>
constexpr uint32_t GetSortOffset(uint32_t records)
{
    return GetSortLen<T>(records);
}

template <class T>
void Concat(LocalTensor<T> &out, belay::Local<T> src, belay::Local<T>, int32_t)
{
    out = src;
}

template <class T>
void Sort32(belay::Local<T> dst, belay::Local<T> scores, belay::Local<uint32_t> indices,
            int32_t repeat, BELAY_SITE)
{
    const belay_call *call = site.As("Sort32");
    const belay::Vector vector =
        belay::Records(call, dst, scores, indices, belay::Wrap8(repeat, "repeat", call));
    belay_sort32(&vector);
}

template <class T, bool isFullSort>
void Sort(belay::Local<T> dst, belay::Local<T> scores, belay::Local<uint32_t> indices,
          belay::Local<T> /* a temporary */, int32_t repeat, BELAY_SITE)
{
    const belay::Vector vector = belay::Records(site.As("Sort"), dst, scores, indices, repeat);
    (isFullSort ? belay_sort : belay_sort32)(&vector);
}

template <class T>
void Extract(belay::Local<T> scores, belay::Local<uint32_t> indices, belay::Local<T> records,
             int32_t repeat, BELAY_SITE)
{
    const belay::Vector vector =
        belay::Records(site.As("Extract"), scores, records, indices, repeat);
    belay_split_records(&vector);
}

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(belay::Local<T> a, belay::Local<T> b, belay::Local<T> c, belay::Local<T> d)
        : src1(a), src2(b), src3(c), src4(d)
    {
    }

    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[4], bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends), validBit(valid),
          repeatTimes(static_cast<uint8_t>(repeats))
    {
    }

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <class T>
void MrgSort(belay::Local<T> dst, const MrgSortSrcList<T> &lists, const MrgSort4Info &info,
             BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("MrgSort", T, (belay::types::of<half, float>));
    const uint16_t *lengths = info.elementLengths;
    const belay_merge merge{
        dst.Operand(),
        {lists.src1.Operand(), lists.src2.Operand(), lists.src3.Operand(), lists.src4.Operand()},
        {lengths[0], lengths[1], lengths[2], lengths[3]},
        info.validBit,
        info.ifExhaustedSuspension,
        info.repeatTimes};
    belay_merge_lists(site.As("MrgSort"), &merge);
}

template <class T, bool suspends = false>
void MrgSort(belay::Local<T> dst, const MrgSortSrcList<T> &lists, const uint16_t lengths[4],
             uint32_t taken[4], uint16_t validBit, int32_t repeat, BELAY_SITE)
{
    MrgSort(dst, lists,
            {lengths, suspends, validBit, belay::Wrap8(repeat, "repeat", site.As("MrgSort"))},
            site);
    for (unsigned i = 0; suspends && i < 4; i++)
        taken[i] = belay_merged_count(site.As("MrgSort"), i);
}

inline void GetMrgSortResult(uint16_t &a, uint16_t &b, uint16_t &c, uint16_t &d, BELAY_SITE)
{
    uint16_t *counts[] = {&a, &b, &c, &d};
    for (unsigned i = 0; i < 4; i++)
        *counts[i] = belay_merged_count(site.As("GetMrgSortResult"), i);
}

struct TopKInfo {
    int32_t outter = 1, inner = 0, n = 0;
};

BELAY_FORMS(TopK,
            (class T, bool isInitIndex = false, bool isHasfinish = false,
             bool isReuseSource = false, TopKMode mode = TopKMode::TOPK_NORMAL),
            (belay::Local<T> values, belay::Local<int32_t> indices, belay::Local<T> src,
             belay::Local<int32_t> srcIndices, belay::Local<bool> finished),
            (int32_t k, const TopkTiling &, const TopKInfo &info, bool isLargest = true,
             BELAY_SITE),
            {
                BELAY_REQUIRE_REAL(T);
                const belay_ranking ranking{values.Operand(),
                                            indices.Operand(),
                                            src.Operand(),
                                            isInitIndex ? srcIndices.Operand() : belay_operand{},
                                            isHasfinish ? finished.Operand() : belay_operand{},
                                            {static_cast<uint32_t>(info.outter),
                                             static_cast<uint32_t>(info.n),
                                             static_cast<uint32_t>(info.inner)},
                                            k,
                                            isLargest,
                                            mode == TopKMode::TOPK_NSMALL};
                belay_top_k(call, &ranking);
            })

} // namespace AscendC
