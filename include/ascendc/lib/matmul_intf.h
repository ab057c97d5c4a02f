#pragma once

#include "../kernel_operator.h"
#include "../library/matmul.h"
