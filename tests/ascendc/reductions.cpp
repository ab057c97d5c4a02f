// Every reduction against the model, bit for bit: the order of a sum is part of its definition.
#include <cmath>

#include "model.h"

struct Result {
    bool exists;
    Value value;
    int position;
};

static Result join(Type type, ReduceType kind, Result a, Result b)
{
    if (!a.exists || !b.exists)
        return a.exists ? a : b;
    if (kind == ReduceType::SUM)
        return {true, round_to(type, a.value + b.value), 0};
    const bool better = kind == ReduceType::MAX ? b.value > a.value : b.value < a.value;
    return better || (std::isnan(b.value) && !std::isnan(a.value)) ? b : a;
}

// `count` is a power of two.
static Result tree(Type type, ReduceType kind, const Shape &shape, int first, int count)
{
    if (count > 1)
        return join(type, kind, tree(type, kind, shape, first, count / 2),
                    tree(type, kind, shape, first + count / 2, count / 2));
    if (first >= shape.end() || !shape.enabled(first))
        return {};
    return {true, value_at(A, type, shape.index(A, type, first)), first};
}

template <class T>
static void reduce_all()
{
    const Type type = fresh<T>(random_between(0, 3) == 0);
    Shape shape = random_shape(type.bits, Shape::COUNT, Shape::BITS);
    shape.block_stride[A] = 1;
    const auto kind = ReduceType(random_between(0, 2));
    const bool index = kind != ReduceType::SUM && random_between(0, 1);
    const uint32_t at = 2 * random_between(0, 20);
    const auto call = [&](auto... lanes) {
        const auto dst = area<T>(DST)[at], src = area<T>(A), spare = area<T>(B);
        if (kind == ReduceType::SUM)
            ReduceSum(dst, src, spare, lanes...);
        else if (kind == ReduceType::MAX)
            ReduceMax(dst, src, spare, lanes..., index);
        else
            ReduceMin(dst, src, spare, lanes..., index);
    };
    Result result{};
    if (shape.form == Shape::COUNT) {
        call(shape.count);
        for (int first = 0; first < shape.end(); first += shape.lanes)
            result = join(type, kind, result, tree(type, kind, shape, first, shape.lanes));
        if (kind == ReduceType::SUM && std::isfinite(result.value) && result.exists)
            assert(float(GetAccVal<T>()) == result.value);
    } else {
        shape.repeated(
            [&](auto, belay::Mask mask) { call(mask, shape.repeats, shape.repeat_stride[A]); });
        result = tree(type, kind, shape, 0, 8 * shape.lanes);
    }
    if (result.exists)
        expect(type, at, encode(type, result.value));
    if (result.exists && index)
        expect({type.bits, 0, false}, at + 1, result.position);
    verify("a whole reduction");
}
PROPERTY(reduce_all, reduce_all<half>, reduce_all<float>)

template <class T, ReduceType kind>
static void reduce_repeats()
{
    const Type type = fresh<T>(random_between(0, 3) == 0), integer{type.bits, 0, false};
    const Shape shape = random_shape(type.bits, Shape::LENGTH);
    const auto order = ReduceOrder(kind == ReduceType::SUM ? 2 : random_between(0, 3));
    const int stride = int(random_between(1, 3));
    shape.repeated([&](auto isSetMask, belay::Mask mask) {
        const auto current = ReduceRepeat<kind, T, T, isSetMask>;
        const auto older = kind == ReduceType::SUM   ? WholeReduceSum<T, isSetMask>
                           : kind == ReduceType::MAX ? WholeReduceMax<T, isSetMask>
                                                     : WholeReduceMin<T, isSetMask>;
        (stride % 2 ? current : older)(area<T>(DST), area<T>(A), mask, shape.repeats, stride,
                                       shape.block_stride[A], shape.repeat_stride[A], order,
                                       belay::Site::Here());
    });
    for (int first = 0; first < shape.end(); first += shape.lanes) {
        const Result result = tree(type, kind, shape, first, shape.lanes);
        const int at = first / shape.lanes * stride, lane = result.position - first;
        const bool value_first = order == ReduceOrder::ORDER_VALUE_INDEX;
        if (!result.exists)
            continue;
        if (order == ReduceOrder::ORDER_ONLY_VALUE) {
            expect(type, at, encode(type, result.value));
        } else if (order == ReduceOrder::ORDER_ONLY_INDEX) {
            expect(type_of<uint32_t>(), at, lane);
        } else {
            expect(type, 2 * at + !value_first, encode(type, result.value));
            expect(integer, 2 * at + value_first, lane);
        }
    }
    verify("ReduceRepeat");
}
#define EACH_KIND(check, T)                                                                        \
    check<T, ReduceType::SUM>, check<T, ReduceType::MAX>, check<T, ReduceType::MIN>
PROPERTY(reduce_repeats, EACH_KIND(reduce_repeats, half), EACH_KIND(reduce_repeats, float))

template <class T, ReduceType kind>
static void reduce_groups()
{
    const Type type = fresh<T>(random_between(0, 3) == 0);
    const Shape shape = random_shape(type.bits, Shape::LENGTH);
    const bool pairs = kind == ReduceType::SUM && random_between(0, 1);
    const int stride = int(random_between(1, 3)), group = pairs ? 2 : shape.lanes / 8;
    shape.repeated([&](auto isSetMask, belay::Mask mask) {
        const auto current =
            pairs ? ReducePairElem<kind, T, T, isSetMask> : ReduceDataBlock<kind, T, T, isSetMask>;
        const auto older = pairs                     ? PairReduceSum<T, isSetMask>
                           : kind == ReduceType::SUM ? BlockReduceSum<T, isSetMask>
                           : kind == ReduceType::MAX ? BlockReduceMax<T, isSetMask>
                                                     : BlockReduceMin<T, isSetMask>;
        const auto call = [&](auto function, auto... lanes) {
            function(area<T>(DST), area<T>(A), lanes..., stride, shape.block_stride[A],
                     shape.repeat_stride[A], belay::Site::Here());
        };
        stride % 2 ? call(current, mask, shape.repeats) : call(older, shape.repeats, mask);
    });
    for (int first = 0; first < shape.end(); first += group) {
        const Result result = tree(type, kind, shape, first, group);
        const int at = (first / shape.lanes * stride * shape.lanes + first % shape.lanes) / group;
        if (result.exists)
            expect(type, at, encode(type, result.value));
    }
    verify(pairs ? "ReducePairElem" : "ReduceDataBlock");
}
PROPERTY(reduce_groups, EACH_KIND(reduce_groups, half), EACH_KIND(reduce_groups, float))

KERNEL_TEST(a_whole_reduction_takes_more_than_255_repeats)
{
    auto x = ub(256, 300 * 64);
    Duplicate(x, 1.0F, 300 * 64);
    ReduceSum(ub(0), x, x, 64, 300, 8);
    assert(ub(0)(0) == 300 * 64);
}
