// Flags between the cores of a launch, and the small builtins that mixed kernels use with them.
#pragma once

#include "belay/cube_library.h"
#include "copy.h"
#include "lanes.h"
#include "sync.h"

namespace AscendC
{

template <uint8_t mode, pipe_t unit>
void CrossCoreSetFlag(uint16_t id, BELAY_SITE)
{
    belay_cross_set(site.As("CrossCoreSetFlag"), mode, unit, id);
}

template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, BELAY_SITE)
{
    belay_cross_wait(site.As("CrossCoreWaitFlag"), id);
}

inline void WaitEvent(uint16_t id, BELAY_SITE)
{
    belay_cross_wait(site.As("WaitEvent"), id);
}

// The runtime keeps the flags, and there is no instruction cache.
inline void SetSyncBaseAddr(uint64_t) {}
} // namespace AscendC

inline void ffts_cross_core_sync(pipe_t unit, uint64_t message, BELAY_SITE)
{
    belay_cross_set(site.As("ffts_cross_core_sync"), message >> 4 & 3, unit, message >> 8 & 15);
}

inline void wait_flag_dev(uint16_t id, BELAY_SITE)
{
    belay_cross_wait(site.As("wait_flag_dev"), id);
}

inline void set_ffts_base_addr(uint64_t) {}

inline void set_mask_norm(BELAY_SITE)
{
    AscendC::SetMaskNorm(site);
}

inline void set_vector_mask(uint64_t high, uint64_t low, BELAY_SITE)
{
    AscendC::SetVectorMask<uint8_t>(high, low, site);
}

inline void set_atomic_none(BELAY_SITE)
{
    AscendC::DisableDmaAtomic(site);
}

inline void set_padding(uint64_t bits, BELAY_SITE)
{
    belay_set_cube_mode(site.As("set_padding"), BELAY_CUBE_PAD_VALUE, bits);
}
