// Where a core does not do the obvious thing.
#include <algorithm>

#include "support.h"

KERNEL_TEST(a_vector_kernel_has_the_whole_of_ub)
{
    const auto last = ub<int32_t>((192 << 10) - 32, 8);
    Duplicate(last, 9, 8);
    assert(last.GetValue(7) == 9);
}

KERNEL_TEST(an_address_in_ub_is_an_offset_that_a_cast_makes_a_pointer)
{
    using Words = __ubuf__ int32_t *;
    typedef __ubuf__ int32_t Word;
    const auto words = ub<int32_t>(256, 8);
    CreateVecIndex(words, 10, 8);
    PipeBarrier<PIPE_ALL>();
    const uint64_t address = words.GetPhyAddr();
    assert(address == 256 && words[2].GetPhyAddr(1) == 268);
    assert(ub<int32_t>(uint32_t(address), 8).GetValue(1) == 11);
    assert(((__ubuf__ int32_t *)address)[2] == 12 && *((Words)address + 3) == 13);
    assert(*reinterpret_cast<const Word *>(address + 16) == 14 && *(Word *)276 == 15);
    assert(*(__ubuf__ int32_t *)(__ubuf__ void *)address == 10);
}

KERNEL_TEST(copy_in_counter_mode_counts_each_repeat)
{
    const auto from = ub<int32_t>(0, 256), to = ub<int32_t>(1024, 512);
    CreateVecIndex(from, 0, 256);
    Duplicate(to, -1, 512);
    SetMaskCount();
    SetVectorMask<int32_t, MaskMode::COUNTER>(100);
    Copy<int32_t, false>(to, from, MASK_PLACEHOLDER, 3, {1, 2, 16, 1});
    SetMaskNorm();
    ResetMask();
    for (int32_t repeat = 0; repeat < 4; repeat++)
        for (int32_t i = 0; i < 128; i++)
            assert(to.GetValue(128 * repeat + i) ==
                   (repeat < 3 && i < 100 ? 8 * repeat + i / 8 * 16 + i % 8 : -1));
}

KERNEL_TEST(and_on_32_bit_integers_does_half_the_count)
{
    const auto a = ub<int32_t>(0), b = ub<int32_t>(256);
    Duplicate(a, 0x70007, 8);
    Duplicate(b, 0x30003, 8);
    And(a, a, b, 8);
    assert(a.GetValue(3) == 0x30003 && a.GetValue(4) == 0x70007);
}

KERNEL_TEST(integers_in_relu_power_and_rounded_shifts)
{
    const auto shorts = ub<int16_t>(0), results = ub<int16_t>(256);
    CreateVecIndex(shorts, -3, 16);
    AddRelu(results, shorts, shorts, 16);
    assert(results.GetValue(0) == 0 && results.GetValue(5) == 4);
    SubRelu(results, shorts, results, 16);
    assert(results.GetValue(0) == 0 && results.GetValue(5) == 0);
    ShiftRight(results, shorts, 1, 16, 1, {}, true);
    assert(results.GetValue(0) == -1 && results.GetValue(6) == 2 && results.GetValue(7) == 2);

    const auto words = ub<int32_t>(512), powers = ub<int32_t>(768);
    CreateVecIndex(words, -2, 8);
    Power(powers, words, 3, 8);
    assert(powers.GetValue(0) == -8 && powers.GetValue(7) == 125);
    Power(powers, 3, words, 8);
    assert(powers.GetValue(0) == 0 && powers.GetValue(2) == 1 && powers.GetValue(7) == 243);
}

KERNEL_TEST(small_names_that_real_kernels_use)
{
    static_assert(IsSameType<Conditional<true, half, float>::type, half>::value);
    static_assert(SupportType<float, half, float>() && !SupportType<int, half, float>());
    ASCENDC_ASSERT(undeclared, { KERNEL_LOG(KERNEL_ERROR, "%d", undeclared); });
    assert(likely(min(int64_t{-1}, 2) == -1) && max(2.5F, 1) == 2.5F);
    using namespace std;
    assert(min(3, 4) == 3 && get_block_num() == 1);
}

TEST(turns_go_round_the_blocks_again)
{
    static int digits;
    assert_ok(run(3, [] {
        for (int round = 0; round < 3; round++) {
            WaitPreBlock({}, ub<int32_t>(0));
            digits = 10 * digits + int(block_idx) + 1;
            NotifyNextBlock({}, ub<int32_t>(0));
        }
    }));
    assert_int_equal(digits, 123123123);
}

TEST(resetting_a_pipe_turns_the_modes_off)
{
    const auto out = device_tensor<int32_t>(8);
    assert_ok(run(1, [&] {
        TPipe pipe;
        Duplicate(ub<int32_t>(0), 5, 8);
        PipeBarrier<PIPE_ALL>();
        SetAtomicAdd<int32_t>();
        SetMaskCount();
        DataCopy(out, ub<int32_t>(0), 8);
        pipe.Reset();
        DataCopy(out, ub<int32_t>(0), 8);
    }));
    assert_int_equal(fetch(out), 5);
}

TEST(the_user_workspace_follows_the_system_one_whatever_is_passed)
{
    auto *system = static_cast<uint8_t *>(device_bytes(32));
    assert_ok(run(1, [&] {
        SetSysWorkspace(system);
        assert(GetSysWorkSpacePtr() == system);
        assert(GetUserWorkspace(GetUserWorkspace(system)) - system == 16 << 20);
    }));
}
