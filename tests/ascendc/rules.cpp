// The hardware's rules. Each kernel runs with its mistake and then corrected, with and without the
// checker.
#include <cstdlib>
#include <cstring>

#include "support.h"

struct Rule {
    int line;
    uint32_t blocks;
    aclError code; // what the mistake gives, with or without the checker
    const char *says;
    void (*kernel)(bool wrong);
    bool is_warning = false;
};

#define RULE(blocks, code, says, ...) {__LINE__, blocks, code, says, [](bool wrong) __VA_ARGS__},
#define FAULT(says, ...) RULE(1, EXCEPTION, says, __VA_ARGS__)
#define WARNING(blocks, says, ...)                                                                 \
    {__LINE__, blocks, ACL_SUCCESS, says, [](bool wrong) __VA_ARGS__, true},
#define SILENT(says, ...) RULE(1, ACL_SUCCESS, says, __VA_ARGS__)

static GlobalTensor<float> gm; // 1024 elements
constexpr uint32_t UB_SIZE = 196608;

template <HardEvent event>
static void order(bool skip = false)
{
    if (!skip) {
        SetFlag<event>(EVENT_ID1);
        WaitFlag<event>(EVENT_ID1);
    }
}

static void store_tile(uint32_t at, uint32_t count)
{
    DataCopyPad(gm[at], ub(0), DataCopyExtParams(1, count * sizeof(float), 0, 0, 0));
}

// The first 64 KiB of UB hold values, which differ from block to block.
constexpr uint32_t UNWRITTEN = 64 << 10;

static void prepare_ub()
{
    Duplicate(ub(0, UNWRITTEN / 4), float(block_idx), UNWRITTEN / 4);
    PipeBarrier<PIPE_ALL>();
}

[[maybe_unused]] __aicore__ static void clear(float *floats, size_t size)
{
    memset(floats, 0, size);
}

static void flush()
{
    dcci(nullptr, ENTIRE_DATA_CACHE);
}

template <TPosition position>
struct Queue : TQue<position, 1> {
    explicit Queue(uint8_t buffers = 1) { GetTPipePtr()->InitBuffer(*this, buffers, 256); }
    LocalTensor<float> alloc() { return this->template AllocTensor<float>(); }
    LocalTensor<float> pass(const LocalTensor<float> &tensor)
    {
        this->EnQue(tensor);
        return this->template DeQue<float>();
    }
};

