// The Ascend C kernel library. These headers hold only shapes and types, so that a kernel compiles
// quickly; the loops and the checks are in the runtime, behind belay/kernel_library.h.
#pragma once

#include "library/buffers.h"
#include "library/builtins.h"
#include "library/compare.h"
#include "library/copy.h"
#include "library/cross_core.h"
#include "library/cube_loads.h"
#include "library/cube_products.h"
#include "library/elementwise.h"
#include "library/output.h"
#include "library/rearrange.h"
#include "library/reduce.h"
#include "library/sync.h"
#include "library/traits.h"
#include "library/unsupported.h"
