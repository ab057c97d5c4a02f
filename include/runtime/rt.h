/* Launches of kernels that are in the NPU's machine code. torch_npu links them; Belay refuses them.
 */
#ifndef BELAY_RUNTIME_RT_H
#define BELAY_RUNTIME_RT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

int32_t rtDevBinaryRegister(const void *binary, void **handle);
int32_t rtFunctionRegister(void *binary, const void *stub, const char *name, const void *function,
                           uint32_t mode);
int32_t rtKernelLaunch(const void *stub, uint32_t blocks, void *arguments, uint32_t size,
                       void *descriptor, void *stream);
int32_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length);

#ifdef __cplusplus
}
#endif

#endif
