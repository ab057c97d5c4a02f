/* Kernel launches as tasks. core/kernel/grid.h runs their blocks. */
#pragma once

#include "belay/kernel_abi.h"
#include "core/stream/stream.h"

enum {
    KERNEL_MAX_BLOCKS = 65535,
};

/* One launch. All zeros is the default of each field after `blocks`. */
struct kernel_launch {
    const struct belay_kernel *kernel;
    uint32_t blocks;
    uint32_t first_block;

    /* Copied at the call. The kernel sees zeros where it expects more than `args_size`. */
    const void *args;
    uint32_t args_size;
    bool args_on_device; /* then they are not copied, but read each time the kernel runs */

    /* Their offsets lie inside the arguments. */
    const aclrtPlaceHolderInfo *placeholders;
    uint32_t placeholder_count;

    /* Only kept, for whoever inspects the task. */
    const aclrtLaunchKernelAttr *attributes;
    uint32_t attribute_count;

    uint64_t timeout;        /* 0 for the process's execute timeout, FOREVER for none */
    struct object *function; /* retained by the task, and named in its exceptions */
};

extern const struct task_type kernel_task_type;

/* Refuses no blocks, and a kernel built for another chip or a newer Belay, with 107000. */
aclError kernel_submit(struct stream *stream, const struct kernel_launch *launch);

/* What a task of kernel_task_type was launched with. The arrays point into the task. */
struct kernel_launch kernel_task_launch(const struct task *task);

/* As the task was given it, or else the default. Either timeout can be read in either unit. */
aclrtLaunchKernelAttrValue kernel_task_attribute(const struct task *task,
                                                 aclrtLaunchKernelAttrId id);

/* A copy on the heap that launches something else with the same arguments, or NULL. */
struct task *kernel_task_clone(const struct task *task, const struct belay_kernel *kernel,
                               struct object *function, uint32_t blocks);

/* Writes the arguments, as the kernel sees them, to `args_size` bytes of device memory. */
void kernel_expose_args(const struct kernel_launch *launch, char *block);

aclrtKernelType kernel_type(const struct belay_kernel *kernel);

/* CPU mode: runs every block before it returns, on no device, so all memory is legal. */
aclError kernel_run_on_host(const struct kernel_launch *launch);

/* The device that runs the calling kernel. NULL outside a kernel, and in CPU mode. */
struct device *kernel_current_device(void);

/* Counts a launch, of a kernel or an operator. Returns the code that --fail gives it, or 0. */
aclError kernel_injected_fault(void);

/*
 * A pointer argument that the kernel may not use reaches it sealed: moved into the operating
 * system's half of the address space. It can be passed around and offset, but any access faults.
 */
#ifdef __x86_64__
#define KERNEL_SEAL (~(uintptr_t)0 << 47)
#else
#define KERNEL_SEAL (~(uintptr_t)0 << 48)
#endif

static inline const void *kernel_unseal(const void *address)
{
    uintptr_t bits = (uintptr_t)address;
    return (bits & KERNEL_SEAL) == KERNEL_SEAL ? (const void *)(bits & ~KERNEL_SEAL) : address;
}
