// Calls on tensors that only Ascend 950 has.
#pragma once

#include "../elementwise.h"
#include "forms.h"

#if __NPU_ARCH__ == 3510

namespace belay
{

// A tensor or a scalar.
template <class T>
struct Either {
    Either(Local<T> given) : tensor(given.Operand()) {}

    template <class N, std::enable_if_t<std::is_convertible_v<N, T>, int> = 0>
    Either(N given) : scalar(static_cast<T>(given))
    {
    }

    void Apply(Vector vector, belay_operation operation) const
    {
        vector.b = tensor;
        (tensor.bits ? vector : vector.WithScalar(scalar)).Run(operation);
    }

    belay_operand tensor{};
    T scalar{};
};

} // namespace belay

namespace AscendC
{

#define BELAY_TEST(Name, predicate, SOURCES, build)                                                \
    BELAY_FORMS(Name, (class T, class U), (belay::Local<T> dst, BELAY_LIST SOURCES),               \
                (uint32_t count, BELAY_SITE),                                                      \
                belay_test(&belay::Vector(call, count).build, predicate);)
#define BELAY_OF_ONE(Name, predicate)                                                              \
    BELAY_TEST(Name, predicate, (belay::Local<U> a), Unary(dst, a))
#define BELAY_OF_TWO(Name, predicate)                                                              \
    BELAY_TEST(Name, predicate, (belay::Local<U> a, belay::Local<U> b), Binary(dst, a, b))
BELAY_OF_TWO(LogicalAnd, BELAY_BOTH)
BELAY_OF_TWO(LogicalOr, BELAY_EITHER)
BELAY_OF_TWO(LogicalXor, BELAY_ONLY_ONE)
BELAY_OF_ONE(LogicalNot, BELAY_IS_ZERO)
BELAY_OF_ONE(IsNan, BELAY_IS_NAN)
BELAY_OF_ONE(IsInf, BELAY_IS_INFINITE)
BELAY_OF_ONE(IsFinite, BELAY_IS_FINITE)
#undef BELAY_TEST
#undef BELAY_OF_ONE
#undef BELAY_OF_TWO

template <class T>
void Clamp(belay::Local<T> dst, belay::Local<T> src, belay::Scalar<belay::Either<T>> low,
           belay::Scalar<belay::Either<T>> high, uint32_t count, BELAY_SITE)
{
    BELAY_REQUIRE_TYPE("Clamp", T, belay::types::numbers);
    low.Apply(belay::Vector(site.As("Clamp"), count).Unary(dst, src), BELAY_MAX);
    high.Apply(belay::Vector(site.As("Clamp"), count).Unary(dst, dst), BELAY_MIN);
}

BELAY_FORMS(Fma, (class T),
            (belay::Local<T> dst, belay::Local<T> a, belay::Local<T> b, belay::Local<T> c),
            (uint32_t count, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                if (dst.data == a.data || dst.data == b.data) {
                    belay::Vector(call, count)
                        .Binary(dst, dst.data == a.data ? b : a, c)
                        .Run(BELAY_FUSED_MUL_ADD);
                } else {
                    belay::Vector(call, count).Unary(dst, c).Run(BELAY_MOVE);
                    belay::Vector(call, count).Binary(dst, a, b).Run(BELAY_MUL_ADD_DST);
                }
            })

template <class T>
void Where(belay::Local<T> dst, belay::Scalar<belay::Either<T>> a,
           belay::Scalar<belay::Either<T>> b, belay::Local<bool> takesA, uint32_t count, BELAY_SITE)
{
    belay::Vector vector(site.As("Where"), count);
    vector.dst = dst.Operand();
    vector.a = a.tensor;
    vector.b = b.tensor;
    vector.scalar = belay::ToBits(b.scalar);
    const belay_operand flags = takesA.Operand();
    belay_where(&vector, &flags, belay::ToBits(a.scalar));
}

#define BELAY_INTERLEAVE(Name, undoes)                                                             \
    template <class T>                                                                             \
    void Name(belay::Local<T> first, belay::Local<T> second, belay::Local<T> a, belay::Local<T> b, \
              uint32_t count, BELAY_SITE)                                                          \
    {                                                                                              \
        const belay_operand rest = second.Operand();                                               \
        belay_interleave(&belay::Vector(site.As(#Name), count).Binary(first, a, b), &rest,         \
                         undoes);                                                                  \
    }
BELAY_INTERLEAVE(Interleave, false)
BELAY_INTERLEAVE(DeInterleave, true)
#undef BELAY_INTERLEAVE

} // namespace AscendC

#endif
