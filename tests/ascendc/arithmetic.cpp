// Every element-wise operation, type and form against the model.
#include <cmath>

#include "model.h"

static Value larger(Value a, Value b)
{
    return std::isnan(a) || std::isnan(b) ? NAN : fmaxl(a, b);
}

static Value sigmoid(Value x)
{
    return 1 / (1 + expl(-x));
}

#define NUMBERS(FORM, ...)                                                                         \
    REALS(FORM, __VA_ARGS__) FORM(int16_t, __VA_ARGS__) FORM(int32_t, __VA_ARGS__)
#define REALS(FORM, ...) FORM(half, __VA_ARGS__) FORM(float, __VA_ARGS__)
#define BITS16(FORM, ...) FORM(int16_t, __VA_ARGS__) FORM(uint16_t, __VA_ARGS__)
#define SHIFTABLE(FORM, ...)                                                                       \
    BITS16(FORM, __VA_ARGS__) FORM(int32_t, __VA_ARGS__) FORM(uint32_t, __VA_ARGS__)

#define ACCUMULATING(D, S)                                                                         \
    OPERATION(MulAddDst, D, S, (D, S), false, binary, 1, a *b + dst, area<S>(A), area<S>(B))       \
    OPERATION(Axpy, D, S, (D, S), true, unary, 1, a *b + dst, area<S>(A),                          \
              belay::FromBits<S>(scalar))

// The high-level functions have only a count, with or without a temporary before it.
#define HIGH_LEVEL(T, Name, takes_scalar, ulps, expression, ...)                                   \
    Operation{#Name " " #T,                                                                        \
              type_of<T>(),                                                                        \
              type_of<T>(),                                                                        \
              takes_scalar,                                                                        \
              sizeof(T) == 2 ? 1 : ulps,                                                           \
              REFERENCE(expression),                                                               \
              [](const Shape &shape, [[maybe_unused]] uint64_t scalar) {                           \
                  if (shape.count % 2)                                                             \
                      Name(area<T>(DST), __VA_ARGS__, shape.count);                                \
                  else                                                                             \
                      Name(area<T>(DST), __VA_ARGS__, area<uint8_t>(C), shape.count);              \
              },                                                                                   \
              Shape::COUNT},
#define MATH(T, Name, ulps, expression) HIGH_LEVEL(T, Name, false, ulps, expression, area<T>(A))
#define POWERS(T, ulps)                                                                            \
    HIGH_LEVEL(T, Power, false, ulps, powl(a, b), area<T>(A), area<T>(B))                          \
    HIGH_LEVEL(T, Power, true, ulps, powl(a, b), area<T>(A), belay::FromBits<T>(scalar))           \
    HIGH_LEVEL(T, Power, true, ulps, powl(b, a), belay::FromBits<T>(scalar), area<T>(A))

// clang-format off
static const Operation operations[] = {
    NUMBERS(BINARY, Add, 0, a + b)
    NUMBERS(BINARY, Sub, 0, a - b)
    NUMBERS(BINARY, Mul, 0, a * b)
    NUMBERS(BINARY, Max, 0, larger(a, b))
    NUMBERS(BINARY, Min, 0, -larger(-a, -b))
    REALS(BINARY, Div, 0, a / b)
    REALS(BINARY, AddRelu, 0, larger(a + b, 0))
    REALS(BINARY, SubRelu, 0, larger(a - b, 0))
    REALS(BINARY, FusedMulAdd, 1, a * dst + b)
    BITS16(BINARY, And, 0, int64_t(a) & int64_t(b))
    BITS16(BINARY, Or, 0, int64_t(a) | int64_t(b))
    ACCUMULATING(half, half)
    ACCUMULATING(float, float)
    ACCUMULATING(float, half)

    NUMBERS(SCALAR, Adds, 0, a + b)
    NUMBERS(SCALAR, Muls, 0, a * b)
    NUMBERS(SCALAR, Maxs, 0, larger(a, b))
    NUMBERS(SCALAR, Mins, 0, -larger(-a, -b))
    REALS(SCALAR, LeakyRelu, 0, a < 0 ? a * b : a)
    SHIFTABLE(SCALAR, ShiftLeft, 0, ldexpl(a, int(b)))
    SHIFTABLE(SCALAR, ShiftRight, 0, floorl(ldexpl(a, -int(b))))

    REALS(UNARY, Exp, 1, expl(a))
    REALS(UNARY, Ln, 1, logl(a))
    REALS(UNARY, Abs, 0, fabsl(a))
    REALS(UNARY, Sqrt, 0, sqrtl(a))
    REALS(UNARY, Rsqrt, 1, 1 / sqrtl(a))
    REALS(UNARY, Reciprocal, 0, 1 / a)
    REALS(UNARY, Relu, 0, larger(a, 0))
    UNARY(int32_t, Relu, 0, larger(a, 0))
    BITS16(UNARY, Not, 0, -a - 1)

    REALS(MATH, Sigmoid, 4, sigmoid(a))
    REALS(MATH, Silu, 4, a * sigmoid(a))
    REALS(MATH, Tanh, 4, tanhl(a))
    REALS(MATH, Erf, 1, erfl(a))
    // Up to 49 goes into an exponential, which magnifies its rounding errors that many times.
    REALS(MATH, Gelu, 256, a * sigmoid(sqrtl(8 / M_PIl) * (a + 0.044715L * a * a * a)))
    REALS(MATH, Sin, 1, sinl(a))
    REALS(MATH, Cos, 1, cosl(a))
    REALS(MATH, Log, 1, logl(a))
    REALS(POWERS, 1)
};
// clang-format on

