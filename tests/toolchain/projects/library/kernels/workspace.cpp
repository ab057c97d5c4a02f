#include "kernel_operator.h"

extern "C" __global__ __aicore__ void skipped(GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling)
{
    *reinterpret_cast<__gm__ int64_t *>(out) =
        (AscendC::GetUserWorkspace(workspace) - tiling) >> 20;
}
