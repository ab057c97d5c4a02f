// A scalar model of the vector unit, which shares no code with the library. Values are long
// doubles, which hold every element exactly, and addresses follow the documented formula.
#pragma once

#include "support.h"

using Value = long double;

struct Type {
    int bits;
    int fraction; // 0 for an integer
    bool is_signed;
};

template <class T>
constexpr Type type_of()
{
    if (std::is_same_v<T, int4b_t>)
        return {4, 0, true};
    const int fraction = std::is_same_v<T, half>         ? 10
                         : std::is_same_v<T, bfloat16_t> ? 7
                         : std::is_same_v<T, float>      ? 23
                                                         : 0;
    return {8 * sizeof(T), fraction, !std::is_unsigned_v<T>};
}

Value decode(Type type, uint64_t bits);

// Reals overflow to infinity, and integers saturate.
uint64_t encode(Type type, Value value, RoundMode mode = RoundMode::CAST_RINT);
Value round_to(Type type, Value value);
Value round_whole(Value value, RoundMode mode);

// From a fixed seed.
uint64_t random_bits();
uint32_t random_between(uint32_t low, uint32_t high);

// Reals lie within 8 of zero, and with `specials` are now and then zero, tiny, infinite or NaN.
uint64_t random_element(Type type, bool specials = true);

// UB is treated as four areas. The model works on a copy, and `verify` compares every byte.
enum Area {
    DST,
    A,
    B,
    C,
    AREAS,
};
constexpr uint32_t AREA_BYTES = 6144;

template <class T>
LocalTensor<T> area(Area which)
{
    return ub<T>(which * AREA_BYTES, AREA_BYTES * 8 / type_of<T>().bits);
}

void randomize(Area which, Type type, bool specials = true);
void put(Area which, Type type, size_t index, uint64_t bits); // in UB and in the model
uint64_t bits_at(Area which, Type type, size_t index);
Value value_at(Area which, Type type, size_t index);

// The result must be within `ulps` of `bits`; any NaN stands for any other.
void expect(Type type, size_t index, uint64_t bits, unsigned ulps = 0, Area which = DST);
void verify(const char *name);

// Which lanes a call works on, in one of the forms that calls take.
struct Shape {
    enum Form {
        COUNT,
        LENGTH,
        BITS,
        KEPT,    // SetVectorMask, then isSetMask = false
        COUNTER, // the same, in counter mode
    } form;
    int lanes; // of a repeat
    uint32_t count;
    uint64_t mask[2];
    int repeats;
    int block_stride[3], repeat_stride[3]; // by area

    BinaryRepeatParams binary() const;
    UnaryRepeatParams unary() const;

    int end() const { return form == COUNT || form == COUNTER ? count : repeats * lanes; }
    bool enabled(int position) const;
    size_t index(Area which, Type type, int position) const;

    // Makes the call through `call(isSetMask, mask)`; not for the count form.
    template <class Call>
    void repeated(Call call) const
    {
        if (form == LENGTH)
            return call(std::true_type{}, belay::Mask(count));
        if (form == BITS)
            return call(std::true_type{}, belay::Mask(mask));
        if (form == COUNTER) {
            SetMaskCount();
            SetVectorMask<half, MaskMode::COUNTER>(count);
        } else {
            SetVectorMask<half>(mask[1], mask[0]);
        }
        call(std::false_type{}, belay::Mask(MASK_PLACEHOLDER));
        SetMaskNorm();
    }
};

// The destination's lanes never coincide; the sources' may.
Shape random_shape(int widest_bits, Shape::Form first = Shape::COUNT,
                   Shape::Form last = Shape::COUNTER);

#define for_each_lane(position, shape)                                                             \
    for (int position = 0; position < (shape).end(); position++)                                   \
        if ((shape).enabled(position))

// Runs each of the functions many times.
#define PROPERTY(check, ...)                                                                       \
    KERNEL_TEST(check)                                                                             \
    {                                                                                              \
        for (int round = 0; round < 100; round++)                                                  \
            for (void (*each)() : {__VA_ARGS__})                                                   \
                each();                                                                            \
    }

// Fills all of UB at random.
template <class T>
Type fresh(bool specials = true)
{
    for (Area which : {DST, A, B})
        randomize(which, type_of<T>(), specials);
    randomize(C, type_of<uint64_t>());
    return type_of<T>();
}

// One element-wise operation on one pair of types.
struct Operation {
    const char *name;
    Type dst, source;
    bool takes_scalar;
    unsigned ulps;
    Value (*reference)(Value a, Value b, Value dst);
    void (*call)(const Shape &shape, uint64_t scalar);
    Shape::Form last_form = Shape::COUNTER;
};

void check_operation(const Operation &operation);

#define REFERENCE(expression)                                                                      \
    []([[maybe_unused]] Value a, [[maybe_unused]] Value b, [[maybe_unused]] Value dst) -> Value {  \
        return expression;                                                                         \
    }

// `TYPES` are the explicit template arguments, and the rest are the operands after `dst`.
#define OPERATION(Name, D, S, TYPES, takes_scalar, strides, ulps, expression, ...)                 \
    Operation{#Name " " #D,                                                                        \
              type_of<D>(),                                                                        \
              type_of<S>(),                                                                        \
              takes_scalar,                                                                        \
              ulps,                                                                                \
              REFERENCE(expression),                                                               \
              [](const Shape &shape, [[maybe_unused]] uint64_t scalar) {                           \
                  if (shape.form == Shape::COUNT)                                                  \
                      return Name(area<D>(DST), __VA_ARGS__, shape.count);                         \
                  shape.repeated([&](auto isSetMask, belay::Mask mask) {                           \
                      Name<UNWRAP TYPES, isSetMask>(area<D>(DST), __VA_ARGS__, mask,               \
                                                    shape.repeats, shape.strides());               \
                  });                                                                              \
              }},
#define UNWRAP(...) __VA_ARGS__

#define UNARY(T, Name, ulps, expression)                                                           \
    OPERATION(Name, T, T, (T), false, unary, ulps, expression, area<T>(A))
#define BINARY(T, Name, ulps, expression)                                                          \
    OPERATION(Name, T, T, (T), false, binary, ulps, expression, area<T>(A), area<T>(B))
#define SCALAR(T, Name, ulps, expression)                                                          \
    OPERATION(Name, T, T, (T), true, unary, ulps, expression, area<T>(A),                          \
              belay::FromBits<T>(scalar))
