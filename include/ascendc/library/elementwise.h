// Element-wise vector instructions, and casts.
#pragma once

#include "lanes.h"

namespace belay
{

// Before Ascend 950, And and Or take 32-bit integers but count 16-bit lanes: half the data.
template <class T>
constexpr bool CountsHalves(belay_operation operation)
{
    return (operation == BELAY_AND || operation == BELAY_OR) &&
           (types::of<T> & types::bits32 & ~types::bitwise) != 0;
}

template <class T>
AscendC::LocalTensor<uint16_t> Halves(Local<T> tensor)
{
    return tensor.template ReinterpretCast<uint16_t>();
}

namespace types
{
// NOLINTBEGIN(misc-redundant-expression): T may be half.
template <class T>
constexpr unsigned narrowingTo = of<T> & of<int8_t, uint8_t> ? of<half, int16_t>
                                 : of<T> & of<half>          ? of<float>
                                                             : 0;
// NOLINTEND(misc-redundant-expression)
} // namespace types

} // namespace belay

namespace AscendC
{

// `S` is the sources' type, which only the accumulating operations let differ from `T`.
#define BELAY_BINARY(Name, operation, set, S, ...)                                                 \
    template <__VA_ARGS__>                                                                         \
    void Name(belay::Local<T> dst, belay::Local<S> a, belay::Local<S> b, int32_t count,            \
              BELAY_SITE)                                                                          \
    {                                                                                              \
        if constexpr (belay::CountsHalves<T>(operation)) {                                         \
            belay::Vector(site.As(#Name), count)                                                   \
                .Binary(belay::Halves(dst), belay::Halves(a), belay::Halves(b))                    \
                .Run(operation);                                                                   \
        } else {                                                                                   \
            BELAY_REQUIRE_TYPE(#Name, S, belay::types::set);                                       \
            belay::Vector(site.As(#Name), count).Binary(dst, a, b).Run(operation);                 \
        }                                                                                          \
    }                                                                                              \
    template <__VA_ARGS__, bool isSetMask = true>                                                  \
    void Name(belay::Local<T> dst, belay::Local<S> a, belay::Local<S> b, BELAY_REPEATS,            \
              const BinaryRepeatParams &strides, BELAY_SITE)                                       \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, S, belay::types::set);                                           \
        using Wider = std::conditional_t<(sizeof(S) > sizeof(T)), S, T>;                           \
        BELAY_REPEATED(#Name, Wider).Binary(dst, a, b, strides).Run(operation);                    \
    }

#define BELAY_WITH_SCALAR(Name, operation, set, S, ...)                                            \
    template <__VA_ARGS__, bool isSetMask = true>                                                  \
    void Name(belay::Local<T> dst, belay::Local<S> a, belay::Scalar<S> scalar, int32_t count,      \
              BELAY_SITE)                                                                          \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, S, belay::types::set);                                           \
        belay::Vector vector(site.As(#Name), count, isSetMask);                                    \
        vector.Unary(dst, a).WithScalar(scalar).Run(operation);                                    \
    }                                                                                              \
    template <__VA_ARGS__, bool isSetMask = true>                                                  \
    void Name(belay::Local<T> dst, belay::Local<S> a, belay::Scalar<S> scalar, BELAY_REPEATS,      \
              const UnaryRepeatParams &strides, BELAY_SITE)                                        \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, S, belay::types::set);                                           \
        BELAY_REPEATED(#Name, T).Unary(dst, a, strides).WithScalar(scalar).Run(operation);         \
    }

#define BELAY_UNARY(Name, operation, set)                                                          \
    template <class T>                                                                             \
    void Name(belay::Local<T> dst, belay::Local<T> a, int32_t count, BELAY_SITE)                   \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, T, belay::types::set);                                           \
        belay::Vector(site.As(#Name), count).Unary(dst, a).Run(operation);                         \
    }                                                                                              \
    template <class T, bool isSetMask = true>                                                      \
    void Name(belay::Local<T> dst, belay::Local<T> a, BELAY_REPEATS,                               \
              const UnaryRepeatParams &strides, BELAY_SITE)                                        \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, T, belay::types::set);                                           \
        BELAY_REPEATED(#Name, T).Unary(dst, a, strides).Run(operation);                            \
    }

BELAY_BINARY(Add, BELAY_ADD, numbers, T, class T)
BELAY_BINARY(Sub, BELAY_SUB, numbers, T, class T)
BELAY_BINARY(Mul, BELAY_MUL, numbers, T, class T)
BELAY_BINARY(Max, BELAY_MAX, numbers, T, class T)
BELAY_BINARY(Min, BELAY_MIN, numbers, T, class T)
BELAY_BINARY(Div, BELAY_DIV, reals, T, class T)
BELAY_BINARY(And, BELAY_AND, bitwise, T, class T)
BELAY_BINARY(Or, BELAY_OR, bitwise, T, class T)
BELAY_BINARY(AddRelu, BELAY_ADD_RELU, reals | belay::types::of<int16_t>, T, class T)
BELAY_BINARY(SubRelu, BELAY_SUB_RELU, reals | belay::types::of<int16_t>, T, class T)
BELAY_BINARY(FusedMulAdd, BELAY_FUSED_MUL_ADD, reals, T, class T)
BELAY_BINARY(MulAddRelu, BELAY_MUL_ADD_RELU, reals, T, class T)
BELAY_BINARY(FusedMulAddRelu, BELAY_MUL_ADD_RELU, reals, T, class T)
BELAY_BINARY(MulAddDst, BELAY_MUL_ADD_DST, reals, U, class T, class U)

BELAY_BINARY(MulCast, BELAY_MUL, narrowingTo<T> &belay::types::of<half>, U, class T, class U)
BELAY_BINARY(AddReluCast, BELAY_ADD_RELU, narrowingTo<T>, U, class T, class U)
BELAY_BINARY(SubReluCast, BELAY_SUB_RELU, narrowingTo<T>, U, class T, class U)

BELAY_WITH_SCALAR(Adds, BELAY_ADD, numbers, T, class T)
BELAY_WITH_SCALAR(Muls, BELAY_MUL, numbers, T, class T)
BELAY_WITH_SCALAR(Maxs, BELAY_MAX, numbers, T, class T)
BELAY_WITH_SCALAR(Mins, BELAY_MIN, numbers, T, class T)
BELAY_WITH_SCALAR(LeakyRelu, BELAY_LEAKY_RELU, reals, T, class T)
BELAY_WITH_SCALAR(ShiftLeft, BELAY_SHIFT_LEFT, shiftable, T, class T)
BELAY_WITH_SCALAR(ShiftRight, BELAY_SHIFT_RIGHT, shiftable, T, class T)
BELAY_WITH_SCALAR(Axpy, BELAY_MUL_ADD_DST, reals, U, class T, class U)

template <class T, bool isSetMask = true>
void ShiftRight(belay::Local<T> dst, belay::Local<T> a, belay::Scalar<T> scalar, BELAY_REPEATS,
                const UnaryRepeatParams &strides, bool roundEn, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("ShiftRight", T, belay::types::shiftable);
    BELAY_REPEATED("ShiftRight", T)
        .Unary(dst, a, strides)
        .WithScalar(scalar)
        .Run(roundEn ? BELAY_SHIFT_RIGHT_ROUNDED : BELAY_SHIFT_RIGHT);
}

BELAY_UNARY(Exp, BELAY_EXP, reals)
BELAY_UNARY(Ln, BELAY_LN, reals)
BELAY_UNARY(Abs, BELAY_ABS, reals | belay::types::newerIntegers)
BELAY_UNARY(Sqrt, BELAY_SQRT, reals)
BELAY_UNARY(Rsqrt, BELAY_RSQRT, reals)
BELAY_UNARY(Reciprocal, BELAY_RECIPROCAL, reals)
BELAY_UNARY(Relu, BELAY_RELU, reals | belay::types::of<int32_t> | belay::types::newerIntegers)
BELAY_UNARY(Not, BELAY_NOT, bitwise)

#define BELAY_ON_950(set) set &(belay::npuArch == 3510 ? ~0U : 0U)
BELAY_BINARY(BitwiseAnd, BELAY_AND, newerIntegers, T, class T)
BELAY_BINARY(BitwiseOr, BELAY_OR, newerIntegers, T, class T)
BELAY_BINARY(BitwiseXor, BELAY_XOR, newerIntegers, T, class T)
BELAY_UNARY(BitwiseNot, BELAY_NOT, newerIntegers)
BELAY_UNARY(Neg, BELAY_NEGATE, BELAY_ON_950(numbers))
BELAY_WITH_SCALAR(Ands, BELAY_AND, newerIntegers, T, class T)
BELAY_WITH_SCALAR(Ors, BELAY_OR, newerIntegers, T, class T)
BELAY_WITH_SCALAR(Subs, BELAY_SUB, BELAY_ON_950(numbers), T, class T)
BELAY_WITH_SCALAR(Divs, BELAY_DIV, BELAY_ON_950(reals), T, class T)

#undef BELAY_ON_950
#undef BELAY_BINARY
#undef BELAY_WITH_SCALAR
#undef BELAY_UNARY

template <class T>
void Duplicate(belay::Local<T> dst, belay::Scalar<T> value, int32_t count, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Duplicate", T, belay::types::movable);
    belay::Vector vector(site.As("Duplicate"), count);
    vector.dst = dst.Operand();
    vector.WithScalar(value).Run(BELAY_FILL);
}

template <class T, bool isSetMask = true>
void Duplicate(belay::Local<T> dst, belay::Scalar<T> value, BELAY_REPEATS, uint16_t blockStride,
               int64_t repeatStride, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Duplicate", T, belay::types::movable);
    belay::Vector vector = BELAY_REPEATED("Duplicate", T);
    vector.dst = dst.Operand(blockStride, belay::Wrap8(repeatStride, "a stride", &vector.call));
    vector.WithScalar(value).Run(BELAY_FILL);
}

struct CopyRepeatParams {
    CopyRepeatParams() = default;
    constexpr CopyRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep)
    {
    }

    uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <class T, bool isSetMask = true>
void Copy(belay::Local<T> dst, belay::Local<T> src, BELAY_REPEATS, const CopyRepeatParams &strides,
          BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Copy", T, belay::types::movable);
    belay::Vector vector = BELAY_REPEATED("Copy", T);
    vector.dst = dst.Operand(strides.dstStride, strides.dstRepeatSize);
    vector.a = src.Operand(strides.srcStride, strides.srcRepeatSize);
    vector.Run(BELAY_MOVE);
}

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
};

template <class D, class S>
void Cast(belay::Local<D> dst, belay::Local<S> src, RoundMode mode, uint32_t count, BELAY_SITE)
{
    static_assert(belay::canCast<D, S>, "this chip has no Cast to or from int4b_t");
    belay_cast(&belay::Vector(site.As("Cast"), count).Unary(dst, src),
               static_cast<belay_rounding>(mode));
}

template <class D, class S, bool isSetMask = true>
void Cast(belay::Local<D> dst, belay::Local<S> src, RoundMode mode, BELAY_REPEATS,
          const UnaryRepeatParams &strides, BELAY_SITE)
{
    static_assert(belay::canCast<D, S>, "this chip has no Cast to or from int4b_t");
    using Wider = std::conditional_t<(belay::bitsOf<D> > belay::bitsOf<S>), D, S>;
    belay_cast(&BELAY_REPEATED("Cast", Wider).Unary(dst, src, strides),
               static_cast<belay_rounding>(mode));
}

inline void SetDeqScale(half scale, BELAY_SITE)
{
    belay_set_mode(site.As("SetDeqScale"), BELAY_MODE_DEQ_SCALE, scale.bits, 0);
}

} // namespace AscendC
