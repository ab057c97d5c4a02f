#include "cube_support.h"

// The closure is host code, so it is the vector side's. The runtime knows which core it is on.
__global__ __cube__ void cube_body(Body body)
{
    body.call(body.closure);
}

__global__ __mix__(1, 2) void mixed_body(Body body)
{
    body.call(body.closure);
}

aclError run_body_on_cube(Body body)
{
    cube_body<<<1, nullptr, stream()>>>(body);
    return aclrtSynchronizeStream(stream());
}

aclError run_body_mixed(uint32_t blocks, Body body)
{
    mixed_body<<<blocks, nullptr, stream()>>>(body);
    return aclrtSynchronizeStream(stream());
}
