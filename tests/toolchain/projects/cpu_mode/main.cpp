#include "kernel_operator.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void count(GM_ADDR total, int32_t step)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    if (TILING_KEY_IS(1))
        AscendC::Trap();
    __atomic_fetch_add(reinterpret_cast<__gm__ int32_t *>(total), step, __ATOMIC_RELAXED);
}

extern "C" __global__ __aicore__ void mark(__gm__ int32_t *words, int32_t stride)
{
    words[stride * block_idx] = 1;
}

int main(int count_of_words, char **words)
{
    if (count_of_words > 1) {
        ICPU_RUN_KF(mark, 4, AscendC::GmAlloc(256), atoi(words[1]));
        return 0;
    }
    auto *total = static_cast<int32_t *>(AscendC::GmAlloc(sizeof(int32_t)));
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(count, 8, reinterpret_cast<uint8_t *>(total), 1);
    AscendC::SetKernelMode(KernelMode::MIX_MODE);
    ICPU_RUN_KF(count, 2, total, 100);
#ifdef ASCENDC_CPU_DEBUG
    printf("total %d\n", *total);
#endif

    ICPU_SET_TILING_KEY(1);
    ICPU_RUN_KF(count, 1, total, 1);
    AscendC::GmFree(total);
}
