/*
 * An operation: an operator with all its arguments, as one block of memory that holds no pointer
 * into itself. An executor keeps one, and each launch copies it into a task.
 */
#pragma once

#include "core/stream/stream.h"
#include "tensor/job.h"

enum role {
    IN = 1 << 0,
    OUT = 1 << 1,
    OPTIONAL = 1 << 2,
    /* Only some elements are touched, and the operator's code reports which. */
    IN_PART = 1 << 3,
    /* The right side of a matrix product, which may be marked FRACTAL_NZ. */
    WEIGHT = 1 << 4,
};

struct operand {
    _Alignas(TASK_ALIGNMENT) struct view view;
    unsigned role;
    int parameter;          /* shared by the members of a list */
    const void *descriptor; /* the handle of the tensor */
};

struct operation {
    job_function *run;
    size_t size; /* with the operands, and the attributes that follow them */
    int operand_count;
    bool in_place, uses_cube;
    struct operand operands[];
};

static inline void *operation_attributes(const struct operation *operation)
{
    return (void *)&operation->operands[operation->operand_count];
}

/* Gives the stream one kernel task; nothing, if every output is empty. `name` is a literal. */
aclError operation_submit(const struct operation *operation, const char *name,
                          struct stream *stream);
