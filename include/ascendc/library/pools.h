// Pools: ranges of a pipe's memory that a kernel shares out itself, and the UB that is left over.
#pragma once

#include "buffers.h"

namespace belay
{

struct Pool : belay_pool {
    Pool() : belay_pool{} {}

    bool Assign(uint32_t address, uint32_t bytes)
    {
        start = next = address;
        size = (bytes + 31) / 32 * 32;
        buffers = 0;
        return true;
    }

    // Taking the bytes from a copy lets the checker see whether they fit.
    bool Share(const belay_call *call, Pool other, uint32_t bytes)
    {
        other.Rewind();
        return Assign(belay_pool_take(call, &other, bytes), other.size);
    }

    void Rewind() { Assign(start, size); }

    uint8_t buffers = 0;
};

} // namespace belay

// Last in a class, it makes that a pool. The runtime keeps the buffers' records, so handles are
// null.
#define EXTERN_IMPL_BUFPOOL(Class, position, maxBuffers)                                           \
public:                                                                                            \
    static constexpr AscendC::TPosition poolPos = position;                                        \
    void Init()                                                                                    \
    {                                                                                              \
        belayPool = {};                                                                            \
    }                                                                                              \
    void Reset(BELAY_SITE)                                                                         \
    {                                                                                              \
        belay_pipe_barrier(site.As("Reset"), PIPE_ALL);                                            \
        belayPool.Rewind();                                                                        \
    }                                                                                              \
    uint32_t GetCurAddr() const                                                                    \
    {                                                                                              \
        return belayPool.next;                                                                     \
    }                                                                                              \
    void SetCurAddr(uint32_t address)                                                              \
    {                                                                                              \
        belayPool.next = address;                                                                  \
    }                                                                                              \
    uint8_t GetCurBufSize() const                                                                  \
    {                                                                                              \
        return belayPool.buffers;                                                                  \
    }                                                                                              \
    void SetCurBufSize(uint8_t count)                                                              \
    {                                                                                              \
        belayPool.buffers = count;                                                                 \
    }                                                                                              \
    AscendC::TBufHandle GetBufHandle(uint8_t) const                                                \
    {                                                                                              \
        return nullptr;                                                                            \
    }                                                                                              \
    belay::Pool belayPool

namespace AscendC
{

template <TPosition at, uint32_t maxBuffers = 4>
class TBufPool
{
public:
    template <class Queue>
    bool InitBuffer(Queue &que, uint8_t buffers, uint32_t bytesEach, BELAY_SITE)
    {
        que.InitStartBufHandle(nullptr, buffers, bytesEach, site);
        for (uint32_t i = 0; i < buffers; i++)
            que.InitBufHandle(this, i, nullptr,
                              belay_pool_take(site.As("InitBuffer"), &belayPool, bytesEach),
                              bytesEach, site);
        SetCurBufSize(static_cast<uint8_t>(GetCurBufSize() + buffers));
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position> &buf, uint32_t bytes, BELAY_SITE)
    {
        return InitBuffer(buf, 1, bytes, site);
    }

    template <class Pool>
    bool InitBufPool(Pool &pool, uint32_t bytes, BELAY_SITE)
    {
        return pool.belayPool.Assign(belay_pool_take(site.As("InitBufPool"), &belayPool, bytes),
                                     bytes);
    }

    template <class Pool, class Other, class = decltype(Other::poolPos)>
    bool InitBufPool(Pool &pool, uint32_t bytes, Other &shared, BELAY_SITE)
    {
        return pool.belayPool.Share(site.As("InitBufPool"), shared.belayPool, bytes);
    }

    EXTERN_IMPL_BUFPOOL(TBufPool, at, maxBuffers);
};

template <class T, TPosition at>
bool PopStackBuffer(LocalTensor<T> &tensor, BELAY_SITE)
{
    tensor = LocalTensor<T>(belay_free_ub(site.As("PopStackBuffer")), at);
    return true;
}

} // namespace AscendC
