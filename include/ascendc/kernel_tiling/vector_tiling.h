// The tilings of the high-level vector calls, which host code fills in and a kernel passes on.
// Programs hard-code their sizes, so each is padded to the vendor's.
#pragma once

#include <cstdint>

// clang-format off
#define BELAY_SOFTMAX_FIELDS(X) X(uint32_t, srcM) X(uint32_t, srcK) X(uint32_t, srcSize)
#define BELAY_NORM_FIELDS(X)                                                                       \
    X(uint32_t, bLength) X(uint32_t, sLength) X(uint32_t, hLength) X(uint32_t, originalHLength)
#define BELAY_RMS_NORM_FIELDS(X)                                                                   \
    BELAY_NORM_FIELDS(X) X(float, reciprocalOfHLength) X(uint32_t, mainBshLength)                  \
    X(uint32_t, mainBsLength) X(uint32_t, mainBsLengthAlign) X(uint32_t, loopRound)                \
    X(uint32_t, inputTailPos) X(uint32_t, tailBshLength) X(uint32_t, tailBsLength)
#define BELAY_SEPARATE_NORM_FIELDS(X) X(uint32_t, aLength) X(uint32_t, rLength)
#define BELAY_NORM_GRADIENT_FIELDS(X) X(uint32_t, stackBufferSize) BELAY_NORM_FIELDS(X)
#define BELAY_TOP_K_FIELDS(X) X(int32_t, tmpLocalSize)
#define BELAY_UNPAD_FIELDS(X) X(uint32_t, srcHeight) X(uint32_t, srcWidth)
#define BELAY_PAD_FIELDS(X) BELAY_UNPAD_FIELDS(X) X(uint32_t, srcOriWidth)
#define BELAY_TRANSPOSE_FIELDS(X)                                                                  \
    X(uint32_t, param0) X(uint32_t, param1) X(uint32_t, param2) X(uint32_t, param3)                \
    X(uint32_t, param4) X(uint32_t, param5) X(uint32_t, param6) X(uint32_t, param7)                \
    X(uint32_t, param8) X(uint32_t, param9) X(uint32_t, param10) X(uint32_t, param11)              \
    X(uint32_t, param12) X(uint32_t, param13) X(uint32_t, param14) X(uint32_t, param15)            \
    X(uint32_t, param16) X(uint32_t, param17)

// The name, the fields, and how many words of padding follow them.
#define BELAY_VECTOR_TILINGS(X)                                                                    \
    X(SoftMaxTiling, BELAY_SOFTMAX_FIELDS, 13)                                                     \
    X(LogSoftMaxTiling, BELAY_SOFTMAX_FIELDS, 13)                                                  \
    X(RmsNormTiling, BELAY_RMS_NORM_FIELDS, 0)                                                     \
    X(LayerNormTiling, BELAY_NORM_FIELDS, 22)                                                      \
    X(LayerNormSeparateTiling, BELAY_SEPARATE_NORM_FIELDS, 24)                                     \
    X(LayerNormGradTiling, BELAY_NORM_GRADIENT_FIELDS, 25)                                         \
    X(LayerNormGradBetaTiling, BELAY_NORM_GRADIENT_FIELDS, 15)                                     \
    X(DeepNormTiling, BELAY_NORM_FIELDS, 22)                                                       \
    X(TopkTiling, BELAY_TOP_K_FIELDS, 27)                                                          \
    X(PadTiling, BELAY_PAD_FIELDS, 23)                                                             \
    X(UnPadTiling, BELAY_UNPAD_FIELDS, 6)                                                          \
    X(ConfusionTransposeTiling, BELAY_TRANSPOSE_FIELDS, 0)
// clang-format on

#define BELAY_TILING_FIELD(Type, name) Type name = 0;
#define BELAY_TILING(Name, FIELDS, padding)                                                        \
    namespace AscendC::tiling                                                                      \
    {                                                                                              \
    struct Name {                                                                                  \
        FIELDS(BELAY_TILING_FIELD)                                                                 \
        __extension__ uint32_t unused[padding] = {};                                               \
    };                                                                                             \
    }                                                                                              \
    using AscendC::tiling::Name;
BELAY_VECTOR_TILINGS(BELAY_TILING)
#undef BELAY_TILING
#undef BELAY_TILING_FIELD

namespace AscendC
{

enum class TopKMode {
    TOPK_NORMAL,
    TOPK_NSMALL,
};

enum class ReducePattern : uint32_t {
    AR,
    RA,
};

} // namespace AscendC
