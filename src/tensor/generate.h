/* The engine for operators that compute each element from its position. */
#pragma once

#include "tensor/job.h"

enum {
    GENERATE_BLOCK = 1024
};

/* Stores up to GENERATE_BLOCK values: those of the row-major positions from `first`. */
typedef void generator(const void *context, int64_t first, int64_t count, void *values);

/* The generator makes values of the type `as`, which are converted to that of `out`. */
void generate(struct job *job, const struct view *out, aclDataType as, generator *make,
              const void *context);
