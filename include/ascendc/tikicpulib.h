/* CPU mode: kernels that are called as functions, and run without a device or a stream. */
#ifndef BELAY_TIKICPULIB_H
#define BELAY_TIKICPULIB_H

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "belay/launch.h"
#include "kernel_operator.h"

enum class KernelMode {
    MIX_MODE,
    AIC_MODE,
    AIV_MODE
};

namespace belay
{

/* Until SetKernelMode is called, a kernel runs once per block, on a vector core. */
inline kernel_traits cpu_mode_traits{""};

template <class Body>
void run_blocks(const char *name, uint32_t blocks, const Body &body)
{
    belay_kernel kernel = {};
    kernel.abi_version = BELAY_KERNEL_ABI_VERSION;
    kernel.flags = cpu_mode_traits.flags | (build_flags & ~uint32_t{BELAY_KERNEL_PREFIXES_OUTPUT});
    kernel.name = name;
    kernel.entry = [](const void *args) { (*static_cast<const Body *>(args))(); };
    kernel.args_size = sizeof body;
    kernel.npu_arch = __NPU_ARCH__;
    kernel.cube_share = cpu_mode_traits.cube_share;
    kernel.vector_share = cpu_mode_traits.vector_share;

    /* ICPU_RUN_KF has no result, so a failure that let the program go on would pass unseen. */
    if (uint32_t code = belay_run_kernel(&kernel, blocks, &body)) {
        std::fprintf(stderr, "ICPU_RUN_KF: kernel %s failed with code %u\n", name, code);
        std::exit(EXIT_FAILURE);
    }
}

template <class... Params, class... Args>
void run_on_cpu(const char *name, void (*function)(Params...), uint32_t blocks, Args &&...args)
{
    run_blocks(name, blocks, [&] { function(converted<Params>(args)...); });
}

} // namespace belay

namespace AscendC
{

inline void *GmAlloc(size_t size)
{
    return belay_allocate_for_cpu_mode(size);
}

inline void GmFree(void *memory)
{
    belay_free_for_cpu_mode(memory);
}

inline void SetKernelMode(KernelMode mode)
{
    if (mode == KernelMode::MIX_MODE && (__NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510))
        belay::cpu_mode_traits.mixed(1, 2);
    else
        belay::cpu_mode_traits.on_cores(mode == KernelMode::AIC_MODE, mode != KernelMode::AIC_MODE);
}

} // namespace AscendC

#define ICPU_SET_TILING_KEY(key) static_cast<void>(::belay::tiling_key = (key))
#define ICPU_RUN_KF(kernel, ...) ::belay::run_on_cpu(#kernel, kernel, __VA_ARGS__)

#endif
