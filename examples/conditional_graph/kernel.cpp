#include "collatz.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void is_unfinished(__gm__ Walk *walk, __gm__ uint64_t *answer)
{
    *answer = walk->number != 1;
}

extern "C" __global__ __aicore__ void is_odd(__gm__ Walk *walk, __gm__ uint64_t *answer)
{
    *answer = walk->number % 2;
}

extern "C" __global__ __aicore__ void halve(__gm__ Walk *walk)
{
    walk->number /= 2;
    walk->steps++;
}

extern "C" __global__ __aicore__ void triple(__gm__ Walk *walk)
{
    walk->number = 3 * walk->number + 1;
    walk->steps++;
}

void launch_is_unfinished(void *stream, Walk *walk, uint64_t *answer)
{
    is_unfinished<<<1, nullptr, stream>>>(walk, answer);
}

void launch_is_odd(void *stream, Walk *walk, uint64_t *answer)
{
    is_odd<<<1, nullptr, stream>>>(walk, answer);
}

void launch_halve(void *stream, Walk *walk)
{
    halve<<<1, nullptr, stream>>>(walk);
}

void launch_triple(void *stream, Walk *walk)
{
    triple<<<1, nullptr, stream>>>(walk);
}
