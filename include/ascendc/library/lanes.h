// Masks, repeats and strides: which elements a vector instruction works on.
#pragma once

#include "tensor.h"

namespace AscendC
{

inline constexpr uint64_t MASK_PLACEHOLDER = 0;

enum class MaskMode : uint8_t {
    NORMAL,
    COUNTER,
};

// The constructors take wide values so that the checker can see one that does not fit.
#define BELAY_STRIDE8(value, Struct) belay::Wrap8(value, "a stride", site.As(#Struct))

struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    constexpr BinaryRepeatParams(int64_t dstBlk, int64_t src0Blk, int64_t src1Blk, int64_t dstRep,
                                 int64_t src0Rep, int64_t src1Rep, BELAY_SITE)
        : dstBlkStride(BELAY_STRIDE8(dstBlk, BinaryRepeatParams)),
          src0BlkStride(BELAY_STRIDE8(src0Blk, BinaryRepeatParams)),
          src1BlkStride(BELAY_STRIDE8(src1Blk, BinaryRepeatParams)),
          dstRepStride(BELAY_STRIDE8(dstRep, BinaryRepeatParams)),
          src0RepStride(BELAY_STRIDE8(src0Rep, BinaryRepeatParams)),
          src1RepStride(BELAY_STRIDE8(src1Rep, BinaryRepeatParams))
    {
    }

    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    constexpr UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, int64_t dstRep, int64_t srcRep,
                                BELAY_SITE)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk),
          dstRepStride(BELAY_STRIDE8(dstRep, UnaryRepeatParams)),
          srcRepStride(BELAY_STRIDE8(srcRep, UnaryRepeatParams))
    {
    }

    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};

#undef BELAY_STRIDE8

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, BELAY_SITE)
{
    belay_set_mode(site.As("SetVectorMask"), BELAY_MODE_MASK_BITS, low, high);
}

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, BELAY_SITE)
{
    belay_set_mode(site.As("SetVectorMask"),
                   mode == MaskMode::NORMAL ? BELAY_MODE_MASK_LENGTH : BELAY_MODE_MASK_BITS,
                   static_cast<uint64_t>(length), 0);
}

inline void ResetMask(BELAY_SITE)
{
    belay_set_mode(site.As("ResetMask"), BELAY_MODE_MASK_LENGTH, UINT32_MAX, 0);
}

inline void SetMaskCount(BELAY_SITE)
{
    belay_set_mode(site.As("SetMaskCount"), BELAY_MODE_COUNTER, 1, 0);
}

inline void SetMaskNorm(BELAY_SITE)
{
    belay_set_mode(site.As("SetMaskNorm"), BELAY_MODE_COUNTER, 0, 0);
}

} // namespace AscendC

namespace belay
{

// A number of lanes or an array of bits, so that one overload serves both repeat forms.
class Mask
{
public:
    template <class N, std::enable_if_t<std::is_convertible_v<N, uint64_t>, int> = 0>
    Mask(N length) : form(BELAY_LANES_LENGTH), count(static_cast<uint64_t>(length))
    {
    }

    Mask(const uint64_t *bits) : form(BELAY_LANES_BITS), array(bits) {}

    // Kernels pass a one-word array when the elements have four bytes.
    belay_lanes Lanes(bool isSetMask, uint32_t elementBits, int32_t repeats) const
    {
        if (!isSetMask)
            return {BELAY_LANES_KEPT, repeats, {0, 0}};
        if (array)
            return {form, repeats, {array[0], elementBits < 32 ? array[1] : 0}};
        return {form, repeats, {count, 0}};
    }

private:
    belay_lane_form form;
    uint64_t count = 0;
    const uint64_t *array = nullptr;
};

// Builds one vector instruction.
struct Vector : belay_vector {
    // The count form.
    Vector(const belay_call *from, int64_t count, bool isSetMask = true) : belay_vector{}
    {
        call = *from;
        lanes.form = isSetMask ? BELAY_LANES_COUNT : BELAY_LANES_COUNT_OR_KEPT;
        lanes.mask[0] = static_cast<uint64_t>(count);
    }

    // The repeat forms.
    Vector(const belay_call *from, const Mask &mask, bool isSetMask, uint32_t elementBits,
           int64_t repeats)
        : belay_vector{}
    {
        call = *from;
        lanes = mask.Lanes(isSetMask, elementBits, Wrap8(repeats, "repeat", from));
    }

    template <class D, class A>
    Vector &Unary(Local<D> to, Local<A> from, const AscendC::UnaryRepeatParams &strides = {})
    {
        dst = to.Operand(strides.dstBlkStride, strides.dstRepStride);
        a = from.Operand(strides.srcBlkStride, strides.srcRepStride);
        return *this;
    }

    template <class D, class A, class B>
    Vector &Binary(Local<D> to, Local<A> first, Local<B> second,
                   const AscendC::BinaryRepeatParams &strides = {})
    {
        dst = to.Operand(strides.dstBlkStride, strides.dstRepStride);
        a = first.Operand(strides.src0BlkStride, strides.src0RepStride);
        b = second.Operand(strides.src1BlkStride, strides.src1RepStride);
        return *this;
    }

    template <class T>
    Vector &WithScalar(const T &value)
    {
        b = {nullptr, 0, bitsOf<T>, TypeOf<T>(), false, 0, 0};
        b_is_scalar = true;
        scalar = ToBits(value);
        return *this;
    }

    void Run(belay_operation operation) const { belay_elementwise(this, operation); }
};

// The parameters that follow the operands in every repeat form.
#define BELAY_REPEATS belay::Mask mask, int64_t repeat
#define BELAY_REPEATED(name, T)                                                                    \
    belay::Vector(site.As(name), mask, isSetMask, belay::bitsOf<T>, repeat)

} // namespace belay
