#pragma once

#include "../../matmul/tiling.h"
