// Copies against the model, atomics, and the layout of buffers and queues.
#include <cstring>

#include "model.h"

// Area A stands for GM in the model; this is its twin in device memory.
static uint8_t *global;
constexpr Type BYTE = type_of<uint8_t>();

static void *bytes_of(Area which)
{
    return reinterpret_cast<__ubuf__ void *>(area<uint8_t>(which).GetPhyAddr());
}

static void expect_bytes(Area to, size_t at, Area from, size_t offset, size_t size)
{
    for (size_t i = 0; i < size; i++)
        expect(BYTE, at + i, bits_at(from, BYTE, offset + i), 0, to);
}

template <class T>
static void check_copy()
{
    fresh<T>();
    memcpy(global, bytes_of(A), AREA_BYTES);
    const uint32_t skew = random_between(0, 9), count = random_between(0, 500);
    const DataCopyParams params(random_between(0, 6), random_between(0, 9), random_between(0, 5),
                                random_between(0, 5));
    const bool by_count = random_between(0, 1);
    if (by_count && count * sizeof(T) % 32)
        errs_on_purpose("kernel"); // the last part of a block is not copied
    const auto copy = [&](auto dst, auto src, Area to, Area from) {
        by_count ? DataCopy(dst, src, count) : DataCopy(dst, src, params);
        PipeBarrier<PIPE_ALL>();
        memcpy(bytes_of(A), global, AREA_BYTES);
        const size_t at = to == A ? skew * sizeof(T) : 0, offset = from == A ? skew * sizeof(T) : 0;
        if (by_count)
            expect_bytes(to, at, from, offset, count * sizeof(T) / 32 * 32);
        for (size_t i = 0; !by_count && i < params.blockCount; i++)
            expect_bytes(to, at + i * (params.blockLen + params.dstGap) * 32, from,
                         offset + i * (params.blockLen + params.srcGap) * 32, params.blockLen * 32);
        verify("DataCopy");
    };
    const auto tensor = tensor_at(reinterpret_cast<T *>(global))[skew];
    copy(area<T>(DST), tensor, DST, A);
    copy(tensor, area<T>(B), A, B);
    copy(area<T>(DST), area<T>(C), DST, C);
}

template <class T>
static void check_padded_copy()
{
    const Type type = fresh<T>();
    memcpy(global, bytes_of(A), AREA_BYTES);
    constexpr uint32_t size = sizeof(T), per_block = 32 / size;
    const auto tensor = tensor_at(reinterpret_cast<T *>(global));
    const uint32_t pieces = random_between(0, 6), count = random_between(1, 40);
    const uint32_t gm_gap = random_between(0, 9) * size, ub_gap = random_between(0, 3);
    const uint32_t left = random_between(0, 1) * random_between(0, per_block);
    const uint32_t right = random_between(0, 1) * random_between(0, per_block);
    const uint64_t own = random_element(type), standing = random_element(type);
    const bool is_pad = random_between(0, 1), is_plain = random_between(0, 1);

    SetPadValue(belay::FromBits<T>(standing));
    if (is_plain)
        DataCopyPad(area<T>(DST), tensor, DataCopyParams(pieces, count * size, gm_gap, ub_gap),
                    DataCopyPadParams(is_pad, left, right, own));
    else
        DataCopyPad(area<T>(DST), tensor,
                    DataCopyExtParams(pieces, count * size, gm_gap, ub_gap, 0),
                    DataCopyPadExtParams<T>(is_pad, left, right, belay::FromBits<T>(own)));
    PipeBarrier<PIPE_ALL>();
    const uint32_t whole = AlignUp(left + count + right, per_block);
    for (uint32_t piece = 0; piece < pieces; piece++) {
        const uint32_t from = piece * (count + gm_gap / size);
        const uint64_t pad = !left && !right ? bits_at(A, type, from) : is_pad ? own : standing;
        for (uint32_t i = 0; i < whole; i++)
            expect(type, piece * (whole + ub_gap * per_block) + i,
                   i >= left && i < left + count ? bits_at(A, type, from + i - left) : pad);
    }
    verify("DataCopyPad inbound");

    if (is_plain)
        DataCopyPad(tensor, area<T>(B), DataCopyParams(pieces, count * size, ub_gap, gm_gap));
    else
        DataCopyPad(tensor, area<T>(B), DataCopyExtParams(pieces, count * size, ub_gap, gm_gap, 0));
    PipeBarrier<PIPE_ALL>();
    memcpy(bytes_of(A), global, AREA_BYTES);
    for (uint32_t piece = 0; piece < pieces; piece++)
        expect_bytes(A, piece * (count * size + gm_gap), B,
                     piece * (AlignUp(count * size, 32) + ub_gap * 32), count * size);
    verify("DataCopyPad outbound");
}

