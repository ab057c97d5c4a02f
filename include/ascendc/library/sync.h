// Ordering among the units of one core, and among the blocks of a launch.
#pragma once

#include "tensor.h"

enum pipe_t {
    PIPE_S = BELAY_UNIT_S,
    PIPE_V,
    PIPE_M,
    PIPE_MTE1,
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_ALL,
    PIPE_FIX = BELAY_UNIT_FIX,
};

enum event_t : int32_t {
#ifndef EVENT_ID0 // some sources define the ids as macros first
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7,
#endif
};

enum cache_line_t {
    SINGLE_CACHE_LINE,
    ENTIRE_DATA_CACHE,
};

enum dcci_dst_t {
    CACHELINE_ALL,
    CACHELINE_UB,
    CACHELINE_OUT,
    CACHELINE_ATOMIC,
};

inline void pipe_barrier(pipe_t unit, BELAY_SITE)
{
    belay_pipe_barrier(site.As("pipe_barrier"), unit);
}

inline void set_flag(pipe_t from, pipe_t to, int32_t id, BELAY_SITE)
{
    belay_set_flag(site.As("set_flag"), from, to, id);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, BELAY_SITE)
{
    belay_wait_flag(site.As("wait_flag"), from, to, id);
}

inline void dcci(const volatile void *address, uint64_t lines, uint64_t = CACHELINE_ALL, BELAY_SITE)
{
    belay_flush_cache(site.As("dcci"),
                      lines == SINGLE_CACHE_LINE ? const_cast<const void *>(address) : nullptr);
}

namespace AscendC
{

#define BELAY_EVENT(from, to) from##_##to = PIPE_##from << 4 | PIPE_##to
enum class HardEvent : uint8_t {
    BELAY_EVENT(S, V),
    BELAY_EVENT(S, MTE2),
    BELAY_EVENT(S, MTE3),
    BELAY_EVENT(V, S),
    BELAY_EVENT(V, V),
    BELAY_EVENT(V, MTE2),
    BELAY_EVENT(V, MTE3),
    BELAY_EVENT(MTE2, S),
    BELAY_EVENT(MTE2, V),
    BELAY_EVENT(MTE2, MTE3),
    BELAY_EVENT(MTE3, S),
    BELAY_EVENT(MTE3, V),
    BELAY_EVENT(MTE3, MTE2),
    BELAY_EVENT(MTE2, MTE1),
    BELAY_EVENT(MTE1, MTE2),
    BELAY_EVENT(MTE1, M),
    BELAY_EVENT(M, MTE1),
    BELAY_EVENT(M, V),
    BELAY_EVENT(V, M),
    BELAY_EVENT(MTE3, MTE1),
    BELAY_EVENT(MTE1, MTE3),
    BELAY_EVENT(MTE1, V),
    BELAY_EVENT(V, MTE1),
    BELAY_EVENT(MTE2, M),
    BELAY_EVENT(M, MTE2),
    BELAY_EVENT(M, S),
    BELAY_EVENT(M, FIX),
    BELAY_EVENT(FIX, M),
    BELAY_EVENT(FIX, S),
    BELAY_EVENT(MTE2, FIX),
    BELAY_EVENT(FIX, MTE2),
    BELAY_EVENT(MTE3, FIX),
    BELAY_EVENT(FIX, MTE3),
    BELAY_EVENT(MTE1, FIX),
    BELAY_EVENT(FIX, MTE1),
    BELAY_EVENT(FIX, FIX),
};
#undef BELAY_EVENT

using TEventID = int8_t;
using MutexID = uint8_t;

} // namespace AscendC

namespace belay
{

constexpr unsigned Setter(AscendC::HardEvent event)
{
    return static_cast<unsigned>(event) >> 4;
}

constexpr unsigned Waiter(AscendC::HardEvent event)
{
    return static_cast<unsigned>(event) & 15;
}

} // namespace belay

