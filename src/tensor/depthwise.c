/*
 * A plane is copied into a frame of zeros. Each tap then sees the whole frame shifted, so the sums
 * run straight over the ends of rows, and those that belong to no position are dropped.
 */
#include "tensor/depthwise.h"

#include <string.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/rows.h"

enum {
    /* Sums that are made together, in registers. */
    LANES = 8,
    VECTORS = 4,
    RUN = LANES * VECTORS,
    /* A frame may be so many times as large as the result, plus a run for each tap. */
    MOST_WASTE = 4,
};

struct depthwise {
    int64_t in[WINDOW_MAX_RANK], out[WINDOW_MAX_RANK], frame[WINDOW_MAX_RANK]; /* sizes */
    int64_t frame_count, start; /* the frame's cells, and that at which the plane starts */
    int64_t channels, taps;
    const int64_t *shifts;
    const float *weights, *bias;
};

static int64_t frame_index(const struct depthwise *d, int64_t z, int64_t y, int64_t x)
{
    return (z * d->frame[1] + y) * d->frame[2] + x;
}

SIMD_FUNCTION(sum_taps,
              (float *sums, const float *frame, int64_t count, const struct depthwise *d,
               int64_t channel),
              (sums, frame, count, d, channel))
{
    typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
    const float *weights = d->weights + channel * d->taps;
    for (int64_t at = 0; at < count; at += RUN) {
        vector run[VECTORS] = {0};
        for (int64_t tap = 0; tap < d->taps; tap++) {
#pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++)
                run[v] += weights[tap] * ((const vector *)(frame + at + d->shifts[tap]))[v];
        }
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++)
            ((vector *)(sums + at))[v] = run[v] + (d->bias ? d->bias[channel] : 0);
    }
}

static void convolve_plane(const struct row *row)
{
    const struct depthwise *d = row->context;
    float *frame = memset(row->scratch, 0, (d->frame_count + RUN) * sizeof(float));
    float *sums = frame + d->frame_count + RUN, *out = row->out[0];
    const float *in = row->in[0];
    for (int64_t z = 0; z < d->in[0]; z++) {
        for (int64_t y = 0; y < d->in[1]; y++, in += d->in[2])
            memcpy(frame + frame_index(d, z, y, d->start), in, d->in[2] * sizeof(float));
    }
    sum_taps(sums, frame, frame_index(d, d->out[0] - 1, d->out[1] - 1, d->out[2]), d,
             row->index % d->channels);
    for (int64_t z = 0; z < d->out[0]; z++) {
        for (int64_t y = 0; y < d->out[1]; y++, out += d->out[2])
            memcpy(out, sums + frame_index(d, z, y, 0), d->out[2] * sizeof(float));
    }
}

/* False unless the plane fits a frame of a sensible size. */
static bool fit_frame(struct depthwise *d, const struct window *window, bool transposed)
{
    const int64_t most =
        MOST_WASTE * (transposed ? window->input_count : window->output_count) + RUN * window->taps;
    d->frame_count = 1;
    for (int i = 0; i < WINDOW_MAX_RANK; i++) {
        const struct window_axis *axis = &window->axes[i];
        const int64_t reach = axis->dilation * (axis->kernel - 1);
        const int64_t margin = transposed ? reach - axis->before : axis->before;
        d->in[i] = transposed ? axis->output : axis->input;
        d->out[i] = transposed ? axis->input : axis->output;
        d->frame[i] = d->out[i] + reach;
        if (axis->stride != 1 || margin < 0 || margin + d->in[i] > d->frame[i] ||
            d->frame[i] > most / d->frame_count)
            return false;
        d->frame_count *= d->frame[i];
        d->start = d->start * d->frame[i] + margin;
    }
    return true;
}

static const int64_t *find_shifts(struct job *job, const struct depthwise *d,
                                  const struct window *window, bool transposed)
{
    const struct window_axis *axes = window->axes;
    int64_t *shifts = job_allocate(job, d->taps, sizeof(*shifts));
    for (int64_t tap = 0; shifts && tap < d->taps; tap++) {
        const int64_t row = tap / axes[2].kernel;
        shifts[transposed ? d->taps - 1 - tap : tap] = frame_index(
            d, row / axes[1].kernel * axes[0].dilation, row % axes[1].kernel * axes[1].dilation,
            tap % axes[2].kernel * axes[2].dilation);
    }
    return shifts;
}

bool convolve_depthwise(struct job *job, const struct convolution *convolution,
                        const struct view *bias, bool transposed)
{
    const struct view *filters = &convolution->filters;
    const struct view *in = transposed ? &convolution->response : &convolution->image;
    const struct view *out = transposed ? &convolution->image : &convolution->response;
    struct depthwise d = {.channels = convolution->groups, .taps = convolution->window->taps};
    if (filters->dims[0] != d.channels || filters->dims[1] != 1 ||
        !fit_frame(&d, convolution->window, transposed))
        return false;
    d.shifts = find_shifts(job, &d, convolution->window, transposed);
    d.weights = copy_to_array(job, *filters, ACL_FLOAT);
    d.bias = copy_to_array(job, *bias, ACL_FLOAT);
    rows_run(job, &(struct rows){.count = in->dims[0] * d.channels,
                                 .compute = convolve_plane,
                                 .context = &d,
                                 .scratch_size = 2 * (d.frame_count + RUN) * sizeof(float),
                                 .in = ROWS_OPERANDS({in, ACL_FLOAT}),
                                 .out = ROWS_OPERANDS({out, ACL_FLOAT})});
    return true;
}
