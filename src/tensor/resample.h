/*
 * The engine for pooling and resizing, in which each cell of an output plane comes from a box of
 * the input plane, and each axis can be treated apart.
 */
#pragma once

#include "tensor/window.h"

/* The cells that make one output along one axis. */
struct span {
    int64_t first, count; /* they are the axis's `dilation` apart */
    float scale;          /* of their sum */
    float *weights;       /* one for each; NULL if all are 1 */
};

/* Where the cells of an output plane come from. Only the sizes and dilations of the window count.
 */
struct sampling {
    const struct window *window;
    struct span *spans[WINDOW_MAX_RANK];
};

typedef struct span span_finder(const void *context, int axis, int64_t output);

/* Asks `find` about each output of each real axis. False if the job has failed. */
bool sampling_init(struct job *job, struct sampling *sampling, const struct window *window,
                   span_finder *find, const void *context);

/* Reports the elements of `input` that lie in some box. */
void sampling_touch(struct job *job, const struct sampling *sampling, const struct view *input);

/* Each output is the weighted sum of its box. There is no dilation. */
void resample(struct job *job, const struct sampling *sampling, const struct view *out,
              const struct view *in);

/* The transpose of that, which takes a gradient from outputs back to inputs. */
void resample_back(struct job *job, const struct sampling *sampling, const struct view *out,
                   const struct view *in);

/* Each output is the first cell of its box, bit for bit. */
void resample_first(struct job *job, const struct sampling *sampling, const struct view *out,
                    const struct view *in);

/*
 * The largest cell of each box of one plane, and its index in the plane: the first of equals, or
 * the last NaN. `scratch` has room for two input rows.
 */
void plane_maxima(const struct sampling *sampling, const float *plane, float *maxima,
                  int32_t *indices, void *scratch);