template <class T>
static void check_atomic_copy()
{
    const Type type = fresh<T>(false);
    memcpy(global, bytes_of(A), AREA_BYTES);
    const uint32_t kind = random_between(0, 2);
    kind == 0 ? SetAtomicAdd<T>() : kind == 1 ? SetAtomicMax<T>() : SetAtomicMin<T>();
    DataCopy(tensor_at(reinterpret_cast<T *>(global)), area<T>(B), 64);
    SetAtomicNone();
    memcpy(bytes_of(A), global, AREA_BYTES);
    for (size_t i = 0; i < 64; i++) {
        const Value a = value_at(A, type, i), b = value_at(B, type, i);
        const uint64_t wrapped = (bits_at(A, type, i) + bits_at(B, type, i)) % (1ULL << type.bits);
        expect(type, i,
               kind != 0       ? encode(type, (a > b) == (kind == 1) ? a : b)
               : type.fraction ? encode(type, a + b)
                               : wrapped,
               0, A);
    }
    verify("an atomic copy");
}

static void (*const copy_checks[])() = {
    check_copy<uint8_t>,        check_copy<half>,           check_copy<int64_t>,
    check_padded_copy<int8_t>,  check_padded_copy<int16_t>, check_padded_copy<float>,
    check_padded_copy<int64_t>, check_atomic_copy<int8_t>,  check_atomic_copy<int16_t>,
    check_atomic_copy<int32_t>, check_atomic_copy<half>,    check_atomic_copy<bfloat16_t>,
    check_atomic_copy<float>,
};

TEST_ROWS(copies, copy_checks)
{
    global = static_cast<uint8_t *>(device_bytes(AREA_BYTES));
    assert_ok(run(1, [&] {
        for (int round = 0; round < 60; round++)
            (*row)();
    }));
}

TEST(tiles_of_a_large_block_are_exact_at_any_offset)
{
    auto large = device_tensor<uint8_t>(32 << 20);
    assert_ok(run(1, [&] {
        fresh<uint8_t>();
        for (uint32_t round = 0; round < 100; round++) {
            const uint32_t at = round * 8192 + random_between(1, 99),
                           size = random_between(2048, 5000);
            const DataCopyExtParams piece(1, size, 0, 0, 0);
            DataCopyPad(large[at], area<uint8_t>(B), piece);
            PipeBarrier<PIPE_ALL>();
            assert(large(at - 1) == 0 && large(at + size) == 0);
            Duplicate(area<int32_t>(DST), 0, AREA_BYTES / 4);
            PipeBarrier<PIPE_ALL>();
            DataCopyPad(area<uint8_t>(DST), large[at], piece, {});
            PipeBarrier<PIPE_ALL>();
            assert(!memcmp(large.GetPhyAddr(at), bytes_of(B), size));
            assert(!memcmp(bytes_of(DST), bytes_of(B), size));
        }
    }));
}

