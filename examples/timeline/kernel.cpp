#include "kernel_operator.h"

extern "C" __global__ __aicore__ void halve(__gm__ float *values, int64_t count)
{
    const int64_t share = count / AscendC::GetBlockNum();
    for (int64_t i = 0; i < share; i++)
        values[AscendC::GetBlockIdx() * share + i] /= 2;
}

void launch_halve(void *stream, float *values, int64_t count)
{
    halve<<<8, nullptr, stream>>>(values, count);
}
