// What only Ascend 950 has. This program is also built as .asc files are, with prefixed output.
#include <cmath>
#include <cstdlib>

#include "arrays.h"
#include "model.h"

__attribute__((constructor)) static void choose_chip()
{
    setenv("BELAY_CHIP", "Ascend950PR_9599", 1);
}

// clang-format off
static const Operation operations[] = {
    BINARY(bfloat16_t, Add, 0, a + b)
    BINARY(bfloat16_t, Div, 0, a / b)
    BINARY(int8_t, Mul, 0, a * b)
    BINARY(uint8_t, Max, 0, fmaxl(a, b))
    BINARY(uint32_t, Sub, 0, a - b)
    BINARY(int64_t, Add, 0, a + b)
    BINARY(uint64_t, Min, 0, fminl(a, b))
    BINARY(int32_t, And, 0, int64_t(a) & int64_t(b))
    SCALAR(int64_t, ShiftRight, 0, floorl(ldexpl(a, -int(b))))
    UNARY(int16_t, Abs, 0, fabsl(a))
};
// clang-format on

TEST_ROWS(arithmetic_takes_more_types, operations)
{
    assert_ok(run(1, [&] { check_operation(*row); }));
}

template <class T>
static void scatter()
{
    const Type type = fresh<T>(), offsets = type_of<uint32_t>();
    const uint32_t count = random_between(0, 700), base = random_between(0, 100);
    for (uint32_t i = 0; i < count; i++)
        put(C, offsets, i, i * 37 % 1009 * sizeof(T));
    Scatter(area<T>(DST), area<T>(A), area<uint32_t>(C), base * sizeof(T), count);
    for (uint32_t i = 0; i < count; i++)
        expect(type, base + i * 37 % 1009, bits_at(A, type, i));
    verify("Scatter");
}
PROPERTY(scatter, scatter<half>, scatter<int32_t>)

TEST(scalar_atomics_return_the_old_value)
{
    int32_t *words = device_tensor<int32_t>(5).GetPhyAddr();
    static bool drawn[300];
    assert_ok(run(300, [&] {
        drawn[AtomicAdd(words, 1)] = true;
        AtomicMax(words + 1, int32_t(block_idx));
        AtomicMin(words + 2, int32_t(-block_idx));
        if (AtomicCas(words + 3, 0, 7) == 0)
            assert(AtomicExch(words + 4, 9) == 0);
    }));
    for (bool was_drawn : drawn)
        assert_true(was_drawn);
    for (int32_t expected : {300, 299, -299, 7, 9})
        assert_int_equal(fetch(words++), expected);
}

TEST(output_is_prefixed_and_mutexes_order_units_for_the_checker)
{
    const outcome result = run_in_child(
        [](const void *) {
            setenv("BELAY_CHECK", "1", 1);
            auto input = device_tensor<float>(64);
            assert_ok(run(2, [&] {
                const MutexID id = AllocMutexID();
                Mutex::Lock<PIPE_MTE2>(id);
                DataCopy(ub(0), input, 64);
                Mutex::Unlock<PIPE_MTE2>(id);
                Mutex::Lock<PIPE_V>(id);
                Abs(ub(0), ub(0), 64);
                Mutex::Unlock<PIPE_V>(id);
                ReleaseMutexID(id);
                printf("%u\n", GetUBSizeInBytes());
            }));
        },
        nullptr);
    assert_contains(result.output, "[AIV Block 1/2] 253952\n");
    assert_int_equal(result.status, 0);
}

KERNEL_TEST(bitwise_calls_and_scalars_on_the_right)
{
    Arrays arrays;
    const auto a = arrays.random<int32_t>(77, -999, 999), b = arrays.random<int32_t>(77, -999, 999);
    const auto out = arrays.blank<int32_t>(77), rest = arrays.blank<int32_t>(77);
#define CHECK(call, formula)                                                                       \
    call;                                                                                          \
    EACH(i, 77)                                                                                    \
    {                                                                                              \
        [[maybe_unused]] const int32_t x = a.GetValue(i), y = b.GetValue(i);                       \
        expect(out, i, formula);                                                                   \
    }
    CHECK(BitwiseAnd(out, a, b, 77), x & y)
    CHECK(BitwiseOr(out, a, b, 77), x | y)
    CHECK(BitwiseXor(out, a, b, 77), x ^ y)
    CHECK(BitwiseNot(out, a, 77), ~x)
    CHECK(Neg(out, a, 77), -x)
    CHECK(Ands(out, a, 12, 77), x & 12)
    CHECK(Ors(out, a, 12, 77), x | 12)
    CHECK(Subs(out, a, 12, 77), x - 12)
    CHECK(Clamp(out, a, -5, b, 77), min(max(x, -5), y))
    CHECK(Interleave(out, rest, a, b, 77), at(i % 2 ? b : a, i / 2))
    CHECK(DeInterleave(out, rest, out, rest, 77), x)
    EACH(i, 77) expect(rest, i, at(b, i));
#undef CHECK
}

KERNEL_TEST(truth_values_and_reals)
{
    Arrays arrays;
    const auto a = arrays.random(40), b = arrays.random(40), c = arrays.random(40),
               out = arrays.blank(40);
    Fma(out, a, b, c, 40);
    EACH(i, 40) expect(out, i, at(a, i) * at(b, i) + at(c, i));
    Divs(out, a, 3, 40);
    EACH(i, 40) expect(out, i, at(a, i) / 3);
    Rint(b, b, 40);
    Rint(a, a, 40);
    a.SetValue(3, NAN);
    a.SetValue(5, -INFINITY);
    const auto flags = arrays.blank<bool>(40);
#define CHECK(call, formula)                                                                       \
    call;                                                                                          \
    EACH(i, 40)                                                                                    \
    {                                                                                              \
        [[maybe_unused]] const double x = at(a, i), y = at(b, i);                                  \
        expect(flags, i, formula);                                                                 \
    }
    CHECK(LogicalAnd(flags, a, b, 40), x != 0 && y != 0)
    CHECK(LogicalOr(flags, a, b, 40), x != 0 || y != 0)
    CHECK(LogicalXor(flags, a, b, 40), (x == 0) != (y == 0))
    CHECK(LogicalNot(flags, a, 40), x == 0)
    CHECK(IsNan(flags, a, 40), i == 3)
    CHECK(IsInf(flags, a, 40), i == 5)
    CHECK(IsFinite(flags, a, 40), i != 3 && i != 5)
#undef CHECK
    Where(out, a, 9, flags, 40);
    EACH(i, 40) expect(out, i, i == 3 || i == 5 ? 9 : std::round(at(a, i)));
}
