/* The driver's interface, as far as frameworks use it. Link with -lascend_hal. */
#ifndef BELAY_DRIVER_ASCEND_HAL_H
#define BELAY_DRIVER_ASCEND_HAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Counts every device, whatever ASCEND_RT_VISIBLE_DEVICES hides. */
int32_t drvGetDevNum(uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
