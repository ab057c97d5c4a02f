/* Folding one array into another of the same type. */
#pragma once

#include "tensor/dtype.h"

enum combination {
    COMBINE_SUM, /* integers wrap */
    COMBINE_MAX, /* a NaN wins; not for complex numbers */
    COMBINE_MIN,
    COMBINE_REPLACE,
    COMBINE_PRODUCT,
};

/* to[i] = to[i] combined with from[i], for NUMBERS, uint32 and uint64. Any type can be replaced. */
void combine(enum combination how, aclDataType dtype, void *to, const void *from, size_t count);

/*
 * out[i] = terms[0][i] combined with terms[1][i], and so on in order. The arrays are aligned, and
 * `out` may be a term. 16-bit floats are rounded once, at the end.
 */
void combine_all(enum combination how, aclDataType dtype, void *out, const void *const terms[],
                 size_t term_count, size_t count);

/* Runs of `length` elements each, at any alignment. Run i starts `offsets[i]` after `base`. */
struct runs {
    char *base;
    aclDataType dtype;
    const int64_t *offsets;
    int64_t count, length;
};

/* Combines one run after another with the next elements of `from`. */
void runs_combine(enum combination how, struct runs runs, const void *from);

/* Copies one run after another into `to`. */
void runs_gather(struct runs runs, void *to);
