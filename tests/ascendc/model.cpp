#include "model.h"

#include <cmath>
#include <cstring>

// Elements.

static int bias_of(Type type)
{
    return (1 << (type.bits - type.fraction - 2)) - 1;
}

static uint64_t low_bits(uint64_t bits, int count)
{
    return count == 64 ? bits : bits % (uint64_t{1} << count);
}

static uint64_t infinity_of(Type type)
{
    return uint64_t(2 * bias_of(type) + 1) << type.fraction;
}

Value decode(Type type, uint64_t bits)
{
    const bool negative = type.is_signed && bits >> (type.bits - 1) & 1;
    if (!type.fraction)
        return Value(low_bits(bits, type.bits)) - (negative ? ldexpl(1, type.bits) : 0);
    const uint64_t magnitude = low_bits(bits, type.bits - 1);
    const int exponent = int(magnitude >> type.fraction);
    const Value fraction = ldexpl(Value(low_bits(bits, type.fraction)), -type.fraction);
    const Value value = magnitude > infinity_of(type)    ? NAN
                        : magnitude == infinity_of(type) ? INFINITY
                        : exponent ? ldexpl(1 + fraction, exponent - bias_of(type))
                                   : ldexpl(fraction, 1 - bias_of(type));
    return negative ? -value : value;
}

Value round_whole(Value value, RoundMode mode)
{
    const Value below = floorl(value), above = ceill(value), rest = value - below;
    if (!std::isfinite(value) || below == above)
        return value;
    const bool below_is_even = fmodl(below, 2) == 0;
    switch (mode) {
    case RoundMode::CAST_FLOOR: return below;
    case RoundMode::CAST_CEIL: return above;
    case RoundMode::CAST_TRUNC: return value < 0 ? above : below;
    case RoundMode::CAST_ODD: return below_is_even ? above : below;
    case RoundMode::CAST_ROUND: return rest < 0.5 || (rest == 0.5 && value < 0) ? below : above;
    default: return rest < 0.5 || (rest == 0.5 && below_is_even) ? below : above;
    }
}

uint64_t encode(Type type, Value value, RoundMode mode)
{
    if (!type.fraction) {
        const Value limit = ldexpl(1, type.bits - type.is_signed);
        value = std::isnan(value) ? 0 : round_whole(value, mode);
        value = fminl(fmaxl(value, type.is_signed ? -limit : 0), limit - 1);
        return low_bits(value < 0 ? uint64_t(int64_t(value)) : uint64_t(value), type.bits);
    }
    const uint64_t sign = uint64_t{std::signbit(value)} << (type.bits - 1);
    if (!std::isfinite(value))
        return sign + infinity_of(type) + std::isnan(value);
    const int least = 1 - bias_of(type),
              exponent = value == 0 || ilogbl(value) < least ? least : ilogbl(value);
    const Value steps = fabsl(round_whole(ldexpl(value, type.fraction - exponent), mode));
    const uint64_t magnitude = (uint64_t(exponent - least) << type.fraction) + uint64_t(steps);
    return sign + (magnitude < infinity_of(type) ? magnitude : infinity_of(type));
}

Value round_to(Type type, Value value)
{
    return decode(type, encode(type, value));
}

// Randomness.

uint64_t random_bits()
{
    static uint64_t state = 0x42454C4159;
    uint64_t mixed = state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
}

uint32_t random_between(uint32_t low, uint32_t high)
{
    return low + uint32_t(random_bits() % (high - low + 1));
}

uint64_t random_element(Type type, bool specials)
{
    const uint64_t bits = low_bits(random_bits(), type.bits);
    if (!type.fraction)
        return bits;
    const uint64_t sign = bits >> (type.bits - 1) << (type.bits - 1);
    const uint64_t special[] = {0, 3, infinity_of(type),
                                infinity_of(type) | 1U << (type.fraction - 1)};
    if (specials && random_between(0, 31) == 0)
        return sign | special[random_between(0, 3)];
    const uint64_t exponent = bias_of(type) + random_between(0, 6) - 4;
    return sign | exponent << type.fraction | low_bits(bits, type.fraction);
}

// The copy of UB.

static uint8_t model[AREAS * AREA_BYTES];

static uint8_t *real_ub()
{
    return reinterpret_cast<__ubuf__ uint8_t *>(ub(0).GetPhyAddr());
}

static uint64_t load(const uint8_t *memory, Area which, Type type, size_t index)
{
    const size_t bit = index * type.bits;
    assert(bit / 8 < AREA_BYTES);
    uint64_t bits = 0;
    memcpy(&bits, memory + which * AREA_BYTES + bit / 8, (type.bits + 7) / 8);
    return low_bits(bits >> bit % 8, type.bits);
}

static void store(uint8_t *memory, Area which, Type type, size_t index, uint64_t bits)
{
    uint8_t *at = memory + which * AREA_BYTES + index * type.bits / 8;
    if (type.bits == 4)
        *at = uint8_t(index % 2 ? (*at & 15) | bits << 4 : (*at & 240) | bits);
    else
        memcpy(at, &bits, type.bits / 8);
}

