/* The profiler's interface for frameworks. Link with -lprofapi. */
#ifndef BELAY_PROFILING_APROF_PUB_H
#define BELAY_PROFILING_APROF_PUB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tells the profiler on which device a graph-engine model runs. */
int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t modelIdx, uint32_t deviceId);

/* Belay never calls `handle`, so a framework is never asked to report. */
int32_t MsprofRegisterCallback(uint32_t moduleId,
                               int32_t (*handle)(uint32_t type, void *data, uint32_t length));

uint64_t MsprofSysCycleTime(void);
uint64_t MsprofGetHashId(const char *text, size_t length);
int32_t MsprofReportApi(uint32_t agingFlag, const void *api);
int32_t MsprofReportCompactInfo(uint32_t agingFlag, const void *data, uint32_t length);
int32_t MsprofReportAdditionalInfo(uint32_t agingFlag, const void *data, uint32_t length);

#ifdef __cplusplus
}
#endif

#endif
