/*
 * The engine for operators that work on one whole row at a time: softmax, the norms, sorting.
 *
 * Every operand's elements, in row-major order, are cut into the same number of rows. The row
 * function sees each operand's part as a plain array.
 */
#pragma once

#include "tensor/job.h"

struct row {
    const void *const *in; /* NULL for an absent operand */
    void *const *out;      /* likewise; may be one of `in`, if the plan allows that */
    int64_t length;        /* of in[0] */
    int64_t index;         /* of the row */
    void *scratch;
    const void *context;
};

struct rows_operands {
    const struct rows_operand {
        const struct view *view; /* may be absent */
        aclDataType as;          /* the type of the array; float32 unless set */
    } *items;
    int count;
};

#define ROWS_OPERANDS(...)                                                                         \
    {(const struct rows_operand[]){__VA_ARGS__},                                                   \
     countof(((const struct rows_operand[]){__VA_ARGS__}))}

struct rows {
    int64_t count;
    void (*compute)(const struct row *row);
    const void *context;
    size_t scratch_size;
    int64_t band; /* if set, each so many rows go to one thread, in order, and may share sums */
    struct rows_operands in, out; /* at least one of each */
};

void rows_run(struct job *job, const struct rows *rows);

/* Makes `axis` the last, so that rows run along it. */
static inline struct view rows_along(struct view view, int axis)
{
    return view.rank ? view_move(view, axis, view.rank - 1) : view;
}
