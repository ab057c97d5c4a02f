// The high-level library's element-wise functions.
#pragma once

#include "forms.h"

namespace belay
{

constexpr unsigned MathTypes(belay_operation operation)
{
    if (operation == BELAY_XOR)
        return types::bitwise;
    const bool isPower = operation == BELAY_POWER || operation == BELAY_POWER_OF_SCALAR;
    return types::reals | (isPower ? types::of<int32_t> : 0);
}

// A count that may be left out, and is then the source's size.
class Count
{
public:
    Count() = default;

    template <class N, std::enable_if_t<std::is_convertible_v<N, uint32_t>, int> = 0>
    Count(N given) : value(static_cast<uint32_t>(given))
    {
    }

    int64_t Or(uint64_t size) const { return value < 0 ? static_cast<int64_t>(size) : value; }

private:
    int64_t value = -1;
};

template <class T>
Vector WithBeta(Vector vector, T beta)
{
    vector.scalar = ToBits(static_cast<float>(beta));
    return vector;
}

} // namespace belay

namespace AscendC
{

// `SOURCES` are the parameters after `dst`, and `build` makes them the operands of `vector`.
#define BELAY_MATH(Name, operation, SOURCES, build)                                                \
    BELAY_FORMS(Name, (class T, bool isReuseSource = false, bool isHighPerformance = false),       \
                (belay::Local<T> dst, BELAY_LIST SOURCES), (belay::Count count = {}, BELAY_SITE),  \
                BELAY_REQUIRE_TYPE(#Name, T, belay::MathTypes(operation));                         \
                belay::Vector vector(call, count.Or(a.size)); build.Run(operation);)
#define BELAY_OF_ONE(Name, operation)                                                              \
    BELAY_MATH(Name, operation, (belay::Local<T> a), vector.Unary(dst, a))
#define BELAY_OF_TWO(Name, operation)                                                              \
    BELAY_MATH(Name, operation, (belay::Local<T> a, belay::Local<T> b), vector.Binary(dst, a, b))

BELAY_OF_ONE(Sigmoid, BELAY_SIGMOID)
BELAY_OF_ONE(Silu, BELAY_SILU)
BELAY_OF_ONE(Gelu, BELAY_GELU)
BELAY_OF_ONE(FasterGelu, BELAY_FASTER_GELU)
BELAY_OF_ONE(FasterGeluV2, BELAY_PARABOLIC_GELU)
BELAY_OF_ONE(Sin, BELAY_SIN)
BELAY_OF_ONE(Cos, BELAY_COS)
BELAY_OF_ONE(Tan, BELAY_TAN)
BELAY_OF_ONE(Asin, BELAY_ASIN)
BELAY_OF_ONE(Acos, BELAY_ACOS)
BELAY_OF_ONE(Atan, BELAY_ATAN)
BELAY_OF_ONE(Sinh, BELAY_SINH)
BELAY_OF_ONE(Cosh, BELAY_COSH)
BELAY_OF_ONE(Tanh, BELAY_TANH)
BELAY_OF_ONE(Asinh, BELAY_ASINH)
BELAY_OF_ONE(Acosh, BELAY_ACOSH)
BELAY_OF_ONE(Atanh, BELAY_ATANH)
BELAY_OF_ONE(Erf, BELAY_ERF)
BELAY_OF_ONE(Erfc, BELAY_ERFC)
BELAY_OF_ONE(Lgamma, BELAY_LGAMMA)
BELAY_OF_ONE(Digamma, BELAY_DIGAMMA)
BELAY_OF_ONE(Log, BELAY_LN)
BELAY_OF_ONE(Log2, BELAY_LOG2)
BELAY_OF_ONE(Log10, BELAY_LOG10)
BELAY_OF_ONE(Floor, BELAY_FLOOR)
BELAY_OF_ONE(Ceil, BELAY_CEIL)
BELAY_OF_ONE(Trunc, BELAY_TRUNC)
BELAY_OF_ONE(Round, BELAY_RINT)
BELAY_OF_ONE(Frac, BELAY_FRAC)
BELAY_OF_ONE(Sign, BELAY_SIGN)
BELAY_OF_TWO(Power, BELAY_POWER)
BELAY_OF_TWO(Fmod, BELAY_FMOD)
BELAY_OF_TWO(Xor, BELAY_XOR)
BELAY_OF_TWO(GeGLU, BELAY_GEGLU)
BELAY_OF_TWO(ReGlu, BELAY_REGLU)
BELAY_MATH(Power, BELAY_POWER, (belay::Local<T> a, belay::Scalar<T> exponent),
           vector.Unary(dst, a).WithScalar(exponent))
BELAY_MATH(Power, BELAY_POWER_OF_SCALAR, (belay::Scalar<T> base, belay::Local<T> a),
           vector.Unary(dst, a).WithScalar(base))
BELAY_MATH(SwiGLU, BELAY_SWIGLU, (belay::Local<T> a, belay::Local<T> b, float beta),
           belay::WithBeta(vector.Binary(dst, a, b), beta))
#if __NPU_ARCH__ == 3510
BELAY_OF_ONE(Rint, BELAY_RINT)
#endif

#undef BELAY_MATH
#undef BELAY_OF_ONE
#undef BELAY_OF_TWO

#define BELAY_CLAMP(Name, operation)                                                               \
    BELAY_FORMS(Name, (class T, bool isReuseSource = false),                                       \
                (belay::Local<T> dst, belay::Local<T> src),                                        \
                (belay::Scalar<T> bound, uint32_t count, BELAY_SITE), BELAY_REQUIRE_REAL(T);       \
                belay::Vector(call, count).Unary(dst, src).WithScalar(bound).Run(operation);)
BELAY_CLAMP(ClampMin, BELAY_MAX)
BELAY_CLAMP(ClampMax, BELAY_MIN)
#undef BELAY_CLAMP

BELAY_FORMS(Exp, (class T, uint8_t taylorTerms, bool isReuseSource = false),
            (belay::Local<T> dst, belay::Local<T> src), (uint32_t count, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                belay::Vector(call, count).Unary(dst, src).Run(BELAY_EXP);
            })

template <class T, bool isReuseSource = false>
void Swish(belay::Local<T> dst, belay::Local<T> src, uint32_t count, belay::Scalar<T> beta,
           BELAY_SITE)
{
    BELAY_REQUIRE_REAL(T);
    belay::Vector(site.As("Swish"), count).Unary(dst, src).WithScalar(beta).Run(BELAY_SWISH);
}

template <class T, class U, bool isReuseSource = false>
void Axpy(belay::Local<T> dst, belay::Local<U> src, belay::Scalar<U> factor, belay::Local<uint8_t>,
          uint32_t count, BELAY_SITE)
{
    BELAY_REQUIRE_REAL(U);
    belay::Vector(site.As("Axpy"), count).Unary(dst, src).WithScalar(factor).Run(BELAY_MUL_ADD_DST);
}

} // namespace AscendC
