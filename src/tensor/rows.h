/*
 * The engine for operators that work on one whole row at a time: softmax, the norms, sorting.
 *
 * Every operand's elements, in row-major order, are cut into the same number of rows. The row
 * function sees each operand's part as a plain array.
 */
#pragma once

#include "tensor/job.h"

enum {
    ROWS_MAX_INPUTS = 3,
    ROWS_MAX_OUTPUTS = 3
};

struct row {
    const void *in[ROWS_MAX_INPUTS]; /* NULL for an absent operand */
    void *out[ROWS_MAX_OUTPUTS];     /* likewise; may be one of `in`, if the plan allows that */
    int64_t length;                  /* of in[0] */
    void *scratch;
    const void *context;
};

struct rows {
    int64_t count;
    void (*compute)(const struct row *row);
    const void *context;
    size_t scratch_size;
    struct rows_operand {
        const struct view *view; /* NULL or absent if unused */
        aclDataType as;          /* the type of the array; float32 unless set */
    } in[ROWS_MAX_INPUTS], out[ROWS_MAX_OUTPUTS];
};

void rows_run(struct job *job, const struct rows *rows);

/* Makes `axis` the last, so that rows run along it. */
static inline struct view rows_along(struct view view, int axis)
{
    return view.rank ? view_move(view, axis, view.rank - 1) : view;
}
