/* The engine for reductions along any axes. */
#pragma once

#include "tensor/job.h"

/* The result for part of a row, in the working type. */
struct partial {
    union number value;
    int64_t position; /* of the value, where it is one of the elements */
};

struct reducer {
    aclDataType working;
    /* Reduces `count` elements, of which there may be none. */
    struct partial (*fold)(const void *values, int64_t count, double p);
    /* Adds the part that follows. */
    void (*merge)(struct partial *total, struct partial next);
};

struct reduction {
    const struct reducer *reducer;
    unsigned axes;     /* a bit for each */
    aclDataType dtype; /* the elements take this type first, and the result last */
    double p;          /* of a norm */
    struct scalar (*finish)(const struct reduction *reduction, struct partial total, int64_t count);
};

/* `out` has an element for each position of the other axes, and is not empty. */
void reduce_run(struct job *job, const struct reduction *reduction, const struct view *out,
                struct view in);
