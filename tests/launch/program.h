/* What program.asc defines. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

extern int32_t table[4];

/* A kernel: stores the sum of `table`, and then sets its first element to 10. */
void total(int64_t *out);
uint32_t launch_total(void *out);

uint32_t launch_host_function(void);

#ifdef __cplusplus
}
#endif
