// Fills, moves, comparisons, selection, gathers and sorting against the model.
#include "model.h"

static bool bit_at(Area which, size_t index)
{
    return bits_at(which, type_of<uint8_t>(), index / 8) >> index % 8 & 1;
}

template <class T>
static void duplicate()
{
    const Type type = fresh<T>();
    const Shape shape = random_shape(type.bits);
    const uint64_t bits = random_element(type);
    if (shape.form == Shape::COUNT)
        Duplicate(area<T>(DST), belay::FromBits<T>(bits), shape.count);
    else
        shape.repeated([&](auto isSetMask, belay::Mask mask) {
            Duplicate<T, isSetMask>(area<T>(DST), belay::FromBits<T>(bits), mask, shape.repeats,
                                    shape.block_stride[DST], shape.repeat_stride[DST]);
        });
    for_each_lane(position, shape) expect(type, shape.index(DST, type, position), bits);
    verify("Duplicate");
}
PROPERTY(duplicate, duplicate<bfloat16_t>, duplicate<int32_t>)

template <class T>
static void masked_copy()
{
    const Type type = fresh<T>();
    const Shape shape = random_shape(type.bits, Shape::LENGTH, Shape::KEPT); // see corners.cpp
    shape.repeated([&](auto isSetMask, belay::Mask mask) {
        Copy<T, isSetMask>(area<T>(DST), area<T>(A), mask, shape.repeats,
                           CopyRepeatParams(shape.block_stride[DST], shape.block_stride[A],
                                            shape.repeat_stride[DST], shape.repeat_stride[A]));
    });
    for_each_lane(position, shape) expect(type, shape.index(DST, type, position),
                                          bits_at(A, type, shape.index(A, type, position)));
    verify("Copy");
}
PROPERTY(masked_copy, masked_copy<uint16_t>, masked_copy<float>)

template <class T>
static void create_index()
{
    const Type type = fresh<T>();
    const Shape shape = random_shape(type.bits, Shape::COUNT, Shape::BITS);
    const int first = int(random_between(0, 200)) - 100;
    if (shape.form == Shape::COUNT)
        CreateVecIndex(area<T>(DST), T(first), shape.count);
    else
        shape.repeated([&](auto, belay::Mask mask) {
            CreateVecIndex(area<T>(DST), T(first), mask, shape.repeats, shape.block_stride[DST],
                           shape.repeat_stride[DST]);
        });
    for_each_lane(position, shape)
        expect(type, shape.index(DST, type, position), encode(type, first + position));
    verify("CreateVecIndex");
}
PROPERTY(create_index, create_index<half>, create_index<float>, create_index<int16_t>,
         create_index<int32_t>)

template <class T>
static void broadcast()
{
    const Type type = fresh<T>();
    const Shape shape = random_shape(type.bits, Shape::LENGTH, Shape::LENGTH);
    Brcb(area<T>(DST), area<T>(A), shape.repeats,
         BrcbRepeatParams(shape.block_stride[DST], shape.repeat_stride[DST]));
    for (int position = 0; position < shape.end(); position++)
        expect(type, shape.index(DST, type, position),
               bits_at(A, type, position * 8 / shape.lanes));
    verify("Brcb");
}
PROPERTY(broadcast, broadcast<half>, broadcast<uint32_t>)