namespace AscendC
{

template <HardEvent event>
void SetFlag(int32_t id, BELAY_SITE)
{
    belay_set_flag(site.As("SetFlag"), belay::Setter(event), belay::Waiter(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id, BELAY_SITE)
{
    belay_wait_flag(site.As("WaitFlag"), belay::Setter(event), belay::Waiter(event), id);
}

template <pipe_t unit>
void PipeBarrier(BELAY_SITE)
{
    belay_pipe_barrier(site.As("PipeBarrier"), unit);
}

struct Mutex {
    template <pipe_t unit>
    static void Lock(MutexID id, BELAY_SITE)
    {
        static_assert(unit != PIPE_ALL && belay::npuArch == 3510, "only Ascend 950 has Mutex");
        belay_pass_mutex(site.As("Mutex::Lock"), unit, id, true);
    }

    template <pipe_t unit>
    static void Unlock(MutexID id, BELAY_SITE)
    {
        belay_pass_mutex(site.As("Mutex::Unlock"), unit, id, false);
    }
};

inline MutexID AllocMutexID(BELAY_SITE)
{
    return belay_allocate_mutex(site.As("AllocMutexID"));
}

inline void ReleaseMutexID(MutexID id, BELAY_SITE)
{
    belay_release_mutex(site.As("ReleaseMutexID"), id);
}

// Across blocks. The hardware keeps these calls' flags in the two workspaces; here the runtime
// keeps them, which lets it prove that a wait can never end.

template <bool isAIVOnly = true>
void SyncAll(BELAY_SITE)
{
    belay_sync_all(site.As("SyncAll"), isAIVOnly, 0);
}

template <bool isAIVOnly = true>
void SyncAll(belay::Global<int32_t>, belay::Local<int32_t>, int32_t cores = 0, BELAY_SITE)
{
    belay_sync_all(site.As("SyncAll"), isAIVOnly, cores);
}

template <bool isAIVOnly = true>
void IBSet(belay::Global<int32_t>, belay::Local<int32_t>, int32_t block, int32_t event, BELAY_SITE)
{
    belay_signal_block(site.As("IBSet"), block, event);
}

template <bool isAIVOnly = true>
void IBWait(belay::Global<int32_t>, belay::Local<int32_t>, int32_t block, int32_t event, BELAY_SITE)
{
    belay_await_block(site.As("IBWait"), block, event);
}

inline void InitDetermineComputeWorkspace(belay::Global<int32_t>, belay::Local<int32_t>, BELAY_SITE)
{
    belay_pipe_barrier(site.As("InitDetermineComputeWorkspace"), PIPE_ALL);
}

inline void WaitPreBlock(belay::Global<int32_t>, belay::Local<int32_t>, BELAY_SITE)
{
    belay_await_previous_block(site.As("WaitPreBlock"));
}

inline void NotifyNextBlock(belay::Global<int32_t>, belay::Local<int32_t>, BELAY_SITE)
{
    belay_signal_next_block(site.As("NotifyNextBlock"));
}

// Caches and memory barriers. Memory is coherent here, so only the checker takes notice.

enum class MemDsbT {
    ALL,
    DDR,
    UB,
    SEQ,
};

enum class CacheLine : uint64_t {
    SINGLE_CACHE_LINE,
    ENTIRE_DATA_CACHE,
};

enum class DcciDst : uint64_t {
    CACHELINE_ALL,
    CACHELINE_UB,
    CACHELINE_OUT,
    CACHELINE_ATOMIC,
};

template <MemDsbT>
void DataSyncBarrier(BELAY_SITE)
{
    belay_pipe_barrier(site.As("DataSyncBarrier"), PIPE_ALL);
}

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const belay::bases::View<T> &tensor, BELAY_SITE)
{
    belay_flush_cache(site.As("DataCacheCleanAndInvalid"),
                      lines == CacheLine::SINGLE_CACHE_LINE ? tensor.data : nullptr);
}

template <class T>
T ReadGmByPassDCache(const T *address, BELAY_SITE)
{
    return belay::LoadGlobal(site.As("ReadGmByPassDCache"), address, BELAY_UNCACHED);
}

template <class T>
void WriteGmByPassDCache(T *address, belay::Scalar<T> value, BELAY_SITE)
{
    belay::StoreGlobal(site.As("WriteGmByPassDCache"), address, value, BELAY_UNCACHED);
}

// These let a kernel overlap the next one in its stream, which it is never obliged to do.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart()
{
}

inline void WaitPreTaskEnd() {}

} // namespace AscendC
