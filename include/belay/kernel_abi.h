/*
 * The boundary between a compiled kernel and the runtime. Generated launch code and the kernel
 * library use it; programs do not. Kernel binaries embed these layouts, so fields are only ever
 * appended, and BELAY_KERNEL_ABI_VERSION rises when they are.
 */
#ifndef BELAY_KERNEL_ABI_H
#define BELAY_KERNEL_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BELAY_KERNEL_ABI_VERSION 3

enum belay_param_flag {
    BELAY_PARAM_POINTER = 1 << 0,   /* an address in device memory */
    BELAY_PARAM_WORKSPACE = 1 << 1, /* reaches the kernel advanced past the system workspace */
};

/* Where one parameter lies in a kernel's block of arguments. */
struct belay_param {
    uint32_t offset;
    uint32_t size;
    uint32_t flags;
};

enum belay_kernel_flag {
    BELAY_KERNEL_PREFIXES_OUTPUT = 1 << 0, /* printf lines begin "[AIV Block i/n] " */
    BELAY_KERNEL_BLOCKS_START_TOGETHER = 1 << 1,
    BELAY_KERNEL_REPORTS_RAW_ACCESSES = 1 << 2, /* its loads and stores are instrumented */
    BELAY_KERNEL_MIXED = 1 << 3,                /* declared with a ratio, even 1:0 or 0:1 */
    BELAY_KERNEL_MANUAL_SYNC = 1 << 4,          /* the compiler orders none of a core's units */
};

/* Describes one kernel. It must outlive every launch and every model that holds one. */
struct belay_kernel {
    uint32_t abi_version;
    uint32_t flags;
    const char *name;
    const void *symbol; /* the kernel function as host code names it */
    /* Unpacks the block of arguments and runs one instance. */
    void (*entry)(const void *args);
    const struct belay_param *params;
    uint32_t param_count;
    uint32_t args_size;
    uint32_t npu_arch;     /* what it was compiled for; 0 runs on any chip */
    uint16_t cube_share;   /* instances per block on cube cores */
    uint16_t vector_share; /* and on vector cores; a plain kernel has 0 and 1 */
};

/* `<<<>>>`: queues one launch and copies `args`. Returns an aclError. */
uint32_t belay_launch(const struct belay_kernel *kernel, uint32_t blocks, void *stream,
                      const void *args);

/* CPU mode: runs every block before it returns. Needs no context; any host memory is legal. */
uint32_t belay_run_kernel(const struct belay_kernel *kernel, uint32_t blocks, const void *args);

/* Ends the running kernel with a device exception; `asm("trap")` becomes this. */
__attribute__((noreturn)) void belay_trap(const char *file, int line);

#ifdef __cplusplus
}
#endif

#endif
