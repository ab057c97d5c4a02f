// Buffer pools, queues with several hops, tensor lists, filling GM, and barriers between groups.
#include "arrays.h"

KERNEL_TEST(pools_carve_their_range_and_may_share_it)
{
    TPipe pipe;
    TBuf<> before, after, plain;
    TBufPool<TPosition::VECCALC> outer, inner, shared;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(before, 64);
    pipe.InitBufPool(outer, 1000);
    pipe.InitBuffer(after, 32);
    outer.InitBuffer(plain, 100);
    outer.InitBufPool(inner, 512);
    assert(plain.Get<float>().GetPhyAddr() == 64 && after.Get<float>().GetPhyAddr() == 64 + 1024);
    EACH(round, 300)
    { // more than a pipe has records for
        outer.InitBufPool(shared, 512, inner);
        shared.InitBuffer(queue, 2, 32 + round % 7 * 32);
        const auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
        assert(first.GetPhyAddr() == 192 && second.GetPhyAddr() == 192 + first.GetLength());
        assert(first.GetLength() == 32 + round % 7 * 32 && first.GetUserTag() == -1);
        first.SetUserTag(int32_t(round));
        queue.EnQue(first);
        assert(queue.DeQue<float>().GetUserTag() == int32_t(round));
        queue.FreeTensor(first);
        queue.FreeTensor(second);
        shared.Reset();
    }
    LocalTensor<half> rest;
    PopStackBuffer<half, TPosition::LCM>(rest);
    assert(rest.GetPhyAddr() == 1120 && rest.GetLength() == 196352 - 1120);
}

class Backwards
{
public:
    template <class Queue>
    void Place(Queue &queue, uint32_t bytes)
    {
        queue.InitStartBufHandle(GetBufHandle(0), 2, bytes);
        EACH(i, 2)
        queue.InitBufHandle(this, i, GetBufHandle(uint8_t(i)), GetCurAddr() + (1 - i) * bytes,
                            bytes);
    }

    EXTERN_IMPL_BUFPOOL(Backwards, TPosition::VECCALC, 4);
};

KERNEL_TEST(a_class_of_the_kernels_own_can_be_a_pool)
{
    TPipe pipe;
    Backwards pool;
    TQue<TPosition::VECOUT, 2> queue;
    pipe.InitBufPool(pool, 256);
    pool.Place(queue, 128);
    assert(queue.AllocTensor<float>().GetPhyAddr() == 128 &&
           queue.AllocTensor<float>().GetPhyAddr() == 0);
}

TEST(one_queue_takes_a_buffer_in_and_out)
{
    const auto data = device_tensor<int32_t>(64);
    assert_ok(run(1, [&] {
        TPipe pipe;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
        pipe.InitBuffer(queue, 1, 128);
        EACH(part, 2)
        {
            auto x = queue.AllocTensor<int32_t>();
            DataCopy(x, data[32 * part], 32);
            queue.EnQue<TPosition::GM, TPosition::VECIN>(x);
            x = queue.DeQue<TPosition::GM, TPosition::VECIN, int32_t>();
            Adds(x, x, 5 + part, 32);
            queue.EnQue<TPosition::VECOUT, TPosition::GM>(x);
            x = queue.DeQue<TPosition::VECOUT, TPosition::GM, int32_t>();
            DataCopy(data[32 * part], x, 32);
            queue.FreeTensor(x);
        }
    }));
    assert_int_equal(fetch(data, 31), 5);
    assert_int_equal(fetch(data, 63), 6);
}

TEST(one_member_of_a_tiling_is_read)
{
    struct Tiling {
        int32_t first, second;
    };
    const auto words = device_tensor<int32_t>(2);
    assert_ok(run(1, [&] {
        words.SetValue(1, 42);
        GET_TILING_DATA_MEMBER(Tiling, second, read, words.GetPhyAddr());
        assert(read == 42);
    }));
}

TEST(filling_gm_is_exact_to_the_element)
{
    const uint32_t count = 100001;
    const auto data = device_tensor<int16_t>(count + 2);
    assert_ok(run(1, [&] {
        TPipe pipe;
        InitGlobalMemory(data[1], count, 7);
    }));
    for (const uint32_t i : {0U, 1U, 98177U, count, count + 1})
        assert_int_equal(fetch(data, i), i - 1 < count ? 7 : 0);
}

TEST(a_list_gives_each_tensor_and_its_shape)
{
    auto *list = static_cast<uint64_t *>(device_bytes(128));
    const auto address = reinterpret_cast<uint64_t>(list);
    for (const uint64_t count : {2, 0}) {
        const uint64_t words[] = {
            56, count << 32 | 2, 3, 4, uint64_t{!count} << 32 | 2, 5, 6, address + 8, address + 16};
        assert_ok(aclrtMemcpy(list, 128, words, sizeof words, ACL_MEMCPY_HOST_TO_DEVICE));
        assert_ok(run(1, [&] {
            const ListTensorDesc tensors(list);
            uint64_t shape[2];
            TensorDesc<uint64_t> second;
            second.SetShapeAddr(shape);
            tensors.GetDesc(second, 1);
            assert(tensors.GetSize() == 2 && tensors.GetDataPtr<uint64_t>(0) == list + 1);
            assert(second.GetDim() == 2 && second.GetShape(1) == 6 && second.GetIndex() == 1);
            assert(second.GetDataObj().GetSize() == 30 && second.GetDataObj().GetValue(0) == 3);
        }));
    }
}

TEST(one_group_of_blocks_waits_for_another)
{
    auto *flags = static_cast<uint8_t *>(device_bytes(3 * 512));
    const auto data = device_tensor<int32_t>(3 * 3 * 8);
    assert_ok(run(5, [&] {
        GroupBarrier<PipeMode::MTE3_MODE> barrier(flags, 3, 2);
        const auto x = ub<int32_t>(0, 24);
        const auto me = uint32_t(block_idx);
        EACH(round, 3)
        {
            if (me < 2) {
                barrier.Wait(me);
                DataCopy(x, data[24 * round], 24);
                EACH(i, 24) expect(x, i, round + 1);
                continue;
            }
            Duplicate(x, round + 1, 8);
            PipeBarrier<PIPE_ALL>();
            DataCopy(data[24 * round + 8 * (me - 2)], x, 8);
            barrier.Arrive(me - 2);
        }
    }));
}
