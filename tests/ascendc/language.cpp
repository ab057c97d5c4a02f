// What a kernel can ask about itself, and what it can print.
#include <csignal>
#include <cstdlib>

#include "support.h"
#include "tiling/platform/platform_ascendc.h"

template <class Lambda>
static outcome in_child(Lambda lambda)
{
    return run_in_child([](const void *closure) { (*static_cast<const Lambda *>(closure))(); },
                        &lambda);
}

TEST(printf_follows_the_real_type_of_each_argument)
{
    const outcome result = in_child([] {
        assert_ok(run(1, [] {
            printf("plain\n");
            AscendC::printf("%d %u %x %lld|", int64_t{1} << 40, -1, -2, int8_t{-3});
            PRINTF("%f %.1f %d %f|", half(1.5), bfloat16_t(2), 0.25F, 3);
            std::printf("%5s|%-3d|%03u|%c|%p|100%%|%q|%d\n", "ab", 7, 8U, 'z', (void *)16);
        }));
        printf("host %s %.1f\n", "code", half(0.5));
        fflush(stdout);
    });
    assert_int_equal(result.status, 0);
    assert_string_equal(own_output(result.output),
                        "plain\n1099511627776 4294967295 fffffffe -3|"
                        "1.500000 2.0 0.250000 3.000000|"
                        "   ab|7  |008|z|0x10|100%|%q|%d\nhost code 0.5\n");
}

TEST(lines_stay_whole_however_blocks_interleave)
{
    const outcome result = in_child([] {
        assert_ok(run(40, [] {
            for (int line = 0; line < 1000; line++) {
                printf("%20d", block_idx);
                SyncAll();
                printf("%20d\n", block_idx);
            }
        }));
    });
    int lines = 0;
    for (char *at = const_cast<char *>(own_output(result.output)); *at; lines++) {
        const long first = strtol(at, &at, 10);
        assert_int_equal(strtol(at, &at, 10), first);
        assert_int_equal(*at++, '\n');
    }
    assert_int_equal(lines, 40000);
}

TEST(dump_tensor_prints_rows_and_marks_missing_values)
{
    const outcome result = in_child([] {
        auto numbers = device_tensor<int16_t>(16);
        assert_ok(run(1, [&] {
            CreateVecIndex(ub<half>(64), 1, 8);
            DumpTensor(ub<half>(64), 5, 2);
            numbers.SetValue(2, -7);
            const uint32_t shape[] = {2, 2};
            DumpTensor(numbers, 6, 3, ShapeInfo(2, shape));
        }));
    });
    assert_contains(result.output,
                    "[AIV Block 0] DumpTensor: desc=5, addr=0x40, data_type=float16, "
                    "position=UB, dump_size=2\n[1.000000, 2.000000]\n");
    assert_contains(result.output,
                    "data_type=int16, position=GM, dump_size=3\n[[0, 0],\n[-7, -]]\n");
}

TEST(assert_ends_a_kernel_but_aborts_host_code)
{
    const outcome result = in_child([] {
        assert_code(run(2, [] { ascendc_assert(block_idx == 0, "block %d\n", block_idx); }),
                    EXCEPTION);
        assert_contains(message(), "block 1: the assertion at ");
        assert(stream() == nullptr);
    });
    assert_contains(result.output, "[AIV Block 1/2] [ASSERT] ");
    assert_contains(result.output, "Assertion `block_idx == 0' failed. block 1\n");
    assert_contains(result.output, "Assertion `stream() == nullptr' failed.");
    assert_int_equal(result.status, 128 + SIGABRT);
}

TEST(device_code_on_the_host_is_explained)
{
    const outcome result = in_child([] { GetBlockIdx(); });
    assert_contains(result.output, "is device code, but was called outside a kernel");
    assert_int_equal(result.status, 128 + SIGABRT);
}

__global__ __mix__(1, 2) void mixed(__gm__ int32_t *seen, bool traps)
{
    const int64_t slot = ASCEND_IS_AIC ? GetBlockIdx() : GetBlockNum() + GetBlockIdx();
    WriteGmByPassDCache(seen + slot, int32_t(1000 * g_coreType + 100 * GetTaskRatio() +
                                             10 * block_idx + GetSubBlockIdx()));
    SyncAll<false>();
    for (int other = 0; other < 3 * block_num; other++)
        assert(seen[other] != 0);
    if (traps)
        Trap();
}

TEST(a_mixed_kernel_runs_three_instances_for_each_block)
{
    int32_t *seen = device_tensor<int32_t>(6).GetPhyAddr();
    mixed<<<2, nullptr, stream()>>>(seen, false);
    assert_ok(aclrtSynchronizeStream(stream()));
    for (int32_t expected : {1100, 1110, 2200, 2201, 2210, 2211})
        assert_int_equal(fetch(seen++), expected);
    seen = device_tensor<int32_t>(6).GetPhyAddr();
    mixed<<<2, nullptr, stream()>>>(seen, true);
    assert_code(aclrtSynchronizeStream(stream()), ACL_ERROR_RT_AICORE_EXCEPTION);
}

struct Tiling {
    uint32_t rows, columns;
};

TEST(tiling_macros_copy_the_struct_from_device_memory)
{
    auto words = device_tensor<uint32_t>(2);
    assert_ok(run(1, [&] {
        words.SetValue(1, 7);
        REGISTER_TILING_DEFAULT(Tiling);
        GET_TILING_DATA(tiling, words.GetPhyAddr());
        assert(tiling.columns == 7 && TILING_KEY_IS(0));
        assert(DivCeil(tiling.columns, 2) == 4 && AlignUp(33, ONE_BLK_SIZE) == 64);
    }));
}

TEST(a_kernel_finds_its_workspace_and_a_clock)
{
    const outcome result = in_child([] {
        assert_ok(run(1, [] {
            uint8_t *workspace = reinterpret_cast<uint8_t *>(uintptr_t{1} << 32);
            assert(GetUserWorkspace(workspace) - workspace == 16 << 20);
            for (const int64_t start = GetSystemCycle(); GetSystemCycle() <= start;)
                continue;
            PrintTimeStamp(7);
        }));
    });
    assert_int_equal(result.status, 0);
    assert_contains(result.output, "desc_id is 7, timestamp is ");
}

TEST(the_platform_describes_the_chip)
{
    using namespace platform_ascendc;
    const PlatformAscendC *current = PlatformAscendCManager::GetInstance();
    uint64_t size;
    current->GetCoreMemSize(CoreMemType::UB, size);
    assert_int_equal(size, 196352);
    assert_int_equal(current->GetCoreNumAic(), 20);
    assert_int_equal(current->GetLibApiWorkSpaceSize(), 16 << 20);
    assert_int_equal(PlatformAscendCManager::GetInstance("Ascend910B1")->GetCoreNumAiv(), 48);
    assert_null(PlatformAscendCManager::GetInstance("Ascend1"));
    assert_ok(run(1, [&] { assert(GetUBSizeInBytes() == size); }));
}

#include <cassert>

TEST(the_c_librarys_assert_also_ends_only_the_kernel)
{
    assert_code(run(1, [] { assert(block_idx == 1); }), EXCEPTION);
}
