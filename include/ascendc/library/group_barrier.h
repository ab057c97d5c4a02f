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
        belay::StoreGlobal(site.As("Arrive"), words + index * slot, ++arrivals, BELAY_UNCACHED);
    }

    void Wait(uint32_t index, BELAY_SITE)
    {
        DisableDmaAtomic(site);
        Await(words, arrivers, ++waits, site.As("Wait"));
        belay::StoreGlobal(site.As("Wait"), words + index * slot + slot / 2, waits, BELAY_UNCACHED);
    }

    uint64_t GetWorkspaceLen() const
    {
        return slot * sizeof *words * (arrivers > waiters ? arrivers : waiters);
    }

private:
    static constexpr size_t slot = 128;

    static void Await(uint32_t *group, uint32_t members, uint32_t round, const belay_call *call)
    {
        for (uint32_t i = 0; i < members;)
            i += belay::LoadGlobal(call, group + i * slot, BELAY_UNCACHED) >= round;
    }

    uint32_t *words;
    uint32_t arrivers, waiters, arrivals = 0, waits = 0;
};

} // namespace AscendC
