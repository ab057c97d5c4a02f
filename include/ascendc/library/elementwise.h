// Element-wise vector instructions, casts, and the high-level maths built on them.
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

constexpr unsigned MathTypes(belay_operation operation)
{
    const bool isPower = operation == BELAY_POWER || operation == BELAY_POWER_OF_SCALAR;
    return types::reals | (isPower ? types::of<int32_t> : 0);
}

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
        BELAY_REPEATED(#Name, T).Binary(dst, a, b, strides).Run(operation);                        \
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
BELAY_BINARY(MulAddDst, BELAY_MUL_ADD_DST, reals, U, class T, class U)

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

// High-level maths: an optional temporary, which is left alone, then an optional count. `SOURCES`
// are the parameters after `dst`, and `build` turns them into the instruction's operands.
#define BELAY_LIST(...) __VA_ARGS__
#define BELAY_MATH_FORM(Name, operation, SOURCES, build, count, ...)                               \
    template <class T, bool isReuseSource = false, bool isHighPerformance = false>                 \
    void Name(belay::Local<T> dst, BELAY_LIST SOURCES, __VA_ARGS__)                                \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, T, belay::MathTypes(operation));                                 \
        belay::Vector(site.As(#Name), count).build.Run(operation);                                 \
    }
#define BELAY_MATH_FORMS(Name, operation, SOURCES, build)                                          \
    BELAY_MATH_FORM(Name, operation, SOURCES, build, a.GetSize(), BELAY_SITE)                      \
    BELAY_MATH_FORM(Name, operation, SOURCES, build, count, uint32_t count, BELAY_SITE)            \
    BELAY_MATH_FORM(Name, operation, SOURCES, build, a.GetSize(), belay::Local<uint8_t>,           \
                    BELAY_SITE)                                                                    \
    BELAY_MATH_FORM(Name, operation, SOURCES, build, count, belay::Local<uint8_t>, uint32_t count, \
                    BELAY_SITE)
#define BELAY_MATH(Name, operation)                                                                \
    BELAY_MATH_FORMS(Name, operation, (belay::Local<T> a), Unary(dst, a))

BELAY_MATH(Sigmoid, BELAY_SIGMOID)
BELAY_MATH(Silu, BELAY_SILU)
BELAY_MATH(Tanh, BELAY_TANH)
BELAY_MATH(Erf, BELAY_ERF)
BELAY_MATH(Gelu, BELAY_GELU)
BELAY_MATH(Sin, BELAY_SIN)
BELAY_MATH(Cos, BELAY_COS)
BELAY_MATH(Log, BELAY_LN)
BELAY_MATH_FORMS(Power, BELAY_POWER, (belay::Local<T> a, belay::Local<T> b), Binary(dst, a, b))
BELAY_MATH_FORMS(Power, BELAY_POWER, (belay::Local<T> a, belay::Scalar<T> exponent),
                 Unary(dst, a).WithScalar(exponent))
BELAY_MATH_FORMS(Power, BELAY_POWER_OF_SCALAR, (belay::Scalar<T> base, belay::Local<T> a),
                 Unary(dst, a).WithScalar(base))

#undef BELAY_LIST
#undef BELAY_MATH_FORM
#undef BELAY_MATH_FORMS
#undef BELAY_MATH

} // namespace AscendC