// clang-format off
static const Rule rules[] = {
    // What faults on hardware.
    FAULT("has its destination at UB offset 4, which is not a multiple of 32", {
        DataCopy(ub(0)[wrong ? 1 : 8], gm, 8);
    })
    FAULT("has its second source at UB offset 260", {
        Add(ub(0), ub(0), ub(256)[wrong ? 1 : 8], 8);
    })
    FAULT("has its destination at UB offset 4, which is not a multiple of 8", {
        ReduceMax(ub(0)[1], ub(256), ub(512), 8, wrong);
    })
    FAULT("but UB has 196608 bytes and this kernel's buffers add up to 196640", {
        TPipe pipe;
        TBuf<> all;
        pipe.InitBuffer(all, UB_SIZE + wrong);
        Duplicate(all.Get<float>(), 0.0F, int32_t(all.Get<float>().GetSize()));
    })
    FAULT("is given a LocalTensor that has no buffer", {
        Abs(ub(0), wrong ? LocalTensor<float>() : ub(256), 8);
    })
    FAULT("is given the negative count -1", { Abs(ub(0), ub(0), wrong ? -1 : 0); })
    FAULT("writes 256 bytes of memory that it may not use", {
        DataCopy(gm[wrong ? 1020 : 960], ub(0), 64);
    })
    FAULT("reads 32 bytes of the host's memory", {
        static float on_host[8];
        DataCopy(ub(0), wrong ? tensor_at(on_host) : gm, 8);
    })
    RULE(2, TIMEOUT, "every other block has ended or waits too", {
        if (block_idx == 0 || !wrong)
            SyncAll();
    })
    FAULT("reads a null address in GM", { DataCopy(ub(0), wrong ? GlobalTensor<float>() : gm, 8); })
    FAULT("has a GM address that is not a multiple of the element size", {
        DataCopy(ub(0), gm.ReinterpretCast<uint8_t>()[wrong ? 2 : 4].ReinterpretCast<float>(), 8);
    })
    FAULT("has a blockLen of 6", { DataCopyPad(gm, ub(0), DataCopyExtParams(1, wrong ? 6 : 8, 0, 0, 0)); })
    FAULT("pads with 36 bytes on one side", {
        DataCopyPad(ub(0), gm, DataCopyExtParams(1, 4, 0, 0, 0), {true, uint8_t(8 + wrong), 0, 0});
    })
    FAULT("offsets count bytes", {
        Duplicate(ub<uint32_t>(256), wrong ? 1 : 4, 8);
        Gather(ub(0), ub(512), ub<uint32_t>(256), 0, 8);
    })
    FAULT("can compare int32 elements only with CMPMODE::EQ", {
        Compares(ub<uint8_t>(0), ub<int32_t>(256), 0, wrong ? CMPMODE::LT : CMPMODE::EQ, 64);
    })
    FAULT("finds none of the queue's 1 buffers free", {
        TPipe pipe;
        Queue<TPosition::VECIN> queue(wrong ? 1 : 2);
        queue.alloc();
        queue.alloc();
    })
    FAULT("an earlier EnQue returned false", {
        TPipe pipe;
        Queue<TPosition::VECIN> queue(2);
        if (wrong)
            queue.EnQue(queue.alloc());
        queue.pass(queue.alloc());
        if (wrong)
            queue.DeQue<float>();
    })
    FAULT("makes a second TPipe while the first is alive", {
        TPipe first;
        if (!wrong)
            first.Destroy();
        TPipe second;
    })
    FAULT("is given a tensor in L1, but works only on UB", {
        Duplicate(LocalTensor<float>(wrong ? TPosition::A1 : TPosition::VECIN, 0, 8), 1.0F, 8);
    })
    FAULT("is given event id 8", {
        SetFlag<HardEvent::V_S>(7 + wrong);
        WaitFlag<HardEvent::V_S>(7);
    })
    RULE(1, TIMEOUT, "waits for ever: no SetFlag", {
        SetFlag<HardEvent::V_S>(0);
        WaitFlag<HardEvent::V_S>(wrong);
    })

    // What hardware lets pass.
    SILENT("copies only 16 of its 20 elements", { DataCopy(ub(0), gm, wrong ? 20 : 24); })
    SILENT("compares only 64 of its 100 elements", {
        Compares(ub<uint8_t>(0), ub(256, 128), 0, CMPMODE::LT, wrong ? 100 : 128);
    })
    SILENT("writes 4 bytes past the end of its buffer", { Duplicate(ub(0, 64), 0.0F, 64 + wrong); })
    SILENT("uses the last 8 KiB of UB as scratch", {
        ub(wrong ? 188416 : 188160);
        Select(ub(0), ub<uint8_t>(256), ub(0), 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    })
    SILENT("is given 256 as repeat, which has only 8 bits and becomes 0", {
        Abs(ub(0, 16384), ub(0, 16384), 64, 255 + wrong, {});
    })
    SILENT("is given 256 as a stride", { Abs(ub(0), ub(0), 64, 1, {1, 1, 8, 255 + wrong}); })
    SILENT("overlaps its first source without coinciding", {
        Abs(ub(0, 256)[wrong ? 8 : 64], ub(0, 256), 64);
    })
    SILENT("overlaps its first source without coinciding", {
        Cast(ub(0, 256), ub<half>(0, 512)[wrong ? 0 : 256], RoundMode::CAST_NONE, 256);
    })
    SILENT("what an earlier repeat of the same call wrote", {
        Abs(ub(0, 512)[wrong ? 64 : 256], ub(0, 512), 32, 2, {});
    })
    SILENT("brings the queue buffers at this position to 9", {
        TPipe pipe;
        Queue<TPosition::VECIN> first(4), second(4 + wrong);
    })
    SILENT("makes buffer number 65", {
        TPipe pipe;
        TBuf<> buffer;
        for (int i = 0; i < 64 + wrong; i++)
            pipe.InitBuffer(buffer, 32);
    })
    SILENT("call DisableDmaAtomic first", {
        SetAtomicAdd<float>();
        if (!wrong)
            SetAtomicNone();
    })
    SILENT("call SetMaskNorm first", {
        SetMaskCount();
        if (!wrong)
            SetMaskNorm();
    })
    SILENT("sets MTE2_V event 0 again", {
        SetFlag<HardEvent::MTE2_V>(0);
        SetFlag<HardEvent::MTE2_V>(!wrong);
        WaitFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(!wrong);
    })
    SILENT("leaves MTE3_MTE2 event 2 set", {
        SetFlag<HardEvent::MTE3_MTE2>(2);
        wrong ? PipeBarrier<PIPE_ALL>() : WaitFlag<HardEvent::MTE3_MTE2>(2);
    })
    WARNING(1, "reads a tensor after FreeTensor", {
        TPipe pipe;
        Queue<TPosition::VECIN> in;
        auto x = in.pass(in.alloc());
        wrong ? in.FreeTensor(x) : void();
        Abs(ub(1024), x, 64);
    })
    WARNING(1, "reads past the size that SetGlobalBuffer gave", {
        GlobalTensor<float> part;
        part.SetGlobalBuffer(gm.GetPhyAddr(), 100);
        DataCopy(ub(0), part[wrong ? 128 : 40], 64);
    })

    // The units of one core.
    SILENT("SetFlag and WaitFlag with HardEvent::MTE2_V", {
        DataCopy(ub(0), gm, 64);
        order<HardEvent::MTE2_V>(wrong);
        Abs(ub(256), ub(0), 64);
    })
    SILENT("HardEvent::V_MTE3", {
        wrong ? order<HardEvent::V_MTE3>() : void();
        Duplicate(ub(0), 1.0F, 64);
        order<HardEvent::V_MTE3>(wrong);
        DataCopy(gm, ub(0), 64);
    })
    SILENT("may still be reading, since the MTE2 unit does not wait", {
        for (int tile = 0; tile < 2; tile++) {
            DataCopy(ub(0), gm[64 * tile], 64);
            order<HardEvent::MTE2_MTE3>();
            DataCopy(gm[512 + 64 * tile], ub(0), 64);
            wrong ? PipeBarrier<PIPE_MTE2>() : PipeBarrier<PIPE_ALL>();
        }
    })
    SILENT("put PipeBarrier<PIPE_MTE3> between them", {
        store_tile(0, 16);
        wrong ? void() : PipeBarrier<PIPE_MTE3>();
        store_tile(10, 16);
    })
    SILENT("reads GM that DataCopyPad at ", {
        store_tile(0, 64);
        order<HardEvent::MTE3_MTE2>(wrong);
        DataCopy(ub(256), gm, 64);
    })
    SILENT("HardEvent::MTE2_V", {
        DataCopy(ub(0), gm, 64);
        Adds(ub(0), ub(0), wrong ? 1 : ub(0).GetValue(0), 64);
    })
    SILENT("HardEvent::MTE2_MTE3", {
        TPipe pipe;
        Queue<TPosition::VECIN> in(2);
        Queue<TPosition::VECOUT> out(2);
        for (int tile = 0; tile < 8; tile++) {
            auto x = in.alloc(), y = out.alloc();
            DataCopy(x, gm[64 * tile], 64);
            x = in.pass(x);
            Abs(y, x, 64);
            y = wrong ? y : out.pass(y);
            DataCopy(gm[64 * tile], wrong ? x : y, 64);
            in.FreeTensor(x);
            out.FreeTensor(y);
        }
    })
    SILENT("HardEvent::MTE2_MTE3", {
        TPipe pipe;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
        pipe.InitBuffer(through, 1, 256);
        for (int tile = 0; tile < 2; tile++) {
            auto x = through.AllocTensor<float>();
            DataCopy(x, gm[64 * tile], 64);
            if (!wrong && through.EnQue(x))
                x = through.DeQue<float>();
            DataCopy(gm[512 + 64 * tile], x, 64);
            through.FreeTensor(x);
        }
    })

    SILENT("HardEvent::MTE2_MTE3", {
        TPipe pipe;
        DataCopy(ub(0), gm, 64);
        wrong ? pipe.DestroyWithoutPipeAll() : pipe.Destroy();
        DataCopy(gm[64], ub(0), 64);
    })
    RULE(2, ACL_SUCCESS, "HardEvent::MTE2_MTE3", {
        DataCopy(ub(0), gm[512], 8);
        wrong ? void() : WaitPreBlock({}, ub<int32_t>(256));
        DataCopy(gm[8 * block_idx], ub(0), 8);
        NotifyNextBlock({}, ub<int32_t>(256));
    })

    // The scalar cache.
    SILENT("stored through its scalar cache and has not flushed", {
        gm.SetValue(3, 1);
        if (!wrong)
            DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(gm);
        DataCopy(ub(0), gm, 8);
    })
    SILENT("still holds what was there before a copy overwrote it", {
        gm.GetValue(0);
        store_tile(0, 8);
        if (!wrong)
            dcci(gm.GetPhyAddr(), cache_line_t::ENTIRE_DATA_CACHE);
        gm.GetValue(1);
    })

    // Blocks.
    RULE(4, ACL_SUCCESS, "both write the 24 bytes at", {
        store_tile(10 * block_idx, wrong ? 16 : 10);
    })
    RULE(2, ACL_SUCCESS, "both write the 32 bytes at", {
        if (block_idx == 0)
            store_tile(0, 8);
        wrong ? void() : SyncAll();
        SetAtomicAdd<float>();
        PipeBarrier<PIPE_MTE3>();
        store_tile(0, 8);
        SetAtomicNone();
    })
    RULE(2, ACL_SUCCESS, "both write the 32 bytes at", {
        const GlobalTensor<int32_t> workspace;
        wrong ? void() : WaitPreBlock(workspace, ub<int32_t>(0));
        store_tile(0, 8);
        NotifyNextBlock(workspace, ub<int32_t>(0));
    })
    RULE(4, ACL_SUCCESS, "both store into the 64-byte line", {
        gm.SetValue(block_idx * (wrong ? 1 : 16), 1);
    })
    RULE(8, ACL_SUCCESS, "both store into the 64-byte line", {
        flush();
        gm.SetValue(block_idx * (wrong ? 1 : 16), 1);
        flush();
    })
    WARNING(3, "write the same values to the 32 bytes", {
        Duplicate(ub(0), 5.0F, 8);
        order<HardEvent::V_MTE3>();
        store_tile(wrong ? 0 : 8 * block_idx, 8);
    })
    WARNING(3, "write the same values to the 4 bytes", {
        if (wrong || block_idx == 0)
            gm.SetValue(0, 7);
    })
    RULE(2, ACL_SUCCESS, "both write the 4 bytes", {
        if (wrong || block_idx == 0)
            gm.SetValue(0, float(block_idx));
    })
    RULE(2, ACL_SUCCESS, "writes, in a race; put SyncAll between them", {
        block_idx == 1 ? store_tile(0, 64) : void();
        wrong ? void() : SyncAll();
        block_idx == 0 ? DataCopy(ub(0), gm, 64) : void();
    })
    RULE(2, ACL_SUCCESS, "writes, in a race", {
        if (block_idx == 0) {
            wrong ? IBSet({}, ub<int32_t>(0), 0, 1) : void();
            store_tile(0, 64);
            wrong ? void() : IBSet({}, ub<int32_t>(0), 0, 1);
        } else {
            IBWait({}, ub<int32_t>(0), 0, 1);
            DataCopy(ub(0), gm, 64);
        }
    })
    RULE(2, ACL_SUCCESS, "writes, in a race", { // through a flag of their own, polled with a copy
        if (block_idx == 0) {
            Duplicate(ub(0), 1.0F, 64);
            order<HardEvent::V_MTE3>();
            store_tile(0, 64);
            PipeBarrier<PIPE_MTE3>();
            store_tile(512, 8);
            return;
        }
        for (ub(0).SetValue(0, wrong); ub(0).GetValue(0) == 0;)
            DataCopy(ub(0), gm[512], 8);
        DataCopy(ub(256), gm, 64);
    })
    RULE(2, ACL_SUCCESS, "reads the 4 bytes at", {
        block_idx == 0 ? gm.SetValue(0, 42) : void(gm.GetValue(wrong ? 0 : 16));
    })
    RULE(2, ACL_SUCCESS, "is still in that core's cache", {
        block_idx == 0 ? gm.SetValue(0, 42) : void();
        wrong ? void() : flush();
        SyncAll();
        block_idx == 1 ? DataCopy(ub(0), gm, 8) : void();
    })
    RULE(2, ACL_SUCCESS, "from its cache, which may have loaded them before", {
        block_idx == 0 ? store_tile(0, 8) : void(gm.GetValue(8));
        SyncAll();
        wrong ? void() : flush();
        block_idx == 1 ? void(gm.GetValue(0)) : void();
    })

#ifdef BELAY_INSTRUMENTED
    // What only a kernel with checked loads and stores can show.
    WARNING(1, "at UB offset 65536 that nothing wrote", { ub(wrong ? UNWRITTEN : 0).GetValue(0); })
    WARNING(1, "that nothing wrote", {
        ReduceSum(ub(0), ub(UNWRITTEN - 256, 128), ub(256), 64 + wrong);
    })
    WARNING(1, "were computed from bytes that nothing wrote", {
        DataCopyPad(ub(0), gm, DataCopyExtParams(1, 20, 0, 0, 0), {false, 0, 0, 0});
        order<HardEvent::MTE2_V>();
        Muls(ub(0), ub(0), 2.0F, 8);
        order<HardEvent::V_MTE3>();
        store_tile(64, wrong ? 8 : 5);
    })
    SILENT("HardEvent::MTE2_S", {
        DataCopy(ub(0), gm, 64);
        order<HardEvent::MTE2_S>(wrong);
        ub(256)(0) = *(volatile __ubuf__ float *)ub(0).GetPhyAddr();
    })
    SILENT("a store through a pointer may still be writing", {
        *(__ubuf__ float *)ub(0).GetPhyAddr() = 1;
        order<HardEvent::S_MTE3>(wrong);
        store_tile(0, 8);
    })
    RULE(16, ACL_SUCCESS, "(through a pointer) both store into the 64-byte line", {
        gm(block_idx * (wrong ? 1 : 16)) = 7;
        flush();
    })
    RULE(2, ACL_SUCCESS, "(through a pointer) both write the 4 bytes", {
        for (int i = 0; i < 16 + wrong; i++)
            gm.GetPhyAddr()[16 * block_idx + i] = float(i + block_idx);
    })
    RULE(2, ACL_SUCCESS, "(through a pointer) both write the 64 bytes", {
        clear(gm.GetPhyAddr(16 * block_idx), wrong ? 128 : 64);
    })
#endif
};
// clang-format on

struct Trial {
    const Rule *rule;
    bool wrong, checked;
};

static outcome attempt(Trial trial)
{
    return run_in_child(
        [](const void *argument) {
            const Trial &given = *static_cast<const Trial *>(argument);
            setenv("BELAY_CHECK", given.checked ? "1" : "0", 1);
            setenv("BELAY_THREADS", "1", 1); // the races are real ones otherwise
            gm = device_tensor<float>(1024);
            const aclError code = run(given.rule->blocks, [&] {
                prepare_ub();
                given.rule->kernel(given.wrong);
            });
            assert_code(code, given.wrong ? given.rule->code : 0);
            if (code && !given.checked)
                fputs(message(), stderr);
            assert_ok(aclrtFree(gm.GetPhyAddr()));
            assert_ok(aclrtDestroyStream(stream()));
        },
        &trial);
}

TEST_ROWS(rule, rules)
{
    printf("the rule at line %d\n", row->line);
    fflush(stdout);
    const outcome plain = attempt({row, true, false});
    assert_int_equal(plain.status, 0);
    if (row->code) {
        assert_contains(plain.output, row->says);
        assert_contains(plain.output, "kernel run_body");
        assert_contains(plain.output, ", block 0: ");
        assert_contains(plain.output, "rules.cpp:");
    } else {
        assert_string_equal(plain.output, "");
    }

    const outcome checked = attempt({row, true, true});
    assert_contains(checked.output, row->says);
    assert_int_equal(checked.status, row->is_warning ? 0 : 66);

    const outcome corrected = attempt({row, false, true});
    printf("%s", corrected.output);
    assert_null(strstr(corrected.output, "kernel"));
    assert_int_equal(corrected.status, 0);
}

__global__ __aicore__ void fill(__gm__ float *out, bool by_copy)
{
    if (by_copy)
        DataCopy(tensor_at(out), ub(0), 8);
    else
        out[3] = 1;
}

static const bool ways[] = {
    true,
#ifdef BELAY_INSTRUMENTED
    false,
#endif
};

TEST_ROWS(a_kernels_accesses_count_in_races_between_streams, ways)
{
    static bool by_copy;
    by_copy = *row;
    for (bool waits : {false, true}) {
        const outcome result = run_in_child(
            [](const void *argument) {
                setenv("BELAY_CHECK", "1", 1);
                float *out = device_tensor<float>(8).GetPhyAddr();
                fill<<<1, nullptr, stream()>>>(out, by_copy);
                if (*static_cast<const bool *>(argument))
                    assert_ok(aclrtSynchronizeStream(stream()));
                fetch(out + 3);
                assert_ok(aclrtSynchronizeStream(stream()));
            },
            &waits);
        assert_int_equal(result.status, waits ? 0 : 66);
        if (!waits)
            assert_contains(result.output, "race");
    }
}
