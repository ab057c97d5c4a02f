// A barrier between one group of blocks that arrive and another that waits for them.
#pragma once

#include "copy.h"
#include "sync.h"

namespace AscendC
{

enum class PipeMode : uint8_t {
    SCALAR_MODE,
    MTE3_MODE,
};

// Member i of each group has a word in slot i of the workspace, which counts its rounds.
template <PipeMode mode>
class GroupBarrier
{
public:
    GroupBarrier(uint8_t *zeroed, uint32_t arriverCount, uint32_t waiterCount)
        : words(reinterpret_cast<uint32_t *>(zeroed)), arrivers(arriverCount), waiters(waiterCount)
    {
    }

    void Arrive(uint32_t index, BELAY_SITE)
    {
        DisableDmaAtomic(site);
        PipeBarrier<PIPE_ALL>(site);
        Await(words + slot / 2, waiters, arrivals, site.As("Arrive"));
        Post(words + index * slot, ++arrivals, site.As("Arrive"));
    }

    void Wait(uint32_t index, BELAY_SITE)
    {
        DisableDmaAtomic(site);
        Await(words, arrivers, ++waits, site.As("Wait"));
        Post(words + index * slot + slot / 2, waits, site.As("Wait"));
    }

    uint64_t GetWorkspaceLen() const
    {
        return slot * sizeof *words * (arrivers > waiters ? arrivers : waiters);
    }

private:
    static constexpr size_t slot = 128;

    static uint32_t *Reach(uint32_t *word, unsigned access, const belay_call *call)
    {
        return static_cast<uint32_t *>(
            belay_global_element(call, word, sizeof *word, access | BELAY_UNCACHED));
    }

    static void Post(uint32_t *word, uint32_t round, const belay_call *call)
    {
        __atomic_store_n(Reach(word, BELAY_WRITE, call), round, __ATOMIC_RELEASE);
    }

    static void Await(uint32_t *group, uint32_t members, uint32_t round, const belay_call *call)
    {
        for (uint32_t i = 0; i < members;)
            i += __atomic_load_n(Reach(group + i * slot, BELAY_READ, call), __ATOMIC_ACQUIRE) >=
                 round;
    }

    uint32_t *words;
    uint32_t arrivers, waiters, arrivals = 0, waits = 0;
};

} // namespace AscendC
