// Many vector kernels and their hosts include this, and use nothing from it.
#pragma once

#include <cstdint>
