/* What the code that the compiler driver generates asks of the runtime. Programs do not call it. */
#ifndef BELAY_LAUNCH_ABI_H
#define BELAY_LAUNCH_ABI_H

#include "kernel_abi.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A launch calls the kernel like any function, so that C++ chooses the overload and converts the
 * arguments. The kernel's prologue finds the launch staged, leaves its descriptor and arguments
 * there, and returns. With no launch staged on its thread, the kernel's body runs.
 */
struct belay_staged_launch {
    const struct belay_kernel *kernel; /* NULL until a kernel has answered */
    void *args;
    __attribute__((aligned(64))) unsigned char small_args[256];
};

void belay_stage_begin(struct belay_staged_launch *launch);

/* For the prologue: zeroed room for the kernel's arguments, or NULL if no launch is staged. */
void *belay_stage_args(const struct belay_kernel *kernel);

void belay_stage_end(struct belay_staged_launch *launch);

/* Inlined, so that reports name the program's line as the caller. */
static inline __attribute__((always_inline, artificial)) uint32_t
belay_stage_launch(struct belay_staged_launch *launch, uint32_t blocks, void *stream)
{
    uint32_t result = belay_launch(launch->kernel, blocks, stream, launch->args);
    belay_stage_end(launch);
    return result;
}

/* Kernels and `__gm__` variables are registered while their program or library is loaded. */
void belay_register_kernel(const struct belay_kernel *kernel);
void belay_register_variable(const char *name, const void *symbol, size_t size);
void belay_unregister(const void *symbol);

/* In a kernel, the running device's instance of a registered variable. Otherwise `symbol`. */
void *belay_variable_instance(const void *symbol);

/* The host's address of a byte in the running core's UB. A larger number is an address already. */
void *belay_ub_pointer(uint64_t offset);

/* GmAlloc and GmFree. The bytes are zero, and an access past their padding is a fault. */
void *belay_allocate_for_cpu_mode(size_t size);
void belay_free_for_cpu_mode(void *memory);

/* memmove and memset, for device code. */
void *belay_raw_copy(void *to, const void *from, size_t size);
void *belay_raw_fill(void *to, int byte, size_t size);

#ifdef __cplusplus
}
#endif

#endif
