// Sharing out a core's memories: pipes, queues, plain buffers and the bump allocator.
#pragma once

#include "sync.h"
#include "tensor.h"

namespace belay
{

// Gives a queue other ends for as long as it lives.
class Hop
{
public:
    Hop(belay_queue &of, AscendC::TPosition src, AscendC::TPosition dst)
        : queue(of), from(of.from), to(of.to)
    {
        queue.from = static_cast<uint8_t>(src);
        queue.to = static_cast<uint8_t>(dst);
    }

    ~Hop()
    {
        queue.from = from;
        queue.to = to;
    }

private:
    belay_queue &queue;
    uint8_t from, to;
};

} // namespace belay

namespace AscendC
{

using TBufHandle = uint8_t *;

// The last argument, a tuning mask, has no effect on results.
template <TPosition from, TPosition to, int32_t depth, auto = 0>
class TQueBind
{
    static_assert(depth >= 0 && depth <= BELAY_QUEUE_CAPACITY, "a queue's depth is 0 to 64");

public:
    TQueBind()
    {
        queue.from = static_cast<uint8_t>(from);
        queue.to = static_cast<uint8_t>(to);
        queue.depth = depth == 0 ? BELAY_QUEUE_CAPACITY : depth;
    }

    template <class T>
    LocalTensor<T> AllocTensor(BELAY_SITE)
    {
        return {belay_queue_alloc(site.As("AllocTensor"), &queue), Position()};
    }

    template <class T>
    void AllocTensor(LocalTensor<T> &tensor, BELAY_SITE)
    {
        tensor = AllocTensor<T>(site);
    }

    template <class T>
    bool EnQue(belay::Local<T> tensor, BELAY_SITE)
    {
        return belay_queue_push(site.As("EnQue"), &queue, tensor.bufferId);
    }

    template <class T>
    LocalTensor<T> DeQue(BELAY_SITE)
    {
        return {belay_queue_pop(site.As("DeQue"), &queue), Position()};
    }

    template <class T>
    void DeQue(LocalTensor<T> &tensor, BELAY_SITE)
    {
        tensor = DeQue<T>(site);
    }

    template <class T>
    void FreeTensor(belay::Local<T> tensor, BELAY_SITE)
    {
        belay_queue_free(site.As("FreeTensor"), &queue, tensor.bufferId);
    }

    // These name one hop of a buffer that makes several, and order only its two units.
    template <TPosition src, TPosition dst, class T>
    bool EnQue(belay::Local<T> tensor, BELAY_SITE)
    {
        const belay::Hop hop(queue, src, dst);
        return EnQue(tensor, site);
    }

    template <TPosition src, TPosition dst, class T>
    LocalTensor<T> DeQue(BELAY_SITE)
    {
        const TPosition own = Position();
        const belay::Hop hop(queue, src, dst);
        return {belay_queue_pop(site.As("DeQue"), &queue), own};
    }

    // A pool calls the first of these, and then the second for each buffer.
    void InitStartBufHandle(TBufHandle, uint8_t buffers, uint32_t, BELAY_SITE)
    {
        queue = TQueBind().queue;
        queue.buffer_count = buffers;
        queue.first_id = belay_pool_records(site.As("InitBuffer"), this, buffers, true);
    }

    void InitBufHandle(const void *, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes,
                       BELAY_SITE)
    {
        belay_pool_place(site.As("InitBuffer"), queue.first_id + index,
                         static_cast<unsigned>(Position()), address, bytes);
    }

    bool HasTensorInQue() const { return queue.length != 0; }
    bool VacantInQue() const { return queue.length < queue.depth; }
    int32_t GetTensorCountInQue() const { return queue.length; }

    bool HasIdleBuffer(BELAY_SITE) const
    {
        return belay_queue_has_idle(site.As("HasIdleBuffer"), &queue);
    }

    // Waits for every pending release, so that the queue's events can be used elsewhere.
    void FreeAllEvent(BELAY_SITE) { belay_pipe_barrier(site.As("FreeAllEvent"), PIPE_ALL); }

    belay_queue queue{};

private:
    TPosition Position() const
    {
        return static_cast<TPosition>(belay_queue_position(queue.from, queue.to));
    }
};

template <TPosition at, int32_t depth, auto mask = 0>
class TQue : public TQueBind<at == TPosition::VECIN ? TPosition::GM : at,
                             at == TPosition::VECOUT ? TPosition::GM : at, depth, mask>
{
};

template <TPosition from, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<from, TPosition::TSCM, depth, mask>;

template <TPosition at = TPosition::LCM>
class TBuf
{
public:
    template <class T>
    LocalTensor<T> Get() const
    {
        return {buffer, at};
    }

    template <class T>
    LocalTensor<T> Get(uint32_t count) const
    {
        return GetWithOffset<T>(count, 0);
    }

    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset) const
    {
        LocalTensor<T> part = Get<uint8_t>()[byteOffset].template ReinterpretCast<T>();
        part.SetSize(count);
        return part;
    }

    // As a queue of one buffer, which is taken to order every unit.
    template <class T>
    LocalTensor<T> AllocTensor() const
    {
        return Get<T>();
    }

