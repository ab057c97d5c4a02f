#include "kernel_operator.h"

extern "C" __global__ __aicore__ void write_value(__gm__ int32_t *destination, int32_t value)
{
    *destination = value;
    AscendC::printf("Source data: %d\n", *destination);
}

void launch_write_value(void *stream, int32_t *destination, int32_t value)
{
    write_value<<<1, nullptr, stream>>>(destination, value);
}
