// Cast, and the conversions of half and bfloat16_t themselves.
#include <cmath>

#include "model.h"

constexpr unsigned NONE = 1, FIVE = 0b111110, ODD = 0b1000000;

struct Conversion {
    const char *name;
    Type to, from;
    unsigned modes;
    void (*call)(const Shape &shape, RoundMode mode);
};

template <class D, class S>
static void cast(const Shape &shape, RoundMode mode)
{
    if (shape.form == Shape::COUNT)
        return Cast(area<D>(DST), area<S>(A), mode, shape.count);
    shape.repeated([&](auto isSetMask, belay::Mask mask) {
        Cast<D, S, isSetMask>(area<D>(DST), area<S>(A), mode, mask, shape.repeats, shape.unary());
    });
}

#define CONVERSION(S, D, modes) {#S " to " #D, type_of<D>(), type_of<S>(), modes, cast<D, S>},
// clang-format off
static const Conversion conversions[] = {
    CONVERSION(int4b_t, half, NONE)
    CONVERSION(int8_t, half, NONE)
    CONVERSION(uint8_t, half, NONE)
    CONVERSION(half, float, NONE)
    CONVERSION(bfloat16_t, float, NONE)
    CONVERSION(int16_t, float, NONE)
    CONVERSION(int32_t, int16_t, NONE)
    CONVERSION(int32_t, int64_t, NONE)
    CONVERSION(int64_t, int32_t, NONE)
    CONVERSION(float, half, NONE | FIVE | ODD)
    CONVERSION(half, int4b_t, NONE | FIVE)
    CONVERSION(half, int8_t, NONE | FIVE)
    CONVERSION(half, uint8_t, NONE | FIVE)
    CONVERSION(int16_t, half, NONE | FIVE)
    CONVERSION(int32_t, float, NONE | FIVE)
    CONVERSION(half, int16_t, FIVE)
    CONVERSION(half, int32_t, FIVE)
    CONVERSION(bfloat16_t, int32_t, FIVE)
    CONVERSION(int64_t, float, FIVE)
    CONVERSION(float, int16_t, FIVE)
    CONVERSION(float, int32_t, FIVE)
    CONVERSION(float, int64_t, FIVE)
    CONVERSION(float, bfloat16_t, FIVE)
    CONVERSION(float, float, FIVE)
};
// clang-format on

static void check(const Conversion &conversion, const Shape &shape, RoundMode mode)
{
    const Type to = conversion.to, from = conversion.from;
    conversion.call(shape, mode);
    for_each_lane(position, shape)
    {
        Value value = value_at(A, from, shape.index(A, from, position));
        if (to.fraction && to.fraction == from.fraction)
            value = round_whole(value, mode);
        expect(to, shape.index(DST, to, position), encode(to, value, mode));
    }
    verify(conversion.name);
}

// Input `n` of 65,536. A narrow type has no more. For a wide one they are each value of the
// destination, or of bfloat16, nudged to either side of it or of the tie that follows it.
static uint64_t input(const Conversion &conversion, uint32_t n)
{
    const Type from = conversion.from;
    if (from.bits <= 16)
        return n % (1U << from.bits);
    const uint64_t nudge = uint64_t(random_between(0, 2)) - 1;
    if (!from.fraction) {
        const uint64_t tie = (random_bits() >> 39) << random_between(0, from.bits - 25);
        return (n % 2 ? tie : -tie) + nudge;
    }
    if (conversion.to.fraction != 10)
        return (n << 16) + (random_between(0, 1) << 15) + nudge;
    const Value here = decode(conversion.to, n), next = decode(conversion.to, n + 1);
    const Value tie = std::isinf(next) ? copysignl(65520, here) : (here + next) / 2;
    return encode(from, random_between(0, 2) ? tie : here) + nudge;
}

TEST_ROWS(cast, conversions)
{
    assert_ok(run(1, [&] {
        const int widest = row->to.bits > row->from.bits ? row->to.bits : row->from.bits;
        Shape batch{};
        batch.lanes = 1;
        batch.count = 512;
        for (uint32_t first = 0; first < 65536; first += batch.count) {
            randomize(DST, type_of<uint64_t>());
            for (uint32_t i = 0; i < batch.count; i++)
                put(A, row->from, i, input(*row, first + i));
            for (unsigned mode = 0; mode < 7; mode++)
                if (row->modes >> mode & 1)
                    check(*row, batch, RoundMode(mode));
        }
        for (int round = 0; round < 40; round++) {
            randomize(DST, row->to);
            randomize(A, row->from);
            check(*row, random_shape(widest), RoundMode(__builtin_ctz(row->modes)));
        }
    }));
}

KERNEL_TEST(int32_to_half_applies_the_scale)
{
    Duplicate(ub<int32_t>(0), 100001, 8);
    SetDeqScale(half(0.25));
    Cast(ub<half>(256), ub<int32_t>(0), RoundMode::CAST_FLOOR, 8);
    assert(ub<half>(256)(7) == 25008);
}

KERNEL_TEST(casts_work_in_place)
{
    auto wide = ub(0, 2048);
    auto narrow = wide.ReinterpretCast<half>();
    CreateVecIndex(wide, 0.0F, 2048);
    Cast(narrow, wide, RoundMode::CAST_NONE, 2048);
    DataCopy(narrow[2048], narrow, 2048);
    Cast(wide, narrow[2048], RoundMode::CAST_NONE, 2048);
    for (int i = 0; i < 2048; i++)
        assert(wide(i) == float(i));
}

TEST(a_cast_that_the_chip_lacks_is_refused)
{
    errs_on_purpose("kernel");
    assert_code(run(1, [] { Cast(ub<int8_t>(0), ub(256), RoundMode::CAST_RINT, 8); }), EXCEPTION);
    assert_contains(message(), "cannot convert float32 to int8");
    assert_code(run(1, [] { Cast(ub<int32_t>(0), ub(256), RoundMode::CAST_NONE, 8); }), EXCEPTION);
    assert_contains(message(), "with CAST_NONE on this chip; CAST_RINT would do");
}

template <class T>
static void check_scalar_conversions()
{
    constexpr Type type = type_of<T>();
    for (uint32_t bits = 0; bits < 65536; bits++) {
        const Value value = decode(type, bits), next = decode(type, bits + 1);
        const float widened = belay::FromBits<T>(bits);
        if (std::isnan(value)) {
            assert_true(std::isnan(widened) && std::isnan(float(T(widened))));
            continue;
        }
        assert_true(widened == value && T(widened).bits == bits);
        if (!std::isfinite(next))
            continue;
        const double tie = double(value + next) / 2;
        for (double near : {tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie)})
            assert_int_equal(T(near).bits, encode(type, near));
    }
}

TEST(half_and_bfloat16_convert_exactly_in_host_code)
{
    static_assert(sizeof(half) == 2 && std::is_trivial_v<half> && std::is_trivial_v<bfloat16_t>);
    static_assert(half(0.5) + half(3) == 3.5F && half(65520).bits == 0x7C00);
    check_scalar_conversions<half>();
    check_scalar_conversions<bfloat16_t>();
}