    template <class T>
    bool EnQue(belay::Local<T>) const
    {
        return true;
    }

    template <class T>
    LocalTensor<T> DeQue(BELAY_SITE) const
    {
        belay_pipe_barrier(site.As("DeQue"), PIPE_ALL);
        return Get<T>();
    }

    template <class T>
    void FreeTensor(belay::Local<T>, BELAY_SITE) const
    {
        belay_pipe_barrier(site.As("FreeTensor"), PIPE_ALL);
    }

    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t, BELAY_SITE)
    {
        buffer.id = belay_pool_records(site.As("InitBuffer"), this, 1, false);
    }

    void InitBufHandle(const void *, uint32_t, TBufHandle, uint32_t address, uint32_t bytes,
                       BELAY_SITE)
    {
        buffer = belay_pool_place(site.As("InitBuffer"), buffer.id, static_cast<unsigned>(at),
                                  address, bytes);
    }

    belay_buffer buffer{};
};

class TPipe
{
public:
    explicit TPipe(BELAY_SITE) { belay_pipe_open(site.As("TPipe"), this); }
    ~TPipe() { Destroy(); }
    TPipe(const TPipe &) = delete;
    TPipe &operator=(const TPipe &) = delete;

    template <class Queue>
    bool InitBuffer(Queue &que, uint8_t buffers, uint32_t bytesEach, BELAY_SITE)
    {
        belay_queue_init(site.As("InitBuffer"), &que.queue, buffers, bytesEach);
        return true;
    }

    template <TPosition at>
    bool InitBuffer(TBuf<at> &buf, uint32_t bytes, BELAY_SITE)
    {
        buf.buffer = belay_pipe_buffer(site.As("InitBuffer"), static_cast<unsigned>(at), bytes);
        return true;
    }

    template <class Pool>
    bool InitBufPool(Pool &pool, uint32_t bytes, BELAY_SITE)
    {
        const auto position = static_cast<unsigned>(Pool::poolPos);
        return pool.belayPool.Assign(belay_pool_reserve(site.As("InitBufPool"), position, bytes),
                                     bytes);
    }

    template <class Pool, class Other, class = decltype(Other::poolPos)>
    bool InitBufPool(Pool &pool, uint32_t bytes, Other &shared, BELAY_SITE)
    {
        return pool.belayPool.Share(site.As("InitBufPool"), shared.belayPool, bytes);
    }

    void Init(BELAY_SITE) { belay_pipe_open(site.As("Init"), this); }
    void Reset(BELAY_SITE) { belay_pipe_reset(site.As("Reset")); }
    void Destroy() { belay_pipe_close(this); }
    void DestroyWithoutPipeAll(BELAY_SITE)
    {
        belay_pipe_drop(site.As("DestroyWithoutPipeAll"), this);
    }

    TEventID FetchEventID(HardEvent event, BELAY_SITE)
    {
        return Find(event, false, site.As("FetchEventID"));
    }

    template <HardEvent event>
    TEventID FetchEventID(BELAY_SITE)
    {
        return FetchEventID(event, site);
    }

    template <HardEvent event>
    TEventID AllocEventID(BELAY_SITE)
    {
        return Find(event, true, site.As("AllocEventID"));
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id, BELAY_SITE)
    {
        belay_release_event(site.As("ReleaseEventID"), belay::Setter(event), belay::Waiter(event),
                            id);
    }

private:
    static TEventID Find(HardEvent event, bool reserve, const belay_call *call)
    {
        return static_cast<TEventID>(
            belay_find_event(call, belay::Setter(event), belay::Waiter(event), reserve));
    }
};

enum class Hardware : uint8_t {
    GM,
    UB,
    L1,
    L0A,
    L0B,
    L0C,
    BIAS,
    FIXBUF,
    MAX,
};

template <Hardware memory = Hardware::UB>
class LocalMemAllocator
{
    static_assert(memory != Hardware::GM && memory != Hardware::MAX, "that is no memory of a core");

public:
    template <TPosition at, class T>
    LocalTensor<T> Alloc(uint32_t count, BELAY_SITE)
    {
        LocalTensor<T> tensor(at, next, count, site);
        next += tensor.room;
        return tensor;
    }

    template <TPosition at, class T, uint32_t count>
    LocalTensor<T> Alloc(BELAY_SITE)
    {
        return Alloc<at, T>(count, site);
    }

    template <class T>
    LocalTensor<T> Alloc(uint32_t count, BELAY_SITE)
    {
        constexpr TPosition positions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                           TPosition::A2, TPosition::B2,       TPosition::CO1,
                                           TPosition::C2, TPosition::C2PIPE2GM};
        return Alloc<positions[static_cast<int>(memory)], T>(count, site);
    }

    template <class T, uint32_t count>
    LocalTensor<T> Alloc(BELAY_SITE)
    {
        return Alloc<T>(count, site);
    }

    uint32_t GetCurAddr() const { return next; }

private:
    uint32_t next = 0;
};

inline TPipe *GetTPipePtr(BELAY_SITE)
{
    return static_cast<TPipe *>(belay_current_pipe(site.As("GetTPipePtr")));
}

} // namespace AscendC

using AscendC::GetTPipePtr;