TEST_ROWS(arithmetic, operations)
{
    assert_ok(run(1, [&] { check_operation(*row); }));
}

KERNEL_TEST(whole_tensor_operators_and_maths_use_the_tensors_size)
{
    auto a = ub(0, 10), b = ub(256, 10), out = ub(512, 10);
    Duplicate(ub(512), -1.0F, 64);
    Duplicate(a, 6.0F, 10);
    Duplicate(b, 3.0F, 10);
    out = a + b;
    assert(out(9) == 9);
    out = a - b;
    assert(out(9) == 3);
    out = a * b;
    assert(out(9) == 18);
    out = a / b;
    assert(out(9) == 2);
    Power(out, a, b);
    assert(out(9) == 216 && out(10) == -1);
}

KERNEL_TEST(repeats_run_in_order_and_may_accumulate_in_place)
{
    auto total = ub(0), rows = ub(256, 256);
    Duplicate(total, 0.0F, 64);
    CreateVecIndex(rows, 0.0F, 256);
    Add(total, rows, total, 64, 4, {1, 1, 1, 0, 8, 0});
    assert(total(5) == 5 + 69 + 133 + 197);
}

KERNEL_TEST(the_mask_is_state_that_a_count_form_resets)
{
    auto x = ub(0);
    uint64_t one_word[] = {0b101};
    Duplicate(x, 0.0F, 64);
    Adds(x, x, 1.0F, one_word, 1, {});
    Adds<float, false>(x, x, 1.0F, MASK_PLACEHOLDER, 1, {});
    assert(x(0) == 2 && x(1) == 0 && x(2) == 2);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(2);
    Adds<float, false>(x, x, 1.0F, 64);
    assert(x(1) == 1 && x(2) == 2);
    Adds(x, x, 1.0F, 1);
    Adds<float, false>(x, x, 1.0F, MASK_PLACEHOLDER, 1, {});
    assert(x(0) == 5 && x(63) == 1);
    SetVectorMask<float>(1);
    ResetMask();
    Adds<float, false>(x, x, 1.0F, MASK_PLACEHOLDER, 1, {});
    assert(x(63) == 2);
}

static void overflow(half *results)
{
    auto x = ub<half>(0);
    Duplicate(x, -60000, 2);
    x.SetValue(1, 0);
    Mul(x, x, x, 1);
    Div(ub<half>(256), x, x, 2);
    results[0] = x(0);
    results[1] = ub<half>(256)(1);
}

static uint32_t overflow_status()
{
    auto status = device_tensor<uint32_t>(16);
    assert_ok(aclrtGetOverflowStatus(status.GetPhyAddr(), 64, stream()));
    assert_ok(aclrtSynchronizeStream(stream()));
    return fetch(status);
}

TEST(overflow_gives_infinity_and_is_recorded_only_on_request)
{
    half results[2];
    assert_ok(run(1, [&] { overflow(results); }));
    assert_true(std::isinf(float(results[0])) && std::isnan(float(results[1])));
    assert_int_equal(overflow_status(), 0);

    assert_ok(aclrtSetStreamOverflowSwitch(stream(), 1));
    assert_ok(run(1, [] {
        Duplicate(ub(0), 1.0F, 64);
        Exp(ub(0), ub(0), 64);
    }));
    assert_int_equal(overflow_status(), 0);
    assert_ok(run(1, [&] { overflow(results); }));
    assert_int_not_equal(overflow_status(), 0);
}

TEST(saturation_mode_keeps_results_finite)
{
    assert_ok(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION));
    half results[2];
    assert_ok(run(1, [&] {
        overflow(results);
        Duplicate(ub(512), -1e9F, 1);
        Cast(ub<half>(0), ub(512), RoundMode::CAST_NONE, 1);
        assert(ub<half>(0)(0) == -65504);
    }));
    assert_true(results[0] == 65504 && results[1] == 0);
}
