/* The engine for reductions along any axes. reductions.h has the usual ones. */
#pragma once

#include "tensor/job.h"

enum {
    REDUCE_BLOCK = 2048 /* the most elements that are folded at once */
};

/* The result for part of a row. */
struct partial {
    union number value;
    double extra;     /* for a reducer that needs a second number */
    int64_t position; /* of the value, where it is one of the elements */
    int64_t count;    /* of the elements; the engine keeps it */
};

struct reduction;

struct reducer {
    aclDataType working; /* of the elements that it is given */
    aclDataType result;  /* of a partial's value */
    /* Reduces `count` elements, of which there may be none. `out` starts as zeros. */
    void (*fold)(struct partial *out, const void *values, int64_t count, const struct reduction *r);
    /* Adds the part that follows. */
    void (*merge)(struct partial *total, const struct partial *next);
    /*
     * Optional, for floats whose result is a double: folds each column of a matrix into its total.
     * The rows are `pitch` elements apart, and a total starts as the fold of nothing.
     */
    void (*fold_columns)(double *totals, const float *values, int64_t pitch, int64_t rows,
                         int64_t columns);
};

/* Stores a result for each of `count` totals, and returns their type. */
typedef aclDataType reduction_finish(const struct reduction *r, const struct partial *totals,
                                     int64_t count, void *results);

struct reduction {
    const struct reducer *reducer;
    unsigned axes;               /* a bit for each */
    aclDataType dtype;           /* the elements take this type first, and the first result last */
    double p;                    /* the order of a norm, or the correction of a variance */
    bool locates;                /* the position is wanted */
    reduction_finish *finish[2]; /* one for each output */
};

/* An output has an element for each position of the other axes. `second` may be absent. */
void reduce_run(struct job *job, const struct reduction *reduction, const struct view *out,
                const struct view *second, struct view in);
