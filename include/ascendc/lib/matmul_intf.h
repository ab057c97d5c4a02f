// Many vector kernels include this and use nothing from it, so only a use is an error.
#pragma once

#include "../kernel_operator.h"

namespace matmul
{
}

#define MatmulType BELAY_NO_CUBE
#define MatmulImpl BELAY_NO_CUBE
#define MatmulConfig BELAY_NO_CUBE
