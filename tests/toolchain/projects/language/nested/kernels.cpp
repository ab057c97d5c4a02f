#include "kernel_operator.h"

__global__ __vector__ void in_library()
{
    AscendC::printf("architecture %d\n", __NPU_ARCH__);
}
