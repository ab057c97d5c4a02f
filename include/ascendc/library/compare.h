// Comparisons, which give one bit for each element, and selection by such bits.
#pragma once

#include "lanes.h"

namespace AscendC
{

enum class CMPMODE : uint8_t {
    LT,
    GT,
    EQ,
    LE,
    GE,
    NE,
};

enum class SELMODE : uint8_t {
    VSEL_CMPMASK_SPR,
    VSEL_TENSOR_SCALAR_MODE,
    VSEL_TENSOR_TENSOR_MODE,
};

} // namespace AscendC

namespace belay
{

template <class T>
void Compare(const Vector &vector, AscendC::CMPMODE mode, bool toRegister = false)
{
    BELAY_REQUIRE_TYPE("A comparison", T, (types::of<half, float, int32_t>));
    (toRegister ? belay_compare_to_register : belay_compare)(&vector,
                                                             static_cast<belay_comparison>(mode));
}

template <class T, class U>
void Select(const Vector &vector, Local<U> bits, AscendC::SELMODE mode)
{
    BELAY_REQUIRE_TYPE("Select", T, types::reals | types::newerIntegers);
    const belay_operand operand = bits.Operand();
    belay_select(&vector, &operand, static_cast<belay_selection>(mode));
}

} // namespace belay

namespace AscendC
{

template <class T, class U>
void Compare(belay::Local<U> dst, belay::Local<T> a, belay::Local<T> b, CMPMODE mode,
             uint32_t count, BELAY_SITE)
{
    belay::Compare<T>(belay::Vector(site.As("Compare"), count).Binary(dst, a, b), mode);
}

template <class T, class U, bool isSetMask = true>
void Compare(belay::Local<U> dst, belay::Local<T> a, belay::Local<T> b, CMPMODE mode, BELAY_REPEATS,
             const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Compare<T>(BELAY_REPEATED("Compare", T).Binary(dst, a, b, strides), mode);
}

template <class T, bool isSetMask = true>
void Compare(belay::Local<T> a, belay::Local<T> b, CMPMODE mode, belay::Mask mask,
             const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Vector vector(site.As("Compare"), mask, isSetMask, belay::bitsOf<T>, 1);
    belay::Compare<T>(vector.Binary(a, a, b, strides), mode, true);
}

template <class T>
void GetCmpMask(belay::Local<T> dst, BELAY_SITE)
{
    belay::Vector vector(site.As("GetCmpMask"), 0);
    vector.dst = dst.Operand();
    belay_store_compare_register(&vector);
}

#define BELAY_COMPARE_SCALAR(Name)                                                                 \
    template <class T, class U, bool isSetMask = true>                                             \
    void Name(belay::Local<U> dst, belay::Local<T> a, belay::Scalar<T> b, CMPMODE mode,            \
              uint32_t count, BELAY_SITE)                                                          \
    {                                                                                              \
        belay::Compare<T>(belay::Vector(site.As(#Name), count).Unary(dst, a).WithScalar(b), mode); \
    }                                                                                              \
    template <class T, class U, bool isSetMask = true>                                             \
    void Name(belay::Local<U> dst, belay::Local<T> a, belay::Scalar<T> b, CMPMODE mode,            \
              BELAY_REPEATS, const UnaryRepeatParams &strides, BELAY_SITE)                         \
    {                                                                                              \
        belay::Compare<T>(BELAY_REPEATED(#Name, T).Unary(dst, a, strides).WithScalar(b), mode);    \
    }
BELAY_COMPARE_SCALAR(Compares)
BELAY_COMPARE_SCALAR(CompareScalar)
#undef BELAY_COMPARE_SCALAR

template <class T, class U>
void Select(belay::Local<T> dst, belay::Local<U> bits, belay::Local<T> a, belay::Local<T> b,
            SELMODE mode, uint32_t count, BELAY_SITE)
{
    belay::Select<T>(belay::Vector(site.As("Select"), count).Binary(dst, a, b), bits, mode);
}

template <class T, class U>
void Select(belay::Local<T> dst, belay::Local<U> bits, belay::Local<T> a, belay::Scalar<T> b,
            SELMODE mode, uint32_t count, BELAY_SITE)
{
    belay::Select<T>(belay::Vector(site.As("Select"), count).Unary(dst, a).WithScalar(b), bits,
                     mode);
}

template <class T, class U, bool isSetMask = true>
void Select(belay::Local<T> dst, belay::Local<U> bits, belay::Local<T> a, belay::Local<T> b,
            SELMODE mode, BELAY_REPEATS, const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Select<T>(BELAY_REPEATED("Select", T).Binary(dst, a, b, strides), bits, mode);
}

template <class T, class U, bool isSetMask = true>
void Select(belay::Local<T> dst, belay::Local<U> bits, belay::Local<T> a, belay::Scalar<T> b,
            SELMODE mode, BELAY_REPEATS, const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Select<T>(BELAY_REPEATED("Select", T).Binary(dst, a, a, strides).WithScalar(b), bits,
                     mode);
}

template <class T>
void SetCmpMask(belay::Local<T> src, BELAY_SITE)
{
    belay::Vector vector(site.As("SetCmpMask"), 0);
    vector.a = src.Operand();
    belay_load_compare_register(&vector);
}

// The compare register holds the bits, or else their address.
template <class T, SELMODE mode>
void Select(belay::Local<T> dst, belay::Local<T> a, belay::Local<T> b, int64_t repeat,
            const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Vector vector(site.As("Select"), 0, false, belay::bitsOf<T>, repeat);
    const auto address = static_cast<uint32_t>(belay_query(&vector.call, BELAY_QUERY_COMPARISON));
    const int64_t ub = belay_query(&vector.call, BELAY_QUERY_UB_POINTER);
    const belay_operand bits{
        reinterpret_cast<void *>(ub + address), UINT32_MAX, 8, BELAY_UINT8, false, 0, 0};
    belay_select(&vector.Binary(dst, a, b, strides),
                 mode == SELMODE::VSEL_CMPMASK_SPR ? nullptr : &bits,
                 static_cast<belay_selection>(mode));
}

// The compare register holds the scalar.
template <class T, class U>
void Select(belay::Local<T> dst, belay::Local<U> bits, belay::Local<T> a, int64_t repeat,
            const BinaryRepeatParams &strides, BELAY_SITE)
{
    belay::Vector vector(site.As("Select"), 0, false, belay::bitsOf<T>, repeat);
    const auto word = static_cast<uint64_t>(belay_query(&vector.call, BELAY_QUERY_COMPARISON));
    belay::Select<T>(vector.Binary(dst, a, a, strides).WithScalar(belay::FromBits<T>(word)), bits,
                     SELMODE::VSEL_TENSOR_SCALAR_MODE);
}

} // namespace AscendC
