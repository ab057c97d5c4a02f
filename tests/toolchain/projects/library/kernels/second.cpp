#include "kernel_operator.h"

class Kernel
{
public:
    __aicore__ int64_t value() const { return other; }

private:
    int8_t other = FOR_HOST;
};

__global__ __aicore__ void second(__gm__ int64_t *out)
{
    *out = Kernel().value();
}

template <int Blocks>
uint32_t launch_second(void *stream, void *out)
{
    return second<<<Blocks, nullptr, stream>>>(out);
}

template uint32_t launch_second<1>(void *, void *);
