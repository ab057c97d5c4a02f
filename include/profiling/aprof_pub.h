/* The profiler's interface for frameworks. Link with -lprofapi. */
#ifndef BELAY_PROFILING_APROF_PUB_H
#define BELAY_PROFILING_APROF_PUB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tells the profiler on which device a graph-engine model runs. */
int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t modelIdx, uint32_t deviceId);

#ifdef __cplusplus
}
#endif

#endif
