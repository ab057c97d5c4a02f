// Copies between device memory and the scratch buffer, and atomic updates.
#pragma once

#include "tensor.h"

namespace AscendC
{

struct DataCopyParams {
    constexpr DataCopyParams() : srcStride(0), dstStride(0) {}
    constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t src, uint16_t dst)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst)
    {
    }

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcStride, srcGap;
    };
    union {
        uint16_t dstStride, dstGap;
    };
};

struct DataCopyExtParams {
    DataCopyExtParams() = default;
    constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t src, uint32_t dst,
                                uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst), rsv(reserved)
    {
    }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;
    constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
};

// Its padding value is the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

} // namespace AscendC

namespace belay
{

template <class Dst, class Src, class Params>
belay_copy Copy(const belay_call *call, const Dst &dst, const Src &src, const Params &params)
{
    return {*call,           dst.Operand(),    src.Operand(),   params.blockCount,
            params.blockLen, params.srcStride, params.dstStride};
}

template <class Dst, class Src, class Params, class Value = uint64_t>
void CopyBytes(Site site, const Dst &dst, const Src &src, const Params &params,
               const AscendC::DataCopyPadExtParams<Value> &pad = {})
{
    static_assert(sizeof(Dst) != 0 && npuArch != 1001 && npuArch != 2002,
                  "this chip has no DataCopyPad");
    const belay_copy copy = Copy(site.As("DataCopyPad"), dst, src, params);
    const belay_padding padding{pad.isPad, pad.leftPadding, pad.rightPadding,
                                ToBits(pad.paddingValue)};
    belay_copy_bytes(&copy, &padding);
}

template <class T>
void SetAtomic(belay_atomic_operation operation, const belay_call *call)
{
    BELAY_REQUIRE_TYPE("An atomic copy", T,
                       (types::of<int8_t, int16_t, int32_t, half, bfloat16_t, float>));
    belay_set_mode(call, BELAY_MODE_ATOMIC, operation, TypeOf<T>());
}

template <class T>
T Atomic(belay_atomic_operation operation, T *address, T value, T expected, const belay_call *call)
{
    static_assert(sizeof(T) != 0 && npuArch == 3510, "only Ascend 950 has scalar atomics");
    BELAY_REQUIRE_TYPE("A scalar atomic", T, types::numbers);
    const belay_operand target{address, 0, bitsOf<T>, TypeOf<T>(), true, 0, 0};
    return FromBits<T>(belay_atomic(call, operation, &target, ToBits(value), ToBits(expected)));
}

} // namespace belay

namespace AscendC
{

#define BELAY_DATA_COPY(Dst, Src)                                                                  \
    template <class T>                                                                             \
    void DataCopy(belay::Dst<T> dst, belay::Src<T> src, uint32_t count, BELAY_SITE)                \
    {                                                                                              \
        const belay_copy copy{*site.As("DataCopy"), dst.Operand(), src.Operand(), 1, count, 0, 0}; \
        belay_copy_elements(&copy);                                                                \
    }                                                                                              \
    template <class T>                                                                             \
    void DataCopy(belay::Dst<T> dst, belay::Src<T> src, const DataCopyParams &params, BELAY_SITE)  \
    {                                                                                              \
        const belay_copy copy = belay::Copy(site.As("DataCopy"), dst, src, params);                \
        belay_copy_blocks(&copy);                                                                  \
    }
BELAY_DATA_COPY(Local, Global)
BELAY_DATA_COPY(Global, Local)
BELAY_DATA_COPY(Local, Local)
#undef BELAY_DATA_COPY

template <class T, class Size>
void DataCopy(belay::Global<T>, belay::Global<T>, const Size &)
{
    static_assert(sizeof(T) == 0, "DataCopy cannot go from GM to GM: copy through a LocalTensor");
}

#define BELAY_DATA_COPY_PAD(Params, Padding)                                                       \
    template <class T>                                                                             \
    void DataCopyPad(belay::Local<T> dst, belay::Global<T> src, const Params &params,              \
                     const Padding &padding, BELAY_SITE)                                           \
    {                                                                                              \
        belay::CopyBytes(site, dst, src, params, padding);                                         \
    }                                                                                              \
    template <class T>                                                                             \
    void DataCopyPad(belay::Global<T> dst, belay::Local<T> src, const Params &params, BELAY_SITE)  \
    {                                                                                              \
        belay::CopyBytes(site, dst, src, params);                                                  \
    }
BELAY_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
BELAY_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef BELAY_DATA_COPY_PAD

template <class T, TPosition = TPosition::VECIN>
void SetPadValue(T value, BELAY_SITE)
{
    belay_set_mode(site.As("SetPadValue"), BELAY_MODE_PAD_VALUE, belay::ToBits(value), 0);
}

#define BELAY_ATOMIC(Name, operation)                                                              \
    template <class T>                                                                             \
    void SetAtomic##Name(BELAY_SITE)                                                               \
    {                                                                                              \
        belay::SetAtomic<T>(operation, site.As("SetAtomic" #Name));                                \
    }                                                                                              \
    template <class T>                                                                             \
    T Atomic##Name(T *address, belay::Scalar<T> value, BELAY_SITE)                                 \
    {                                                                                              \
        return belay::Atomic(operation, address, value, value, site.As("Atomic" #Name));           \
    }
BELAY_ATOMIC(Add, BELAY_ATOMIC_ADD)
BELAY_ATOMIC(Max, BELAY_ATOMIC_MAX)
BELAY_ATOMIC(Min, BELAY_ATOMIC_MIN)
#undef BELAY_ATOMIC

template <class T>
T AtomicExch(T *address, belay::Scalar<T> value, BELAY_SITE)
{
    return belay::Atomic(BELAY_ATOMIC_EXCHANGE, address, value, value, site.As("AtomicExch"));
}

template <class T>
T AtomicCas(T *address, belay::Scalar<T> expected, belay::Scalar<T> desired, BELAY_SITE)
{
    return belay::Atomic(BELAY_ATOMIC_COMPARE_EXCHANGE, address, desired, expected,
                         site.As("AtomicCas"));
}

template <class T>
void SetAtomicType(BELAY_SITE)
{
    belay_set_mode(site.As("SetAtomicType"), BELAY_MODE_ATOMIC_TYPE, belay::TypeOf<T>(), 0);
}

inline void DisableDmaAtomic(BELAY_SITE)
{
    belay_set_mode(site.As("DisableDmaAtomic"), BELAY_MODE_ATOMIC, BELAY_ATOMIC_NONE, BELAY_FLOAT);
}

inline void SetAtomicNone(BELAY_SITE)
{
    DisableDmaAtomic(site);
}

} // namespace AscendC
