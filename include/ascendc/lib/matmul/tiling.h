#pragma once

#include "../../kernel_tiling/kernel_tiling.h"
#include "../../library/matmul_config.h"
