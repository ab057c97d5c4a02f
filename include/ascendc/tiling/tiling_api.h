#pragma once

#include "matmul_tiling.h"
#include "platform/platform_ascendc.h"
