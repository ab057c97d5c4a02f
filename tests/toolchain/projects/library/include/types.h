#pragma once

#include <cstdint>

struct Tiling {
    int32_t rows, columns;
};

using Scale = float;
