/* The engine for element-wise work that changes several tensors at once, as an optimiser does. */
#pragma once

#include "tensor/job.h"

enum {
    UPDATE_BLOCK = 512, /* elements for a kernel at a time, so that its arrays stay in L1 */
    UPDATE_MAX_OPERANDS = 5,
};

struct update_operand {
    const struct view *view; /* of floats, or absent */
    bool is_read, is_written;
};

/* `arrays` has the same `count` elements of each operand, or NULL for one that is absent. */
typedef void update_kernel(const void *context, float *const arrays[], int64_t count);

/* The operands have one shape, and the first is present. It reports what it reads and writes. */
void update_run(struct job *job, update_kernel *kernel, const void *context,
                const struct update_operand *operands, int operand_count);

#define UPDATE(job, kernel, context, ...)                                                          \
    update_run(job, kernel, context, (const struct update_operand[]){__VA_ARGS__},                 \
               countof(((const struct update_operand[]){__VA_ARGS__})))
