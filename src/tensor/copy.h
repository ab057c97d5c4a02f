/* The engine for operators that move elements without computing on them. */
#pragma once

#include "tensor/job.h"

/* Copies and converts the elements in row-major order. The views have equal counts. */
void copy_view(struct job *job, struct view to, struct view from);

void copy_fill(struct job *job, struct view to, struct scalar value);

/* The elements as an array of `as`, in place unless they are indices. NULL if absent or failed. */
const void *copy_to_array(struct job *job, struct view from, aclDataType as);

/*
 * On the last two axes, keeps the elements on and above (or below) a diagonal and zeroes the
 * others. `from` has the shape of `to`, or is NULL to work in place. Reports what it reads, and in
 * place also what it writes.
 */
void copy_triangle(struct job *job, struct view to, const struct view *from, bool upper,
                   int64_t diagonal);
