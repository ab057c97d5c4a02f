/* A dense copy in host memory of an operator's tensor, in a type that NumPy has. */
#pragma once

#include "core/stream/task.h"
#include "tensor/view.h"

enum {
    NPY_HEADER_SIZE = 256
};

struct tensor_copy {
    aclDataType dtype;
    char *elements; /* the caller frees them */
    size_t count, bytes;
};

/* Of the finite elements; all 0 if there are none, or if the type is not a real number. */
struct tensor_statistics {
    double least, greatest, mean;
    size_t not_finite;
};

/* Fails if the device may not read the tensor, which then fails its operator too. */
bool tensor_copy_take(const struct view *tensor, int device, struct tensor_copy *out);

struct tensor_statistics tensor_copy_statistics(const struct tensor_copy *copy);

/* Whether some output of an operator that has run holds an infinity or a NaN. */
bool operator_overflowed(const struct task *task, int device);

void tensor_copy_npy_header(const struct tensor_copy *copy, const struct view *shape,
                            char out[NPY_HEADER_SIZE]);
