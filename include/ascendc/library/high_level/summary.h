// High-level calls that run along the rows or the columns of a matrix, and those that mask one.
#pragma once

#include "forms.h"

namespace belay
{

template <class T>
void Summarize(const belay_call *call, Local<T> dst, Local<T> src, belay_matrix shape,
               belay_summary summary, bool eachRow)
{
    const Vector vector = Between(call, dst, src);
    belay_summarize(&vector, &shape, summary, eachRow);
}

template <class T, class U, class Shape>
void KeepMasked(const belay_call *call, Local<T> dst, Local<T> src, Local<U> mask,
                const Shape &shape, bool keepsAtZero, float factor, T otherwise)
{
    BELAY_REQUIRE_REAL(T);
    Vector vector = Vector(call, 0).Binary(dst, src, mask);
    vector.scalar = ToBits(otherwise);
    const belay_matrix matrix{shape.firstAxis, shape.srcLastAxis, shape.maskLastAxis};
    belay_keep_masked(&vector, &matrix, keepsAtZero, factor);
}

} // namespace belay

namespace AscendC
{

namespace Pattern::Reduce
{
struct AR : std::true_type {
};
struct RA : std::false_type {
};
} // namespace Pattern::Reduce

#define BELAY_SUMMARY(Name, summary, ...)                                                          \
    BELAY_FORMS(                                                                                   \
        Name, (class T, class Axes, bool isReuseSource = false),                                   \
        (belay::Local<T> dst, belay::Local<T> src),                                                \
        (const uint32_t shape[], bool isPadded, BELAY_SITE),                                       \
        BELAY_REQUIRE_TYPE(#Name, T, (belay::types::of<__VA_ARGS__>));                             \
        const uint32_t pitch = isPadded ? belay::PaddedToBlocks<T>(shape[1]) : shape[1];           \
        belay::Summarize(call, dst, src, {shape[0], shape[1], pitch}, summary, Axes::value);)
BELAY_SUMMARY(ReduceSum, BELAY_SUMMARY_SUM, float)
BELAY_SUMMARY(ReduceMean, BELAY_SUMMARY_MEAN, float)
BELAY_SUMMARY(ReduceProd, BELAY_SUMMARY_PRODUCT, float)
BELAY_SUMMARY(ReduceMax, BELAY_SUMMARY_MAX, half, float)
BELAY_SUMMARY(ReduceMin, BELAY_SUMMARY_MIN, half, float)
BELAY_SUMMARY(ReduceAny, BELAY_SUMMARY_ANY, uint8_t, float)
BELAY_SUMMARY(ReduceAll, BELAY_SUMMARY_ALL, uint8_t, float)
#undef BELAY_SUMMARY

struct SumParams {
    uint32_t outter = 1, inner = 0, n = 0;
};

struct MeanParams {
    uint32_t outter = 1, inner = 0, n = 0;
};

BELAY_FORMS(Sum,
            (class T, int32_t reduceDim = -1, bool isReuseSource = false,
             bool isBasicBlock = false),
            (belay::Local<T> dst, belay::Local<T> src), (const SumParams &shape, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                belay::Summarize(call, dst, src, {shape.outter, shape.n, shape.inner},
                                 BELAY_SUMMARY_SUM, true);
            })

BELAY_FORMS(Mean,
            (class T, class Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
             int32_t reduceDim = -1),
            (belay::Local<T> dst, belay::Local<T> src), (const MeanParams &shape, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                belay::Summarize(call, dst, src, {shape.outter, shape.n, shape.inner},
                                 BELAY_SUMMARY_MEAN, true);
            })

enum class CumSumAlgorithm {
    CUMSUM_ALGORITHM_LINEBYLINE,
    CUMSUM_ALGORITHM_SKLANSKY,
};

struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

BELAY_FORMS(CumSum, (class T, const CumSumConfig &config = defaultCumSumConfig),
            (belay::Local<T> dst, belay::Local<T> lastRow, belay::Local<T> src),
            (const CumSumInfo &info, BELAY_SITE), {
                BELAY_REQUIRE_REAL(T);
                belay::Vector vector = belay::Between(call, dst, src);
                if (config.outputLastRow)
                    vector.b = lastRow.Operand();
                const belay_matrix shape{info.outter, info.inner, info.inner};
                belay_running_sum(&vector, &shape, config.isLastAxis);
            })

#define BELAY_PROGRESSION(Name)                                                                    \
    template <class T>                                                                             \
    void Name(belay::Local<T> dst, belay::Scalar<T> first, belay::Scalar<T> step, int32_t count,   \
              BELAY_SITE)                                                                          \
    {                                                                                              \
        BELAY_REQUIRE_TYPE(#Name, T, belay::types::numbers);                                       \
        belay::Vector vector(site.As(#Name), count);                                               \
        vector.dst = dst.Operand();                                                                \
        belay_progression(&vector.WithScalar(first), belay::ToBits(step));                         \
    }
BELAY_PROGRESSION(Arange)
BELAY_PROGRESSION(ArithProgression)
#undef BELAY_PROGRESSION

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

struct DropOutShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

// The first of the two sources is taken where the mask is 0.
#define BELAY_SELECT_BY_BYTES(Name, keepsAtZero, ...)                                              \
    BELAY_FORM(Name, (class T, class U, bool isReuseMask = true),                                  \
               (belay::Local<T> dst, __VA_ARGS__, belay::Local<U> mask, belay::Local<uint8_t>,     \
                const SelectWithBytesMaskShapeInfo &shape, BELAY_SITE),                            \
               belay::KeepMasked(call, dst, src, mask, shape, keepsAtZero, 1, scalar);)
BELAY_SELECT_BY_BYTES(Select, true, belay::Local<T> src, belay::Scalar<T> scalar)
BELAY_SELECT_BY_BYTES(Select, false, belay::Scalar<T> scalar, belay::Local<T> src)
BELAY_SELECT_BY_BYTES(SelectWithBytesMask, true, belay::Local<T> src, belay::Scalar<T> scalar)
BELAY_SELECT_BY_BYTES(SelectWithBytesMask, false, belay::Scalar<T> scalar, belay::Local<T> src)
#undef BELAY_SELECT_BY_BYTES

BELAY_FORMS(DropOut, (class T, bool isInitBitMode = false, uint32_t mode = 0),
            (belay::Local<T> dst, belay::Local<T> src, belay::Local<uint8_t> mask),
            (float keepProbability, const DropOutShapeInfo &shape, BELAY_SITE),
            belay::KeepMasked(call, dst, src, mask, shape, false, 1 / keepProbability, T(0));)

} // namespace AscendC
