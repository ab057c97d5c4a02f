#pragma once

// Sources count on this header for these.
#include <algorithm>
#include <map>
#include <memory>
#include <string>

#include "matmul_tiling.h"
#include "platform/platform_ascendc.h"
#include "securec.h"
#include "temporary_sizes.h"
