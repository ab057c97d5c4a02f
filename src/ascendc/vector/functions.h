/* The high-level library's element-wise functions. */
#pragma once

#include "ascendc/core/elements.h"

/* At most CHUNK elements; `out` may be a source. `beta` is SwiGLU's. */
void function_apply(enum belay_operation operation, float *out, const float *a, const float *b,
                    float beta, size_t count);
