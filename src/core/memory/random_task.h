/* The chip's generator of random numbers and dropout masks. */
#pragma once

#include "core/stream/stream.h"
#include "tensor/dtype.h"

/* The two of the distribution: min and max, mean and deviation, or the dropout ratio alone. */
enum random_parameter {
    RANDOM_SEED,
    RANDOM_COUNT,
    RANDOM_SHAPE_A,
    RANDOM_SHAPE_B,
    RANDOM_PARAMETERS
};

struct random_task {
    struct task task;
    aclrtRandomNumFuncType function;
    aclDataType dtype;
    void *result, *counter;
    aclrtRandomParaInfo parameters[RANDOM_PARAMETERS];
};

static inline bool random_is_dropout(const struct random_task *task)
{
    return task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK;
}

static inline int random_parameter_count(const struct random_task *task)
{
    return RANDOM_PARAMETERS - random_is_dropout(task);
}

static inline size_t random_parameter_width(const struct random_task *task, int index)
{
    return index < RANDOM_SHAPE_A ? sizeof(uint64_t) : dtype_size(task->dtype);
}

extern const struct task_type random_task_type;

/* Fills in the task's header. */
aclError random_queue(struct stream *stream, struct random_task *task);
