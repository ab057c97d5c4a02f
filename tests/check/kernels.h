/* Launches of the kernels in plain.asc and instrumented.asc. Each returns the launch's code. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Moves 1024 bytes with DataCopy. */
uint32_t launch_move(void *stream, void *to, void *from);

/* These store ones through a raw pointer. The first is built with BELAY_CHECK_KERNELS=0. */
uint32_t launch_unseen_ones(void *stream, void *to, size_t size);
uint32_t launch_seen_ones(void *stream, void *to, size_t size);

#ifdef __cplusplus
}
#endif