void put(Area which, Type type, size_t index, uint64_t bits)
{
    store(model, which, type, index, bits);
    store(real_ub(), which, type, index, bits);
}

void randomize(Area which, Type type, bool specials)
{
    for (size_t i = 0; i < AREA_BYTES * 8 / type.bits; i++)
        store(model, which, type, i, random_element(type, specials));
    memcpy(real_ub(), model, sizeof model);
}

uint64_t bits_at(Area which, Type type, size_t index)
{
    return load(model, which, type, index);
}

Value value_at(Area which, Type type, size_t index)
{
    return decode(type, bits_at(which, type, index));
}

static bool is_close(Type type, uint64_t got, uint64_t wanted, unsigned ulps)
{
    const Value a = decode(type, got), b = decode(type, wanted);
    if (std::isnan(a) || std::isnan(b))
        return std::isnan(a) && std::isnan(b);
    return a == b || (got > wanted ? got - wanted : wanted - got) <= ulps;
}

void expect(Type type, size_t index, uint64_t bits, unsigned ulps, Area which)
{
    const uint64_t got = load(real_ub(), which, type, index);
    store(model, which, type, index, is_close(type, got, bits, ulps) ? got : bits);
}

void verify(const char *name)
{
    const uint8_t *real = real_ub();
    if (memcmp(real, model, sizeof model) == 0)
        return;
    size_t at = 0;
    while (real[at] == model[at])
        at++;
    const Area which = Area(at / AREA_BYTES);
    const size_t word = at % AREA_BYTES / 4;
    assert(false, "%s: word %u of area %d is %x, not %x", name, word, which,
           load(real, which, type_of<uint32_t>(), word), bits_at(which, type_of<uint32_t>(), word));
}

// Shapes.

BinaryRepeatParams Shape::binary() const
{
    return {block_stride[DST],  block_stride[A],  block_stride[B],
            repeat_stride[DST], repeat_stride[A], repeat_stride[B]};
}

UnaryRepeatParams Shape::unary() const
{
    return {uint16_t(block_stride[DST]), uint16_t(block_stride[A]), repeat_stride[DST],
            repeat_stride[A]};
}

bool Shape::enabled(int position) const
{
    const int lane = position % lanes;
    if (form == LENGTH)
        return uint32_t(lane) < count;
    return form == COUNT || form == COUNTER || (lane < 128 && mask[lane / 64] >> lane % 64 & 1);
}

size_t Shape::index(Area which, Type type, int position) const
{
    if (form == COUNT)
        return position;
    const int per_block = 256 / type.bits, lane = position % lanes;
    const int block =
        position / lanes * repeat_stride[which] + lane / per_block * block_stride[which];
    return block * per_block + lane % per_block;
}

Shape random_shape(int widest_bits, Shape::Form first, Shape::Form last)
{
    Shape shape{};
    shape.form = Shape::Form(random_between(first, last));
    shape.lanes = 2048 / widest_bits;
    shape.repeats = int(random_between(0, 6));
    shape.count = random_between(0, shape.form == Shape::LENGTH  ? shape.lanes + 8
                                    : shape.form == Shape::COUNT ? 20 * shape.lanes
                                                                 : 6 * shape.lanes);
    const uint32_t density = random_between(0, 3);
    for (uint64_t &word : shape.mask)
        word = density == 0 ? ~uint64_t{0}
                            : random_bits() & (density == 1 ? random_bits() << 20 : ~0ULL);
    const bool is_plain = random_between(0, 3) == 0;
    for (int which : {DST, A, B}) {
        shape.block_stride[which] = is_plain ? 1 : int(random_between(which == DST, 3));
        shape.repeat_stride[which] = is_plain ? 8
                                     : which != DST
                                         ? int(random_between(0, 20))
                                         : 8 * shape.block_stride[DST] + int(random_between(0, 3));
    }
    return shape;
}

// Integer results wrap, unlike those of a cast.
static uint64_t result_bits(Type type, Value value)
{
    if (type.fraction)
        return encode(type, value);
    const uint64_t magnitude = uint64_t(fmodl(fabsl(value), ldexpl(1, type.bits)));
    return low_bits(value < 0 ? -magnitude : magnitude, type.bits);
}

void check_operation(const Operation &operation)
{
    const Type dst = operation.dst, source = operation.source;
    const bool shifts = strstr(operation.name, "Shift");
    for (int round = 0; round < 40; round++) {
        randomize(DST, dst);
        if (round % 8 == 0) {
            randomize(A, source);
            randomize(B, source);
        }
        const Shape shape = random_shape(dst.bits, Shape::COUNT, operation.last_form);
        const uint64_t scalar = shifts ? random_between(0, dst.bits) : random_element(source);
        operation.call(shape, scalar);
        for_each_lane(position, shape)
        {
            const size_t at = shape.index(DST, dst, position);
            const Value a = value_at(A, source, shape.index(A, source, position));
            const Value b = operation.takes_scalar
                                ? decode(source, scalar)
                                : value_at(B, source, shape.index(B, source, position));
            expect(dst, at, result_bits(dst, operation.reference(a, b, value_at(DST, dst, at))),
                   operation.ulps);
        }
        verify(operation.name);
    }
}
