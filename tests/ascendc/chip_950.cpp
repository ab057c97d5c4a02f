// What only Ascend 950 has. This program is also built as .asc files are, with prefixed output.
#include <cmath>
#include <cstdlib>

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