TEST(atomic_copies_from_many_blocks_lose_nothing)
{
    auto sums = device_tensor<int32_t>(64);
    assert_ok(run(500, [&] {
        Duplicate(ub<int32_t>(0), 1, 64);
        PipeBarrier<PIPE_ALL>();
        SetAtomicAdd<int32_t>();
        for (int i = 0; i < 20; i++)
            DataCopy(sums, ub<int32_t>(0), 64);
        DisableDmaAtomic();
    }));
    for (size_t i = 0; i < 64; i++)
        assert_int_equal(fetch(sums, i), 10000);
}

TEST(an_atomic_mode_left_on_reaches_the_next_kernel_unless_that_resets_it)
{
    errs_on_purpose("kernel");
    auto out = device_tensor<float>(8);
    const auto store_one = [&] {
        Duplicate(ub(0), 1.0F, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(out, ub(0), 8);
    };
    assert_ok(run(1, [&] {
        SetAtomicAdd<float>();
        store_one();
    }));
    assert_ok(run(1, store_one));
    assert_true(fetch(out) == 2);
    assert_ok(run(1, [&] {
        InitSocState();
        store_one();
    }));
    assert_true(fetch(out) == 1);
}

KERNEL_TEST(buffers_lie_one_after_another_and_queues_are_first_in_first_out)
{
    TPipe pipe;
    TQue<QuePosition::VECIN, 2> queue;
    TBuf<> scratch;
    assert(GetTPipePtr() == &pipe);
    pipe.InitBuffer(queue, 3, 100);
    pipe.InitBuffer(scratch, 64);
    const uint64_t base = ub(0).GetPhyAddr();
    assert(scratch.Get<half>().GetPhyAddr() == base + 384 && scratch.Get<half>().GetSize() == 32);
    assert(scratch.GetWithOffset<float>(4, 32).GetPhyAddr() == base + 416);

    auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    auto third = queue.AllocTensor<float>();
    assert(second.GetPhyAddr() == base + 128 && second.GetSize() == 32 && !queue.HasIdleBuffer());
    assert(queue.EnQue(second) && queue.EnQue(first) && !queue.VacantInQue() &&
           !queue.EnQue(third));
    assert(queue.GetTensorCountInQue() == 2);
    assert(queue.DeQue<float>().GetPhyAddr() == second.GetPhyAddr());
    assert(queue.DeQue<float>().GetPhyAddr() == first.GetPhyAddr() && !queue.HasTensorInQue());
    queue.FreeTensor(second);
    assert(queue.AllocTensor<int8_t>().GetPhyAddr() == second.GetPhyAddr());

    pipe.Reset();
    TQue<TPosition::VECOUT, 0> in_place;
    pipe.InitBuffer(in_place, 1, 32);
    in_place.AllocTensor(first);
    in_place.EnQue(first);
    in_place.DeQue(second);
    assert(second.GetPhyAddr() == base);

    assert(pipe.AllocEventID<HardEvent::V_S>() == 0 && pipe.FetchEventID(HardEvent::V_S) == 1);
    pipe.ReleaseEventID<HardEvent::V_S>(0);
    assert(pipe.FetchEventID<HardEvent::V_S>() == 0);
}

KERNEL_TEST(the_allocator_rounds_to_blocks_and_tensors_are_views)
{
    LocalMemAllocator<> allocator;
    auto first = allocator.Alloc<half, 10>();
    auto second = allocator.Alloc<TPosition::VECIN, float>(20);
    assert(second.GetPhyAddr() == first.GetPhyAddr() + 32 && allocator.GetCurAddr() == 128);
    second[8].SetValue(1, 1.0F);
    assert(second.ReinterpretCast<uint32_t>()(9) == 0x3F800000 && second[8].GetSize() == 12);
    assert(second.ReinterpretCast<half>().GetSize() == 40);
    assert(reinterpret_cast<__ubuf__ float *>(second.GetPhyAddr())[9] == 1);
}
