// Seeded arrays in UB, for tests that compare a call with a formula.
#pragma once

#include <cmath>

#include "support.h"

// Hands out UB from its start, and remembers nothing between rounds but the random state.
class Arrays
{
public:
    uint32_t below(uint32_t bound)
    {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return uint32_t(state >> 33) % bound;
    }

    // Counts rounds, and takes UB back for each.
    bool another(int rounds)
    {
        PipeBarrier<PIPE_ALL>();
        next = 0;
        return round++ < rounds;
    }

    template <class T = float>
    LocalTensor<T> random(uint32_t count, double low = -4, double high = 4)
    {
        const auto tensor = ub<T>(next, count);
        next += tensor.room;
        for (uint32_t i = 0; i < tensor.room / sizeof(T); i++)
            tensor.SetValue(i, low + (high - low) * below(1 << 20) / (1 << 20));
        return tensor;
    }

    // Holds a value that no result has.
    template <class T = float>
    LocalTensor<T> blank(uint32_t count)
    {
        return random<T>(count, untouched, untouched);
    }

    static constexpr double untouched = 99;

private:
    uint64_t state = 1;
    uint32_t next = 0;
    int round = 0;
};

template <class T>
double at(const LocalTensor<T> &tensor, uint32_t index)
{
    return double(tensor.GetValue(index));
}

template <class T>
constexpr double tolerance = std::is_same_v<T, float>        ? 1e-5
                             : std::is_same_v<T, half>       ? 1e-3
                             : std::is_same_v<T, bfloat16_t> ? 8e-3
                                                             : 0;

template <class T>
void expect(const LocalTensor<T> &tensor, uint32_t index, double value, int line = __builtin_LINE())
{
    const double got = at(tensor, index);
    assert(got == value || std::fabs(got - value) <= tolerance<T> * std::fmax(1, std::fabs(value)),
           "line %d: element %u is %f, not %f", line, index, got, value);
}

template <class Term>
double total(uint32_t count, const Term &term)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += term(i);
    return sum;
}

template <class T>
constexpr uint32_t padded(uint32_t count)
{
    return AlignUp(count, uint32_t(32 / sizeof(T)));
}

#define EACH(index, count) for (uint32_t index = 0; index < uint32_t(count); index++)

// A kernel test that is run with T as float and as half.
#define REAL_TEST(name)                                                                            \
    template <class T>                                                                             \
    static void typed_##name();                                                                    \
    KERNEL_TEST(name)                                                                              \
    {                                                                                              \
        typed_##name<float>();                                                                     \
        typed_##name<half>();                                                                      \
    }                                                                                              \
    template <class T>                                                                             \
    static void typed_##name()

// The kernel faults, and says this.
#define assert_refused(text, ...)                                                                  \
    do {                                                                                           \
        errs_on_purpose("kernel");                                                                 \
        assert_code(run(1, [] { __VA_ARGS__; }), EXCEPTION);                                       \
        assert_contains(message(), text);                                                          \
    } while (0)
