/* The types in which an operator's body sees its arguments. All last as long as the call or job. */
#pragma once

#include "tensor/view.h"

/* An array or a list. `values` is NULL if an optional one was not given. */
#define DEFINE_SEQUENCE(tag, type)                                                                 \
    struct tag {                                                                                   \
        const char *name;                                                                          \
        const type *values;                                                                        \
        int64_t count;                                                                             \
    }

DEFINE_SEQUENCE(ints, int64_t);
DEFINE_SEQUENCE(floats, float);
DEFINE_SEQUENCE(bools, bool);
DEFINE_SEQUENCE(scalars, struct scalar);
DEFINE_SEQUENCE(tensors, struct view);
DEFINE_SEQUENCE(sequence, void); /* any of those */