static bool holds(CMPMODE mode, Value a, Value b)
{
    const bool answers[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
    return answers[int(mode)];
}

template <class T>
static void compare()
{
    const Type type = fresh<T>();
    for (size_t i = 0; i < 600; i += 3)
        put(B, type, i, bits_at(A, type, i));
    const Shape shape = random_shape(type.bits, Shape::COUNT, Shape::BITS);
    const auto mode = type.fraction ? CMPMODE(random_between(0, 5)) : CMPMODE::EQ;
    const auto bits = area<uint8_t>(DST);
    const auto a = area<T>(A), b = area<T>(B);
    enum {
        TENSOR,
        WITH_SCALAR,
        REGISTER
    };
    const uint32_t kind =
        random_between(TENSOR, shape.form == Shape::COUNT ? WITH_SCALAR : REGISTER);
    if (shape.form == Shape::COUNT && shape.count * sizeof(T) % 256)
        errs_on_purpose("kernel"); // the last part of a repeat is not compared
    if (shape.form == Shape::COUNT && kind == TENSOR)
        Compare(bits, a, b, mode, shape.count);
    else if (shape.form == Shape::COUNT)
        Compares(bits, a, b(0), mode, shape.count);
    else
        shape.repeated([&](auto, belay::Mask mask) {
            if (kind == TENSOR)
                return Compare(bits, a, b, mode, mask, shape.repeats, shape.binary());
            if (kind == WITH_SCALAR)
                return CompareScalar(bits, a, b(0), mode, mask, shape.repeats, shape.unary());
            Compare(a, b, mode, mask, shape.binary());
            GetCmpMask(bits);
        });

    const int end = kind == REGISTER ? shape.lanes : shape.end() / shape.lanes * shape.lanes;
    for (int first = 0; first < (kind == REGISTER ? 128 : end); first += 8) {
        unsigned byte = 0;
        for (int at = first; at < first + 8 && at < end; at++)
            byte |= holds(mode, value_at(A, type, shape.index(A, type, at)),
                          value_at(B, type, kind == WITH_SCALAR ? 0 : shape.index(B, type, at)))
                    << at % 8;
        expect(type_of<uint8_t>(), first / 8, byte);
    }
    verify("Compare");
}
PROPERTY(compare, compare<half>, compare<float>, compare<int32_t>)

template <class T>
static void choose()
{
    const Type type = fresh<T>();
    const Shape shape = random_shape(type.bits);
    const auto mode = SELMODE(random_between(0, 2));
    const bool is_scalar = mode == SELMODE::VSEL_TENSOR_SCALAR_MODE;
    const auto call = [&](auto second) {
        if (shape.form == Shape::COUNT)
            return Select(area<T>(DST), area<uint8_t>(C), area<T>(A), second, mode, shape.count);
        shape.repeated([&](auto isSetMask, belay::Mask mask) {
            Select<T, uint16_t, isSetMask>(area<T>(DST), area<uint16_t>(C), area<T>(A), second,
                                           mode, mask, shape.repeats, shape.binary());
        });
    };
    is_scalar ? call(area<T>(B).GetValue(0)) : call(area<T>(B));
    for_each_lane(position, shape)
    {
        const bool first =
            bit_at(C, mode == SELMODE::VSEL_CMPMASK_SPR ? position % shape.lanes : position);
        expect(type, shape.index(DST, type, position),
               first ? bits_at(A, type, shape.index(A, type, position))
                     : bits_at(B, type, is_scalar ? 0 : shape.index(B, type, position)));
    }
    verify("Select");
}
PROPERTY(choose, choose<half>, choose<float>)

template <class T>
static void gather()
{
    const Type type = fresh<T>(), offsets = type_of<uint32_t>();
    Shape shape = random_shape(type.bits, Shape::COUNT, Shape::BITS);
    shape.block_stride[DST] = 1;
    shape.count %= 1500;
    const uint32_t base = random_between(0, 100);
    for (int i = 0; i < shape.end(); i++)
        put(C, offsets, i, random_between(0, 1000) * sizeof(T));
    if (shape.form == Shape::COUNT)
        Gather(area<T>(DST), area<T>(A), area<uint32_t>(C), base * sizeof(T), shape.count);
    else
        shape.repeated([&](auto, belay::Mask mask) {
            Gather(area<T>(DST), area<T>(A), area<uint32_t>(C), base * sizeof(T), mask,
                   shape.repeats, shape.repeat_stride[DST]);
        });
    for_each_lane(position, shape)
        expect(type, shape.index(DST, type, position),
               bits_at(A, type, base + bits_at(C, offsets, position) / sizeof(T)));
    verify("Gather");
}
PROPERTY(gather, gather<half>, gather<int32_t>)

template <class T>
static void gather_mask()
{
    const Type type = fresh<T>();
    Shape shape = random_shape(type.bits, Shape::LENGTH, Shape::LENGTH);
    const bool counter = random_between(0, 1);
    const uint32_t count = random_between(1, 2 * shape.lanes), pattern = random_between(0, 7);
    const GatherMaskParams params(shape.block_stride[A], shape.repeats, shape.repeat_stride[A],
                                  shape.repeat_stride[B]);
    uint64_t kept, expected = 0;
    if (pattern)
        GatherMask(area<T>(DST), area<T>(A), pattern, counter, count, params, kept);
    else
        GatherMask(area<T>(DST), area<T>(A), area<T>(C), counter, count, params, kept);
    shape.lanes = counter ? int(count) : shape.lanes;
    for (int position = 0; position < shape.end(); position++) {
        const uint32_t lane = position % shape.lanes, repeat = position / shape.lanes;
        if (pattern == 0   ? bit_at(C, repeat * params.src1RepeatStride * 256 + lane)
            : pattern <= 2 ? lane % 2 == pattern - 1
                           : pattern == 7 || lane % 4 == pattern - 3)
            expect(type, expected++, bits_at(A, type, shape.index(A, type, position)));
    }
    assert(kept == expected);
    verify("GatherMask");
}
PROPERTY(gather_mask, gather_mask<uint16_t>, gather_mask<uint32_t>)

template <class T>
static void sort()
{
    const Type type = fresh<T>(false);
    const uint32_t repeats = random_between(0, 5);
    put(A, type, 20, bits_at(A, type, 3));
    Sort32(area<T>(DST), area<T>(A), area<uint32_t>(C), repeats);
    for (uint32_t i = 0; i < repeats * 32; i++) {
        uint32_t rank = i / 32 * 32;
        for (uint32_t other = i / 32 * 32; other < i / 32 * 32 + 32; other++)
            rank += value_at(A, type, other) > value_at(A, type, i) ||
                    (value_at(A, type, other) == value_at(A, type, i) && other < i);
        expect(type_of<uint32_t>(), 2 * rank, bits_at(A, type, i));
        expect(type_of<uint32_t>(), 2 * rank + 1, bits_at(C, type_of<uint32_t>(), i));
    }
    verify("Sort32");
}
PROPERTY(sort, sort<half>, sort<float>)
